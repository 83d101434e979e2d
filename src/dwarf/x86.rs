//! Call frame information for x86, where a call pushes the return address.

use gantry_contract::amd64::MACHINE;
use gimli::X86_64;
use gimli::constants::*;

use crate::frames::{Processor, Rules, WORD};

pub static PROCESSOR: Processor = Processor {
    machine: &MACHINE,
    return_address: RETURN_ADDRESS,
    last_register: X86_64::XMM15.0 as u8,
    shortest_instruction: 1,
    on_entry: &[DW_CFA_def_cfa.0, RSP, WORD as u8, DW_CFA_offset.0 | RETURN_ADDRESS, 1],
    write_stack_check_rules,
    write_crossing_rules,
};

const RSP: u8 = MACHINE.stack_pointer.dwarf;
const RETURN_ADDRESS: u8 = X86_64::RA.0 as u8;

/// It goes on one byte past its return address, and that is where a debugger must wait for it.
fn write_stack_check_rules(rules: &mut Rules<'_>) {
    let resumption = [DW_OP_breg0.0 + RSP, 0, DW_OP_deref.0, DW_OP_plus_uconst.0, 1];
    rules.from(0).raw(&[DW_CFA_val_expression.0, RETURN_ADDRESS, resumption.len() as u8]).raw(&resumption);
}

fn write_crossing_rules(code: &[u8], rules: &mut Rules<'_>) {
    /// `pop %rbp; push %r10; ret`
    const LEAVE: [u8; 4] = [0x5d, 0x41, 0x52, 0xc3];
    if let Some(pop) = memchr::memmem::rfind(code, &LEAVE).map(|offset| offset as u32) {
        PROCESSOR.leave_frame(rules.from(pop + 1));
        rules.from(pop + 3).raw(&[DW_CFA_def_cfa_offset.0, 2 * WORD as u8]);
    }
}
