//! Gives untyped expressions the type that their context asks for.

use gantry_syntax::ast::{Expr, ExprKind, Pos};
use gantry_types::{Basic, Const, Kind, Mode, Type, Unrepresentable};

use crate::checker::Checker;
use crate::operand::Operand;

/// The value that the untyped `x` has as a `target`, which is not an interface. It is unknown unless `x` is constant.
fn value_as(x: &Operand, target: Type) -> Result<Const, Unrepresentable> {
    let fits = match target.under() {
        _ if x.is_nil() => target.has_nil(),
        Kind::TypeParam(_) => target.all_underlying(|ty| value_as(x, ty).is_ok()),
        Kind::Basic(basic) if x.is_constant() => return x.value.represent(basic),
        Kind::Basic(basic) => x.ty.is_boolean() && basic.is_boolean() || x.ty.is_numeric() && basic.is_numeric(),
        _ => false,
    };
    if fits { Ok(x.value.clone()) } else { Err(Unrepresentable::Mismatch) }
}

impl<'a> Checker<'a> {
    /// Converts an untyped operand implicitly. An interface gives it its default type, and an untyped target widens it.
    pub fn try_convert_untyped(&mut self, x: &mut Operand<'a>, target: Type) -> Result<(), Unrepresentable> {
        let Kind::Basic(from) = x.ty.kind() else { return Ok(()) };
        if !from.is_untyped() {
            return Ok(());
        }
        if let Kind::Basic(other) = target.kind()
            && other.is_untyped()
        {
            x.ty = from.wider_untyped(other).ok_or(Unrepresentable::Mismatch)?.ty();
            return Ok(());
        }
        let target = if target.is_interface() && !x.is_nil() { x.ty.default_type() } else { target };
        x.value = value_as(x, target)?;
        x.ty = target;
        self.finalize(x.expr, target, Some(&x.value).filter(|_| x.is_constant()));
        Ok(())
    }

    pub fn convert_untyped(&mut self, mut x: Operand<'a>, target: Type) -> Option<Operand<'a>> {
        match self.try_convert_untyped(&mut x, target) {
            Ok(()) => Some(x),
            Err(why) => {
                self.unrepresentable(&x, if target.is_type_param() { target } else { target.underlying() }, why)
            }
        }
    }

    fn unrepresentable<T>(&mut self, x: &Operand, target: Type, why: Unrepresentable) -> Option<T> {
        let (pos, x, target) = (x.start(), self.describe(x), self.show(target));
        match why {
            Unrepresentable::Mismatch => self.fail(pos, format!("cannot convert {x} to type {target}")),
            Unrepresentable::Truncated => self.fail(pos, format!("{x} truncated to {target}")),
            Unrepresentable::Overflows => self.fail(pos, format!("{x} overflows {target}")),
        }
    }

    /// Records the final type of an expression if it is still untyped, and of the operands that take their type from
    /// it. `value` is that of a constant expression, if it has been converted already.
    pub fn finalize(&mut self, expr: &'a Expr, ty: Type, value: Option<&Const>) {
        let info = self.info();
        let Some(old) = info.try_type(expr.id).filter(|old| old.is_untyped()) else { return };
        info.set_type(expr.id, ty);
        if let ExprKind::Paren(inner) = &expr.kind {
            self.finalize(inner, ty, value);
            if let Some(value) = self.info().constant(inner.id).cloned() {
                self.info().set_constant(expr.id, value);
            }
        } else if let Some(value) = value {
            info.set_constant(expr.id, value.clone());
        } else if info.mode(expr.id) == Mode::Constant {
            let x = Operand::constant(expr, old, info.constant(expr.id).cloned().unwrap_or(Const::Unknown));
            match value_as(&x, ty) {
                Ok(value) => info.set_constant(expr.id, value),
                Err(why) => self.unrepresentable(&x, ty, why).unwrap_or(()),
            }
        } else {
            self.finalize_operands(expr, ty);
        }
    }

    fn finalize_operands(&mut self, expr: &'a Expr, ty: Type) {
        match &expr.kind {
            ExprKind::Unary { operand, .. } => self.finalize(operand, ty, None),
            ExprKind::Binary { op, .. } if op.is_comparison() => {}
            ExprKind::Binary { op, left, .. } if op.is_shift() => {
                if ty.all_basic(Basic::is_integer) {
                    return self.finalize(left, ty, None);
                }
                let message =
                    format!("invalid operation: shifted operand {left} (type {}) must be integer", self.show(ty));
                self.error(left.start, message);
            }
            ExprKind::Binary { left, right, .. } => {
                self.finalize(left, ty, None);
                self.finalize(right, ty, None);
            }
            _ => {}
        }
    }

    /// Rounds a typed constant to its type, and keeps an untyped one within the precision that we promise.
    pub fn check_overflow(&mut self, mut x: Operand<'a>, pos: Pos) -> Option<Operand<'a>> {
        match x.ty.as_basic() {
            _ if x.value.is_unknown() => self.fail(pos, "constant result is not representable"),
            Some(basic) if !basic.is_untyped() => match x.value.represent(basic) {
                Ok(value) => {
                    x.value = value;
                    Some(x)
                }
                Err(why) => self.unrepresentable(&x, x.ty.underlying(), why),
            },
            _ if !x.value.is_too_large() => Some(x),
            _ if x.value.is_int() => self.fail(pos, format!("constant {}overflow", operation_name(x.expr))),
            _ => self.fail(pos, "constant result is not representable"),
        }
    }
}

fn operation_name(expr: &Expr) -> &'static str {
    match &expr.kind {
        ExprKind::Unary { op, .. } if op.as_str() == "^" => "bitwise complement ",
        ExprKind::Binary { op, .. } => match op.as_str() {
            "+" => "addition ",
            "-" => "subtraction ",
            "*" => "multiplication ",
            "^" => "bitwise XOR ",
            "<<" => "shift ",
            _ => "",
        },
        _ => "",
    }
}
