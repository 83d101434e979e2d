//! Call frame information, read off the code: every function with a frame starts and ends in the same few ways.

use std::sync::LazyLock;

use gimli::X86_64;
use gimli::constants::*;
use memchr::memmem::Finder;

use crate::Function;
use crate::buffer::Buffer;

pub const ADDRESS_SIZE: u8 = 8;
const WORD: u32 = 8;

const RBP: u8 = X86_64::RBP.0 as u8;
const RSP: u8 = X86_64::RSP.0 as u8;
const RETURN_ADDRESS: u8 = X86_64::RA.0 as u8;
/// The DWARF number of each register, by its number in instructions.
const DWARF_NUMBERS: [u8; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];
const CALLEE_SAVED: [u8; 5] = [3, 12, 13, 14, 15];
const LAST_XMM: u8 = X86_64::XMM15.0 as u8;

/// `push %rbp; mov %rsp, %rbp`, which only a stack check comes before.
const ENTER: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
const LONGEST_CHECK: usize = 64;
/// `pop %rbp; ret`. Where these bytes are parts of other instructions, none starts at the second.
static LEAVE: LazyLock<Finder> = LazyLock::new(|| Finder::new(&[0x5d, 0xc3]));
/// `mov $frame, %r10d; mov $arguments, %r11d; call __morestack; ret; jmp body`, at the end of compiled code.
const OVERFLOW_LENGTH: usize = 23;
/// It runs a function on the goroutine's second stack, in a frame that `__morestack` made on the first.
const CROSSING: &[u8] = b"runtime.onSegment";
/// The runtime's tracebacks end here, but a debugger can go on to the code that the signal interrupted.
const SIGNAL_HANDLER: &[u8] = b"runtime.sigtramp";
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
    let is_kept = |register: &u8| [RBP, RSP, RETURN_ADDRESS].contains(register) || CALLEE_SAVED.contains(register);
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
pub fn is_stack_check(function: &Function<'_>) -> bool {
    function.object.name_bytes(function.tables.header.name).starts_with(b"__morestack")
}

pub fn write_frame_entry(function: &Function<'_>, out: &mut Buffer) {
    let name = function.object.name_bytes(function.tables.header.name);
    // The handler returns to the start of the next function. gdb takes that for a signal frame only if the byte before
    // it has no entry.
    let code = &function.code[..function.code.len() - usize::from(name == SIGNAL_HANDLER)];
    let length = out.begin_length();
    out.u32(0).u64(function.address).u64(code.len() as u64);
    let enter = code.windows(ENTER.len()).take(LONGEST_CHECK).position(|bytes| bytes == ENTER);
    if function.tables.is_top_frame() && name != SIGNAL_HANDLER {
        out.raw(&[DW_CFA_undefined.0, RETURN_ADDRESS]);
    } else if is_stack_check(function) {
        // It goes on one byte past its return address, and that is where a debugger must wait for it.
        let resumption = [DW_OP_lit8.0, DW_OP_minus.0, DW_OP_deref.0, DW_OP_plus_uconst.0, 1];
        out.raw(&[DW_CFA_val_expression.0, RETURN_ADDRESS, resumption.len() as u8]).raw(&resumption);
    } else if name == CROSSING {
        write_crossing_rules(code, &mut Rules { out, offset: 0 });
    } else if let Some(enter) = enter {
        write_rules(code, enter, &mut Rules { out, offset: 0 });
    }
    end_entry(out, length);
}

struct Rules<'a> {
    out: &'a mut Buffer,
    offset: usize,
}

impl Rules<'_> {
    /// The rules that are written next hold from this offset on.
    fn from(&mut self, offset: usize) -> &mut Buffer {
        match offset - std::mem::replace(&mut self.offset, offset) {
            0 => self.out,
            delta @ ..64 => self.out.u8(DW_CFA_advance_loc.0 | delta as u8),
            delta => self.out.u8(DW_CFA_advance_loc4.0).u32(delta as u32),
        }
    }
}

