//! The relocations that lld has applied. It lists them only for a program that is to be moved.

use gantry_contract::{Machine, RelocKind};
use gantry_link::placed::Section;
use gantry_link::{Error, Fixup};
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationKind, RelocationTarget};

use crate::failure;

pub fn of(file: &object::File, machine: &Machine) -> Result<Vec<Fixup>, Error> {
    let mut fixups = Vec::new();
    for section in Section::ALL {
        for (place, relocation) in file.section_by_name(section.name()).iter().flat_map(|linked| linked.relocations()) {
            let is = |kind| relocation.flags() == RelocationFlags::Elf { r_type: machine.relocation_type(kind) };
            let kind = match relocation.kind() {
                RelocationKind::None => continue,
                RelocationKind::Relative | RelocationKind::PltRelative if relocation.size() == 32 => {
                    RelocKind::Relative32
                }
                _ if section != Section::Text && is(RelocKind::Absolute64) => RelocKind::Absolute64,
                _ if section != Section::Text && is(RelocKind::Absolute32) => RelocKind::Absolute32,
                _ => return Err(Error::Generate(format!("{:?} at {place:#x} is not movable", relocation.flags()))),
            };
            let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
            fixups.push(Fixup { place, kind, target: file.symbol_by_index(symbol).map_err(failure)?.address() });
        }
    }
    Ok(fixups)
}
