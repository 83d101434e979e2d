//! Where each part of an executable lies in its file, and the steps with which every kind of link ends.

use std::ops::Range;

use gantry_base::Digest;
use gantry_contract::{Machine, Release, Target};
use serde::{Deserialize, Serialize};

use crate::elf::IMAGE_BASE;
use crate::host::{HOST_BASE, HostSymbol, PlacedHost};
use crate::layout::Section;
use crate::output::Draft;
use crate::provided::RuntimeVariables;
use crate::region::{Region, Room};
use crate::symbol_table::{Listed, SymbolTable};
use crate::tables::{self, Bounds, Encoded};
use crate::{Entries, Error, Fixup, Form, movable};

#[derive(Serialize, Deserialize)]
pub struct Image {
    /// By [`Section`]. Each has its offset plus [`IMAGE_BASE`] as its address.
    pub sections: [Region; 6],
    pub tables: tables::Placed,
    pub host: Option<PlacedHost>,
    pub debug: Vec<DebugSection>,
    pub symbols: Option<SymbolTable>,
    /// Where the regions end, and the section headers follow.
    pub end: u64,
    pub build_id: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct DebugSection {
    pub name: String,
    pub region: Region,
    pub is_compressed: bool,
}

/// Sizes the regions that grow in step with the code.
#[derive(Clone, Copy)]
pub struct Share {
    pub room: Room,
    /// The fraction of the code that comes from editable objects.
    pub editable: f64,
}

impl Share {
    pub const NONE: Share = Share { room: Room::None, editable: 0.0 };

    pub fn capacity(self, size: u64) -> u64 {
        // Editable code may have longer names and more inlined calls than the rest.
        let editable = size as f64 * (2.0 * self.editable).min(1.0);
        size + self.room.after(size, editable as u64)
    }
}

fn addresses(region: &Region) -> Range<u64> {
    IMAGE_BASE + region.offset..IMAGE_BASE + region.end()
}

pub fn bounds(sections: &[Region; 6]) -> Bounds {
    let [_, types, noptrdata, data, bss, noptrbss] = sections.each_ref().map(addresses);
    Bounds { types, noptrdata, data, bss, noptrbss }
}

impl Image {
    /// Places the tables after the sections.
    pub fn new(sections: [Region; 6], tables: &Encoded, share: Share, machine: &Machine) -> Image {
        // They follow the data in the file, and have the same offset within a page in memory.
        let (mut end, page) = (sections[Section::Data as usize].limit(), machine.page_bytes);
        let first_free_page = (IMAGE_BASE + sections[Section::NoptrBss as usize].limit()).next_multiple_of(page);
        let bias = first_free_page - end / page * page;
        let tables = tables::Placed::new(tables, &mut end, bias, share);
        Image { sections, tables, host: None, debug: Vec::new(), symbols: None, end, build_id: Digest::default() }
    }

    /// Places the host after the tables, and returns its symbols.
    pub fn take_in(&mut self, form: Form, draft: &Draft) -> Result<Vec<HostSymbol>, Error> {
        let tables = self.tables.pc_table().start;
        if tables + (self.end - self.tables.offset_of(tables)) > HOST_BASE && form.boundary().is_some() {
            return Err(Error::TooLargeForHost);
        }
        let Some(host) = form.host() else { return Ok(Vec::new()) };
        self.host = Some(host.place(draft, &mut self.end)?);
        self.identify(&host.digest);
        Ok(host.symbols())
    }

    pub fn range(&self, section: Section) -> Range<u64> {
        addresses(&self.sections[section as usize])
    }

    /// Makes the build id depend on something that decides the file's contents.
    pub fn identify(&mut self, input: &impl std::hash::Hash) {
        self.build_id = Digest::of(&(self.build_id, input));
    }

    /// Writes the tables, the variables that lead to them, the symbols and the headers.
    pub fn finish(
        &mut self,
        draft: &Draft,
        tables: Encoded,
        variables: RuntimeVariables,
        symbols: Listed,
        (entries, mut fixups): (&Entries, Vec<Fixup>),
        (target, release): (Target, Release),
    ) -> Result<(), Error> {
        let (machine, mut written) = (target.machine(), self.tables.write(draft, tables, release)?);
        fixups.extend(variables.fixups(&written).chain(std::mem::take(&mut written.fixups)));
        let own_list =
            matches!(entries.form, Form::Movable).then(|| movable::List::write(self, draft, &fixups)).transpose()?;
        variables.fill(draft, self, &written, own_list.as_ref().map_or(0..0, movable::List::pointers))?;
        if let Form::Object(boundary) = entries.form {
            let image = movable::Linked { image: self, draft, text_end: written.text_end, machine };
            return image.replace_by_object(&fixups, symbols.0, (boundary, &entries.exports));
        }
        if let Some(mut table) = self.symbols {
            table.write(draft, self, symbols)?;
            self.symbols = Some(table);
        }
        if let Some((host, placed)) = entries.form.host().zip(self.host) {
            host.fill_slots(draft, placed, &entries.exports)?;
        }
        Ok(crate::elf::write(self, (entries, own_list.as_ref()), machine, draft)?)
    }

    /// Makes all that is written the base of later overlays.
    pub fn seal(&mut self) {
        let debug = self.debug.iter_mut().map(|section| &mut section.region);
        let symbols = self.symbols.iter_mut().flat_map(|table| [&mut table.entries, &mut table.names]);
        self.sections.iter_mut().chain(debug).chain(symbols).for_each(Region::seal);
        self.tables.seal();
    }
}
