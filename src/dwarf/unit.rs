//! A package's two units: one of types and global variables, and one of functions.

use std::ops::Range;

use gantry_object::NameKey;
use gantry_object::variables::{self, Variable};
use gimli::constants::*;

use crate::abbreviations::Abbreviation;
use crate::frames::{Processor, is_stack_check};
use crate::lines::{Lines, Row};
use crate::location::Expression;
use crate::tree::{Tree, of_node};
use crate::types::Encoded;
use crate::{Addresses, Contribution, Package, PlacedFunction, Reference, Section};

pub fn describe(package: &Package<'_>, addresses: &Addresses<'_>, processor: &Processor) -> Contribution {
    let mut writer = Writer {
        out: Contribution::default(),
        addresses,
        processor,
        types: Vec::new(),
        expression: Expression::default(),
    };
    if let Some(types) = package.types {
        writer.data_unit(postcard::from_bytes(types).expect("an object's types are whole"));
    }
    if !package.functions.is_empty() {
        writer.code_unit(&package.functions);
    }
    writer.out
}

struct Writer<'a> {
    out: Contribution,
    addresses: &'a Addresses<'a>,
    processor: &'a Processor,
    /// As [`Encoded::offsets`].
    types: Vec<(u64, u32, u64)>,
    expression: Expression,
}

/// The function that is being described.
struct Current<'a> {
    function: &'a PlacedFunction<'a>,
    tree: &'a Tree,
    calls: &'a [Row],
    /// With their nodes, and sorted by those.
    variables: Vec<(u32, Variable)>,
}

