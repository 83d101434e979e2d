//! The shape of a function's control flow: order, dominators, and the loops that need a preemption poll.

use cranelift_entity::SecondaryMap;
use gantry_base::Set;
use gantry_ssa::{Binary, Block, Bound, Compare, Exit, Function, Op, Value};
use smallvec::SmallVec;

/// A loop that counts to a constant no larger than this ends soon enough without a poll.
const SHORT_LOOP: u64 = 1 << 16;

#[derive(Clone, Default)]
struct Node {
    /// The index in `order`.
    rank: u32,
    /// One for each edge from a reachable block.
    predecessors: SmallVec<[Block; 2]>,
    /// The range of the block and of those that it dominates, in a preorder of the dominator tree.
    subtree: (u32, u32),
}

pub struct Flow {
    pub order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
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
        let mut flow = Flow { order, nodes };
        flow.number_dominator_tree(&flow.immediate_dominators());
        flow
    }

    /// By rank, with the iteration of Cooper, Harvey and Kennedy.
    fn immediate_dominators(&self) -> Vec<usize> {
        const UNKNOWN: usize = usize::MAX;
        let mut parents = vec![UNKNOWN; self.order.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (rank, &block) in self.order.iter().enumerate().skip(1) {
                // Latest first, so that a long chain of tests with one target is walked once.
                let ranks = self.predecessors(block).iter().rev().map(|&from| self.nodes[from].rank as usize);
                let common = ranks.filter(|&from| parents[from] != UNKNOWN).reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = if a > b { (parents[a], b) } else { (a, parents[b]) };
                    }
                    a
                });
                let parent = common.expect("a predecessor comes earlier");
                changed |= std::mem::replace(&mut parents[rank], parent) != parent;
            }
        }
        parents
    }

    fn number_dominator_tree(&mut self, parents: &[usize]) {
        let mut sizes = vec![1; parents.len()];
        (1..parents.len()).rev().for_each(|rank| sizes[parents[rank]] += sizes[rank]);
        let mut next_free = vec![0; parents.len()];
        for (rank, &block) in self.order.iter().enumerate() {
            let start = next_free[parents[rank]];
            next_free[parents[rank]] += sizes[rank];
            next_free[rank] = start + 1;
            self.nodes[block].subtree = (start, start + sizes[rank]);
        }
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.nodes[above].subtree;
        (start..end).contains(&self.nodes[below].subtree.0)
    }

    fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    /// The source of the only edge to the block.
    pub fn only_predecessor(&self, block: Block) -> Option<Block> {
        if let [only] = self.predecessors(block) { Some(*only) } else { None }
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.nodes[from].rank >= self.nodes[to].rank
    }

    fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors(header).iter().copied().filter(move |&from| self.is_back_edge(from, header))
    }

    fn is_header(&self, block: Block) -> bool {
        self.latches(block).next().is_some()
    }

    /// Whether the block heads a loop that could keep its thread for long.
    pub fn needs_poll(&self, function: &Function, block: Block) -> bool {
        self.is_header(block) && !self.is_short_loop(function, block)
    }

    /// The blocks of a loop that has one entry, no inner loop and no call.
    fn simple_body(&self, function: &Function, header: Block) -> Option<Vec<Block>> {
        let mut body = vec![header];
        let mut seen = Set::from_iter([header]);
        let mut pending: Vec<Block> = self.latches(header).collect();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                if self.is_header(block) || !self.dominates(header, block) {
                    return None;
                }
                body.push(block);
                pending.extend(self.predecessors(block));
            }
        }
        let mut insts = body.iter().flat_map(|&block| &function.blocks[block].insts);
        insts.all(|&value| is_quick(&function.values[value].op)).then_some(body)
    }

    /// Whether each round of a simple loop tests a counter against a length.
    fn is_short_loop(&self, function: &Function, header: Block) -> bool {
        let Some(body) = self.simple_body(function, header) else { return false };
        let counts = |value: Value| {
            let counter = stepped(function, value).unwrap_or(value);
            let position = function.blocks[header].params.iter().position(|&param| param == counter);
            position.is_some_and(|index| {
                let back = self.latches(header).flat_map(|latch| function.blocks[latch].exit.edges());
                let mut next = back.filter(|edge| edge.to == header).map(|edge| edge.args[index]);
                let first = next.next();
                first.is_some_and(|first| stepped(function, first) == Some(counter))
                    && next.all(|other| Some(other) == first)
                    && function.values[counter].ty.size() == 8
            })
        };
        let is_length = |value: Value| match function.values[value].op {
            Op::Len => true,
            Op::Int(limit) => limit <= SHORT_LOOP,
            _ => false,
        };
        let bounds = |block: Block| {
            let data = &function.blocks[block];
            let mut insts = data.insts.iter().map(|&value| &function.values[value]);
            insts.any(|inst| inst.op == Op::BoundsCheck(Bound::Index) && counts(inst.args[0]))
                || matches!(&data.exit, Exit::Branch(condition, _, out) if {
                    let test = &function.values[*condition];
                    test.op == Op::Compare(Compare::Lt)
                        && counts(test.args[0])
                        && is_length(test.args[1])
                        && !body.contains(&out.to)
                })
        };
        body.iter().any(|&block| self.latches(header).all(|latch| self.dominates(block, latch)) && bounds(block))
    }
}

/// `x`, if the value is `x` plus or minus a small constant other than 0.
fn stepped(function: &Function, value: Value) -> Option<Value> {
    let inst = &function.values[value];
    let is_step = matches!(inst.op, Op::Binary(Binary::Add | Binary::Sub))
        && matches!(function.values[inst.args[1]].op, Op::Int(1..=SHORT_LOOP));
    is_step.then(|| inst.args[0])
}

fn is_quick(op: &Op) -> bool {
    use Op::*;
    match op {
        Int(_) | Float(_) | String(_) | Zero | Global(_) | Unary(_) | Binary(_) | Compare(_) | Convert | Retype => true,
        Compose | Field(_) | WithField(_) | Load | Store | Copy | Clear | FieldAddr(_) | IndexAddr | PtrAdd => true,
        NilCheck | BoundsCheck(_) | Len | Cap | Data | Header | Slice => true,
        Intrinsic(intrinsic) => intrinsic.is_pure(),
        _ => false,
    }
}
