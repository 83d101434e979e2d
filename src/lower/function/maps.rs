//! Maps, in the layout of `internal/runtime/maps`.

use gantry_contract::Routine::{self, *};
use gantry_contract::constant::{
    MAP_EMPTY_CONTROL_WORD, MAP_GROUP_SLOTS, MAP_MAX_ELEM_BYTES, MAP_MAX_KEY_BYTES, ZEROS_BYTES,
};
use gantry_contract::layout::{iterator, map};
use gantry_lir::{Compare, Scalar};
use gantry_ssa::{Placement, Value};
use gantry_types::{Kind, Type};

use super::Lowering;
use super::value::Lowered;
use crate::abi::{WORD, stand_in};
use crate::emit::{Operand, Operands};
use crate::equality::Plan;
use crate::statics::group_of;

/// Which of the runtime's variants serves a map. All but the last three take the key by value.
#[derive(Clone, Copy)]
enum Variant {
    Bits32,
    Bits64,
    Pointer,
    String,
    /// Several words, of which every bit counts.
    Record,
    Interface,
    General,
}

/// A routine for each [`Variant`], and the same under the race detector.
type Family = [[Routine; 7]; 2];

const LOOKUPS: Family = [
    [Lookup32, Lookup64, Lookup64, LookupString, LookupRecord, LookupBoxed, Lookup],
    [WatchedLookup32, WatchedLookup64, WatchedLookup64, WatchedLookupString, Lookup, Lookup, Lookup],
];
const ASSIGNMENTS: Family = [
    [Assign32, Assign64, AssignPointer, AssignString, AssignRecord, AssignBoxed, Assign],
    [WatchedAssign32, WatchedAssign64, WatchedAssignPointer, WatchedAssignString, Assign, Assign, Assign],
];
const DELETIONS: Family = [
    [Delete32, Delete64, Delete64, DeleteString, Delete, Delete, Delete],
    [WatchedDelete32, WatchedDelete64, WatchedDelete64, WatchedDeleteString, Delete, Delete, Delete],
];

fn key_and_elem(map: Type) -> (Type, Type) {
    let Kind::Map(key, elem) = map.under() else { panic!("{map} is not a map") };
    (key, elem)
}

