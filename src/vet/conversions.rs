//! Conversions and assertions that compile, but cannot do what is wanted.

use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::{Basic, Type, assignable};

use crate::Inspector;
use crate::view::Call;

/// The types that a type parameter stands for, or any other type itself.
fn members(ty: Type) -> Vec<Type> {
    match ty.as_type_param() {
        Some(param) => param.type_set().terms.unwrap_or_default().iter().map(|term| term.ty).collect(),
        None => vec![ty],
    }
}

impl<'a> Inspector<'a> {
    /// `string(65)`
    pub fn string_conversion(&mut self, conversion: &Expr, func: &Expr, args: &[Expr]) {
        let ([operand], ExprKind::Name(_) | ExprKind::Selector { .. }) = (args, &func.kind) else { return };
        if !self.view.is_type(func) {
            return;
        }
        let (from, to) = (self.view.ty(operand), self.view.ty(func));
        let is_number = |ty: &Type| {
            ty.is_integer() && !matches!(ty.as_basic().map(Basic::default_type), Some(Basic::Uint8 | Basic::Int32))
        };
        let Some(text) = members(to).into_iter().find(|ty| ty.is_string()) else { return };
        let Some(number) = members(from).into_iter().find(is_number) else { return };
        let (from, to) = (self.describe(number, from), self.describe(text, to));
        self.report(
            conversion.start,
            format!("conversion from {from} to {to} yields a string of one rune, not a string of digits"),
        );
    }

    /// A basic type by its name, with what it is made of and the type parameter that it is a member of.
    fn describe(&self, member: Type, whole: Type) -> String {
        let name = |ty: Type| {
            let text = ty.display(self.unit.package).to_string();
            let stem = text.split('[').next().unwrap_or_default();
            stem.rsplit('.').next().unwrap_or_default().to_string()
        };
        let (own, basic) = (name(member), name(member.underlying().plain()));
        let mut details = Vec::from_iter((basic != own).then_some(basic));
        details.extend((member != whole).then(|| format!("in {}", name(whole))));
        if details.is_empty() { own } else { format!("{own} ({})", details.join(", ")) }
    }

    pub fn assertion(&mut self, subject: &Expr, target: &Expr) {
        let (from, to) = (self.view.ty(subject), self.view.ty(target));
        let (Some(held), Some(wanted)) = (from.as_interface(), to.as_interface()) else { return };
        if from.has_params() || to.has_params() || !self.view.is_type(target) {
            return;
        }
        let conflicts = |method: &&gantry_types::InterfaceMethod| {
            held.method_index(method.name).is_some_and(|index| held.methods[index].ty != method.ty)
        };
        if let Some(method) = wanted.methods.iter().find(conflicts) {
            let (from, to, name) = (self.unit.spell(from), self.unit.spell(to), method.name.symbol);
            let message = format!(
                "impossible type assertion: no type can implement both {from} and {to} (conflicting types for {name} method)"
            );
            self.report(target.start, message);
        }
    }

    pub fn errors_as(&mut self, call: Call) {
        let [_, target] = call.args else { return };
        // The package's own tests pass wrong targets on purpose.
        if !call.callee.is("errors", &["As"]) || matches!(self.unit.package.path().as_str(), "errors" | "errors_test") {
            return;
        }
        let ty = if self.view.is_nil(target) { Type::untyped_nil() } else { self.view.ty(target) };
        let mistake = match ty.pointee() {
            Some(elem) if elem == Type::error() => "should not be *error",
            Some(elem) if elem.is_interface() || elem.is_type_param() || assignable(elem, Type::error()) => return,
            None if ty.constraint_set().or(ty.as_interface()).is_some_and(|set| set.is_empty()) => return,
            _ => "must be a non-nil pointer to either a type that implements error, or to any interface type",
        };
        self.report(call.expr.start, format!("second argument to errors.As {mistake}"));
    }
}
