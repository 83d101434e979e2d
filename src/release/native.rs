//! The live atoms of all packages as one ELF object: assembly, Cranelift's output and what the link provides.

use gantry_base::{Map, Set, Symbol};
use gantry_contract::Machine;
use gantry_contract::symbol::NATIVE_TEXT;
use gantry_link::Error;
use gantry_lir::link_time::Part;
use gantry_object::elf::{
    self, EMPTY_SECTION, POINTER_BSS_SECTION, POINTER_DATA_SECTION, SPLIT_STACK_NOTES, ZERO_BASE_SECTION, link_name,
};
use gantry_object::{Atom, AtomKind, CodeInfo, Linkage};
use gantry_plan::Meta;
use object::write::{self, Relocation, SectionId, SymbolSection};
use object::{BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use crate::{Planned, failure};

pub struct Object {
    pub bytes: Vec<u8>,
    /// Each with its offset in the object's text, and its size.
    pub functions: Vec<(Symbol, u64, u32, CodeInfo)>,
    /// For each atom, the index of the package whose copy it is.
    pub owners: Map<Symbol, usize>,
}

const SECTIONS: [(&str, SectionKind); 8] = [
    (".text", SectionKind::Text),
    (".rodata", SectionKind::ReadOnlyData),
    (".data", SectionKind::Data),
    (".bss", SectionKind::UninitializedData),
    (POINTER_DATA_SECTION, SectionKind::Data),
    (POINTER_BSS_SECTION, SectionKind::UninitializedData),
    (EMPTY_SECTION, SectionKind::UninitializedData),
    (ZERO_BASE_SECTION, SectionKind::UninitializedData),
];

fn section_of(atom: &Atom) -> usize {
    let name = elf::section_of(atom).unwrap_or(match &atom.kind {
        AtomKind::Code(_) => ".text",
        AtomKind::Variable(_) if elf::is_zeroed(atom) => ".bss",
        AtomKind::Variable(_) => ".data",
        _ => ".rodata",
    });
    SECTIONS.iter().position(|section| section.0 == name).expect("the object has every section")
}

/// LLVM drops a mergeable definition that its module does not use, unless it is lent. The plan lends only between
/// packages, so this lends what the package's own atoms use.
pub fn lend_to_atoms(part: &mut Part, meta: &Meta, atoms: &[Atom]) {
    let live: Set<Symbol> = part.live.iter().copied().collect();
    let relocs = atoms.iter().filter(|atom| live.contains(&atom.name)).flat_map(|atom| &atom.relocs);
    let used: Set<&str> = relocs.map(|reloc| reloc.target.as_str()).collect();
    let mergeable = meta.definitions.iter().filter(|definition| definition.linkage == Linkage::Mergeable);
    let needed = mergeable.map(|definition| meta.text(definition.name)).filter(|name| used.contains(name));
    part.lent.extend(needed.map(Symbol::new).filter(|symbol| live.contains(symbol)));
}

/// The live ones, with their dead method slots rewritten.
fn apply(part: &Part, meta: &Meta, mut atoms: Vec<Atom>) -> Vec<Atom> {
    if atoms.is_empty() {
        return atoms;
    }
    let mut live: Set<Symbol> = part.live.iter().copied().collect();
    // The plan does not know the thunks that a backend adds. They call only what their callers do.
    let planned: Set<&str> = meta.definitions.iter().map(|definition| meta.text(definition.name)).collect();
    let targets = atoms.iter().filter(|atom| live.contains(&atom.name)).flat_map(|atom| &atom.relocs);
    let unplanned: Vec<Symbol> =
        targets.map(|reloc| reloc.target).filter(|name| !planned.contains(name.as_str())).collect();
    live.extend(unplanned);
    let rewrites: Map<_, _> = part.rewrites.iter().map(|it| ((it.symbol, it.offset), it.target)).collect();
    atoms.retain(|atom| live.contains(&atom.name));
    for Atom { name, relocs, .. } in &mut atoms {
        relocs.retain_mut(|reloc| match rewrites.get(&(*name, reloc.offset)) {
            Some(target) => target.map(|target| reloc.target = target).is_some(),
            None => true,
        });
    }
    atoms
}

fn symbol(
    name: &str,
    kind: SymbolKind,
    section: SymbolSection,
    (value, size): (u64, u64),
    weak: bool,
) -> write::Symbol {
    let name = link_name(name).as_bytes().to_vec();
    write::Symbol { name, value, size, kind, scope: SymbolScope::Linkage, weak, section, flags: SymbolFlags::None }
}

impl Object {
    pub fn of(planned: &Planned, machine: &Machine) -> Result<Object, Error> {
        let packages = planned.program.inputs.iter().map(|package| package.object.unpack());
        let by_package = packages.chain([planned.provided.to_vec()]).zip(&planned.plan.parts);
        let (mut kept, mut owners) = (Vec::new(), Map::default());
        for (index, (atoms, part)) in by_package.enumerate() {
            let live = apply(part, &planned.metas[index], atoms).into_iter();
            kept.extend(live.filter(|atom| *owners.entry(atom.name).or_insert(index) == index));
        }
        let in_host: Map<Symbol, u64> = planned.program.form.imports().collect();
        kept.retain(|atom| !in_host.contains_key(&atom.name));
        Object::write(kept, owners, &Vec::from_iter(planned.program.form.imports()), machine)
    }

    fn write(
        atoms: Vec<Atom>,
        owners: Map<Symbol, usize>,
        in_host: &[(Symbol, u64)],
        machine: &Machine,
    ) -> Result<Object, Error> {
        let mut file = write::Object::new(BinaryFormat::Elf, machine.object_architecture, Endianness::Little);
        let sections = SECTIONS.map(|(name, kind)| file.add_section(Vec::new(), name.into(), kind));
        for note in SPLIT_STACK_NOTES {
            file.add_section(Vec::new(), note.into(), SectionKind::Other);
        }
        // A function's own symbol may lead to LLVM's copy of it.
        file.add_symbol(symbol(NATIVE_TEXT, SymbolKind::Label, SymbolSection::Section(sections[0]), (0, 0), false));
        // The function before may end with a call, whose return address must not be another function's entry.
        file.append_section_data(sections[0], &[0], 1);
        let mut symbols = Map::default();
        for &(name, address) in in_host {
            let absolute = symbol(&name, SymbolKind::Data, SymbolSection::Absolute, (address, 0), false);
            symbols.insert(name, file.add_symbol(absolute));
        }
        let mut place = |atom: &Atom| -> (SectionId, u64) {
            let (section, size) = (sections[section_of(atom)], elf::size_of(atom));
            let align = atom.align.max(1).into();
            let offset = if file.section(section).is_bss() {
                file.append_section_bss(section, size, align)
            } else {
                let mut bytes = atom.bytes.clone();
                bytes.resize(size as usize, 0);
                file.append_section_data(section, &bytes, align)
            };
            let kind = if section == sections[0] { SymbolKind::Text } else { SymbolKind::Data };
            let weak = atom.linkage == Linkage::Mergeable;
            let defined = symbol(&atom.name, kind, SymbolSection::Section(section), (offset, atom.size), weak);
            symbols.insert(atom.name, file.add_symbol(defined));
            (section, offset)
        };
        let places: Vec<(SectionId, u64)> = atoms.iter().map(&mut place).collect();
        let mut functions = Vec::new();
        for (atom, (section, start)) in atoms.into_iter().zip(places) {
            for reloc in &atom.relocs {
                let undefined = || symbol(&reloc.target, SymbolKind::Unknown, SymbolSection::Undefined, (0, 0), false);
                let symbol = *symbols.entry(reloc.target).or_insert_with(|| file.add_symbol(undefined()));
                let r_type = machine.relocation_type(reloc.kind);
                let (offset, flags) = (start + u64::from(reloc.offset), RelocationFlags::Elf { r_type });
                file.add_relocation(section, Relocation { offset, symbol, addend: reloc.addend, flags })
                    .map_err(failure)?;
            }
            if let AtomKind::Code(info) = atom.kind {
                functions.push((atom.name, start, atom.size as u32, *info));
            }
        }
        Ok(Object { bytes: file.write().map_err(failure)?, functions, owners })
    }
}
