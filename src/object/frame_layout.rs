//! How a function builds its frame and takes it down. The collector's map and a debugger's rules both follow from this.

use gantry_contract::{Machine, WORD};
use serde::{Deserialize, Serialize};

use crate::frame_map::FrameShape;

/// The return address and the caller's frame pointer, which the frame pointer points to.
pub const LINK_BYTES: u32 = 2 * WORD as u32;

/// Offsets are in the function's code, and each is that of the first instruction at which its fact holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameLayout {
    /// The caller's frame pointer is on the stack.
    pub linked_at: u32,
    /// The frame pointer is set.
    pub based_at: u32,
    pub saves: Vec<Save>,
    /// The frame is gone, for this one instruction.
    pub returns: Vec<u32>,
    /// The rest of the code runs without the frame.
    pub left_at: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Save {
    /// Its index among the machine's callee-saved registers.
    pub register: u8,
    pub at: u32,
    /// Its place, in words below the frame pointer.
    pub below: u32,
}

impl FrameLayout {
    pub fn has_saved(&self, register: usize) -> bool {
        self.saves.iter().any(|save| usize::from(save.register) == register)
    }

    /// For the frame map of a function with so many words between its stack pointer and its frame pointer.
    pub fn shape(&self, words: u32, machine: &Machine) -> Option<FrameShape> {
        let mut saves = self.saves.clone();
        saves.sort_unstable_by_key(|save| save.register);
        let mut places = saves.iter().map(|save| words.checked_sub(save.below)).collect::<Option<Vec<u32>>>()?;
        let saved_at = places.iter().copied().min().unwrap_or(words);
        let mut saved_registers = saves.iter().map(|save| 1 << save.register).sum();
        if places.iter().zip(saved_at..).all(|(&place, in_row)| place == in_row) {
            places.clear();
        } else {
            saved_registers |= 1 << machine.callee_saved.len();
        }
        Some(FrameShape { words, argument_words: 0, saved_registers, saved_at, places })
    }

    /// For the same code after so many other bytes.
    pub fn shift(&mut self, bytes: u32) {
        let fixed = [&mut self.linked_at, &mut self.based_at].into_iter().chain(&mut self.left_at);
        let listed = self.saves.iter_mut().map(|save| &mut save.at).chain(&mut self.returns);
        fixed.chain(listed).for_each(|offset| *offset += bytes);
    }

    /// A function without a frame has no bytes.
    pub fn encode(layout: Option<&FrameLayout>) -> Vec<u8> {
        layout.map_or_else(Vec::new, |layout| postcard::to_stdvec(layout).expect("a layout can be encoded"))
    }

    pub fn decode(bytes: &[u8]) -> Option<FrameLayout> {
        postcard::from_bytes(bytes).ok()
    }
}
