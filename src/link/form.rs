//! The kinds of file that a link writes, and the names by which the Go in them meets C.

use gantry_base::Symbol;

use crate::Error;
use crate::host::{HOST_BASE, Host};

#[derive(Clone, Copy, Default)]
pub enum Form<'a> {
    /// An executable at a fixed address.
    #[default]
    Static,
    /// The same, with C.
    Hosted(&'a Host),
    /// An executable without C that runs at any address.
    Movable,
    /// A relocatable object, which the system's linker joins with the C.
    Object(&'a Boundary),
}

#[derive(Hash)]
pub struct Boundary {
    /// The Go variables that stand for something in C, each with its name there.
    imports: Vec<(Symbol, String)>,
    /// One for each import.
    addresses: Vec<u64>,
    /// The Go symbols that C names.
    pub exports: Vec<Symbol>,
}

impl Boundary {
    /// Until there is a host, the imports have addresses that only tell them apart.
    pub fn new(imports: Vec<(Symbol, String)>, exports: Vec<Symbol>) -> Boundary {
        Boundary { addresses: (HOST_BASE..).take(imports.len()).collect(), imports, exports }
    }

    /// `None` unless there is an address for each import.
    pub(crate) fn at(&self, addresses: Vec<u64>) -> Option<Boundary> {
        let (imports, exports) = (self.imports.clone(), self.exports.clone());
        (addresses.len() == imports.len()).then_some(Boundary { imports, addresses, exports })
    }

    pub fn names_in_c(&self) -> impl Iterator<Item = &str> {
        self.imports.iter().map(|(_, name)| name.as_str())
    }
}

impl<'a> Form<'a> {
    pub(crate) fn host(self) -> Option<&'a Host> {
        if let Form::Hosted(host) = self { Some(host) } else { None }
    }

    pub(crate) fn boundary(self) -> Option<&'a Boundary> {
        match self {
            Form::Static | Form::Movable => None,
            Form::Hosted(host) => Some(&host.boundary),
            Form::Object(boundary) => Some(boundary),
        }
    }

    /// The Go variables that stand for something in C, each with its address there.
    pub fn imports(self) -> impl Iterator<Item = (Symbol, u64)> {
        let of = |boundary: &'a Boundary| boundary.imports.iter().zip(&boundary.addresses);
        self.boundary().into_iter().flat_map(of).map(|((symbol, _), address)| (*symbol, *address))
    }

    pub fn exports(self) -> &'a [Symbol] {
        self.boundary().map_or(&[], |boundary| &boundary.exports)
    }

    /// What must come first in the sections of DWARF, since its offsets are final.
    pub fn debug_sections(self) -> Vec<(&'static str, &'static [u8])> {
        self.host().map(Host::debug_sections).unwrap_or_default()
    }

    /// Whether the link must list its [`Fixup`](crate::Fixup)s.
    pub fn moves(self) -> bool {
        matches!(self, Form::Movable | Form::Object(_))
    }
}

/// Where a program is entered.
pub struct Entries<'a> {
    pub(crate) form: Form<'a>,
    pub(crate) entry: u64,
    /// The addresses of the form's exports.
    pub(crate) exports: Vec<u64>,
}

impl<'a> Entries<'a> {
    pub fn find(entry: u64, form: Form<'a>, address: impl Fn(&str) -> Option<u64>) -> Result<Self, Error> {
        let exports = form.exports().iter().map(|name| address(name).ok_or_else(|| Error::missing(name)));
        Ok(Entries {
            form,
            entry: form.host().map_or(entry, |host| host.entry),
            exports: exports.collect::<Result<_, _>>()?,
        })
    }
}
