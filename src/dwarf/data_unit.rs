//! The unit of a package's types, constants and variables.

use bytemuck::cast_slice;
use gantry_contract::constant::TypeKind;
use gantry_object::NameKey;
use gantry_object::variables::type_key;
use gimli::constants::*;

use crate::abbreviations::Abbreviation;
use crate::atom::{Encoded, Place, TypeEntry, TypeReference, UnitName};
use crate::{Contribution, Program, Section};

impl Contribution {
    fn begin_data_unit(&mut self, name: UnitName<'_>) -> usize {
        let length = self.info().begin_unit(Abbreviation::DataUnit);
        self.info().string(name.producer).string(name.path).string(name.package_name);
        length
    }

    /// Of a package that an earlier link has described, only the variables that this one places are written.
    pub(crate) fn data_unit(&mut self, encoded: &Encoded<'_>, is_described: bool, program: &Program<'_>) {
        let placed = |&(symbol, ty): &(_, u64)| Some((symbol, ty, (program.addresses)(NameKey::of(symbol))?));
        let mut globals: Vec<(&str, u64, u64)> = encoded.globals.iter().filter_map(placed).collect();
        if is_described {
            globals.retain(|(.., address)| program.new_variables.iter().any(|range| range.contains(address)));
            if globals.is_empty() {
                return;
            }
        }
        let length = self.begin_data_unit(encoded.unit);
        if !is_described {
            self.copy_types(encoded, program);
        }
        for (symbol, ty, address) in globals {
            let before = self.lengths();
            self.info().entry(Abbreviation::Global).string(symbol);
            self.refer_to_type(ty);
            self.info().raw(&[9, DW_OP_addr.0]).u64(address);
            self.atoms.push((address, self.since(before)));
        }
        self.info().end_children().end_length(length);
    }

    fn copy_types(&mut self, encoded: &Encoded<'_>, program: &Program<'_>) {
        let info = &mut self.sections[Section::Info as usize];
        let start = info.len() as u32;
        info.raw(encoded.entries);
        for &place in cast_slice::<u8, Place>(encoded.own_references) {
            let place = start + u32::from_le_bytes(place);
            info.add_to_u32(place as usize, start);
            self.offsets.push((place, Section::Info));
        }
        let foreign = cast_slice::<u8, TypeReference>(encoded.foreign_references).iter();
        self.wanted_types.extend(foreign.map(|&wanted| TypeReference { place: start + wanted.place, ..wanted }));
        for &TypeEntry { key, descriptor, offset } in cast_slice(encoded.types) {
            self.types.push((key, start + offset));
            if let Some((address, first)) = (program.addresses)(descriptor).zip(program.descriptors_start) {
                info.set_descriptor((start + offset) as usize, address - first);
            }
        }
    }

    /// Ties descriptors to types that an earlier link described when they had none. Each is given by its link string
    /// and by its distance from the start of the descriptors.
    pub fn of_descriptors(descriptors: &[(&str, u64)]) -> Contribution {
        let mut out = Contribution::default();
        let length = out.begin_data_unit(UnitName { producer: "", path: "", package_name: "" });
        for &(name, distance) in descriptors {
            let entry = out.info().len();
            out.info()
                .begin_type(Abbreviation::Named, name.as_bytes(), TypeKind::Invalid)
                .set_descriptor(entry, distance);
            out.refer_to_type(type_key(name));
        }
        out.info().end_children().end_length(length);
        out
    }
}
