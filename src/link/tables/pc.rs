//! `pclntab`: from a pc to its function, file, line and inlined calls.

use std::io;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gantry_base::{Map, Symbol};
use gantry_contract::constant::{FUNCDATA_INLINE_TREE, PC_BUCKET_BYTES, PCDATA_INLINE_INDEX};
use gantry_contract::layout::{function_bucket, function_index};
use gantry_object::pcdata::{Encoder, FunctionTables, InlinedCall};
use gantry_object::{CodeInfo, anchor};
use xxhash_rust::xxh3::xxh3_128;

use super::inlined::PackedCalls;
use super::{Encoded, Part, Placed, append_string};
use crate::output::Draft;

const SUBBUCKETS: u32 = (function_bucket::SIZE - function_bucket::PARTS) as u32;
const ARGS_SIZE_UNKNOWN: u32 = 0x8000_0000;
const NO_FUNCDATA: u32 = u32::MAX;
/// In the unit, for a file that no function names any more.
pub(super) const NO_FILE: u32 = u32::MAX;

/// A function's offset in the text, and that of its record.
pub(super) type IndexEntry = [u32; function_index::SIZE as usize / 4];

/// `runtime._func`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Record {
    entry: u32,
    pub name: u32,
    arguments_size: u32,
    /// See [`PackedCalls`].
    packed_calls: u32,
    frame_map: u32,
    /// The first of the function's tables of values, which lie together.
    pub files: u32,
    pub lines: u32,
    pcdata_count: u32,
    unit: u32,
    start_line: u32,
    func_id: u8,
    flag: u8,
    padding: u8,
    pub funcdata_count: u8,
}

gantry_contract::assert_layout!(
    Record,
    function_record {
        entry: ENTRY,
        name: NAME,
        arguments_size: ARGUMENTS_SIZE,
        packed_calls: PACKED_CALLS,
        frame_map: FRAME_MAP,
        files: FILES,
        lines: LINES,
        pcdata_count: PCDATA_COUNT,
        unit: UNIT,
        start_line: START_LINE,
        func_id: FUNC_ID,
        flag: FLAGS,
        funcdata_count: FUNCDATA_COUNT,
    }
);

/// What follows the record of a function with inlined calls.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Inlining {
    other_pcdata: [u32; PCDATA_INLINE_INDEX],
    pub indices: u32,
    other_funcdata: [u32; FUNCDATA_INLINE_TREE],
    pub tree: u32,
}

/// A function in a linked image.
pub struct LinkedFunction<'a> {
    pub symbol: Symbol,
    pub address: u64,
    pub size: u32,
    /// No row need have the site of an inlined call.
    pub info: &'a CodeInfo,
}

/// Functions that were encoded with one numbering of names and files. The table does not depend on how functions are
/// grouped into sources, which follows the history of the cache.
pub struct Source<'a> {
    /// By number; 0 until the name is in the table.
    name_offsets: Vec<u32>,
    /// Each with its number in the table, once it has one.
    files: Vec<(&'a [u8], Option<u32>)>,
    bases: Vec<u32>,
}

impl<'a> Source<'a> {
    /// `bases` has that of each file, if some are anchors.
    pub fn new(names: usize, files: impl Iterator<Item = &'a [u8]>, bases: &[u32]) -> Source<'a> {
        Source { name_offsets: vec![0; names], files: files.map(|file| (file, None)).collect(), bases: bases.to_vec() }
    }
}

/// How many bytes the base of an overlay has in the parts that are not read back.
#[derive(Default)]
struct Earlier {
    names: u32,
    values: u32,
    records: u32,
    inline_trees: u32,
}

#[derive(Default)]
pub struct PcTable {
    text: Range<u64>,
    earlier: Earlier,
    names: Vec<u8>,
    /// By the hash of the name.
    name_offsets: Map<u128, u32>,
    /// All functions are in one unit, which has the offset of each file.
    units: Vec<u32>,
    files: Vec<u8>,
    file_numbers: Map<u128, u32>,
    values: Vec<u8>,
    /// The offsets of new records count from the first record.
    index: Vec<IndexEntry>,
    records: Vec<u8>,
    inline_trees: Vec<InlinedCall>,
    compact: Option<Compact>,
}

/// What functions may share if no overlay will follow, and erase what one of them has.
#[derive(Default)]
struct Compact {
    /// In place of the trees.
    calls: PackedCalls,
    /// By their hash.
    frame_maps: Map<u128, u32>,
}

impl PcTable {
    /// An empty table for the text that starts at this address.
    pub fn new(text_start: u64) -> PcTable {
        // Offset 0 stands for no name and for no table.
        PcTable { text: text_start..text_start, names: vec![0], values: vec![0], ..PcTable::default() }
    }

