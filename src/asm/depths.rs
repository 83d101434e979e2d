//! Where a function's return address is, for code that may keep data in the frame pointer.
//!
//! The table takes the place of a frame map, and `runtime/runtime/framemap.go` reads it. It is a sequence of varints:
//!
//! ```text
//! depths = { bytes of code, depth } 0
//! depth  = 0 if unknown, else 2 + 2 × (bytes from SP to the return address) + (1 if the frame pointer is below that)
//! ```

use gantry_object::pcdata::write_varint;

#[derive(Clone, Copy)]
pub struct Depth {
    /// From the stack pointer to the return address.
    pub bytes: i64,
    pub has_saved_bp: bool,
}

/// Each row holds from its offset on. They rise, and the code has `size` bytes.
pub fn encode(rows: &[(usize, Option<Depth>)], size: usize) -> Vec<u8> {
    if rows.is_empty() {
        return Vec::new();
    }
    let number = |depth: Depth| u32::try_from(2 + 2 * depth.bytes + i64::from(depth.has_saved_bp)).ok();
    let (mut table, mut start, mut current) = (Vec::new(), 0, 0);
    for (offset, depth) in rows.iter().copied().chain([(size, None)]) {
        let next = depth.filter(|depth| depth.bytes >= 0).and_then(number).unwrap_or(0);
        if next != current && offset > start {
            write_varint((offset - start) as u32, &mut table);
            write_varint(current, &mut table);
            start = offset;
        }
        current = next;
    }
    table.push(0);
    table
}
