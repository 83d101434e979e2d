//! Comparisons, whose operands may differ in type.

use gantry_ssa::{Binary, Compare, Op, Placement, Unary, Value};
use gantry_syntax::ast::{BinaryOp, Expr, Pos};
use gantry_types::{Kind, Type};

use crate::builder::Builder;
use crate::emit::Emitter;

impl<'a> Builder<'a> {
    pub fn comparison(&mut self, pos: Pos, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Value {
        let op = match op {
            BinaryOp::Eq => Compare::Eq,
            BinaryOp::Ne => Compare::Ne,
            BinaryOp::Lt => Compare::Lt,
            BinaryOp::Le => Compare::Le,
            BinaryOp::Gt => Compare::Gt,
            _ => Compare::Ge,
        };
        let x = self.comparand(left, self.cx.ty(right));
        let y = self.comparand(right, self.code.ty(x));
        self.at(pos);
        self.code.compare_mixed(op, x, y)
    }

    /// An operand that is compared with one of the type `other`.
    pub fn comparand(&mut self, expr: &'a Expr, other: Type) -> Value {
        let adapts = self.cx.is_nil(expr)
            || self.cx.constant(expr).is_some() && self.cx.info.ty(expr.id).is_untyped() && !other.is_interface();
        self.transient_as(expr, if adapts { other } else { self.cx.ty(expr) })
    }
}

impl Emitter {
    /// Compares values of which one is assignable to the type of the other.
    pub fn compare_mixed(&mut self, op: Compare, x: Value, y: Value) -> Value {
        let (x_type, y_type) = (self.ty(x), self.ty(y));
        let (x, y) = match (x_type.is_interface(), y_type.is_interface()) {
            (true, false) => return self.compare_with_interface(op, x, y),
            (false, true) => return self.compare_with_interface(op, y, x),
            (true, true) if x_type != y_type => (self.coerce(x, Type::any()), self.coerce(y, Type::any())),
            _ => (x, self.retype(y, x_type)),
        };
        self.compare(op, x, y)
    }

    fn compare_with_interface(&mut self, op: Compare, interface: Value, concrete: Value) -> Value {
        let ty = self.ty(concrete);
        if !matches!(ty.under(), Kind::Basic(_) | Kind::Pointer(_) | Kind::Chan(..)) {
            let boxed = self.emit(Op::MakeInterface(Placement::Stack), &[concrete], self.ty(interface));
            return self.compare(op, interface, boxed);
        }
        let asserted = self.assert_type(interface, ty, true);
        let (held, has_type) = (self.part(asserted, 0), self.part(asserted, 1));
        let has_value = self.compare(Compare::Eq, held, concrete);
        let equal = self.binary(Binary::And, has_type, has_value);
        if op == Compare::Eq { equal } else { self.emit(Op::Unary(Unary::Not), &[equal], Type::bool()) }
    }
}