    /// Continues the base's table. `text` is what the base has of it.
    pub(crate) fn after_base(text: Range<u64>, placed: &Placed, draft: &Draft) -> io::Result<PcTable> {
        let length = |part: Part| placed[part].base as u32;
        let earlier = Earlier {
            names: length(Part::Names),
            values: length(Part::Values),
            records: length(Part::Records),
            inline_trees: length(Part::InlineTrees),
        };
        // A file must have one number, or `debug/gosym` finds only some of its lines.
        let units: Vec<u32> = placed[Part::Units].read_base(draft)?;
        let files: Vec<u8> = placed[Part::Files].read_base(draft)?;
        let numbered = units.iter().zip(0..).filter(|&(&offset, _)| offset != NO_FILE);
        let file_numbers = numbered.map(|(&offset, number)| (xxh3_128(string_at(&files, offset)), number)).collect();
        let index = placed[Part::Index].read_base(draft)?;
        Ok(PcTable { text, earlier, units, files, file_numbers, index, ..PcTable::default() })
    }

    /// The table of functions that are already linked, given by rising address and without overlaps.
    ///
    /// They have no room for the marks of inlined calls. So the marks get addresses past the end of the text, where a
    /// second entry of the index leads to the same function. No code need be mapped there.
    pub fn of_functions(text_start: u64, functions: &[LinkedFunction]) -> PcTable {
        let text_end = functions.last().map_or(text_start, |last| last.address + u64::from(last.size));
        let (mut encoder, mut encoded, mut next_mark) = (Encoder::default(), Vec::new(), text_end + 1);
        let mut encode = |function: &LinkedFunction| {
            let (start, marks_at) = (encoded.len(), (next_mark - function.address) as u32);
            let marks = encoder.encode(function.symbol, function.info, function.size, marks_at, &mut encoded);
            let marks = next_mark..next_mark + u64::from(marks);
            next_mark = marks.end;
            (start..encoded.len(), marks)
        };
        let places: Vec<_> = functions.iter().map(&mut encode).collect();

        let mut table = PcTable { compact: Some(Compact::default()), ..PcTable::new(text_start) };
        let names = encoder.names.list();
        let mut source = Source::new(names.len(), encoder.files.list().iter().map(|file| file.as_bytes()), &[]);
        for (function, (bytes, _)) in functions.iter().zip(&places) {
            let (code, tables) = (
                function.address..function.address + u64::from(function.size),
                FunctionTables::new(&encoded[bytes.clone()]),
            );
            table.add(code, tables, &mut source, |name| names[name as usize].as_bytes());
        }
        for (function, (_, marks)) in places.iter().enumerate().filter(|(_, (_, marks))| !marks.is_empty()) {
            table.index.push([(marks.start - text_start) as u32, table.index[function][1]]);
            table.text.end = marks.end;
        }
        table
    }

