//! How values of a type are compared: as a plan over memory, and as the code that follows one.

use std::fmt;

use gantry_base::{Set, limit};
use gantry_contract::Routine;
use gantry_lir::{Block, Compare, Scalar};
use gantry_types::{Basic, Kind, Type};

use crate::abi::{WORD, integer_of_size};
use crate::emit::{Builder, Operand};

/// Longer runs of plain memory are compared by a call.
pub const INLINE_BYTES: u64 = 32;
/// Nested structs can double their fields at each level.
const MAX_FIELDS: u32 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// This many bytes, compared as they are.
    Memory(u64),
    Float(Scalar),
    String,
    Interface {
        has_methods: bool,
    },
    Array {
        len: u64,
        stride: u64,
        elem: Plan,
    },
}

/// Steps at their offsets, in the order in which they must run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan(pub Vec<(u64, Step)>);

/// The state of making one plan.
#[derive(Default)]
struct Progress {
    fields: u32,
    /// Structs that were found to be plain memory, and need not be taken apart again.
    plain: Set<Type>,
}

impl Plan {
    /// The type is comparable.
    pub fn of(ty: Type) -> Plan {
        Plan::within(ty, &mut Progress::default())
    }

    fn within(ty: Type, progress: &mut Progress) -> Plan {
        let mut plan = Plan::default();
        plan.add(ty, 0, progress);
        plan
    }

    fn add(&mut self, ty: Type, offset: u64, progress: &mut Progress) {
        progress.fields += 1;
        if progress.fields > MAX_FIELDS {
            limit::exceed(format!("comparable type has more than {MAX_FIELDS} fields, with those of nested structs"));
        }
        let size = ty.size();
        let float = |bytes| Step::Float(if bytes == 4 { Scalar::F32 } else { Scalar::F64 });
        match ty.under() {
            _ if size == 0 => {}
            Kind::Basic(Basic::String) => self.0.push((offset, Step::String)),
            Kind::Basic(basic) if basic.is_float() => self.0.push((offset, float(size))),
            Kind::Basic(basic) if basic.is_complex() => {
                self.0.extend([offset, offset + size / 2].map(|at| (at, float(size / 2))))
            }
            Kind::Interface(interface) => {
                self.0.push((offset, Step::Interface { has_methods: !interface.methods.is_empty() }))
            }
            Kind::Struct(fields) if !progress.plain.contains(&ty) => {
                for (field, at) in fields.iter().zip(ty.field_offsets()).filter(|(field, _)| !field.name.is_blank()) {
                    self.add(field.ty, offset + at, progress);
                }
                if matches!(self.0.last(), Some(&(start, Step::Memory(run))) if start <= offset && start + run == offset + size)
                {
                    progress.plain.insert(ty);
                }
            }
            Kind::Array(elem, 1) => self.add(elem, offset, progress),
            Kind::Array(elem, len) => match Plan::within(elem, progress) {
                plan if plan.is_memory(elem.size()) => self.add_memory(offset, size),
                plan if plan.0.is_empty() => {}
                plan => self.0.push((offset, Step::Array { len, stride: elem.size(), elem: plan })),
            },
            _ => self.add_memory(offset, size),
        }
    }

    fn add_memory(&mut self, offset: u64, size: u64) {
        match self.0.last_mut() {
            Some((start, Step::Memory(run))) if *start + *run == offset => *run += size,
            _ => self.0.push((offset, Step::Memory(size))),
        }
    }

    /// Whether it compares all the bytes of a value of this size, as they are.
    pub fn is_memory(&self, size: u64) -> bool {
        size == 0 || self.0 == [(0, Step::Memory(size))]
    }
}

/// A short name, which only equal plans share.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(offset, step)| match step {
            Step::Memory(size) => write!(f, "{offset}M{size}_"),
            Step::Float(scalar) => write!(f, "{offset}F{}_", scalar.bytes()),
            Step::String => write!(f, "{offset}S"),
            Step::Interface { has_methods } => write!(f, "{offset}{}", if *has_methods { 'I' } else { 'E' }),
            Step::Array { len, stride, elem } => write!(f, "{offset}A{len}x{stride}<{elem}>"),
        })
    }
}

