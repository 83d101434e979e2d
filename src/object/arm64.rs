//! What both backends and the assembler share of arm64 code: the stack check, and how a frame is built.

use gantry_contract::StackLimit;
use gantry_contract::arm64::{GOROUTINE, MACHINE};

/// The instructions with which a function starts, unless it has no check.
pub const CHECK_WORDS: usize = 7;
/// Where the check calls `__morestack`, in bytes. That returns past the last word, which is no instruction.
pub const CHECK_CALL: u32 = 20;

/// `frame` bounds what the function takes from the stack, and `arguments` are the bytes that it is passed there.
///
/// ```text
///     ldr  x16, [x21, #16]
///     sub  x10, sp, #frame
///     cmp  x10, x16
///     b.hi body
///     mov  x9, x30
///     bl   __morestack
///     .word arguments
/// body:
/// ```
pub fn stack_check(frame: u32, arguments: u32) -> [u32; CHECK_WORDS] {
    const NOP: u32 = 0xd503_201f;
    let StackLimit::InGoroutine(limit) = MACHINE.thread.stack_limit else { unreachable!("arm64 has it there") };
    let load = 0xf940_0010 | (limit / 8) << 10 | u32::from(GOROUTINE.encoding) << 5;
    let test = |immediate: u32| [load, 0xd100_03ea | immediate << 10, 0xeb10_015f, 0x5400_0088];
    let [first, second, third, fourth] = match frame.div_ceil(4096) {
        _ if frame < 4096 => test(frame),
        pages @ ..4096 => test(1 << 12 | pages),
        // No immediate holds it, so `__morestack` compares: movz x10, #n, lsl #16; sub x10, sp, x10
        _ => [0xd2a0_000a | frame.div_ceil(1 << 16) << 5, 0xcb2a_63ea, NOP, NOP],
    };
    [first, second, third, fourth, 0xaa1e_03e9, 0x9400_0000, arguments]
}
