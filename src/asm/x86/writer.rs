//! Writes generated code.

use gantry_base::Symbol;

use super::branch::{Branch, Layout};
use super::encode::{Encoder, Suffixes};
use super::operand::{Memory, Operand};
use super::register::{AX, General, R10, R11, Reg};
use crate::register::Register;
use crate::shuffle::{Address, Mover, Place, UNROLLED_WORDS};

pub struct Writer<'a> {
    pub encoder: &'a mut Encoder,
    pub layout: Layout,
}

impl Writer<'_> {
    pub fn emit(&mut self, name: &str, operands: &[Operand]) {
        let encoded = self.encoder.encode(Symbol::new(name), Suffixes::default(), operands);
        self.layout.instruction(encoded.expect("generated instructions are valid"));
    }
}

pub fn at(base: General, offset: i64) -> Address {
    Address { base: base.0, offset }
}

impl From<Address> for Memory {
    fn from(address: Address) -> Self {
        Memory::at(General(address.base), address.offset)
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        match place {
            Place::Register(Register::Integer(number)) => General(number).into(),
            Place::Register(Register::Float(number)) => Operand::Register(Reg::vector(number.into())),
            Place::Memory(address) => Operand::Memory(address.into()),
            Place::Pointer(address) => Operand::Address(address.into()),
        }
    }
}

impl Mover for Writer<'_> {
    fn transfer(&mut self, from: Place, to: Place, size: u32) {
        let (from, to) = (Operand::from(from), Operand::from(to));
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

    fn exchange(&mut self, one: Place, other: Place) {
        self.emit("XCHGQ", &[one.into(), other.into()]);
    }

    /// Changes `AX`, `R10` and `R11`.
    fn copy_block(&mut self, pointer: Place, to: Address, size: i64) {
        self.transfer(pointer, Place::Register(Register::Integer(R10.0)), 8);
        let from = at(R10, 0);
        let mut done = 0;
        if size / 8 > UNROLLED_WORDS {
            done = size / 8 * 8;
            let indexed =
                |address: Address| Memory { index: Some((R11.with_bits(64), 1)), ..address.plus(-8).into() }.into();
            let again = self.layout.label();
            self.emit("MOVL", &[Operand::Immediate(done), R11.into()]);
            self.layout.bind(again);
            self.emit("MOVQ", &[indexed(from), AX.into()]);
            self.emit("MOVQ", &[AX.into(), indexed(to)]);
            self.emit("SUBQ", &[Operand::Immediate(8), R11.into()]);
            self.layout.branch(Branch::NOT_EQUAL, again);
        }
        self.copy_bytes(AX.0, from, to, done..size);
    }
}
