//! Where the tables are in the image, and the `runtime.moduledata` that says so.

use std::ops::{Index, IndexMut, Range};

use bytemuck::bytes_of;
use gantry_contract::Release;
use gantry_contract::constant::PC_TABLE_MAGIC;
use gantry_contract::layout::{ByRelease, module, pc_header};
use serde::{Deserialize, Serialize};

use super::pc::IndexEntry;
use super::{Bounds, Encoded, PARTS, Part, WORD};
use crate::image::Share;
use crate::output::Draft;
use crate::region::Region;
use crate::{Error, Fixup};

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
    /// The offset of each pointer in it, with an address in the section that it leads to.
    pub module_pointers: Vec<(u64, u64)>,
    pub runtime_init_tasks: [u64; 3],
    /// Of the pointers in the tables.
    pub fixups: Vec<Fixup>,
    /// It may lie past the code: see [`super::PcTable::of_functions`].
    pub text_end: u64,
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
            let share = if part == Part::Header as usize { Share::NONE } else { share };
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

    pub fn write(&mut self, draft: &Draft, mut tables: Encoded, release: Release) -> Result<Written, Error> {
        let functions = tables[Part::Index].len() as u64 / INDEX_ENTRY_SIZE - 1;
        // The base's entries of these are read back, and stay as they are.
        for part in [Part::Units, Part::Files, Part::Index] {
            tables[part].drain(..self[part].base as usize);
        }
        for [_, record] in tables[Part::Index].as_chunks_mut::<4>().0.as_chunks_mut().0 {
            *record = (u32::from_le_bytes(*record) + self.first_record()).to_le_bytes();
        }
        tables[Part::Header] = self.header(functions, tables.files);
        for (region, bytes) in self.regions.iter_mut().zip(&tables.parts) {
            region.write_after_base(draft, bytes)?;
        }
        let pointers_in = |part: Part| {
            let targets = tables[part].as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            (self.address(part)..)
                .step_by(WORD as usize)
                .zip(targets)
                .map(|(place, target)| Fixup::pointer(place, target))
        };
        let (module_data, module_pointers) = self.module_data(&tables, release);
        Ok(Written {
            module_data,
            module_pointers,
            fixups: [Part::Itabs, Part::InitTasks, Part::RuntimeInitTasks].into_iter().flat_map(pointers_in).collect(),
            text_end: tables.text.end,
            runtime_init_tasks: self.slice(Part::RuntimeInitTasks, WORD),
        })
    }

    fn slice(&self, part: Part, element_size: u64) -> [u64; 3] {
        let count = self[part].length / element_size;
        [self.address(part), count, count]
    }

    fn header(&self, functions: u64, files: u64) -> Vec<u8> {
        let mut header = vec![0; pc_header::SIZE as usize];
        let mut put = |offset: u64, bytes: &[u8]| header[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        put(pc_header::MAGIC, bytes_of(&PC_TABLE_MAGIC));
        put(pc_header::QUANTUM, &[1]);
        put(pc_header::POINTER_SIZE, &[WORD as u8]);
        put(pc_header::FUNCTIONS, bytes_of(&functions));
        put(pc_header::FILE_COUNT, bytes_of(&files));
        for (field, part) in [
            (pc_header::NAMES, Part::Names),
            (pc_header::UNITS, Part::Units),
            (pc_header::FILES, Part::Files),
            (pc_header::VALUES, Part::Values),
            (pc_header::INDEX, Part::Index),
        ] {
            put(field, bytes_of(&(self[part].offset - self[Part::Header].offset)));
        }
        header
    }

    fn module_data(
        &self,
        Encoded { bounds, text, first_pc, .. }: &Encoded,
        release: Release,
    ) -> (Vec<u64>, Vec<(u64, u64)>) {
        let Bounds { types, noptrdata, data, bss, noptrbss } = bounds;
        let mut words = vec![0; (module::SIZE.of(release) / WORD) as usize];
        words[(module::HAS_MAIN.of(release) / WORD) as usize] = 1;
        let mut pointers = Vec::new();
        // The value starts with a pointer, which moves with the address `within`.
        let mut put = |field: ByRelease, value: &[u64], within: u64| {
            words[(field.of(release) / WORD) as usize..][..value.len()].copy_from_slice(value);
            pointers.push((field.of(release), within));
        };
        let header = self.address(Part::Header);
        for (field, part, element_size) in [
            (module::NAMES, Part::Names, 1),
            (module::UNITS, Part::Units, 4),
            (module::FILES, Part::Files, 1),
            (module::VALUES, Part::Values, 1),
            (module::INDEX, Part::Index, INDEX_ENTRY_SIZE),
            (module::TYPE_LINKS, Part::TypeLinks, 4),
            (module::ITABS, Part::Itabs, WORD),
            (module::INIT_TASKS, Part::InitTasks, WORD),
        ] {
            put(field, &self.slice(part, element_size), self.address(part));
        }
        let records = self.span(Part::Index, Part::Records);
        put(module::RECORDS, &[records.start, records.end - records.start, records.end - records.start], header);
        for (start, end, range) in [
            (module::MIN_PC, module::MAX_PC, &(*first_pc..text.end)),
            (module::TEXT, module::TEXT_END, text),
            (module::DATA, module::DATA_END, data),
            (module::BSS, module::BSS_END, bss),
            (module::NOPTRBSS, module::NOPTRBSS_END, noptrbss),
            (module::TYPES, module::TYPES_END, types),
        ] {
            put(start, &[range.start], range.start);
            put(end, &[range.end], range.start);
        }
        for (field, part) in [
            (module::HEADER, Part::Header),
            (module::BUCKETS, Part::Buckets),
            (module::DATA_PROGRAM, Part::DataProgram),
            (module::BSS_PROGRAM, Part::BssProgram),
            (module::FUNCTION_DATA, Part::InlineTrees),
        ] {
            put(field, &[self.address(part)], self.address(part));
        }
        for (field, value, within) in [
            (module::NOPTRDATA, noptrdata.start, noptrdata.start),
            (module::NOPTRDATA_END, noptrdata.end, noptrdata.end - 1),
            (module::COVCTRS, noptrbss.end, noptrbss.start),
            (module::COVCTRS_END, noptrbss.end, noptrbss.start),
            (module::PC_TABLE_END, self.pc_table().end, header),
            (module::RODATA, types.start, types.start),
            (module::END, noptrbss.end, noptrbss.start),
        ] {
            put(field, &[value], within);
        }
        // A field that the release lacks may stand for another.
        pointers.sort_by_key(|&(offset, _)| offset);
        pointers.dedup_by_key(|&mut (offset, _)| offset);
        (words, pointers)
    }

    pub fn seal(&mut self) {
        APPENDED.into_iter().for_each(|part| self[part].seal());
        // The last entry of the index only says where the text ends.
        self[Part::Index].base -= INDEX_ENTRY_SIZE;
    }
}
