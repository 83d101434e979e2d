//! The headers of an executable.

use std::io;
use std::ops::Range;

use gantry_base::Digest;
use gantry_contract::Machine;
use object::pod::{bytes_of, bytes_of_slice};
use object::{LittleEndian as LE, U16, U32, U64, elf};

use crate::Entries;
use crate::host::Host;
use crate::image::Image;
use crate::layout::{PAGE, Section};
use crate::movable::List;
use crate::output::Draft;
use crate::region::Region;
use crate::symbol_table;
use crate::tables::append_string;

/// The address of the file's first page, which holds the headers.
pub const IMAGE_BASE: u64 = 0x40_0000;

type FileHeader = elf::FileHeader64<LE>;
type Segment = elf::ProgramHeader64<LE>;
type SectionHeader = elf::SectionHeader64<LE>;

const NOTE_OWNER: &[u8] = b"GNU\0";
/// The GNU build id ends the first page. Profilers match a profile to its executable by it.
const NOTE_OFFSET: u64 = PAGE - (size_of::<elf::NoteHeader64<LE>>() + NOTE_OWNER.len() + size_of::<Digest>()) as u64;

/// The sections of the atoms come first, and then the pc table.
pub const PC_TABLE_INDEX: u16 = Section::ALL.len() as u16 + 1;

/// The host's follow the other tables and the build id.
pub const FIRST_HOST_INDEX: u16 = PC_TABLE_INDEX + 4;

pub fn index_of(section: Section) -> u16 {
    section as u16 + 1
}

fn segment(kind: u32, flags: u32, range: Range<u64>, file_size: u64, offset: u64, align: u64) -> Segment {
    Segment {
        p_type: U32::new(LE, kind),
        p_flags: U32::new(LE, flags | elf::PF_R),
        p_offset: U64::new(LE, offset),
        p_vaddr: U64::new(LE, range.start),
        p_paddr: U64::new(LE, range.start),
        p_filesz: U64::new(LE, file_size),
        p_memsz: U64::new(LE, range.end - range.start),
        p_align: U64::new(LE, align),
    }
}

