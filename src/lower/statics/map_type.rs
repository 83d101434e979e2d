//! The part of a descriptor that is particular to maps.

use gantry_contract::constant::*;
use gantry_contract::layout::map_type;
use gantry_types::{Kind, Type};

use super::{Data, Statics};
use crate::abi::record;

fn entry_of(key: Type, elem: Type) -> Type {
    let stored = |ty: Type, most: u64| if ty.size() > most { Type::pointer(ty) } else { ty };
    record([stored(key, MAP_MAX_KEY_BYTES), stored(elem, MAP_MAX_ELEM_BYTES)])
}

/// A control word and eight entries.
pub fn group_of(key: Type, elem: Type) -> Type {
    record([Type::uint64(), Type::array(entry_of(key, elem), MAP_GROUP_SLOTS)])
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
        data.at(map_type::KEY).push_pointer(self.descriptor(key));
        data.at(map_type::ELEM).push_pointer(self.descriptor(elem));
        data.at(map_type::GROUP).push_pointer(self.layout_symbol(group));
        let hasher = self.hash_function(key);
        data.at(map_type::HASHER).push_pointer(self.func_value(hasher));
        data.at(map_type::GROUP_SIZE).push_word(group.size());
        data.at(map_type::SLOT_SIZE).push_word(entry.size());
        data.at(map_type::ELEM_OFFSET).push_word(entry.field_offset(1));
        let flags = [
            (contains(key, has_distinct_equals), MAP_NEEDS_KEY_UPDATE),
            (contains(key, Type::is_interface), MAP_HASH_MIGHT_PANIC),
            (key.size() > MAP_MAX_KEY_BYTES, MAP_INDIRECT_KEY),
            (elem.size() > MAP_MAX_ELEM_BYTES, MAP_INDIRECT_ELEM),
        ];
        data.at(map_type::FLAGS).push_word(flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum());
    }
}
