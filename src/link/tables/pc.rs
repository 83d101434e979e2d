//! `pclntab`: from a pc to its function, file, line and inlined calls.

use std::ops::Range;

use bytemuck::{bytes_of, cast_slice};
use gantry_base::{Map, Symbol};
use gantry_object::pcdata::{Encoder, FunctionTables, InlinedCall};
use gantry_object::{CodeInfo, anchor};
use xxhash_rust::xxh3::xxh3_128;

const MAGIC: u32 = 0xffff_fff1;
const HEADER_SIZE: usize = 72;
const BUCKET_BYTES: u32 = 4096;
const SUBBUCKETS: u32 = 16;
const ARGS_SIZE_UNKNOWN: u32 = 0x8000_0000;
const NO_FUNCDATA: u32 = u32::MAX;

/// A function in a linked image.
pub struct Function<'a> {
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

#[derive(Default)]
pub struct PcTable {
    text: Range<u64>,
    names: Vec<u8>,
    /// By the hash of the name.
    name_offsets: Map<u128, u32>,
    /// All functions are in one unit, which has the offset of each file.
    units: Vec<u32>,
    files: Vec<u8>,
    file_numbers: Map<u128, u32>,
    values: Vec<u8>,
    /// Each function's offset in the text, and that of its record.
    index: Vec<[u32; 2]>,
    records: Vec<u32>,
    inline_trees: Vec<InlinedCall>,
}

/// Where the parts lie in the finished table.
pub(super) struct Parts {
    pub text: Range<u64>,
    pub names: Range<usize>,
    pub units: Range<usize>,
    pub files: Range<usize>,
    pub values: Range<usize>,
    pub index: Range<usize>,
    pub functions: Range<usize>,
    pub inline_trees: usize,
    pub buckets: usize,
}

impl PcTable {
    /// An empty table for the text that starts at this address.
    pub fn new(text_start: u64) -> PcTable {
        // Offset 0 stands for no name and for no table.
        PcTable { text: text_start..text_start, names: vec![0], values: vec![0], ..PcTable::default() }
    }

    /// The table of functions that are already linked, given by rising address and without overlaps.
    ///
    /// They have no room for the marks of inlined calls. So the marks get addresses past the end of the text, where a
    /// second entry of the index leads to the same function. No code need be mapped there.
    pub fn of_functions(text_start: u64, functions: &[Function]) -> PcTable {
        let text_end = functions.last().map_or(text_start, |last| last.address + u64::from(last.size));
        let (mut encoder, mut encoded, mut next_mark) = (Encoder::default(), Vec::new(), text_end + 1);
        let mut encode = |function: &Function| {
            let (start, marks_at) = (encoded.len(), (next_mark - function.address) as u32);
            let marks = encoder.encode(function.symbol, function.info, function.size, marks_at, &mut encoded);
            let marks = next_mark..next_mark + u64::from(marks);
            next_mark = marks.end;
            (start..encoded.len(), marks)
        };
        let places: Vec<_> = functions.iter().map(&mut encode).collect();

        let mut table = PcTable::new(text_start);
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
                *offset =
                    *self.name_offsets.entry(xxh3_128(name)).or_insert_with(|| append_string(&mut self.names, name));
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
        let files = self.values.len() as u32;
        tables.write_files(file_number, &mut self.values);
        let inline_indices = self.values.len() as u32;
        self.values.extend_from_slice(tables.inline_indices);
        let (lines, bases) = (self.values.len() as u32, tables.frame_bases(&source.bases));
        if source.bases.is_empty() {
            self.values.extend_from_slice(tables.lines);
        } else {
            tables.write_absolute_lines(&source.bases, (code.end - code.start) as u32, &mut self.values);
        }
        // A frame map takes the place of gc's stack-pointer deltas. The table's first byte says whether there are any.
        let frame_map = if tables.frame_map.is_empty() { 0 } else { self.values.len() as u32 };
        self.values.extend_from_slice(tables.frame_map);
        self.values[0] |= u8::from(frame_map != 0);
        let entry = (code.start - self.text.start) as u32;
        self.text.end = code.end;
        self.index.push([entry, 4 * self.records.len() as u32]);

        let (header, inlines) = (tables.header, !tables.inlined_calls.is_empty());
        let (pcdata_count, funcdata_count) = if inlines { (3, 4) } else { (0, 0) };
        let (defer_return, unit) = (0, 0);
        self.records.extend([
            entry,
            name_offset(header.name),
            ARGS_SIZE_UNKNOWN,
            defer_return,
            frame_map,
            files,
            lines,
        ]);
        let bytes = u32::from_le_bytes([header.func_id, header.flag, 0, funcdata_count]);
        self.records.extend([pcdata_count, unit, header.start_line + bases[0], bytes]);
        if inlines {
            let tree = size_of_val(&self.inline_trees[..]) as u32;
            self.records.extend([0, 0, inline_indices, NO_FUNCDATA, NO_FUNCDATA, NO_FUNCDATA, tree]);
            let placed = |(call, base): (&InlinedCall, &u32)| InlinedCall {
                name: name_offset(call.name),
                start_line: call.start_line + base,
                ..*call
            };
            self.inline_trees.extend(tables.inlined_calls.iter().zip(&bases[1..]).map(placed));
        }
    }

