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
        let release = self.release;
        data.at(map_type::KEY.of(release)).push_pointer(self.descriptor(key));
        data.at(map_type::ELEM.of(release)).push_pointer(self.descriptor(elem));
        data.at(map_type::GROUP.of(release)).push_pointer(self.layout_symbol(group));
        let hasher = self.hash_function(key);
        data.at(map_type::HASHER.of(release)).push_pointer(self.func_value(hasher));
        let flags = [
            (contains(key, has_distinct_equals), MAP_NEEDS_KEY_UPDATE),
            (contains(key, Type::is_interface), MAP_HASH_MIGHT_PANIC),
            (key.size() > MAP_MAX_KEY_BYTES, MAP_INDIRECT_KEY),
            (elem.size() > MAP_MAX_ELEM_BYTES, MAP_INDIRECT_ELEM),
        ];
        let (entries_at, elem_at) = (group.field_offset(1), entry.field_offset(1));
        for (field, value) in [
            (map_type::GROUP_SIZE, group.size()),
            (map_type::SLOT_SIZE, entry.size()),
            (map_type::KEYS, entries_at),
            (map_type::KEY_STRIDE, entry.size()),
            (map_type::ELEMS, entries_at + elem_at),
            (map_type::ELEM_STRIDE, entry.size()),
            (map_type::ELEM_OFFSET, elem_at),
            (map_type::FLAGS, flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum()),
        ] {
            if let Some(offset) = field.get(release) {
                data.at(offset).push_word(value);
            }
        }
    }
}
