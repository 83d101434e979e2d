//! Type descriptors, in the layout of `internal/abi`.

use gantry_base::{Digest, Symbol, sym};
use gantry_contract::constant::*;
use gantry_contract::layout::{
    array_type, chan_type, descriptor, func_type, interface_method, interface_type, method, pointer_type, slice_type,
    struct_field, struct_type, uncommon,
};
use gantry_contract::symbol::Shared;
use gantry_object::{AtomKind, Linkage, RelocKind};
use gantry_plan::Role;
use gantry_types::{Basic, ChanDir, Field, Interface, Kind, Name, Signature, Type, TypeName, is_exported};

use super::layout::has_mask_on_demand;
use super::{Data, Statics};
use crate::abi::WORD;
use crate::equality::Plan;
use crate::meta::{descriptor_symbol, note_conversion, note_interface, note_slot, note_structure};

/// The fields of `abi.Type` that do not follow from a type's layout.
#[derive(Default)]
pub struct Common {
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

fn kind_of(ty: Type) -> TypeKind {
    match ty.under() {
        Kind::Basic(Basic::Bool) => TypeKind::Bool,
        Kind::Basic(Basic::Int) => TypeKind::Int,
        Kind::Basic(Basic::Int8) => TypeKind::Int8,
        Kind::Basic(Basic::Int16) => TypeKind::Int16,
        Kind::Basic(Basic::Int32) => TypeKind::Int32,
        Kind::Basic(Basic::Int64) => TypeKind::Int64,
        Kind::Basic(Basic::Uint) => TypeKind::Uint,
        Kind::Basic(Basic::Uint8) => TypeKind::Uint8,
        Kind::Basic(Basic::Uint16) => TypeKind::Uint16,
        Kind::Basic(Basic::Uint32) => TypeKind::Uint32,
        Kind::Basic(Basic::Uint64) => TypeKind::Uint64,
        Kind::Basic(Basic::Uintptr) => TypeKind::Uintptr,
        Kind::Basic(Basic::Float32) => TypeKind::Float32,
        Kind::Basic(Basic::Float64) => TypeKind::Float64,
        Kind::Basic(Basic::Complex64) => TypeKind::Complex64,
        Kind::Basic(Basic::Complex128) => TypeKind::Complex128,
        Kind::Basic(Basic::String) => TypeKind::String,
        Kind::Basic(Basic::UnsafePointer) => TypeKind::UnsafePointer,
        Kind::Array(..) => TypeKind::Array,
        Kind::Chan(..) => TypeKind::Chan,
        Kind::Func(..) => TypeKind::Func,
        Kind::Interface(..) => TypeKind::Interface,
        Kind::Map(..) => TypeKind::Map,
        Kind::Pointer(..) => TypeKind::Pointer,
        Kind::Slice(..) => TypeKind::Slice,
        Kind::Struct(..) => TypeKind::Struct,
        _ => panic!("{ty} has no descriptor"),
    }
}

/// The import path of the package that declares `T`, if the type is `T` or `*T` and `T` is not predeclared.
fn declaring_package(ty: Type) -> Option<Symbol> {
    match ty.kind() {
        Kind::Basic(Basic::UnsafePointer) => Some(sym!("unsafe")),
        _ => (ty.declaration().map(TypeName::package))
            .filter(|&package| package != gantry_types::Package::universe())
            .map(|package| package.path()),
    }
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
            if ty.home().is_none() {
                self.unwritten.push((ty, symbol));
            }
            symbol
        })
    }

    pub fn define_declared_type(&mut self, ty: Type, is_kept: &mut dyn FnMut(Symbol) -> bool) {
        let has_values = ty.as_interface().is_none_or(Interface::is_basic);
        if has_values
            && ty.home().is_some_and(|home| home.path() == self.package)
            && ty.as_named().is_some_and(|ty| ty.origin.name() != "_")
        {
            for ty in [ty, Type::pointer(ty)] {
                let symbol = self.descriptor(ty);
                self.unwritten.extend((!is_kept(symbol)).then_some((ty, symbol)));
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
        let all_methods = if ty.is_interface() { &[] } else { ty.method_set() };
        let methods = &Vec::from_iter(all_methods.iter().filter(|method| !method.member.is_concealed()).cloned());
        let is_uncommon = ty.has_name() || !methods.is_empty();
        let common = self.describe(ty, &string, is_uncommon);
        let has_pointer_type = common.pointer_to_this.is_some();
        let mut data = self.common(ty, common);
        let mut structure = Vec::from_iter(data.relocs.last().copied().filter(|_| has_pointer_type));
        let gap = if is_uncommon { uncommon::SIZE } else { 0 };
        let tail = self.write_kind(&mut data, ty, symbol, gap);
        let package = declaring_package(ty);
        if is_uncommon {
            let start = data.len();
            let exported = methods.iter().take_while(|method| method.name.is_exported()).count();
            data.at(start + uncommon::PACKAGE).push_offset(package.map(|path| self.plain_name(path)));
            data.at(start + uncommon::METHODS).push(&(methods.len() as u16).to_le_bytes());
            data.at(start + uncommon::EXPORTED).push(&(exported as u16).to_le_bytes());
            data.at(start + uncommon::METHODS_AT).push(&((uncommon::SIZE + tail.len()) as u32).to_le_bytes());
            data.at(start + uncommon::SIZE);
        }
        let start = data.len() as u32;
        data.relocs
            .extend(tail.relocs.iter().map(|reloc| gantry_object::Reloc { offset: start + reloc.offset, ..*reloc }));
        data.push(&tail.bytes);
        if !ty.is_interface() {
            structure.extend(&data.relocs[data.relocs.len() - tail.relocs.len()..]);
        }
        for declared in methods {
            let start = data.len();
            data.at(start + method::NAME).push_offset(self.method_name(declared.name, package));
            data.at(start + method::TYPE).push_offset(self.descriptor(declared.ty));
            data.at(start + method::FOR_INTERFACE).push_offset(self.method_for_interface(ty, declared.name));
            data.at(start + method::FOR_VALUE).push_offset(self.method_for_value(ty, declared.name));
            if let Some(meta) = &mut self.meta {
                let roles = [Role::Outline, Role::Signature, Role::Interface, Role::Direct];
                note_slot(meta, (symbol, &data.relocs), ty, (declared.name, declared.ty), &roles);
            }
        }
        let linkage = if ty.home().is_some() { Linkage::Unique } else { Linkage::Mergeable };
        let is_linked = !ty.has_name() && !ty.is_interface();
        // Reflection finds the pointer to a defined type through that type, and any other by its string.
        let is_found_by_string = is_linked && ty.declaration().is_none();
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

    fn describe(&mut self, ty: Type, string: &str, is_uncommon: bool) -> Common {
        let plan = ty.is_comparable().then(|| Plan::of(ty));
        // `T` and `*T` share one name.
        let extra_star = !string.starts_with('*');
        let flags = [
            (is_uncommon, TYPE_UNCOMMON),
            (extra_star, TYPE_EXTRA_STAR),
            (ty.has_name(), TYPE_NAMED),
            (plan.as_ref().is_some_and(|plan| plan.is_memory(ty.size())), TYPE_REGULAR_MEMORY),
            (ty.is_direct_interface(), TYPE_DIRECT_INTERFACE),
        ];
        let text = [if extra_star { "*" } else { "" }, string].concat();
        let exported = ty.declaration().is_some_and(|declared| is_exported(&declared.name()));
        let may_gain_methods = matches!(ty.kind(), Kind::Struct(fields) if fields.iter().any(|field| field.embedded));
        Common {
            kind: kind_of(ty) as u8,
            flags: flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
            hash: ty.runtime_hash(),
            equal: plan.map(|plan| self.equal_function(&plan)).map(|code| self.func_value(code)),
            name: Some(self.name(NameData { text: &text, exported, ..NameData::default() })),
            pointer_to_this: (ty.as_named().is_some() || may_gain_methods).then(|| self.descriptor(Type::pointer(ty))),
        }
    }

    pub(super) fn common(&mut self, ty: Type, common: Common) -> Data {
        let mut data = Data { bytes: Vec::with_capacity(128), relocs: Vec::with_capacity(8) };
        let flags = common.flags | if has_mask_on_demand(ty) { TYPE_MASK_ON_DEMAND } else { 0 };
        data.at(descriptor::BYTES).push_word(ty.size());
        data.at(descriptor::POINTER_BYTES).push_word(ty.ptrdata());
        data.at(descriptor::HASH).push(&common.hash.to_le_bytes());
        data.at(descriptor::FLAGS).push(&[flags]);
        data.at(descriptor::ALIGN).push(&[ty.align() as u8]);
        data.at(descriptor::FIELD_ALIGN).push(&[ty.align() as u8]);
        data.at(descriptor::KIND).push(&[common.kind]);
        data.at(descriptor::EQUAL).push_pointer(common.equal);
        data.at(descriptor::MASK).push_pointer(self.collector_data(ty));
        data.at(descriptor::NAME).push_offset(common.name);
        data.at(descriptor::POINTER_TO_THIS).push_offset(common.pointer_to_this);
        data
    }

    /// Appends the fields of the type's kind. Returns the list that follows them after `gap` bytes.
    fn write_kind(&mut self, data: &mut Data, ty: Type, symbol: Symbol, gap: u64) -> Data {
        let push_slice = |data: &mut Data, len: usize, list_at: u64| {
            if len != 0 {
                data.relocate(data.len(), RelocKind::Absolute64, symbol, (list_at + gap) as i64);
            }
            [0, len as u64, len as u64].into_iter().for_each(|word| data.push_word(word));
        };
        match ty.under() {
            Kind::Struct(fields) => {
                let package = fields.iter().find_map(|field| field.name.package);
                data.at(struct_type::PACKAGE).push_pointer(package.map(|path| self.plain_name(path)));
                push_slice(data.at(struct_type::FIELDS), fields.len(), struct_type::SIZE);
                return self.fields(fields, ty.field_offsets());
            }
            Kind::Interface(interface) => {
                let package = declaring_package(ty);
                data.at(interface_type::PACKAGE).push_pointer(package.map(|path| self.plain_name(path)));
                push_slice(data.at(interface_type::METHODS), interface.methods.len(), interface_type::SIZE);
                return self.interface_methods(interface, package);
            }
            Kind::Func(signature) => return self.signature(data, signature),
            Kind::Pointer(elem) => data.at(pointer_type::ELEM).push_pointer(self.descriptor(elem)),
            Kind::Slice(elem) => data.at(slice_type::ELEM).push_pointer(self.descriptor(elem)),
            Kind::Array(elem, len) => {
                data.at(array_type::ELEM).push_pointer(self.descriptor(elem));
                data.at(array_type::SLICE).push_pointer(self.descriptor(Type::slice(elem)));
                data.at(array_type::LEN).push_word(len);
            }
            Kind::Chan(direction, elem) => {
                // The checker sees to all but instances.
                if elem.size() > u16::MAX.into() {
                    gantry_base::limit::exceed("channel element type too large (>64kB)".to_string());
                }
                data.at(chan_type::ELEM).push_pointer(self.descriptor(elem));
                data.at(chan_type::DIRECTION).push_word(match direction {
                    ChanDir::Recv => CHAN_RECEIVES,
                    ChanDir::Send => CHAN_SENDS,
                    ChanDir::Both => CHAN_RECEIVES | CHAN_SENDS,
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
            let name = NameData { text: &name.symbol, exported: name.is_exported(), embedded, tag, package: None };
            let start = list.len();
            list.at(start + struct_field::NAME).push_pointer(self.name(name));
            list.at(start + struct_field::TYPE).push_pointer(self.descriptor(ty));
            list.at(start + struct_field::OFFSET).push_word(offset);
        }
        list
    }

    fn interface_methods(&mut self, interface: Interface, package: Option<Symbol>) -> Data {
        let mut list = Data::default();
        for declared in interface.methods {
            let start = list.len();
            list.at(start + interface_method::NAME).push_offset(self.method_name(declared.name, package));
            list.at(start + interface_method::TYPE).push_offset(self.descriptor(declared.ty));
        }
        list
    }

    fn signature(&mut self, data: &mut Data, signature: Signature) -> Data {
        let results = signature.results.len() as u16 | if signature.variadic { VARIADIC } else { 0 };
        data.at(func_type::PARAMS).push(&(signature.params.len() as u16).to_le_bytes());
        data.at(func_type::RESULTS).push(&results.to_le_bytes());
        data.at(func_type::SIZE);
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
            0 | NAME_EXPORTED => Shared::Name { is_exported: exported }.named_by_content(text.as_bytes()),
            _ => {
                let digest = Digest::of(&(flags, text, tag, package.map(Symbol::as_str)));
                Shared::Name { is_exported: false }.named(format_args!("x{digest}"))
            }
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
