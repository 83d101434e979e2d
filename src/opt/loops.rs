//! The nest of loops in a function.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gantry_ssa::{Block, Dominators, Function};

/// A loop is named by its header.
#[derive(Default)]
pub struct Loops {
    innermost: SecondaryMap<Block, PackedOption<Block>>,
    parent: SecondaryMap<Block, PackedOption<Block>>,
    /// Present if a `goto` enters some loop in the middle, so that the nest says nothing.
    irreducible: Option<Dominators>,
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
                    loops.irreducible = Some(Dominators::new(function, order));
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

    pub fn may_repeat(&self, block: Block) -> bool {
        if self.irreducible.is_some() { block != Block::entry() } else { self.innermost[block].is_some() }
    }

    /// Whether the block's parameters can bring a value from an earlier iteration.
    pub fn may_be_header(&self, block: Block) -> bool {
        if self.irreducible.is_some() { block != Block::entry() } else { self.innermost[block] == block.into() }
    }

    /// Whether a parameter of `header` can still be in use when `block` runs again.
    pub fn carries_past(&self, header: Block, block: Block) -> bool {
        match &self.irreducible {
            // A value is live only where its definition dominates.
            Some(dominators) => dominators.dominates(header, block),
            None => self.contains(header, block),
        }
    }

    /// Whether what `holder` defines can still be in use when `block` runs again.
    pub fn holds_past(&self, holder: Block, block: Block) -> bool {
        match &self.irreducible {
            Some(dominators) => holder != block && dominators.dominates(holder, block),
            None => self.innermost[block].expand().is_some_and(|header| !self.contains(header, holder)),
        }
    }

    /// The loops that hold the block, innermost first.
    fn enclosing(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block].expand(), |&header| self.parent[header].expand())
    }

    fn contains(&self, header: Block, block: Block) -> bool {
        self.enclosing(block).any(|enclosing| enclosing == header)
    }
}
