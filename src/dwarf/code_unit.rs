//! The unit of a package's functions.

use std::ops::Range;

use gantry_contract::Machine;
use gantry_contract::constant::FUNC_ID_WRAPPER;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::variables::{self, Base, Location, Place, Role, Span, Variable};
use gimli::constants::*;

use crate::abbreviations::Abbreviation;
use crate::atom::UnitName;
use crate::frames::{Processor, is_stack_check};
use crate::lines::{Lines, Row};
use crate::location::Expression;
use crate::names::disguise;
use crate::tree::{Tree, of_node};
use crate::{Addresses, Contribution, PlacedFunction, Program, Reference, Section};

/// The functions are by rising address, and each has code.
pub fn write(out: &mut Contribution, name: Option<UnitName<'_>>, functions: &[PlacedFunction<'_>], program: &Program) {
    let Some(first) = functions.first() else { return };
    let (start, base) = (out.info().len(), first.address);
    let mut writer = Writer {
        out,
        addresses: program.addresses,
        machine: program.target.machine(),
        start,
        base,
        expression: Expression::default(),
    };
    writer.unit(name, functions, Processor::of(program.target));
}

struct Writer<'a> {
    out: &'a mut Contribution,
    addresses: &'a Addresses<'a>,
    machine: &'a Machine,
    /// Of the unit.
    start: usize,
    /// The unit's first address, from which the lists of ranges and locations count.
    base: u64,
    expression: Expression,
}

/// The function that is being described.
struct Current<'a> {
    function: &'a PlacedFunction<'a>,
    tree: &'a Tree,
    calls: &'a [Row],
    /// For each call, where the unit declares the callee.
    origins: &'a [u32],
    /// With their nodes, and sorted by those.
    variables: Vec<(u32, Variable)>,
}

