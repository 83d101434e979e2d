//! Lets the scheduler stop a loop.
//!
//! A poll is a call, which keeps a loop from being vectorised and its loads from being hoisted. So an innermost loop
//! that has a counter and makes no call runs in strips, and polls only between them.

use gantry_base::Set;
use gantry_contract::constant::PREEMPT_LIMIT;
use gantry_contract::{Routine, StackLimit};
use gantry_lir::{self as lir, Scalar};
use gantry_ssa::{Binary, Block, Compare, Exit, Function, Inst, Op, Value, is_flat};
use gantry_types::Type;

use super::Lowering;
use super::flow::Flow;
use crate::emit::{Builder, Operand, Operands};

/// So many rounds without a call end within the scheduler's time slice, even if each faults a page in.
const STRIP: u64 = 1 << 12;
/// A counter with long steps is likely to do just that, so its strip ends after this distance.
const LONGEST_STRIP: u64 = 1 << 21;
/// A loop of so few rounds needs no poll if the loops within it have none within them.
const FEW_ROUNDS: u64 = 16;
/// A strip still has a few such steps.
const LONGEST_STEP: u64 = 1 << 16;
/// A loop with more blocks polls in each round, which keeps the search for its body short.
const MOST_BLOCKS: usize = 256;
/// Copying or comparing more bytes is no quick operation.
const QUICK_BYTES: u64 = 256;

/// A parameter of a loop's header that changes by the same amount in each round.
#[derive(Clone, Copy)]
struct Counter {
    param: Value,
    /// Among the header's parameters.
    index: usize,
    step: i64,
}

/// The end of a strip, which the header's own branch tests.
pub(super) struct Strip {
    pub goes_on: Operand,
    /// Polls, and starts the next strip with the same round.
    pub pause: lir::Block,
}

struct Loop<'a> {
    function: &'a Function,
    flow: &'a Flow,
    header: Block,
    body: Set<Block>,
}

impl<'a> Loop<'a> {
    /// Nothing if it is large, or can be entered in the middle.
    fn new(function: &'a Function, flow: &'a Flow, header: Block) -> Option<Loop<'a>> {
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

    fn is_innermost(&self) -> bool {
        self.inner_headers().next().is_none()
    }

    fn holds_only_innermost(&self) -> bool {
        self.inner_headers()
            .all(|header| Loop::new(self.function, self.flow, header).is_some_and(|it| it.is_innermost()))
    }

    fn is_quick(&self) -> bool {
        let mut insts = self.body.iter().flat_map(|&block| &self.function.blocks[block].insts);
        self.is_innermost() && insts.all(|&value| is_quick(self.function, &self.function.values[value]))
    }

    /// What the edges from inside the loop, or else those from outside, pass for a parameter, if they agree.
    fn passed(&self, index: usize, from_inside: bool) -> Option<Value> {
        let sources = self.flow.predecessors(self.header).iter().filter(|from| self.body.contains(from) == from_inside);
        let edges = sources.flat_map(|&from| self.function.blocks[from].exit.edges());
        let mut values = edges.filter(|edge| edge.to == self.header).map(|edge| edge.args[index]);
        let first = values.next()?;
        values.all(|other| other == first).then_some(first)
    }

