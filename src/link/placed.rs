//! Writes an executable whose code and data another linker has placed, adding the runtime's tables.

use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gantry_base::Symbol;
use object::elf;

use crate::elf::{Elf, IMAGE_BASE};
use crate::layout::{PAGE, Section};
use crate::tables::{self, Tables};
use crate::{Error, output};

pub const TEXT_ADDRESS: u64 = IMAGE_BASE + PAGE;
/// In the order of their addresses. Each of the first three starts a page.
pub const SECTION_NAMES: [&str; 6] = [".text", ".rodata", ".noptrdata", ".data", ".bss", ".noptrbss"];

pub struct Image<'a> {
    pub entry: u64,
    /// One for each of [`SECTION_NAMES`].
    pub sections: Vec<PlacedSection<'a>>,
    /// The compressed DWARF sections, by name.
    pub debug: Vec<(&'a str, Vec<u8>)>,
    pub tables: Tables<'a>,
    /// The addresses of `MODULE_DATA`, `LAST_MODULE_DATA` and `RUNTIME_INIT_TASKS`.
    pub variables: [u64; 3],
    /// As in [`crate::Program`].
    pub strings: &'a [(Symbol, Vec<u8>)],
}

pub struct PlacedSection<'a> {
    pub range: Range<u64>,
    pub bytes: &'a [u8],
    pub symbols: Vec<PlacedSymbol<'a>>,
}

pub struct PlacedSymbol<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub size: u64,
}

impl Image<'_> {
    /// On an error, an earlier file at `output` stays as it was.
    pub fn write(self, output: &Path) -> Result<(), Error> {
        let placed = |section: Section| &self.sections[section as usize];
        let temporary = output::temporary_for(output)?;
        let file = temporary.as_file();
        for section in Section::ALL.into_iter().filter(|section| section.is_in_file()).map(placed) {
            file.write_all_at(section.bytes, section.range.start - IMAGE_BASE)?;
        }

        // The tables follow the data in the file, and have the same offset within a page in memory.
        let offset = (placed(Section::Data).range.end - IMAGE_BASE).next_multiple_of(16);
        let address = placed(Section::NoptrBss).range.end.next_multiple_of(PAGE) + offset % PAGE;
        let mut built = self.tables.build(address);
        let build_info = tables::build_info(self.strings);
        built.bytes.resize(built.bytes.len().next_multiple_of(16), 0);
        built.bytes.extend_from_slice(&build_info);
        file.write_all_at(&built.bytes, offset)?;
        let values = [&built.module_data[..], &self.variables[0].to_le_bytes(), &built.runtime_init_tasks];
        for (variable, value) in self.variables.into_iter().zip(values) {
            file.write_all_at(value, variable - IMAGE_BASE)?;
        }

        let (mut headers, length) = (Elf::new(self.entry, true), built.bytes.len() as u64);
        self.sections.iter().for_each(|section| headers.identify(&section.bytes));
        headers.identify(&built.bytes);
        headers.add_sections(
            |section| placed(section).range.clone(),
            IMAGE_BASE,
            |headers, section, kind| {
                for symbol in &placed(section).symbols {
                    headers.symbol(symbol.name, kind.unwrap_or(elf::STT_OBJECT), symbol.address, symbol.size);
                }
            },
        );
        headers.add_tables(address..address + length, offset, built.pclntab_length as u64, build_info.len() as u64);
        let mut end = offset + length;
        for (name, bytes) in &self.debug {
            let start = end.next_multiple_of(8);
            file.write_all_at(bytes, start)?;
            headers.add_compressed_section(name, start, bytes.len() as u64);
            end = start + bytes.len() as u64;
        }
        headers.place_symbols(end, 0);
        headers.write(file, headers.symbols_end())?;
        Ok(output::install(temporary, output)?)
    }
}