impl Writer<'_> {
    /// It comes first, so offsets in the unit are offsets in the contribution.
    fn data_unit(&mut self, types: Encoded<'_>) {
        self.out.info().raw(types.entries);
        for (symbol, ty) in types.globals {
            if let Some(address) = (self.addresses)(NameKey::of(symbol)) {
                let before = self.out.lengths();
                self.out.info().entry(Abbreviation::Global).string(symbol).u32(ty).raw(&[9, DW_OP_addr.0]).u64(address);
                self.out.atoms.push((address, self.out.since(before)));
            }
        }
        self.out.info().end_children().end_length(0);
        self.types = types.offsets;
    }

    fn code_unit(&mut self, functions: &[PlacedFunction<'_>]) {
        let (mut lines, mut tree) = (Lines::default(), Tree::default());
        let first_file = functions[0].tables.rows().next().map_or(0, |(_, file, ..)| file);
        lines.file_number(functions[0].object, first_file);
        let length = self.out.info().begin_unit(Abbreviation::CodeUnit);
        self.out.info().string(lines.first_file());
        self.out.refer_to_next(Section::Line);
        // With a base of 0, the lists of ranges and locations hold plain addresses.
        self.out.info().u64(0);
        let runs = functions.chunk_by(|a, b| a.limit == b.address);
        self.range_list(runs.map(|run| run[0].address..run[run.len() - 1].limit));

        let (mut rows, mut calls) = (Vec::new(), Vec::new());
        let first_function = self.out.atoms.len();
        for function in functions.iter().filter(|function| !function.code.is_empty()) {
            let (tables, size) = (function.tables, function.code.len() as u32);
            let (before, sequence_start) = (self.out.lengths(), lines.program_length());
            rows.clear();
            rows.extend(tables.rows().map(|(offset, file, line, frame)| Row {
                offset,
                file: lines.file_number(function.object, file),
                line,
                frame,
            }));
            let row_at = |offset| rows[rows.partition_point(|row: &Row| row.offset <= offset) - 1];
            calls.clear();
            calls.extend(tables.inlined_calls.iter().map(|call| row_at(call.parent_pc)));
            rows.truncate(rows.partition_point(|row| row.offset < size));
            // The lines of scopes count from the anchors too, so the bases are added afterwards.
            tree.build(&rows, size, &calls, tables.scopes);
            let bases = tables.frame_bases(function.bases);
            rows.iter_mut().chain(&mut calls).for_each(|row| row.line += bases[row.frame as usize]);
            // A debugger steps over code that has no lines.
            if !is_stack_check(function) {
                lines.add_sequence(function.address, size, &rows);
            }
            (self.processor.write_frame_entry)(function, self.out.section(Section::Frame));

            let with_node = |mut variable: Variable| {
                let frame = tables.scopes.get(variable.scope as usize).map(|scope| scope.frame as usize);
                variable.line += frame.and_then(|frame| bases.get(frame)).unwrap_or(&0);
                (tree.node_of(variable.scope, tables.scopes), variable)
            };
            let mut variables: Vec<_> = variables::decode(tables.variables).into_iter().map(with_node).collect();
            variables.sort_by_key(|variable| variable.0);
            let start = self.out.info().len();
            let info =
                self.out.info().entry(Abbreviation::Function).string(function.object.name_bytes(tables.header.name));
            info.u64(function.address)
                .unsigned(size)
                .unsigned(rows[0].file)
                .unsigned(tables.header.start_line + bases[0]);
            info.raw(&[1, DW_OP_call_frame_cfa.0]);
            self.children(&Current { function, tree: &tree, calls: &calls, variables }, 0, start);
            let mut ranges = self.out.since(before);
            ranges[Section::Line as usize] = sequence_start..lines.program_length();
            self.out.atoms.push((function.address, ranges));
        }
        self.out.info().end_children().end_length(length);
        lines.write(self.out.section(Section::Line));
        let program_start = self.out.section(Section::Line).len() as u32 - lines.program_length();
        for (_, ranges) in &mut self.out.atoms[first_function..] {
            let sequence = &mut ranges[Section::Line as usize];
            *sequence = program_start + sequence.start..program_start + sequence.end;
        }
    }

    /// Ends the node's entry, which is written from `start` on.
    fn children(&mut self, current: &Current<'_>, node: u32, start: usize) {
        let first_child = self.out.info().len();
        let Current { function, tree, calls, variables } = current;
        of_node(variables, node).iter().for_each(|(_, variable)| self.variable(variable, function.address));
        for child in tree.children(node) {
            let ranges = tree.ranges(child);
            let is_whole = ranges.len() == 1;
            let info = self.out.info();
            let child_start = info.len();
            match calls.get(child as usize - 1) {
                Some(site) => {
                    let name = function.object.name_bytes(function.tables.inlined_calls[child as usize - 1].name);
                    info.entry(if is_whole { Abbreviation::Inlined } else { Abbreviation::ScatteredInlined });
                    info.string(name).unsigned(site.file).unsigned(site.line)
                }
                None => info.entry(if is_whole { Abbreviation::Block } else { Abbreviation::ScatteredBlock }),
            };
            let address = |offset: u32| function.address + u64::from(offset);
            match ranges {
                [(_, code)] => _ = info.u64(address(code.start)).unsigned(code.end - code.start),
                _ => self.range_list(ranges.iter().map(|(_, code)| address(code.start)..address(code.end))),
            }
            self.children(current, child, child_start);
        }
        self.out.info().end_parent(start, first_child);
    }

    fn range_list(&mut self, ranges: impl Iterator<Item = Range<u64>>) {
        self.out.refer_to_next(Section::Ranges);
        let out = self.out.section(Section::Ranges);
        for range in ranges.chain(std::iter::once(0..0)) {
            out.u64(range.start).u64(range.end);
        }
    }

    fn variable(&mut self, variable: &Variable, address: u64) {
        let Ok(index) = self.types.binary_search_by_key(&variable.ty, |known| known.0) else { return };
        let entry = if variable.is_parameter { Abbreviation::Parameter } else { Abbreviation::Local };
        self.out.info().entry(entry).string(variable.name.as_str()).unsigned(variable.line);
        let (_, ty, size) = self.types[index];
        self.out.refer(Section::Info, ty as usize);
        self.out.refer_to_next(Section::Loc);
        for span in &variable.spans {
            self.expression.clear();
            if self.expression.write(&span.location, size, self.addresses).is_some() {
                let Expression { bytes, symbols } = &self.expression;
                let out = self.out.section(Section::Loc);
                out.u64(address + u64::from(span.start)).u64(address + u64::from(span.end));
                let start = out.u16(bytes.len() as u16).len() as u32;
                out.raw(bytes.bytes());
                let reference =
                    |&(place, symbol, addend)| Reference { function: address, place: start + place, symbol, addend };
                self.out.references.extend(symbols.iter().map(reference));
            }
        }
        self.out.section(Section::Loc).u64(0).u64(0);
    }
}
