//! A function's part of the runtime's pc table, encoded ahead of the link so that a linker only copies it.
//!
//! The runtime names an inlined call by a pc whose row is the call's site. Such pcs need not hold instructions, so each
//! inlined call gets a *mark*: addresses past the function's code, with that row.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gantry_base::{Frame, Map, Site, Symbol};
use gantry_contract::constant::{self, FUNC_ID_WRAPPER, FUNCTION_ASSEMBLY, FUNCTION_TOP_FRAME, INLINE_MARK_BYTES};

use crate::packed::take;
use crate::variables::Scope;
use crate::{CodeInfo, LineRow};

fn func_id(frame: &Frame) -> u8 {
    if frame.wrapper { FUNC_ID_WRAPPER } else { constant::func_id(&frame.function) }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct FunctionHeader {
    pub name: u32,
    pub start_line: u32,
    pub func_id: u8,
    pub flag: u8,
    inlined_calls: u32,
    files_len: u32,
    lines_len: u32,
    scopes: u32,
    variables_len: u32,
    frame_map_len: u32,
    frame_layout_len: u32,
}

/// `runtime.inlinedCall`, but for the name, which is a number from [`Encoder::names`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct InlinedCall {
    pub func_id: u32,
    pub name: u32,
    pub parent_pc: u32,
    pub start_line: u32,
}

gantry_contract::assert_layout!(
    InlinedCall,
    inlined_call { func_id: FUNC_ID, name: NAME, parent_pc: PARENT_PC, start_line: START_LINE }
);

/// A view of what [`Encoder::encode`] wrote. The three tables are in the runtime's pc-value format.
#[derive(Clone, Copy)]
pub struct FunctionTables<'a> {
    pub header: &'a FunctionHeader,
    pub inlined_calls: &'a [InlinedCall],
    pub scopes: &'a [Scope],
    pub variables: &'a [u8],
    pub frame_map: &'a [u8],
    pub frame_layout: &'a [u8],
    pub files: &'a [u8],
    pub lines: &'a [u8],
    /// Empty when nothing is inlined.
    pub inline_indices: &'a [u8],
}

impl<'a> FunctionTables<'a> {
    pub fn new(mut bytes: &'a [u8]) -> FunctionTables<'a> {
        let mut read = || {
            let header = take::<FunctionHeader>(&mut bytes, 1)?.first()?;
            let inlined_calls = take(&mut bytes, header.inlined_calls)?;
            let (scopes, variables) = (take(&mut bytes, header.scopes)?, take(&mut bytes, header.variables_len)?);
            let frame_map = take(&mut bytes, header.frame_map_len)?;
            let frame_layout = take(&mut bytes, header.frame_layout_len)?;
            let (files, lines) = (take(&mut bytes, header.files_len)?, take(&mut bytes, header.lines_len)?);
            Some(FunctionTables {
                header,
                inlined_calls,
                scopes,
                variables,
                frame_map,
                frame_layout,
                files,
                lines,
                inline_indices: bytes,
            })
        };
        read().expect("a function's tables are whole")
    }

    pub fn is_top_frame(&self) -> bool {
        self.header.flag & FUNCTION_TOP_FRAME != 0
    }

    /// `(offset, file number, line, frame)` wherever one of them changes.
    pub fn rows(&self) -> impl Iterator<Item = (u32, u32, u32, u32)> + use<'a> {
        let mut columns = [self.files, self.lines, self.inline_indices].map(|table| Run { table, value: -1, end: 0 });
        let mut offset = 0;
        std::iter::from_fn(move || {
            columns.iter_mut().filter(|run| run.end == offset).for_each(Run::advance);
            let [file, line, inlined] = &columns;
            let row = (offset, file.value as u32, line.value as u32, (inlined.value + 1) as u32);
            offset = file.end.min(line.end).min(inlined.end);
            (line.end != u32::MAX).then_some(row)
        })
    }

    /// Appends the table of files with other numbers.
    pub fn write_files(&self, mut renumber: impl FnMut(u32) -> u32, out: &mut Vec<u8>) {
        write_runs(self.file_runs().map(|(file, end)| (renumber(file) as i32, end)), out);
    }

