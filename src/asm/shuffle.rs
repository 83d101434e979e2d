//! Moves values between registers and memory as if all at once.

use crate::register::Register;

/// Up to this many words are copied without a loop.
pub const UNROLLED_WORDS: i64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    /// An integer register.
    pub base: u8,
    pub offset: i64,
}

impl Address {
    pub fn plus(self, bytes: i64) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Register(Register),
    Memory(Address),
    /// The address itself, as a source.
    Pointer(Address),
}

/// The instructions from which a shuffle is made.
pub trait Mover {
    /// At least one side is a register.
    fn transfer(&mut self, from: Place, to: Place, size: u32);
    /// Of two integer registers.
    fn exchange(&mut self, one: Place, other: Place);
    fn copy_block(&mut self, pointer: Place, to: Address, size: i64);

    fn transfer_through(&mut self, scratch: u8, from: Place, to: Place, size: u32) {
        let scratch = Place::Register(Register::Integer(scratch));
        self.transfer(from, scratch, size);
        self.transfer(scratch, to, size);
    }

    /// Copies the bytes of this range without a loop.
    fn copy_bytes(&mut self, scratch: u8, from: Address, to: Address, mut range: std::ops::Range<i64>) {
        while !range.is_empty() {
            let step = 1 << (range.end - range.start).min(8).ilog2();
            self.transfer_through(
                scratch,
                Place::Memory(from.plus(range.start)),
                Place::Memory(to.plus(range.start)),
                step,
            );
            range.start += i64::from(step);
        }
    }
}

#[derive(Default)]
pub struct Shuffle {
    /// Each is `(from, to, size)`.
    pub scalars: Vec<(Place, Place, u32)>,
    /// Each is `(pointer to the source, to, size)`.
    pub blocks: Vec<(Place, Address, u64)>,
}

impl Shuffle {
    /// `scratch` must not be the source of a move to another register, nor the base of an address.
    pub fn write(self, mover: &mut impl Mover, scratch: u8) {
        let is_register = |place: &Place| matches!(place, Place::Register(_));
        let group = |from_register, to_register| {
            let moves = self.scalars.iter().copied();
            moves.filter(move |(from, to, _)| {
                from != to && (is_register(from), is_register(to)) == (from_register, to_register)
            })
        };
        group(true, false).for_each(|(from, to, size)| mover.transfer(from, to, size));
        group(false, false).for_each(|(from, to, size)| mover.transfer_through(scratch, from, to, size));
        self.blocks.iter().for_each(|&(pointer, to, size)| mover.copy_block(pointer, to, size as i64));
        permute(mover, group(true, true).map(|(from, to, _)| (from, to)).collect());
        group(false, true).for_each(|(from, to, size)| mover.transfer(from, to, size));
    }
}

/// Both conventions hand out vector registers in one order, so only integer registers can form a cycle.
fn permute(mover: &mut impl Mover, mut moves: Vec<(Place, Place)>) {
    while !moves.is_empty() {
        let free = moves.iter().position(|(_, to)| moves.iter().all(|(from, _)| from != to));
        let (from, to) = moves.remove(free.unwrap_or(0));
        if free.is_some() {
            mover.transfer(from, to, 8);
        } else {
            mover.exchange(from, to);
            moves.iter_mut().filter(|(source, _)| *source == to).for_each(|(source, _)| *source = from);
            moves.retain(|(from, to)| from != to);
        }
    }
}
