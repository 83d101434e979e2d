//! What the planner knows of one package: its definitions, what they refer to, and the claims that only Go can tell.

use gantry_base::{Map, Set, Symbol};
use gantry_contract::symbol::is_descriptor;
use gantry_object::{Atom, AtomKind, Linkage, PointerMask};
use serde::{Deserialize, Serialize};

/// An index into [`Meta::names`]: a symbol, a method or a piece of text.
///
/// A method is its name, a space and its signature. An unexported name starts with its package and a dot.
pub type Name = u32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Meta<'a> {
    #[serde(borrow)]
    pub names: Vec<&'a str>,
    pub definitions: Vec<Definition>,
    /// Its code may come by any descriptor, from the runtime's own data.
    pub is_unsafe: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Definition {
    pub name: Name,
    pub linkage: Linkage,
    pub kind: Kind,
    /// All that it refers to, except through its method slots.
    pub references: Vec<Name>,
    pub claims: Vec<Claim>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Constant,
    /// A descriptor. The descriptors among its references are those that reflection can reach from it.
    Type {
        /// The string by which `reflect` finds it.
        link: Option<Name>,
    },
    Itab,
    Variable {
        size: u64,
        pointers: PointerMask,
    },
}

/// Each holds if its definition is live.
#[derive(Debug, Serialize, Deserialize)]
pub enum Claim {
    /// A value of the type with this descriptor is put in an interface.
    Converts(Name),
    /// This method is called through an interface.
    Calls(Name),
    /// The calls that are marked `dispatch` are of this method, through an interface that has these.
    Dispatches { dispatch: Name, method: Name, interface: Vec<Name> },
    /// The definition is a function that is likely to be inlined where it is called directly.
    IsShort,
    /// An interface type has this method, so an assertion may look for it.
    Declares(Name),
    /// The definition is a descriptor or an itab, and has an entry for a method of the type `owner`.
    Slot { owner: Name, method: Name, entries: Vec<SlotAddress> },
    /// The definition is an init task, and the function at this offset has no effect but to set the variable.
    Initializes { variable: Name, offset: u32, function: Name },
    /// All that the definition passes as a parameter of a function or a method, counting the receiver, or with
    /// `index` 0, all that it stores in a variable. Without this claim, one that refers to `to` may pass anything.
    Passes { to: Name, index: u32, strings: Strings },
}

/// An address in a method slot.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SlotAddress {
    pub offset: u32,
    pub target: Name,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A method's name, or a part of a descriptor's structure.
    Outline,
    Signature,
    /// The code that an interface calls.
    Interface,
    /// The code that takes the receiver itself.
    Direct,
}

impl Role {
    pub(crate) fn is_code(self) -> bool {
        matches!(self, Role::Interface | Role::Direct)
    }
}

/// A set of strings, less those that can be no part of an identifier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Strings {
    Text(Name),
    /// Whatever the definition's own parameter is given.
    Parameter(u32),
    /// Whatever a variable holds: itself, or as an element.
    Variable(Name),
    Concatenation(Vec<Strings>),
    Union(Vec<Strings>),
}

impl Strings {
    fn visit_names(&mut self, visit: &mut impl FnMut(&mut Name)) {
        match self {
            Strings::Text(name) | Strings::Variable(name) => visit(name),
            Strings::Parameter(_) => {}
            Strings::Concatenation(parts) | Strings::Union(parts) => {
                parts.iter_mut().for_each(|part| part.visit_names(visit))
            }
        }
    }
}

impl Claim {
    fn visit_names(&mut self, visit: &mut impl FnMut(&mut Name)) {
        match self {
            Claim::Converts(name) | Claim::Calls(name) | Claim::Declares(name) => visit(name),
            Claim::Dispatches { dispatch, method, interface } => {
                [dispatch, method].into_iter().chain(interface).for_each(visit)
            }
            Claim::IsShort => {}
            Claim::Slot { owner, method, entries } => {
                [owner, method].into_iter().chain(entries.iter_mut().map(|entry| &mut entry.target)).for_each(visit)
            }
            Claim::Initializes { variable, offset: _, function } => [variable, function].into_iter().for_each(visit),
            Claim::Passes { to, index: _, strings } => {
                visit(to);
                strings.visit_names(visit);
            }
        }
    }
}

