//! The operands of instructions, and their syntax.

use gantry_base::Symbol;
use gantry_contract::arm64::{LINK, MACHINE};
use smallvec::SmallVec;

use crate::Fallible;
use crate::cursor::Cursor;
use crate::name::{Location, Locator};
use crate::register::{Register, RegisterSet};
use crate::token::Token;

pub const CONTEXT: u8 = 26;
/// Where gc keeps the current goroutine.
pub const G: u8 = 28;
pub const FP: u8 = MACHINE.frame_pointer.encoding;
pub const LR: u8 = LINK.encoding;
pub const SP: u8 = MACHINE.stack_pointer.encoding;
/// Its low five bits are those of `SP`. The instruction tells which is meant.
pub const ZR: u8 = 63;

/// In the order of their encodings.
const EXTENSIONS: [&str; 8] = ["UXTB", "UXTH", "UXTW", "UXTX", "SXTB", "SXTH", "SXTW", "SXTX"];
pub const UXTW: u32 = 2;
pub const UXTX: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shift {
    Left,
    Right,
    Arithmetic,
    Rotate,
}

/// How a vector register is divided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrangement {
    /// The logarithm of the bytes of a lane.
    pub size: u32,
    /// All 128 bits, not the low half.
    pub full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    General(u8),
    /// `F1`, or `V1` with no arrangement.
    Scalar(u8),
    Vector(u8, Arrangement),
    Lane {
        register: u8,
        size: u32,
        index: u32,
    },
    /// Consecutive vector registers. `V0` follows `V31`.
    List {
        first: u8,
        count: u32,
        arrangement: Arrangement,
    },
    Pair(Register, Register),
    Shifted(u8, Shift, u32),
    Extended {
        register: u8,
        extension: u32,
        amount: u32,
    },
    Immediate(i64),
    Float(f64),
    Memory(Memory),
    /// `$` before a memory operand.
    Address(Memory),
    Indexed {
        base: u8,
        index: u8,
        extension: u32,
        amount: u32,
    },
    /// A label, a condition, a system register or the like.
    Name(Symbol),
    /// `n(PC)`, counted in instructions.
    Relative(i64),
}

pub type Operands = SmallVec<[Operand; 4]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    Based(u8, i64),
    Global(Symbol, i64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        match register {
            Register::Integer(number) => Operand::General(number),
            Register::Float(number) => Operand::Scalar(number),
        }
    }
}

impl Operand {
    pub fn at(base: u8, offset: i64) -> Operand {
        Operand::Memory(Memory::Based(base, offset))
    }

    pub fn registers(self) -> RegisterSet {
        use Register::{Float, Integer};
        let mut set = RegisterSet::default();
        match self {
            Operand::General(register)
            | Operand::Shifted(register, ..)
            | Operand::Extended { register, .. }
            | Operand::Memory(Memory::Based(register, _))
            | Operand::Address(Memory::Based(register, _)) => set.insert(Integer(register)),
            Operand::Scalar(register) | Operand::Vector(register, _) | Operand::Lane { register, .. } => {
                set.insert(Float(register))
            }
            Operand::List { first, count, .. } => {
                (first..first + count as u8).for_each(|number| set.insert(Float(number % 32)))
            }
            Operand::Pair(one, other) => [one, other].into_iter().for_each(|register| set.insert(register)),
            Operand::Indexed { base, index, .. } => {
                [base, index].into_iter().for_each(|number| set.insert(Integer(number)))
            }
            _ => {}
        }
        set
    }
}

fn numbered(family: &str, number: i64) -> Option<Register> {
    match (family, number) {
        // R18 belongs to the platform, and R28 is called g.
        ("R", 0..=17 | 19..=27 | 29..=30) => Some(Register::Integer(number as u8)),
        ("F" | "V", 0..32) => Some(Register::Float(number as u8)),
        _ => None,
    }
}

