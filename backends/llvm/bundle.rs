//! The operands of a call's `deopt` bundle, which come back as the locations of its stack map record.
//!
//! ```text
//! bundle  = { header values… { slot extent }… }
//! ```
//!
//! When LLVM inlines a call, it puts that call's bundle before each one in the callee.

/// The constant that starts what one call of the source contributes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preamble {
    /// Counts the function's calls. The code generator forgets `nomerge` on a call with a bundle, so no two are alike.
    pub number: u16,
    /// At least as many as go on the stack.
    pub argument_words: u16,
    pub values: u16,
    pub slots: u16,
}

/// The constant after a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub bytes: u32,
    /// How many words at its start hold no pointer. It may be more than the slot has.
    pub plain_words: u32,
    /// Otherwise only a callee may still use it.
    pub is_live: bool,
}

impl Preamble {
    pub fn to_bits(self) -> u64 {
        let fields = [self.number, self.argument_words, self.values, self.slots];
        fields.into_iter().fold(0, |bits, field| bits << 16 | u64::from(field))
    }

    pub fn from_bits(bits: u64) -> Preamble {
        let [number, argument_words, values, slots] = [48, 32, 16, 0].map(|shift| (bits >> shift) as u16);
        Preamble { number, argument_words, values, slots }
    }
}

impl Extent {
    pub const MOST_PLAIN_WORDS: u32 = u32::MAX >> 1;

    pub fn to_bits(self) -> u64 {
        u64::from(self.plain_words) << 33 | u64::from(self.is_live) << 32 | u64::from(self.bytes)
    }

    pub fn from_bits(bits: u64) -> Extent {
        Extent { bytes: bits as u32, plain_words: (bits >> 33) as u32, is_live: bits >> 32 & 1 != 0 }
    }
}
