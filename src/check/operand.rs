//! The result of checking an expression, and its description in messages.

use gantry_syntax::ast::{Expr, Pos};
use gantry_types::{Builtin, Const, Kind, Mode, Type};

use crate::checker::Checker;
use crate::instance::Generic;

#[derive(Clone)]
pub(crate) struct Operand<'a> {
    pub expr: &'a Expr,
    /// Never [`Mode::Invalid`] or [`Mode::CommaOk`].
    pub mode: Mode,
    pub ty: Type,
    /// Unknown unless the mode is [`Mode::Constant`].
    pub value: Const,
    pub special: Special<'a>,
}

#[derive(Clone)]
pub(crate) enum Special<'a> {
    None,
    Nil,
    /// A receive or a type assertion, which can give a second value.
    CommaOk,
    /// The second value of those, or of a map index, where messages name it so.
    Ok,
    /// The result with this index of a call that has several, where messages name it so.
    Result(usize),
    Builtin(Builtin),
    Generic(Box<Generic<'a>>),
}

impl<'a> Operand<'a> {
    pub fn new(expr: &'a Expr, mode: Mode, ty: Type) -> Self {
        Operand { expr, mode, ty, value: Const::Unknown, special: Special::None }
    }

    pub fn value(expr: &'a Expr, ty: Type) -> Self {
        Operand::new(expr, Mode::Value, ty)
    }

    pub fn void(expr: &'a Expr) -> Self {
        Operand::new(expr, Mode::Void, Type::void())
    }

    pub fn constant(expr: &'a Expr, ty: Type, value: Const) -> Self {
        Operand { value, ..Operand::new(expr, Mode::Constant, ty) }
    }

    pub fn comma_ok(expr: &'a Expr, ty: Type) -> Self {
        Operand { special: Special::CommaOk, ..Operand::value(expr, ty) }
    }

    pub fn generic(expr: &'a Expr, generic: Generic<'a>) -> Self {
        let ty = generic.signature.ty;
        Operand { special: Special::Generic(Box::new(generic)), ..Operand::value(expr, ty) }
    }

    pub fn start(&self) -> Pos {
        self.expr.start
    }

    pub fn is_constant(&self) -> bool {
        self.mode == Mode::Constant
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.special, Special::Nil)
    }

    /// What tells one constant key or case from another. One that has a type parameter as its type is not rounded.
    pub fn identity(&self) -> (Type, Const) {
        let exact = self.ty.is_type_param().then(|| self.value.to_int().or_else(|| self.value.to_float()));
        (self.ty, exact.flatten().unwrap_or_else(|| self.value.clone()))
    }

    pub fn as_generic(&self) -> Option<&Generic<'a>> {
        if let Special::Generic(generic) = &self.special { Some(generic) } else { None }
    }
}

/// The word for a type that is not basic.
pub(crate) fn composite_kind(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Pointer(_) => "pointer",
        Kind::Slice(_) => "slice",
        Kind::Array(..) => "array",
        Kind::Map(..) => "map",
        Kind::Chan(..) => "chan",
        Kind::Struct(_) => "struct",
        Kind::Func(_) => "func",
        Kind::Interface(_) => "interface",
        _ => return None,
    })
}

impl Checker<'_> {
    /// `x (variable of type int)`
    pub fn describe(&self, x: &Operand) -> String {
        let text = match x.special {
            Special::Ok => "ok value of (comma, ok) expression".to_string(),
            // gc writes `21th`.
            Special::Result(index) => {
                format!("{}{} function result", index + 1, ["st", "nd", "rd"].get(index).unwrap_or(&"th"))
            }
            _ => x.expr.to_string(),
        };
        let mut what = match x.mode {
            _ if x.is_nil() => return "nil".to_string(),
            Mode::Void => return format!("{text} (no value)"),
            Mode::Builtin => return format!("{text} (built-in)"),
            Mode::Type => return format!("{text} (type)"),
            Mode::Constant => "constant",
            Mode::Variable => "variable",
            Mode::MapIndex => "map index expression",
            _ if matches!(x.special, Special::CommaOk) => "comma, ok expression",
            _ => "value",
        }
        .to_string();
        if x.is_constant() && x.value.to_string() != text {
            what += &format!(" {}", x.value);
        }
        let ty = self.show(x.ty);
        match (x.ty.kind(), x.ty.under()) {
            _ if x.ty.is_untyped() => format!("{text} ({ty} {what})"),
            (Kind::TypeParam(param), _) => {
                let is_empty = param.type_set().terms.is_some_and(<[_]>::is_empty);
                let note = if is_empty { " with empty type set" } else { "" };
                format!("{text} ({what} of type {ty} constrained by {}{note})", self.show(param.constraint()))
            }
            (kind, under) if matches!(kind, Kind::Named(_)) || x.ty.is_alias() => {
                let structure = composite_kind(under).map_or_else(|| self.show(x.ty.underlying()), str::to_string);
                format!("{text} ({what} of {structure} type {ty})")
            }
            _ => format!("{text} ({what} of type {ty})"),
        }
    }

    /// `(int, number, ...string)`, for the lines `have` and `want`.
    pub fn summarize(&self, types: impl IntoIterator<Item = Type>) -> Vec<String> {
        let summary = |ty: Type| match ty.is_untyped() {
            true if ty.is_numeric() => "number".to_string(),
            true => self.show(ty).replace("untyped ", ""),
            false if ty == Type::invalid() => "unknown type".to_string(),
            false => self.show(ty),
        };
        types.into_iter().map(summary).collect()
    }
}
