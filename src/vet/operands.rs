//! Which verbs and flags of package fmt suit which types.

use gantry_base::Set;
use gantry_types::{Basic, Kind, Type, convertible};

use crate::Unit;
use crate::view::{exported_method, is_named};

/// The kinds of value that a verb prints, one bit each.
#[derive(Clone, Copy, PartialEq)]
pub struct Accepted(u16);

const BOOLEAN: u16 = 1;
const INTEGER: u16 = 2;
/// A byte or a rune.
const CHARACTER: u16 = 4;
const FLOAT: u16 = 8;
const TEXT: u16 = 16;
const ADDRESS: u16 = 32;
const ERROR: u16 = 64;
const NUMBER: u16 = INTEGER | FLOAT;

/// The first language in which `%q` takes no wider integer.
const STRICT_QUOTING: u32 = 26;

/// The flags that a verb allows, and what it prints.
pub fn verb(verb: char, language: u32) -> Option<(&'static str, Accepted)> {
    const ALL_FLAGS: &str = " -+.0#";
    let (flags, accepted) = match verb {
        '%' => ("", 0),
        'v' => (ALL_FLAGS, Accepted::ANY.0),
        'T' => ("-", Accepted::ANY.0),
        'w' => (ALL_FLAGS, ERROR),
        't' => ("-", BOOLEAN),
        's' => (" -+.0", TEXT),
        'q' => (ALL_FLAGS, TEXT | if language >= STRICT_QUOTING { CHARACTER } else { INTEGER }),
        'c' => ("-", INTEGER),
        'U' => ("-#", INTEGER),
        'd' => (" -+.0", INTEGER | ADDRESS),
        'o' | 'O' => (ALL_FLAGS, INTEGER | ADDRESS),
        'b' => (ALL_FLAGS, NUMBER | ADDRESS),
        'x' | 'X' => (ALL_FLAGS, NUMBER | TEXT | ADDRESS),
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => (ALL_FLAGS, FLOAT),
        'p' => ("-#", ADDRESS),
        _ => return None,
    };
    Some((flags, Accepted(accepted)))
}

impl Accepted {
    const ANY: Accepted = Accepted(u16::MAX);
    pub const INTEGERS: Accepted = Accepted(INTEGER);

    fn has(self, kinds: u16) -> bool {
        self.0 & kinds != 0
    }

    /// Whether the verb calls a method `String` or `Error`.
    pub fn takes_text(self) -> bool {
        self.has(TEXT)
    }

    /// The error is what more there is to say, with a space before it.
    pub fn check(self, ty: Type, unit: &Unit) -> Result<(), String> {
        let mut matcher = Matcher { accepted: self, unit, seen: Set::default(), reason: String::new() };
        if self == Accepted::ANY || matcher.suits(ty, true) { Ok(()) } else { Err(matcher.reason) }
    }
}

/// Whether the value may print itself, whatever the verb.
pub fn may_format_itself(ty: Type) -> bool {
    let signature = exported_method(ty, "Format").and_then(|method| method.ty().as_signature());
    let formats = signature.is_some_and(|signature| {
        matches!(*signature.params, [state, verb] if is_named(state, "fmt", "State") && verb == Type::rune())
            && signature.results.is_empty()
    });
    formats || ty.is_interface()
}

pub fn gives_text(method: Type) -> bool {
    method == Type::func(&[], &[Type::string()], false)
}

fn describes_itself(ty: Type) -> bool {
    let has_string = exported_method(ty, "String").is_some_and(|method| gives_text(method.ty()));
    !ty.is_untyped() && (has_string || convertible(ty, Type::error()))
}

struct Matcher<'a> {
    accepted: Accepted,
    unit: &'a Unit<'a>,
    seen: Set<Type>,
    reason: String,
}

impl Matcher<'_> {
    /// fmt follows a pointer only if it `is_argument`.
    fn suits(&mut self, ty: Type, is_argument: bool) -> bool {
        let accepted = self.accepted;
        if accepted.0 == ERROR {
            return ty == Type::untyped_nil() || convertible(ty, Type::error());
        }
        if may_format_itself(ty) || accepted.takes_text() && describes_itself(ty) {
            return true;
        }
        if let Some(param) = ty.as_type_param() {
            return !self.seen.insert(ty)
                || param.type_set().terms.is_some_and(|terms| self.all_terms_suit(terms, is_argument));
        }
        let only_address = accepted.0 == ADDRESS;
        let is_text = |elem: Type| accepted.takes_text() && elem.underlying() == Type::uint8();
        match ty.under() {
            Kind::Basic(basic) => accepted.has(kinds_of(basic)),
            _ if !self.seen.insert(ty.underlying()) => true,
            Kind::Func(_) => only_address,
            Kind::Chan(..) => accepted.has(ADDRESS),
            Kind::Map(key, elem) => only_address || self.suits(key, false) && self.suits(elem, false),
            Kind::Slice(elem) => only_address || is_text(elem) || self.suits(elem, false),
            Kind::Array(elem, _) => is_text(elem) || self.suits(elem, false),
            Kind::Pointer(elem) => match elem.under() {
                _ if only_address || elem.is_type_param() => true,
                Kind::Struct(_) | Kind::Array(..) | Kind::Slice(_) | Kind::Map(..) => {
                    is_argument && self.suits(elem.underlying(), false)
                }
                _ => accepted.has(ADDRESS),
            },
            // fmt cannot call the methods of a field that is not exported.
            Kind::Struct(fields) => fields.iter().all(|field| {
                let is_hidden = accepted.takes_text() && !field.name.is_exported() && describes_itself(field.ty);
                self.suits(field.ty, false) && !is_hidden
            }),
            _ => false,
        }
    }

    fn all_terms_suit(&mut self, terms: &[gantry_types::Term], is_argument: bool) -> bool {
        let Some(term) = terms.iter().find(|term| !self.suits(term.ty, is_argument)) else { return !terms.is_empty() };
        if is_argument {
            self.reason = format!(" (contains {}{})", if term.tilde { "~" } else { "" }, self.unit.spell(term.ty));
        }
        false
    }
}

fn kinds_of(basic: Basic) -> u16 {
    match basic.default_type() {
        Basic::Uint8 | Basic::Int32 => INTEGER | CHARACTER,
        Basic::UnsafePointer => INTEGER | ADDRESS,
        basic if basic.is_integer() => INTEGER,
        basic if basic.is_numeric() => FLOAT,
        basic if basic.is_string() => TEXT,
        basic if basic.is_boolean() => BOOLEAN,
        _ => 0,
    }
}
