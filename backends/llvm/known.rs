//! What the runtime's own routines promise, beyond what a call shows.

use gantry_base::{Symbol, sym};

#[derive(Clone, Copy, PartialEq)]
pub enum Promise {
    /// Returns without a safepoint, and only reads what its arguments point to.
    ReadsArguments,
    /// As above, and may also write there.
    WritesArguments,
    /// Keeps the integer registers but `r11`, under this other name.
    KeepsIntegers(&'static str),
    NeverReturns,
    /// Returns a pointer that is not nil.
    Allocates,
}

/// The names that stand in for others, which a link must keep.
pub const REGISTER_KEEPERS: [&str; 2] = ["runtime.writePointerKeeping", "runtime.preemptPollKeeping"];

pub fn promise(callee: Symbol) -> Option<Promise> {
    if callee == sym!("memmove") {
        return Some(Promise::WritesArguments);
    }
    Some(match callee.strip_prefix("runtime.")? {
        "equalBytes" | "compareBytes" | "indexInSlice" | "indexInString" => Promise::ReadsArguments,
        "clearBytes" => Promise::WritesArguments,
        "writePointer" => Promise::KeepsIntegers(REGISTER_KEEPERS[0]),
        "preemptPoll" => Promise::KeepsIntegers(REGISTER_KEEPERS[1]),
        "throw" | "fatal" => Promise::NeverReturns,
        "newobject" | "newScanned" | "newUnscanned" | "makeslice" => Promise::Allocates,
        _ => return None,
    })
}
