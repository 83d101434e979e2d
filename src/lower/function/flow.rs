//! The shape of a function's control flow: order, dominators and loops.

use cranelift_entity::SecondaryMap;
use gantry_ssa::{Block, Dominators, Function};
use smallvec::SmallVec;

#[derive(Clone, Default)]
struct Node {
    /// The index in `order`.
    rank: u32,
    /// One for each edge from a reachable block.
    predecessors: SmallVec<[Block; 2]>,
}

pub struct Flow {
    pub order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
    dominators: Dominators,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let order = function.reverse_postorder();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(function.blocks.len());
        for (rank, &block) in (0..).zip(&order) {
            nodes[block].rank = rank;
            for successor in function.blocks[block].exit.successors() {
                nodes[successor].predecessors.push(block);
            }
        }
        Flow { dominators: Dominators::new(function, &order), order, nodes }
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(above, below)
    }

    pub fn in_order(&self, blocks: impl Iterator<Item = Block>) -> Vec<Block> {
        let mut blocks = Vec::from_iter(blocks);
        blocks.sort_unstable_by_key(|&block| self.nodes[block].rank);
        blocks
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    /// The source of the only edge to the block.
    pub fn only_predecessor(&self, block: Block) -> Option<Block> {
        if let [only] = self.predecessors(block) { Some(*only) } else { None }
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.nodes[from].rank >= self.nodes[to].rank
    }

    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors(header).iter().copied().filter(move |&from| self.is_back_edge(from, header))
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.latches(block).next().is_some()
    }

    pub fn has_loop(&self) -> bool {
        self.order.iter().any(|&block| self.is_header(block))
    }
}
