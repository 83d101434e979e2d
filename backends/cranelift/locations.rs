//! Where variables are in the machine code. Each value that a note names gets a label of its own, which the register
//! allocator follows.

use std::ops::Range;

use cranelift_codegen::ir::{self, ValueLabel, ValueLabelAssignments, ValueLabelStart};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, LabelValueLoc};
use gantry_contract::{Machine, WORD};
use gantry_lir::{Function, Value};
use gantry_object::frame_layout::LINK_BYTES;
use gantry_object::variables::{Base, Location, Place, Span, Variable};
use serde::{Deserialize, Serialize};

use crate::stencil::Origin;
use crate::translate::Translation;

/// With more variables times runs of code than this, a function's variables are left out.
const MOST_WORK: usize = 1 << 22;

/// The part of a stencil that says where values and slots are.
#[derive(Default, Serialize, Deserialize)]
pub struct Homes {
    /// Sorted by value, then by start.
    values: Vec<Home>,
    /// From the canonical frame address.
    slots: Vec<Option<i32>>,
}

#[derive(Serialize, Deserialize)]
struct Home {
    value: u32,
    code: Range<u32>,
    base: Base,
}

/// The values that the spans name, in rising order. `None` if there are no spans.
pub fn watched(variables: &[Variable]) -> Option<Vec<u32>> {
    let mut spans = variables.iter().flat_map(|variable| &variable.spans).peekable();
    spans.peek()?;
    let value = |place: Place| if let Base::Value(value) = place.base { Some(value) } else { None };
    let mut values: Vec<u32> = spans.flat_map(|span| span.location.places()).filter_map(value).collect();
    values.sort_unstable();
    values.dedup();
    Some(values)
}

pub fn label(watched: &[u32], translation: &Translation, clif: &mut ir::Function) {
    for &value in watched {
        if let Some(computed) = translation.computed(Value::from_u32(value)) {
            let start = ValueLabelStart { from: Default::default(), label: ValueLabel::from_u32(value) };
            let labels = clif.dfg.values_labels.get_or_insert_default();
            if let ValueLabelAssignments::Starts(starts) =
                labels.entry(computed).or_insert(ValueLabelAssignments::Starts(Vec::new()))
            {
                starts.push(start);
            }
        }
    }
}

/// Where the parameters are on entry.
fn parameter_homes<'a>(
    function: &'a Function,
    machine: &'a Machine,
) -> impl Iterator<Item = (gantry_lir::Value, Base)> + 'a {
    let mut integers = machine.arguments.integers.iter().map(|register| u16::from(register.dwarf));
    let mut floats = (u16::from(machine.first_float)..).take(machine.arguments.floats);
    let mut stack = (0..).step_by(WORD as usize);
    function.params().iter().filter_map(move |&param| {
        let register = if function.values[param].is_float() { floats.next() } else { integers.next() };
        Some((param, register.map(Base::Register).or_else(|| stack.next().map(Base::Spilled))?))
    })
}

impl Homes {
    /// Cranelift's code starts `body` bytes into the function.
    pub fn new(
        function: &Function,
        translation: &Translation,
        (machine, isa): (&Machine, &dyn TargetIsa),
        code: &CompiledCode,
        body: u32,
        origins: &[Origin],
    ) -> Homes {
        // Cranelift's ranges do not hold in the cold blocks, which it moves to the end.
        let blocks = function.order.iter().map(|&block| &function.blocks[block]);
        let steps = blocks.flat_map(|block| std::iter::repeat_n(block.cold, block.insts.len() + 1));
        let is_cold: Vec<bool> = [false].into_iter().chain(steps).collect();
        let hot_end = origins.iter().find(|origin| is_cold[origin.step as usize]).map_or(u32::MAX, |cold| cold.offset);

        let mut values = Vec::new();
        for (label, ranges) in &code.value_labels_ranges {
            values.extend(ranges.iter().filter_map(|range| {
                let base = match range.loc {
                    LabelValueLoc::Reg(register) => Base::Register(isa.map_regalloc_reg_to_dwarf(register).ok()?),
                    LabelValueLoc::CFAOffset(offset) => Base::Spilled(offset as i32),
                };
                let code = body + range.start..hot_end.min(body + range.end);
                (!code.is_empty()).then_some(Home { value: label.as_u32(), code, base })
            }));
        }
        // No register changes before the first labelled instruction.
        let prologue = 0..values
            .iter()
            .map(|home| home.code.start)
            .chain(origins.first().map(|at| at.offset))
            .min()
            .unwrap_or(body);
        for (value, base) in parameter_homes(function, machine) {
            values.push(Home { value: value.as_u32(), code: prologue.clone(), base });
        }
        // The labels come in random order, and a value may have two homes at once. Stable, so that the same one wins.
        values.sort_by_key(|home| (home.value, home.code.start, home.code.end));

        let layout = code.buffer.frame_layout();
        let offset = |slot| {
            let (layout, slot) = (layout?, translation.slots[slot]?);
            Some(layout.stackslots[slot].offset as i32 - layout.frame_to_fp_offset as i32 - LINK_BYTES as i32)
        };
        Homes { values, slots: function.slots.keys().map(offset).collect() }
    }

