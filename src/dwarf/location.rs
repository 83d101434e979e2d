//! Location expressions.

use gantry_object::NameKey;
use gantry_object::variables::{Base, Location, Place};
use gimli::constants::*;

use crate::Addresses;
use crate::buffer::Buffer;

/// Gives nothing, and leaves `out` unfit for use, if the location is that of a symbol which the program lacks.
pub fn write(location: &Location, size: u64, addresses: &Addresses<'_>, out: &mut Buffer) -> Option<()> {
    match location {
        Location::Memory(address) => push(*address, addresses, out)?,
        Location::Indirect(address) => {
            push(*address, addresses, out)?;
            out.u8(DW_OP_deref.0);
        }
        Location::Parts(parts) => {
            let mut end = 0;
            for part in parts {
                if part.offset > end {
                    out.u8(DW_OP_piece.0).unsigned(part.offset - end);
                }
                match (part.place.base, part.place.addend) {
                    (Base::Register(register), 0) => out.u8(DW_OP_regx.0).unsigned(register),
                    (Base::Spilled(offset), 0) => out.u8(DW_OP_fbreg.0).signed(offset),
                    _ => {
                        push(part.place, addresses, out)?;
                        out.u8(DW_OP_stack_value.0)
                    }
                };
                out.u8(DW_OP_piece.0).unsigned(part.size);
                end = part.offset + u32::from(part.size);
            }
            if size > end.into() {
                out.u8(DW_OP_piece.0).unsigned(size - u64::from(end));
            }
        }
    }
    Some(())
}

/// Writes what leaves the scalar on the expression stack.
fn push(Place { base, addend }: Place, addresses: &Addresses<'_>, out: &mut Buffer) -> Option<()> {
    let constant = |bits: u64| bits.wrapping_add_signed(addend.into());
    match base {
        Base::Const(bits) => out.u8(DW_OP_constu.0).unsigned(constant(bits)),
        Base::Address(symbol) => out.u8(DW_OP_constu.0).unsigned(constant(addresses(NameKey::of(&symbol))?)),
        Base::Register(register) => out.u8(DW_OP_bregx.0).unsigned(register).signed(addend),
        Base::Frame => out.u8(DW_OP_fbreg.0).signed(addend),
        Base::Spilled(offset) => {
            out.u8(DW_OP_fbreg.0).signed(offset).raw(&[DW_OP_deref.0, DW_OP_consts.0]).signed(addend).u8(DW_OP_plus.0)
        }
        Base::Value(_) | Base::Slot(_) => return None,
    };
    Some(())
}
