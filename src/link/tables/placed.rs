//! Where the tables are in the image, and the `runtime.moduledata` that says so.

use std::ops::{Index, IndexMut, Range};

use bytemuck::{bytes_of, cast_slice};
use serde::{Deserialize, Serialize};

use super::pc::IndexEntry;
use super::{Bounds, Encoded, PARTS, Part, WORD};
use crate::Error;
use crate::image::Share;
use crate::output::Draft;
use crate::region::Region;

const MAGIC: u32 = 0xffff_fff1;
pub(super) const HEADER_SIZE: usize = 72;
pub const MODULE_DATA_SIZE: u64 = 592;
const INDEX_ENTRY_SIZE: u64 = size_of::<IndexEntry>() as u64;
/// Enough for the build information.
const ALIGNMENT: u64 = 16;

/// An overlay adds to these, and writes the other parts anew.
const APPENDED: [Part; 7] =
    [Part::Names, Part::Units, Part::Files, Part::Values, Part::Index, Part::Records, Part::InlineTrees];

#[derive(Serialize, Deserialize)]
pub struct Placed {
    regions: [Region; PARTS],
    /// An address, less this, is its offset in the file.
    bias: u64,
}

/// The values of the runtime's variables that lead to the tables.
pub struct Written {
    pub module_data: Vec<u64>,
    pub runtime_init_tasks: [u64; 3],
}

impl Index<Part> for Placed {
    type Output = Region;

    fn index(&self, part: Part) -> &Region {
        &self.regions[part as usize]
    }
}

impl IndexMut<Part> for Placed {
    fn index_mut(&mut self, part: Part) -> &mut Region {
        &mut self.regions[part as usize]
    }
}

impl Placed {
    /// Regions from `next` on, with nothing written yet, in which these tables fit.
    pub fn new(tables: &Encoded, next: &mut u64, bias: u64, share: Share) -> Placed {
        let regions = std::array::from_fn(|part| {
            let is_fixed = [Part::Header as usize, Part::BuildInfo as usize].contains(&part);
            let share = if is_fixed { Share::NONE } else { share };
            Region::place(next, ALIGNMENT, share.capacity(tables.parts[part].len() as u64))
        });
        Placed { regions, bias }
    }

    fn address(&self, part: Part) -> u64 {
        self[part].offset + self.bias
    }

    fn span(&self, first: Part, last: Part) -> Range<u64> {
        self.address(first)..self[last].end() + self.bias
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        address - self.bias
    }

    pub fn pc_table(&self) -> Range<u64> {
        self.span(Part::Header, Part::Buckets)
    }

    pub fn inline_trees(&self) -> u64 {
        self.address(Part::InlineTrees)
    }

    /// What lies between the pc table and the build information.
    pub fn lists(&self) -> Range<u64> {
        self.span(Part::DataProgram, Part::RuntimeInitTasks)
    }

    pub fn build_info(&self) -> Range<u64> {
        self.span(Part::BuildInfo, Part::BuildInfo)
    }

    /// In the file, the offset of a function's record counts from the index.
    pub(super) fn first_record(&self) -> u32 {
        (self[Part::Records].offset - self[Part::Index].offset) as u32
    }

    pub fn write(&mut self, draft: &Draft, mut tables: Encoded) -> Result<Written, Error> {
        let functions = tables[Part::Index].len() as u64 / INDEX_ENTRY_SIZE - 1;
        // The base's entries of these are read back, and stay as they are.
        for part in [Part::Units, Part::Files, Part::Index] {
            tables[part].drain(..self[part].base as usize);
        }
        for [_, record] in tables[Part::Index].as_chunks_mut::<4>().0.as_chunks_mut().0 {
            *record = (u32::from_le_bytes(*record) + self.first_record()).to_le_bytes();
        }
        let offsets = [Part::Names, Part::Units, Part::Files, Part::Values, Part::Index]
            .map(|part| self[part].offset - self[Part::Header].offset);
        let (quantum, pointer_size, unused) = (1, WORD as u8, 0);
        let counts = [functions, tables.files, unused];
        tables[Part::Header] =
            [bytes_of(&MAGIC), &[0, 0, quantum, pointer_size], cast_slice(&counts), cast_slice(&offsets)].concat();
        for (region, bytes) in self.regions.iter_mut().zip(&tables.parts) {
            region.write_after_base(draft, bytes)?;
        }
        Ok(Written {
            module_data: self.module_data(&tables),
            runtime_init_tasks: self.slice(Part::RuntimeInitTasks, WORD),
        })
    }

    fn slice(&self, part: Part, element_size: u64) -> [u64; 3] {
        let count = self[part].length / element_size;
        [self.address(part), count, count]
    }

    fn module_data(&self, Encoded { bounds, text, first_pc, .. }: &Encoded) -> Vec<u64> {
        let Bounds { types, noptrdata, data, bss, noptrbss } = bounds;
        let functions = self.span(Part::Index, Part::Records);
        let (no_slice, no_string, no_mask) = ([0; 3], [0; 2], [0; 2]);
        let fields: [&[u64]; 27] = [
            &[self.address(Part::Header)],
            &self.slice(Part::Names, 1),
            &self.slice(Part::Units, 4),
            &self.slice(Part::Files, 1),
            &self.slice(Part::Values, 1),
            &[functions.start, functions.end - functions.start, functions.end - functions.start],
            &self.slice(Part::Index, INDEX_ENTRY_SIZE),
            &[self.address(Part::Buckets)],
            &[*first_pc, text.end, text.start, text.end], // minpc, maxpc, text, etext
            &[noptrdata.start, noptrdata.end, data.start, data.end],
            &[bss.start, bss.end, noptrbss.start, noptrbss.end],
            &[noptrbss.end; 3], // covctrs, ecovctrs, end
            &[self.address(Part::DataProgram), self.address(Part::BssProgram)],
            &[types.start, types.end, types.start],      // types, etypes, rodata
            &[self.inline_trees(), self.pc_table().end], // gofunc, epclntab
            &no_slice,                                   // textsectmap
            &self.slice(Part::TypeLinks, 4),
            &self.slice(Part::Itabs, WORD),
            &no_slice,  // ptab
            &no_string, // pluginpath
            &no_slice,  // pkghashes
            &self.slice(Part::InitTasks, WORD),
            &no_string, // modulename
            &no_slice,  // modulehashes
            &[1],       // hasmain
            &[no_mask, no_mask].concat(),
            &[0, 0], // typemap, next
        ];
        fields.concat()
    }

    pub fn seal(&mut self) {
        APPENDED.into_iter().for_each(|part| self[part].seal());
        // The last entry of the index only says where the text ends.
        self[Part::Index].base -= INDEX_ENTRY_SIZE;
    }
}
