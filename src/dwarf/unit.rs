//! A package's two units: one of types and global variables, and one of functions.

use std::ops::Range;

use gantry_object::NameKey;
use gantry_object::variables::{self, Variable};
use gimli::constants::*;

use crate::abbreviations::Entry;
use crate::buffer::Buffer;
use crate::lines::{Lines, Row};
use crate::tree::{Tree, of_node};
use crate::types::Encoded;
use crate::{Addresses, Contribution, Function, Package, Section, location, x86};

pub fn describe(package: &Package<'_>, addresses: &Addresses<'_>) -> Contribution {
    let mut writer = Writer { out: Contribution::default(), addresses, types: Vec::new(), scratch: Buffer::default() };
    if let Some(types) = package.types.and_then(|bytes| postcard::from_bytes(bytes).ok()) {
        writer.data_unit(types);
    }
    if !package.functions.is_empty() {
        writer.code_unit(&package.functions);
    }
    writer.out
}

struct Writer<'a> {
    out: Contribution,
    addresses: &'a Addresses<'a>,
    /// As [`Encoded::offsets`].
    types: Vec<(u64, u32, u64)>,
    scratch: Buffer,
}

/// The function that is being described.
struct Current<'a> {
    function: &'a Function<'a>,
    tree: &'a Tree,
    calls: &'a [Row],
    /// With their nodes, and sorted by those.
    variables: Vec<(u32, Variable)>,
}

impl Writer<'_> {
    /// It comes first, so offsets in the unit are offsets in the contribution.
    fn data_unit(&mut self, types: Encoded<'_>) {
        self.out.roots.push(types.root);
        let info = self.out.info().raw(types.entries);
        for (symbol, ty) in types.globals {
            if let Some(address) = (self.addresses)(NameKey::of(symbol)) {
                info.entry(Entry::Global).string(symbol).u32(ty).raw(&[9, DW_OP_addr.0]).u64(address);
            }
        }
        info.end_children().end_length(0);
        self.types = types.offsets;
    }

    fn code_unit(&mut self, functions: &[Function<'_>]) {
        let (mut lines, mut tree) = (Lines::default(), Tree::default());
        let first_file = functions[0].tables.rows().next().map_or(0, |(_, file, ..)| file);
        lines.file_number(functions[0].object, first_file);
        let (length, root) = self.out.info().begin_unit(Entry::CodeUnit);
        self.out.roots.push(root as u32);
        self.out.info().string(lines.first_file());
        self.out.refer_to_next(Section::Line);
        // With a base of 0, the lists of ranges and locations hold plain addresses.
        self.out.info().u64(0);
        let runs = functions.chunk_by(|a, b| a.limit == b.address);
        self.range_list(runs.map(|run| run[0].address..run[run.len() - 1].limit));

        let (mut rows, mut calls) = (Vec::new(), Vec::new());
        for function in functions.iter().filter(|function| !function.code.is_empty()) {
            let (tables, size) = (function.tables, function.code.len() as u32);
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
            if !x86::is_stack_check(function) {
                lines.add_sequence(function.address, size, &rows);
            }
            x86::write_frame_entry(function, self.out.section(Section::Frame));

            let with_node = |mut variable: Variable| {
                let frame = tables.scopes.get(variable.scope as usize).map(|scope| scope.frame as usize);
                variable.line += frame.and_then(|frame| bases.get(frame)).unwrap_or(&0);
                (tree.node_of(variable.scope, tables.scopes), variable)
            };
            let mut variables: Vec<_> = variables::decode(tables.variables).into_iter().map(with_node).collect();
            variables.sort_by_key(|variable| variable.0);
            let info = self.out.info().entry(Entry::Function).string(function.object.name_bytes(tables.header.name));
            info.u64(function.address)
                .unsigned(size)
                .unsigned(rows[0].file)
                .unsigned(tables.header.start_line + bases[0]);
            info.raw(&[1, DW_OP_call_frame_cfa.0]);
            self.children(&Current { function, tree: &tree, calls: &calls, variables }, 0);
        }
        self.out.info().end_children().end_length(length);
        lines.write(self.out.section(Section::Line));
    }

    fn children(&mut self, current: &Current<'_>, node: u32) {
        let Current { function, tree, calls, variables } = current;
        of_node(variables, node).iter().for_each(|(_, variable)| self.variable(variable, function.address));
        for child in tree.children(node) {
            let ranges = tree.ranges(child);
            let is_whole = ranges.len() == 1;
            let info = self.out.info();
            match calls.get(child as usize - 1) {
                Some(site) => {
                    let name = function.object.name_bytes(function.tables.inlined_calls[child as usize - 1].name);
                    info.entry(if is_whole { Entry::Inlined } else { Entry::ScatteredInlined });
                    info.string(name).unsigned(site.file).unsigned(site.line)
                }
                None => info.entry(if is_whole { Entry::Block } else { Entry::ScatteredBlock }),
            };
            let address = |offset: u32| function.address + u64::from(offset);
            match ranges {
                [(_, code)] => _ = info.u64(address(code.start)).unsigned(code.end - code.start),
                _ => self.range_list(ranges.iter().map(|(_, code)| address(code.start)..address(code.end))),
            }
            self.children(current, child);
        }
        self.out.info().end_children();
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
        let entry = if variable.is_parameter { Entry::Parameter } else { Entry::Local };
        self.out.info().entry(entry).string(variable.name.as_str()).unsigned(variable.line);
        let (_, ty, size) = self.types[index];
        self.out.refer(Section::Info, ty as usize);
        self.out.refer_to_next(Section::Loc);
        let out = self.out.section(Section::Loc);
        for span in &variable.spans {
            self.scratch.clear();
            if location::write(&span.location, size, self.addresses, &mut self.scratch).is_some() {
                out.u64(address + u64::from(span.start)).u64(address + u64::from(span.end));
                out.u16(self.scratch.len() as u16).raw(self.scratch.bytes());
            }
        }
        out.u64(0).u64(0);
    }
}
