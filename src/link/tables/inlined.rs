//! The inlined calls of a release build, in a sixth of the room of gc's form. `patches/runtime/inlined.go` reads them.
//!
//! ```text
//! table  = start-of-callees { calls } { callee }    a 32-bit word
//! calls  = first-mark { offset among the callees }  the marks of a function's calls lie in a row
//! callee = name start-line function-id              varints, once for the whole program
//! ```
//!
//! The first mark is doubled, in 32 bits. The offsets have 16 bits, or 32 if 1 is added to it.
//!
//! A record has the offset of its calls in place of gc's offset of `deferreturn`, and no function data. So tools that
//! know only gc's form see no inlined calls here, and find them in DWARF.

use gantry_base::Map;
use gantry_object::pcdata::{InlinedCall, write_varint};

const HEADER_BYTES: u32 = size_of::<u32>() as u32;

#[derive(Default)]
pub struct PackedCalls {
    calls: Vec<u8>,
    callees: Vec<u8>,
    offsets: Map<[u32; 3], u32>,
}

impl PackedCalls {
    /// Returns their offset in the table, which is not 0.
    pub fn add(&mut self, calls: &[InlinedCall]) -> u32 {
        let offsets = Vec::from_iter(calls.iter().map(|call| self.offset_of(call)));
        let (start, is_wide) = (self.calls.len() as u32, offsets.iter().any(|&offset| offset > u16::MAX.into()));
        self.calls.extend((2 * calls[0].parent_pc + u32::from(is_wide)).to_le_bytes());
        offsets.iter().for_each(|offset| self.calls.extend(&offset.to_le_bytes()[..if is_wide { 4 } else { 2 }]));
        HEADER_BYTES + start
    }

    fn offset_of(&mut self, &InlinedCall { name, start_line, func_id, .. }: &InlinedCall) -> u32 {
        *self.offsets.entry([name, start_line, func_id]).or_insert_with_key(|numbers| {
            let offset = self.callees.len() as u32;
            numbers.iter().for_each(|&number| write_varint(number, &mut self.callees));
            offset
        })
    }

    pub fn finish(self) -> Vec<u8> {
        [&(HEADER_BYTES + self.calls.len() as u32).to_le_bytes()[..], &self.calls, &self.callees].concat()
    }
}
