//! The names by which patches refer to declarations.

use std::fmt;

use gantry_base::{Symbol, sym};
use gantry_syntax::ast::{Decl, DeclKind, FuncDecl, Group, Ident, Pos, Span};
use gantry_syntax::is_identifier;

/// A package-level name, or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    /// The receiver's type, whether the method takes it by value or by pointer.
    pub receiver: Option<Symbol>,
    pub name: Symbol,
}

impl Name {
    pub(crate) fn plain(name: Symbol) -> Name {
        Name { receiver: None, name }
    }

    pub(crate) fn of_func(func: &FuncDecl) -> Name {
        let receiver = func.receiver.as_ref().map(|_| func.receiver_type_name().unwrap_or(sym!("_")));
        Name { receiver, name: func.name.name }
    }

    /// Reads `F`, `T.M` or `(*T).M`.
    pub(crate) fn parse(text: &str) -> Option<Name> {
        let identifier = |text: &str| is_identifier(text).then(|| Symbol::new(text));
        let Some((receiver, name)) = text.split_once('.') else { return identifier(text).map(Name::plain) };
        let receiver = receiver.strip_prefix("(*").and_then(|rest| rest.strip_suffix(')')).unwrap_or(receiver);
        Some(Name { receiver: Some(identifier(receiver)?), name: identifier(name)? })
    }

    /// Whether a package may declare the name many times, so that one more replaces nothing.
    pub(crate) fn is_repeatable(self) -> bool {
        self.name == "_" || self == Name::plain(sym!("init"))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.receiver.iter().try_for_each(|receiver| write!(f, "{receiver}."))?;
        f.write_str(&self.name)
    }
}

/// An unexported name that no Go source can spell.
pub(crate) fn hidden(description: fmt::Arguments) -> Symbol {
    format!("_·{description}").into()
}

/// Whether patching made the name up.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with("_·")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Const,
    Var,
    Type,
    Func,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Const => "constant",
            Kind::Var => "variable",
            Kind::Type => "type",
            Kind::Func => "function",
        })
    }
}

/// One name that a top-level declaration declares.
#[derive(Clone, Copy)]
pub(crate) struct Declared {
    pub name: Name,
    pub kind: Kind,
    pub pos: Pos,
    /// The text that gives the name its meaning.
    pub span: Span,
}

pub(crate) fn declared_by(decl: &Decl) -> Vec<Declared> {
    let plain = |ident: &Ident, kind, span| Declared { name: Name::plain(ident.name), kind, pos: ident.pos, span };
    match &decl.kind {
        DeclKind::Func(func) => {
            vec![Declared { name: Name::of_func(func), kind: Kind::Func, pos: func.name.pos, span: decl.span }]
        }
        DeclKind::Group(Group::Type(specs)) => {
            specs.iter().map(|spec| plain(&spec.name, Kind::Type, spec.span)).collect()
        }
        DeclKind::Group(Group::Var(specs)) => {
            specs.iter().flat_map(|spec| spec.names.iter().map(|name| plain(name, Kind::Var, spec.span))).collect()
        }
        DeclKind::Group(Group::Const(specs)) => {
            let mut declared = Vec::new();
            let mut span = decl.span;
            for spec in specs {
                // A spec without values depends on all from the last one that has them.
                span = if spec.values.is_empty() { Span { end: spec.span.end, ..span } } else { spec.span };
                declared.extend(spec.names.iter().map(|name| plain(name, Kind::Const, span)));
            }
            declared
        }
    }
}
