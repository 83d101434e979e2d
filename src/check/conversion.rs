//! Explicit conversions.

use gantry_contract::Release;
use gantry_syntax::ast::Expr;
use gantry_types::{Basic, Dissent, Kind, Type, conversion_cause, convertible};

use crate::checker::Checker;
use crate::operand::Operand;

impl<'a> Checker<'a> {
    pub fn conversion(&mut self, expr: &'a Expr, target: Type, args: &'a [Expr], spread: bool) -> Option<Operand<'a>> {
        let arg = match args {
            _ if self.prepare_value(target).is_none() => return self.discard_all(args),
            [] => return self.fail(expr.start, format!("missing argument in conversion to {}", self.show(target))),
            [arg] => arg,
            [.., last] => {
                self.error(last.start, format!("too many arguments in conversion to {}", self.show(target)));
                return self.discard_all(args);
            }
        };
        let x = self.value_for(arg, self.is_since(Release::Go127).then_some(target))?;
        if target.as_interface().is_some_and(|interface| !interface.is_basic()) {
            let target = self.show(target);
            let message = format!(
                "cannot use interface {target} in conversion (contains specific type constraints or is comparable)"
            );
            return self.fail(expr.start, message);
        }
        if spread {
            return self.fail(arg.start, format!("invalid use of ... in conversion to {}", self.show(target)));
        }
        match target.as_basic().filter(|basic| basic.is_constant() && x.is_constant()) {
            Some(basic) => self.constant_conversion(expr, x, target, basic),
            None => self.value_conversion(x, target).map(|()| Operand::value(expr, target)),
        }
    }

    fn constant_conversion(
        &mut self,
        expr: &'a Expr,
        x: Operand<'a>,
        target: Type,
        basic: Basic,
    ) -> Option<Operand<'a>> {
        match convert_constant(&x, basic) {
            Some(value) => Some(Operand::constant(expr, target, value)),
            None if x.ty.is_integer() && basic.is_integer() => {
                self.fail(x.start(), format!("constant {} overflows {}", x.value, self.show(target)))
            }
            None => self.inconvertible(&x, target, String::new()),
        }
    }

    fn value_conversion(&mut self, mut x: Operand<'a>, target: Type) -> Option<()> {
        self.prepare_assignment(x.ty, target);
        if x.is_constant() && target.is_type_param() {
            let converts = |member: Type| match member.as_basic() {
                Some(basic) => convert_constant(&x, basic).is_some(),
                None => convertible(x.ty.default_type(), member.underlying()),
            };
            if let Err(dissent) = target.common(|member| converts(member).then_some(())) {
                let param = self.show(target);
                let cause = match dissent {
                    Dissent::Unfit(member) if x.ty.is_integer() && member.is_integer() => {
                        format!("constant {} overflows {} (in {param})", x.value, self.show(member.underlying()))
                    }
                    Dissent::Unfit(member) => {
                        let member = self.show(member.underlying());
                        format!("cannot convert {} to type {member} (in {param})", self.describe(&x))
                    }
                    _ => format!("{param} does not contain specific types"),
                };
                return self.inconvertible(&x, target, cause);
            }
        } else if x.ty.is_untyped() {
            let converts = match x.is_nil() {
                true => target.has_nil(),
                false => convertible(x.ty.default_type(), target),
            };
            if !converts {
                return self.inconvertible(&x, target, String::new());
            }
            // The shifted constant in `string(1 << n)` becomes a string, which is an error.
            if !x.is_constant() && target.is_string() {
                self.finalize(x.expr, target);
                return Some(());
            }
        } else if !convertible(x.ty, target) {
            return self.inconvertible(&x, target, conversion_cause(x.ty, target, self.package, self.config.release));
        } else if let Some((version, what)) =
            slice_to_array(x.ty, target).filter(|&(version, _)| self.language() < version)
        {
            let cause = format!("conversion of slice to {what} requires go1.{version} or later");
            return self.inconvertible(&x, target, cause);
        }
        if self.try_convert_untyped(&mut x, target).is_err() {
            let default = x.ty.default_type();
            self.convert_untyped(&mut x, default)?;
        }
        Some(())
    }

    fn inconvertible<T>(&mut self, x: &Operand, target: Type, cause: String) -> Option<T> {
        let separator = if cause.is_empty() { "" } else { ": " };
        self.fail(
            x.start(),
            format!("cannot convert {} to type {}{separator}{cause}", self.describe(x), self.show(target)),
        )
    }
}

fn convert_constant(x: &Operand, target: Basic) -> Option<gantry_types::Const> {
    if target.is_string() && x.ty.is_integer() { x.value.convert(target) } else { x.value.represent(target).ok() }
}

/// For a conversion of a slice to an array or a pointer to one, the version that it came with and the word for it.
fn slice_to_array(from: Type, to: Type) -> Option<(u32, &'static str)> {
    match (from.under(), to.under()) {
        (Kind::Slice(_), Kind::Array(..)) => Some((20, "array")),
        (Kind::Slice(_), Kind::Pointer(_)) => Some((17, "array pointer")),
        _ => None,
    }
}
