//! The nest of loops in a function.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gantry_ssa::{Block, Function};

/// A loop is named by its header.
#[derive(Default)]
pub struct Loops {
    innermost: SecondaryMap<Block, PackedOption<Block>>,
    parent: SecondaryMap<Block, PackedOption<Block>>,
    /// Whether a `goto` enters some loop in the middle, so that the nest says nothing.
    pub irreducible: bool,
}

impl Loops {
    pub fn find(function: &Function, order: &[Block]) -> Loops {
        let mut loops = Loops::default();
        let mut rank = SecondaryMap::<Block, usize>::new();
        order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        let goes_back =
            |&block: &Block| function.blocks[block].exit.successors().iter().any(|&to| rank[to] <= rank[block]);
        if !order.iter().any(goes_back) {
            return loops;
        }
        let predecessors = function.predecessors(order);
        // Inner loops come first, and are then passed over as a whole.
        for &header in order.iter().rev() {
            let mut work: Vec<Block> =
                predecessors[header].iter().copied().filter(|&from| rank[from] >= rank[header]).collect();
            if !work.is_empty() {
                loops.innermost[header] = header.into();
            }
            while let Some(block) = work.pop() {
                if rank[block] < rank[header] {
                    loops.irreducible = true;
                    return loops;
                }
                match loops.enclosing(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(outermost) => {
                        loops.parent[outermost] = header.into();
                        work.extend(&predecessors[outermost]);
                    }
                    None => {
                        loops.innermost[block] = header.into();
                        work.extend(&predecessors[block]);
                    }
                }
            }
        }
        loops
    }

    /// The loops that hold the block, innermost first.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block].expand(), |&header| self.parent[header].expand())
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.enclosing(block).any(|enclosing| enclosing == header)
    }
}
