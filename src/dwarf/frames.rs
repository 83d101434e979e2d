//! What the call frame information of all processors shares.

use gantry_contract::symbol::MORE_STACK;
use gantry_contract::{Architecture, Target};
use gantry_object::frame_layout::FrameLayout;
use gimli::constants::*;

use crate::PlacedFunction;
use crate::buffer::Buffer;

pub const ADDRESS_SIZE: u8 = gantry_contract::WORD as u8;
pub const WORD: u32 = ADDRESS_SIZE as u32;

pub struct Processor {
    pub write_common_entry: fn(&mut Buffer),
    pub write_frame_entry: fn(&PlacedFunction<'_>, Option<&FrameLayout>, &mut Buffer),
}

impl Processor {
    pub fn of(target: Target) -> &'static Processor {
        match target.architecture {
            Architecture::Amd64 => &crate::x86::PROCESSOR,
        }
    }
}

/// Writes a common entry up to its rules, and gives the place of its length.
pub fn begin_common_entry(out: &mut Buffer, return_address: u8) -> usize {
    let length = out.begin_length();
    let (id, version, code_factor, data_factor) = (u32::MAX, 1, 1, -(WORD as i32));
    out.u32(id).u8(version).string("").u8(code_factor).signed(data_factor).u8(return_address);
    length
}

pub fn end_entry(out: &mut Buffer, length: usize) {
    while !(out.len() - length).is_multiple_of(ADDRESS_SIZE.into()) {
        out.u8(DW_CFA_nop.0);
    }
    out.end_length(length);
}

/// Whether it is the slow path of every prologue.
pub fn is_stack_check(function: &PlacedFunction<'_>) -> bool {
    function.object.name_bytes(function.tables.header.name).starts_with(MORE_STACK.as_bytes())
}

pub struct Rules<'a> {
    pub out: &'a mut Buffer,
    pub offset: u32,
}

impl Rules<'_> {
    /// The rules that are written next hold from this offset on.
    pub fn from(&mut self, offset: u32) -> &mut Buffer {
        match offset - std::mem::replace(&mut self.offset, offset) {
            0 => self.out,
            delta @ ..64 => self.out.u8(DW_CFA_advance_loc.0 | delta as u8),
            delta => self.out.u8(DW_CFA_advance_loc4.0).u32(delta),
        }
    }
}
