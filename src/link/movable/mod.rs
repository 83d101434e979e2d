//! Lets an image that was linked at fixed addresses run at others.
//!
//! The 32-bit offsets in descriptors keep their values, and the runtime adds how far their section has moved.

mod dwarf;
mod object_file;

use std::ops::Range;

use gantry_contract::RelocKind;
use object::elf;
pub(crate) use object_file::Linked;

use crate::Error;
use crate::image::Image;
use crate::layout::PAGE;
use crate::output::Draft;

/// A field of the image that has been filled from an address.
#[derive(Clone, Copy)]
pub struct Fixup {
    pub place: u64,
    pub kind: RelocKind,
    /// That of the symbol. With its addend, the field may lead outside the symbol's section.
    pub target: u64,
}

impl Fixup {
    pub(crate) fn pointer(place: u64, target: u64) -> Fixup {
        Fixup { place, kind: RelocKind::Absolute64, target }
    }
}

/// The segment by which an executable relocates itself: a dynamic section for tools to see, and the list of pointers.
pub struct List {
    address: u64,
    offset: u64,
    size: u64,
}

/// The last word is the table of names, with only the empty one.
const HEADING: [u64; 5] = [elf::DT_FLAGS_1 as u64, elf::DF_1_PIE as u64, elf::DT_NULL as u64, 0, 0];
const HEADING_SIZE: u64 = size_of_val(&HEADING) as u64;

impl List {
    /// At the end of the file, and on the page after the tables.
    pub fn write(image: &mut Image, draft: &Draft, fixups: &[Fixup]) -> Result<List, Error> {
        let pointers = fixups.iter().filter(|fixup| fixup.kind == RelocKind::Absolute64);
        let places: Vec<u32> = pointers.map(|fixup| fixup.place as u32).collect();
        let bytes = [bytemuck::cast_slice(&HEADING), bytemuck::cast_slice::<_, u8>(&places)].concat();
        let (offset, size) = (image.end.next_multiple_of(8), bytes.len() as u64);
        draft.write(offset, &bytes)?;
        image.end = offset + size;
        Ok(List { address: image.tables.build_info().end.next_multiple_of(PAGE) + offset % PAGE, offset, size })
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        self.offset + (address - self.address)
    }

    pub fn dynamic(&self) -> Range<u64> {
        self.address..self.names().start
    }

    pub fn names(&self) -> Range<u64> {
        self.address + HEADING_SIZE - 8..self.address + HEADING_SIZE
    }

    pub fn pointers(&self) -> Range<u64> {
        self.names().end..self.address + self.size
    }
}
