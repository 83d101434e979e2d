//! The C side of a program with cgo: an executable that the system's linker has made, and that the image takes in whole.
//!
//! The host lies above all of Go, which reaches it at its final addresses. It reaches Go by jumps through *slots*, which
//! every link fills.

use gantry_base::Digest;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, elf};
use serde::{Deserialize, Serialize};

use crate::layout::PAGE;
use crate::output::Draft;
use crate::{Boundary, Error};

pub const HOST_BASE: u64 = 1 << 30;
/// Has 32 bits for the offset of the current goroutine from the thread pointer, and then for each import's address.
pub const IMPORTS_SECTION: &str = ".gantry.imports";
/// Has 64 bits for each export.
pub const SLOTS_SECTION: &str = ".gantry.slots";

const DEBUG_SECTIONS: [&str; 12] = [
    ".debug_abbrev",
    ".debug_addr",
    ".debug_info",
    ".debug_line",
    ".debug_line_str",
    ".debug_loc",
    ".debug_loclists",
    ".debug_macro",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
];

type Header = elf::FileHeader64<LE>;

pub struct Host {
    pub digest: Digest,
    bytes: &'static [u8],
    pub(crate) entry: u64,
    pub(crate) segments: &'static [elf::ProgramHeader64<LE>],
    sections: SectionTable<'static, Header>,
    /// Its exports are in the order of their slots.
    pub(crate) boundary: Boundary,
    slots_offset: u64,
    pub goroutine_offset: i32,
}

/// Where an image has its host.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PlacedHost {
    pub offset: u64,
    pub digest: Digest,
}

pub(crate) struct HostSymbol {
    pub name: &'static [u8],
    pub kind: u8,
    /// An index into [`Host::loaded_sections`].
    pub section: u16,
    pub address: u64,
    pub size: u64,
}

impl Host {
    /// `None` unless the file is an executable at [`HOST_BASE`] with both sections.
    pub fn read(bytes: &'static [u8], digest: Digest, boundary: &Boundary) -> Option<Host> {
        let header = Header::parse(bytes).ok().filter(|header| header.e_type(LE) == elf::ET_EXEC)?;
        let segments = header.program_headers(LE, bytes).ok()?;
        let sections = header.sections(LE, bytes).ok()?;
        let is_in_place =
            |segment: &elf::ProgramHeader64<LE>| segment.p_type(LE) != elf::PT_LOAD || segment.p_vaddr(LE) >= HOST_BASE;
        let section = |name: &str| sections.section_by_name(LE, name.as_bytes()).map(|(_, section)| section);
        let (words, _) = section(IMPORTS_SECTION)?.data(LE, bytes).ok()?.as_chunks::<4>();
        let (goroutine_offset, addresses) = words.split_first()?;
        let slots = section(SLOTS_SECTION)?;
        let is_whole = slots.sh_size(LE) == 8 * boundary.exports.len() as u64;
        let boundary = boundary.at(addresses.iter().map(|&word| u32::from_le_bytes(word).into()).collect())?;
        (is_whole && segments.iter().all(is_in_place)).then(|| Host {
            digest,
            bytes,
            entry: header.e_entry(LE),
            segments,
            sections,
            boundary,
            slots_offset: slots.sh_offset(LE),
            goroutine_offset: i32::from_le_bytes(*goroutine_offset),
        })
    }

    /// The names that it takes from shared libraries or gives to them.
    pub fn dynamic_names(&self) -> Vec<&'static [u8]> {
        let Ok(table) = self.sections.symbols(LE, self.bytes, elf::SHT_DYNSYM) else { return Vec::new() };
        table.iter().filter_map(|symbol| table.symbol_name(LE, symbol).ok()).collect()
    }

    /// Of the block of thread-local variables.
    pub fn thread_alignment(&self) -> u64 {
        let block = self.segments.iter().find(|segment| segment.p_type(LE) == elf::PT_TLS);
        block.map_or(1, |block| block.p_align(LE))
    }

    /// Each with its index in the host, and its name.
    pub(crate) fn loaded_sections(&self) -> Vec<(usize, &'static [u8], &'static elf::SectionHeader64<LE>)> {
        let is_loaded = |section: &elf::SectionHeader64<LE>| {
            section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0 && section.sh_type(LE) != elf::SHT_NOTE
        };
        let loaded = self.sections.iter().enumerate().filter(|(_, section)| is_loaded(section));
        let name = |section| self.sections.section_name(LE, section).unwrap_or_default();
        loaded.map(|(index, section)| (index, name(section), section)).collect()
    }

    /// Its DWARF by section, without the indices, which would not cover Go. It has frames in `.eh_frame`.
    pub fn debug_sections(&self) -> Vec<(&'static str, &'static [u8])> {
        let read = |name: &'static str| {
            let (_, section) = self.sections.section_by_name(LE, name.as_bytes())?;
            Some((name, section.data(LE, self.bytes).ok()?))
        };
        // Such units would need their own adjustment.
        let is_unusual =
            read(".debug_types").is_some() || read(".debug_info").is_some_and(|(_, info)| info.starts_with(&[0xff; 4]));
        DEBUG_SECTIONS.into_iter().filter(|_| !is_unusual).filter_map(read).collect()
    }

    /// The functions and variables.
    pub(crate) fn symbols(&self) -> Vec<HostSymbol> {
        let Ok(table) = self.sections.symbols(LE, self.bytes, elf::SHT_SYMTAB) else { return Vec::new() };
        let loaded = self.loaded_sections();
        let convert = |symbol: &'static elf::Sym64<LE>| {
            let section = loaded.iter().position(|&(index, ..)| index == usize::from(symbol.st_shndx(LE)))?;
            let name = table.symbol_name(LE, symbol).ok()?;
            let (kind, address, size) = (symbol.st_type(), symbol.st_value(LE), symbol.st_size(LE));
            let is_wanted = matches!(kind, elf::STT_FUNC | elf::STT_OBJECT | elf::STT_TLS);
            is_wanted.then_some(HostSymbol { name, kind, section: section as u16, address, size })
        };
        table.iter().filter_map(convert).collect()
    }

    /// Writes all that is loaded of it at `end` or soon after, which then moves past it.
    pub(crate) fn place(&self, draft: &Draft, end: &mut u64) -> Result<PlacedHost, Error> {
        let loads = || self.segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD);
        let size = loads().map(|load| load.p_offset(LE) + load.p_filesz(LE)).max().unwrap_or(0);
        let offset = end.next_multiple_of(loads().map(|load| load.p_align(LE)).fold(PAGE, u64::max));
        draft.write(offset, &self.bytes[..size as usize])?;
        *end = offset + size;
        Ok(PlacedHost { offset, digest: self.digest })
    }

    /// `addresses` are those of the exports.
    pub(crate) fn fill_slots(&self, draft: &Draft, placed: PlacedHost, addresses: &[u64]) -> Result<(), Error> {
        Ok(draft.write(placed.offset + self.slots_offset, bytemuck::cast_slice(addresses))?)
    }
}
