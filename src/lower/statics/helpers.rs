//! Functions without source: equality and hashing.

use gantry_base::{Digest, Symbol};
use gantry_contract::Routine;
use gantry_contract::symbol::Shared;
use gantry_lir::Scalar;
use gantry_types::{Basic, Kind, Type};

use super::Statics;
use crate::emit::{Builder, Operand};
use crate::equality::{Plan, Step, Test, repeat};

fn is_regular(ty: Type) -> bool {
    Plan::of(ty).is_memory(ty.size())
}

/// The runtime's hash function for the type, if it has one.
fn runtime_hash(ty: Type) -> Option<Routine> {
    Some(match ty.under() {
        Kind::Basic(Basic::String) => Routine::HashString,
        Kind::Basic(Basic::Float32) => Routine::HashFloat32,
        Kind::Basic(Basic::Float64) => Routine::HashFloat64,
        Kind::Basic(Basic::Complex64) => Routine::HashComplex64,
        Kind::Basic(Basic::Complex128) => Routine::HashComplex128,
        Kind::Interface(interface) if interface.methods.is_empty() => Routine::HashAny,
        Kind::Interface(_) => Routine::HashInterface,
        _ if ty.size() == 4 && is_regular(ty) => Routine::Hash32,
        _ if ty.size() == 8 && is_regular(ty) => Routine::Hash64,
        _ => return None,
    })
}

/// Gives what `runtime.typehash` gives: a map that reflection made may be converted to a type that we describe.
fn hash(b: &mut Builder, ty: Type, address: Operand, seed: Operand) -> Operand {
    if let Some(callee) = runtime_hash(ty) {
        return b.call_for_value(callee, &[address, seed]);
    }
    match ty.under() {
        Kind::Array(elem, len) if !is_regular(ty) => repeat(b, len, elem.size(), Some(seed), |b, offset, seed| {
            let address = b.ptr_add(address, offset);
            seed.map(|seed| hash(b, elem, address, seed))
        })
        .expect("the seed is threaded through"),
        Kind::Struct(fields) if !is_regular(ty) => (fields.iter().zip(ty.field_offsets()))
            .filter(|(field, _)| !field.name.is_blank())
            .fold(seed, |seed, (field, &offset)| {
                let address = b.offset(address, offset);
                hash(b, field.ty, address, seed)
            }),
        _ => b.call_for_value(Routine::HashMemory, &[address, seed, Operand::word(ty.size())]),
    }
}

impl Statics {
    /// Defines a mergeable function, unless this package already has it.
    pub(super) fn helper(
        &mut self,
        name: Symbol,
        results: &[Scalar],
        fill: impl FnOnce(&mut Statics, &mut Builder),
    ) -> Symbol {
        if self.claimed.insert(name) {
            let mut builder = Builder::generated(name, results);
            fill(self, &mut builder);
            self.helpers.push(builder.finish());
        }
        name
    }

    /// A `func(p, q unsafe.Pointer) bool`.
    pub fn equal_function(&mut self, plan: &Plan) -> Symbol {
        match plan.0.as_slice() {
            [] => return Routine::Equal0.symbol(),
            [(0, Step::Memory(1))] => return Routine::Equal8.symbol(),
            [(0, Step::Memory(2))] => return Routine::Equal16.symbol(),
            [(0, Step::Memory(4))] => return Routine::Equal32.symbol(),
            [(0, Step::Memory(8))] => return Routine::Equal64.symbol(),
            [(0, Step::Memory(16))] => return Routine::Equal128.symbol(),
            [(0, Step::Float(Scalar::F32))] => return Routine::EqualFloat32.symbol(),
            [(0, Step::Float(Scalar::F64))] => return Routine::EqualFloat64.symbol(),
            [(0, Step::String)] => return Routine::EqualString.symbol(),
            [(0, Step::Interface { has_methods: true })] => return Routine::EqualInterface.symbol(),
            [(0, Step::Interface { has_methods: false })] => return Routine::EqualAny.symbol(),
            _ => {}
        }
        let steps = plan.to_string();
        let steps = if steps.len() > 48 { Digest::of_bytes(steps.as_bytes()).to_string() } else { steps };
        self.helper(Shared::Equality.named(steps), &[Scalar::I8], |_, b| {
            let [x, y] = [Scalar::Ptr; 2].map(|scalar| b.param(b.current(), scalar));
            let mut test = Test::new(None);
            test.follow(b, plan, x, y);
            let equal = test.into_value(b);
            b.ret(&[equal]);
        })
    }

    /// A `func(p unsafe.Pointer, seed uintptr) uintptr`.
    pub(super) fn hash_function(&mut self, ty: Type) -> Symbol {
        runtime_hash(ty).map(Routine::symbol).unwrap_or_else(|| {
            let name = match is_regular(ty) {
                true => Shared::Hash.named(ty.size()),
                false => Shared::Hash.named(ty.link_string()),
            };
            self.helper(name, &[Scalar::I64], |_, b| {
                let [address, seed] = [Scalar::Ptr, Scalar::I64].map(|scalar| b.param(b.current(), scalar));
                let result = hash(b, ty, address, seed);
                b.ret(&[result]);
            })
        })
    }
}
