//! Finds what a body does with the frame pointer, the stack pointer and its return address.

use super::operand::{Memory, Operand};
use super::register::{BP, General, Reg, SP};
use crate::body::Habits;

#[derive(Default)]
pub struct Observer {
    has_written_bp: bool,
    /// The registers that point into the stack, each with how far above the return address.
    stack_pointers: Vec<(General, i64)>,
}

impl Observer {
    /// Takes the instructions in order. The return address is `depth` bytes above the stack pointer.
    pub fn observe(&mut self, habits: &mut Habits, name: &str, operands: &[Operand], depth: i64) {
        for (index, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Memory(Memory { symbol: Some(_), .. }) => habits.jumps_away |= name == "JMP",
                Operand::Memory(Memory { base: Some(BP), offset, .. }) if !self.has_written_bp => {
                    habits.reads_caller = true;
                    habits.reads_return_address |= offset == 8;
                }
                Operand::Memory(memory) if name != "LEAQ" && memory.index.is_none() => {
                    habits.reads_return_address |= !habits.moves_sp && self.height_of(memory, depth) == Some(0);
                }
                // Where such an address goes is not followed far.
                Operand::Memory(memory) | Operand::Address(memory) => {
                    habits.reads_caller |= self.height_of(memory, depth) == Some(0);
                }
                Operand::Register(Reg::General(BP)) => {
                    habits.reads_caller |= name == "MOVQ" && index == 0 && !self.has_written_bp;
                }
                _ => {}
            }
        }
        habits.reads_caller |= habits.reads_return_address;

        let has_target = !name.starts_with("PUSH") && !name.starts_with("CMP");
        if has_target && let Some(&Operand::Register(Reg::General(target))) = operands.last() {
            let height = match (name, operands[0]) {
                ("MOVQ", Operand::Register(Reg::General(source))) => self.height_of(Memory::at(source, 0), depth),
                ("MOVQ", Operand::Address(memory)) | ("LEAQ", Operand::Memory(memory)) => self.height_of(memory, depth),
                ("ADDQ", Operand::Immediate(bytes)) => self.height_of(Memory::at(target, bytes), depth),
                ("SUBQ", Operand::Immediate(bytes)) => self.height_of(Memory::at(target, bytes.wrapping_neg()), depth),
                _ => None,
            };
            self.stack_pointers.retain(|&(register, _)| register != target);
            self.stack_pointers.extend(height.map(|height| (target, height)));
            self.has_written_bp |= target == BP;
            habits.moves_sp |= target == SP && name != "ADJSP";
        }
    }

    /// How far above the return address the operand is, if it is known to be in the stack.
    fn height_of(&self, memory: Memory, depth: i64) -> Option<i64> {
        let base = match memory.base? {
            SP => -depth,
            base => self.stack_pointers.iter().find(|&&(register, _)| register == base)?.1,
        };
        Some(base.wrapping_add(memory.offset))
    }
}
