//! Registers, by Go's names.

use iced_x86::Register;

use crate::register::{self, RegisterSet};

/// An integer register by its hardware number. The instruction gives it its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct General(pub u8);

pub const AX: General = General(0);
pub const CX: General = General(1);
pub const DX: General = General(2);
pub const BX: General = General(3);
pub const SP: General = General(4);
pub const BP: General = General(5);
pub const SI: General = General(6);
pub const DI: General = General(7);
pub const R8: General = General(8);
pub const R9: General = General(9);
pub const R10: General = General(10);
pub const R11: General = General(11);
pub const R14: General = General(14);

impl General {
    pub fn with_bits(self, bits: u32) -> Register {
        let number = u32::from(self.0);
        match bits {
            8 if number < 4 => Register::AL + number,
            8 => Register::SPL + (number - 4),
            16 => Register::AX + number,
            32 => Register::EAX + number,
            _ => Register::RAX + number,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reg {
    General(General),
    /// A register whose name tells its width.
    Exact(Register),
}

impl Reg {
    pub fn vector(number: u32) -> Reg {
        Reg::Exact(Register::XMM0 + number)
    }

    pub fn named(name: &str) -> Option<Reg> {
        const WORDS: [&str; 8] = ["AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI"];
        const BYTES: [&str; 12] = ["AL", "CL", "DL", "BL", "AH", "CH", "DH", "BH", "SPB", "BPB", "SIB", "DIB"];
        const SEGMENTS: [&str; 6] = ["ES", "CS", "SS", "DS", "FS", "GS"];
        let Some(digits) = name.find(|c: char| c.is_ascii_digit()) else {
            let find = |names: &[&str]| names.iter().position(|&known| known == name).map(|index| index as u32);
            return (find(&WORDS).map(|number| Reg::General(General(number as u8))))
                .or_else(|| find(&BYTES).map(|number| Reg::Exact(Register::AL + number)))
                .or_else(|| find(&SEGMENTS).map(|number| Reg::Exact(Register::ES + number)))
                .or_else(|| (name == "g").then_some(Reg::General(R14)));
        };
        let (family, digits) = name.split_at(digits);
        if let ("R", Some(digits)) = (family, digits.strip_suffix('B')) {
            return digits.parse().ok().filter(|n| (8..16).contains(n)).map(|n| Reg::Exact(General(n).with_bits(8)));
        }
        let number: u8 = digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))?;
        let first = match (family, number) {
            ("R", 8..16) => return Some(Reg::General(General(number))),
            ("X", ..32) => Register::XMM0,
            ("Y", ..32) => Register::YMM0,
            ("Z", ..32) => Register::ZMM0,
            ("K", ..8) => Register::K0,
            ("M", ..8) => Register::MM0,
            ("F", ..8) => Register::ST0,
            ("CR", ..16) => Register::CR0,
            ("DR", ..8) => Register::DR0,
            _ => return None,
        };
        Some(Reg::Exact(first + u32::from(number)))
    }
}

impl From<Reg> for RegisterSet {
    fn from(register: Reg) -> Self {
        use register::Register::{Float, Integer};
        match register {
            Reg::General(General(number)) => Integer(number).into(),
            Reg::Exact(register) if register.is_gpr() => Integer(register.full_register().number() as u8).into(),
            Reg::Exact(register) if register.is_vector_register() => Float(register.number() as u8).into(),
            Reg::Exact(_) => RegisterSet::default(),
        }
    }
}