impl Lowering<'_> {
    pub(super) fn make_map(&mut self, ty: Type, hint: Value, placement: Placement) -> Operand {
        let hint = self.index(hint);
        let fits_one_group = self.b.compare_with(Compare::SignedLe, hint, MAP_GROUP_SLOTS);
        let room = match (placement, fits_one_group) {
            (Placement::Stack, Operand::TRUE) => {
                let map = self.map_in_frame(ty, fits_one_group);
                let seed = self.b.call_for_value(Random, &[]);
                self.b.store(map, map::SEED, seed);
                return map;
            }
            (Placement::Stack, _) => self.map_in_frame(ty, fits_one_group),
            (_, Operand::TRUE) => return self.b.call_for_value(MakeSmallMap, &[]),
            _ => Operand::NIL,
        };
        let descriptor = self.descriptor(ty);
        self.b.call_for_value(MakeMap, &[descriptor, hint, room])
    }

    /// An empty map without a seed. If the condition holds, its one group is in the frame too.
    fn map_in_frame(&mut self, ty: Type, has_group: Operand) -> Operand {
        let header = stand_in(&map::LAYOUT);
        let map = self.slot(header);
        self.zero_out(map, header);
        if has_group != Operand::FALSE {
            let group = self.empty_group(ty);
            let directory = self.b.select(has_group, group, Operand::NIL);
            self.b.store(map, map::DIRECTORY, directory);
        }
        map
    }

    fn empty_group(&mut self, map: Type) -> Operand {
        let (key, elem) = key_and_elem(map);
        let ty = group_of(key, elem);
        let group = self.slot(ty);
        self.reset(group, ty);
        self.zero_out(group, ty);
        self.b.store(group, 0, Operand::word(MAP_EMPTY_CONTROL_WORD));
        group
    }

    pub(super) fn map_len(&mut self, map: Operand) -> Operand {
        let exists = self.b.is_nonzero(map);
        self.b.unless(exists, false, &[Operand::word(0)], |b| smallvec::smallvec![b.load(Scalar::I64, map, map::USED)])
            [0]
    }

    fn variant(&self, map: Value) -> Variant {
        let (key, elem) = key_and_elem(self.type_of(map));
        match key.size() {
            _ if elem.size() > MAP_MAX_ELEM_BYTES => Variant::General,
            _ if key.is_string() => Variant::String,
            _ if key.is_interface() => Variant::Interface,
            size if !Plan::of(key).is_memory(size) => Variant::General,
            4 => Variant::Bits32,
            8 if key.has_pointers() => Variant::Pointer,
            8 => Variant::Bits64,
            size @ 16..=MAP_MAX_KEY_BYTES if size.is_multiple_of(WORD) => Variant::Record,
            _ => Variant::General,
        }
    }

    /// A key of several parts, such as two `int32`, goes as the one integer that has its bytes.
    fn key_bits(&mut self, key: Value, scalar: Scalar) -> Operand {
        match &self.values[key] {
            Lowered::Flat(scalars) if scalars.len() == 1 => scalars[0],
            _ => {
                let address = self.address_of(key);
                self.b.load(scalar, address, 0)
            }
        }
    }

    fn call_with_key(&mut self, family: Family, map: Value, key: Value) -> Operands {
        let variant = self.variant(map);
        let mut args = vec![self.descriptor(self.type_of(map)), self.scalar(map)];
        match variant {
            Variant::Record | Variant::Interface | Variant::General => args.push(self.address_of(key)),
            Variant::Bits32 => args.push(self.key_bits(key, Scalar::I32)),
            Variant::Bits64 => args.push(self.key_bits(key, Scalar::I64)),
            Variant::Pointer => args.push(self.key_bits(key, Scalar::Ptr)),
            Variant::String => args.extend(self.scalars(key)),
        }
        self.b.call(family[usize::from(self.has_races())][variant as usize], &args)
    }

    pub(super) fn map_lookup(&mut self, map: Value, key: Value, comma_ok: bool) -> Lowered {
        let (_, elem) = key_and_elem(self.type_of(map));
        let is_large = elem.size() > ZEROS_BYTES;
        let found = self.call_with_key(LOOKUPS, map, key);
        let mut address = found[0];
        if is_large {
            let zero = self.zero_memory(elem);
            address = self.b.select(found[1], address, zero);
        }
        let value = self.read(address, elem);
        if comma_ok { Lowered::tuple([value, found[1].into()]) } else { value }
    }

    pub(super) fn map_entry(&mut self, map: Value, key: Value) -> Operand {
        self.call_with_key(ASSIGNMENTS, map, key)[0]
    }

    pub(super) fn map_delete(&mut self, map: Value, key: Value) {
        self.call_with_key(DELETIONS, map, key);
    }

    pub(super) fn map_clear(&mut self, map: Value) {
        let descriptor = self.descriptor(self.type_of(map));
        self.call_for_effect(ClearMap, &[descriptor, self.scalar(map)]);
    }

    pub(super) fn map_iterate(&mut self, map: Value) -> Operand {
        let state = stand_in(&iterator::LAYOUT);
        let (slot, descriptor) = (self.slot(state), self.descriptor(self.type_of(map)));
        self.zero_out(slot, state);
        self.call_for_effect(StartIterator, &[slot, descriptor, self.scalar(map)]);
        slot
    }

    pub(super) fn map_next(&mut self, iterator: Value) -> Lowered {
        let iterator = self.scalar(iterator);
        let advance = if self.has_races() { WatchedAdvanceIterator } else { AdvanceIterator };
        self.call_for_effect(advance, &[iterator]);
        let [key, elem] = [iterator::KEY, iterator::ELEM].map(|offset| self.b.load(Scalar::Ptr, iterator, offset));
        Lowered::tuple([self.b.is_nonzero(key), key, elem].map(Lowered::from))
    }
}
