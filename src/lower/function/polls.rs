//! Lets the scheduler stop a loop.
//!
//! A poll is a call, which keeps a loop from being vectorised and its loads from being hoisted. So an innermost loop
//! that makes no call runs in strips, and polls only between them.

use gantry_contract::constant::PREEMPT_LIMIT;
use gantry_contract::{Routine, StackLimit};
use gantry_lir::{self as lir, Scalar};
use gantry_ssa::{Binary, Block, Compare, Exit, Inst, Op, Value, is_flat};

use super::Lowering;
use super::loops::{Counter, Loop};
use crate::emit::{Builder, Operand, Operands};

/// So many rounds without a call end within the scheduler's time slice, even if each faults a page in.
const STRIP: u64 = 1 << 12;
/// A counter with long steps is likely to do just that, so its strip ends after this distance.
const LONGEST_STRIP: u64 = 1 << 21;
/// Nothing is known of the steps of a loop without a counter.
const UNCOUNTED_STRIP: u64 = 1 << 9;
/// A loop of so few rounds needs no poll if the loops within it have none within them.
const FEW_ROUNDS: u64 = 16;

/// The end of a strip, which the header's own branch tests.
pub(super) struct Strip {
    pub goes_on: Operand,
    /// The strip ends no later than the loop.
    pub implies_test: bool,
    /// Polls, and starts the next strip with the same round.
    pub pause: lir::Block,
}

impl Loop<'_> {
    /// An upper bound, if the header leaves the loop when a counter has gone from one constant to another.
    fn rounds(&self) -> Option<u64> {
        let data = &self.function.blocks[self.header];
        let Exit::Branch(condition, _, out) = &data.exit else { return None };
        let test = &self.function.values[*condition];
        let (Op::Compare(Compare::Lt | Compare::Le), &[tested, limit]) = (&test.op, &test.args[..]) else {
            return None;
        };
        let index = data.params.iter().position(|&param| param == tested)?;
        let lowest = if self.function.values[tested].ty.is_unsigned() { 0 } else { -(FEW_ROUNDS as i64) };
        let small = |value: Value| match self.function.values[value].op {
            Op::Int(bits) => Some(bits as i64).filter(|number| (lowest..=STRIP as i64).contains(number)),
            _ => None,
        };
        let rises = self.counter(index)?.step > 0 && !self.body.contains(&out.to);
        rises.then_some((small(limit)? - small(self.passed(index, false)?)?).max(0) as u64)
    }

    pub fn has_few_rounds(&self) -> bool {
        self.rounds().is_some_and(|rounds| rounds <= FEW_ROUNDS)
    }

    /// Whether each round takes a bit from a number, and the loop ends at the latest when none is left.
    fn uses_up_bits(&self) -> Option<bool> {
        let ((test, stays_if), values) = (self.plain_test()?, &self.function.values);
        let (number, is_unsigned) = (test.args[0], values[test.args[0]].ty.is_unsigned());
        let small = |value: Value| match values[value].op {
            Op::Int(bits) => Some(bits).filter(|&bits| bits < 1 << 31),
            Op::Zero => Some(0),
            _ => None,
        };
        let stays_positive = match (&test.op, stays_if, small(test.args[1])?) {
            (Op::Compare(Compare::Gt), true, _) | (Op::Compare(Compare::Le), false, _) => true,
            (Op::Compare(Compare::Ge), true, 1..) | (Op::Compare(Compare::Lt), false, 1..) => true,
            (Op::Compare(Compare::Ne), true, 0) | (Op::Compare(Compare::Eq), false, 0) => is_unsigned,
            _ => return None,
        };
        let index = self.function.blocks[self.header].params.iter().position(|&param| param == number)?;
        let next = &values[self.passed(index, true)?];
        let (Op::Binary(binary), &[first, second]) = (&next.op, &next.args[..]) else { return None };
        let is_one_less =
            |it: &Inst| it.op == Op::Binary(Binary::Sub) && it.args[0] == number && small(it.args[1]) == Some(1);
        Some(
            first == number
                && values[number].ty.size() >= 4
                && match binary {
                    Binary::Shr => stays_positive && small(second)? >= 1,
                    Binary::Div => small(second)? >= 2,
                    Binary::And => is_one_less(&values[second]),
                    _ => false,
                },
        )
    }

    fn ends_soon(&self) -> bool {
        self.rounds().is_some() && self.is_quick()
            || self.has_few_rounds() && self.holds_only_innermost()
            || self.uses_up_bits() == Some(true) && self.is_innermost()
    }

    /// Whether it counts up from a small constant, and stops before it can overflow.
    fn is_never_negative(&self, counter: Counter) -> bool {
        let initial = self.passed(counter.index, false).map(|value| &self.function.values[value].op);
        counter.step == 1
            && matches!(initial, Some(Op::Int(0..=STRIP)))
            && self
                .rising_counter()
                .is_some_and(|(rising, _, stays)| rising.param == counter.param && stays == Compare::Lt)
    }

    /// The block after the header's test. A poll there leaves the test simple, and the last one needs none.
    fn start_of_round(&self) -> Option<Block> {
        let Exit::Branch(_, yes, no) = &self.function.blocks[self.header].exit else { return None };
        let [inside] = Vec::from_iter([yes.to, no.to].into_iter().filter(|to| self.body.contains(to)))[..] else {
            return None;
        };
        self.flow.only_predecessor(inside).map(|_| inside)
    }

    fn suits_strips(&self) -> bool {
        let params = &self.function.blocks[self.header].params;
        params.iter().all(|&param| is_flat(self.function.values[param].ty)) && self.is_quick()
    }

    fn strip_counter(&self) -> Option<Counter> {
        let mut indices = 0..self.function.blocks[self.header].params.len();
        self.rising_counter().map(|rising| rising.0).or_else(|| indices.find_map(|index| self.counter(index)))
    }
}

