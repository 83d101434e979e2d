//! Finds what a body does with the frame pointer, the stack pointer and its return address.

use super::encode::Update;
use super::frame::Frame;
use super::operand::{FP, LR, Memory, Operand, SP};
use crate::body::Habits;
use crate::register::Register::Integer;
use crate::register::RegisterSet;

#[derive(Default)]
pub struct Observer {
    written: RegisterSet,
    /// Those that were read before any write. One that is written later was only being saved.
    read_as_given: RegisterSet,
    /// Those that hold an address in this function, or an entry of a table.
    local_addresses: Vec<u8>,
    /// How far the body itself has lowered the stack pointer, following the text from top to bottom.
    lowered: i64,
    /// The most that this has been.
    pub deepest: i64,
}

/// Whether the last operand is only read.
fn only_reads(name: &str) -> bool {
    ["CMP", "CMN", "TST", "CB", "TB", "DC", "TLBI"].iter().any(|prefix| name.starts_with(prefix))
}

impl Observer {
    /// Takes the instructions in order, but for jumps, calls and returns.
    pub fn observe(&mut self, habits: &mut Habits, frame: Frame, name: &str, update: Update, operands: &[Operand]) {
        let (target, sources) = match operands {
            [sources @ .., target @ (Operand::General(_) | Operand::Pair(..))] if !only_reads(name) => {
                (Some(*target), sources)
            }
            _ => (None, operands),
        };
        let is_given = |register| !self.written.contains(Integer(register));
        let is_read = |register| {
            is_given(register) && sources.iter().any(|source| source.registers().contains(Integer(register)))
        };
        let restores_link = target.is_some_and(|target| target.registers().contains(Integer(LR)));
        match *operands {
            [_, Operand::Memory(Memory::Based(SP, offset))] if offset > frame.size && !habits.moves_sp => {
                // A result is not a place in which to save it.
                habits.reads_return_address |= is_read(LR);
            }
            [Operand::Memory(Memory::Based(SP, 0)), _] if !habits.moves_sp && frame.size != 0 => {
                habits.reads_return_address |= !restores_link && name == "MOVD";
            }
            [Operand::Memory(Memory::Based(FP, offset)), _] if is_given(FP) => {
                habits.reads_caller = true;
                habits.reads_return_address |= offset == 8;
            }
            _ => {}
        }
        let newly_read = [FP, LR].map(|register| is_read(register).then_some(Integer(register)));
        newly_read.into_iter().flatten().for_each(|register| self.read_as_given.insert(register));

        self.follow_sp(habits, name, update, operands, target);
        // It takes its frame down itself, by gc's measure.
        habits.reads_return_address |= self.lowered < 0 && frame.size != frame.gc_size;

        let Some(target) = target else { return };
        self.written.insert(target.registers());
        let is_local = |operand: &Operand| {
            self.local_addresses.iter().any(|&register| operand.registers().contains(Integer(register)))
        };
        let stays_local = match name {
            "ADR" => true,
            "ADD" | "SUB" => sources.iter().any(is_local) || sources.len() == 1 && is_local(&target),
            _ => matches!(sources, [Operand::Indexed { .. }]),
        };
        self.local_addresses.retain(|&register| !target.registers().contains(Integer(register)));
        if let (Operand::General(register), true) = (target, stays_local) {
            self.local_addresses.push(register);
        }
    }

    fn follow_sp(
        &mut self,
        habits: &mut Habits,
        name: &str,
        update: Update,
        operands: &[Operand],
        target: Option<Operand>,
    ) {
        let stack_offset = operands.iter().find_map(|operand| match *operand {
            Operand::Memory(Memory::Based(SP, offset)) => Some(offset),
            _ => None,
        });
        let raised = match (name, operands, stack_offset) {
            (.., Some(offset)) if update != Update::None => offset,
            _ if target != Some(Operand::General(SP)) => return,
            ("ADD", [Operand::Immediate(bytes), Operand::General(SP), ..], _) => *bytes,
            ("SUB", [Operand::Immediate(bytes), Operand::General(SP), ..], _) => bytes.saturating_neg(),
            _ => 0,
        };
        habits.moves_sp = true;
        self.lowered = self.lowered.saturating_sub(raised).clamp(i32::MIN.into(), i32::MAX.into());
        self.deepest = self.deepest.max(self.lowered);
    }

    pub fn is_local_address(&self, register: u8) -> bool {
        self.local_addresses.contains(&register)
    }

    pub fn has_written(&self, register: u8) -> bool {
        self.written.contains(Integer(register))
    }

    pub fn finish(&self, habits: &mut Habits) {
        let is_data = |register| self.read_as_given.contains(Integer(register)) && !self.has_written(register);
        habits.reads_return_address |= is_data(LR);
        habits.reads_caller |= habits.reads_return_address || is_data(FP);
    }
}
