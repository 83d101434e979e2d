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

/// What a decoder finds, in the order of the addresses.
#[derive(Default)]
pub struct Sweep {
    pub events: Vec<Event>,
    /// The offset of each event's instruction.
    pub offsets: Vec<u32>,
    /// The end of each branch, and where it may go. Returns and traps go nowhere.
    pub edges: Vec<(u32, Option<u32>)>,
}

impl Sweep {
    pub fn into_blocks(self, layout: Option<FrameLayout>) -> Result<Decoded, String> {
        let Sweep { events, offsets, edges } = self;
        let layout = layout.ok_or("the function sets no frame pointer")?;
        let mut bounds: Vec<u32> = edges.iter().flat_map(|&(end, to)| [end, to.unwrap_or(0)]).chain([0]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        let (mut blocks, mut successors) = (Vec::with_capacity(bounds.len()), Vec::with_capacity(edges.len()));
        let (mut edges, mut next_event) = (edges.into_iter().peekable(), 0);
        for (index, &end) in bounds.iter().enumerate().skip(1) {
            let (first_event, first_successor) = (next_event, successors.len());
            next_event += offsets[first_event..].iter().take_while(|&&offset| offset < end).count();
            if edges.peek().is_some_and(|edge| edge.0 != end) {
                successors.push(index as u32);
            }
            while let Some((_, to)) = edges.next_if(|edge| edge.0 == end) {
                successors.extend(to.map(|to| bounds.partition_point(|&bound| bound < to) as u32));
            }
            blocks.push(Block { events: first_event..next_event, successors: first_successor..successors.len() });
        }
        Ok(Decoded { blocks, events, successors, layout })
    }
}
