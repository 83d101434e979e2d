//! Writes generated code, and in it moves values between registers and memory as if all at once.

use gantry_base::Symbol;
use iced_x86::Register;

use crate::encode::{Encoder, Suffixes};
use crate::layout::{Branch, Layout};
use crate::operand::{Memory, Operand};
use crate::register::{AX, General, R10, R11, Reg};

/// Up to this many words are copied without a loop.
const UNROLLED_WORDS: i64 = 8;

pub struct Writer<'a> {
    pub encoder: &'a mut Encoder,
    pub layout: Layout,
}

#[derive(Default)]
pub struct Shuffle {
    /// Each is `(from, to, size)`. `from` may be an address.
    pub scalars: Vec<(Operand, Operand, u32)>,
    /// Each is `(pointer to the source, to, size)`. Copying them changes `AX`, `R10` and `R11`.
    pub blocks: Vec<(Operand, Memory, u64)>,
}

impl Writer<'_> {
    pub fn emit(&mut self, name: &str, operands: &[Operand]) {
        let encoded = self.encoder.encode(Symbol::new(name), Suffixes::default(), operands);
        self.layout.instruction(encoded.expect("generated instructions are valid"));
    }

    /// At most one side is in memory.
    fn transfer(&mut self, from: Operand, to: Operand, size: u32) {
        let float = [from, to].iter().any(|operand| matches!(operand, Operand::Register(Reg::Exact(_))));
        let name = match (from, to, size) {
            (Operand::Address(place), ..) => return self.emit("LEAQ", &[place.into(), to]),
            (Operand::Register(_), Operand::Register(_), _) if float => "MOVAPS",
            (_, _, 4) if float => "MOVSS",
            _ if float => "MOVSD",
            (Operand::Register(_), Operand::Register(_), _) | (_, _, 8) => "MOVQ",
            (_, _, 4) => "MOVL",
            (Operand::Memory(_), _, 2) => "MOVWLZX",
            (Operand::Memory(_), _, _) => "MOVBLZX",
            (_, _, 2) => "MOVW",
            _ => "MOVB",
        };
        self.emit(name, &[from, to]);
    }

    fn transfer_through(&mut self, scratch: General, from: Operand, to: Operand, size: u32) {
        self.transfer(from, scratch.into(), size);
        self.transfer(scratch.into(), to, size);
    }

    fn copy_block(&mut self, pointer: Operand, to: Memory, size: i64) {
        self.transfer(pointer, R10.into(), 8);
        let from = Memory::at(R10, 0);
        let mut done = 0;
        if size / 8 > UNROLLED_WORDS {
            done = size / 8 * 8;
            let indexed = |memory| Memory { index: Some((Register::R11, 1)), ..memory }.plus(-8).into();
            let again = self.layout.label();
            self.emit("MOVL", &[Operand::Immediate(done), R11.into()]);
            self.layout.bind(again);
            self.transfer_through(AX, indexed(from), indexed(to), 8);
            self.emit("SUBQ", &[Operand::Immediate(8), R11.into()]);
            self.layout.branch(Branch::NOT_EQUAL, again);
        }
        while done < size {
            let step = 1 << (size - done).min(8).ilog2();
            self.transfer_through(AX, from.plus(done).into(), to.plus(done).into(), step);
            done += i64::from(step);
        }
    }

    /// `scratch` must not be the source of a move to another register, nor the base of an address.
    pub fn shuffle(&mut self, shuffle: Shuffle, scratch: General) {
        let is_register = |operand: &Operand| matches!(operand, Operand::Register(_));
        let group = |from_register, to_register| {
            let moves = shuffle.scalars.iter().copied();
            moves.filter(move |(from, to, _)| {
                from != to && (is_register(from), is_register(to)) == (from_register, to_register)
            })
        };
        group(true, false).for_each(|(from, to, size)| self.transfer(from, to, size));
        group(false, false).for_each(|(from, to, size)| self.transfer_through(scratch, from, to, size));
        shuffle.blocks.iter().for_each(|&(pointer, to, size)| self.copy_block(pointer, to, size as i64));
        self.permute(group(true, true).map(|(from, to, _)| (from, to)).collect());
        group(false, true).for_each(|(from, to, size)| self.transfer(from, to, size));
    }

    /// Both conventions hand out vector registers in one order, so only integer registers can form a cycle.
    fn permute(&mut self, mut moves: Vec<(Operand, Operand)>) {
        while !moves.is_empty() {
            let free = moves.iter().position(|(_, to)| moves.iter().all(|(from, _)| from != to));
            let (from, to) = moves.remove(free.unwrap_or(0));
            if free.is_some() {
                self.transfer(from, to, 8);
            } else {
                self.emit("XCHGQ", &[from, to]);
                moves.iter_mut().filter(|(source, _)| *source == to).for_each(|(source, _)| *source = from);
                moves.retain(|(from, to)| from != to);
            }
        }
    }
}
