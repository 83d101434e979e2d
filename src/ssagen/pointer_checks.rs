//! What the race detector checks of the uses of `unsafe`: that a pointer stays aligned, and within its object.

use gantry_contract::Routine;
use gantry_ssa::{Binary, Op, Value, Values};
use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::Type;

use crate::builder::Builder;

impl<'a> Builder<'a> {
    pub fn checks_cast(&self, from: &Expr, to: Type) -> bool {
        self.checks_pointers && to.is_pointer() && self.cx.ty(from).is_unsafe_pointer()
    }

    /// The value of the conversion `expr`, whose operand is `pointer`.
    pub fn unchecked_cast(&mut self, expr: &'a Expr, pointer: &'a Expr) -> Value {
        if let Some(early) = self.early.remove(&expr.id) {
            return early;
        }
        let pointer = self.value(pointer);
        self.code.retype(pointer, self.cx.ty(expr))
    }

    /// `from` has the value `operand`.
    pub fn check_conversion(&mut self, from: &'a Expr, operand: Value, converted: Value) {
        let to = self.code.ty(converted);
        if self.checks_cast(from, to) {
            let elem = self.code.elem(converted);
            if elem.align() > 1 || elem.size() > 1 {
                let one = self.code.int(1);
                self.check_cast(operand, elem, one);
            }
        } else if self.checks_pointers
            && to.is_unsafe_pointer()
            && self.code.ty(operand).is_integer()
            && !self.is_blessed(from)
        {
            let mut origins = Values::new();
            self.find_origins(operand, &mut origins);
            let origins = self.code.pack(&origins, Type::slice(Type::unsafe_pointer()));
            self.code.effect(Op::CallRuntime(Routine::CheckPointerArithmetic), &[converted, origins]);
        }
    }

    pub fn check_cast(&mut self, pointer: Value, elem: Type, count: Value) {
        let descriptor = self.code.emit(Op::TypeDescriptor(elem), &[], Type::unsafe_pointer());
        self.code.effect(Op::CallRuntime(Routine::CheckPointerCast), &[pointer, descriptor, count]);
    }

    /// For `unsafe.Slice` and `unsafe.String`.
    pub fn check_header(&mut self, pointer: Value, len: Value, ty: Type) {
        if self.checks_pointers && ty.is_string() {
            self.code.effect(Op::CallRuntime(Routine::CheckUnsafeString), &[pointer, len]);
        } else if self.checks_pointers {
            let descriptor = self.code.emit(Op::TypeDescriptor(self.code.elem(pointer)), &[], Type::unsafe_pointer());
            self.code.effect(Op::CallRuntime(Routine::CheckUnsafeSlice), &[descriptor, pointer, len]);
        }
    }

    /// Package unsafe allows the result of reflect's methods, and the field of its headers, to become a pointer.
    fn is_blessed(&self, integer: &'a Expr) -> bool {
        let integer = integer.unparen();
        let is_header = |(base, _): (&Expr, _)| {
            let ty = self.cx.ty(base);
            let named = ty.pointee().unwrap_or(ty).as_named().map(|named| named.origin);
            named.is_some_and(|name| name.package().path() == "reflect" && name.name().ends_with("Header"))
        };
        let is_call = matches!(integer.kind, ExprKind::Call { .. }) && self.cx.conversion(integer).is_none();
        is_call || self.cx.field(integer).is_some_and(is_header)
    }

    /// The pointers from which an address was computed.
    fn find_origins(&mut self, address: Value, origins: &mut Values) {
        let inst = self.code.inst(address).clone();
        match inst.op {
            Op::Binary(Binary::Add) => inst.args.iter().for_each(|&arg| self.find_origins(arg, origins)),
            Op::Binary(Binary::Sub | Binary::AndNot) | Op::Retype => self.find_origins(inst.args[0], origins),
            Op::Convert if self.code.ty(inst.args[0]).is_unsafe_pointer() => {
                origins.push(self.code.retype(inst.args[0], Type::unsafe_pointer()));
            }
            _ => {}
        }
    }
}
