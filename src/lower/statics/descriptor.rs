//! Type descriptors, in the layout of `internal/abi`.

use gantry_base::{Digest, Symbol, sym};
use gantry_object::{AtomKind, Linkage, RelocKind};
use gantry_plan::Role;
use gantry_types::{Basic, ChanDir, Field, Interface, Kind, Name, Signature, Type, TypeName, is_exported};

use super::layout::has_mask_on_demand;
use super::{Data, Statics, content_name};
use crate::abi::WORD;
use crate::equality::Plan;
use crate::meta::{descriptor_symbol, note_conversion, note_interface, note_slot, note_structure};

const FLAG_UNCOMMON: u8 = 1 << 0;
const FLAG_EXTRA_STAR: u8 = 1 << 1;
const FLAG_NAMED: u8 = 1 << 2;
const FLAG_REGULAR_MEMORY: u8 = 1 << 3;
const FLAG_MASK_ON_DEMAND: u8 = 1 << 4;
const FLAG_DIRECT_INTERFACE: u8 = 1 << 5;

const NAME_EXPORTED: u8 = 1 << 0;
const NAME_HAS_TAG: u8 = 1 << 1;
const NAME_HAS_PACKAGE: u8 = 1 << 2;
const NAME_EMBEDDED: u8 = 1 << 3;

pub const KIND_STRUCT: u8 = 25;
const VARIADIC: u16 = 1 << 15;
const UNCOMMON_SIZE: u64 = 16;

/// The fields of `abi.Type` that do not follow from a type's layout.
#[derive(Default)]
pub struct Header {
    pub kind: u8,
    pub flags: u8,
    pub hash: u32,
    pub equal: Option<Symbol>,
    pub name: Option<Symbol>,
    pub pointer_to_this: Option<Symbol>,
}

/// An `abi.Name`.
#[derive(Default)]
struct NameData<'a> {
    text: &'a str,
    exported: bool,
    embedded: bool,
    tag: &'a [u8],
    package: Option<Symbol>,
}

fn kind_number(ty: Type) -> u8 {
    match ty.under() {
        Kind::Basic(Basic::String) => 24,
        Kind::Basic(Basic::UnsafePointer) => 26,
        Kind::Basic(basic) => {
            use Basic::*;
            let in_order = [
                Bool, Int, Int8, Int16, Int32, Int64, Uint, Uint8, Uint16, Uint32, Uint64, Uintptr, Float32, Float64,
                Complex64, Complex128,
            ];
            1 + in_order.iter().position(|&known| known == basic).expect("a type that values have") as u8
        }
        Kind::Array(..) => 17,
        Kind::Chan(..) => 18,
        Kind::Func(_) => 19,
        Kind::Interface(_) => 20,
        Kind::Map(..) => 21,
        Kind::Pointer(_) => 22,
        Kind::Slice(_) => 23,
        Kind::Struct(_) => KIND_STRUCT,
        _ => panic!("{ty} has no descriptor"),
    }
}

/// The declaration of `T`, if the type is `T` or `*T`.
fn declaration(ty: Type) -> Option<TypeName> {
    let base = if let Kind::Pointer(elem) = ty.kind() { elem } else { ty };
    base.as_named().map(|named| named.origin)
}

/// The import path of the package that declares `T`, if the type is `T` or `*T` and `T` is not predeclared.
fn declaring_package(ty: Type) -> Option<Symbol> {
    match ty.kind() {
        Kind::Basic(Basic::UnsafePointer) => Some(sym!("unsafe")),
        _ => (declaration(ty).map(TypeName::package))
            .filter(|&package| package != gantry_types::Package::universe())
            .map(|package| package.path()),
    }
}

/// The one package that emits the descriptor, if there is one.
fn owner(ty: Type) -> Option<Symbol> {
    declaration(ty).filter(|name| name.type_params().is_empty() && name.local_scope().is_none())?;
    declaring_package(ty)
}

fn push_varint(data: &mut Data, mut value: usize) {
    while value >= 0x80 {
        data.push(&[value as u8 | 0x80]);
        value >>= 7;
    }
    data.push(&[value as u8]);
}

impl Statics {
    pub fn descriptor(&mut self, ty: Type) -> Symbol {
        *self.descriptors.entry(ty).or_insert_with(|| {
            let symbol = descriptor_symbol(ty);
            if owner(ty).is_none() {
                self.unwritten.push((ty, symbol));
            }
            symbol
        })
    }

    pub fn define_declared_type(&mut self, ty: Type) {
        let has_values = ty.as_interface().is_none_or(Interface::is_basic);
        if has_values && owner(ty) == Some(self.package) && ty.as_named().is_some_and(|ty| ty.origin.name() != "_") {
            for ty in [ty, Type::pointer(ty)] {
                let symbol = self.descriptor(ty);
                self.unwritten.push((ty, symbol));
            }
        }
    }

