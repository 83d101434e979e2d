//! The headers and the symbol table of a static x86-64 executable.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gantry_base::Digest;
use object::elf;
use serde::{Deserialize, Serialize};

use crate::layout::{Layout, PAGE, Section};
use crate::resolve::Symbols;

/// The address of the file's first page, which holds the headers.
pub const IMAGE_BASE: u64 = 0x40_0000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FileHeader {
    identity: [u8; 16],
    kind: u16,
    machine: u16,
    version: u32,
    entry: u64,
    segments_offset: u64,
    sections_offset: u64,
    flags: u32,
    size: u16,
    segment_size: u16,
    segments: u16,
    section_size: u16,
    sections: u16,
    section_names: u16,
}

#[derive(Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: u64,
    address: u64,
    physical_address: u64,
    file_size: u64,
    memory_size: u64,
    align: u64,
}

#[derive(Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
struct SectionHeader {
    name: u32,
    kind: u32,
    flags: u64,
    address: u64,
    offset: u64,
    size: u64,
    link: u32,
    info: u32,
    align: u64,
    entry_size: u64,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct SymbolEntry {
    name: u32,
    info: u8,
    other: u8,
    section: u16,
    address: u64,
    size: u64,
}

/// The GNU build id, by which profilers match a profile to its executable.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BuildIdNote {
    owner_size: u32,
    id_size: u32,
    kind: u32,
    owner: [u8; 4],
    id: [u8; 16],
}

/// The note ends the first page.
const NOTE_OFFSET: u64 = PAGE - size_of::<BuildIdNote>() as u64;

/// The indices of the sections that every file has.
const SYMBOL_NAMES: usize = 1;
const SYMBOLS: usize = 2;
const SECTION_NAMES: usize = 3;

/// The headers so far, and the symbols that are not yet written.
#[derive(Clone, Serialize, Deserialize)]
pub struct Elf {
    entry: u64,
    /// Where the room for symbols ends in the file.
    symbols_end: u64,
    has_symbols: bool,
    build_id: Digest,
    segments: Vec<Segment>,
    sections: Vec<SectionHeader>,
    section_names: Vec<u8>,
    #[serde(skip)]
    symbols: Vec<SymbolEntry>,
    #[serde(skip)]
    symbol_names: Vec<u8>,
}

fn append_name(table: &mut Vec<u8>, name: &[u8]) -> u32 {
    table.extend_from_slice(name);
    table.push(0);
    (table.len() - name.len() - 1) as u32
}

impl Elf {
    pub fn new(entry: u64, has_symbols: bool) -> Elf {
        let mut elf = Elf {
            entry,
            symbols_end: 0,
            has_symbols,
            build_id: Digest::default(),
            segments: Vec::new(),
            sections: vec![SectionHeader::default()],
            section_names: vec![0],
            symbols: vec![SymbolEntry::default()],
            symbol_names: vec![0],
        };
        elf.load(0, IMAGE_BASE..IMAGE_BASE + PAGE, PAGE, 0);
        elf.section(".strtab", elf::SHT_STRTAB, 0, 0..0, 0);
        let table = elf.section(".symtab", elf::SHT_SYMTAB, 0, 0..0, 0);
        (table.link, table.info, table.entry_size) = (SYMBOL_NAMES as u32, 1, size_of::<SymbolEntry>() as u64);
        elf.section(".shstrtab", elf::SHT_STRTAB, 0, 0..0, 0);
        let note = IMAGE_BASE + NOTE_OFFSET..IMAGE_BASE + PAGE;
        elf.section(".note.gnu.build-id", elf::SHT_NOTE, elf::SHF_ALLOC, note, NOTE_OFFSET).align = 4;
        elf
    }

    /// Makes the build id depend on something that decides the file's contents.
    pub fn identify(&mut self, input: &impl std::hash::Hash) {
        self.build_id = Digest::of(&(self.build_id, input));
    }

    fn load(&mut self, flags: u32, range: Range<u64>, file_size: u64, offset: u64) {
        let (address, memory_size, flags) = (range.start, range.end - range.start, flags | elf::PF_R);
        let kind = elf::PT_LOAD;
        self.segments.push(Segment {
            kind,
            flags,
            offset,
            address,
            physical_address: address,
            file_size,
            memory_size,
            align: PAGE,
        });
    }

    fn section(&mut self, name: &str, kind: u32, flags: u32, range: Range<u64>, offset: u64) -> &mut SectionHeader {
        let name = append_name(&mut self.section_names, name.as_bytes());
        let (address, size, flags) = (range.start, range.end - range.start, flags.into());
        self.sections.push_mut(SectionHeader {
            name,
            kind,
            flags,
            address,
            offset,
            size,
            align: 8,
            ..SectionHeader::default()
        })
    }

