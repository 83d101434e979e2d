//! Describes Go types, and a package's variables, with the names and fields that gc gives them.

use std::collections::VecDeque;

use gantry_base::{Map, Symbol};
use gantry_contract::symbol::DEBUG_TYPES;
use gantry_object::variables::type_key;
use gantry_object::{Atom, AtomKind, Linkage};
use gantry_types::{Basic, Kind, POINTER_SIZE, Package, Type};
use gimli::constants::*;
use serde::{Deserialize, Serialize};

use crate::abbreviations::Abbreviation;
use crate::buffer::Buffer;

/// A struct of another package that takes more pointers than this to reach is only named. A debugger then looks for
/// it in the other units.
const DEEPEST: u32 = 2;

/// The start of a unit, which a link only copies.
#[derive(Serialize, Deserialize)]
pub(crate) struct Encoded<'a> {
    pub entries: &'a [u8],
    /// The key, the offset and the size of each type of a local variable, sorted.
    pub offsets: Vec<(u64, u32, u64)>,
    /// The symbol of each variable of the package, and the offset of its type.
    pub globals: Vec<(&'a str, u32)>,
}

/// Collects what one package must describe.
pub struct Types {
    package: Package,
    locals: Vec<Type>,
    globals: Vec<(Symbol, Type)>,
}

impl Types {
    pub fn new(package: Package) -> Types {
        Types { package, locals: Vec::new(), globals: Vec::new() }
    }

    pub fn add_local(&mut self, ty: Type) {
        self.locals.push(ty);
    }

    pub fn add_global(&mut self, symbol: Symbol, ty: Type) {
        self.globals.push((symbol, ty));
    }

    pub fn finish(self) -> Option<Atom> {
        let roots = self.locals.iter().copied().chain(self.globals.iter().map(|global| global.1));
        let mut writer = Writer {
            package: self.package,
            out: Buffer::default(),
            offsets: Map::default(),
            pending: roots.map(|ty| (ty, 0)).collect(),
            references: Vec::new(),
        };
        writer.pending.front()?;
        writer.out.begin_unit(Abbreviation::DataUnit);
        writer.out.string(self.package.path().as_str());
        while let Some((ty, depth)) = writer.pending.pop_front() {
            if !writer.offsets.contains_key(&ty) {
                writer.offsets.insert(ty, writer.out.len() as u32);
                writer.describe(ty, depth);
            }
        }
        let Writer { mut out, offsets, references, .. } = writer;
        references.into_iter().for_each(|(place, ty)| out.add_to_u32(place, offsets[&ty]));

        let mut keys: Vec<_> =
            self.locals.iter().map(|ty| (type_key(&ty.link_string()), offsets[ty], ty.size())).collect();
        keys.sort_unstable();
        keys.dedup();
        let globals = self.globals.iter().map(|(symbol, ty)| (symbol.as_str(), offsets[ty])).collect();
        let encoded = Encoded { entries: out.bytes(), offsets: keys, globals };
        let bytes = postcard::to_stdvec(&encoded).expect("types can be encoded");
        Some(Atom {
            name: Symbol::new(DEBUG_TYPES),
            linkage: Linkage::Mergeable,
            align: 1,
            size: bytes.len() as u64,
            bytes,
            relocs: Vec::new(),
            kind: AtomKind::Constant,
        })
    }
}

struct Writer {
    package: Package,
    out: Buffer,
    offsets: Map<Type, u32>,
    /// With the number of pointers that lead to each, the least first.
    pending: VecDeque<(Type, u32)>,
    references: Vec<(usize, Type)>,
}

impl Writer {
    fn refer(&mut self, ty: Type) {
        self.references.push((self.out.len(), ty));
        self.out.u32(0);
    }

    fn contain(&mut self, ty: Type, depth: u32) {
        self.pending.push_front((ty, depth));
        self.refer(ty);
    }

    fn describe(&mut self, ty: Type, depth: u32) {
        let name = ty.link_string();
        let (word, int) = (Type::unsafe_pointer(), Type::int());
        let words = |names: &'static [&'static str], types: [Type; 3]| {
            names.iter().zip(types).zip(0..).map(|((&name, ty), index)| (name, index * POINTER_SIZE, ty))
        };
        let is_named = matches!(ty.kind(), Kind::Named(_));
        match ty.under() {
            Kind::Struct(_) if depth > DEEPEST && self.is_foreign(ty) => {
                self.out.entry(Abbreviation::DeclaredStruct).string(name.as_str());
            }
            Kind::Struct(fields) => {
                let offsets = fields.iter().zip(ty.field_offsets());
                let fields = offsets.map(|(field, &offset)| (field.name.symbol.as_str(), offset, field.ty));
                let depth = if self.is_foreign(ty) { depth } else { 0 };
                self.structure(ty, fields, depth);
            }
            Kind::Interface(interface) => {
                let names: &[_] = if interface.methods.is_empty() { &["_type", "data"] } else { &["tab", "data"] };
                self.structure(ty, words(names, [word; 3]), depth);
            }
            Kind::Slice(elem) => {
                self.structure(ty, words(&["array", "len", "cap"], [Type::pointer(elem), int, int]), depth)
            }
            _ if is_named => {
                self.out.entry(Abbreviation::Named).string(name.as_str());
                self.contain(ty.underlying(), depth);
            }
            Kind::Basic(Basic::String) => {
                self.structure(ty, words(&["str", "len"], [Type::pointer(Type::byte()), int, int]), depth)
            }
            Kind::Basic(basic) if basic != Basic::UnsafePointer => {
                self.out.entry(Abbreviation::Basic).string(name.as_str()).unsigned(ty.size()).u8(encoding(ty, basic).0);
            }
            Kind::Pointer(elem) => {
                self.out.entry(Abbreviation::Pointer);
                self.pending.push_back((elem, depth + 1));
                self.refer(elem);
            }
            Kind::Array(elem, length) => {
                self.out.entry(Abbreviation::Array);
                self.contain(elem, depth);
                self.out.entry(Abbreviation::Bounds).unsigned(length).end_children();
            }
            // Maps, channels, functions and `unsafe.Pointer`.
            _ => {
                let pointer = self.out.entry(Abbreviation::Named).string(name.as_str()).len() + 4;
                self.out.u32(pointer as u32).entry(Abbreviation::OpaquePointer);
            }
        }
    }

    fn is_foreign(&self, ty: Type) -> bool {
        matches!(ty.kind(), Kind::Named(named) if named.origin.package() != self.package)
    }

    fn structure<'a>(&mut self, ty: Type, fields: impl Iterator<Item = (&'a str, u64, Type)>, depth: u32) {
        let start = self.out.len();
        let children = self.out.entry(Abbreviation::Struct).string(ty.link_string().as_str()).unsigned(ty.size()).len();
        for (name, offset, field) in fields {
            self.out.entry(Abbreviation::Field).string(name).unsigned(offset);
            self.contain(field, depth);
        }
        self.out.end_parent(start, children);
    }
}

fn encoding(ty: Type, basic: Basic) -> DwAte {
    match basic {
        Basic::Bool => DW_ATE_boolean,
        Basic::Float32 | Basic::Float64 => DW_ATE_float,
        Basic::Complex64 | Basic::Complex128 => DW_ATE_complex_float,
        _ if ty.is_unsigned() => DW_ATE_unsigned,
        _ => DW_ATE_signed,
    }
}
