//! The operands of instructions, and their syntax.

use gantry_base::Symbol;
use iced_x86::Register;
use smallvec::SmallVec;

use super::register::{General, Reg, SP};
use crate::Fallible;
use crate::cursor::Cursor;
use crate::name::{Location, Locator};
use crate::token::Token;

/// Where `0(TLS)`, the current goroutine, is in the `FS` segment.
const TLS_OFFSET: i64 = -8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(Reg),
    Immediate(i64),
    Float(f64),
    Memory(Memory),
    /// `$` before a memory operand.
    Address(Memory),
    Label(Symbol),
    /// `n(PC)`, counted in instructions.
    Relative(i64),
}

pub type Operands = SmallVec<[Operand; 5]>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Memory {
    pub segment: Register,
    pub symbol: Option<Symbol>,
    pub base: Option<General>,
    pub index: Option<(Register, u32)>,
    pub offset: i64,
}

impl Memory {
    pub fn at(base: General, offset: i64) -> Memory {
        Memory { base: Some(base), offset, ..Memory::default() }
    }

    pub fn global(symbol: Symbol) -> Memory {
        Memory { symbol: Some(symbol), ..Memory::default() }
    }

    pub fn thread(offset: i64) -> Memory {
        Memory { segment: Register::FS, offset, ..Memory::default() }
    }

    pub fn current_goroutine() -> Memory {
        Memory::thread(TLS_OFFSET)
    }

    pub fn plus(self, bytes: i64) -> Memory {
        Memory { offset: self.offset + bytes, ..self }
    }
}

impl From<General> for Operand {
    fn from(register: General) -> Self {
        Operand::Register(Reg::General(register))
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Operand::Memory(memory)
    }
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
            let operand = self.operand()?;
            // A double shift may give `from, to` as `to:from`.
            if self.cursor.eat(':') {
                operands.push(Operand::Register(self.register()?));
            }
            operands.push(operand);
            if !self.cursor.eat(',') {
                self.cursor.expect_end()?;
            }
        }
        Ok(operands)
    }

    fn register(&mut self) -> Fallible<Reg> {
        let name = self.cursor.name()?;
        Reg::named(&name).ok_or_else(|| format!("expected register, found {name}"))
    }

    fn operand(&mut self) -> Fallible<Operand> {
        if self.cursor.eat('$') {
            if let Some(value) = self.cursor.float() {
                return Ok(Operand::Float(value));
            }
            return match self.location()? {
                Operand::Memory(memory) if memory == Memory { offset: memory.offset, ..Memory::default() } => {
                    Ok(Operand::Immediate(memory.offset))
                }
                Operand::Memory(memory) => Ok(Operand::Address(memory)),
                Operand::Label(name) => Err(format!("illegal or missing addressing mode for symbol {name}")),
                _ => Err("expected a constant or an address after '$'".into()),
            };
        }
        if self.cursor.eat('[') {
            return self.register_range();
        }
        self.location()
    }

    /// Reads the rest of `[Z0-Z3]`, which is encoded as its first register.
    fn register_range(&mut self) -> Fallible<Operand> {
        let first = self.register()?;
        self.cursor.expect('-')?;
        let last = self.register()?;
        self.cursor.expect(']')?;
        match (first, last) {
            (Reg::Exact(low), Reg::Exact(high)) if low as u32 + 3 == high as u32 => Ok(Operand::Register(first)),
            _ => Err("a register range must hold four registers".into()),
        }
    }

    fn location(&mut self) -> Fallible<Operand> {
        let mut memory = Memory::default();
        match *self.cursor.rest {
            [Token::Name(name), ..] if let Some(register) = Reg::named(&name) => {
                self.cursor.advance(1);
                return Ok(Operand::Register(register));
            }
            [Token::Name(name)] | [Token::Name(name), Token::Mark(','), ..] => {
                self.cursor.advance(1);
                return Ok(Operand::Label(name));
            }
            [Token::Name(_), ..] => memory = self.named_location()?,
            [Token::Mark('('), Token::Name(_), ..] => {}
            _ => memory.offset = self.cursor.expression()?,
        }
        if let [Token::Mark('('), Token::Name(base), Token::Mark(')'), ..] = *self.cursor.rest
            && memory.base.is_none()
            && memory.symbol.is_none()
        {
            self.cursor.advance(3);
            match (base.as_str(), Reg::named(&base)) {
                (_, Some(Reg::General(base))) => memory.base = Some(base),
                (_, Some(Reg::Exact(segment))) if segment.is_segment_register() => memory.segment = segment,
                ("PC", _) => return Ok(Operand::Relative(memory.offset)),
                ("TLS", _) => memory = Memory::thread(memory.offset.wrapping_add(TLS_OFFSET)),
                ("FP" | "SB", _) => return Err(format!("cannot reference {base} without a symbol")),
                _ => return Err(format!("expected base register, found {base}")),
            }
        }
        if self.cursor.eat('(') {
            self.index(&mut memory)?;
        }
        Ok(Operand::Memory(memory))
    }

    fn named_location(&mut self) -> Fallible<Memory> {
        Ok(match self.locator.parse(&mut self.cursor)? {
            Location::Global(symbol, offset) => Memory::global(symbol).plus(offset),
            Location::Stack(offset) => Memory::at(SP, offset),
        })
    }

    fn index(&mut self, memory: &mut Memory) -> Fallible<()> {
        let name = self.cursor.name()?;
        let scale = if self.cursor.eat('*') { self.cursor.operand()? } else { 1 };
        self.cursor.expect(')')?;
        if !matches!(scale, 1 | 2 | 4 | 8) {
            return Err(format!("bad scale: {scale}"));
        }
        match Reg::named(&name) {
            Some(Reg::General(index)) => memory.index = Some((index.with_bits(64), scale as u32)),
            Some(Reg::Exact(index)) if index.is_vector_register() => memory.index = Some((index, scale as u32)),
            // The base would come from `MOVQ TLS, base`, which a static executable does not need.
            None if name == "TLS" => *memory = Memory::thread(memory.offset.wrapping_add(TLS_OFFSET)),
            _ => return Err(format!("expected index register, found {name}")),
        }
        Ok(())
    }
}