    fn is_overlay(&self) -> bool {
        self.symbols_end != 0
    }

    /// Adds a symbol of the latest section.
    pub fn symbol(&mut self, name: &[u8], kind: u8, address: u64, size: u64) {
        if !self.has_symbols {
            return;
        }
        let name = self.sections[SYMBOL_NAMES].size as u32 + append_name(&mut self.symbol_names, name);
        let section = self.sections.len() as u16 - 1;
        self.symbols.push(SymbolEntry { name, info: elf::STB_GLOBAL << 4 | kind, other: 0, section, address, size });
    }

    /// Names the bounds of the latest section as Go's tools expect them.
    fn bounds(&mut self, name: &str, range: Range<u64>) {
        if self.is_overlay() {
            return;
        }
        self.symbol(format!("runtime.{name}").as_bytes(), elf::STT_NOTYPE, range.start, 0);
        self.symbol(format!("runtime.e{name}").as_bytes(), elf::STT_NOTYPE, range.end, 0);
    }

    /// Adds the segments, sections and symbols of the atoms, whose offsets in the file are their addresses less `bias`.
    pub fn add_atoms(&mut self, symbols: &Symbols, layout: &Layout, bias: u64) {
        self.add_sections(
            |section| layout.range(section),
            bias,
            |elf, section, symbol_kind| {
                let Some(kind) = symbol_kind else { return };
                for &id in layout.atoms(section) {
                    elf.symbol(symbols.name(id), kind, symbols.address(id), symbols.atom(id).1.size);
                }
            },
        );
    }

