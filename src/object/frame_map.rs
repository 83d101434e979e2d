//! Frame maps: which words of its frame, and which callee-saved registers, a function still needs at each call.
//!
//! A map is a sequence of varints, which `runtime/runtime/framemap.go` reads. Positions count words from the stack
//! pointer. An *object* is a part of the frame that the collector also scans if a live word points into it.
//!
//! ```text
//! map     = frame-words argument-words saved-registers saved-at places len(calls) len(sets) calls sets objects shown
//! places  = { position }                  of each saved register, if the bit after them says that they are in no row
//! calls   = { distance from the previous return address, offset in sets }
//! sets    = { live-registers runs }       the bit after the registers: the incoming stack arguments
//! objects = { words position runs } 0     these runs count from the object's position
//! runs    = { words, gap before them } 0
//! shown   = 0 | form 0 position           the slot that a traceback prints
//! ```
//!
//! Registers have one bit each, in the order of the machine's `callee_saved`.

use std::ops::Range;

use crate::pcdata::write_varint;

/// A *form* has these codes, and for each word of the slot how many of its bytes are a number.
pub mod shown {
    pub const OPEN: u8 = b'{';
    pub const CLOSE: u8 = b'}';
    /// The rest of a list is left out.
    pub const MORE: u8 = b'.';
}

/// What holds at every call of a function.
#[derive(Clone, Default)]
pub struct FrameShape {
    /// From the stack pointer to the frame pointer.
    pub words: u32,
    /// The room for stack arguments, at the bottom of the frame.
    pub argument_words: u32,
    /// The callee-saved registers that the prologue saves, from `saved_at` up.
    pub saved_registers: u32,
    pub saved_at: u32,
    /// The position of each, unless they lie in a row and in their order.
    pub places: Vec<u32>,
}

pub struct FrameMap {
    shape: FrameShape,
    /// Each return address, and its offset in `sets`.
    calls: Vec<(u32, u32)>,
    sets: Vec<u8>,
    objects: Vec<u8>,
    shown: Vec<u8>,
}

impl FrameMap {
    pub fn new(shape: FrameShape) -> FrameMap {
        FrameMap { shape, calls: Vec::new(), sets: Vec::new(), objects: Vec::new(), shown: vec![0] }
    }

    /// The words rise and do not overlap. Returns what [`FrameMap::add_call`] takes.
    pub fn add_set(&mut self, registers: u32, words: impl Iterator<Item = Range<u32>>) -> u32 {
        let offset = self.sets.len() as u32;
        write_varint(registers, &mut self.sets);
        write_runs(0, words, &mut self.sets);
        offset
    }

    pub fn bytes_of_sets(&self) -> usize {
        self.sets.len()
    }

    /// Calls come by rising address. During one that is left out, the collector scans the whole frame.
    pub fn add_call(&mut self, return_address: u32, set: u32) {
        self.calls.push((return_address, set));
    }

    /// Objects rise and do not overlap.
    pub fn add_object(&mut self, words: Range<u32>, pointers: impl Iterator<Item = Range<u32>>) {
        [words.len() as u32, words.start].into_iter().for_each(|number| write_varint(number, &mut self.objects));
        write_runs(words.start, pointers, &mut self.objects);
    }

    pub fn show(&mut self, position: u32, form: &[u8]) {
        self.shown = [form, &[0]].concat();
        write_varint(position, &mut self.shown);
    }

    /// Return addresses count from `body` bytes into the function.
    pub fn encode(&self, body: u32) -> Vec<u8> {
        let (mut calls, mut previous) = (Vec::with_capacity(3 * self.calls.len()), 0);
        for &(address, set) in &self.calls {
            write_varint(body + address - std::mem::replace(&mut previous, body + address), &mut calls);
            write_varint(set, &mut calls);
        }
        let FrameShape { words, argument_words, saved_registers, saved_at, ref places } = self.shape;
        let mut header = Vec::new();
        let lengths = [calls.len() as u32, self.sets.len() as u32];
        for &number in [words, argument_words, saved_registers, saved_at].iter().chain(places).chain(&lengths) {
            write_varint(number, &mut header);
        }
        [&header[..], &calls, &self.sets, &self.objects, &[0], &self.shown].concat()
    }
}

/// The pieces rise, and start at or after `position`.
fn write_runs(mut position: u32, pieces: impl Iterator<Item = Range<u32>>, out: &mut Vec<u8>) {
    let mut pieces = pieces.peekable();
    while let Some(mut run) = pieces.next() {
        while let Some(adjoining) = pieces.next_if(|next| next.start == run.end) {
            run.end = adjoining.end;
        }
        write_varint(run.len() as u32, out);
        write_varint(run.start - std::mem::replace(&mut position, run.end), out);
    }
    out.push(0);
}
