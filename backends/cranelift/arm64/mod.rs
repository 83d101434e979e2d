//! What Cranelift cannot say on arm64: the stack check, a barrier for stores alone, and a thunk.

mod decode;

use gantry_contract::RelocKind;
use gantry_contract::arm64::MACHINE;
use gantry_object::arm64::{CALL, CHECK_CALL, RET, frame_layout, stack_check};
use gantry_object::frame_layout::LINK_BYTES;

use crate::processor::{Check, Compiled, Finished, Processor, Thunk};

pub static PROCESSOR: Processor = Processor {
    machine: &MACHINE,
    function_alignment: 16,
    call: (RelocKind::Branch26, 0),
    decode: decode::decode,
    finish,
    preserving_call,
};

const DMB_ISH: u32 = 0xd503_3bbf;
const DMB_ISHST: u32 = 0xd503_3abf;

fn finish(Compiled { code, .. }: Compiled<'_>, check: Option<Check>) -> Finished {
    let check = check.map(|check| stack_check(check.frame + LINK_BYTES, check.arguments));
    let mut bytes = Vec::with_capacity(code.buffer.data().len() + size_of_val(&check));
    bytes.extend(check.iter().flatten().flat_map(|word| word.to_le_bytes()));
    let body = bytes.len();
    bytes.extend_from_slice(code.buffer.data());
    // Cranelift has only the full barrier. Its constants start no range of a source location.
    for range in code.buffer.get_srclocs_sorted() {
        let first = &mut bytes[body + range.start as usize..][..4];
        if first == DMB_ISH.to_le_bytes() {
            first.copy_from_slice(&DMB_ISHST.to_le_bytes());
        }
    }
    Finished { bytes, body: body as u32, overflow_call: check.map(|_| CHECK_CALL) }
}

fn preserving_call() -> Thunk {
    const PUSH_INTEGERS: u32 = 0xa9bf_03e0;
    const POP_INTEGERS: u32 = 0xa8c1_03e0;
    const IS_FLOAT: u32 = 0xc400_0000;
    // Cranelift keeps nothing in x16 to x18, and the callee preserves the rest.
    let integers = (0..16).step_by(2).map(|first| (first + 1) << 10 | first);
    let floats = (0..8).chain(16..32).step_by(2).map(|first| IS_FLOAT | (first + 1) << 10 | first);
    let pairs: Vec<u32> = integers.chain(floats).collect();

    let mut code = vec![0xa9bf_7bfd, 0x9100_03fd]; // stp x29, x30, [sp, #-16]!; mov x29, sp
    code.extend(pairs.iter().map(|pair| PUSH_INTEGERS ^ pair));
    let call_at = 4 * code.len() as u32;
    code.push(CALL);
    code.extend(pairs.iter().rev().map(|pair| POP_INTEGERS ^ pair));
    code.extend([0xa8c1_7bfd, RET]); // ldp x29, x30, [sp], #16
    let bytes: Vec<u8> = code.into_iter().flat_map(u32::to_le_bytes).collect();
    let words = 2 * pairs.len() as u32;
    let map = crate::frames::map_of_one_call(words, call_at + 4, words - 16..words);
    Thunk { layout: frame_layout(&bytes), bytes, call_at, map }
}
