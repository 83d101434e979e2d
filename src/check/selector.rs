//! Qualified names, fields, method values and method expressions.

use gantry_base::sym;
use gantry_contract::Release;
use gantry_syntax::ast::{Expr, Ident};
use gantry_types::{
    GenericSignature, Kind, LookupError, Member, Mode, NamesOf, Object, Package, Referent, Selection, SelectionKind,
    Type, is_exported, lookup, lookup_ignoring_case,
};

use crate::checker::Checker;
use crate::instance::Generic;
use crate::operand::Operand;
use crate::scope::Meaning;

impl<'a> Checker<'a> {
    /// If `base` names a package, the object that `base.name` stands for, which is `None` after an error.
    pub fn qualified(&mut self, base: &'a Expr, name: Ident) -> Option<Option<Object>> {
        match self.lookup_qualifier(base)? {
            Meaning::Object(Object::PkgName(package)) => Some(self.exported_object(base, package, name)),
            Meaning::BrokenImport => Some(None),
            _ => None,
        }
    }

    fn exported_object(&mut self, base: &'a Expr, package: Package, ident: Ident) -> Option<Object> {
        let Ident { name, pos, .. } = ident;
        let Some(object) = package.lookup(name) else {
            let similar =
                package.names().into_iter().find(|other| is_exported(other) && other.eq_ignore_ascii_case(&name));
            let hint = similar.map(|other| format!(" (but have {other})")).unwrap_or_default();
            return self.fail(pos, format!("undefined: {base}.{name}{hint}"));
        };
        if !is_exported(&name) {
            return self.fail(pos, format!("name {name} not exported by package {}", package.name()));
        }
        self.findings.qualified.push(object);
        Some(object)
    }

    pub fn selector(&mut self, expr: &'a Expr, base: &'a Expr, name: Ident) -> Option<Operand<'a>> {
        if let Some(object) = self.qualified(base, name) {
            self.info().set_use(name.id, Referent::Object(object?));
            return self.name_operand(expr, Meaning::Object(object?));
        }
        let x = self.operand(base)?;
        let x = match x.mode {
            Mode::Builtin => {
                return self.fail(expr.pos, format!("invalid use of {} in selector expression", self.describe(&x)));
            }
            Mode::Type => x,
            _ => self.single_value(x, None)?,
        };
        self.prepare_members(x.ty, false);
        self.through_pointer(x.ty)?;
        let found = match lookup(x.ty, x.mode == Mode::Variable, self.member_name(name.name)) {
            Ok(found) => found,
            Err(error) => return self.missing_member(expr, &x, name, error),
        };
        if let Member::Method(func, _) = found.member {
            self.refer_to(Object::Func(func))?;
        }
        let (kind, result) = match found.member {
            Member::Field(_) if x.mode == Mode::Type && self.is_since(Release::Go127) => {
                let (name, ty) = (name.name, self.show(x.ty));
                return self.fail(base.start, format!("operand for field selector {name} must be value of type {ty}"));
            }
            Member::Field(_) if x.mode == Mode::Type => {
                let message = format!("{expr} undefined (type {} has no method {})", self.show(x.ty), name.name);
                return self.fail(name.pos, message);
            }
            Member::Field(field) => {
                let mode = if x.mode == Mode::Variable || found.indirect { Mode::Variable } else { Mode::Value };
                (SelectionKind::Field, Operand::new(expr, mode, field.ty))
            }
            method if x.mode == Mode::Type => (SelectionKind::MethodExpr, method_operand(expr, method, Some(x.ty))?),
            method => (SelectionKind::MethodValue, method_operand(expr, method, None)?),
        };
        self.info().set_selection(expr.id, Selection::new(kind, x.ty, found));
        Some(result)
    }

    fn missing_member<T>(&mut self, expr: &'a Expr, x: &Operand, ident: Ident, error: LookupError) -> Option<T> {
        if error == LookupError::Missing && embeds_invalid(x.ty) {
            return None;
        }
        let name = ident.name;
        let ty = self.show(x.ty);
        let message = match error {
            LookupError::Ambiguous => format!("ambiguous selector {expr}"),
            LookupError::NeedsPointer(_) if x.mode == Mode::Type => {
                format!("invalid method expression {ty}.{name} (needs pointer receiver (*{ty}).{name})")
            }
            LookupError::NeedsPointer(_) => format!("cannot call pointer method {name} on {ty}"),
            LookupError::Missing => format!("{expr} undefined ({})", self.why_missing(x.ty, ident)),
        };
        self.fail(ident.pos, message)
    }

    fn why_missing(&self, ty: Type, ident: Ident) -> String {
        let (name, shown) = (ident.name, self.show(ty));
        match ty.pointee().map(Type::under) {
            Some(Kind::Interface(_)) => return format!("type {shown} is pointer to interface, not interface"),
            Some(Kind::TypeParam(_)) => {
                return format!("type {shown} is pointer to type parameter, not type parameter");
            }
            _ => {}
        }
        let absence = format!("type {shown} has no field or method {name}");
        let Some(similar) = lookup_ignoring_case(ty, name) else { return absence };
        let kind = if matches!(similar.member, Member::Field(_)) { "field" } else { "method" };
        let other = similar.member.name();
        match other.package {
            _ if other.symbol == name && ident.is_blank() => absence,
            _ if other.symbol == name => format!("cannot refer to unexported {kind} {name}"),
            Some(path)
                if path != self.package.path() && is_exported(&name) && other.symbol.get(1..) == name.get(1..) =>
            {
                format!("{absence}, but does have unexported {kind} {}", other.symbol)
            }
            Some(path) if path != self.package.path() => absence,
            _ => format!("{absence}, but does have {kind} {}", other.symbol),
        }
    }
}

/// A method value, or with the type of its `receiver`, a method expression.
fn method_operand(expr: &Expr, method: Member, receiver: Option<Type>) -> Option<Operand<'_>> {
    let whole = |ty| receiver.map_or(Some(ty), |receiver| method_expression(receiver, ty));
    let Some(func) = method.generic_method() else { return Some(Operand::value(expr, whole(method.ty())?)) };
    let signature = GenericSignature::of_method(func, method.type_args());
    let signature = GenericSignature { ty: whole(signature.ty)?, ..signature };
    Some(Operand::generic(expr, Generic::new(func, method.type_args(), signature)))
}

/// The type of `T.M`. Its first parameter has a name if the others do.
fn method_expression(receiver: Type, method: Type) -> Option<Type> {
    let names = method.names();
    let first = if names.receiver.is_empty() { sym!("_") } else { names.receiver };
    let params = if names.params.is_empty() { Vec::new() } else { [&[first], names.params].concat() };
    Some(method.as_signature()?.with_receiver(receiver).with_names(NamesOf { params: &params, ..names }))
}

/// Whether a field that is embedded in the struct has an error in its type, so that it may have had any member.
fn embeds_invalid(ty: Type) -> bool {
    let fields = ty.pointee().unwrap_or(ty).as_struct().unwrap_or_default();
    fields.iter().any(|field| field.embedded && field.ty.is_invalid())
}
