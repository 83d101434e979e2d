//! How a Go value is held: as scalars, in memory, or as its members.

use std::rc::Rc;

use gantry_lir::{self as lir, Scalar};
use gantry_ssa::{Op, Value};
use gantry_types::{Kind, Type};

use super::Lowering;
use crate::abi::{flatten, is_block};
use crate::emit::{Operand, Operands};

#[derive(Clone, Debug, PartialEq)]
pub enum Lowered {
    /// A value of a flat type.
    Flat(Operands),
    /// A block at this address, which does not change while the value is live.
    Memory(Operand),
    /// A block that is all zero.
    Zero,
    /// A tuple, or a block that has not been put together yet.
    Members(Rc<[Lowered]>),
}

impl Default for Lowered {
    fn default() -> Self {
        Lowered::Flat(Operands::new())
    }
}

impl From<Operand> for Lowered {
    fn from(operand: Operand) -> Self {
        Lowered::Flat(smallvec::smallvec![operand])
    }
}

impl<const N: usize> From<[Operand; N]> for Lowered {
    fn from(operands: [Operand; N]) -> Self {
        Lowered::Flat(Operands::from_slice(&operands))
    }
}

pub fn is_tuple(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Tuple(_))
}

/// The offset and the type of a struct's field, or of the only element of an array.
pub fn member(ty: Type, index: usize) -> (u64, Type) {
    match ty.under() {
        Kind::Struct(fields) => (ty.field_offset(index), fields[index].ty),
        Kind::Array(elem, _) => (index as u64 * elem.size(), elem),
        _ => panic!("{ty} has no members"),
    }
}

/// Which of a flat value's scalars are those of one member.
pub fn scalar_range(ty: Type, index: usize) -> std::ops::Range<usize> {
    if ty.is_complex() {
        return index..index + 1;
    }
    let (offset, member) = member(ty, index);
    let parts = flatten(ty).expect("the type is flat");
    let first_from = |offset: u64| parts.partition_point(|part| u64::from(part.offset) < offset);
    first_from(offset)..first_from(offset + member.size())
}

impl Lowered {
    pub fn tuple(members: impl IntoIterator<Item = Lowered>) -> Lowered {
        Lowered::Members(members.into_iter().collect())
    }

    pub fn zero(ty: Type) -> Lowered {
        if is_tuple(ty) {
            return Lowered::tuple(ty.members().iter().map(|&member| Lowered::zero(member)));
        }
        flatten(ty).map_or(Lowered::Zero, |parts| {
            Lowered::Flat(parts.iter().map(|part| Operand::Const(part.scalar, 0)).collect())
        })
    }

    pub fn compose(ty: Type, members: impl Iterator<Item = Lowered>) -> Lowered {
        if is_tuple(ty) || is_block(ty) {
            return Lowered::tuple(members);
        }
        let mut scalars = Operands::new();
        members.for_each(|member| scalars.extend_from_slice(member.scalars()));
        Lowered::Flat(scalars)
    }

    pub fn scalars(&self) -> &[Operand] {
        match self {
            Lowered::Flat(scalars) => scalars,
            _ => panic!("{self:?} is not flat"),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn get(&self, value: Value) -> Lowered {
        self.values[value].clone()
    }

    pub(super) fn scalars(&self, value: Value) -> Operands {
        Operands::from_slice(self.values[value].scalars())
    }

    pub(super) fn scalar(&self, value: Value) -> Operand {
        self.values[value].scalars()[0]
    }

    pub(super) fn field(&mut self, whole: Value, index: usize) -> Lowered {
        let ty = self.type_of(whole);
        match &self.values[whole] {
            Lowered::Members(members) => members[index].clone(),
            Lowered::Flat(scalars) => Lowered::Flat(scalars[scalar_range(ty, index)].into()),
            Lowered::Zero => Lowered::zero(member(ty, index).1),
            &Lowered::Memory(address) => {
                let (offset, member) = member(ty, index);
                let address = self.b.offset(address, offset);
                self.view(address, member)
            }
        }
    }

    pub(super) fn with_field(&mut self, whole: Value, index: usize, part: Value) -> Lowered {
        let ty = self.type_of(whole);
        let part = self.get(part);
        let mut members = match self.get(whole) {
            Lowered::Flat(mut scalars) => {
                scalars[scalar_range(ty, index)].copy_from_slice(part.scalars());
                return Lowered::Flat(scalars);
            }
            Lowered::Memory(address) => {
                let address = if self.owns_memory(whole) { address } else { self.spill(&Lowered::Memory(address), ty) };
                let (offset, member) = member(ty, index);
                let field = self.b.offset(address, offset);
                self.store(field, &part, member);
                return Lowered::Memory(address);
            }
            Lowered::Members(members) => members.to_vec(),
            Lowered::Zero => ty.as_struct().expect("a struct").iter().map(|field| Lowered::zero(field.ty)).collect(),
        };
        members[index] = part;
        Lowered::tuple(members)
    }

    /// Whether a block in memory has a slot to itself, which its only use may change.
    pub(super) fn owns_memory(&self, value: Value) -> bool {
        self.uses.is_consumed(value)
            && match self.inst(value).op {
                Op::Load => !self.uses.can_borrow(value),
                Op::WithField(_) | Op::Call(_) | Op::CallValue | Op::CallMethod(_) | Op::MapLookup { .. } => true,
                _ => false,
            }
    }

    pub(super) fn retype(&mut self, value: Value, to: Type) -> Lowered {
        let from = self.type_of(value);
        if from != to && to.as_interface().is_some_and(|interface| !interface.methods.is_empty()) {
            return self.change_interface(value, to);
        }
        match self.get(value) {
            // A pointer gains or loses the collector's attention.
            Lowered::Flat(scalars) if to.is_pointer() || to.is_unsafe_pointer() => {
                self.b.bitcast(scalars[0], crate::abi::scalar_of(to)).into()
            }
            same => same,
        }
    }

    pub(super) fn keep_alive(&mut self, value: &Lowered) {
        let scalars = match value {
            Lowered::Flat(scalars) => scalars.as_slice(),
            Lowered::Memory(address) => std::slice::from_ref(address),
            Lowered::Zero => &[],
            Lowered::Members(members) => return members.iter().for_each(|member| self.keep_alive(member)),
        };
        // Other scalars count too, so that a benchmark's result is computed.
        for &operand in scalars.iter().filter(|operand| !operand.is_static()) {
            let mut word = operand;
            if self.b.scalar(operand) != Scalar::Ptr {
                let bits = self.b.bitcast(operand, crate::abi::integer_of_size(self.b.scalar(operand).bytes().into()));
                let bits = self.b.resize(bits, Scalar::I64, false);
                word = self.b.pointer(bits);
            }
            self.b.inst(lir::Op::KeepAlive, &[word], &[]);
        }
    }
}
