//! The headers and the symbol table of a static x86-64 executable.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use object::elf;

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

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Segment {
    kind: u32,
    flags: u32,
    offset: u64,
    address: u64,
    physical_address: u64,
    file_size: u64,
    memory_size: u64,
    align: u64,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SectionHeader {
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

/// Headers that are being gathered.
pub struct Elf {
    segments: Vec<Segment>,
    sections: Vec<SectionHeader>,
    section_names: Vec<u8>,
    symbols: Vec<SymbolEntry>,
    symbol_names: Vec<u8>,
}

fn append_name(table: &mut Vec<u8>, name: &[u8]) -> u32 {
    table.extend_from_slice(name);
    table.push(0);
    (table.len() - name.len() - 1) as u32
}

impl Elf {
    pub fn new() -> Elf {
        let stack = Segment { kind: elf::PT_GNU_STACK, flags: elf::PF_R | elf::PF_W, align: 8, ..Segment::default() };
        let mut elf = Elf {
            segments: vec![stack],
            sections: vec![SectionHeader::default()],
            section_names: vec![0],
            symbols: vec![SymbolEntry::default()],
            symbol_names: vec![0],
        };
        elf.load(0, IMAGE_BASE..IMAGE_BASE + PAGE, PAGE, 0);
        elf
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

    /// Adds a symbol of the latest section.
    fn symbol(&mut self, name: &[u8], kind: u8, address: u64, size: u64) {
        let (name, section) = (append_name(&mut self.symbol_names, name), self.sections.len() as u16 - 1);
        self.symbols.push(SymbolEntry { name, info: elf::STB_GLOBAL << 4 | kind, other: 0, section, address, size });
    }

    /// Names the bounds of the latest section as Go's tools expect them.
    fn bounds(&mut self, name: &str, range: Range<u64>) {
        self.symbol(format!("runtime.{name}").as_bytes(), elf::STT_NOTYPE, range.start, 0);
        self.symbol(format!("runtime.e{name}").as_bytes(), elf::STT_NOTYPE, range.end, 0);
    }

    /// Adds the segments, sections and symbols of the atoms, whose offsets in the file are their addresses less `bias`.
    pub fn add_atoms(&mut self, symbols: &Symbols, layout: &Layout, bias: u64) {
        for (flags, first, last_in_file, last) in [
            (elf::PF_X, Section::Text, Section::Text, Section::Text),
            (0, Section::Rodata, Section::Rodata, Section::Rodata),
            (elf::PF_W, Section::NoptrData, Section::Data, Section::NoptrBss),
        ] {
            let start = layout.range(first).start;
            self.load(flags, start..layout.range(last).end, layout.range(last_in_file).end - start, start - bias);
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
                (if section.is_in_file() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS }, layout.range(section));
            self.section(&format!(".{name}"), kind, flags | elf::SHF_ALLOC, range.clone(), range.start - bias);
            self.bounds(name, range);
            let Some(kind) = symbol_kind else { continue };
            for &id in layout.atoms(section) {
                self.symbol(symbols.name(id), kind, symbols.address(id), symbols.atom(id).1.size);
            }
        }
    }

    /// Adds the segment of the runtime's tables, which starts with the pc table and ends with the build information.
    pub fn add_tables(&mut self, range: Range<u64>, offset: u64, pclntab_length: u64, build_info_length: u64) {
        self.load(0, range.clone(), range.end - range.start, offset);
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

    /// Writes the first page, and from `offset` on what is not loaded. Returns the file's length.
    pub fn write(mut self, file: &File, entry: u64, mut offset: u64) -> std::io::Result<u64> {
        let mut append = |bytes: &[u8]| {
            let start = offset.next_multiple_of(8);
            offset = start + bytes.len() as u64;
            file.write_all_at(bytes, start).map(|()| (0..bytes.len() as u64, start))
        };
        let (range, start) = append(&self.symbol_names)?;
        self.section(".strtab", elf::SHT_STRTAB, 0, range, start);
        let (link, (range, start)) = (self.sections.len() as u32 - 1, append(cast_slice(&self.symbols))?);
        let table = self.section(".symtab", elf::SHT_SYMTAB, 0, range, start);
        (table.link, table.info, table.entry_size) = (link, 1, size_of::<SymbolEntry>() as u64);
        let last = self.sections.len();
        self.section(".shstrtab", elf::SHT_STRTAB, 0, 0..0, 0);
        let (range, start) = append(&self.section_names)?;
        (self.sections[last].size, self.sections[last].offset) = (range.end, start);

        let mut identity = [0; 16];
        identity[..7]
            .copy_from_slice(&[&elf::ELFMAG[..], &[elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT]].concat());
        let header = FileHeader {
            identity,
            kind: elf::ET_EXEC,
            machine: elf::EM_X86_64,
            version: elf::EV_CURRENT.into(),
            entry,
            segments_offset: size_of::<FileHeader>() as u64,
            sections_offset: append(cast_slice(&self.sections))?.1,
            flags: 0,
            size: size_of::<FileHeader>() as u16,
            segment_size: size_of::<Segment>() as u16,
            segments: self.segments.len() as u16,
            section_size: size_of::<SectionHeader>() as u16,
            sections: self.sections.len() as u16,
            section_names: last as u16,
        };
        file.write_all_at(&[bytes_of(&header), cast_slice(&self.segments)].concat(), 0)?;
        Ok(offset)
    }
}