impl Definition {
    fn visit_names(&mut self, visit: &mut impl FnMut(&mut Name)) {
        let Definition { name, linkage: _, kind, references, claims } = self;
        let link = if let Kind::Type { link } = kind { link.as_mut() } else { None };
        [name].into_iter().chain(link).chain(references).for_each(&mut *visit);
        claims.iter_mut().for_each(|claim| claim.visit_names(visit));
    }
}

impl<'a> Meta<'a> {
    /// `None` if the bytes are of another format.
    pub fn decode(bytes: &'a [u8]) -> Option<Meta<'a>> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.names[name as usize]
    }
}

/// Gathers a package's Meta. A symbol's claims must all be noted before it is defined.
#[derive(Default)]
pub struct MetaBuilder {
    meta: Meta<'static>,
    numbers: Map<Symbol, Name>,
    claims: Map<Symbol, Vec<Claim>>,
}

impl MetaBuilder {
    pub fn name(&mut self, text: Symbol) -> Name {
        *self.numbers.entry(text).or_insert_with(|| {
            self.meta.names.push(text.as_str());
            self.meta.names.len() as Name - 1
        })
    }

    pub fn note_unsafe(&mut self) {
        self.meta.is_unsafe = true;
    }

    pub fn note(&mut self, about: Symbol, claim: Claim) {
        self.claims.entry(about).or_default().push(claim);
    }

    pub fn define(&mut self, symbol: Symbol, linkage: Linkage, kind: Kind, references: impl Iterator<Item = Symbol>) {
        let mut references: Vec<Name> = references.map(|target| self.name(target)).collect();
        references.sort_unstable();
        references.dedup();
        let (name, claims) = (self.name(symbol), self.claims.remove(&symbol).unwrap_or_default());
        self.meta.definitions.push(Definition { name, linkage, kind, references, claims });
    }

    pub fn define_atom(&mut self, atom: &Atom) {
        let kind = match &atom.kind {
            AtomKind::Code(_) | AtomKind::Outline(_) => Kind::Function,
            AtomKind::Constant if is_descriptor(&atom.name) => Kind::Type { link: None },
            AtomKind::Constant => Kind::Constant,
            AtomKind::TypeLink(string) => Kind::Type { link: Some(self.name(*string)) },
            AtomKind::Itab => Kind::Itab,
            AtomKind::Variable(mask) => Kind::Variable { size: atom.size, pointers: mask.clone() },
        };
        let mut in_slots = Vec::new();
        for claim in self.claims.get(&atom.name).into_iter().flatten() {
            match claim {
                Claim::Slot { entries, .. } => in_slots.extend(entries.iter().map(|entry| entry.offset)),
                Claim::Initializes { offset, .. } => in_slots.push(*offset),
                _ => {}
            }
        }
        in_slots.sort_unstable();
        let others = atom.relocs.iter().filter(|reloc| in_slots.binary_search(&reloc.offset).is_err());
        self.define(atom.name, atom.linkage, kind, others.map(|reloc| reloc.target));
    }

    /// Encodes the Meta of these definitions, which then leave this one.
    pub fn split_off(&mut self, symbols: &[Symbol]) -> Vec<u8> {
        let names = Set::from_iter(symbols.iter().map(|symbol| self.numbers[symbol]));
        let (mut part, mut numbers) = (Meta::default(), Map::default());
        for mut definition in self.meta.definitions.extract_if(.., |it| names.contains(&it.name)) {
            definition.visit_names(&mut |name| {
                *name = *numbers.entry(*name).or_insert_with(|| {
                    part.names.push(self.meta.names[*name as usize]);
                    part.names.len() as Name - 1
                });
            });
            part.definitions.push(definition);
        }
        postcard::to_stdvec(&part).expect("a vector takes any value")
    }

    pub fn finish(self) -> Meta<'static> {
        self.meta
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.meta).expect("a vector takes any value")
    }
}

/// The name of a method, if it is exported.
pub(crate) fn exported_name(method: &str) -> Option<&str> {
    method.split_once(' ').map(|(name, _)| name).filter(|name| !name.contains('.'))
}
