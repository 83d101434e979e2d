//! Reads a relocatable ELF object that another compiler made, such as the race library.
//!
//! Its sections become four atoms, one of each kind. Each function that it exports gets an atom that jumps there.

use gantry_base::{Frame, Map, Site, Symbol};
use object::read::elf::ElfFile64;
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, SectionKind,
    SymbolKind, elf,
};

use crate::{Atom, AtomKind, CodeInfo, LineRow, Linkage, PointerMask, Reloc, RelocKind, x86};

const CODE: usize = 0;
const CONSTANTS: usize = 1;
const DATA: usize = 2;
const ZEROS: usize = 3;

struct Reader<'a> {
    file: &'a ElfFile64<'a, Endianness>,
    parts: [Atom; 4],
    /// The part and the offset of each section that is kept.
    places: Map<SectionIndex, (usize, u64)>,
}

/// The symbols of the parts start with `prefix`.
pub fn atoms(prefix: &str, bytes: &[u8]) -> Result<Vec<Atom>, String> {
    let file = &ElfFile64::parse(bytes).map_err(|error| error.to_string())?;
    let name = |part: &str| Symbol::from(format!("{prefix}.{part}"));
    let variable = || AtomKind::Variable(PointerMask::default());
    let parts = [
        atom(name("text"), code_of(name("text"))),
        atom(name("rodata"), AtomKind::Constant),
        atom(name("data"), variable()),
        atom(name("bss"), variable()),
    ];
    let mut reader = Reader { file, parts, places: Map::default() };
    reader.place_sections().map_err(|error| error.to_string())?;
    reader.relocate()?;
    let mut atoms = reader.entries();
    atoms.extend(reader.parts);
    Ok(atoms)
}

fn atom(name: Symbol, kind: AtomKind) -> Atom {
    Atom { name, linkage: Linkage::Unique, align: 1, size: 0, bytes: Vec::new(), relocs: Vec::new(), kind }
}

/// Nothing is known of its frames, so tracebacks end there.
fn code_of(name: Symbol) -> AtomKind {
    let frame = Frame { wrapper: false, ..Frame::generated(name) };
    let lines = vec![LineRow { offset: 0, site: Site { file: frame.file, line: frame.start_line, frame: 0 } }];
    AtomKind::Code(Box::new(CodeInfo {
        frames: vec![frame],
        lines,
        assembly: true,
        top_frame: true,
        ..CodeInfo::default()
    }))
}

/// Returns the offset of the new bytes.
fn append(part: &mut Atom, bytes: &[u8], size: u64, align: u64) -> u64 {
    let offset = part.size.next_multiple_of(align.max(1));
    if !bytes.is_empty() {
        part.bytes.resize(offset as usize, 0);
        part.bytes.extend(bytes);
    }
    (part.size, part.align) = (offset + size, part.align.max(align as u32));
    offset
}

impl Reader<'_> {
    fn place_sections(&mut self) -> object::Result<()> {
        for section in self.file.sections() {
            let part = match section.kind() {
                _ if section.name()? == ".eh_frame" => continue,
                SectionKind::Text => CODE,
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyDataWithRel | SectionKind::ReadOnlyString => CONSTANTS,
                SectionKind::Data => DATA,
                SectionKind::UninitializedData => ZEROS,
                _ => continue,
            };
            let offset = append(&mut self.parts[part], section.data()?, section.size(), section.align());
            self.places.insert(section.index(), (part, offset));
        }
        Ok(())
    }

    /// A symbol as an atom and an offset.
    fn resolve(&self, target: RelocationTarget) -> Option<(Symbol, i64)> {
        let RelocationTarget::Symbol(index) = target else { return None };
        let symbol = self.file.symbol_by_index(index).ok()?;
        let Some(section) = symbol.section_index() else { return Some((symbol.name().ok()?.into(), 0)) };
        let &(part, offset) = self.places.get(&section)?;
        Some((self.parts[part].name, (offset + symbol.address()) as i64))
    }

    fn relocate(&mut self) -> Result<(), String> {
        let mut slots: Map<(Symbol, i64), u64> = Map::default();
        for section in self.file.sections() {
            let Some(&(part, start)) = self.places.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let (mut target, mut addend) = self.resolve(relocation.target()).ok_or("a relocation has no target")?;
                let RelocationFlags::Elf { r_type } = relocation.flags() else { unreachable!("the file is ELF") };
                let kind = match r_type {
                    elf::R_X86_64_64 => RelocKind::Absolute64,
                    elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => RelocKind::Relative32,
                    elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                        let constants = &mut self.parts[CONSTANTS];
                        let slot =
                            *slots.entry((target, addend)).or_insert_with(|| add_slot(constants, target, addend));
                        (target, addend) = (constants.name, slot as i64);
                        RelocKind::Relative32
                    }
                    _ => return Err(format!("relocations of type {r_type} are not supported")),
                };
                let addend = addend + relocation.addend();
                self.parts[part].relocs.push(Reloc { offset: (start + offset) as u32, kind, target, addend });
            }
        }
        self.parts.iter_mut().for_each(|part| part.relocs.sort_by_key(|reloc| reloc.offset));
        Ok(())
    }

    fn entries(&self) -> Vec<Atom> {
        let exported = self.file.symbols().filter(|symbol| symbol.is_global() && symbol.kind() == SymbolKind::Text);
        let entry = |symbol: object::read::elf::ElfSymbol64<Endianness>| {
            let (target, offset) = self.resolve(RelocationTarget::Symbol(symbol.index()))?;
            let name = symbol.name().ok()?.into();
            let (bytes, reloc) = x86::jump_to(target, offset);
            Some(Atom { size: bytes.len() as u64, bytes, relocs: vec![reloc], ..atom(name, code_of(name)) })
        };
        exported.filter(ObjectSymbol::is_definition).filter_map(entry).collect()
    }
}

/// Adds a word that holds an address.
fn add_slot(constants: &mut Atom, target: Symbol, addend: i64) -> u64 {
    let offset = append(constants, &[0; 8], 8, 8);
    constants.relocs.push(Reloc { offset: offset as u32, kind: RelocKind::Absolute64, target, addend });
    offset
}
