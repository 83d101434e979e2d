//! Reads the layout of a frame off x86 code, whichever backend or author wrote it.

use gantry_contract::WORD;
use gantry_contract::amd64::MACHINE;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use crate::frame_layout::{FrameLayout, Save};

/// The index of a register, or of the one that it is part of, among those that are callee-saved.
pub fn callee_saved(register: Register) -> Option<usize> {
    let register = register.full_register();
    MACHINE.callee_saved.iter().position(|saved| Register::RAX + u32::from(saved.encoding) == register)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Unframed,
    Linked,
    Prologue,
    Body,
    Unlinked,
}

/// Takes a function's instructions in the order of their addresses.
#[derive(Default)]
pub struct FrameReader {
    layout: FrameLayout,
    phase: Phase,
    /// From the stack pointer to the frame pointer, in bytes.
    depth: u32,
}

fn is(instruction: &Instruction, mnemonic: Mnemonic, first: Register) -> bool {
    instruction.mnemonic() == mnemonic && instruction.op0_register() == first
}

impl FrameReader {
    /// Returns whether the instruction saves a register for the caller.
    pub fn read(&mut self, instruction: &Instruction) -> bool {
        let (saves, end) = (self.layout.saves.len(), instruction.next_ip32());
        let phase = self.phase;
        self.phase = match phase {
            Phase::Unframed | Phase::Linked if is(instruction, Mnemonic::Push, Register::RBP) => {
                self.layout.linked_at = end;
                Phase::Linked
            }
            Phase::Linked
                if is(instruction, Mnemonic::Mov, Register::RBP) && instruction.op1_register() == Register::RSP =>
            {
                self.layout.based_at = end;
                Phase::Prologue
            }
            Phase::Unframed | Phase::Linked => Phase::Unframed,
            Phase::Prologue if self.continues_prologue(instruction) => Phase::Prologue,
            _ if is(instruction, Mnemonic::Pop, Register::RBP) => Phase::Unlinked,
            Phase::Unlinked if instruction.mnemonic() == Mnemonic::Ret => {
                self.layout.returns.push(instruction.ip32());
                Phase::Body
            }
            Phase::Prologue | Phase::Body | Phase::Unlinked => Phase::Body,
        };
        self.layout.saves.len() > saves
    }

    fn continues_prologue(&mut self, instruction: &Instruction) -> bool {
        let is_on_stack = instruction.memory_base() == Register::RSP && instruction.memory_index() == Register::None;
        let (register, below) = match (instruction.mnemonic(), instruction.op0_kind()) {
            (Mnemonic::Sub, _) if instruction.op0_register() == Register::RSP => {
                let Ok(bytes) = instruction.try_immediate(1) else { return false };
                self.depth = self.depth.wrapping_add(bytes as u32);
                return true;
            }
            (Mnemonic::Push, OpKind::Register) => {
                self.depth = self.depth.wrapping_add(WORD as u32);
                (instruction.op0_register(), self.depth)
            }
            (Mnemonic::Mov, OpKind::Memory) if is_on_stack && instruction.op1_register().is_gpr64() => {
                (instruction.op1_register(), self.depth.wrapping_sub(instruction.memory_displacement32()))
            }
            _ => return false,
        };
        if let Some(register) = callee_saved(register)
            && !self.layout.has_saved(register)
        {
            let (at, below) = (instruction.next_ip32(), below / WORD as u32);
            self.layout.saves.push(Save { register: register as u8, at, below });
        }
        true
    }

    pub fn has_saved(&self, register: usize) -> bool {
        self.layout.has_saved(register)
    }

    /// `None` if the function sets no frame pointer.
    pub fn finish(self) -> Option<FrameLayout> {
        (self.layout.based_at != 0).then_some(self.layout)
    }
}

/// For code that has no data among its instructions.
pub fn frame_layout(code: &[u8]) -> Option<FrameLayout> {
    let mut reader = FrameReader::default();
    for instruction in Decoder::new(64, code, DecoderOptions::NONE) {
        reader.read(&instruction);
    }
    reader.finish()
}

/// As [`frame_layout`], without the returns.
pub fn prologue_layout(code: &[u8]) -> Option<FrameLayout> {
    let mut reader = FrameReader::default();
    for instruction in Decoder::new(64, code, DecoderOptions::NONE) {
        reader.read(&instruction);
        if reader.phase == Phase::Body {
            break;
        }
    }
    reader.finish()
}

/// The code of a jump to so many bytes into an atom.
pub fn jump_to(target: gantry_base::Symbol, offset: i64) -> (Vec<u8>, crate::Reloc) {
    (vec![0xe9, 0, 0, 0, 0], crate::Reloc { offset: 1, kind: crate::RelocKind::Relative32, target, addend: offset - 4 })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTER: &[u8] = &[0x55, 0x48, 0x89, 0xe5];
    const LEAVE: &[u8] = &[0x5d, 0xc3];

    #[test]
    fn pushes_and_stores_give_the_same_shape() {
        let pushes: &[u8] = &[0x41, 0x56, 0x53, 0x50]; // %r14, %rbx, %rax
        let stores: [&[u8]; 3] = [
            &[0x48, 0x83, 0xec, 24],       // sub $24, %rsp
            &[0x48, 0x89, 0x5c, 0x24, 8],  // mov %rbx, 8(%rsp)
            &[0x4c, 0x89, 0x74, 0x24, 16], // mov %r14, 16(%rsp)
        ];
        for prologue in [pushes, &stores.concat()] {
            let shape = frame_layout(&[ENTER, prologue, LEAVE].concat()).unwrap().shape(3, &MACHINE).unwrap();
            assert_eq!((shape.saved_registers, shape.saved_at), (0b1001, 1));
        }
    }

    #[test]
    fn bytes_within_an_instruction_are_no_return() {
        let constant: &[u8] = &[0xb8, 0x5d, 0xc3, 0, 0]; // mov $0xc35d, %eax
        assert_eq!(frame_layout(&[ENTER, constant, LEAVE].concat()).unwrap().returns, [10]);
        assert_eq!(frame_layout(&[constant, &[0xc3]].concat()), None);
    }
}
