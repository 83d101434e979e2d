//! The line program of a unit, with a sequence for each function.

use gantry_base::Map;
use gantry_object::{Packed, anchor};
use gimli::constants::*;

use crate::abbreviations::VERSION;
use crate::buffer::Buffer;

const LINE_BASE: i64 = -4;
const LINE_RANGE: i64 = 10;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const OPCODE_BASE: i64 = OPERAND_COUNTS.len() as i64 + 1;

/// The code from `offset` on. The file is numbered in the unit.
#[derive(Clone, Copy)]
pub struct Row {
    pub offset: u32,
    pub file: u32,
    pub line: u32,
    /// That of its anchor, or 0.
    pub base: u32,
    pub frame: u32,
}

#[derive(Default)]
pub struct Lines<'a> {
    files: Vec<&'a [u8]>,
    numbers: Map<&'a [u8], u32>,
    /// The objects of the functions, the latest last, and the number here of each of their files, or 0.
    objects: Vec<(&'a Packed<'a>, Vec<u32>)>,
    program: Buffer,
}

impl<'a> Lines<'a> {
    pub fn file_number(&mut self, object: &'a Packed<'a>, file: u32) -> u32 {
        if !self.objects.last().is_some_and(|latest| std::ptr::eq(latest.0, object)) {
            let known = self.objects.iter().position(|known| std::ptr::eq(known.0, object));
            let entry =
                known.map_or_else(|| (object, vec![0; object.files().len()]), |index| self.objects.remove(index));
            self.objects.push(entry);
        }
        let renumbered = &mut self.objects.last_mut().expect("the object was just put there").1[file as usize];
        if *renumbered == 0 {
            let name = object.file(file).map(anchor::file);
            let name = name.filter(|name| !name.is_empty()).unwrap_or(b"?");
            *renumbered = *self.numbers.entry(name).or_insert_with(|| {
                self.files.push(name);
                self.files.len() as u32
            });
        }
        *renumbered
    }

    pub fn first_file(&self) -> &'a [u8] {
        self.files[0]
    }

    pub fn program_length(&self) -> u32 {
        self.program.len() as u32
    }

    /// A table with no files, whose program is these bytes.
    pub fn with_program(program: Buffer) -> Lines<'a> {
        Lines { program, ..Lines::default() }
    }

    /// A breakpoint on the function stops at the offset `body`.
    pub fn add_sequence(&mut self, address: u64, size: u32, rows: &[Row], body: Option<u32>) {
        let out = &mut self.program;
        out.raw(&[0, 9, DW_LNE_set_address.0]).u64(address);
        let (before, after) = rows.split_at(body.map_or(0, |body| rows.partition_point(|row| row.offset <= body)));
        let split = before.last().zip(body).filter(|&(last, body)| last.offset < body);
        let split = split.map(|(&last, offset)| Row { offset, ..last });
        let (mut offset, mut file, mut line) = (0, 1, 1);
        for row in before.iter().chain(&split).chain(after) {
            if Some(row.offset) == body {
                out.u8(DW_LNS_set_prologue_end.0);
            } else if (row.file, row.line) == (file, line) && row.offset != 0 {
                continue;
            }
            if row.file != file {
                out.u8(DW_LNS_set_file.0).unsigned(row.file);
            }
            let (mut bytes, mut lines) = (i64::from(row.offset - offset), i64::from(row.line) - i64::from(line));
            if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
                out.u8(DW_LNS_advance_line.0).signed(std::mem::take(&mut lines));
            }
            let special = |bytes: i64| OPCODE_BASE + lines - LINE_BASE + LINE_RANGE * bytes;
            if special(bytes) > u8::MAX.into() {
                out.u8(DW_LNS_advance_pc.0).unsigned(std::mem::take(&mut bytes) as u64);
            }
            out.u8(special(bytes) as u8);
            (offset, file, line) = (row.offset, row.file, row.line);
        }
        out.u8(DW_LNS_advance_pc.0).unsigned(size - offset).raw(&[0, 1, DW_LNE_end_sequence.0]);
    }

    pub fn write(&self, out: &mut Buffer) {
        let unit = out.begin_length();
        let header = out.u16(VERSION).begin_length();
        let (instruction_length, operations, is_statement) = (1, 1, 1);
        out.raw(&[instruction_length, operations, is_statement, LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE as u8]);
        // There are no directories, and a file has no time or size.
        out.raw(&OPERAND_COUNTS).u8(0);
        for file in &self.files {
            out.string(file).raw(&[0; 3]);
        }
        out.u8(0).end_length(header);
        out.raw(self.program.bytes()).end_length(unit);
    }
}
