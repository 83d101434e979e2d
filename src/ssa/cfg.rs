//! The control flow graph of a function.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::{SmallVec, smallvec};

use crate::{Block, Edge, Exit, Function, Value};

impl Block {
    pub fn entry() -> Block {
        Block::new(0)
    }
}

impl Exit {
    /// One for each edge, so a block may repeat.
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match self {
            Exit::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            _ => self.edges().map(|edge| edge.to).collect(),
        }
    }

    /// The edges that can carry arguments. A switch has none.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        match self {
            Exit::Jump(edge) => [Some(edge), None],
            Exit::Branch(_, yes, no) => [Some(yes), Some(no)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        match self {
            Exit::Jump(edge) => [Some(edge), None],
            Exit::Branch(_, yes, no) => [Some(yes), Some(no)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// The values that the exit itself uses, without the arguments of its edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Exit::Branch(value, ..) | Exit::Switch { value, .. } | Exit::Panic(value) => std::slice::from_ref(value),
            Exit::Return(values) => values,
            Exit::Jump(_) | Exit::Unreachable => &[],
        }
    }

    /// The operands, then the arguments of the edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().flat_map(|edge| &edge.args)).copied()
    }

    /// Replaces each of [`Exit::uses`].
    pub fn map_uses(&mut self, mut replace: impl FnMut(Value) -> Value) {
        match self {
            Exit::Branch(value, ..) | Exit::Switch { value, .. } | Exit::Panic(value) => *value = replace(*value),
            Exit::Return(values) => values.iter_mut().for_each(|value| *value = replace(*value)),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
        self.edges_mut().flat_map(|edge| &mut edge.args).for_each(|value| *value = replace(*value));
    }

    /// Replaces each of [`Exit::successors`].
    pub fn map_successors(&mut self, mut replace: impl FnMut(Block) -> Block) {
        if let Exit::Switch { cases, default, .. } = self {
            cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(|block| *block = replace(*block));
        }
        self.edges_mut().for_each(|edge| edge.to = replace(edge.to));
    }
}

impl Function {
    /// The reachable blocks. Each comes after its dominators, and a branch's first edge before its second.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = vec![false; self.blocks.len()];
        let mut stack = vec![(Block::entry(), self.blocks[Block::entry()].exit.successors())];
        seen[0] = true;
        while let Some((block, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
                Some(next) => stack.push((next, self.blocks[next].exit.successors())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each block, one entry for each edge that leads to it from the `reachable` blocks.
    pub fn predecessors(&self, reachable: &[Block]) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
        let mut predecessors = SecondaryMap::with_default(smallvec![]);
        predecessors.resize(self.blocks.len());
        for &block in reachable {
            for successor in self.blocks[block].exit.successors() {
                predecessors[successor].push(block);
            }
        }
        predecessors
    }
}
