//! Which note on each variable holds at each instruction.

use cranelift_entity::SecondaryMap;
use gantry_object::variables::{Location, Scope, Span, Variable};

use crate::{Block, Function, Op};

/// With more blocks times changing variables than this, the notes on those hold only within their blocks.
const LARGEST_TABLE: usize = 1 << 20;
const UNVISITED: u32 = u32::MAX;
const UNKNOWN: u32 = u32::MAX - 1;

/// What a debugger is told of a function's variables. It keeps no value and no slot alive.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub scopes: Vec<Scope>,
    /// Without their spans.
    pub variables: Vec<Variable>,
    /// By the index in [`Op::Note`]: a variable, and where it is from there on.
    pub notes: Vec<(u32, Option<Location>)>,
}

impl Function {
    fn notes_in(&self, block: Block) -> impl Iterator<Item = (usize, u32)> {
        self.blocks[block].insts.iter().filter_map(|inst| match inst.op {
            Op::Note(note) => Some((self.debug.notes[note as usize].0 as usize, note)),
            _ => None,
        })
    }

    /// The variables with their spans. The prologue is step 0, and the exits and the instructions other than notes
    /// count on from 1, in the order of the blocks.
    pub fn variable_spans(&self) -> Vec<Variable> {
        let mut variables = self.debug.variables.clone();
        if variables.is_empty() {
            return variables;
        }
        let mut counts = vec![0u32; variables.len()];
        self.order.iter().flat_map(|&block| self.notes_in(block)).for_each(|(variable, _)| counts[variable] += 1);
        let changing: Vec<usize> = (0..variables.len()).filter(|&variable| counts[variable] > 1).collect();
        let at_starts = (self.order.len() * changing.len() <= LARGEST_TABLE).then(|| self.notes_at_starts(&changing));

        // The note that holds for each variable, and since which step.
        let mut current = vec![(UNKNOWN, 0); variables.len()];
        let mut switch = |variable: usize, note: u32, step: u32| {
            let (earlier, start) = current[variable];
            if earlier == note {
                return;
            }
            current[variable] = (note, step);
            if let Some((_, Some(location))) = self.debug.notes.get(earlier as usize).filter(|_| start < step) {
                variables[variable].spans.push(Span { start, end: step, location: location.clone() });
            }
        };
        let mut step = 1;
        for (position, &block) in self.order.iter().enumerate() {
            if let Some(table) = at_starts.as_ref().filter(|_| position > 0) {
                let row = &table[position * changing.len()..];
                changing.iter().zip(row).for_each(|(&variable, &note)| switch(variable, note.min(UNKNOWN), step));
            }
            for inst in &self.blocks[block].insts {
                match inst.op {
                    Op::Note(note) => {
                        switch(self.debug.notes[note as usize].0 as usize, note, if step == 1 { 0 } else { step })
                    }
                    _ => step += 1,
                }
            }
            step += 1;
            if at_starts.is_none() {
                let written = self.notes_in(block).filter(|&(variable, _)| counts[variable] > 1);
                written.for_each(|(variable, _)| switch(variable, UNKNOWN, step));
            }
        }
        (0..counts.len()).for_each(|variable| switch(variable, UNKNOWN, step));
        self.end_with_their_calls(&mut variables);
        variables
    }

    /// Otherwise each of many inlined calls would follow its receiver through the rest of the function.
    fn end_with_their_calls(&self, variables: &mut [Variable]) {
        let (mut ends, mut frame) = (vec![0; self.frames.len()], 0);
        let sites = self.order.iter().map(|&block| &self.blocks[block]).flat_map(|data| {
            let insts = data.insts.iter().filter(|inst| !matches!(inst.op, Op::Note(_)));
            insts.map(|inst| inst.site).chain([data.exit_site])
        });
        for (site, step) in sites.zip(1..) {
            frame = if site.line == 0 { frame } else { site.frame as usize };
            ends[frame] = step + 1;
        }
        for (index, caller) in self.frames.iter().enumerate().rev().filter_map(|(index, it)| Some((index, it.caller?)))
        {
            ends[caller.frame as usize] = ends[caller.frame as usize].max(ends[index]);
        }
        for variable in variables {
            let frame = self.debug.scopes.get(variable.scope as usize).map(|scope| scope.frame as usize);
            if let Some(&end) = frame.and_then(|frame| ends.get(frame)) {
                variable.spans.retain(|span| span.start < end);
                variable.spans.iter_mut().for_each(|span| span.end = span.end.min(end));
            }
        }
    }

    /// For each block in the order and each of these variables, the last note on every path there.
    fn notes_at_starts(&self, changing: &[usize]) -> Vec<u32> {
        let width = changing.len();
        let mut table = vec![UNVISITED; self.order.len() * width];
        table[..width].fill(UNKNOWN);
        let mut positions = SecondaryMap::<Block, usize>::with_capacity(self.blocks.len());
        self.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
        let mut row = vec![UNKNOWN; width];
        let mut goes_round = width > 0;
        while std::mem::take(&mut goes_round) {
            for (position, &block) in self.order.iter().enumerate() {
                row.copy_from_slice(&table[position * width..][..width]);
                for (variable, note) in self.notes_in(block) {
                    changing.binary_search(&variable).into_iter().for_each(|column| row[column] = note);
                }
                for next in self.blocks[block].exit.successors() {
                    for (known, &note) in table[positions[next] * width..].iter_mut().zip(&row) {
                        let merged = if *known == UNVISITED || *known == note { note } else { UNKNOWN };
                        goes_round |= std::mem::replace(known, merged) != merged && positions[next] <= position;
                    }
                }
            }
        }
        table
    }
}
