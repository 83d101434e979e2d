//! The headers of a static x86-64 executable.

use std::io;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use object::elf;

use crate::image::Image;
use crate::layout::{PAGE, Section};
use crate::output::Draft;
use crate::region::Region;
use crate::symbol_table;
use crate::tables::append_string;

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

#[derive(Clone, Copy, Default, Pod, Zeroable)]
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

/// The sections of the atoms come first, and then the pc table.
pub const PC_TABLE_INDEX: u16 = Section::ALL.len() as u16 + 1;

pub fn index_of(section: Section) -> u16 {
    section as u16 + 1
}

fn segment(kind: u32, flags: u32, range: Range<u64>, file_size: u64, offset: u64, align: u64) -> Segment {
    let (address, memory_size, flags) = (range.start, range.end - range.start, flags | elf::PF_R);
    Segment { kind, flags, offset, address, physical_address: address, file_size, memory_size, align }
}

fn segments(image: &Image) -> Vec<Segment> {
    let load = |flags, range, file_size, offset| segment(elf::PT_LOAD, flags, range, file_size, offset, PAGE);
    let mut segments = vec![load(0, IMAGE_BASE..IMAGE_BASE + PAGE, PAGE, 0)];
    for (flags, first, last_in_file, last) in [
        (elf::PF_X, Section::Text, Section::Text, Section::Text),
        (0, Section::Rodata, Section::Rodata, Section::Rodata),
        (elf::PF_W, Section::NoptrData, Section::Data, Section::NoptrBss),
    ] {
        let start = image.range(first).start;
        let file_size = image.range(last_in_file).end - start;
        segments.push(load(flags, start..image.range(last).end, file_size, start - IMAGE_BASE));
    }
    let tables = image.tables.pc_table().start..image.tables.build_info().end;
    segments.push(load(0, tables.clone(), tables.end - tables.start, image.tables.offset_of(tables.start)));
    let note = IMAGE_BASE + NOTE_OFFSET..IMAGE_BASE + PAGE;
    segments.push(segment(elf::PT_NOTE, 0, note, PAGE - NOTE_OFFSET, NOTE_OFFSET, 4));
    // It comes last because `debug/buildinfo` takes an empty segment at address 0 to hold every address.
    segments.push(segment(elf::PT_GNU_STACK, elf::PF_W, 0..0, 0, 0, 8));
    segments
}

/// The section headers, and their names.
struct Sections {
    headers: Vec<SectionHeader>,
    names: Vec<u8>,
}

impl Sections {
    fn add(&mut self, name: &str, kind: u32, offset: u64, size: u64) -> &mut SectionHeader {
        let name = append_string(&mut self.names, name.as_bytes());
        self.headers.push_mut(SectionHeader { name, kind, offset, size, align: 1, ..SectionHeader::default() })
    }

    fn add_loaded(&mut self, name: &str, kind: u32, flags: u32, range: Range<u64>, offset: u64) -> &mut SectionHeader {
        let header = self.add(name, kind, offset, range.end - range.start);
        (header.address, header.flags, header.align) = (range.start, (flags | elf::SHF_ALLOC).into(), 8);
        header
    }

    fn add_unloaded(&mut self, name: &str, kind: u32, region: Region) -> &mut SectionHeader {
        self.add(name, kind, region.offset, region.length)
    }

    /// The last is that of the names, which lie at the end of the image.
    fn of(image: &Image) -> Sections {
        let mut sections = Sections { headers: vec![SectionHeader::default()], names: vec![0] };
        for section in Section::ALL {
            let kind = if section.is_in_file() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS };
            let flags = match section {
                Section::Text => elf::SHF_EXECINSTR,
                Section::Rodata => 0,
                _ => elf::SHF_WRITE,
            };
            let offset = image.sections[section as usize].offset;
            sections.add_loaded(section.name(), kind, flags, image.range(section), offset);
        }
        let tables = &image.tables;
        for (name, range) in
            [(".gopclntab", tables.pc_table()), (".go.tables", tables.lists()), (".go.buildinfo", tables.build_info())]
        {
            sections.add_loaded(name, elf::SHT_PROGBITS, 0, range.clone(), tables.offset_of(range.start));
        }
        let note = IMAGE_BASE + NOTE_OFFSET..IMAGE_BASE + PAGE;
        sections.add_loaded(".note.gnu.build-id", elf::SHT_NOTE, 0, note, NOTE_OFFSET).align = 4;
        for debug in &image.debug {
            let header = sections.add_unloaded(&debug.name, elf::SHT_PROGBITS, debug.region);
            if debug.is_compressed {
                (header.flags, header.align) = (elf::SHF_COMPRESSED.into(), 8);
            }
        }
        if let Some(symbols) = image.symbols {
            let names = sections.headers.len() as u32 + 1;
            let table = sections.add_unloaded(".symtab", elf::SHT_SYMTAB, symbols.entries);
            (table.link, table.info, table.align, table.entry_size) = (names, 1, 8, symbol_table::ENTRY_SIZE);
            sections.add_unloaded(".strtab", elf::SHT_STRTAB, symbols.names);
        }
        const NAMES: &str = ".shstrtab";
        let size = sections.names.len() + NAMES.len() + 1;
        sections.add(NAMES, elf::SHT_STRTAB, image.end, size as u64);
        sections
    }
}

/// Writes the first page, and ends the file with the section headers.
pub fn write(image: &Image, entry: u64, draft: &Draft) -> io::Result<()> {
    let (sections, segments) = (Sections::of(image), segments(image));
    let sections_offset = (image.end + sections.names.len() as u64).next_multiple_of(8);
    let mut last = sections.names;
    last.resize((sections_offset - image.end) as usize, 0);
    last.extend_from_slice(cast_slice(&sections.headers));
    draft.write(image.end, &last)?;

    let mut identity = [0; 16];
    identity[..7].copy_from_slice(&[&elf::ELFMAG[..], &[elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT]].concat());
    let header = FileHeader {
        identity,
        kind: elf::ET_EXEC,
        machine: elf::EM_X86_64,
        version: elf::EV_CURRENT.into(),
        entry,
        segments_offset: size_of::<FileHeader>() as u64,
        sections_offset,
        flags: 0,
        size: size_of::<FileHeader>() as u16,
        segment_size: size_of::<Segment>() as u16,
        segments: segments.len() as u16,
        section_size: size_of::<SectionHeader>() as u16,
        sections: sections.headers.len() as u16,
        section_names: sections.headers.len() as u16 - 1,
    };
    let id = image.build_id.0;
    let note =
        BuildIdNote { owner_size: 4, id_size: id.len() as u32, kind: elf::NT_GNU_BUILD_ID, owner: *b"GNU\0", id };
    let mut first = [bytes_of(&header), cast_slice(&segments)].concat();
    first.resize(NOTE_OFFSET as usize, 0);
    first.extend_from_slice(bytes_of(&note));
    draft.write(0, &first)
}
