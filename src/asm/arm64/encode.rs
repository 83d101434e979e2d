//! Encodes one of Go's instructions. Where no machine instruction holds its operands, it becomes several, as with gc.

use gantry_base::Symbol;
use gantry_object::RelocKind;

use super::branch::{Branch, Layout};
use super::field::{D, N, place, truncated};
use super::operand::Operand::{self, Address, General, Immediate};
use super::operand::{Memory, SP, UXTX, ZR};
use super::{constant, memory, table};
use crate::Fallible;
use crate::layout::Label;

/// What a load or store does to its base register.
#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    None,
    /// `.W`
    Before,
    /// `.P`
    After,
}

/// What the expansions of one function share.
pub struct Scratch {
    /// The register that they may change.
    pub register: u8,
    pub is_used: bool,
    /// The literals that follow the code, each with its size in bytes.
    pool: Vec<(i64, usize, Label)>,
}

impl Scratch {
    pub fn new(register: u8) -> Scratch {
        Scratch { register, is_used: false, pool: Vec::new() }
    }

    pub fn has_pool(&self) -> bool {
        !self.pool.is_empty()
    }

    pub fn write_pool(&mut self, layout: &mut Layout) {
        for (value, size, label) in self.pool.drain(..) {
            layout.bind(label);
            layout.bytes(&value.to_le_bytes()[..size]);
        }
    }
}

/// Its methods return `None` for operands that cannot be encoded, perhaps after writing part of the code.
pub struct Encoder<'a> {
    pub layout: &'a mut Layout,
    pub scratch: &'a mut Scratch,
}

