//! Valid DWARF that describes nothing, to take the exact place of what a later link removes.

use gimli::constants::DW_LNS_advance_pc;

use crate::abbreviations::Abbreviation;
use crate::buffer::Buffer;
use crate::lines::Lines;
use crate::{Section, frames};

/// What the bytes described.
#[derive(Clone, Copy)]
pub enum Extent {
    /// They are whole units.
    Package,
    /// They lie within a unit.
    Atom,
}

/// No description is shorter than the least that this must write in its place.
pub fn blank(section: Section, extent: Extent, length: u32) -> Vec<u8> {
    let (mut out, length) = (Buffer::default(), length as usize);
    match (section, extent) {
        _ if length == 0 => {}
        (Section::Info, Extent::Package) => {
            let unit = out.begin_unit(Abbreviation::BlankUnit);
            fill_block(out.string(""), length).end_length(unit);
        }
        (Section::Info, Extent::Atom) => _ = fill_block(out.entry(Abbreviation::Blank), length),
        (Section::Line, Extent::Package) => {
            Lines::default().write(&mut out);
            let program = idle_program(length - out.len());
            out.clear();
            Lines::with_program(program).write(&mut out);
        }
        (Section::Line, Extent::Atom) => out = idle_program(length),
        // A common entry that no function uses. Its zeros are `DW_CFA_nop`.
        (Section::Frame, _) => {
            let entry = frames::begin_common_entry(&mut out, 0);
            out.pad_to(length).end_length(entry);
        }
        // Zeros are empty lists.
        (Section::Ranges | Section::Loc | Section::Abbrev, _) => _ = out.pad_to(length),
    }
    out.into_bytes()
}

/// Writes a block that ends where the buffer has this length.
fn fill_block(out: &mut Buffer, length: usize) -> &mut Buffer {
    let block = out.begin_length();
    out.pad_to(length).end_length(block);
    out
}

/// Instructions of a line program that advance by nothing.
fn idle_program(length: usize) -> Buffer {
    let mut out = Buffer::default();
    if length % 2 == 1 {
        // The same operand in two bytes.
        out.raw(&[DW_LNS_advance_pc.0, 0x80, 0]);
    }
    out.raw(&[DW_LNS_advance_pc.0, 0].repeat((length - out.len()) / 2));
    out
}
