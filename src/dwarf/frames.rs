//! Call frame information, from the layout of each function's frame.

use gantry_contract::symbol::{CROSSING, MORE_STACK, SIGNAL_HANDLER, SYSTEM_STACK_STAND_IN};
use gantry_contract::{Architecture, Machine, Target};
use gantry_object::frame_layout::{FrameLayout, LINK_BYTES};
use gimli::constants::*;

use crate::PlacedFunction;
use crate::buffer::Buffer;

pub const ADDRESS_SIZE: u8 = gantry_contract::WORD as u8;
pub const WORD: u32 = ADDRESS_SIZE as u32;

pub struct Processor {
    pub machine: &'static Machine,
    /// Its column.
    pub return_address: u8,
    /// No register after it is marked as lost in a call.
    pub last_register: u8,
    /// A return is one of these.
    pub shortest_instruction: u32,
    /// The rules at a function's first instruction. The first three bytes define the frame's address.
    pub on_entry: &'static [u8],
    pub write_stack_check_rules: fn(&mut Rules<'_>),
    /// For the end of the crossing, given its code.
    pub write_crossing_rules: fn(&[u8], &mut Rules<'_>),
}

impl Processor {
    pub fn of(target: Target) -> &'static Processor {
        match target.architecture {
            Architecture::Amd64 => &crate::x86::PROCESSOR,
            Architecture::Arm64 => &crate::arm64::PROCESSOR,
        }
    }

    pub fn write_common_entry(&self, out: &mut Buffer) {
        let length = begin_common_entry(out, self.return_address);
        out.raw(self.on_entry);
        // Otherwise a debugger would show, for a caller's dead variable, whatever the callee has in its register.
        let Machine { stack_pointer, frame_pointer, callee_saved, .. } = self.machine;
        let kept = callee_saved.iter().chain([stack_pointer, frame_pointer]).map(|register| register.dwarf);
        let kept: Vec<u8> = kept.chain([self.return_address]).collect();
        for register in (0..=self.last_register).filter(|register| !kept.contains(register)) {
            out.raw(&[DW_CFA_undefined.0, register]);
        }
        end_entry(out, length);
    }

    pub fn write_frame_entry(&self, function: &PlacedFunction<'_>, layout: Option<&FrameLayout>, out: &mut Buffer) {
        let name = function.object.name_bytes(function.tables.header.name);
        // The runtime's tracebacks end at the handler, but a debugger can go on to the code that the signal interrupted.
        let is_handler = name == SIGNAL_HANDLER.as_bytes();
        // The handler returns to the start of the next function. gdb takes that for a signal frame only if the byte before
        // it has no entry.
        let code = &function.code[..function.code.len() - usize::from(is_handler)];
        let length = out.begin_length();
        out.u32(0).u64(function.address).u64(code.len() as u64);
        let rules = &mut Rules { out, offset: 0 };
        if function.tables.is_top_frame() && !is_handler {
            // Delve takes an undefined return address for an error.
            rules.from(0).raw(&[DW_CFA_val_expression.0, self.return_address, 1, DW_OP_lit0.0]);
        } else if is_stack_check(function) {
            (self.write_stack_check_rules)(rules);
        } else if name == CROSSING.as_bytes() || name == SYSTEM_STACK_STAND_IN.as_bytes() {
            self.write_rules(&FrameLayout::default(), rules);
            if name == CROSSING.as_bytes() {
                (self.write_crossing_rules)(code, rules);
            }
        } else if let Some(layout) = layout {
            self.write_rules(layout, rules);
        }
        end_entry(out, length);
    }

    fn write_rules(&self, layout: &FrameLayout, rules: &mut Rules<'_>) {
        let frame_pointer = self.machine.frame_pointer.dwarf;
        let number = |index: u8| self.machine.callee_saved[usize::from(index)].dwarf;
        let linked = rules.from(layout.linked_at);
        linked.raw(&[DW_CFA_def_cfa_offset.0, LINK_BYTES as u8, DW_CFA_offset.0 | frame_pointer, 2]);
        linked.raw(&[DW_CFA_offset.0 | self.return_address, 1]);
        rules.from(layout.based_at).raw(&[DW_CFA_def_cfa_register.0, frame_pointer]);
        for save in &layout.saves {
            let at = save.at.max(layout.based_at);
            rules.from(at).u8(DW_CFA_offset.0 | number(save.register)).unsigned(save.below + LINK_BYTES / WORD);
        }
        let leave_frame = |out: &mut Buffer| {
            self.leave_frame(out);
            for save in &layout.saves {
                out.u8(DW_CFA_restore.0 | number(save.register));
            }
        };
        for &at in &layout.returns {
            leave_frame(rules.from(at).u8(DW_CFA_remember_state.0));
            rules.from(at + self.shortest_instruction).u8(DW_CFA_restore_state.0);
        }
        if let Some(at) = layout.left_at {
            leave_frame(rules.from(at));
        }
    }

    pub fn leave_frame(&self, out: &mut Buffer) {
        let restored = [self.machine.frame_pointer.dwarf, self.return_address];
        out.raw(&self.on_entry[..3]).raw(&restored.map(|register| DW_CFA_restore.0 | register));
    }
}

/// Writes a common entry up to its rules, and gives the place of its length.
pub fn begin_common_entry(out: &mut Buffer, return_address: u8) -> usize {
    let length = out.begin_length();
    let (id, version, code_factor, data_factor) = (u32::MAX, 1, 1, -(WORD as i32));
    out.u32(id).u8(version).string("").u8(code_factor).signed(data_factor).u8(return_address);
    length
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