    /// The homes of a value from the first that may reach past `offset`.
    fn from(&self, value: u32, offset: u32) -> impl Iterator<Item = &Home> {
        let first = self.values.partition_point(|home| (home.value, home.code.end) <= (value, offset));
        self.values[first..].iter().take_while(move |home| home.value == value)
    }

    fn resolve(&self, place: Place, offset: u32) -> Option<Place> {
        match place.base {
            Base::Value(value) => {
                let home = self.from(value, offset).next().filter(|home| home.code.contains(&offset))?;
                Some(Place { base: home.base, ..place })
            }
            Base::Slot(slot) => {
                Some(Place { base: Base::Frame, addend: self.slots.get(slot as usize).copied()?? + place.addend })
            }
            _ => Some(place),
        }
    }

    /// Adds the spans of a location within some code, which it cuts wherever a value moves.
    fn split(&self, location: &Location, code: Range<u32>, cuts: &mut Vec<u32>, spans: &mut Vec<Span>) {
        cuts.clear();
        cuts.extend([code.start, code.end]);
        for place in location.places() {
            let Base::Value(value) = place.base else { continue };
            let homes = self.from(value, code.start).take_while(|home| home.code.start < code.end);
            cuts.extend(homes.flat_map(|home| [home.code.start, home.code.end]).filter(|cut| code.contains(cut)));
        }
        cuts.sort_unstable();
        cuts.dedup();
        for &[start, end] in cuts.array_windows() {
            let Some(location) = location.map(|place| self.resolve(place, start)) else { continue };
            match spans.last_mut() {
                Some(last) if last.end == start && last.location == location => last.end = end,
                _ => spans.push(Span { start, end, location }),
            }
        }
    }

    /// Turns spans of an outline's steps into spans of its `size` bytes of code.
    pub fn place(&self, variables: &mut [Variable], origins: &[Origin], size: u32) {
        let origins = [&[Origin { offset: 0, step: 0 }], origins].concat();
        // Within a run the steps only rise, so a span of steps is one range of code.
        let runs: Vec<&[Origin]> = origins.chunk_by(|a, b| a.step <= b.step).collect();
        let ends: Vec<u32> = runs[1..].iter().map(|run| run[0].offset).chain([size]).collect();
        let work = runs.len() * variables.len();
        let mut cuts = Vec::new();
        for variable in variables {
            let steps = std::mem::take(&mut variable.spans);
            for (run, &end) in runs.iter().zip(&ends).filter(|_| work <= MOST_WORK) {
                let index = |step| run.partition_point(|at| at.step < step);
                let offset = |index: usize| run.get(index).map_or(end, |at| at.offset);
                // A run may skip many steps, so each round goes to the first span that reaches its next origin.
                let mut next = 0;
                while let Some(origin) = run.get(next)
                    && let Some(span) = steps.get(steps.partition_point(|span| span.end <= origin.step))
                {
                    next = index(span.end);
                    let code = offset(index(span.start))..offset(next);
                    if !code.is_empty() {
                        self.split(&span.location, code, &mut cuts, &mut variable.spans);
                    }
                }
            }
        }
    }
}