    pub(super) fn finish(mut self) -> (Vec<u8>, Parts) {
        let count = self.index.len();
        let text_size = (self.text.end - self.text.start) as u32;
        let buckets = self.buckets(text_size);
        let index_size = 8 * (count as u32 + 1);
        self.index.iter_mut().for_each(|entry| entry[1] += index_size);
        self.index.push([text_size, 0]);
        // The runtime expects the first function at the start of the text.
        self.index[0][0] = 0;

        let parts: [&[u8]; 8] = [
            &self.names,
            cast_slice(&self.units),
            &self.files,
            &self.values,
            cast_slice(&self.index),
            cast_slice(&self.records),
            cast_slice(&self.inline_trees),
            &buckets,
        ];
        let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() * 9 / 8);
        bytes.resize(HEADER_SIZE, 0);
        let [names, units, files, values, index, records, inline_trees, buckets] = parts.map(|part| {
            bytes.resize(bytes.len().next_multiple_of(8), 0);
            bytes.extend_from_slice(part);
            bytes.len() - part.len()..bytes.len()
        });
        let (quantum, pointer_size) = (1, 8);
        let words = [count, self.units.len(), 0, names.start, units.start, files.start, values.start, index.start];
        let header = [bytes_of(&MAGIC), &[0, 0, quantum, pointer_size], cast_slice(&words)].concat();
        bytes[..HEADER_SIZE].copy_from_slice(&header);
        let (functions, inline_trees, buckets) = (index.start..records.end, inline_trees.start, buckets.start);
        (bytes, Parts { text: self.text, names, units, files, values, index, functions, inline_trees, buckets })
    }

    /// For each 256 bytes of text, an entry of the index from which the runtime searches forward.
    fn buckets(&self, text_size: u32) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut function = 0;
        let mut function_at = |offset: u32| {
            while self.index.get(function + 1).is_some_and(|next| next[0] <= offset) {
                function += 1;
            }
            function as u32
        };
        for start in (0..=text_size).step_by(BUCKET_BYTES as usize) {
            let first = function_at(start);
            bytes.extend(first.to_le_bytes());
            let step = BUCKET_BYTES / SUBBUCKETS;
            bytes.extend((0..SUBBUCKETS).map(|part| (function_at(start + part * step) - first).min(255) as u8));
        }
        bytes
    }
}

fn append_string(table: &mut Vec<u8>, text: &[u8]) -> u32 {
    table.extend_from_slice(text);
    table.push(0);
    (table.len() - text.len() - 1) as u32
}