fn signed_min(b: &mut Builder, x: Operand, y: Operand) -> Operand {
    let is_less = b.compare(lir::Compare::SignedLt, x, y);
    b.select(is_less, x, y)
}

fn poll(b: &mut Builder, place: StackLimit) {
    let requested = match place {
        // It is an address or the request. LLVM compares memory with 0 in one instruction, and with -1 in two.
        StackLimit::InThread(offset) => {
            let limit = b.value(lir::Op::ThreadWord(offset), &[], Scalar::I64);
            b.compare_with(lir::Compare::SignedLt, limit, 0)
        }
        StackLimit::InGoroutine(offset) => {
            let goroutine = b.value(lir::Op::CurrentG, &[], Scalar::Ptr);
            let load = lir::Op::Load { offset: offset as i32, access: lir::Access::Volatile };
            let limit = b.value(load, &[goroutine], Scalar::I64);
            b.compare_with(lir::Compare::Eq, limit, PREEMPT_LIMIT)
        }
    };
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
        let striped = found.as_ref().filter(|found| !self.fallbacks.contains(&header) && found.suits_strips());
        let (Some(found), Some(counter)) = (striped, striped.and_then(Loop::strip_counter)) else {
            if striped.is_some() && self.favours_speed {
                self.count_rounds(header);
            } else {
                self.polling.insert(found.and_then(|found| found.start_of_round()).unwrap_or(header));
            }
            return None;
        };
        if found.is_never_negative(counter) {
            // LLVM cannot follow that from one strip to the next, and would keep the checks of bounds.
            let all_but_sign = u64::MAX >> (65 - 8 * self.type_of(counter.param).size());
            self.values[counter.param] = self.b.with(lir::Binary::And, self.scalar(counter.param), all_but_sign).into();
        }
        let strip = self.start_strip(header, counter, self.fixed_limit(found));
        if let Some((_, stays_if)) = found.plain_test() {
            return Some((strip, stays_if));
        }
        self.b.continue_if(strip.goes_on, (strip.pause, &[]));
        None
    }

    pub(super) fn poll_if_due(&mut self, block: Block) {
        if self.polling.contains(block) {
            poll(&mut self.b, self.statics.machine.thread.stack_limit);
        }
    }

    /// What a rising counter stays below, if that is known before the loop.
    fn fixed_limit(&self, found: &Loop) -> Option<Operand> {
        let (_, limit, _) = found.rising_counter().filter(|rising| rising.2 == Compare::Lt)?;
        let inst = self.inst(limit);
        let is_sequence = |ty: gantry_types::Type| ty.is_string() || matches!(ty.under(), gantry_types::Kind::Slice(_));
        match inst.op {
            _ if !found.defines(limit) => Some(self.scalar(limit)),
            Op::Int(bits) => Some(Operand::int(crate::abi::scalar_of(inst.ty), bits)),
            Op::Len if is_sequence(self.type_of(inst.args[0])) && !found.defines(inst.args[0]) => {
                Some(self.scalars(inst.args[0])[1])
            }
            _ => None,
        }
    }

    fn scalars_of_params(&self, block: Block) -> Operands {
        self.source.blocks[block].params.iter().flat_map(|&param| self.scalars(param)).collect()
    }

    /// Makes the header's parameters those of another block.
    fn move_params(&mut self, header: Block, to: lir::Block) {
        for &param in &self.source.blocks[header].params {
            self.values[param] = self.block_param(to, self.type_of(param));
        }
        self.b.function.blocks[to].failing = self.failing.contains(header);
    }

    /// Strips for a loop without a counter. Counting down in a register costs less than a poll does.
    fn count_rounds(&mut self, header: Block) {
        let (strip, round, again, pause) = (self.b.current(), self.b.block(), self.b.block(), self.b.cold_block());
        let mut initial = self.scalars_of_params(header);
        self.move_params(header, again);
        let passed = self.scalars_of_params(header);
        self.move_params(header, round);
        let left = self.b.param(round, Scalar::I64);
        initial.push(Operand::word(UNCOUNTED_STRIP));
        self.b.jump((round, &initial));
        self.b.within(again, |b| {
            let left = b.with(lir::Binary::Sub, left, 1);
            let goes_on = b.is_nonzero(left);
            b.branch(goes_on, (round, &[&passed[..], &[left]].concat()), (pause, &[]));
        });
        self.b.within(pause, |b| {
            poll(b, self.statics.machine.thread.stack_limit);
            b.jump((strip, &passed));
        });
        self.entries[header] = Some(again);
        self.b.switch_to(round);
    }

    /// The header's block starts each strip. The rounds go to a second one, which is left when the strip is over.
    fn start_strip(&mut self, header: Block, counter: Counter, limit: Option<Operand>) -> Strip {
        let (strip, round, pause) = (self.b.current(), self.b.block(), self.b.cold_block());
        let rounds = STRIP.min(LONGEST_STRIP / counter.step.unsigned_abs());
        let distance = (counter.step * rounds as i64) as u64;
        let start = self.scalar(counter.param);
        let end = match limit {
            Some(limit) => {
                let scalar = self.b.scalar(start);
                let latest = Operand::int(scalar, (u64::MAX >> (65 - 8 * scalar.bytes())) - distance);
                let start = signed_min(&mut self.b, start, latest);
                let end = self.b.with(lir::Binary::Add, start, distance);
                signed_min(&mut self.b, end, limit)
            }
            None => self.b.with(lir::Binary::Add, start, distance),
        };
        let initial = self.scalars_of_params(header);
        self.move_params(header, round);
        self.b.jump((round, &initial));
        self.entries[header] = Some(round);

        let current = self.scalars_of_params(header);
        self.b.within(pause, |b| {
            poll(b, self.statics.machine.thread.stack_limit);
            b.jump((strip, &current));
        });
        self.b.switch_to(round);
        let test = if limit.is_some() { lir::Compare::SignedLt } else { lir::Compare::Ne };
        Strip { goes_on: self.b.compare(test, self.scalar(counter.param), end), implies_test: limit.is_some(), pause }
    }
}
