//! Writes the placed atoms, relocated, and gathers from them what the runtime's tables and the symbol table need.

use std::ops::Range;

use gantry_base::Map;
use gantry_contract::Machine;
use gantry_object::{Class, NameKey, pcdata};

use crate::elf::IMAGE_BASE;
use crate::layout::{Layout, Section};
use crate::output::Draft;
use crate::region::Region;
use crate::resolve::{Id, NO_BASE, Symbols};
use crate::symbol_table::Named;
use crate::tables::{Source, Tables};
use crate::{Error, Fixup};

/// Atoms are relocated in runs of about this size, which stay in the processor's cache until they are written.
const RUN_BYTES: u64 = 128 << 10;

/// Writes every byte of the layout, so that nothing of an earlier overlay stays between atoms.
pub fn write(
    symbols: &Symbols,
    layout: &Layout,
    regions: &mut [Region; 6],
    draft: &Draft,
    machine: &Machine,
) -> Result<(), Error> {
    let mut runs = Vec::new();
    for (section, region) in Section::ALL.into_iter().zip(regions) {
        let Range { mut start, end } = layout.range(section);
        let length = end - IMAGE_BASE - region.offset;
        if !section.is_in_file() {
            region.set_length(length)?;
            continue;
        }
        region.resize(draft, length)?;
        let same_run = |&a: &Id, &b: &Id| symbols.address(a) / RUN_BYTES == symbols.address(b) / RUN_BYTES;
        let mut chunks = layout.atoms(section).chunk_by(same_run).peekable();
        while start < end {
            let atoms = chunks.next().unwrap_or_default();
            let next = chunks.peek().map_or(end, |next| symbols.address(next[0]));
            runs.push((section, atoms, start..next));
            start = next;
        }
    }
    let write = |(section, atoms, range): &(Section, &[Id], Range<u64>)| {
        let padding = if *section == Section::Text { machine.trap } else { 0 };
        let mut bytes = vec![padding; (range.end - range.start) as usize];
        for &id in *atoms {
            let ((unit, atom), address) = (symbols.atom(id), symbols.address(id));
            let (placed, contents) = (&mut bytes[(address - range.start) as usize..], unit.object.bytes(atom));
            placed[..contents.len()].copy_from_slice(contents);
            for reloc in unit.object.relocs(atom) {
                let value = symbols.target_address(unit, reloc.target).wrapping_add_signed(reloc.addend);
                if !reloc.kind().apply(&mut placed[reloc.offset as usize..], value, address + u64::from(reloc.offset)) {
                    let [user, target] = [symbols.name(id), unit.object.name_bytes(reloc.target)];
                    return Err(Error::OutOfReach(
                        [user, target].map(|name| String::from_utf8_lossy(name).as_ref().into()),
                    ));
                }
            }
        }
        Ok(draft.write(range.start - IMAGE_BASE, &bytes)?)
    };
    gantry_base::parallel_map(&runs, write).into_iter().collect()
}

pub fn fixups(symbols: &Symbols, layout: &Layout) -> Vec<Fixup> {
    let of_atom = |&id: &Id| {
        let ((unit, atom), address) = (symbols.atom(id), symbols.address(id));
        unit.object.relocs(atom).iter().map(move |reloc| Fixup {
            place: address + u64::from(reloc.offset),
            kind: reloc.kind(),
            target: symbols.target_address(unit, reloc.target),
        })
    };
    Section::ALL.into_iter().flat_map(|section| layout.atoms(section)).flat_map(of_atom).collect()
}

pub fn add_to_tables<'a>(symbols: &Symbols<'a>, layout: &Layout, tables: &mut Tables<'a>) -> Result<(), Error> {
    let mut sources: Map<u32, Source> = Map::default();
    for &id in [Section::Text, Section::Rodata, Section::Data, Section::Bss].iter().flat_map(|&part| layout.atoms(part))
    {
        let ((unit, atom), address) = (symbols.atom(id), symbols.address(id));
        let object = &unit.object;
        if atom.class() == Class::Code {
            let (function, bases) = (object.function_tables(atom), symbols.bases(id));
            if !bases.is_empty() && pcdata::runs(function.files).any(|(file, _)| bases[file as usize] == NO_BASE) {
                let name = String::from_utf8_lossy(symbols.name(id));
                return Err(Error::Generate(format!("{name} has lines of a function that no package declares")));
            }
            let source = sources
                .entry(symbols.definitions[id as usize].unit)
                .or_insert_with(|| Source::new(object.keys().len(), object.files(), bases));
            let code = address..address + atom.size;
            tables.functions.add(code, function, source, |name| object.name_bytes(name));
        } else {
            tables.list(atom.class(), address, object.detail(atom));
        }
    }
    Ok(())
}

/// Go's tools need the symbols of functions and variables.
pub fn named<'a>(symbols: &Symbols<'a>, layout: &Layout) -> Vec<Named<'a>> {
    let sections = Section::ALL.into_iter().filter(|&section| section != Section::Rodata);
    let atoms = sections.flat_map(|section| layout.atoms(section).iter().map(move |&id| (section, id)));
    let named = |(section, id)| Named {
        name: symbols.name(id),
        section,
        address: symbols.address(id),
        size: symbols.atom(id).1.size,
    };
    let is_in_host = |named: &Named| {
        !symbols.in_host.is_empty() && symbols.in_host.contains_key(&NameKey::of(&String::from_utf8_lossy(named.name)))
    };
    atoms.map(named).filter(|named| !is_in_host(named)).collect()
}
