//! What both backends and the assembler share of arm64 code: the stack check, and how a frame is built.

use gantry_contract::arm64::{GOROUTINE, MACHINE};
use gantry_contract::{StackLimit, WORD};

use crate::frame_layout::{FrameLayout, LINK_BYTES, Save};

/// As a base of addresses. Elsewhere this number mostly means zero.
pub const SP: u32 = MACHINE.stack_pointer.encoding as u32;
pub const FP: u32 = MACHINE.frame_pointer.encoding as u32;
pub const RET: u32 = 0xd65f_03c0;
/// `bl`, before it is relocated.
pub const CALL: u32 = 0x9400_0000;

/// The instructions with which a function starts, unless it has no check.
pub const CHECK_WORDS: usize = 7;
/// Where the check calls `__morestack`, in bytes. That returns past the last word, which is no instruction.
pub const CHECK_CALL: u32 = 20;

/// `frame` bounds what the function takes from the stack, and `arguments` are the bytes that it is passed there.
///
/// ```text
///     ldr  x16, [x21, #16]
///     sub  x10, sp, #frame
///     cmp  x10, x16
///     b.hi body
///     mov  x9, x30
///     bl   __morestack
///     .word arguments
/// body:
/// ```
pub fn stack_check(frame: u32, arguments: u32) -> [u32; CHECK_WORDS] {
    const NOP: u32 = 0xd503_201f;
    let StackLimit::InGoroutine(limit) = MACHINE.thread.stack_limit else { unreachable!("arm64 has it there") };
    let load = 0xf940_0010 | (limit / 8) << 10 | u32::from(GOROUTINE.encoding) << 5;
    let test = |immediate: u32| [load, 0xd100_03ea | immediate << 10, 0xeb10_015f, 0x5400_0088];
    let [first, second, third, fourth] = match frame.div_ceil(4096) {
        _ if frame < 4096 => test(frame),
        pages @ ..4096 => test(1 << 12 | pages),
        // No immediate holds it, so `__morestack` compares: movz x10, #n, lsl #16; sub x10, sp, x10
        _ => [0xd2a0_000a | frame.div_ceil(1 << 16) << 5, 0xcb2a_63ea, NOP, NOP],
    };
    [first, second, third, fourth, 0xaa1e_03e9, CALL, arguments]
}

pub fn instructions(code: &[u8]) -> impl ExactSizeIterator<Item = u32> + Clone {
    code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes))
}

/// So many bits from this one up.
pub fn field(instruction: u32, lowest: u32, bits: u32) -> u32 {
    instruction >> lowest & ((1 << bits) - 1)
}

pub fn signed_field(instruction: u32, lowest: u32, bits: u32) -> i32 {
    (instruction << (32 - lowest - bits)) as i32 >> (32 - bits)
}

/// The index of a general register among those that are callee-saved.
pub fn callee_saved(register: u32) -> Option<usize> {
    MACHINE.callee_saved.iter().position(|saved| u32::from(saved.encoding) == register)
}

/// A load or a store of one or two registers.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub is_load: bool,
    pub is_float: bool,
    pub first: u32,
    pub second: Option<u32>,
    /// Of each register.
    pub bytes: u32,
    pub base: u32,
    pub offset: Offset,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Offset {
    Fixed(i32),
    /// The base moves by so much, before the access.
    Before(i32),
    After(i32),
    Register(u32),
}

impl Transfer {
    /// `None` also for the atomic and exclusive ones, and for those of literals and of vector structures.
    pub fn of(instruction: u32) -> Option<Transfer> {
        let at = |lowest, bits| field(instruction, lowest, bits);
        let (is_float, first, base) = (at(26, 1) == 1, at(0, 5), at(5, 5));
        let moving = |mode, by| match mode {
            1 => Offset::After(by),
            3 => Offset::Before(by),
            _ => Offset::Fixed(by),
        };
        match instruction & 0x3a00_0000 {
            0x2800_0000 => {
                let bytes = 4 << if is_float { at(30, 2) } else { at(31, 1) };
                let offset = moving(at(23, 2), signed_field(instruction, 15, 7) * bytes as i32);
                Some(Transfer {
                    is_load: at(22, 1) == 1,
                    is_float,
                    first,
                    second: Some(at(10, 5)),
                    bytes,
                    base,
                    offset,
                })
            }
            0x3800_0000 => {
                let bytes = if is_float && at(23, 1) == 1 { 16 } else { 1 << at(30, 2) };
                let offset = match (at(24, 1), at(21, 1), at(10, 2)) {
                    (1, ..) => Offset::Fixed((at(10, 12) * bytes) as i32),
                    (_, 0, mode) => moving(mode, signed_field(instruction, 12, 9)),
                    (_, _, 2) => Offset::Register(at(16, 5)),
                    _ => return None,
                };
                let is_load = at(22, if is_float { 1 } else { 2 }) != 0;
                Some(Transfer { is_load, is_float, first, second: None, bytes, base, offset })
            }
            _ => None,
        }
    }

    pub fn registers(&self) -> impl Iterator<Item = u32> + use<> {
        [self.first].into_iter().chain(self.second)
    }
}

