//! Comparisons.

use gantry_contract::Routine;
use gantry_lir::{self as lir, Scalar};
use gantry_ssa::{Compare, Op, Value};
use gantry_types::{Kind, Type};

use super::Lowering;
use super::value::Lowered;
use crate::abi::flatten;
use crate::emit::{Builder, Operand};
use crate::equality::{INLINE_BYTES, Plan, Step, Test};

/// A longer constant is compared by a call.
const INLINE_STRING: usize = 16;

/// Compares two flat values of a comparable type.
fn test_flat(test: &mut Test, b: &mut Builder, ty: Type, x: &[Operand], y: &[Operand]) {
    match ty.under() {
        _ if x.is_empty() => {}
        Kind::Struct(fields) => {
            let mut start = 0;
            for field in fields {
                let end = start + flatten(field.ty).expect("the fields of a flat type are flat").len();
                if !field.name.is_blank() {
                    test_flat(test, b, field.ty, &x[start..end], &y[start..end]);
                }
                start = end;
            }
        }
        Kind::Array(elem, _) => test_flat(test, b, elem, x, y),
        Kind::Interface(interface) => test.interfaces(b, x, y, !interface.methods.is_empty()),
        Kind::Slice(_) => test.scalars(b, x[0], y[0]),
        _ if ty.is_string() => test.strings(b, x, y),
        _ => x.iter().zip(y).for_each(|(&x, &y)| test.scalars(b, x, y)),
    }
}

impl Lowering<'_> {
    pub(super) fn compare(&mut self, op: Compare, x: Value, y: Value) -> Operand {
        match op {
            Compare::Lt => self.order(x, y, false),
            Compare::Le => self.order(x, y, true),
            Compare::Gt => self.order(y, x, false),
            Compare::Ge => self.order(y, x, true),
            Compare::Ne if self.is_one_comparison(x, y) => {
                let (x, y) = (self.scalar(x), self.scalar(y));
                self.b.compare(if self.b.scalar(x).is_float() { lir::Compare::FloatNe } else { lir::Compare::Ne }, x, y)
            }
            Compare::Eq | Compare::Ne => {
                let mut test = Test::new(None);
                self.test_equal(&mut test, x, y);
                let equal = test.into_value(&mut self.b);
                if op == Compare::Eq { equal } else { self.b.not(equal) }
            }
        }
    }

    /// Whether the first scalars decide equality.
    fn is_one_comparison(&self, x: Value, y: Value) -> bool {
        let ty = self.type_of(x);
        match ty.under() {
            Kind::Struct(_) | Kind::Array(..) => false,
            Kind::Interface(_) => self.scalar(x).is_zero() || self.scalar(y).is_zero(),
            _ => !ty.is_string() && !ty.is_complex(),
        }
    }

    fn order(&mut self, left: Value, right: Value, or_equal: bool) -> Operand {
        use lir::Compare::*;
        let ty = self.type_of(left);
        let (x, y) = (self.scalars(left), self.scalars(right));
        let (x, y) = match ty.is_string() {
            true => {
                let order = self.b.call(Routine::CompareBytes, &[x[0], x[1], y[0], y[1]]);
                (order[0], Operand::word(0))
            }
            false => (x[0], y[0]),
        };
        let (less, at_most) = match () {
            _ if ty.is_float() => (FloatLt, FloatLe),
            _ if ty.is_unsigned() => (UnsignedLt, UnsignedLe),
            _ => (SignedLt, SignedLe),
        };
        self.b.compare(if or_equal { at_most } else { less }, x, y)
    }

    pub(super) fn test_equal(&mut self, test: &mut Test, x: Value, y: Value) {
        for (known, other) in [(y, x), (x, y)] {
            let inst = self.inst(known);
            match &inst.op {
                Op::String(text) if text.len() <= INLINE_STRING => {
                    let other = self.scalars(other);
                    return test.string_with(&mut self.b, &other, text);
                }
                // The data word is the value.
                Op::MakeInterface(_) if Some(self.type_of(inst.args[0])).is_some_and(is_direct_pointer) => {
                    let words = self.scalars(known).into_iter().zip(self.scalars(other));
                    return words.for_each(|(known, other)| test.scalars(&mut self.b, other, known));
                }
                _ => {}
            }
        }
        let ty = self.type_of(x);
        if let (Lowered::Flat(x), Lowered::Flat(y)) = (&self.values[x], &self.values[y]) {
            return test_flat(test, &mut self.b, ty, x, y);
        }
        let plan = Plan::of(ty);
        let (x, y) = (self.address_of(x), self.address_of(y));
        let is_short = matches!(*plan.0, [] | [(_, Step::Memory(..=INLINE_BYTES))]);
        if is_short || plan.is_memory(ty.size()) {
            return test.follow(&mut self.b, &plan, x, y);
        }
        let callee = self.statics.equal_function(&plan);
        let equal = self.b.call_symbol(callee, &[x, y], &[Scalar::I8])[0];
        test.require(&mut self.b, equal);
    }
}

fn is_direct_pointer(ty: Type) -> bool {
    ty.is_pointer() && ty.is_direct_interface()
}