fn segments(image: &Image, page: u64) -> Vec<Segment> {
    let load = |flags, range, file_size, offset| segment(elf::PT_LOAD, flags, range, file_size, offset, page);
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

/// Adds the segments of a host that lies at `offset` in the file. Its notes are left out: they do not speak for Go.
fn add_host_segments(segments: &mut Vec<Segment>, host: &Host, offset: u64) {
    let of_kinds = |kinds: &[u32]| -> Vec<Segment> {
        let chosen = host.segments.iter().filter(|segment| kinds.contains(&segment.p_type.get(LE)));
        chosen
            .map(|segment| Segment { p_offset: U64::new(LE, segment.p_offset.get(LE) + offset), ..*segment })
            .collect()
    };
    let mut stack = segments.pop().expect("the stack's segment is the last");
    if let Some(of_host) = of_kinds(&[elf::PT_GNU_STACK]).first() {
        stack.p_flags = of_host.p_flags;
    }
    let note = segments.pop();
    segments.splice(..0, of_kinds(&[elf::PT_INTERP]));
    segments.extend(of_kinds(&[elf::PT_LOAD]));
    segments.extend(of_kinds(&[elf::PT_DYNAMIC, elf::PT_TLS, elf::PT_GNU_EH_FRAME, elf::PT_GNU_RELRO]));
    segments.extend(note.into_iter().chain([stack]));
    let (start, size) = (size_of::<FileHeader>() as u64, ((segments.len() + 1) * size_of::<Segment>()) as u64);
    segments.insert(0, segment(elf::PT_PHDR, 0, IMAGE_BASE + start..IMAGE_BASE + start + size, size, start, 8));
}

/// The program protects again what it must write to when it starts.
fn make_movable(segments: &mut Vec<Segment>, image: &Image, list: &List) {
    let (constants, tables) = (image.range(Section::Rodata), image.tables.pc_table());
    for load in segments.iter_mut().filter(|load| [constants.start, tables.start].contains(&load.p_vaddr.get(LE))) {
        load.p_flags.set(LE, elf::PF_R | elf::PF_W);
    }
    let whole = |kind, range: Range<u64>, offset, align| {
        segment(kind, 0, range.clone(), range.end - range.start, offset, align)
    };
    let after_loads = segments.len() - 2;
    segments.splice(
        after_loads..after_loads,
        [
            whole(elf::PT_LOAD, list.dynamic().start..list.pointers().end, list.offset_of(list.dynamic().start), PAGE),
            whole(elf::PT_DYNAMIC, list.dynamic(), list.offset_of(list.dynamic().start), 8),
            whole(elf::PT_GNU_RELRO, constants.clone(), constants.start - IMAGE_BASE, 1),
        ],
    );
}

fn null_section() -> SectionHeader {
    SectionHeader {
        sh_name: Default::default(),
        sh_type: Default::default(),
        sh_flags: Default::default(),
        sh_addr: Default::default(),
        sh_offset: Default::default(),
        sh_size: Default::default(),
        sh_link: Default::default(),
        sh_info: Default::default(),
        sh_addralign: Default::default(),
        sh_entsize: Default::default(),
    }
}

/// The section headers, and their names.
struct Sections {
    headers: Vec<SectionHeader>,
    names: Vec<u8>,
}

impl Sections {
    fn add(&mut self, name: &str, kind: u32, offset: u64, size: u64) -> &mut SectionHeader {
        let name = append_string(&mut self.names, name.as_bytes());
        self.headers.push_mut(SectionHeader {
            sh_name: U32::new(LE, name),
            sh_type: U32::new(LE, kind),
            sh_offset: U64::new(LE, offset),
            sh_size: U64::new(LE, size),
            sh_addralign: U64::new(LE, 1),
            ..null_section()
        })
    }

    fn add_loaded(&mut self, name: &str, kind: u32, flags: u32, range: Range<u64>, offset: u64) -> &mut SectionHeader {
        let header = self.add(name, kind, offset, range.end - range.start);
        header.sh_addr.set(LE, range.start);
        header.sh_flags.set(LE, (flags | elf::SHF_ALLOC).into());
        header.sh_addralign.set(LE, 8);
        header
    }

    fn add_unloaded(&mut self, name: &str, kind: u32, region: Region) -> &mut SectionHeader {
        self.add(name, kind, region.offset, region.length)
    }

    fn add_host(&mut self, host: &Host, offset: u64) {
        assert_eq!(self.headers.len(), usize::from(FIRST_HOST_INDEX));
        let loaded = host.loaded_sections();
        let renumbered = |old: U32<LE>| {
            let place = loaded.iter().position(|&(index, ..)| index == old.get(LE) as usize);
            U32::new(LE, place.map_or(0, |place| u32::from(FIRST_HOST_INDEX) + place as u32))
        };
        for &(_, name, section) in &loaded {
            // Tools look for Go's sections by name.
            let is_taken = Section::ALL.iter().any(|own| own.name().as_bytes() == name);
            let name = append_string(&mut self.names, &[if is_taken { &b".c"[..] } else { &[] }, name].concat());
            let info_is_index = section.sh_type.get(LE) == elf::SHT_RELA;
            self.headers.push(SectionHeader {
                sh_name: U32::new(LE, name),
                sh_offset: U64::new(LE, section.sh_offset.get(LE) + offset),
                sh_link: renumbered(section.sh_link),
                sh_info: if info_is_index { renumbered(section.sh_info) } else { section.sh_info },
                ..*section
            });
        }
    }

    fn add_list(&mut self, list: &List) {
        let names = self.headers.len() as u32 + 1;
        let mut add = |name, kind, range: Range<u64>, link| {
            self.add_loaded(name, kind, 0, range.clone(), list.offset_of(range.start)).sh_link.set(LE, link)
        };
        add(".dynamic", elf::SHT_DYNAMIC, list.dynamic(), names);
        add(".dynstr", elf::SHT_STRTAB, list.names(), 0);
        add(".go.pointers", elf::SHT_PROGBITS, list.pointers(), 0);
    }

    /// The last is that of the names, which lie at the end of the image.
    fn of(image: &Image, host: Option<(&Host, u64)>, list: Option<&List>) -> Sections {
        let mut sections = Sections { headers: vec![null_section()], names: vec![0] };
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
        sections.add_loaded(".note.gnu.build-id", elf::SHT_NOTE, 0, note, NOTE_OFFSET).sh_addralign.set(LE, 4);
        if let Some((host, offset)) = host {
            sections.add_host(host, offset);
        }
        list.into_iter().for_each(|list| sections.add_list(list));
        for debug in &image.debug {
            let header = sections.add_unloaded(&debug.name, elf::SHT_PROGBITS, debug.region);
            if debug.is_compressed {
                header.sh_flags.set(LE, elf::SHF_COMPRESSED.into());
                header.sh_addralign.set(LE, 8);
            }
        }
        if let Some(symbols) = image.symbols {
            let names = sections.headers.len() as u32 + 1;
            let table = sections.add_unloaded(".symtab", elf::SHT_SYMTAB, symbols.entries);
            table.sh_link.set(LE, names);
            table.sh_info.set(LE, 1);
            table.sh_addralign.set(LE, 8);
            table.sh_entsize.set(LE, symbol_table::ENTRY_SIZE);
            sections.add_unloaded(".strtab", elf::SHT_STRTAB, symbols.names);
        }
        const NAMES: &str = ".shstrtab";
        let size = sections.names.len() + NAMES.len() + 1;
        sections.add(NAMES, elf::SHT_STRTAB, image.end, size as u64);
        sections
    }
}

/// Writes the first page, and ends the file with the section headers.
pub fn write(
    image: &Image,
    (entries, list): (&Entries, Option<&List>),
    machine: &Machine,
    draft: &Draft,
) -> io::Result<()> {
    let host = entries.form.host().zip(image.host).map(|(host, placed)| (host, placed.offset));
    let (sections, mut segments) = (Sections::of(image, host, list), segments(image, machine.page_bytes));
    if let Some((host, offset)) = host {
        add_host_segments(&mut segments, host, offset);
    }
    list.into_iter().for_each(|list| make_movable(&mut segments, image, list));
    let sections_offset = (image.end + sections.names.len() as u64).next_multiple_of(8);
    let mut last = sections.names;
    last.resize((sections_offset - image.end) as usize, 0);
    last.extend_from_slice(bytes_of_slice(&sections.headers));
    draft.write(image.end, &last)?;

    let half = |number: usize| U16::new(LE, number as u16);
    let header = FileHeader {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LE, if list.is_some() { elf::ET_DYN } else { elf::ET_EXEC }),
        e_machine: U16::new(LE, machine.elf_machine),
        e_version: U32::new(LE, elf::EV_CURRENT.into()),
        e_entry: U64::new(LE, entries.entry),
        e_phoff: U64::new(LE, size_of::<FileHeader>() as u64),
        e_shoff: U64::new(LE, sections_offset),
        e_flags: U32::new(LE, 0),
        e_ehsize: half(size_of::<FileHeader>()),
        e_phentsize: half(size_of::<Segment>()),
        e_phnum: half(segments.len()),
        e_shentsize: half(size_of::<SectionHeader>()),
        e_shnum: half(sections.headers.len()),
        e_shstrndx: half(sections.headers.len() - 1),
    };
    let note = elf::NoteHeader64 {
        n_namesz: U32::new(LE, NOTE_OWNER.len() as u32),
        n_descsz: U32::new(LE, image.build_id.0.len() as u32),
        n_type: U32::new(LE, elf::NT_GNU_BUILD_ID),
    };
    let mut first = [bytes_of(&header), bytes_of_slice(&segments)].concat();
    first.resize(NOTE_OFFSET as usize, 0);
    first.extend([bytes_of(&note), NOTE_OWNER, &image.build_id.0].concat());
    draft.write(0, &first)
}
