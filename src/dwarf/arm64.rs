//! Call frame information for arm64, where a call leaves the return address in a register.

use gantry_contract::arm64::{LINK, MACHINE};
use gimli::AArch64;
use gimli::constants::*;

use crate::frames::{Processor, Rules};

pub static PROCESSOR: Processor = Processor {
    machine: &MACHINE,
    return_address: LINK.dwarf,
    last_register: AArch64::X18.0 as u8,
    shortest_instruction: 4,
    on_entry: &[DW_CFA_def_cfa.0, MACHINE.stack_pointer.dwarf, 0],
    write_stack_check_rules,
    write_crossing_rules,
};

/// It goes on one word past its return address, and that is where a debugger must wait for it.
fn write_stack_check_rules(rules: &mut Rules<'_>) {
    rules.from(0).raw(&[DW_CFA_val_expression.0, LINK.dwarf, 2, DW_OP_breg0.0 + LINK.dwarf, 4]);
}

/// Its last instruction is the return.
fn write_crossing_rules(code: &[u8], rules: &mut Rules<'_>) {
    let length = gantry_object::arm64::instructions(code).position(|word| word == gantry_object::arm64::RET);
    PROCESSOR.leave_frame(rules.from(4 * length.unwrap_or(0) as u32));
}