    /// The number of each file in turn, and the offset up to which it holds.
    pub(crate) fn file_runs(&self) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        runs(self.files)
    }

    pub(crate) fn decode(&self, names: impl Fn(u32) -> Symbol, files: &[Symbol]) -> CodeInfo {
        let row =
            |(offset, file, line, frame)| LineRow { offset, site: Site { file: files[file as usize], line, frame } };
        let lines: Vec<LineRow> = self.rows().map(row).collect();
        let site_at = |offset| lines[lines.partition_point(|row| row.offset <= offset) - 1].site;
        let frame = |name: u32, start_line, func_id: u8, caller| Frame {
            function: names(name),
            file: Symbol::default(),
            start_line,
            wrapper: func_id == FUNC_ID_WRAPPER,
            caller,
        };
        let mut frames = vec![frame(self.header.name, self.header.start_line, self.header.func_id, None)];
        for call in self.inlined_calls {
            frames.push(frame(call.name, call.start_line, call.func_id as u8, Some(site_at(call.parent_pc))));
        }
        lines.iter().rev().for_each(|row| frames[row.site.frame as usize].file = row.site.file);
        CodeInfo {
            frames,
            lines,
            assembly: self.header.flag & FUNCTION_ASSEMBLY != 0,
            top_frame: self.is_top_frame(),
            scopes: self.scopes.into(),
            variables: self.variables.into(),
            frame_map: self.frame_map.into(),
            frame_layout: self.frame_layout.into(),
        }
    }
}

/// Each value of a pc-value table in turn, and the offset up to which it holds.
pub fn runs(table: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    let mut run = Run { table, value: -1, end: 0 };
    std::iter::from_fn(move || {
        run.advance();
        (run.end != u32::MAX).then_some((run.value as u32, run.end))
    })
}

/// A cursor in a pc-value table: `value` holds up to `end`.
struct Run<'a> {
    table: &'a [u8],
    value: i32,
    end: u32,
}

impl Run<'_> {
    fn advance(&mut self) {
        if self.table.len() <= 1 {
            self.end = u32::MAX;
            return;
        }
        let delta = self.varint();
        self.value = self.value.wrapping_add((delta >> 1) as i32 ^ -((delta & 1) as i32));
        self.end += self.varint();
    }

    fn varint(&mut self) -> u32 {
        let length = self.table.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
        let (bytes, rest) = self.table.split_at(length);
        self.table = rest;
        bytes.iter().rev().fold(0, |value, &byte| value << 7 | u32::from(byte & 0x7f))
    }
}

/// Numbers strings in the order of their first use.
#[derive(Default)]
pub struct Numbering {
    numbers: Map<Symbol, u32>,
    list: Vec<Symbol>,
}

impl Numbering {
    pub(crate) fn starting_with(first: impl Iterator<Item = Symbol>) -> Numbering {
        let list: Vec<Symbol> = first.collect();
        Numbering { numbers: list.iter().copied().zip(0..).collect(), list }
    }

    pub fn number(&mut self, text: Symbol) -> u32 {
        *self.numbers.entry(text).or_insert_with(|| {
            self.list.push(text);
            self.list.len() as u32 - 1
        })
    }

    pub fn list(&self) -> &[Symbol] {
        &self.list
    }
}

/// Encodes functions that share one numbering of names and of files.
#[derive(Default)]
pub struct Encoder {
    pub names: Numbering,
    pub files: Numbering,
    pub(crate) rows: Vec<LineRow>,
}

