//! What Cranelift cannot say: loads through `%fs` and the stack check, written into its finished code, and a thunk.

mod decode;

use cranelift_codegen::binemit::Reloc;
use gantry_contract::RelocKind;
use gantry_contract::amd64::{MACHINE, STACK_LIMIT};

use crate::processor::{Check, Compiled, Finished, Processor, Thunk};

pub static PROCESSOR: Processor = Processor {
    machine: &MACHINE,
    function_alignment: 16,
    call: (RelocKind::Relative32, -4),
    decode: decode::decode,
    finish,
    preserving_call,
};

const FS: u8 = 0x64;

fn finish(Compiled { code, .. }: Compiled<'_>, check: Option<Check>) -> Finished {
    let buffer = &code.buffer;
    // With the saved frame pointer.
    let check = check.map(|check| (check.frame + 8, check.arguments));
    let mut bytes = Vec::with_capacity(buffer.data().len() + 64);
    if let Some((frame, _)) = check {
        write_check(frame, buffer.alignment, buffer.data().len(), &mut bytes);
    }
    let body = bytes.len() as u32;
    bytes.extend_from_slice(buffer.data());
    for marker in buffer.relocs().iter().filter(|reloc| reloc.kind == Reloc::Abs8) {
        load_through_fs(&mut bytes[(body + marker.offset) as usize - 2..][..10], marker.addend as i32);
    }
    let overflow_call = check.map(|(frame, arguments)| write_overflow(frame, arguments, body, &mut bytes));
    Finished { bytes, body, overflow_call }
}

/// Compares with the limit and branches past the body. Padded, because the body's constants may need alignment.
fn write_check(frame: u32, alignment: u32, body_length: usize, bytes: &mut Vec<u8>) {
    const BRANCH_LENGTH: usize = 6;
    if frame < MACHINE.stack_check.small_frame {
        bytes.extend([FS, 0x48, 0x3b, 0x24, 0x25]); // cmp %fs:limit, %rsp
    } else {
        bytes.extend([0x4c, 0x8d, 0x9c, 0x24]); // lea -frame(%rsp), %r11
        bytes.extend(frame.wrapping_neg().to_le_bytes());
        bytes.extend([FS, 0x4c, 0x3b, 0x1c, 0x25]); // cmp %fs:limit, %r11
    }
    bytes.extend(STACK_LIMIT.to_le_bytes());
    bytes.resize((bytes.len() + BRANCH_LENGTH).next_multiple_of(alignment as usize) - BRANCH_LENGTH, 0x90);
    bytes.extend([0x0f, 0x86]); // jbe
    bytes.extend((body_length as u32).to_le_bytes());
}

/// The slow path of the check, out of line. `__morestack` continues one byte after its return address.
/// Returns the offset of the call's displacement.
fn write_overflow(frame: u32, arguments: u32, body: u32, bytes: &mut Vec<u8>) -> u32 {
    bytes.extend([0x41, 0xba]); // mov $frame, %r10d
    bytes.extend(frame.to_le_bytes());
    bytes.extend([0x41, 0xbb]); // mov $arguments, %r11d
    bytes.extend(arguments.to_le_bytes());
    let displacement = bytes.len() as u32 + 1;
    bytes.extend([0xe8, 0, 0, 0, 0, 0xc3, 0xe9]); // call __morestack; ret; jmp body
    bytes.extend(body.wrapping_sub(bytes.len() as u32 + 4).to_le_bytes());
    displacement
}

/// Turns `movabs $marker, %register` into `mov %fs:offset, %register`, of the same length by a repeated prefix.
fn load_through_fs(instruction: &mut [u8], offset: i32) {
    let (extended, register) = (instruction[0] & 1, instruction[1] & 7);
    instruction[..6].copy_from_slice(&[FS, FS, 0x48 | extended << 2, 0x8b, register << 3 | 4, 0x25]);
    instruction[6..].copy_from_slice(&offset.to_le_bytes());
}

fn preserving_call() -> Thunk {
    const VOLATILE: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
    /// Sixteen floats, and a word that aligns the stack.
    const FLOAT_BYTES: u32 = 17 * 8;
    let stack_op =
        |opcode: u8, register: u8| (register >= 8).then_some(0x41).into_iter().chain([opcode | register & 7]);
    // movsd between %xmm(n) and 8n(%rsp)
    let move_floats = |opcode: u8| {
        (0..16u8).flat_map(move |n| [0xf2, 0x40 | (n >> 3) << 2, 0x0f, opcode, 0x44 | (n & 7) << 3, 0x24, 8 * n])
    };
    let adjust_stack = |operation: u8| [0x48, 0x81, operation].into_iter().chain(FLOAT_BYTES.to_le_bytes());
    let mut bytes = vec![0x55, 0x48, 0x89, 0xe5]; // push %rbp; mov %rsp, %rbp
    bytes.extend(VOLATILE.into_iter().flat_map(|register| stack_op(0x50, register)));
    bytes.extend(adjust_stack(0xec).chain(move_floats(0x11)));
    let displacement = bytes.len() as u32 + 1;
    bytes.extend([0xe8, 0, 0, 0, 0].into_iter().chain(move_floats(0x10)).chain(adjust_stack(0xc4)));
    bytes.extend(VOLATILE.into_iter().rev().flat_map(|register| stack_op(0x58, register)));
    bytes.extend([0x5d, 0xc3]); // pop %rbp; ret
    let integers = FLOAT_BYTES / 8..FLOAT_BYTES / 8 + VOLATILE.len() as u32;
    let map = crate::frames::map_of_one_call(integers.end, displacement + 4, integers);
    Thunk { layout: gantry_object::x86::frame_layout(&bytes), bytes, call_at: displacement, map }
}
