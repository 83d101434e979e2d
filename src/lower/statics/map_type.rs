//! The part of a descriptor that is particular to maps.

use gantry_types::{Kind, Type};

use super::{Data, Statics};
use crate::abi::record;

/// A larger key or element is stored through a pointer.
pub const MAX_INLINE_ENTRY: u64 = 128;
const GROUP_SLOTS: u64 = 8;

const NEEDS_KEY_UPDATE: u64 = 1 << 0;
const HASH_MIGHT_PANIC: u64 = 1 << 1;
const INDIRECT_KEY: u64 = 1 << 2;
const INDIRECT_ELEM: u64 = 1 << 3;

fn is_indirect(ty: Type) -> bool {
    ty.size() > MAX_INLINE_ENTRY
}

fn entry_of(key: Type, elem: Type) -> Type {
    record([key, elem].map(|ty| if is_indirect(ty) { Type::pointer(ty) } else { ty }))
}

/// A control word and eight entries.
pub fn group_of(key: Type, elem: Type) -> Type {
    record([Type::uint64(), Type::array(entry_of(key, elem), GROUP_SLOTS)])
}

fn contains(ty: Type, is_wanted: fn(Type) -> bool) -> bool {
    match ty.under() {
        Kind::Struct(fields) => fields.iter().any(|field| contains(field.ty, is_wanted)),
        Kind::Array(elem, _) => contains(elem, is_wanted),
        _ => is_wanted(ty),
    }
}

/// Whether equal values may differ, as 0 and -0 do, or may keep different memory alive.
fn has_distinct_equals(ty: Type) -> bool {
    ty.is_float() || ty.is_complex() || ty.is_string() || ty.is_interface()
}

impl Statics {
    pub(super) fn write_map_type(&mut self, data: &mut Data, key: Type, elem: Type) {
        let (entry, group) = (entry_of(key, elem), group_of(key, elem));
        data.push_pointer(self.descriptor(key));
        data.push_pointer(self.descriptor(elem));
        data.push_pointer(self.layout_symbol(group));
        let hasher = self.hash_function(key);
        data.push_pointer(self.func_value(hasher));
        data.push_word(group.size());
        data.push_word(entry.size());
        data.push_word(entry.field_offset(1));
        let flags = [
            (contains(key, has_distinct_equals), NEEDS_KEY_UPDATE),
            (contains(key, Type::is_interface), HASH_MIGHT_PANIC),
            (is_indirect(key), INDIRECT_KEY),
            (is_indirect(elem), INDIRECT_ELEM),
        ];
        data.push_word(flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum());
    }
}