    /// Adds the next function. `code` includes its marks.
    pub fn add<'a>(
        &mut self,
        code: Range<u64>,
        tables: FunctionTables,
        source: &mut Source,
        name: impl Fn(u32) -> &'a [u8],
    ) {
        let mut name_offset = |number: u32| {
            let offset = &mut source.name_offsets[number as usize];
            if *offset == 0 {
                let name = name(number);
                let append = || self.earlier.names + append_string(&mut self.names, name);
                *offset = *self.name_offsets.entry(xxh3_128(name)).or_insert_with(append);
            }
            *offset
        };
        let file_number = |number: u32| {
            let (name, number) = &mut source.files[number as usize];
            *number.get_or_insert_with(|| {
                let name = anchor::file(name);
                *self.file_numbers.entry(xxh3_128(name)).or_insert_with(|| {
                    self.units.push(append_string(&mut self.files, name));
                    self.units.len() as u32 - 1
                })
            })
        };
        let next_value = |values: &[u8]| self.earlier.values + values.len() as u32;
        let files = next_value(&self.values);
        tables.write_files(file_number, &mut self.values);
        let indices = next_value(&self.values);
        self.values.extend_from_slice(tables.inline_indices);
        let (lines, bases) = (next_value(&self.values), tables.frame_bases(&source.bases));
        if source.bases.is_empty() {
            self.values.extend_from_slice(tables.lines);
        } else {
            tables.write_absolute_lines(&source.bases, (code.end - code.start) as u32, &mut self.values);
        }
        // A frame map takes the place of gc's stack-pointer deltas. The table's first byte says whether there are any.
        let mut append_map = || {
            let offset = next_value(&self.values);
            self.values.extend_from_slice(tables.frame_map);
            offset
        };
        let frame_map = match &mut self.compact {
            _ if tables.frame_map.is_empty() => 0,
            Some(compact) => *compact.frame_maps.entry(xxh3_128(tables.frame_map)).or_insert_with(append_map),
            None => append_map(),
        };
        if frame_map != 0 && self.earlier.values == 0 {
            self.values[0] = 1;
        }
        let entry = (code.start - self.text.start) as u32;
        self.text.end = code.end;
        self.index.push([entry, self.earlier.records + self.records.len() as u32]);

        let (header, inlines) = (tables.header, !tables.inlined_calls.is_empty());
        let name = name_offset(header.name);
        let placed = |(call, base): (&InlinedCall, &u32)| InlinedCall {
            name: name_offset(call.name),
            start_line: call.start_line + base,
            ..*call
        };
        let calls = tables.inlined_calls.iter().zip(&bases[1..]).map(placed);
        let tree = self.earlier.inline_trees + size_of_val(&self.inline_trees[..]) as u32;
        let (mut packed_calls, mut pcdata_count, mut funcdata_count) = (0, 0, 0);
        if inlines {
            pcdata_count = PCDATA_INLINE_INDEX + 1;
            match &mut self.compact {
                Some(compact) => packed_calls = compact.calls.add(&Vec::from_iter(calls)),
                None => {
                    funcdata_count = FUNCDATA_INLINE_TREE + 1;
                    self.inline_trees.extend(calls);
                }
            }
        }
        self.records.extend_from_slice(bytes_of(&Record {
            entry,
            name,
            arguments_size: ARGS_SIZE_UNKNOWN,
            packed_calls,
            frame_map,
            files,
            lines,
            pcdata_count: pcdata_count as u32,
            unit: 0,
            start_line: header.start_line + bases[0],
            func_id: header.func_id,
            flag: header.flag,
            padding: 0,
            funcdata_count: funcdata_count as u8,
        }));
        let inlining = Inlining { other_pcdata: [0; 2], indices, other_funcdata: [NO_FUNCDATA; 3], tree };
        self.records.extend_from_slice(&bytes_of(&inlining)[..size_of::<u32>() * (pcdata_count + funcdata_count)]);
    }

    pub(super) fn encode(mut self, out: &mut Encoded) {
        let text_size = (self.text.end - self.text.start) as u32;
        let first_entry = self.index.first().map_or(text_size, |first| first[0]);
        out[Part::Buckets] = self.buckets(first_entry..text_size);
        self.index.push([text_size, 0]);
        out.first_pc = self.text.start + u64::from(first_entry);
        out.text = self.text;
        out.files = self.file_numbers.len() as u64;
        out[Part::Names] = self.names;
        out[Part::Units] = cast_slice(&self.units).to_vec();
        out[Part::Files] = self.files;
        out[Part::Values] = self.values;
        out[Part::Index] = cast_slice(&self.index).to_vec();
        out[Part::Records] = self.records;
        out[Part::InlineTrees] =
            self.compact.map_or_else(|| cast_slice(&self.inline_trees).to_vec(), |compact| compact.calls.finish());
    }

    /// For each 256 bytes of code, an entry of the index from which the runtime searches forward.
    fn buckets(&self, code: Range<u32>) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut function = 0;
        let mut function_at = |offset: u32| {
            while self.index.get(function + 1).is_some_and(|next| next[0] <= offset) {
                function += 1;
            }
            function as u32
        };
        for start in (code.start..=code.end).step_by(PC_BUCKET_BYTES as usize) {
            let first = function_at(start);
            bytes.extend(first.to_le_bytes());
            let step = PC_BUCKET_BYTES / SUBBUCKETS;
            bytes.extend((0..SUBBUCKETS).map(|part| (function_at(start + part * step) - first).min(255) as u8));
        }
        bytes
    }
}

pub(super) fn string_at(table: &[u8], offset: u32) -> &[u8] {
    table[offset as usize..].split(|&byte| byte == 0).next().unwrap_or_default()
}
