//! The types that hold elements. Indexing, slicing, channel operations and built-ins each have a table over these.

use gantry_syntax::ast::ChanDir;
use gantry_types::{Dissent, Kind, Type};

use crate::checker::Checker;
use crate::operand::Operand;

#[derive(Clone, Copy)]
pub(crate) enum Collection {
    String,
    Array(Type, u64),
    ArrayPointer(Type, u64),
    Slice(Type),
    Map(Type, Type),
    Chan(ChanDir, Type),
}

impl Collection {
    /// A type parameter is none: ask each type of its set.
    pub fn of(ty: Type) -> Option<Collection> {
        Some(match ty.under() {
            Kind::Basic(basic) if basic.is_string() => Collection::String,
            Kind::Array(elem, len) => Collection::Array(elem, len),
            Kind::Pointer(array) if let Kind::Array(elem, len) = array.under() => Collection::ArrayPointer(elem, len),
            Kind::Slice(elem) => Collection::Slice(elem),
            Kind::Map(key, elem) => Collection::Map(key, elem),
            Kind::Chan(dir, elem) => Collection::Chan(dir, elem),
            _ => return None,
        })
    }

    pub fn elem(self) -> Type {
        match self {
            Collection::String => Type::byte(),
            Collection::Array(elem, _) | Collection::ArrayPointer(elem, _) | Collection::Slice(elem) => elem,
            Collection::Map(_, elem) | Collection::Chan(_, elem) => elem,
        }
    }

    pub fn key(self) -> Option<Type> {
        if let Collection::Map(key, _) = self { Some(key) } else { None }
    }

    /// The length, if it is part of the type.
    pub fn fixed_len(self) -> Option<u64> {
        if let Collection::Array(_, len) | Collection::ArrayPointer(_, len) = self { Some(len) } else { None }
    }
}

impl Checker<'_> {
    /// The element type of a channel that is used in the direction `dir`.
    pub fn channel_element(&mut self, x: &Operand, dir: ChanDir) -> Option<Type> {
        let element = x.ty.common(|ty| match Collection::of(ty)? {
            Collection::Chan(allowed, elem) if allowed == dir || allowed == ChanDir::Both => Some(elem),
            _ => None,
        });
        element.map_or_else(|dissent| self.refuse_channel(x, dir, dissent), Some)
    }

    #[cold]
    fn refuse_channel(&mut self, x: &Operand, dir: ChanDir, dissent: Dissent) -> Option<Type> {
        let described = self.describe(x);
        let subject = match dissent {
            Dissent::NoTerms => format!("{described}: no specific channel type"),
            Dissent::Conflict(a, b) => format!("{described}: {}", self.describe_conflict(a, b)),
            Dissent::Unfit(ty) => {
                let what = match Collection::of(ty) {
                    Some(Collection::Chan(ChanDir::Send, _)) => "send-only channel",
                    Some(Collection::Chan(..)) => "receive-only channel",
                    _ => "non-channel",
                };
                let unfit = format!("{what} {}", self.show(ty));
                if x.ty.is_type_param() { format!("{described}: {unfit}") } else { format!("{unfit} {described}") }
            }
        };
        let action = if dir == ChanDir::Send { "send to" } else { "receive from" };
        self.fail(x.start(), format!("invalid operation: cannot {action} {subject}"))
    }

    /// Why the types in the set of a type parameter have no underlying type in common.
    pub fn why_no_core(&self, ty: Type) -> String {
        let undirected = |member: Type| match member.under() {
            Kind::Chan(_, elem) => Some(Type::chan(ChanDir::Both, elem)),
            _ => Some(member.underlying()),
        };
        // Directions are blamed only if nothing else differs.
        match ty.common(undirected).and(ty.try_core()) {
            Err(Dissent::Conflict(a, b)) => self.describe_conflict(a, b),
            _ => "no specific type".to_string(),
        }
    }

    fn describe_conflict(&self, a: Type, b: Type) -> String {
        let both = format!("{} and {}", self.show(a), self.show(b));
        match (a.under(), b.under()) {
            (Kind::Chan(_, a), Kind::Chan(_, b)) if a == b => format!("channels {both} have conflicting directions"),
            (Kind::Chan(..), Kind::Chan(..)) => format!("channels {both} have different element types"),
            _ => format!("{both} have different underlying types"),
        }
    }
}
