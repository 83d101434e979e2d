//! Reads finished arm64 code back into blocks. Registers have fixed places in each class of instruction.

use cranelift_codegen::CompiledCode;
use gantry_object::arm64::{
    FP, FrameReader, Offset, SP, Transfer, callee_saved, field, instructions, signed_field, sum_with_immediate,
};
use gantry_object::frame_layout::LINK_BYTES;
use smallvec::{SmallVec, smallvec};

use crate::frames::{Access, Decoded, Event, Sweep};

/// Cranelift builds a far offset in this register, just before its use.
const OFFSET_REGISTER: u32 = 16;

enum Flow {
    Next,
    Call,
    /// To these instructions, by their index.
    Leaves(SmallVec<[usize; 2]>),
}

fn flow(code: &[u32], index: usize) -> Result<Flow, String> {
    let instruction = code[index];
    let target = |lowest, bits| index.wrapping_add_signed(signed_field(instruction, lowest, bits) as isize);
    Ok(match instruction >> 24 {
        0x14..=0x17 => Flow::Leaves(smallvec![target(0, 26)]),
        0x94..=0x97 => Flow::Call,
        0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => Flow::Leaves(smallvec![index + 1, target(5, 19)]),
        0x36 | 0x37 | 0xb6 | 0xb7 => Flow::Leaves(smallvec![index + 1, target(5, 14)]),
        0xd6 => match field(instruction, 21, 2) {
            0 => Flow::Leaves(jump_table(code, index).ok_or_else(|| format!("no jump table at {:#x}", 4 * index))?),
            1 => Flow::Call,
            _ => Flow::Leaves(SmallVec::new()),
        },
        // A trap.
        0x00 => Flow::Leaves(SmallVec::new()),
        _ => Flow::Next,
    })
}

/// The table follows its jump. Five instructions before that, a `movz` has the index of its last entry.
fn jump_table(code: &[u32], jump: usize) -> Option<SmallVec<[usize; 2]>> {
    let last = code.get(jump.checked_sub(5)?).filter(|&&load| load & 0x7fe0_0000 == 0x5280_0000)?;
    let table = code.get(jump + 1..)?.get(..=field(*last, 5, 16) as usize)?;
    Some(table.iter().map(|&entry| (jump + 1).wrapping_add_signed(entry as i32 as isize / 4)).collect())
}

/// Constants and tables lie among the instructions.
fn reachable(code: &[u32]) -> Result<Vec<bool>, String> {
    let (mut is_reached, mut pending) = (vec![false; code.len()], vec![0]);
    while let Some(index) = pending.pop() {
        if !std::mem::replace(is_reached.get_mut(index).ok_or("a jump leaves the function")?, true) {
            match flow(code, index)? {
                Flow::Leaves(targets) => pending.extend(targets),
                Flow::Next | Flow::Call => pending.push(index + 1),
            }
        }
    }
    Ok(is_reached)
}

pub fn decode(compiled: &CompiledCode) -> Result<Decoded, String> {
    let code: Vec<u32> = instructions(compiled.buffer.data()).collect();
    let frame_bytes = compiled.buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset);
    let (sweep, frame) = Default::default();
    let mut reader = Reader { sweep, frame, frame_bytes, far_offset: None, is_expected: true };
    for (index, _) in reachable(&code)?.into_iter().enumerate().filter(|&(_, is_reached)| is_reached) {
        let (start, instruction) = (4 * index as u32, code[index]);
        if !reader.frame.read(start, instruction) {
            reader.operands(instruction);
        }
        if !reader.is_expected {
            return Err(format!("{instruction:#010x} at {start:#x}"));
        }
        let (sweep, end) = (&mut reader.sweep, start + 4);
        match flow(&code, index)? {
            Flow::Next => {}
            Flow::Call => sweep.events.push(Event::Call(end)),
            Flow::Leaves(targets) if targets.is_empty() => sweep.edges.push((end, None)),
            Flow::Leaves(targets) => sweep.edges.extend(targets.iter().map(|&to| (end, Some(4 * to as u32)))),
        }
        sweep.offsets.resize(sweep.events.len(), start);
    }
    reader.sweep.into_blocks(reader.frame.finish())
}

/// What a move of an immediate leaves in its register, given what was there.
fn constant(instruction: u32, before: Option<u32>) -> Option<u32> {
    let at = |lowest, bits| field(instruction, lowest, bits);
    let shift = 16 * at(21, 2);
    let half = || at(5, 16).checked_shl(shift);
    match at(23, 8) {
        0b1010_0101 => half(),
        0b1110_0101 => Some(half()? | before? & !(0xffff << shift)),
        0b0010_0101 if at(31, 1) == 0 => Some(!half()?),
        // An `orr` with zero, of a run of ones that is rotated.
        0b0110_0100 if at(5, 5) == 31 && at(22, 1) == 1 => {
            (u64::MAX >> (63 - at(10, 6))).rotate_right(at(16, 6)).try_into().ok()
        }
        0b0110_0100 if at(5, 5) == 31 && at(15, 1) == 0 => Some((u32::MAX >> (31 - at(10, 5))).rotate_right(at(16, 5))),
        _ => None,
    }
}

