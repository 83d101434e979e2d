//! Writes the placed atoms, relocated, and gathers from them what the runtime's tables need.

use std::fs::File;
use std::os::unix::fs::FileExt;

use gantry_base::Map;
use gantry_object::{Class, RelocKind};

use crate::layout::{Layout, Section};
use crate::resolve::{Id, Symbols};
use crate::tables::{Bounds, PcTable, Source, Tables};

/// Atoms are relocated in runs of about this size, which stay in the processor's cache until they are written.
const RUN_BYTES: u64 = 128 << 10;
const TRAP: u8 = 0xcc;

/// An atom's offset in the file is its address less `bias`.
pub fn write_atoms(symbols: &Symbols, layout: &Layout, file: &File, bias: u64) -> std::io::Result<()> {
    let mut runs = Vec::new();
    for section in Section::ALL.into_iter().filter(|section| section.is_in_file()) {
        let same_run = |&a: &Id, &b: &Id| symbols.address(a) / RUN_BYTES == symbols.address(b) / RUN_BYTES;
        runs.extend(layout.atoms(section).chunk_by(same_run).map(|run| (section, run)));
    }
    let write = |&(section, run): &(Section, &[Id])| {
        let (start, padding) = (symbols.address(run[0]), if section == Section::Text { TRAP } else { 0 });
        let mut bytes = Vec::with_capacity(2 * RUN_BYTES as usize);
        for &id in run {
            let ((unit, atom), address) = (symbols.atom(id), symbols.address(id));
            let offset = (address - start) as usize;
            bytes.resize(offset, padding);
            bytes.extend_from_slice(unit.object.bytes(atom));
            bytes.resize(offset + atom.size as usize, padding);
            for reloc in unit.object.relocs(atom) {
                let value = symbols.address(unit.targets[reloc.target as usize]).wrapping_add_signed(reloc.addend);
                relocate(
                    &mut bytes[offset + reloc.offset as usize..],
                    reloc.kind(),
                    value,
                    address + u64::from(reloc.offset),
                );
            }
        }
        file.write_all_at(&bytes, start.wrapping_sub(bias))
    };
    gantry_base::parallel_map(&runs, write).into_iter().collect()
}

/// Stores `value` at the start of `field`, whose address is `place`.
pub fn relocate(field: &mut [u8], kind: RelocKind, value: u64, place: u64) {
    match kind {
        RelocKind::Absolute64 => field[..8].copy_from_slice(&value.to_le_bytes()),
        RelocKind::Absolute32 => field[..4].copy_from_slice(&(value as u32).to_le_bytes()),
        RelocKind::Relative32 => field[..4].copy_from_slice(&(value.wrapping_sub(place) as u32).to_le_bytes()),
    }
}

/// All of the tables but the lists of init tasks.
pub fn tables<'a>(symbols: &Symbols<'a>, layout: &Layout) -> Tables<'a> {
    let mut tables = Tables {
        functions: PcTable::new(layout.range(Section::Text).start),
        bounds: Bounds {
            types: layout.range(Section::Rodata),
            noptrdata: layout.range(Section::NoptrData),
            data: layout.range(Section::Data),
            bss: layout.range(Section::Bss),
            noptrbss: layout.range(Section::NoptrBss),
        },
        ..Tables::default()
    };
    let mut sources: Map<u32, Source> = Map::default();
    for &id in [Section::Text, Section::Rodata, Section::Data, Section::Bss].iter().flat_map(|&part| layout.atoms(part))
    {
        let ((unit, atom), address) = (symbols.atom(id), symbols.address(id));
        let object = &unit.object;
        match atom.class() {
            Class::Code => {
                let source = sources
                    .entry(symbols.definitions[id as usize].unit)
                    .or_insert_with(|| Source::new(object.keys().len(), object.files(), symbols.bases(id)));
                let code = address..address + atom.size;
                tables.functions.add(code, object.function_tables(atom), source, |name| object.name_bytes(name));
            }
            Class::Constant | Class::Outline => {}
            Class::TypeLink => tables.type_links.push((object.detail(atom), address)),
            Class::Itab => tables.itabs.push(address),
            Class::Variable => tables.variables.push((address, object.detail(atom))),
        }
    }
    tables
}
