//! Describes Go types, with the names, fields and attributes by which debuggers know gc's.

use gantry_base::Map;
use gantry_contract::constant::TypeKind;
use gantry_contract::layout::{map, map_groups, map_table};
use gantry_contract::symbol;
use gantry_object::NameKey;
use gantry_object::variables::type_key;
use gantry_types::{Basic, Field, Kind, POINTER_SIZE, Package, Type};
use gimli::constants::*;

use crate::abbreviations::Abbreviation;
use crate::atom::{Place, TypeEntry, TypeReference};
use crate::buffer::Buffer;

const CHANNEL_OF_RUNTIME: &str = "runtime.hchan";
/// A copy of that struct. Delve accepts it for a channel only by a name with angle brackets.
const CHANNEL: &str = "hchan<T>";

/// Gives the struct that holds eight entries of a map, for its key and its element.
pub type GroupOf = fn(Type, Type) -> Type;

#[derive(Clone, Copy)]
enum Target {
    Type(Type),
    /// An entry that is written already.
    Entry(usize),
    /// The link string of a type of the runtime, which the package need not import.
    OfRuntime(&'static str),
}

/// A name, an offset and a type.
type Member = (&'static str, u64, Target);

#[derive(Default)]
pub struct Written {
    pub entries: Buffer,
    pub own_references: Vec<Place>,
    pub foreign_references: Vec<TypeReference>,
    pub types: Vec<TypeEntry>,
}

/// Which of the types that have a [home](Type::home) are described. The others are left to their packages.
#[derive(Clone, Copy)]
pub enum Declared {
    All,
    In(Package),
    None,
}

pub struct TypeWriter {
    declared: Declared,
    group_of: GroupOf,
    out: Written,
    offsets: Map<Type, u32>,
    pending: Vec<Type>,
    unresolved: Vec<(usize, Type)>,
}

impl TypeWriter {
    pub fn new(declared: Declared, group_of: GroupOf) -> TypeWriter {
        let (out, offsets, pending, unresolved) = Default::default();
        let mut writer = TypeWriter { declared, group_of, out, offsets, pending, unresolved };
        writer.describe(Type::unsafe_pointer());
        writer
    }

    pub fn require(&mut self, ty: Type) {
        if !self.is_foreign(ty) {
            self.pending.push(ty);
        }
    }

    pub fn constant(&mut self, name: &str, ty: Type, value: i64) {
        self.out.entries.entry(Abbreviation::Constant).string(name).signed(value);
        self.refer(Target::Type(ty));
    }

    pub fn finish(mut self) -> Written {
        while let Some(ty) = self.pending.pop() {
            if !self.offsets.contains_key(&ty) {
                self.describe(ty);
            }
        }
        self.unresolved.into_iter().for_each(|(place, ty)| self.out.entries.add_to_u32(place, self.offsets[&ty]));
        self.out.types.sort_unstable_by_key(|entry| (entry.key, entry.offset));
        self.out
    }

    fn is_foreign(&self, ty: Type) -> bool {
        match self.declared {
            Declared::All => false,
            Declared::In(own) => ty.home().is_some_and(|home| home != own),
            Declared::None => ty.home().is_some(),
        }
    }

    fn refer(&mut self, target: Target) {
        let place = self.out.entries.len();
        let (own, foreign) = (&mut self.out.own_references, &mut self.out.foreign_references);
        own.push((place as u32).to_le_bytes());
        let mut offset = 0;
        match target {
            Target::Entry(entry) => offset = entry as u32,
            Target::OfRuntime(name) => foreign.push(TypeReference { key: type_key(name), place: place as u32 }),
            Target::Type(ty) if self.is_foreign(ty) => {
                let reference = TypeReference { key: type_key(&ty.link_string()), place: place as u32 };
                self.out.foreign_references.push(reference);
            }
            Target::Type(ty) => {
                self.pending.push(ty);
                self.unresolved.push((place, ty));
            }
        }
        self.out.entries.u32(offset);
    }

    /// Writes the attributes that the entries of all Go types start with.
    fn begin(&mut self, entry: Abbreviation, ty: Type, kind: TypeKind) -> &mut Buffer {
        self.offsets.insert(ty, self.out.entries.len() as u32);
        self.begin_named(entry, &ty.link_string(), kind)
    }

    fn begin_named(&mut self, entry: Abbreviation, name: &str, kind: TypeKind) -> &mut Buffer {
        let descriptor = NameKey::of(&[symbol::DESCRIPTOR, name].concat());
        self.out.types.push(TypeEntry { key: type_key(name), descriptor, offset: self.out.entries.len() as u32 });
        self.out.entries.begin_type(entry, name.as_bytes(), kind)
    }

    fn describe(&mut self, ty: Type) {
        let of = Target::Type;
        let (word, int) = (of(Type::unsafe_pointer()), of(Type::int()));
        match ty.under() {
            Kind::Struct(fields) if ty.as_named().is_none() => {
                let start = self.out.entries.len();
                self.begin(Abbreviation::Struct, ty, TypeKind::Struct);
                self.fields(start, ty, fields);
            }
            Kind::Struct(fields) => {
                // Without a typedef ahead of it, Delve would put `struct` before the name.
                let start = self.begin(Abbreviation::Named, ty, TypeKind::Struct).len() + size_of::<Place>();
                self.refer(Target::Entry(start));
                self.out.entries.entry(Abbreviation::NamedStruct).string(ty.link_string().as_str());
                self.fields(start, ty, fields);
                if ty.link_string() == CHANNEL_OF_RUNTIME {
                    let start = self.out.entries.len();
                    self.begin_named(Abbreviation::Struct, CHANNEL, TypeKind::Struct);
                    self.fields(start, ty, fields);
                }
            }
            Kind::Interface(interface) => {
                let first = match interface.methods {
                    [] => ("_type", 0, Target::OfRuntime("*internal/abi.Type")),
                    _ => ("tab", 0, Target::OfRuntime("*internal/abi.ITab")),
                };
                let header = self.bare_struct(ty.size(), &[first, ("data", POINTER_SIZE, word)]);
                self.begin(Abbreviation::Named, ty, TypeKind::Interface);
                self.refer(header);
            }
            Kind::Slice(elem) => {
                let array = self.bare_pointer(of(elem));
                self.begin(Abbreviation::Slice, ty, TypeKind::Slice).unsigned(ty.size());
                self.refer(of(elem));
                self.members(&[("array", 0, array), ("len", POINTER_SIZE, int), ("cap", 2 * POINTER_SIZE, int)]);
            }
            Kind::Func(_) => _ = self.begin(Abbreviation::FuncType, ty, TypeKind::Func).unsigned(ty.size()),
            _ if ty.as_named().is_some() => {
                self.begin(Abbreviation::Named, ty, TypeKind::Invalid);
                self.refer(of(ty.underlying()));
            }
            Kind::Basic(Basic::String) => {
                self.begin(Abbreviation::Struct, ty, TypeKind::String).unsigned(ty.size());
                self.members(&[("str", 0, of(Type::pointer(Type::byte()))), ("len", POINTER_SIZE, int)]);
            }
            Kind::Basic(Basic::UnsafePointer) => _ = self.begin(Abbreviation::OpaquePointer, ty, TypeKind::Invalid),
            Kind::Basic(basic) => {
                self.begin(Abbreviation::Basic, ty, TypeKind::Invalid).unsigned(ty.size()).u8(encoding(basic).0);
            }
            Kind::Pointer(elem) => {
                self.begin(Abbreviation::Pointer, ty, TypeKind::Pointer);
                self.refer(of(elem));
            }
            Kind::Array(elem, length) => {
                self.begin(Abbreviation::Array, ty, TypeKind::Array);
                self.array(ty.size(), of(elem), length);
            }
            Kind::Chan(_, elem) => {
                let header = self.bare_pointer(Target::OfRuntime(CHANNEL));
                self.begin(Abbreviation::Chan, ty, TypeKind::Chan);
                [of(elem), header].into_iter().for_each(|target| self.refer(target));
            }
            Kind::Map(key, elem) => {
                let header = self.map_header((self.group_of)(key, elem));
                self.begin(Abbreviation::Map, ty, TypeKind::Map);
                [of(key), of(elem), header].into_iter().for_each(|target| self.refer(target));
            }
            _ => unreachable!("no variable has the type {ty}"),
        }
    }

    /// Ends the entry of a struct, which is written from `start` on.
    fn fields(&mut self, start: usize, ty: Type, fields: &[Field]) {
        let children = self.out.entries.unsigned(ty.size()).len();
        for (field, &offset) in fields.iter().zip(ty.field_offsets()) {
            let entry = if field.embedded { Abbreviation::EmbeddedField } else { Abbreviation::Field };
            self.out.entries.entry(entry).string(field.name.symbol.as_str()).unsigned(offset);
            self.refer(Target::Type(field.ty));
        }
        self.out.entries.end_parent(start, children);
    }

    /// The fields that lead from a map to its entries, with types where the runtime has `unsafe.Pointer`.
    fn map_header(&mut self, group: Type) -> Target {
        let (int, uint64) = (Target::Type(Type::int()), Target::Type(Type::uint64()));
        let field = |record: Type, name, index: usize| {
            let fields = record.as_struct().expect("a group and a slot are structs");
            (name, record.field_offset(index), fields[index].ty)
        };
        let (_, slots_at, slots) = field(group, "slots", 1);
        let Kind::Array(slot, count) = slots.kind() else { unreachable!("the slots are an array") };
        let pair = [field(slot, "key", 0), field(slot, "elem", 1)].map(|(name, at, ty)| (name, at, Target::Type(ty)));
        let slot = self.bare_struct(slot.size(), &pair);
        let array = self.begin_bare(Abbreviation::BareArray);
        self.array(slots.size(), slot, count);
        let group = self.bare_struct(group.size(), &[("ctrl", 0, uint64), ("slots", slots_at, array)]);

        let data = ("data", map_groups::DATA, self.bare_pointer(group));
        let groups = self.bare_struct(map_groups::SIZE, &[data, ("lengthMask", map_groups::MASK, uint64)]);
        let table = [("index", map_table::INDEX, int), ("groups", map_table::GROUPS, groups)];
        let table = self.bare_struct(map_table::SIZE, &table);
        let table = self.bare_pointer(table);
        let directory = ("dirPtr", map::DIRECTORY, self.bare_pointer(table));
        let header = [("used", map::USED, uint64), directory, ("dirLen", map::DIRECTORY_LENGTH, int)];
        let header = self.bare_struct(map::SIZE, &header);
        self.bare_pointer(header)
    }

    /// Starts an entry that is only a part of the description of a Go type.
    fn begin_bare(&mut self, entry: Abbreviation) -> Target {
        let start = self.out.entries.len();
        self.out.entries.entry(entry);
        Target::Entry(start)
    }

    fn bare_pointer(&mut self, elem: Target) -> Target {
        let pointer = self.begin_bare(Abbreviation::BarePointer);
        self.refer(elem);
        pointer
    }

    fn bare_struct(&mut self, size: u64, members: &[Member]) -> Target {
        let record = self.begin_bare(Abbreviation::BareStruct);
        self.out.entries.unsigned(size);
        self.members(members);
        record
    }

    fn members(&mut self, members: &[Member]) {
        for &(name, offset, ty) in members {
            self.out.entries.entry(Abbreviation::Field).string(name).unsigned(offset);
            self.refer(ty);
        }
        self.out.entries.end_children();
    }

    fn array(&mut self, size: u64, elem: Target, length: u64) {
        self.out.entries.unsigned(size);
        self.refer(elem);
        self.out.entries.entry(Abbreviation::Bounds).unsigned(length).end_children();
    }
}

fn encoding(basic: Basic) -> DwAte {
    match basic {
        Basic::Bool => DW_ATE_boolean,
        _ if basic.is_float() => DW_ATE_float,
        _ if basic.is_complex() => DW_ATE_complex_float,
        _ if basic.is_unsigned() => DW_ATE_unsigned,
        _ => DW_ATE_signed,
    }
}