    pub(super) fn write_descriptors(&mut self) {
        while let Some((ty, symbol)) = self.unwritten.pop() {
            if self.claimed.insert(symbol) {
                self.write_descriptor(ty, symbol);
            }
        }
    }

    fn write_descriptor(&mut self, ty: Type, symbol: Symbol) {
        let string = ty.reflect_string();
        let methods = if ty.is_interface() { &[] } else { ty.method_set() };
        let is_uncommon = ty.has_name() || !methods.is_empty();
        let header = self.describe(ty, &string, is_uncommon);
        let has_pointer_type = header.pointer_to_this.is_some();
        let mut data = self.header(ty, header);
        let mut structure = Vec::from_iter(data.relocs.last().copied().filter(|_| has_pointer_type));
        let gap = if is_uncommon { UNCOMMON_SIZE } else { 0 };
        let tail = self.write_kind(&mut data, ty, symbol, gap);
        let package = declaring_package(ty);
        if is_uncommon {
            data.push_offset(package.map(|path| self.plain_name(path)));
            let exported = methods.iter().take_while(|method| method.name.is_exported()).count();
            data.push(&(methods.len() as u16).to_le_bytes());
            data.push(&(exported as u16).to_le_bytes());
            data.push_word(UNCOMMON_SIZE + tail.len());
        }
        let start = data.len() as u32;
        data.relocs
            .extend(tail.relocs.iter().map(|reloc| gantry_object::Reloc { offset: start + reloc.offset, ..*reloc }));
        data.push(&tail.bytes);
        if !ty.is_interface() {
            structure.extend(&data.relocs[data.relocs.len() - tail.relocs.len()..]);
        }
        for method in methods {
            data.push_offset(self.method_name(method.name, package));
            data.push_offset(self.descriptor(method.ty));
            data.push_offset(self.method_for_interface(ty, method.name));
            data.push_offset(self.method_for_value(ty, method.name));
            if let Some(meta) = &mut self.meta {
                let roles = [Role::Description, Role::Description, Role::Interface, Role::Direct];
                note_slot(meta, (symbol, &data.relocs), ty, (method.name, method.ty), &roles);
            }
        }
        let linkage = if owner(ty).is_some() { Linkage::Unique } else { Linkage::Mergeable };
        let is_linked = !ty.has_name() && !ty.is_interface();
        // Reflection finds the pointer to a defined type through that type, and any other by its string.
        let is_found_by_string = is_linked && declaration(ty).is_none();
        if let Some(meta) = &mut self.meta {
            note_interface(meta, symbol, ty);
            note_structure(meta, symbol, &structure);
            // The runtime builds a mask from the fields, and looks through a key for what cannot be hashed.
            if is_found_by_string && is_uncommon || has_mask_on_demand(ty) {
                note_conversion(meta, symbol, ty);
            }
            if let Kind::Map(key, _) = ty.under()
                && matches!(key.under(), Kind::Struct(_) | Kind::Array(..))
            {
                note_conversion(meta, symbol, key);
            }
        }
        let kind = if is_linked { AtomKind::TypeLink(string.into()) } else { AtomKind::Constant };
        self.define(symbol, linkage, kind, data.len(), WORD, data);
    }

    fn describe(&mut self, ty: Type, string: &str, is_uncommon: bool) -> Header {
        let plan = ty.is_comparable().then(|| Plan::of(ty));
        // `T` and `*T` share one name.
        let extra_star = !string.starts_with('*');
        let flags = [
            (is_uncommon, FLAG_UNCOMMON),
            (extra_star, FLAG_EXTRA_STAR),
            (ty.has_name(), FLAG_NAMED),
            (plan.as_ref().is_some_and(|plan| plan.is_memory(ty.size())), FLAG_REGULAR_MEMORY),
            (ty.is_direct_interface(), FLAG_DIRECT_INTERFACE),
        ];
        let text = [if extra_star { "*" } else { "" }, string].concat();
        let exported = declaration(ty).is_some_and(|declared| is_exported(&declared.name()));
        let may_gain_methods = matches!(ty.kind(), Kind::Struct(fields) if fields.iter().any(|field| field.embedded));
        Header {
            kind: kind_number(ty),
            flags: flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
            hash: ty.runtime_hash(),
            equal: plan.map(|plan| self.equal_function(&plan)).map(|code| self.func_value(code)),
            name: Some(self.name(NameData { text: &text, exported, ..NameData::default() })),
            pointer_to_this: (ty.as_named().is_some() || may_gain_methods).then(|| self.descriptor(Type::pointer(ty))),
        }
    }

    pub(super) fn header(&mut self, ty: Type, header: Header) -> Data {
        let mut data = Data { bytes: Vec::with_capacity(128), relocs: Vec::with_capacity(8) };
        data.push_word(ty.size());
        data.push_word(ty.ptrdata());
        data.push(&header.hash.to_le_bytes());
        let flags = header.flags | if has_mask_on_demand(ty) { FLAG_MASK_ON_DEMAND } else { 0 };
        data.push(&[flags, ty.align() as u8, ty.align() as u8, header.kind]);
        data.push_pointer(header.equal);
        data.push_pointer(self.collector_data(ty));
        data.push_offset(header.name);
        data.push_offset(header.pointer_to_this);
        data
    }