/// A conjunction of conditions, which branches only ahead of what is costly or could panic.
pub struct Test {
    /// Where control goes once some condition has failed.
    failed: Option<Block>,
    /// The conditions since the last branch.
    pending: Operand,
}

impl Test {
    pub fn new(failed: Option<Block>) -> Test {
        Test { failed, pending: Operand::TRUE }
    }

    pub fn require(&mut self, b: &mut Builder, condition: Operand) {
        self.pending = b.both(self.pending, condition);
    }

    /// What is emitted next runs only if all has held so far.
    fn settle(&mut self, b: &mut Builder) {
        if self.pending != Operand::TRUE {
            let failed = *self.failed.get_or_insert_with(|| b.block());
            b.continue_if(std::mem::replace(&mut self.pending, Operand::TRUE), (failed, &[]));
        }
    }

    /// The conditions that are left, when the caller gave the block for failure.
    pub fn into_pending(self) -> Operand {
        self.pending
    }

    /// The outcome, when the caller gave no block for failure.
    pub fn into_value(self, b: &mut Builder) -> Operand {
        let Some(failed) = self.failed else { return self.pending };
        let join = b.block();
        let outcome = b.param(join, Scalar::I8);
        b.jump((join, &[self.pending]));
        b.switch_to(failed);
        b.jump((join, &[Operand::FALSE]));
        b.switch_to(join);
        outcome
    }

    pub fn scalars(&mut self, b: &mut Builder, x: Operand, y: Operand) {
        let equal = b.compare(if b.scalar(x).is_float() { Compare::FloatEq } else { Compare::Eq }, x, y);
        self.require(b, equal);
    }

    fn bytes(&mut self, b: &mut Builder, x: Operand, y: Operand, size: Operand) {
        self.settle(b);
        let equal = b.call_for_value(Routine::EqualBytes, &[x, y, size]);
        self.require(b, equal);
    }

    pub fn strings(&mut self, b: &mut Builder, x: &[Operand], y: &[Operand]) {
        self.scalars(b, x[1], y[1]);
        let len = if x[1].bits().is_some() { x[1] } else { y[1] };
        if len.is_zero() {
            return;
        }
        // Most strings of one length that differ do so in their first byte, which saves the call.
        self.settle(b);
        let equal = b.block();
        let has_bytes = b.compare_with(Compare::Ne, len, 0);
        b.continue_if(has_bytes, (equal, &[]));
        self.loaded(b, Scalar::I8, x[0], y[0], 0);
        self.bytes(b, x[0], y[0], len);
        self.settle(b);
        b.jump((equal, &[]));
        b.switch_to(equal);
    }

    /// Compares a string with a short constant.
    pub fn string_with(&mut self, b: &mut Builder, x: &[Operand], text: &[u8]) {
        self.scalars(b, x[1], Operand::word(text.len() as u64));
        if !text.is_empty() {
            self.settle(b);
        }
        for (offset, scalar) in chunks(text.len() as u64) {
            let bytes = &text[offset as usize..][..scalar.bytes() as usize];
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let loaded = b.load(scalar, x[0], offset);
            self.scalars(b, loaded, Operand::Const(scalar, bits));
        }
    }

    pub fn interfaces(&mut self, b: &mut Builder, x: &[Operand], y: &[Operand], has_methods: bool) {
        self.scalars(b, x[0], y[0]);
        if !x[0].is_zero() && !y[0].is_zero() {
            self.settle(b);
            let callee = if has_methods { Routine::EqualUnderItab } else { Routine::EqualUnderType };
            let equal = b.call_for_value(callee, &[x[0], x[1], y[1]]);
            self.require(b, equal);
        }
    }

    /// Compares the values at two addresses.
    pub fn follow(&mut self, b: &mut Builder, plan: &Plan, x: Operand, y: Operand) {
        // Between the steps that may panic the order is free, so the bytes of strings come last.
        for run in plan.0.split_inclusive(|(_, step)| matches!(step, Step::Interface { .. } | Step::Array { .. })) {
            let ordered = matches!(run.last(), Some((_, Step::Interface { .. } | Step::Array { .. })));
            let (free, last) = run.split_at(run.len() - usize::from(ordered));
            self.follow_steps(b, free, x, y);
            for (offset, _) in free.iter().filter(|(_, step)| *step == Step::String) {
                let len = b.load(Scalar::I64, x, offset + WORD);
                let [x, y] = [x, y].map(|at| b.load(Scalar::Ptr, at, *offset));
                self.bytes(b, x, y, len);
            }
            self.follow_steps(b, last, x, y);
        }
    }

