//! Writes an executable whose code and data another linker has placed, adding the runtime's tables.

use std::ops::Range;
use std::path::Path;

use crate::elf::IMAGE_BASE;
use crate::image::{self, DebugSection, Share};
use crate::layout::PAGE;
pub use crate::layout::Section;
use crate::output::Draft;
use crate::provided::RuntimeVariables;
use crate::region::Region;
pub use crate::symbol_table::Named;
use crate::symbol_table::SymbolTable;
use crate::tables::Tables;
use crate::{Entries, Error, Fixup};

pub const TEXT_ADDRESS: u64 = IMAGE_BASE + PAGE;

pub struct Image<'a> {
    pub target: gantry_contract::Target,
    pub release: gantry_contract::Release,
    pub entries: Entries<'a>,
    /// One for each [`Section`]. Each of the first three starts a page.
    pub sections: Vec<PlacedSection<'a>>,
    /// `None` for a stripped file.
    pub symbols: Option<Vec<Named<'a>>>,
    /// The DWARF sections, by name.
    pub debug: Vec<(&'a str, Vec<u8>)>,
    pub is_debug_compressed: bool,
    pub fixups: Vec<Fixup>,
    pub tables: Tables<'a>,
    pub variables: RuntimeVariables,
}

pub struct PlacedSection<'a> {
    pub range: Range<u64>,
    /// Empty if the section is not in the file.
    pub bytes: &'a [u8],
}

impl Image<'_> {
    /// Replaces the file at `output` in one step. On an error, that file stays as it was.
    pub fn write(self, output: &Path) -> Result<(), Error> {
        let draft = Draft::beside(output)?;
        let mut sections = [Region::default(); Section::ALL.len()];
        for (PlacedSection { range, bytes }, region) in self.sections.iter().zip(&mut sections) {
            let size = range.end - range.start;
            *region = Region::place(&mut (range.start - IMAGE_BASE), 1, size);
            region.set_length(size)?;
            draft.write(region.offset, bytes)?;
        }
        let tables = self.tables.encode();
        let mut image = image::Image::new(sections, &tables, Share::NONE, self.target.machine());
        self.sections.iter().for_each(|section| image.identify(&section.bytes));
        image.identify(&tables.parts());
        let of_host = image.take_in(self.entries.form, &draft)?;
        for (name, bytes) in &self.debug {
            let mut region = Region::place(&mut image.end, 8, bytes.len() as u64);
            region.write_after_base(&draft, bytes)?;
            image.debug.push(DebugSection { name: name.to_string(), region, is_compressed: self.is_debug_compressed });
        }
        image.symbols =
            self.symbols.as_ref().map(|symbols| SymbolTable::place(&mut image, (symbols, &of_host), Share::NONE));
        image.finish(
            &draft,
            tables,
            self.variables,
            (&self.symbols.unwrap_or_default(), &of_host),
            (&self.entries, self.fixups),
            (self.target, self.release),
        )?;
        Ok(draft.install(output).map(drop)?)
    }
}