    /// `add_symbols` is called after each section, with the kind of its symbols if Go's tools need them.
    pub fn add_sections(
        &mut self,
        range_of: impl Fn(Section) -> Range<u64>,
        bias: u64,
        add_symbols: impl Fn(&mut Elf, Section, Option<u8>),
    ) {
        for (flags, first, last_in_file, last) in [
            (elf::PF_X, Section::Text, Section::Text, Section::Text),
            (0, Section::Rodata, Section::Rodata, Section::Rodata),
            (elf::PF_W, Section::NoptrData, Section::Data, Section::NoptrBss),
        ] {
            let start = range_of(first).start;
            self.load(flags, start..range_of(last).end, range_of(last_in_file).end - start, start.wrapping_sub(bias));
        }
        for section in Section::ALL {
            let (name, flags, symbol_kind) = match section {
                Section::Text => ("text", elf::SHF_EXECINSTR, Some(elf::STT_FUNC)),
                Section::Rodata => ("rodata", 0, None),
                Section::NoptrData => ("noptrdata", elf::SHF_WRITE, Some(elf::STT_OBJECT)),
                Section::Data => ("data", elf::SHF_WRITE, Some(elf::STT_OBJECT)),
                Section::Bss => ("bss", elf::SHF_WRITE, Some(elf::STT_OBJECT)),
                Section::NoptrBss => ("noptrbss", elf::SHF_WRITE, Some(elf::STT_OBJECT)),
            };
            let (kind, range) =
                (if section.is_in_file() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS }, range_of(section));
            let suffix = if self.is_overlay() { ".overlay" } else { "" };
            self.section(
                &format!(".{name}{suffix}"),
                kind,
                flags | elf::SHF_ALLOC,
                range.clone(),
                range.start.wrapping_sub(bias),
            );
            self.bounds(name, range);
            add_symbols(self, section, symbol_kind);
        }
    }

    /// Adds the segment of the runtime's tables, which starts with the pc table and ends with the build information.
    pub fn add_tables(&mut self, range: Range<u64>, offset: u64, pclntab_length: u64, build_info_length: u64) {
        self.load(0, range.clone(), range.end - range.start, offset);
        if self.is_overlay() {
            self.section(".go.tables.overlay", elf::SHT_PROGBITS, elf::SHF_ALLOC, range, offset);
            return;
        }
        let (pclntab, build_info) =
            (range.start..range.start + pclntab_length, range.end - build_info_length..range.end);
        let offset_of = |address: u64| offset + address - range.start;
        self.section(".gopclntab", elf::SHT_PROGBITS, elf::SHF_ALLOC, pclntab.clone(), offset);
        self.bounds("pclntab", pclntab.clone());
        self.section(
            ".go.tables",
            elf::SHT_PROGBITS,
            elf::SHF_ALLOC,
            pclntab.end..build_info.start,
            offset_of(pclntab.end),
        );
        self.section(
            ".go.buildinfo",
            elf::SHT_PROGBITS,
            elf::SHF_ALLOC,
            build_info.clone(),
            offset_of(build_info.start),
        );
    }

    /// Adds a section that is not loaded, or moves the one of that name.
    pub fn set_unloaded_section(&mut self, name: &str, offset: u64, size: u64) {
        let is_named = |section: &SectionHeader| {
            self.section_names[section.name as usize..].split(|&byte| byte == 0).next() == Some(name.as_bytes())
        };
        let section = match self.sections.iter().position(is_named) {
            Some(index) => &mut self.sections[index],
            None => self.section(name, elf::SHT_PROGBITS, 0, 0..0, 0),
        };
        (section.offset, section.size, section.align) = (offset, size, 1);
    }

    pub fn add_compressed_section(&mut self, name: &str, offset: u64, size: u64) {
        self.section(name, elf::SHT_PROGBITS, elf::SHF_COMPRESSED, 0..size, offset);
    }

    /// Puts the symbols and their names at `offset`, each followed by `slack` bytes for those of an overlay.
    pub fn place_symbols(&mut self, offset: u64, slack: u64) {
        let symbols = (offset + self.symbol_names.len() as u64 + slack).next_multiple_of(8);
        (self.sections[SYMBOL_NAMES].offset, self.sections[SYMBOLS].offset) = (offset, symbols);
        self.symbols_end = symbols + size_of_val(&self.symbols[..]) as u64 + slack;
    }

    pub fn symbols_end(&self) -> u64 {
        self.symbols_end
    }

    pub fn symbols_fit(&self) -> bool {
        let end =
            |section: usize, added: usize| self.sections[section].offset + self.sections[section].size + added as u64;
        end(SYMBOL_NAMES, self.symbol_names.len()) <= self.sections[SYMBOLS].offset
            && end(SYMBOLS, size_of_val(&self.symbols[..])) <= self.symbols_end
    }

    /// Writes the new symbols and the first page, and ends the file with the section headers from `offset` on.
    pub fn write(&mut self, file: &File, offset: u64) -> std::io::Result<()> {
        (self.sections[SECTION_NAMES].offset, self.sections[SECTION_NAMES].size) = (offset, 0);
        for (section, bytes) in [
            (SYMBOL_NAMES, &self.symbol_names[..]),
            (SYMBOLS, cast_slice(&self.symbols)),
            (SECTION_NAMES, &self.section_names),
        ] {
            let section = &mut self.sections[section];
            file.write_all_at(bytes, section.offset + section.size)?;
            section.size += bytes.len() as u64;
        }
        let sections_offset = (offset + self.section_names.len() as u64).next_multiple_of(8);
        file.write_all_at(cast_slice(&self.sections), sections_offset)?;

        let id = self.build_id.0;
        let note =
            BuildIdNote { owner_size: 4, id_size: id.len() as u32, kind: elf::NT_GNU_BUILD_ID, owner: *b"GNU\0", id };
        file.write_all_at(bytes_of(&note), NOTE_OFFSET)?;
        let (address, size) = (IMAGE_BASE + NOTE_OFFSET, size_of_val(&note) as u64);
        let note = Segment {
            kind: elf::PT_NOTE,
            flags: elf::PF_R,
            offset: NOTE_OFFSET,
            address,
            physical_address: address,
            file_size: size,
            memory_size: size,
            align: 4,
        };
        // It comes last because `debug/buildinfo` takes an empty segment at address 0 to hold every address.
        let stack = Segment { kind: elf::PT_GNU_STACK, flags: elf::PF_R | elf::PF_W, align: 8, ..Segment::default() };
        let segments = [&self.segments[..], &[note, stack]].concat();

        let mut identity = [0; 16];
        identity[..7]
            .copy_from_slice(&[&elf::ELFMAG[..], &[elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT]].concat());
        let header = FileHeader {
            identity,
            kind: elf::ET_EXEC,
            machine: elf::EM_X86_64,
            version: elf::EV_CURRENT.into(),
            entry: self.entry,
            segments_offset: size_of::<FileHeader>() as u64,
            sections_offset,
            flags: 0,
            size: size_of::<FileHeader>() as u16,
            segment_size: size_of::<Segment>() as u16,
            segments: segments.len() as u16,
            section_size: size_of::<SectionHeader>() as u16,
            sections: self.sections.len() as u16,
            section_names: SECTION_NAMES as u16,
        };
        file.set_len(sections_offset + size_of_val(&self.sections[..]) as u64)?;
        file.write_all_at(&[bytes_of(&header), cast_slice(&segments)].concat(), 0)
    }
}

/// Makes the kernel refuse the file until [`Elf::write`] is done, so that an interrupted update cannot be run.
pub fn disable(file: &File) -> std::io::Result<()> {
    file.write_all_at(bytes_of(&elf::ET_NONE), std::mem::offset_of!(FileHeader, kind) as u64)
}
