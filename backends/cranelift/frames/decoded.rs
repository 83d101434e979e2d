//! Finished machine code as blocks, and what they do to the frame and to the callee-saved registers.

use std::ops::Range;

use gantry_object::frame_layout::FrameLayout;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Reads and may write.
    Update,
}

pub enum Event {
    /// By its index among those that are callee-saved.
    Register(u32, Access),
    /// These bytes, counted from the stack pointer.
    Frame(Range<u32>, Access),
    /// The address of this byte of the frame goes to a register.
    Address(u32),
    /// An access to the arguments that came on the stack.
    Arguments,
    /// With its return address.
    Call(u32),
}

pub struct Block {
    pub events: Range<usize>,
    pub successors: Range<usize>,
}

pub struct Decoded {
    /// The first is the entry.
    pub blocks: Vec<Block>,
    pub events: Vec<Event>,
    pub successors: Vec<u32>,
    pub layout: FrameLayout,
}
