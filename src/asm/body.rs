//! An assembled `TEXT`, and what its adapters must know of it.

use gantry_base::{Position, Symbol};
use gantry_object::Atom;

use crate::declaration::{Flags, Text};
use crate::register::RegisterSet;

pub struct Body {
    pub atom: Atom,
    pub flags: Flags,
    pub effects: Effects,
    pub habits: Habits,
    /// The first branch to an address that it was given, which is not one from a table.
    pub unknown_branch: Option<Position>,
}

/// The names of a second copy of a body, which compiled code enters with its own return address on the stack, and
/// of the code that the copy jumps to when it is done.
#[derive(Clone, Copy)]
pub struct Detour {
    pub body: Symbol,
    pub exit: Symbol,
}

impl Detour {
    pub fn of(text: &Text) -> Detour {
        let [body, exit] = ["direct", "exit"].map(|suffix| format!("{}.{suffix}", text.entry()).into());
        Detour { body, exit }
    }
}

/// What an adapter must know of the code that it calls.
#[derive(Clone, Default)]
pub struct Effects {
    /// The registers that it names, or all if it holds raw bytes.
    pub registers: RegisterSet,
    /// The bytes that it uses below the stack pointer that it starts with.
    pub stack: i64,
    /// The symbols that it calls or jumps to.
    pub callees: Vec<Symbol>,
    /// It branches to code of which nothing is known.
    pub escapes: bool,
}

/// What a body does with the frame pointer, the stack pointer and its return address.
#[derive(Default)]
pub struct Habits {
    /// Its depth in the stack cannot be told from the text.
    pub moves_sp: bool,
    pub reads_return_address: bool,
    /// It reads that, or looks at the frame pointer that it was given.
    pub reads_caller: bool,
    /// It leaves by a jump to another function.
    pub jumps_away: bool,
}