    /// Appends the fields of the type's kind. Returns the list that follows them after `gap` bytes.
    fn write_kind(&mut self, data: &mut Data, ty: Type, symbol: Symbol, gap: u64) -> Data {
        let mut list_header = |statics: &mut Statics, package: Option<Symbol>, len: usize| {
            data.push_pointer(package.map(|path| statics.plain_name(path)));
            if len != 0 {
                data.relocate(data.len(), RelocKind::Absolute64, symbol, (data.len() + 3 * WORD + gap) as i64);
            }
            [0, len as u64, len as u64].into_iter().for_each(|word| data.push_word(word));
        };
        match ty.under() {
            Kind::Struct(fields) => {
                list_header(self, fields.iter().find_map(|field| field.name.package), fields.len());
                return self.fields(fields, ty.field_offsets());
            }
            Kind::Interface(interface) => {
                list_header(self, declaring_package(ty), interface.methods.len());
                return self.interface_methods(interface, declaring_package(ty));
            }
            Kind::Func(signature) => return self.signature(data, signature),
            Kind::Pointer(elem) | Kind::Slice(elem) => data.push_pointer(self.descriptor(elem)),
            Kind::Array(elem, len) => {
                data.push_pointer(self.descriptor(elem));
                data.push_pointer(self.descriptor(Type::slice(elem)));
                data.push_word(len);
            }
            Kind::Chan(direction, elem) => {
                // The checker sees to all but instances.
                if elem.size() > u16::MAX.into() {
                    gantry_base::limit::exceed("channel element type too large (>64kB)".to_string());
                }
                data.push_pointer(self.descriptor(elem));
                data.push_word(match direction {
                    ChanDir::Recv => 1,
                    ChanDir::Send => 2,
                    ChanDir::Both => 3,
                });
            }
            Kind::Map(key, elem) => self.write_map_type(data, key, elem),
            _ => {}
        }
        Data::default()
    }

    fn fields(&mut self, fields: &[Field], offsets: &[u64]) -> Data {
        let mut list = Data::default();
        for (&Field { name, ty, embedded, tag }, &offset) in fields.iter().zip(offsets) {
            let exported = name.is_exported();
            list.push_pointer(self.name(NameData { text: &name.symbol, exported, embedded, tag, package: None }));
            list.push_pointer(self.descriptor(ty));
            list.push_word(offset);
        }
        list
    }

    fn interface_methods(&mut self, interface: Interface, package: Option<Symbol>) -> Data {
        let mut list = Data::default();
        for method in interface.methods {
            list.push_offset(self.method_name(method.name, package));
            list.push_offset(self.descriptor(method.ty));
        }
        list
    }

    fn signature(&mut self, data: &mut Data, signature: Signature) -> Data {
        data.push(&(signature.params.len() as u16).to_le_bytes());
        data.push(&(signature.results.len() as u16 | if signature.variadic { VARIADIC } else { 0 }).to_le_bytes());
        data.push(&[0; 4]);
        let mut list = Data::default();
        for &ty in signature.params.iter().chain(signature.results) {
            list.push_pointer(self.descriptor(ty));
        }
        list
    }

    pub(super) fn plain_name(&mut self, text: Symbol) -> Symbol {
        self.name(NameData { text: &text, ..NameData::default() })
    }

    /// An unexported name says its package only if that is not the type's.
    fn method_name(&mut self, name: Name, type_package: Option<Symbol>) -> Symbol {
        let package = name.package.filter(|&package| Some(package) != type_package);
        self.name(NameData { text: &name.symbol, exported: name.is_exported(), package, ..NameData::default() })
    }

    fn name(&mut self, NameData { text, exported, embedded, tag, package }: NameData) -> Symbol {
        let flags = [
            (exported, NAME_EXPORTED),
            (!tag.is_empty(), NAME_HAS_TAG),
            (package.is_some(), NAME_HAS_PACKAGE),
            (embedded, NAME_EMBEDDED),
        ];
        let flags: u8 = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum();
        let symbol = match flags {
            0 => content_name("type:.name.", text.as_bytes()),
            NAME_EXPORTED => content_name("type:.Name.", text.as_bytes()),
            _ => format!("type:.name.x{}", Digest::of(&(flags, text, tag, package.map(Symbol::as_str)))).into(),
        };
        self.shared(symbol, 1, |statics| {
            let mut data = Data::from_bytes([flags]);
            push_varint(&mut data, text.len());
            data.push(text.as_bytes());
            if !tag.is_empty() {
                push_varint(&mut data, tag.len());
                data.push(tag);
            }
            if let Some(package) = package {
                data.push_offset(statics.plain_name(package));
            }
            data
        })
    }
}
