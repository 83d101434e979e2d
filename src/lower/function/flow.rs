//! The shape of a function's control flow: order, dominators, and the loops that need a preemption poll.

use cranelift_entity::SecondaryMap;
use gantry_base::Set;
use gantry_ssa::{Binary, Block, Bound, Compare, Dominators, Exit, Function, Op, Value};
use smallvec::SmallVec;

/// A loop that counts to a constant no larger than this ends soon enough without a poll.
const SHORT_LOOP: u64 = 1 << 16;

/// A loop of so few rounds needs none, whatever its body is.
const FEW_ROUNDS: u64 = 16;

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

    pub fn has_loop(&self) -> bool {
        self.order.iter().any(|&block| self.is_header(block))
    }

    /// Whether the block heads a loop that could keep its thread for long.
    pub fn needs_poll(&self, function: &Function, block: Block) -> bool {
        self.is_header(block) && !self.has_few_rounds(function, block) && !self.is_short_loop(function, block)
    }

    /// Whether the loop counts up between two close constants. Whatever takes long in its body has its own poll.
    fn has_few_rounds(&self, function: &Function, header: Block) -> bool {
        let data = &function.blocks[header];
        let (&[entry, latch], Exit::Branch(condition, inside, out)) = (self.predecessors(header), &data.exit) else {
            return false;
        };
        let test = &function.values[*condition];
        let (Op::Compare(Compare::Lt | Compare::Le), &[counter, limit]) = (&test.op, &test.args[..]) else {
            return false;
        };
        let Some(index) = data.params.iter().position(|&param| param == counter) else { return false };
        let passed = |from: Block| {
            let edge = function.blocks[from].exit.edges().into_iter().find(|edge| edge.to == header);
            edge.map(|edge| edge.args[index])
        };
        let constant = |value: Value| if let Op::Int(bits) = function.values[value].op { Some(bits) } else { None };
        let rounds = passed(entry).and_then(constant).zip(constant(limit)).map(|(from, to)| to.wrapping_sub(from));
        rounds.is_some_and(|rounds| rounds <= FEW_ROUNDS)
            && constant(limit).is_some_and(|limit| limit <= SHORT_LOOP)
            && function.values[counter].ty.size() == 8
            && passed(latch).and_then(|next| stepped(function, next)) == Some(counter)
            && function.values[passed(latch).unwrap_or(counter)].op == Op::Binary(Binary::Add)
            && !self.is_back_edge(entry, header)
            && inside.to != out.to
            && self.only_predecessor(inside.to).is_some()
            && self.dominates(inside.to, latch)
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
