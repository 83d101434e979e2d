//! Conversions, both written and implied by assignment.

use gantry_ssa::{Bound, Op, Placement, Value};
use gantry_syntax::ast::Expr;
use gantry_types::{Basic, Kind, Type};

use crate::builder::Builder;
use crate::context::array_len;
use crate::emit::{Emitter, Operand};

impl<'a> Builder<'a> {
    pub fn conversion(&mut self, expr: &'a Expr, from: &'a Expr) -> Operand {
        let to = self.cx.ty(expr);
        if self.cx.is_nil(from) {
            return Operand::Value(self.code.zero(to));
        }
        // A conversion to a type parameter is not constant, but its operand may be one that only `to` can hold.
        if let Some(constant) = self.cx.constant(from)
            && !self.cx.info.ty(from.id).is_type_param()
            && let Some(converted) = to.as_basic().and_then(|basic| constant.convert(basic))
        {
            return Operand::Value(self.code.constant(&converted, to));
        }
        let operand = self.operand(from);
        self.at(expr.pos);
        match (self.code.operand_type(operand).under(), to.under()) {
            (Kind::Struct(_) | Kind::Array(..), _) => self.code.coerce_operand(operand, to),
            (Kind::Slice(_), Kind::Array(_, len)) => {
                let slice = self.code.load(operand);
                let array = self.code.slice_to_array(slice, Type::pointer(to));
                if len == 0 { Operand::Value(self.code.zero(to)) } else { Operand::Memory(array) }
            }
            _ => {
                let value = self.code.load(operand);
                let converted = self.code.convert(value, to);
                self.check_conversion(from, value, converted);
                Operand::Value(converted)
            }
        }
    }
}

impl Emitter {
    pub fn retype(&mut self, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.emit(Op::Retype, &[value], to) }
    }

    /// The value as it is assigned to a variable of the type.
    pub fn coerce(&mut self, value: Value, to: Type) -> Value {
        let from = self.ty(value);
        // An itab belongs to one interface type, even if another has the same methods.
        if from == to || !to.is_interface() || from.underlying() == Type::any() {
            return self.retype(value, to);
        }
        self.emit(
            if from.is_interface() { Op::ChangeInterface } else { Op::MakeInterface(Placement::Open) },
            &[value],
            to,
        )
    }

    pub fn coerce_operand(&mut self, operand: Operand, to: Type) -> Operand {
        match operand {
            _ if self.operand_type(operand) == to => operand,
            Operand::Memory(address) if matches!(to.under(), Kind::Struct(_) | Kind::Array(..)) => {
                Operand::Memory(self.retype(address, Type::pointer(to)))
            }
            _ => {
                let value = self.load(operand);
                Operand::Value(self.coerce(value, to))
            }
        }
    }

    /// Any conversion but that of a slice to an array.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let op = match (self.ty(value).under(), to.under()) {
            (Kind::Basic(from), Kind::Basic(Basic::String)) if from.is_integer() => {
                let wide = self.convert(value, Type::int64());
                return self.emit(Op::ConvertString(Placement::Open), &[wide], to);
            }
            (Kind::Basic(from), Kind::Basic(to)) if from != to || to.is_float() || to.is_complex() => Op::Convert,
            (Kind::Basic(Basic::String), Kind::Slice(_)) | (Kind::Slice(_), Kind::Basic(Basic::String)) => {
                Op::ConvertString(Placement::Open)
            }
            (Kind::Slice(_), Kind::Pointer(_)) => return self.slice_to_array(value, to),
            _ => return self.coerce(value, to),
        };
        self.emit(op, &[value], to)
    }

    fn slice_to_array(&mut self, slice: Value, pointer: Type) -> Value {
        let needed = array_len(pointer).expect("it points to an array");
        if needed > 0 {
            let bound = [self.int(needed), self.len(slice)];
            self.effect(Op::BoundsCheck(Bound::ToArray), &bound);
        }
        let data = self.data(slice);
        self.retype(data, pointer)
    }
}