    fn counter(&self, index: usize) -> Option<Counter> {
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

    /// An upper bound, if the header leaves the loop when a counter has gone from one constant to another.
    fn rounds(&self) -> Option<u64> {
        let data = &self.function.blocks[self.header];
        let Exit::Branch(condition, _, out) = &data.exit else { return None };
        let test = &self.function.values[*condition];
        let (Op::Compare(Compare::Lt | Compare::Le), &[tested, limit]) = (&test.op, &test.args[..]) else {
            return None;
        };
        let index = data.params.iter().position(|&param| param == tested)?;
        let small = |value: Value| match self.function.values[value].op {
            Op::Int(bits @ 0..=STRIP) => Some(bits),
            _ => None,
        };
        let rises = self.counter(index)?.step > 0 && !self.body.contains(&out.to);
        rises.then_some(small(limit)?.saturating_sub(small(self.passed(index, false)?)?))
    }

    fn ends_soon(&self) -> bool {
        self.rounds().is_some_and(|rounds| self.is_quick() || rounds <= FEW_ROUNDS && self.holds_only_innermost())
    }

    /// The comparison that ends the loop, if the header has one and may run twice for a round. With it comes the result
    /// for which the loop goes on.
    fn plain_test(&self) -> Option<(&'a Inst, bool)> {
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

    /// Whether it counts up from a small constant, and stops before it can overflow.
    fn is_never_negative(&self, counter: Counter) -> bool {
        let is_below_limit = |(test, stays_if): (&Inst, bool)| {
            test.op == Op::Compare(if stays_if { Compare::Lt } else { Compare::Ge }) && test.args[0] == counter.param
        };
        let initial = self.passed(counter.index, false).map(|value| &self.function.values[value].op);
        counter.step == 1
            && !self.function.values[counter.param].ty.is_unsigned()
            && matches!(initial, Some(Op::Int(0..=STRIP)))
            && self.plain_test().is_some_and(is_below_limit)
    }

    fn strip_counter(&self) -> Option<Counter> {
        let params = &self.function.blocks[self.header].params;
        let are_scalars = params.iter().all(|&param| is_flat(self.function.values[param].ty));
        if are_scalars && self.is_quick() { (0..params.len()).find_map(|index| self.counter(index)) } else { None }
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

fn poll(b: &mut Builder, place: StackLimit) {
    let limit = match place {
        StackLimit::InThread(offset) => b.value(lir::Op::ThreadWord(offset), &[], Scalar::I64),
        StackLimit::InGoroutine(offset) => {
            let goroutine = b.value(lir::Op::CurrentG, &[], Scalar::Ptr);
            b.value(lir::Op::Load { offset: offset as i32, access: lir::Access::Volatile }, &[goroutine], Scalar::I64)
        }
    };
    let requested = b.compare_with(lir::Compare::Eq, limit, PREEMPT_LIMIT);
    b.rarely(requested, |b| drop(b.call(Routine::PreemptPoll, &[])));
}

impl Lowering<'_> {
    /// Comes first in the header of a loop. The header's branch must test the strip of the result, which also says for
    /// which value of its condition the loop goes on.
    pub(super) fn make_preemptible(&mut self, header: Block) -> Option<(Strip, bool)> {
        let found = Loop::new(self.source, self.flow, header);
        if found.as_ref().is_some_and(Loop::ends_soon) {
            return None;
        }
        let Some((found, counter)) = found.and_then(|found| found.strip_counter().map(|counter| (found, counter)))
        else {
            poll(&mut self.b, self.statics.machine.thread.stack_limit);
            return None;
        };
        if found.is_never_negative(counter) {
            // LLVM cannot follow that from one strip to the next, and would keep the checks of bounds.
            let all_but_sign = u64::MAX >> (65 - 8 * self.type_of(counter.param).size());
            self.values[counter.param] = self.b.with(lir::Binary::And, self.scalar(counter.param), all_but_sign).into();
        }
        let strip = self.start_strip(header, counter);
        if let Some((_, stays_if)) = found.plain_test() {
            return Some((strip, stays_if));
        }
        self.b.continue_if(strip.goes_on, (strip.pause, &[]));
        None
    }

    /// The header's block starts each strip. The rounds go to a second one, which is left when the strip is over.
    fn start_strip(&mut self, header: Block, counter: Counter) -> Strip {
        let params = &self.source.blocks[header].params;
        let scalars = |this: &Self| -> Operands { params.iter().flat_map(|&param| this.scalars(param)).collect() };
        let (strip, round, pause) = (self.b.current(), self.b.block(), self.b.cold_block());
        let rounds = STRIP.min(LONGEST_STRIP / counter.step.unsigned_abs());
        let distance = (counter.step * rounds as i64) as u64;
        let end = self.b.with(lir::Binary::Add, self.scalar(counter.param), distance);
        let initial = scalars(self);
        for &param in params {
            self.values[param] = self.block_param(round, self.type_of(param));
        }
        self.b.function.blocks[round].failing = self.failing.contains(header);
        self.b.jump((round, &initial));
        self.entries[header] = Some(round);

        let current = scalars(self);
        self.b.within(pause, |b| {
            poll(b, self.statics.machine.thread.stack_limit);
            b.jump((strip, &current));
        });
        self.b.switch_to(round);
        Strip { goes_on: self.b.compare(lir::Compare::Ne, self.scalar(counter.param), end), pause }
    }
}
