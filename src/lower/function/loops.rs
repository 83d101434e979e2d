//! A loop's blocks, its counters and its test.

use gantry_base::Set;
use gantry_ssa::{Binary, Block, Compare, Exit, Function, Inst, Op, Value};
use gantry_types::Type;

use super::flow::Flow;

/// A strip still has a few such steps.
const LONGEST_STEP: u64 = 1 << 16;
/// A loop with more blocks polls in each round, which keeps the search for its body short.
const MOST_BLOCKS: usize = 256;
/// Copying or comparing more bytes is no quick operation.
const QUICK_BYTES: u64 = 256;

/// A parameter of a loop's header that changes by the same amount in each round.
#[derive(Clone, Copy)]
pub struct Counter {
    pub param: Value,
    /// Among the header's parameters.
    pub index: usize,
    pub step: i64,
}

pub struct Loop<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub header: Block,
    pub body: Set<Block>,
}

impl<'a> Loop<'a> {
    /// Nothing if it is large, or can be entered in the middle.
    pub fn new(function: &'a Function, flow: &'a Flow, header: Block) -> Option<Loop<'a>> {
        let mut body = Set::from_iter([header]);
        let mut pending: Vec<Block> = flow.latches(header).collect();
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                if body.len() > MOST_BLOCKS || !flow.dominates(header, block) {
                    return None;
                }
                pending.extend(flow.predecessors(block));
            }
        }
        Some(Loop { function, flow, header, body })
    }

    fn inner_headers(&self) -> impl Iterator<Item = Block> {
        self.body.iter().copied().filter(|&block| block != self.header && self.flow.is_header(block))
    }

    pub fn is_innermost(&self) -> bool {
        self.inner_headers().next().is_none()
    }

    pub fn holds_only_innermost(&self) -> bool {
        self.inner_headers()
            .all(|header| Loop::new(self.function, self.flow, header).is_some_and(|it| it.is_innermost()))
    }

    pub fn is_quick(&self) -> bool {
        let mut insts = self.body.iter().flat_map(|&block| &self.function.blocks[block].insts);
        self.is_innermost() && insts.all(|&value| is_quick(self.function, &self.function.values[value]))
    }

    /// What the edges from inside the loop, or else those from outside, pass for a parameter, if they agree.
    pub fn passed(&self, index: usize, from_inside: bool) -> Option<Value> {
        let sources = self.flow.predecessors(self.header).iter().filter(|from| self.body.contains(from) == from_inside);
        let edges = sources.flat_map(|&from| self.function.blocks[from].exit.edges());
        let mut values = edges.filter(|edge| edge.to == self.header).map(|edge| edge.args[index]);
        let first = values.next()?;
        values.all(|other| other == first).then_some(first)
    }

    pub fn counter(&self, index: usize) -> Option<Counter> {
        let param = self.function.blocks[self.header].params[index];
        let Inst { op, args, ty, .. } = &self.function.values[self.passed(index, true)?];
        let sign = match op {
            Op::Binary(Binary::Add) => 1,
            Op::Binary(Binary::Sub) => -1,
            _ => return None,
        };
        let Op::Int(amount @ 1..=LONGEST_STEP) = self.function.values[args[1]].op else { return None };
        (args[0] == param && ty.size() >= 4).then_some(Counter { param, index, step: sign * amount as i64 })
    }

    /// The comparison that ends the loop, if the header has one and may run twice for a round. With it comes the result
    /// for which the loop goes on.
    pub fn plain_test(&self) -> Option<(&'a Inst, bool)> {
        let data = &self.function.blocks[self.header];
        let Exit::Branch(condition, yes, no) = &data.exit else { return None };
        let test = &self.function.values[*condition];
        let writes = |&value: &Value| matches!(self.function.values[value].op, Op::Store | Op::Copy | Op::Clear);
        let is_plain = matches!(test.op, Op::Compare(_))
            && self.function.values[test.args[0]].ty.is_integer()
            && self.body.contains(&yes.to) != self.body.contains(&no.to)
            && !data.insts.iter().any(writes);
        is_plain.then(|| (test, self.body.contains(&yes.to)))
    }

    /// The counter that the header's test keeps below a limit, or at most at it, with that limit and test.
    pub fn rising_counter(&self) -> Option<(Counter, Value, Compare)> {
        let (test, stays_if) = self.plain_test()?;
        let stays = match (&test.op, stays_if) {
            (Op::Compare(Compare::Lt), true) | (Op::Compare(Compare::Ge), false) => Compare::Lt,
            (Op::Compare(Compare::Le), true) | (Op::Compare(Compare::Gt), false) => Compare::Le,
            _ => return None,
        };
        let index = self.function.blocks[self.header].params.iter().position(|&param| param == test.args[0])?;
        let is_signed = !self.function.values[test.args[0]].ty.is_unsigned();
        self.counter(index).filter(|counter| is_signed && counter.step > 0).map(|it| (it, test.args[1], stays))
    }

    pub fn defines(&self, value: Value) -> bool {
        let mut blocks = self.body.iter().map(|&block| &self.function.blocks[block]);
        blocks.any(|data| data.params.contains(&value) || data.insts.contains(&value))
    }
}

fn is_quick(function: &Function, inst: &Inst) -> bool {
    use Op::*;
    let first = || function.values[inst.args[0]].ty;
    let is_small = |ty: Type| ty.size() <= QUICK_BYTES;
    match inst.op {
        Int(_) | Float(_) | String(_) | Zero | Global(_) | Unary(_) | Convert | Retype | Note(_) => true,
        Compose | Field(_) | WithField(_) | FieldAddr(_) | IndexAddr | PtrAdd => true,
        NilCheck | BoundsCheck(_) | Len | Cap | Data | Header | Slice => true,
        Load | Store | Copy | Clear => first().pointee().is_some_and(is_small),
        // Strings and interfaces can be of any length.
        Binary(_) | Compare(_) => {
            let is_constant = |&arg: &Value| matches!(function.values[arg].op, String(_) | Zero);
            is_small(first())
                && (!first().has_pointers() || first().is_direct_interface() || inst.args.iter().any(is_constant))
        }
        Intrinsic(intrinsic) => intrinsic.is_pure(),
        _ => false,
    }
}
