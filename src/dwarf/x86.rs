//! Call frame information, from the layout of each function's frame.

use gantry_contract::amd64::MACHINE;
use gantry_contract::symbol::{CROSSING, SIGNAL_HANDLER, SYSTEM_STACK_STAND_IN};
use gantry_object::frame_layout::{FrameLayout, LINK_BYTES};
use gimli::X86_64;
use gimli::constants::*;

use crate::PlacedFunction;
use crate::buffer::Buffer;
use crate::frames::{Processor, Rules, WORD, begin_common_entry, end_entry, is_stack_check};

pub static PROCESSOR: Processor = Processor { write_common_entry, write_frame_entry };

const RBP: u8 = MACHINE.frame_pointer.dwarf;
const RSP: u8 = MACHINE.stack_pointer.dwarf;
const RETURN_ADDRESS: u8 = X86_64::RA.0 as u8;
const LAST_XMM: u8 = X86_64::XMM15.0 as u8;

const BY_FRAME_POINTER: [u8; 5] = [DW_CFA_def_cfa.0, RBP, 2 * WORD as u8, DW_CFA_offset.0 | RBP, 2];

/// `pop %rbp; push %r10; ret`
const LEAVE_CROSSING: [u8; 4] = [0x5d, 0x41, 0x52, 0xc3];

fn write_common_entry(out: &mut Buffer) {
    let length = begin_common_entry(out, RETURN_ADDRESS);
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

fn write_frame_entry(function: &PlacedFunction<'_>, layout: Option<&FrameLayout>, out: &mut Buffer) {
    let name = function.object.name_bytes(function.tables.header.name);
    // The runtime's tracebacks end at the handler, but a debugger can go on to the code that the signal interrupted.
    let is_handler = name == SIGNAL_HANDLER.as_bytes();
    // The handler returns to the start of the next function. gdb takes that for a signal frame only if the byte before
    // it has no entry.
    let code = &function.code[..function.code.len() - usize::from(is_handler)];
    let length = out.begin_length();
    out.u32(0).u64(function.address).u64(code.len() as u64);
    if function.tables.is_top_frame() && !is_handler {
        // Delve takes an undefined return address for an error.
        out.raw(&[DW_CFA_val_expression.0, RETURN_ADDRESS, 1, DW_OP_lit0.0]);
    } else if is_stack_check(function) {
        // It goes on one byte past its return address, and that is where a debugger must wait for it.
        let resumption = [DW_OP_breg0.0 + RSP, 0, DW_OP_deref.0, DW_OP_plus_uconst.0, 1];
        out.raw(&[DW_CFA_val_expression.0, RETURN_ADDRESS, resumption.len() as u8]).raw(&resumption);
    } else if name == CROSSING.as_bytes() {
        write_crossing_rules(code, &mut Rules { out, offset: 0 });
    } else if name == SYSTEM_STACK_STAND_IN.as_bytes() {
        out.raw(&BY_FRAME_POINTER);
    } else if let Some(layout) = layout {
        write_rules(layout, &mut Rules { out, offset: 0 });
    }
    end_entry(out, length);
}

fn write_crossing_rules(code: &[u8], rules: &mut Rules<'_>) {
    rules.from(0).raw(&BY_FRAME_POINTER);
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
