//! Index and slice expressions.

use gantry_ssa::{Bound, Op, Value};
use gantry_syntax::ast::Expr;
use gantry_types::{Kind, Type};

use crate::builder::Builder;
use crate::context::array_len;
use crate::emit::{Emitter, Operand, integer_bits};
use crate::expr::with_ok;

impl<'a> Builder<'a> {
    pub fn index(&mut self, expr: &'a Expr, base: &'a Expr, index: &'a Expr) -> Operand {
        if matches!(self.cx.ty(base).under(), Kind::Map(..)) {
            return Operand::Value(self.map_lookup(expr, base, index, false));
        }
        self.element(expr, base, index, true)
    }

    pub fn element(&mut self, expr: &'a Expr, base: &'a Expr, index: &'a Expr, is_read: bool) -> Operand {
        let sequence = self.sequence(base);
        let mut index = self.index_value(index);
        // In an empty array every index fails. If a small element is read, gc's message calls each of them 0.
        let ty = self.cx.ty(base);
        if is_read && matches!(ty.pointee().unwrap_or(ty).under(), Kind::Array(elem, 0) if is_small(elem)) {
            index = self.code.int(0);
        }
        self.at(expr.pos);
        if self.cx.ty(base).is_pointer() {
            self.code.deref(sequence);
        }
        Operand::Memory(self.code.checked_element(sequence, index))
    }

    /// An index or a size of any integer type, in 64 bits. It keeps its sign for the message of a failed check.
    pub fn index_value(&mut self, index: &'a Expr) -> Value {
        if let Some(constant) = self.cx.constant(index) {
            return self.code.int(integer_bits(constant));
        }
        let value = self.value(index);
        let ty = self.code.ty(value);
        self.code.convert(value, if ty.is_unsigned() && ty.size() == 8 { Type::uint() } else { Type::int() })
    }

    pub fn map_lookup(&mut self, expr: &'a Expr, map: &'a Expr, key: &'a Expr, comma_ok: bool) -> Value {
        let map = self.value(map);
        let key = self.transient_as(key, self.code.key_type(map));
        self.at(expr.pos);
        self.code.emit(Op::MapLookup { comma_ok }, &[map, key], with_ok(self.code.elem(map), comma_ok))
    }

    pub fn slice(&mut self, expr: &'a Expr, base: &'a Expr, bounds: [Option<&'a Expr>; 3]) -> Value {
        let ty = self.cx.ty(expr);
        // `(*[huge]T)(p)[:n:n]` claims only the elements that it keeps.
        let cast =
            self.cx.conversion(base).filter(|&from| bounds[2].is_some() && self.checks_cast(from, self.cx.ty(base)));
        let mut sequence = match cast {
            Some(pointer) => self.unchecked_cast(base, pointer),
            None => self.sequence(base),
        };
        let [low, high, max] = bounds.map(|bound| bound.map(|bound| self.index_value(bound)));
        let low = low.filter(|&low| self.code.inst(low).op != Op::Int(0));
        self.at(expr.pos);
        if let Some((_, max)) = cast.zip(max) {
            self.check_cast(sequence, ty.elem().expect("an array gives a slice"), max);
        }
        let is_array = self.code.ty(sequence).is_pointer();
        if is_array {
            if self.cx.ty(base).is_pointer() {
                self.code.deref(sequence);
            }
            sequence = self.code.whole_slice(sequence, ty);
        }
        match (low, high) {
            (None, None) => self.code.retype(sequence, ty),
            _ => self.code.checked_slice(sequence, [low, high, max], is_array, ty),
        }
    }
}

/// Whether gc reads such a value into registers.
fn is_small(ty: Type) -> bool {
    match ty.under() {
        _ if ty.size() == 0 => true,
        Kind::Array(elem, len) => len == 1 && is_small(elem),
        Kind::Struct(fields) => ty.size() <= 32 && fields.len() <= 4 && fields.iter().all(|field| is_small(field.ty)),
        _ => true,
    }
}

impl Emitter {
    pub fn key_type(&self, map: Value) -> Type {
        let Kind::Map(key, _) = self.ty(map).under() else { unreachable!("only a map has keys") };
        key
    }

    pub fn map_entry(&mut self, map: Value, key: Value) -> Value {
        self.emit(Op::MapEntry, &[map, key], Type::pointer(self.elem(map)))
    }

    pub fn checked_element(&mut self, sequence: Value, index: Value) -> Value {
        let len = match (array_len(self.ty(sequence)), &self.inst(index).op) {
            (Some(len), &Op::Int(known)) if known < len => return self.element_address(sequence, index),
            (Some(len), _) => self.int(len),
            (None, _) => self.len(sequence),
        };
        self.effect(Op::BoundsCheck(Bound::Index), &[index, len]);
        self.element_address(sequence, index)
    }

    fn checked_slice(
        &mut self,
        sequence: Value,
        [low, high, max]: [Option<Value>; 3],
        is_array: bool,
        ty: Type,
    ) -> Value {
        let limit = if ty.is_string() { self.len(sequence) } else { self.cap(sequence) };
        let (high_bound, low_bound) = match max {
            Some(max) => {
                self.effect(Op::BoundsCheck(if is_array { Bound::MaxLen } else { Bound::MaxCap }), &[max, limit]);
                (Bound::High3, Bound::Low3)
            }
            None if is_array || ty.is_string() => (Bound::HighLen, Bound::Low),
            None => (Bound::HighCap, Bound::Low),
        };
        let max = max.map_or(limit, |max| self.retype(max, Type::int()));
        let high = match high {
            Some(high) => {
                self.effect(Op::BoundsCheck(high_bound), &[high, max]);
                self.retype(high, Type::int())
            }
            None => self.len(sequence),
        };
        let low = match low {
            Some(low) => {
                self.effect(Op::BoundsCheck(low_bound), &[low, high]);
                self.retype(low, Type::int())
            }
            None => self.int(0),
        };
        let args = [sequence, low, high, max];
        self.emit(Op::Slice, if ty.is_string() { &args[..3] } else { &args }, ty)
    }
}