fn write_crossing_rules(code: &[u8], rules: &mut Rules<'_>) {
    rules.from(0).raw(&[DW_CFA_def_cfa.0, RBP, 2 * WORD as u8, DW_CFA_offset.0 | RBP, 2]);
    if let Some(pop) = memchr::memmem::rfind(code, &LEAVE_CROSSING) {
        rules.from(pop + 1).raw(&[DW_CFA_def_cfa.0, RSP, WORD as u8, DW_CFA_restore.0 | RBP]);
        rules.from(pop + 3).raw(&[DW_CFA_def_cfa_offset.0, 2 * WORD as u8]);
    }
}

fn write_rules(code: &[u8], enter: usize, rules: &mut Rules<'_>) {
    rules.from(enter + 1).raw(&[DW_CFA_def_cfa_offset.0, 2 * WORD as u8, DW_CFA_offset.0 | RBP, 2]);
    rules.from(enter + ENTER.len()).raw(&[DW_CFA_def_cfa_register.0, RBP]);

    // How far the stack pointer is below the canonical frame address.
    let (mut rest, mut depth) = (&code[enter + ENTER.len()..], 2 * WORD);
    let mut unsaved = CALLEE_SAVED.map(Some);
    while let Some((step, after)) = prologue_step(rest) {
        rest = after;
        let (register, below) = match step {
            Step::Reserve(bytes) => {
                depth = depth.wrapping_add(bytes);
                continue;
            }
            Step::Push(register) => {
                depth = depth.wrapping_add(WORD);
                (register, depth)
            }
            Step::Save(register, above) => (register, depth.wrapping_sub(above)),
        };
        let register = Some(DWARF_NUMBERS[register as usize]);
        if let Some(register) = unsaved.iter_mut().find(|known| **known == register).and_then(Option::take) {
            rules.from(code.len() - rest.len()).u8(DW_CFA_offset.0 | register).unsigned(below / WORD);
        }
    }

    let (start, mut end) = (code.len() - rest.len(), code.len());
    if let Some([0x41, 0xba, _, _, _, _, 0x41, 0xbb, .., 0xc3, 0xe9, _, _, _, _]) = rest.last_chunk::<OVERFLOW_LENGTH>()
    {
        end -= OVERFLOW_LENGTH;
    }
    let leave_frame = |out: &mut Buffer| {
        out.raw(&[DW_CFA_def_cfa.0, RSP, WORD as u8, DW_CFA_restore.0 | RBP]);
        let saved = CALLEE_SAVED.iter().zip(unsaved).filter(|(_, unsaved)| unsaved.is_none());
        saved.for_each(|(register, _)| _ = out.u8(DW_CFA_restore.0 | register));
    };
    for ret in LEAVE.find_iter(&code[start..end]).map(|pop| start + pop + 1) {
        leave_frame(rules.from(ret).u8(DW_CFA_remember_state.0));
        rules.from(ret + 1).u8(DW_CFA_restore_state.0);
    }
    if end < code.len() {
        leave_frame(rules.from(end));
    }
}

enum Step {
    /// `sub $bytes, %rsp`
    Reserve(u32),
    Push(u8),
    /// `mov %register, offset(%rsp)`
    Save(u8, u32),
}

fn prologue_step(code: &[u8]) -> Option<(Step, &[u8])> {
    Some(match *code {
        [0x48, 0x83, 0xec, bytes, ref rest @ ..] => (Step::Reserve(bytes.into()), rest),
        [0x48, 0x81, 0xec, a, b, c, d, ref rest @ ..] => (Step::Reserve(u32::from_le_bytes([a, b, c, d])), rest),
        [opcode @ 0x50..=0x57, ref rest @ ..] => (Step::Push(opcode & 7), rest),
        [0x41, opcode @ 0x50..=0x57, ref rest @ ..] => (Step::Push(8 | opcode & 7), rest),
        [prefix @ (0x48 | 0x4c), 0x89, operands, 0x24, ref rest @ ..] => {
            let register = (prefix & 4) << 1 | operands >> 3 & 7;
            match (operands & 0xc7, rest) {
                (0x04, _) => (Step::Save(register, 0), rest),
                (0x44, &[offset, ref rest @ ..]) => (Step::Save(register, offset.into()), rest),
                (0x84, &[a, b, c, d, ref rest @ ..]) => (Step::Save(register, u32::from_le_bytes([a, b, c, d])), rest),
                _ => return None,
            }
        }
        _ => return None,
    })
}
