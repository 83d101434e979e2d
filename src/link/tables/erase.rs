//! Takes functions out of the base's pc table, with the names and files that no other function uses.

use bytemuck::{cast_slice, from_bytes};
use gantry_base::Set;
use gantry_object::pcdata::{self, InlinedCall};

use super::pc::{IndexEntry, Inlining, NO_FILE, Record, string_at};
use super::{Part, Placed, append_string};
use crate::Error;
use crate::below::Erased;
use crate::output::{Draft, Patches};

impl Placed {
    pub fn erase(
        &mut self,
        draft: &Draft,
        text_start: u64,
        erased: &Erased,
        patches: &mut Patches,
    ) -> Result<(), Error> {
        let mut index: Vec<IndexEntry> = self[Part::Index].read_base(draft)?;
        let stays = |entry: &IndexEntry| !erased.contains(text_start + u64::from(entry[0]));
        if index.iter().all(stays) {
            return Ok(());
        }
        let records: Vec<u8> = self[Part::Records].read_base(draft)?;
        let values: Vec<u8> = self[Part::Values].read_base(draft)?;
        let trees: Vec<u8> = self[Part::InlineTrees].read_base(draft)?;
        let names: Vec<u8> = self[Part::Names].read_base(draft)?;
        let mut units: Vec<u32> = self[Part::Units].read_base(draft)?;
        let mut erase = |part: Part, start: usize, end: usize| patches.erase(self[part].at(start as u64..end as u64));

        let (mut is_name_used, mut is_file_used) = (vec![false; names.len()], vec![false; units.len()]);
        let mut doubtful_names = Set::default();
        // In each part a function's bytes reach to the next function's. Any between were erased before.
        let (mut records_end, mut values_end, mut trees_end) = (records.len(), values.len(), trees.len());
        for entry in index.iter().rev() {
            let record_start = (entry[1] - self.first_record()) as usize;
            let (record, rest) = records[record_start..].split_at(size_of::<Record>());
            let record: &Record = from_bytes(record);
            let inlining: Option<&Inlining> =
                (record.funcdata_count != 0).then(|| from_bytes(&rest[..size_of::<Inlining>()]));
            let values_start = record.files as usize;
            let trees_start = inlining.map_or(trees_end, |inlining| inlining.tree as usize);
            let calls: &[InlinedCall] = cast_slice(&trees[trees_start..trees_end]);
            let named = calls.iter().map(|call| call.name).chain([record.name]);
            if stays(entry) {
                named.for_each(|name| is_name_used[name as usize] = true);
                let files = &values[values_start..inlining.map_or(record.lines, |inlining| inlining.indices) as usize];
                pcdata::runs(files).for_each(|(file, _)| is_file_used[file as usize] = true);
            } else {
                doubtful_names.extend(named);
                erase(Part::Records, record_start, records_end);
                erase(Part::Values, values_start, values_end);
                erase(Part::InlineTrees, trees_start, trees_end);
            }
            (records_end, values_end, trees_end) = (record_start, values_start, trees_start);
        }
        for name in doubtful_names.into_iter().filter(|&name| !is_name_used[name as usize]) {
            erase(Part::Names, name as usize, name as usize + string_at(&names, name).len());
        }

        // `debug/gosym` reads the files' names one after the other, so they can have no gaps.
        let (earlier_files, mut files) = (self[Part::Files].read_base(draft)?, Vec::new());
        for (offset, is_used) in units.iter_mut().zip(is_file_used) {
            *offset = if is_used { append_string(&mut files, string_at(&earlier_files, *offset)) } else { NO_FILE };
        }
        index.retain(stays);
        self[Part::Files].replace_base(draft, &files)?;
        self[Part::Units].replace_base(draft, cast_slice(&units))?;
        self[Part::Index].replace_base(draft, cast_slice(&index))
    }
}