impl Encoder {
    /// Appends the tables of a function with `size` bytes of code, whose marks start `marks_at` bytes from its entry.
    /// Returns how many addresses the marks take.
    pub fn encode(&mut self, symbol: Symbol, info: &CodeInfo, size: u32, marks_at: u32, out: &mut Vec<u8>) -> u32 {
        let own = info.frames.first().copied().unwrap_or(Frame { function: symbol, ..Frame::default() });
        let start = Site { file: own.file, line: own.start_line, frame: 0 };
        let rows = &mut self.rows;
        rows.clear();
        rows.push(LineRow { offset: 0, site: start });
        for &row in info.lines.iter().filter(|row| row.offset < size) {
            rows.pop_if(|last| last.offset == row.offset);
            rows.push(row);
        }

        // Only frames that some row lies in are kept, with their callers. Frame 0 has the index -1.
        let mut used = vec![false; info.frames.len().max(1)];
        rows.iter().for_each(|row| used[row.site.frame as usize] = true);
        for (index, frame) in info.frames.iter().enumerate().rev() {
            if let Some(caller) = frame.caller.filter(|_| used[index]) {
                used[caller.frame as usize] = true;
            }
        }
        let mut indices = vec![-1; used.len()];
        let mut calls = Vec::new();
        for (index, frame) in info.frames.iter().enumerate().skip(1).filter(|&(index, _)| used[index]) {
            indices[index] = calls.len() as i32;
            let parent_pc = marks_at + INLINE_MARK_BYTES * calls.len() as u32;
            rows.pop_if(|last| last.offset == parent_pc);
            rows.push(LineRow { offset: parent_pc, site: frame.caller.unwrap_or(start) });
            let name = self.names.number(frame.function);
            calls.push(InlinedCall { func_id: func_id(frame).into(), name, parent_pc, start_line: frame.start_line });
        }
        let marks = INLINE_MARK_BYTES * calls.len() as u32;
        let end = if calls.is_empty() { size.max(1) } else { marks_at + marks };

        let header_at = out.len();
        out.extend_from_slice(bytes_of(&FunctionHeader::zeroed()));
        out.extend_from_slice(cast_slice(&calls));
        for &scope in &info.scopes {
            let kept = used.get(scope.frame as usize).filter(|&&is_used| is_used);
            let frame = kept.map_or(Scope::NONE, |_| (indices[scope.frame as usize] + 1) as u32);
            out.extend_from_slice(bytes_of(&Scope { frame, ..scope }));
        }
        out.extend_from_slice(&info.variables);
        out.extend_from_slice(&info.frame_map);
        out.extend_from_slice(&info.frame_layout);
        let mut last_file = (rows[0].site.file, self.files.number(rows[0].site.file));
        let files_len = write_table(rows, end, out, |site| {
            if site.file != last_file.0 {
                last_file = (site.file, self.files.number(site.file));
            }
            last_file.1 as i32
        });
        let lines_len = write_table(rows, end, out, |site| site.line.min(i32::MAX as u32 - 1) as i32);
        if !calls.is_empty() {
            write_table(rows, end, out, |site| indices[site.frame as usize]);
        }
        let header = FunctionHeader {
            name: self.names.number(own.function),
            start_line: own.start_line,
            func_id: func_id(&own),
            flag: u8::from(info.assembly) * FUNCTION_ASSEMBLY + u8::from(info.top_frame) * FUNCTION_TOP_FRAME,
            inlined_calls: calls.len() as u32,
            files_len,
            lines_len,
            scopes: info.scopes.len() as u32,
            variables_len: info.variables.len() as u32,
            frame_map_len: info.frame_map.len() as u32,
            frame_layout_len: info.frame_layout.len() as u32,
        };
        out[header_at..][..size_of::<FunctionHeader>()].copy_from_slice(bytes_of(&header));
        marks
    }
}

/// Writes pairs of a zig-zag change of value and the length that it holds for. Returns the table's size.
fn write_table(rows: &[LineRow], end: u32, out: &mut Vec<u8>, mut column: impl FnMut(&Site) -> i32) -> u32 {
    let table_start = out.len();
    let mut written = -1i32;
    let mut write_run = |value: i32, length: u32| {
        let delta = value.wrapping_sub(std::mem::replace(&mut written, value));
        write_varint(((delta << 1) ^ (delta >> 31)) as u32, out);
        write_varint(length, out);
    };
    let (mut value, mut start) = (column(&rows[0].site), 0);
    for row in &rows[1..] {
        let next = column(&row.site);
        if next != value {
            write_run(value, row.offset - start);
            (value, start) = (next, row.offset);
        }
    }
    write_run(value, end - start);
    out.push(0);
    (out.len() - table_start) as u32
}

/// Writes a table of values, each with the offset up to which it holds. Neighbours may be equal.
pub(crate) fn write_runs(runs: impl Iterator<Item = (i32, u32)>, out: &mut Vec<u8>) {
    let (mut runs, mut written, mut start) = (runs.peekable(), -1i32, 0);
    while let Some((value, end)) = runs.next() {
        if runs.peek().is_none_or(|next| next.0 != value) {
            let delta = value.wrapping_sub(std::mem::replace(&mut written, value));
            write_varint(((delta << 1) ^ (delta >> 31)) as u32, out);
            write_varint(end - std::mem::replace(&mut start, end), out);
        }
    }
    out.push(0);
}

pub fn write_varint(mut value: u32, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