struct Reader {
    sweep: Sweep,
    frame: FrameReader,
    /// From the stack pointer to the frame pointer.
    frame_bytes: u32,
    /// What the instructions just before have put in [`OFFSET_REGISTER`].
    far_offset: Option<u32>,
    is_expected: bool,
}

impl Reader {
    fn access(&mut self, register: u32, access: Access) {
        if let Some(saved) = callee_saved(register) {
            self.is_expected &= self.frame.has_saved(saved);
            self.sweep.events.push(Event::Register(saved as u32, access));
        }
    }

    /// Notes what an instruction reads, and then what it writes.
    fn operands(&mut self, instruction: u32) {
        let at = |lowest, bits| field(instruction, lowest, bits);
        let far_offset = self.far_offset.filter(|_| at(16, 5) == OFFSET_REGISTER);
        self.far_offset = constant(instruction, self.far_offset).filter(|_| at(0, 5) == OFFSET_REGISTER);
        let (d, n, m, a) = (at(0, 5), at(5, 5), at(16, 5), at(10, 5));
        let (reads, written): (&[u32], _) = match at(25, 4) {
            // Data with an immediate.
            0b1000 | 0b1001 => match at(23, 3) {
                0b000 | 0b001 => (&[], Some(d)),
                0b010 if n == SP => return self.address(d, sum_with_immediate(instruction).map(|sum| sum.2 as u32)),
                0b101 if at(29, 2) == 3 => (&[d], Some(d)),
                0b101 => (&[], Some(d)),
                0b110 if at(29, 2) == 1 => (&[n, d], Some(d)),
                0b111 => (&[n, m], Some(d)),
                _ => (&[n], Some(d)),
            },
            // Branches and the system.
            0b1010 | 0b1011 => match instruction >> 24 & 0x7f {
                0x34..=0x37 => (&[d], None),
                0x56 => (&[n], None),
                _ => (&[], None),
            },
            // Data with registers.
            0b0101 | 0b1101 => match at(21, 8) {
                0b0101_1001 if n == SP => return self.address(d, far_offset),
                0b1101_0010 if at(11, 1) == 1 => (&[n], None),
                0b1101_0010 => (&[n, m], None),
                0b1101_1000.. => (&[n, m, a], Some(d)),
                _ => (&[n, m], Some(d)),
            },
            // Floats and vectors, of which only conversions and copies have a general register.
            0b0111 | 0b1111 if instruction & 0x5f20_fc00 == 0x1e20_0000 => match at(16, 3) {
                0b010 | 0b011 | 0b111 => (&[n], None),
                _ => (&[], Some(d)),
            },
            0b0111 | 0b1111 if instruction & 0xbfe0_8400 == 0x0e00_0400 => match at(11, 4) {
                0b0001 | 0b0011 => (&[n], None),
                0b0101 | 0b0111 => (&[], Some(d)),
                _ => (&[], None),
            },
            0b0111 | 0b1111 | 0b0000 => (&[], None),
            _ if let Some(transfer) = Transfer::of(instruction) => return self.transfer(transfer, far_offset),
            // A literal.
            _ if instruction & 0x3b00_0000 == 0x1800_0000 => (&[], (at(26, 1) == 0).then_some(d)),
            // An ordered or exclusive load, an ordered store, and an exclusive one with its status.
            _ if instruction & 0x3f20_0000 == 0x0800_0000 && n != SP => match (at(23, 1), at(22, 1)) {
                (_, 1) => (&[n], Some(d)),
                (1, _) => (&[n, d], None),
                _ => (&[n, d], Some(m)),
            },
            _ => return self.is_expected = false,
        };
        reads.iter().for_each(|&register| self.access(register, Access::Read));
        written.into_iter().for_each(|register| self.access(register, Access::Write));
    }

    /// An offset is added to the stack pointer.
    fn address(&mut self, target: u32, offset: Option<u32>) {
        if target != SP && target != FP {
            self.sweep.events.extend(offset.map(Event::Address));
            self.is_expected &= offset.is_some();
            self.access(target, Access::Write);
        }
    }

    fn transfer(&mut self, transfer: Transfer, far_offset: Option<u32>) {
        let access = if transfer.is_load { Access::Read } else { Access::Write };
        let start = match transfer.offset {
            Offset::Register(index) if transfer.base != SP => {
                self.access(index, Access::Read);
                None
            }
            Offset::Register(_) => far_offset,
            Offset::Fixed(offset) => u32::try_from(offset).ok(),
            // Only prologues and epilogues move the base, and they keep nothing of the function's own.
            Offset::Before(_) | Offset::After(_) => return self.is_expected &= transfer.base == SP,
        };
        self.access(transfer.base, Access::Read);
        match (transfer.base, start) {
            (SP, Some(start)) if start >= self.frame_bytes + LINK_BYTES => self.sweep.events.push(Event::Arguments),
            (SP, Some(start)) => {
                let bytes = transfer.bytes * transfer.registers().count() as u32;
                self.sweep.events.push(Event::Frame(start..start + bytes, access));
            }
            (SP | FP, _) => self.is_expected = false,
            _ => {}
        }
        let of_register = if transfer.is_load { Access::Write } else { Access::Read };
        transfer.registers().filter(|_| !transfer.is_float).for_each(|register| self.access(register, of_register));
    }
}
