//! Call frame information, from the layout of each function's frame.

use gantry_contract::amd64::MACHINE;
use gantry_contract::symbol::{CROSSING, MORE_STACK, SIGNAL_HANDLER};
use gantry_object::frame_layout::{FrameLayout, LINK_BYTES};
use gimli::X86_64;
use gimli::constants::*;

use crate::PlacedFunction;
use crate::buffer::Buffer;

pub const ADDRESS_SIZE: u8 = gantry_contract::WORD as u8;
const WORD: u32 = ADDRESS_SIZE as u32;

const RBP: u8 = MACHINE.frame_pointer.dwarf;
const RSP: u8 = MACHINE.stack_pointer.dwarf;
const RETURN_ADDRESS: u8 = X86_64::RA.0 as u8;
const LAST_XMM: u8 = X86_64::XMM15.0 as u8;

/// `pop %rbp; push %r10; ret`
const LEAVE_CROSSING: [u8; 4] = [0x5d, 0x41, 0x52, 0xc3];

/// Writes a common entry up to its rules, and gives the place of its length.
pub fn begin_common_entry(out: &mut Buffer) -> usize {
    let length = out.begin_length();
    let (id, version, code_factor, data_factor) = (u32::MAX, 1, 1, -(WORD as i32));
    out.u32(id).u8(version).string("").u8(code_factor).signed(data_factor).u8(RETURN_ADDRESS);
    length
}

pub fn write_common_entry(out: &mut Buffer) {
    let length = begin_common_entry(out);
    out.raw(&[DW_CFA_def_cfa.0, RSP, WORD as u8, DW_CFA_offset.0 | RETURN_ADDRESS, 1]);
    // Otherwise a debugger would show, for a caller's dead variable, whatever the callee has in its register.
    let is_kept = |register: &u8| {
        [RBP, RSP, RETURN_ADDRESS].contains(register)
            || MACHINE.callee_saved.iter().any(|saved| saved.dwarf == *register)
    };
    for register in (0..=LAST_XMM).filter(|register| !is_kept(register)) {
        out.raw(&[DW_CFA_undefined.0, register]);
    }
    end_entry(out, length);
}

fn end_entry(out: &mut Buffer, length: usize) {
    while !(out.len() - length).is_multiple_of(ADDRESS_SIZE.into()) {
        out.u8(DW_CFA_nop.0);
    }
    out.end_length(length);
}

/// Whether it is the slow path of every prologue.
pub fn is_stack_check(function: &PlacedFunction<'_>) -> bool {
    function.object.name_bytes(function.tables.header.name).starts_with(MORE_STACK.as_bytes())
}

pub fn write_frame_entry(function: &PlacedFunction<'_>, out: &mut Buffer) {
    let name = function.object.name_bytes(function.tables.header.name);
    // The runtime's tracebacks end at the handler, but a debugger can go on to the code that the signal interrupted.
    let is_handler = name == SIGNAL_HANDLER.as_bytes();
    // The handler returns to the start of the next function. gdb takes that for a signal frame only if the byte before
    // it has no entry.
    let code = &function.code[..function.code.len() - usize::from(is_handler)];
    let length = out.begin_length();
    out.u32(0).u64(function.address).u64(code.len() as u64);
    if function.tables.is_top_frame() && !is_handler {
        out.raw(&[DW_CFA_undefined.0, RETURN_ADDRESS]);
    } else if is_stack_check(function) {
        // It goes on one byte past its return address, and that is where a debugger must wait for it.
        let resumption = [DW_OP_lit8.0, DW_OP_minus.0, DW_OP_deref.0, DW_OP_plus_uconst.0, 1];
        out.raw(&[DW_CFA_val_expression.0, RETURN_ADDRESS, resumption.len() as u8]).raw(&resumption);
    } else if name == CROSSING.as_bytes() {
        write_crossing_rules(code, &mut Rules { out, offset: 0 });
    } else if let Some(layout) = FrameLayout::decode(function.tables.frame_layout) {
        write_rules(&layout, &mut Rules { out, offset: 0 });
    }
    end_entry(out, length);
}

struct Rules<'a> {
    out: &'a mut Buffer,
    offset: u32,
}

impl Rules<'_> {
    /// The rules that are written next hold from this offset on.
    fn from(&mut self, offset: u32) -> &mut Buffer {
        match offset - std::mem::replace(&mut self.offset, offset) {
            0 => self.out,
            delta @ ..64 => self.out.u8(DW_CFA_advance_loc.0 | delta as u8),
            delta => self.out.u8(DW_CFA_advance_loc4.0).u32(delta),
        }
    }
}

fn write_crossing_rules(code: &[u8], rules: &mut Rules<'_>) {
    rules.from(0).raw(&[DW_CFA_def_cfa.0, RBP, 2 * WORD as u8, DW_CFA_offset.0 | RBP, 2]);
    if let Some(pop) = memchr::memmem::rfind(code, &LEAVE_CROSSING).map(|offset| offset as u32) {
        rules.from(pop + 1).raw(&[DW_CFA_def_cfa.0, RSP, WORD as u8, DW_CFA_restore.0 | RBP]);
        rules.from(pop + 3).raw(&[DW_CFA_def_cfa_offset.0, 2 * WORD as u8]);
    }
}

fn write_rules(layout: &FrameLayout, rules: &mut Rules<'_>) {
    let number = |index: u8| MACHINE.callee_saved[usize::from(index)].dwarf;
    rules.from(layout.linked_at).raw(&[DW_CFA_def_cfa_offset.0, LINK_BYTES as u8, DW_CFA_offset.0 | RBP, 2]);
    rules.from(layout.based_at).raw(&[DW_CFA_def_cfa_register.0, RBP]);
    for save in &layout.saves {
        rules.from(save.at).u8(DW_CFA_offset.0 | number(save.register)).unsigned(save.below + LINK_BYTES / WORD);
    }
    let leave_frame = |out: &mut Buffer| {
        out.raw(&[DW_CFA_def_cfa.0, RSP, WORD as u8, DW_CFA_restore.0 | RBP]);
        for save in &layout.saves {
            out.u8(DW_CFA_restore.0 | number(save.register));
        }
    };
    for &at in &layout.returns {
        leave_frame(rules.from(at).u8(DW_CFA_remember_state.0));
        rules.from(at + 1).u8(DW_CFA_restore_state.0);
    }
    if let Some(at) = layout.left_at {
        leave_frame(rules.from(at));
    }
}
