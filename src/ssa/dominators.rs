//! Which blocks lie on every path to another.

use cranelift_entity::SecondaryMap;

use crate::{Block, Function};

pub struct Dominators {
    /// Each reachable block's place in reverse postorder.
    rank: SecondaryMap<Block, Option<u32>>,
    /// The rest is indexed by rank.
    order: Vec<Block>,
    parent: Vec<u32>,
    /// The numbers that a walk of the tree gives to the block and to those that it dominates.
    span: Vec<std::ops::Range<u32>>,
}

impl Dominators {
    /// `order` is the function's [`Function::reverse_postorder`].
    pub fn new(function: &Function, order: &[Block]) -> Dominators {
        let mut rank = SecondaryMap::new();
        order.iter().zip(0..).for_each(|(&block, index)| rank[block] = Some(index));
        let predecessors = function.predecessors(order);
        let sources = |index: usize| predecessors[order[index]].iter().rev().filter_map(|&from| rank[from]);
        let parent = gantry_base::graph::dominators(order.len(), sources);
        let mut size = vec![1; order.len()];
        (1..order.len()).rev().for_each(|index| size[parent[index] as usize] += size[index]);
        let mut span = vec![0..size[0]; order.len()];
        let mut next_free = vec![1; order.len()];
        for index in 1..order.len() {
            let start = next_free[parent[index] as usize];
            next_free[parent[index] as usize] += size[index];
            (span[index], next_free[index]) = (start..start + size[index], start + 1);
        }
        Dominators { rank, order: order.to_vec(), parent, span }
    }

    /// `None` for the entry and for an unreachable block.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.rank[block].filter(|&rank| rank > 0).map(|rank| self.order[self.parent[rank as usize] as usize])
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let span = |block| self.rank[block].map(|rank| &self.span[rank as usize]);
        span(a).zip(span(b)).is_some_and(|(a, b)| a.contains(&b.start))
    }
}