impl Encoder<'_> {
    /// Takes the operands in Go's order.
    pub fn encode(&mut self, name: &str, update: Update, operands: &[Operand]) -> Fallible<()> {
        let is_encoded = update == Update::None && self.compute(name, operands).is_some()
            || self.access(name, update, operands).is_some();
        match is_encoded {
            true => Ok(()),
            false if table::is_known(name) || memory::is_known(name) || division(name).is_some() => {
                Err(format!("invalid instruction: {name} does not take these operands"))
            }
            false => Err(format!("unrecognized instruction \"{name}\"")),
        }
    }

    /// For generated code.
    pub fn emit_updating(&mut self, name: &str, update: Update, operands: &[Operand]) {
        self.encode(name, update, operands).expect("generated instructions are valid");
    }

    pub fn emit(&mut self, name: &str, operands: &[Operand]) {
        self.emit_updating(name, Update::None, operands);
    }

    /// Writes exactly one machine instruction.
    pub fn single(&mut self, name: &str, operands: &[Operand]) -> Option<()> {
        table::encode(name, operands).map(|word| self.layout.word(word))
    }

    /// The scratch register, unless it is one of those that are still to be read.
    pub fn temporary(&mut self, live: &[u8]) -> Option<u8> {
        self.scratch.is_used = true;
        (!live.contains(&self.scratch.register)).then_some(self.scratch.register)
    }

    fn compute(&mut self, name: &str, operands: &[Operand]) -> Option<()> {
        if self.single(name, operands).is_some() {
            return Some(());
        }
        match (name, operands) {
            ("MOVD", &[Immediate(value), General(to)]) => self.constant(value, 64, to),
            ("MOVW", &[Immediate(value), General(to)]) => self.constant(value, 32, to),
            ("MOVD", &[Address(memory), General(to)]) => self.address(memory, to),
            (_, &[Immediate(value), General(from), General(_)] | &[Immediate(value), General(from)]) => {
                self.with_constant(name, value, from, operands)
            }
            (_, &[General(by), General(from), General(to)]) => self.remainder(name, by, from, to),
            (_, &[General(by), General(to)]) => self.remainder(name, by, to, to),
            _ => None,
        }
    }

    fn constant(&mut self, value: i64, bits: u32, to: u8) -> Option<()> {
        constant::load(truncated(value, bits), bits, to)?.into_iter().for_each(|word| self.layout.word(word));
        Some(())
    }

    /// `operands` start with the constant, and `from` is the other source.
    fn with_constant(&mut self, name: &str, value: i64, from: u8, operands: &[Operand]) -> Option<()> {
        let bits = table::constant_width(name)?;
        let (to, seen) = (*operands.last()?, truncated(value, bits));
        let takes_one_move = constant::load(seen, bits, self.scratch.register)?.len() == 1;
        let is_plain_sum = matches!(name, "ADD" | "ADDW" | "SUB" | "SUBW") && from != ZR && to != General(ZR);
        if is_plain_sum && seen < 1 << 24 && !takes_one_move {
            self.single(name, &[Immediate(value & 0xfff), General(from), to])?;
            return self.single(name, &[Immediate(value & 0xff_f000), to]);
        }
        let temporary = self.temporary(&[from])?;
        self.constant(value, bits, temporary)?;
        self.single(name, &[&[General(temporary)], &operands[1..]].concat())
    }

    fn remainder(&mut self, name: &str, by: u8, from: u8, to: u8) -> Option<()> {
        let (divide, subtract) = division(name)?;
        let quotient = General(self.temporary(&[by, from])?);
        self.single(divide, &[General(by), General(from), quotient])?;
        self.single(subtract, &[General(by), General(from), quotient, General(to)])
    }

    /// One `ADD` or `SUB`.
    pub fn add(&mut self, offset: i64, from: u8, to: u8) -> Option<()> {
        self.single(
            if offset < 0 { "SUB" } else { "ADD" },
            &[Immediate(offset.checked_abs()?), General(from), General(to)],
        )
    }

    pub fn page(&mut self, symbol: Symbol, offset: i64, to: u8) {
        self.layout.relocated(0x9000_0000 | place(to, D), RelocKind::Page21, symbol, offset);
    }

    pub fn address(&mut self, memory: Memory, to: u8) -> Option<()> {
        match memory {
            Memory::Global(symbol, offset) if to < SP => {
                self.page(symbol, offset, to);
                self.layout.relocated(0x9100_0000 | place(to, N | D), RelocKind::InPage1, symbol, offset);
                Some(())
            }
            Memory::Global(..) => None,
            Memory::Based(base, offset) if self.add(offset, base, to).is_some() => Some(()),
            Memory::Based(base, offset @ 0..0x100_0000) => {
                self.add(offset & 0xff_f000, base, to)?;
                self.add(offset & 0xfff, to, to)
            }
            Memory::Based(base, offset) => {
                let temporary = self.temporary(&[base])?;
                self.literal(offset, 8, temporary);
                self.add_register(temporary, base, to)
            }
        }
    }

    /// In the form that `RSP` needs.
    pub fn add_register(&mut self, register: u8, from: u8, to: u8) -> Option<()> {
        self.single("ADD", &[Operand::Extended { register, extension: UXTX, amount: 0 }, General(from), General(to)])
    }

    /// Loads `value` from the pool, where a new entry takes `size` bytes if that is enough.
    pub fn literal(&mut self, value: i64, size: usize, to: u8) {
        let pool = &mut self.scratch.pool;
        let index = pool.iter().position(|entry| entry.0 == value).unwrap_or_else(|| {
            pool.push((value, if u32::try_from(value).is_ok() { size } else { 8 }, self.layout.label()));
            pool.len() - 1
        });
        let (_, size, label) = pool[index];
        self.layout.branch(Branch::Literal(0x1800_0000 | u32::from(size == 8) << 30 | place(to, D), value), label);
    }
}

/// The two instructions of a remainder.
fn division(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "REM" => ("SDIV", "MSUB"),
        "REMW" => ("SDIVW", "MSUBW"),
        "UREM" => ("UDIV", "MSUB"),
        "UREMW" => ("UDIVW", "MSUBW"),
        _ => return None,
    })
}