fn register_named(name: &str) -> Option<Register> {
    Some(Register::Integer(match name {
        "R18_PLATFORM" => 18,
        "g" => G,
        "LR" => LR,
        "RSP" => SP,
        "ZR" => ZR,
        _ => {
            let (family, digits) = name.split_at_checked(1)?;
            let has_leading_zero = digits.len() > 1 && digits.starts_with('0');
            return if has_leading_zero { None } else { numbered(family, digits.parse().ok()?) };
        }
    }))
}

fn arrangement_named(name: &str) -> Option<Arrangement> {
    const NAMES: [&str; 10] = ["B8", "B16", "H4", "H8", "S2", "S4", "D1", "D2", "", "Q1"];
    let index = NAMES.iter().position(|&known| known == name)? as u32;
    Some(Arrangement { size: index / 2, full: index % 2 == 1 })
}

pub struct OperandParser<'a> {
    pub cursor: Cursor<'a>,
    pub locator: Locator<'a>,
}

impl OperandParser<'_> {
    /// Reads the rest of the statement.
    pub fn operands(mut self) -> Fallible<Operands> {
        let mut operands = Operands::new();
        while !self.cursor.rest.is_empty() {
            operands.push(self.operand()?);
            if !self.cursor.eat(',') {
                self.cursor.expect_end()?;
            }
        }
        Ok(operands)
    }

    fn operand(&mut self) -> Fallible<Operand> {
        if self.cursor.eat('[') {
            return self.list();
        }
        if !self.cursor.eat('$') {
            return self.location();
        }
        if let Some(value) = self.cursor.float() {
            return Ok(Operand::Float(value));
        }
        let mut constant = self.cursor;
        if let Ok(value) = constant.expression()
            && !constant.at('(')
        {
            self.cursor = constant;
            return Ok(Operand::Immediate(value));
        }
        match self.location()? {
            Operand::Memory(memory) => Ok(Operand::Address(memory)),
            Operand::Name(name) => Err(format!("illegal or missing addressing mode for symbol {name}")),
            _ => Err("expected a constant or an address after '$'".into()),
        }
    }

    /// Reads `R1` or `R(1)`, if that comes next.
    fn register(&mut self) -> Option<Register> {
        let (register, length) = match *self.cursor.rest {
            [Token::Name(family), Token::Mark('('), Token::Integer(number), Token::Mark(')'), ..] => {
                (numbered(&family, number)?, 4)
            }
            [Token::Name(name), ..] => (register_named(&name)?, 1),
            _ => return None,
        };
        self.cursor.advance(length);
        Some(register)
    }

    fn expect_register(&mut self) -> Fallible<Register> {
        self.register().map_or_else(|| self.cursor.unexpected("register"), Ok)
    }

    fn amount(&mut self) -> Fallible<u32> {
        match self.cursor.expression()? {
            amount @ 0..64 => Ok(amount as u32),
            amount => Err(format!("shift count {amount} is out of range")),
        }
    }

    /// Reads the shift or extension that may follow an integer register.
    fn general(&mut self, register: u8) -> Fallible<Operand> {
        if self.cursor.eat('.') {
            let name = self.cursor.name()?;
            let extension = EXTENSIONS.iter().position(|&known| name == known);
            let extension = extension.ok_or_else(|| format!("unknown register extension {name}"))? as u32;
            let is_shifted = self.cursor.rest.first() == Some(&Token::ShiftLeft);
            self.cursor.advance(is_shifted.into());
            return Ok(Operand::Extended { register, extension, amount: if is_shifted { self.amount()? } else { 0 } });
        }
        let (shift, length) = match self.cursor.rest {
            [Token::ShiftLeft, ..] => (Shift::Left, 1),
            [Token::ShiftRight, ..] => (Shift::Right, 1),
            [Token::Mark('-'), Token::Mark('>'), ..] => (Shift::Arithmetic, 2),
            [Token::Mark('@'), Token::Mark('>'), ..] => (Shift::Rotate, 2),
            _ => return Ok(Operand::General(register)),
        };
        self.cursor.advance(length);
        Ok(Operand::Shifted(register, shift, self.amount()?))
    }

    /// Reads the arrangement or lane that may follow a vector register.
    fn vector(&mut self, register: u8) -> Fallible<Operand> {
        if !self.cursor.eat('.') {
            return Ok(Operand::Scalar(register));
        }
        let name = self.cursor.name()?;
        let Some(size) = ["B", "H", "S", "D"].iter().position(|&known| name == known) else {
            let arrangement = arrangement_named(&name).ok_or_else(|| format!("unknown arrangement {name}"))?;
            return Ok(Operand::Vector(register, arrangement));
        };
        self.cursor.expect('[')?;
        let index = self.cursor.expression()?;
        self.cursor.expect(']')?;
        if !(0..16 >> size).contains(&index) {
            return Err(format!("lane {index} is out of range"));
        }
        Ok(Operand::Lane { register, size: size as u32, index: index as u32 })
    }

    fn modified(&mut self, register: Register) -> Fallible<Operand> {
        match register {
            Register::Integer(number) => self.general(number),
            Register::Float(number) => self.vector(number),
        }
    }

    /// Reads the rest of `[V1.B16, V2.B16]`.
    fn list(&mut self) -> Fallible<Operand> {
        let mut members = Vec::new();
        while members.is_empty() || self.cursor.eat(',') {
            let register = self.expect_register()?;
            members.push(self.modified(register)?);
        }
        self.cursor.expect(']')?;
        if let Operand::Vector(first, arrangement) = members[0]
            && members.len() <= 4
            && (first..).zip(&members).all(|(number, &member)| member == Operand::Vector(number % 32, arrangement))
        {
            return Ok(Operand::List { first, count: members.len() as u32, arrangement });
        }
        Err("a list must hold up to four consecutive vector registers of one arrangement".into())
    }

    fn location(&mut self) -> Fallible<Operand> {
        if let Some(register) = self.register() {
            return self.modified(register);
        }
        let offset = match *self.cursor.rest {
            [Token::Name(name)] | [Token::Name(name), Token::Mark(','), ..] => {
                self.cursor.advance(1);
                return Ok(Operand::Name(name));
            }
            [Token::Name(_), ..] => {
                return Ok(Operand::Memory(match self.locator.parse(&mut self.cursor)? {
                    Location::Global(symbol, offset) => Memory::Global(symbol, offset),
                    Location::Stack(offset) => Memory::Based(SP, offset),
                }));
            }
            [Token::Mark('('), Token::Name(_), ..] => 0,
            _ => self.cursor.expression()?,
        };
        self.cursor.expect('(')?;
        let Some(first) = self.register() else {
            let base = self.cursor.name()?;
            self.cursor.expect(')')?;
            return match base.as_str() {
                "PC" => Ok(Operand::Relative(offset)),
                "FP" | "SB" | "SP" => Err(format!("cannot reference {base} without a symbol")),
                _ => Err(format!("expected base register, found {base}")),
            };
        };
        if offset == 0 && self.cursor.eat(',') {
            let second = self.expect_register()?;
            return self.cursor.expect(')').map(|()| Operand::Pair(first, second));
        }
        self.cursor.expect(')')?;
        match first {
            Register::Integer(base @ ..=SP) if offset == 0 && self.cursor.eat('(') => self.index(base),
            Register::Integer(base @ ..=SP) => Ok(Operand::at(base, offset)),
            _ => Err("expected base register".into()),
        }
    }

    /// Reads the rest of `(R1)(R2<<3)`.
    fn index(&mut self, base: u8) -> Fallible<Operand> {
        let register = self.expect_register()?;
        let (index, extension, amount) = match self.modified(register)? {
            Operand::General(index @ (..SP | ZR)) => (index, UXTX, 0),
            Operand::Shifted(index @ (..SP | ZR), Shift::Left, amount) => (index, UXTX, amount),
            Operand::Extended { register: index @ (..SP | ZR), extension, amount } => (index, extension, amount),
            _ => return Err("expected index register".into()),
        };
        if self.cursor.eat('*') && self.cursor.operand()? != 1 {
            return Err("an index is scaled by a shift".into());
        }
        self.cursor.expect(')').map(|()| Operand::Indexed { base, index, extension, amount })
    }
}