/// The target, the source and what is added, of a 64-bit `add` or `sub` with an immediate that sets no flags.
pub fn sum_with_immediate(instruction: u32) -> Option<(u32, u32, i32)> {
    let at = |lowest, bits| field(instruction, lowest, bits);
    let amount = (at(10, 12) << (12 * at(22, 1))) as i32;
    (instruction & 0xbf80_0000 == 0x9100_0000)
        .then(|| (at(0, 5), at(5, 5), if at(30, 1) == 1 { -amount } else { amount }))
}

/// How far the instruction moves the stack pointer down, if by an amount that it holds itself.
pub fn stack_growth(instruction: u32) -> i32 {
    match (Transfer::of(instruction), sum_with_immediate(instruction)) {
        (Some(Transfer { base: SP, offset: Offset::Before(by) | Offset::After(by), .. }), _)
        | (_, Some((SP, SP, by))) => -by,
        _ => 0,
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Unframed,
    /// From the first move of the stack pointer to the first branch.
    Prologue,
    Body,
}

/// Takes a function's instructions in the order of their addresses.
#[derive(Default)]
pub struct FrameReader {
    layout: FrameLayout,
    phase: Phase,
    /// From the stack pointer to the caller's, in bytes.
    depth: i32,
    is_unlinked: bool,
}

impl FrameReader {
    /// Returns whether the instruction saves a register for the caller.
    pub fn read(&mut self, offset: u32, instruction: u32) -> bool {
        let (growth, transfer, end) = (stack_growth(instruction), Transfer::of(instruction), offset + 4);
        if std::mem::take(&mut self.is_unlinked) && instruction == RET {
            self.layout.returns.push(offset);
        }
        self.is_unlinked = transfer.is_some_and(|it| it.is_load && !it.is_float && it.first == FP) && growth < 0;
        self.phase = match self.phase {
            Phase::Unframed if growth > 0 => Phase::Prologue,
            Phase::Prologue if field(instruction, 26, 3) == 0b101 || growth < 0 => Phase::Body,
            same => same,
        };
        if self.phase != Phase::Prologue {
            return false;
        }
        self.depth += growth;
        // Only a frame pointer just below the caller's stack pointer is of use.
        if sum_with_immediate(instruction) == Some((FP, SP, self.depth - LINK_BYTES as i32)) {
            self.layout.based_at = end;
        }
        let Some(store @ Transfer { is_load: false, is_float: false, bytes: 8, base: SP, .. }) = transfer else {
            return false;
        };
        let start = if let Offset::Fixed(start) = store.offset { start } else { 0 };
        let saves = self.layout.saves.len();
        for (register, above) in store.registers().zip((start..).step_by(WORD as usize)) {
            if register == FP && self.layout.linked_at == 0 {
                self.layout.linked_at = end;
            } else if let Some(index) = callee_saved(register).filter(|&index| !self.has_saved(index)) {
                let below = (self.depth - above - LINK_BYTES as i32) as u32 / WORD as u32;
                self.layout.saves.push(Save { register: index as u8, at: end, below });
            }
        }
        self.layout.saves.len() > saves
    }

    pub fn has_saved(&self, register: usize) -> bool {
        self.layout.has_saved(register)
    }

    /// `None` if the function sets no frame pointer.
    pub fn finish(self) -> Option<FrameLayout> {
        (self.layout.based_at != 0).then_some(self.layout)
    }
}

/// For code that has no data among its instructions, beyond the last word of a stack check.
pub fn frame_layout(code: &[u8]) -> Option<FrameLayout> {
    let mut reader = FrameReader::default();
    instructions(code).zip((0..).step_by(4)).for_each(|(instruction, offset)| _ = reader.read(offset, instruction));
    reader.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout_of(code: &[u32]) -> Option<FrameLayout> {
        frame_layout(bytemuck::cast_slice(code))
    }

    #[test]
    fn registers_that_fall_or_leave_gaps_get_a_place_each() {
        let code = [
            0xd101_03ff, // sub sp, sp, #64
            0xf900_0bf6, // str x22, [sp, #16]
            0xa902_4ff4, // stp x20, x19, [sp, #32]
            0xa903_7bfd, // stp x29, x30, [sp, #48]
            0x9100_c3fd, // add x29, sp, #48
        ];
        let shape = layout_of(&code).unwrap().shape(6, &MACHINE).unwrap();
        assert_eq!((shape.saved_registers, shape.saved_at, shape.places), (1 << 9 | 0b111, 2, vec![5, 4, 2]));
    }

    #[test]
    fn pushed_pairs_lie_in_a_row() {
        let code = [
            0xa9bf_7bfd, // stp x29, x30, [sp, #-16]!
            0x9100_03fd, // mov x29, sp
            0xf81f_0ff6, // str x22, [sp, #-16]!
            0xa9bf_53f3, // stp x19, x20, [sp, #-16]!
            0xa8c1_7bfd, // ldp x29, x30, [sp], #16
            RET,
        ];
        let layout = layout_of(&code).unwrap();
        let shape = layout.shape(4, &MACHINE).unwrap();
        assert_eq!((shape.saved_registers, shape.saved_at, shape.places), (0b111, 0, vec![]));
        assert_eq!((layout.linked_at, layout.based_at, layout.returns), (4, 8, vec![20]));
    }

    #[test]
    fn a_link_below_the_saved_registers_is_refused() {
        // stp x29, x30, [sp, #-32]!; mov x29, sp
        assert_eq!(layout_of(&[0xa9be_7bfd, 0x9100_03fd]), None);
    }
}
