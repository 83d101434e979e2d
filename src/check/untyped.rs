//! Gives untyped expressions the type that their context asks for.
//!
//! An untyped expression is recorded as such when it is checked. Its type arrives later, from above, and flows down
//! until it meets constants, which take it, or comparisons, whose operands are independent of it.

use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::{Const, Mode, Type, Unrepresentable};

use crate::checker::Checker;
use crate::operand::Operand;

/// An untyped value other than `nil` can only take a type of its own family.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Booleans,
    Numbers,
    Strings,
}

impl Family {
    fn of(ty: Type) -> Option<Family> {
        let family = ty.common(|member| match member.as_basic()? {
            basic if basic.is_numeric() => Some(Family::Numbers),
            basic if basic.is_boolean() => Some(Family::Booleans),
            basic => basic.is_string().then_some(Family::Strings),
        });
        family.ok()
    }
}

/// Whether the untyped `x` is the right sort of thing for the type, whatever its value.
fn is_akin(x: &Operand, ty: Type) -> bool {
    match ty.as_interface() {
        _ if x.is_nil() => ty.has_nil(),
        Some(interface) => interface.is_empty(),
        None => Family::of(x.ty) == Family::of(ty),
    }
}

/// A constant as a value of `ty`. For a type parameter it must fit every type of the set, and is not rounded.
fn represent(value: &Const, ty: Type) -> Result<Const, Unrepresentable> {
    match ty.as_basic() {
        Some(basic) => value.represent(basic),
        None if ty.all_basic(|basic| value.represent(basic).is_ok()) => Ok(value.clone()),
        None => Err(Unrepresentable::Mismatch),
    }
}

/// The type that the untyped `x` takes where a `target` is wanted.
pub(crate) fn implicit_type(x: &Operand, target: Type) -> Type {
    if target.is_interface() && !x.is_nil() { x.ty.default_type() } else { target }
}

impl<'a> Checker<'a> {
    /// Converts `x` implicitly if it is untyped, and leaves it as it is if that fails.
    pub fn try_convert_untyped(&mut self, x: &mut Operand<'a>, target: Type) -> Result<(), Unrepresentable> {
        if !x.ty.is_untyped() {
            return Ok(());
        }
        let ty = implicit_type(x, target);
        if x.is_constant() {
            x.value = represent(&x.value, ty)?;
            self.retype(x.expr, ty, Some(&x.value));
        } else if is_akin(x, ty) {
            self.finalize(x.expr, ty);
        } else {
            return Err(Unrepresentable::Mismatch);
        }
        x.ty = ty;
        Ok(())
    }

    pub fn convert_untyped(&mut self, x: &mut Operand<'a>, target: Type) -> Option<()> {
        self.try_convert_untyped(x, target).map_or_else(|why| self.unrepresentable(x, target.underlying(), why), Some)
    }

    /// Gives two operands one type if either is untyped. Those that are not akin stay apart, for the caller to report.
    pub fn match_untyped(&mut self, x: &mut Operand<'a>, y: &mut Operand<'a>) -> Option<()> {
        match (x.ty.is_untyped(), y.ty.is_untyped()) {
            (true, false) if is_akin(x, y.ty) => self.convert_untyped(x, y.ty)?,
            (false, true) if is_akin(y, x.ty) => self.convert_untyped(y, x.ty)?,
            (true, true) if let Some(wider) = x.ty.as_basic()?.wider_untyped(y.ty.as_basic()?) => {
                x.ty = wider.ty();
                y.ty = wider.ty();
            }
            _ => {}
        }
        Some(())
    }

    /// Lets `ty` flow into an expression, if that is still untyped.
    pub fn finalize(&mut self, expr: &'a Expr, ty: Type) {
        let inner = expr.unparen();
        let info = self.info();
        let untyped = info.ty(inner.id);
        if !untyped.is_untyped() {
            return;
        }
        if info.mode(inner.id) == Mode::Constant
            && let Some(exact) = info.constant(inner.id).cloned()
        {
            let value = represent(&exact, ty)
                .map_or_else(|why| self.unrepresentable(&Operand::constant(inner, untyped, exact), ty, why), Some);
            return self.retype(expr, ty, value.as_ref());
        }
        self.retype(expr, ty, None);
        let heirs = match &inner.kind {
            ExprKind::Unary { operand, .. } => [Some(operand), None],
            ExprKind::Binary { op, left, .. } if op.is_shift() => {
                if !ty.all_basic(|basic| basic.is_integer()) {
                    let message = format!("shifted operand {left} (type {}) must be integer", self.show(ty));
                    return self.error(left.start, format!("invalid operation: {message}"));
                }
                [Some(left), None]
            }
            ExprKind::Binary { op, left, right } if !op.is_comparison() => [Some(left), Some(right)],
            _ => return,
        };
        heirs.into_iter().flatten().for_each(|heir| self.finalize(heir, ty));
    }

    /// Replaces what was recorded of an untyped expression and of its parentheses.
    fn retype(&mut self, expr: &'a Expr, ty: Type, value: Option<&Const>) {
        let info = self.info();
        for layer in expr.paren_layers() {
            info.set_type(layer.id, ty);
            if let Some(value) = value {
                info.set_constant(layer.id, value.clone());
            }
        }
    }

    #[cold]
    pub fn unrepresentable<T>(&mut self, x: &Operand, target: Type, why: Unrepresentable) -> Option<T> {
        let described = self.describe(x);
        let target = self.show(target);
        let message = match why {
            Unrepresentable::Mismatch => format!("cannot convert {described} to type {target}"),
            Unrepresentable::Truncated => format!("{described} truncated to {target}"),
            Unrepresentable::Overflows => format!("{described} overflows {target}"),
        };
        self.fail(x.start(), message)
    }
}
