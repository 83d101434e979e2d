//! Location expressions.

use gantry_object::NameKey;
use gantry_object::variables::{Base, Location, Place};
use gimli::constants::*;

use crate::Addresses;
use crate::buffer::Buffer;

#[derive(Default)]
pub struct Expression {
    pub bytes: Buffer,
    /// Each place that has a symbol's address in eight bytes, with the symbol and the addend.
    pub symbols: Vec<(u32, NameKey, i32)>,
}

impl Expression {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.symbols.clear();
    }

    /// Gives nothing, and leaves it unfit for use, if the location is that of a symbol which the program lacks.
    pub fn write(&mut self, location: &Location, size: u64, addresses: &Addresses<'_>) -> Option<()> {
        match location {
            Location::Memory(address) => _ = self.push(*address, addresses)?,
            Location::Indirect(address) => _ = self.push(*address, addresses)?.u8(DW_OP_deref.0),
            Location::Parts(parts) => {
                let mut end = 0;
                for part in parts {
                    if part.offset > end {
                        self.bytes.u8(DW_OP_piece.0).unsigned(part.offset - end);
                    }
                    let out = match (part.place.base, part.place.addend) {
                        (Base::Register(register), 0) => self.bytes.u8(DW_OP_regx.0).unsigned(register),
                        (Base::Spilled(offset), 0) => self.bytes.u8(DW_OP_fbreg.0).signed(offset),
                        _ => self.push(part.place, addresses)?.u8(DW_OP_stack_value.0),
                    };
                    out.u8(DW_OP_piece.0).unsigned(part.size);
                    end = part.offset + u32::from(part.size);
                }
                if size > end.into() {
                    self.bytes.u8(DW_OP_piece.0).unsigned(size - u64::from(end));
                }
            }
        }
        Some(())
    }

    /// Writes what leaves the scalar on the expression stack.
    fn push(&mut self, Place { base, addend }: Place, addresses: &Addresses<'_>) -> Option<&mut Buffer> {
        let out = &mut self.bytes;
        let constant = |bits: u64| bits.wrapping_add_signed(addend.into());
        Some(match base {
            Base::Const(bits) => out.u8(DW_OP_constu.0).unsigned(constant(bits)),
            Base::Address(symbol) => {
                let symbol = NameKey::of(&symbol);
                self.symbols.push((out.u8(DW_OP_const8u.0).len() as u32, symbol, addend));
                out.u64(constant(addresses(symbol)?))
            }
            Base::Register(register) => out.u8(DW_OP_bregx.0).unsigned(register).signed(addend),
            Base::Frame => out.u8(DW_OP_fbreg.0).signed(addend),
            Base::Spilled(offset) => {
                out.u8(DW_OP_fbreg.0).signed(offset);
                out.raw(&[DW_OP_deref.0, DW_OP_consts.0]).signed(addend).u8(DW_OP_plus.0)
            }
            Base::Value(_) | Base::Slot(_) => return None,
        })
    }
}
