//! Maps, in the layout of `internal/runtime/maps`.

use gantry_base::{Symbol, sym};
use gantry_lir::{Compare, Scalar};
use gantry_ssa::{Placement, Value};
use gantry_types::{Kind, Type};

use super::Lowering;
use super::interfaces::RUNTIME_ZERO_BYTES;
use super::value::Lowered;
use crate::abi::{WORD, record};
use crate::emit::{Operand, Operands};
use crate::equality::Plan;
use crate::statics::{MAX_INLINE_ENTRY, group_of};

/// A map with no more entries has one group and no tables.
const SMALL_MAP: u64 = 8;
const EMPTY_CONTROL_WORD: u64 = 0x8080_8080_8080_8080;

const MAP_USED: u64 = 0;
const MAP_SEED: u64 = 8;
const MAP_DIRECTORY: u64 = 16;

/// A type with one word for each letter, which is `p` for a pointer.
fn words(pattern: &str) -> Type {
    record(pattern.chars().map(|word| if word == 'p' { Type::unsafe_pointer() } else { Type::uintptr() }))
}

/// `maps.Map`
fn map_header() -> Type {
    words("..p...")
}

/// `maps.Iter`, which starts with the pointers to the key and the element.
fn iterator() -> Type {
    words("pppp.....pp.")
}

/// Which of the runtime's variants serves a map. All but the last take the key by value.
#[derive(Clone, Copy)]
enum Variant {
    Bits32,
    Bits64,
    Pointer,
    String,
    General,
}

fn key_and_elem(map: Type) -> (Type, Type) {
    let Kind::Map(key, elem) = map.under() else { panic!("{map} is not a map") };
    (key, elem)
}

impl Lowering<'_> {
    pub(super) fn make_map(&mut self, ty: Type, hint: Value, placement: Placement) -> Operand {
        let hint = self.index(hint);
        let is_small = self.b.compare_with(Compare::SignedLe, hint, SMALL_MAP);
        let mut map = Operand::NIL;
        if placement == Placement::Stack {
            map = self.slot(map_header());
            self.zero_out(map, map_header());
            if is_small != Operand::FALSE {
                let (key, elem) = key_and_elem(ty);
                let group = self.slot(group_of(key, elem));
                self.reset(group, group_of(key, elem));
                self.zero_out(group, group_of(key, elem));
                self.b.store(group, 0, Operand::word(EMPTY_CONTROL_WORD));
                let directory = self.b.select(is_small, group, Operand::NIL);
                self.b.store(map, MAP_DIRECTORY, directory);
            }
        }
        match (is_small, map) {
            (Operand::TRUE, Operand::NIL) => self.b.call_for_pointer(runtime!("makemap_small"), &[]),
            (Operand::TRUE, _) => {
                let seed = self.b.call(runtime!("rand"), &[], &[Scalar::I64])[0];
                self.b.store(map, MAP_SEED, seed);
                map
            }
            _ => {
                let descriptor = self.descriptor(ty);
                self.b.call_for_pointer(runtime!("makemap"), &[descriptor, hint, map])
            }
        }
    }

    pub(super) fn map_len(&mut self, map: Operand) -> Operand {
        let exists = self.b.is_nonzero(map);
        self.b.unless(exists, false, &[Operand::word(0)], |b| smallvec::smallvec![b.load(Scalar::I64, map, MAP_USED)])
            [0]
    }

    fn variant(&self, map: Value) -> Variant {
        let (key, elem) = key_and_elem(self.type_of(map));
        match key.size() {
            _ if elem.size() > MAX_INLINE_ENTRY => Variant::General,
            _ if key.is_string() => Variant::String,
            size @ (4 | 8) if !Plan::of(key).is_memory(size) => Variant::General,
            4 => Variant::Bits32,
            8 if key.has_pointers() => Variant::Pointer,
            8 => Variant::Bits64,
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

    /// Calls the member of a family, given in the order of [`Variant`], that serves the map.
    fn call_with_key(&mut self, family: [Symbol; 5], map: Value, key: Value, results: &[Scalar]) -> Operands {
        let variant = self.variant(map);
        let mut args = vec![self.descriptor(self.type_of(map)), self.scalar(map)];
        match variant {
            Variant::General => args.push(self.address_of(key)),
            Variant::Bits32 => args.push(self.key_bits(key, Scalar::I32)),
            Variant::Bits64 => args.push(self.key_bits(key, Scalar::I64)),
            Variant::Pointer => args.push(self.key_bits(key, Scalar::Ptr)),
            Variant::String => args.extend(self.scalars(key)),
        }
        self.b.call(family[variant as usize], &args, results)
    }

    pub(super) fn map_lookup(&mut self, map: Value, key: Value, comma_ok: bool) -> Lowered {
        let (_, elem) = key_and_elem(self.type_of(map));
        let is_large = elem.size() > RUNTIME_ZERO_BYTES;
        let (bits, string) = (sym!("internal/runtime/maps.Lookup64"), sym!("internal/runtime/maps.LookupString"));
        let family = [sym!("internal/runtime/maps.Lookup32"), bits, bits, string, runtime!("mapaccess2")];
        let found = self.call_with_key(family, map, key, &[Scalar::Ptr, Scalar::I8]);
        let mut address = found[0];
        if is_large {
            let zero = self.zero_memory(elem);
            address = self.b.select(found[1], address, zero);
        }
        let value = self.read(address, elem);
        if comma_ok { Lowered::tuple([value, found[1].into()]) } else { value }
    }

    pub(super) fn map_entry(&mut self, map: Value, key: Value) -> Operand {
        let family = [
            runtime!("mapassign_fast32"),
            runtime!("mapassign_fast64"),
            runtime!("mapassign_fast64ptr"),
            runtime!("mapassign_faststr"),
            runtime!("mapassign"),
        ];
        let entry = self.call_with_key(family, map, key, &[Scalar::Ptr])[0];
        self.b.assume_non_nil(entry)
    }

    pub(super) fn map_delete(&mut self, map: Value, key: Value) {
        let fast64 = runtime!("mapdelete_fast64");
        let family =
            [runtime!("mapdelete_fast32"), fast64, fast64, runtime!("mapdelete_faststr"), runtime!("mapdelete")];
        self.call_with_key(family, map, key, &[]);
    }

    pub(super) fn map_clear(&mut self, map: Value) {
        let descriptor = self.descriptor(self.type_of(map));
        self.call_for_effect(runtime!("mapclear"), &[descriptor, self.scalar(map)]);
    }

    pub(super) fn map_iterate(&mut self, map: Value) -> Operand {
        let (slot, descriptor) = (self.slot(iterator()), self.descriptor(self.type_of(map)));
        self.zero_out(slot, iterator());
        self.call_for_effect(sym!("internal/runtime/maps.(*Iter).Init"), &[slot, descriptor, self.scalar(map)]);
        slot
    }

    pub(super) fn map_next(&mut self, iterator: Value) -> Lowered {
        let iterator = self.scalar(iterator);
        self.call_for_effect(sym!("internal/runtime/maps.(*Iter).Next"), &[iterator]);
        let [key, elem] = [0, WORD].map(|offset| self.b.load(Scalar::Ptr, iterator, offset));
        Lowered::tuple([self.b.is_nonzero(key), key, elem].map(Lowered::from))
    }
}