    /// Of strings it compares only the lengths.
    fn follow_steps(&mut self, b: &mut Builder, steps: &[(u64, Step)], x: Operand, y: Operand) {
        for (offset, step) in steps {
            let (x, y) = (b.offset(x, *offset), b.offset(y, *offset));
            match step {
                Step::String => self.loaded(b, Scalar::I64, x, y, WORD),
                Step::Interface { has_methods } => {
                    let [x, y] = [x, y].map(|at| [0, WORD].map(|word| b.load(Scalar::Ptr, at, word)));
                    self.interfaces(b, &x, &y, *has_methods);
                }
                Step::Memory(size) if *size > INLINE_BYTES => self.bytes(b, x, y, Operand::word(*size)),
                Step::Memory(size) => chunks(*size).for_each(|(at, scalar)| self.loaded(b, scalar, x, y, at)),
                Step::Float(scalar) => self.loaded(b, *scalar, x, y, 0),
                Step::Array { len, stride, elem } => {
                    self.settle(b);
                    repeat(b, *len, *stride, None, |b, at, _| {
                        let (x, y) = (b.ptr_add(x, at), b.ptr_add(y, at));
                        self.follow(b, elem, x, y);
                        self.settle(b);
                        None
                    });
                }
            }
        }
    }

    fn loaded(&mut self, b: &mut Builder, scalar: Scalar, x: Operand, y: Operand, offset: u64) {
        let (x, y) = (b.load(scalar, x, offset), b.load(scalar, y, offset));
        self.scalars(b, x, y);
    }
}

/// Loads that together cover this many bytes. The last may overlap the one before.
fn chunks(size: u64) -> impl Iterator<Item = (u64, Scalar)> {
    let width = 1 << size.clamp(1, WORD).ilog2();
    (0..size.div_ceil(width)).map(move |index| ((index * width).min(size - width), integer_of_size(width)))
}

/// Runs `body` with the offset of each element of an array that is not empty, and threads a word through it.
pub fn repeat(
    b: &mut Builder,
    len: u64,
    stride: u64,
    initial: Option<Operand>,
    body: impl FnOnce(&mut Builder, Operand, Option<Operand>) -> Option<Operand>,
) -> Option<Operand> {
    let args = |offset, carried: Option<Operand>| [offset].into_iter().chain(carried).collect::<Vec<_>>();
    let (head, done) = (b.block(), b.block());
    let offset = b.param(head, Scalar::I64);
    let carried = initial.map(|_| b.param(head, Scalar::I64));
    b.jump((head, &args(Operand::word(0), initial)));
    b.switch_to(head);
    let carried = body(b, offset, carried);
    let next = b.with(gantry_lir::Binary::Add, offset, stride);
    let more = b.compare_with(Compare::UnsignedLt, next, len * stride);
    b.branch(more, (head, &args(next, carried)), (done, &[]));
    b.switch_to(done);
    carried
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::record;

    #[test]
    fn plans_join_memory_and_skip_padding() {
        let padded = record([Type::int32(), Type::int16(), Type::int64(), Type::array(Type::string(), 3)]);
        assert_eq!(Plan::of(padded).to_string(), "0M6_8M8_16A3x16<0S>");
        assert!(Plan::of(Type::array(record([Type::int32(); 2]), 9)).is_memory(72));
    }

    #[test]
    fn a_padded_struct_is_taken_apart_each_time() {
        let padded = record([Type::int64(), Type::int16()]);
        assert_eq!(Plan::of(record([padded; 2])).to_string(), "0M10_16M10_");
    }

    #[test]
    fn chunks_cover_each_byte_and_no_other() {
        for size in 0..=INLINE_BYTES {
            let covered = chunks(size).fold(0u64, |bits, (at, scalar)| bits | ((1 << scalar.bytes()) - 1) << at);
            assert_eq!(covered, (1 << size) - 1);
        }
    }
}
