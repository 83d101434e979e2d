//! The inlined calls of a release build, in a quarter of the room of gc's form. `patches/runtime/inlined.go` reads them.
//!
//! ```text
//! calls  = first-mark { offset of a callee }     32-bit words; the marks of a function's calls lie in a row
//! callee = name start-line function-id           varints, once for the whole program
//! ```
//!
//! A record has the offset of its calls in place of gc's offset of `deferreturn`, and no function data. So tools that
//! know only gc's form see no inlined calls here, and find them in DWARF.

use gantry_base::Map;
use gantry_object::pcdata::{InlinedCall, write_varint};

#[derive(Default)]
pub struct PackedCalls {
    pub bytes: Vec<u8>,
    callees: Map<[u32; 3], u32>,
}

impl PackedCalls {
    /// Returns their offset, which is not 0, since a callee comes first.
    pub fn add(&mut self, calls: &[InlinedCall]) -> u32 {
        let mut words = vec![calls[0].parent_pc];
        for &InlinedCall { name, start_line, func_id, .. } in calls {
            words.push(*self.callees.entry([name, start_line, func_id]).or_insert_with_key(|numbers| {
                let offset = self.bytes.len() as u32;
                numbers.iter().for_each(|&number| write_varint(number, &mut self.bytes));
                offset
            }));
        }
        let offset = self.bytes.len().next_multiple_of(size_of::<u32>());
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytemuck::cast_slice(&words));
        offset as u32
    }
}
