//! Lets small variables without pointers that go to the heap together share one allocation, as gc does.

use gantry_base::Map;
use gantry_ssa::{Function, Op, Placement, Value};

use super::uses::Uses;

/// The runtime would pack objects up to this size anyway, so a finalizer or a weak pointer sees no difference.
const MOST_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub enum Share {
    /// It allocates so many bytes, and takes their start.
    First(u64),
    /// It lies at this offset from the first.
    Later(Value, u64),
}

pub fn find(function: &Function, uses: &Uses) -> Map<Value, Share> {
    let mut shares = Map::default();
    for block in function.blocks.values() {
        // The first variable, and the bytes taken so far.
        let mut open: Option<(Value, u64)> = None;
        for &value in &block.insts {
            let inst = &function.values[value];
            match inst.op {
                Op::Alloc(placement) if placement != Placement::Stack && uses.is_used(value) => {}
                Op::Call(_) | Op::CallValue | Op::CallMethod(_) => {
                    open = None;
                    continue;
                }
                _ => continue,
            }
            let ty = inst.ty.pointee().expect("a variable is known by its address");
            if ty.has_pointers() || !(1..MOST_BYTES).contains(&ty.size()) {
                continue;
            }
            let place = open.map(|(first, taken)| (first, taken.next_multiple_of(ty.align())));
            open = Some(match place.filter(|(_, offset)| offset + ty.size() <= MOST_BYTES) {
                Some((first, offset)) => {
                    // The allocator aligns an object as its size suggests.
                    let taken = offset + ty.size();
                    shares.extend([
                        (first, Share::First(taken.next_power_of_two())),
                        (value, Share::Later(first, offset)),
                    ]);
                    (first, taken)
                }
                None => (value, ty.size()),
            });
        }
    }
    shares
}