impl Writer<'_> {
    fn unit(&mut self, name: Option<UnitName<'_>>, functions: &[PlacedFunction<'_>], processor: &Processor) {
        let (mut lines, mut tree) = (Lines::default(), Tree::default());
        let first_file = functions[0].tables.rows().next().map_or(0, |(_, file, ..)| file);
        lines.file_number(functions[0].object, first_file);
        let length = self.out.info().begin_unit(Abbreviation::CodeUnit);
        match name {
            Some(name) => self.out.info().string(name.producer).string(name.path),
            None => self.out.info().string("gantry").string(lines.first_file()),
        };
        self.out.refer_to_next(Section::Line);
        self.out.info().u64(self.base);
        let runs = functions.chunk_by(|a, b| a.limit == b.address);
        self.range_list(runs.map(|run| run[0].address..run[run.len() - 1].limit));

        let (mut rows, mut calls, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        let first_function = self.out.atoms.len();
        for function in functions {
            let (tables, size) = (function.tables, function.code.len() as u32);
            let (before, sequence_start) = (self.out.lengths(), lines.program_length());
            rows.clear();
            rows.extend(tables.rows().map(|(offset, file, line, frame)| Row {
                offset,
                file: lines.file_number(function.object, file),
                line,
                base: function.bases.get(file as usize).copied().unwrap_or(0),
                frame,
            }));
            let row_at = |offset| rows[rows.partition_point(|row: &Row| row.offset <= offset) - 1];
            calls.clear();
            calls.extend(tables.inlined_calls.iter().map(|call| row_at(call.parent_pc)));
            rows.truncate(rows.partition_point(|row| row.offset < size));
            // The lines of scopes count from the anchors too, so the bases are added afterwards.
            tree.build(&rows, size, &calls, tables.scopes);
            let bases = tables.frame_bases(function.bases);
            rows.iter_mut().chain(&mut calls).for_each(|row| row.line += row.base);

            let mut variables = variables::decode(tables.variables);
            let mark = variables.extract_if(.., |variable| variable.role == Role::BodyMark).next();
            let layout = FrameLayout::decode(tables.frame_layout);
            // A debugger steps over code that has no lines.
            if !is_stack_check(function) {
                let body = mark.as_ref().and_then(|mark| mark.spans.first()).map(|span| span.start);
                lines.add_sequence(function.address, size, &rows, body.max(layout.as_ref().map(|it| it.based_at)));
            }
            processor.write_frame_entry(function, layout.as_ref(), self.out.section(Section::Frame));

            let with_node = |mut variable: Variable| {
                let frame = tables.scopes.get(variable.scope as usize).map(|scope| scope.frame as usize);
                variable.line += frame.and_then(|frame| bases.get(frame)).unwrap_or(&0);
                (tree.node_of(variable.scope, tables.scopes), variable)
            };
            let is_unoptimized = mark.is_some();
            if is_unoptimized {
                variables.iter_mut().for_each(|variable| prepare_for_stepout(variable, self.machine));
            }
            let mut variables: Vec<_> = variables.into_iter().map(with_node).collect();
            variables.sort_by_key(|variable| variable.0);
            self.declare_callees(function, &mut origins);
            let current = Current { function, tree: &tree, calls: &calls, origins: &origins, variables };
            self.function(&current, rows[0].file, tables.header.start_line + bases[0]);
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

    /// Each function declares for itself those that are inlined in it, so that their names are erased with it.
    fn declare_callees(&mut self, function: &PlacedFunction<'_>, origins: &mut Vec<u32>) {
        /// Repeated calls are mostly close to each other.
        const LONGEST_SEARCH: usize = 64;
        let calls = function.tables.inlined_calls;
        origins.clear();
        for (index, call) in calls.iter().enumerate() {
            let earlier =
                (index.saturating_sub(LONGEST_SEARCH)..index).rfind(|&at| { calls[at].name } == { call.name });
            let info = self.out.info();
            origins.push(earlier.map_or((info.len() - self.start) as u32, |at| origins[at]));
            if earlier.is_none() {
                info.entry(Abbreviation::Callee).string(function.object.name_bytes(call.name)).u8(DW_INL_inlined.0);
            }
        }
    }

    fn function(&mut self, current: &Current<'_>, file: u32, line: u32) {
        let (function, info) = (current.function, self.out.info());
        let (start, header) = (info.len(), function.tables.header);
        let symbol = function.object.name_bytes(header.name);
        match disguise(symbol) {
            Some(name) => info.entry(Abbreviation::DisguisedFunction).string(name).string(symbol),
            None if header.func_id == FUNC_ID_WRAPPER => info.entry(Abbreviation::Wrapper).string(symbol),
            None => info.entry(Abbreviation::Function).string(symbol),
        };
        info.u64(function.address).unsigned(function.code.len() as u64).unsigned(file).unsigned(line);
        let first_child = info.raw(&[1, DW_OP_call_frame_cfa.0]).len();
        self.children(current, 0);
        if !function.tables.scopes.is_empty() {
            self.repeat_calls_in_blocks(current, 0, false);
        }
        self.out.info().end_parent(start, first_child);
    }

    fn children(&mut self, current: &Current<'_>, node: u32) {
        let Current { function, tree, variables, .. } = current;
        of_node(variables, node).iter().for_each(|(_, variable)| self.variable(variable, function.address));
        for child in tree.children(node) {
            let (ranges, start) = (tree.ranges(child), self.out.info().len());
            self.begin_node(current, child, ranges.len() == 1);
            let address = |offset: u32| function.address + u64::from(offset);
            match ranges {
                [(_, code)] => _ = self.out.info().u64(address(code.start)).unsigned(code.end - code.start),
                _ => self.range_list(ranges.iter().map(|(_, code)| address(code.start)..address(code.end))),
            }
            let first_child = self.out.info().len();
            self.children(current, child);
            self.out.info().end_parent(start, first_child);
        }
    }

    /// Writes the entry of an inlined call or a block, up to its addresses.
    fn begin_node(&mut self, current: &Current<'_>, node: u32, is_whole: bool) {
        let (info, call) = (self.out.info(), node as usize - 1);
        match current.calls.get(call) {
            Some(site) => {
                info.entry(if is_whole { Abbreviation::Inlined } else { Abbreviation::ScatteredInlined });
                info.u32(current.origins[call]).unsigned(site.file).unsigned(site.line)
            }
            None => info.entry(if is_whole { Abbreviation::Block } else { Abbreviation::ScatteredBlock }),
        };
    }

    /// Delve does not look into blocks for the calls that a breakpoint on a function stops at. So each call in a block
    /// gets a second entry outside, which starts where the call does and covers no code.
    fn repeat_calls_in_blocks(&mut self, current: &Current<'_>, node: u32, is_in_block: bool) {
        for child in current.tree.children(node) {
            let is_call = child as usize <= current.calls.len();
            if is_call && is_in_block {
                let start = self.out.info().len();
                self.begin_node(current, child, true);
                let address = current.function.address + u64::from(current.tree.ranges(child)[0].1.start);
                let end = self.out.info().u64(address).u8(0).len();
                self.out.info().end_parent(start, end);
            }
            self.repeat_calls_in_blocks(current, child, is_in_block || !is_call);
        }
    }

    fn range_list(&mut self, ranges: impl Iterator<Item = Range<u64>>) {
        self.out.refer_to_next(Section::Ranges);
        let out = self.out.section(Section::Ranges);
        for range in ranges {
            out.u64(range.start - self.base).u64(range.end - self.base);
        }
        out.u64(0).u64(0);
    }

    fn variable(&mut self, variable: &Variable, function: u64) {
        let entry = match variable.role {
            Role::Parameter => Abbreviation::Parameter,
            Role::Result => Abbreviation::Result,
            Role::Local | Role::BodyMark => Abbreviation::Local,
        };
        self.out.info().entry(entry).string(variable.name.as_str()).unsigned(variable.line);
        self.out.refer_to_type(variable.ty);
        self.out.refer_to_next(Section::Loc);
        for span in &variable.spans {
            self.expression.clear();
            if self.expression.write(&span.location, variable.size, self.addresses).is_some() {
                let Expression { bytes, symbols } = &self.expression;
                let (out, entry) = (self.out.section(Section::Loc), function - self.base);
                out.u64(entry + u64::from(span.start)).u64(entry + u64::from(span.end));
                let start = out.u16(bytes.len() as u16).len() as u32;
                out.raw(bytes.bytes());
                let reference = |&(place, symbol, addend)| Reference { function, place: start + place, symbol, addend };
                self.out.references.extend(symbols.iter().map(reference));
            }
        }
        self.out.section(Section::Loc).u64(0).u64(0);
    }
}

/// Right after a return, Delve reads all parameters and results from their locations at the callee's first instruction.
fn prepare_for_stepout(variable: &mut Variable, machine: &Machine) {
    let Some(first) = variable.spans.first_mut() else { return };
    let is_float = |place: Place| matches!(place.base, Base::Register(number) if number >= machine.first_float.into());
    match (variable.role, &first.location) {
        // Nothing has yet written over the callee's frame.
        (Role::Result, Location::Memory(place) | Location::Indirect(place)) if place.base == Base::Frame => {
            let returned = Span { start: 0, end: 1, location: first.location.clone() };
            variable.spans.insert(0, returned);
        }
        // To read a float register it loads all registers anew, and so forgets that instruction.
        (Role::Parameter, location) if location.places().any(is_float) => first.start = first.start.max(1),
        _ => {}
    }
}
