//! The command line. It is parsed once, into the typed fields of [`Flags`].

mod emit;
mod flag;
mod goflags;
mod parse;
#[rustfmt::skip]
pub mod table;
mod values;

use std::ffi::OsString;

pub use emit::{Emission, Emit};
pub use flag::{Flag, Role};
pub use gantry_modules::split_quoted;
pub use goflags::goflags_for_go;
pub use parse::IsOfTests;
pub use values::{BuildMode, Flags, LoadFlags, Pgo, Recording, Refused, ReleaseFlags, ToolArguments};

#[derive(Default)]
pub struct Arguments {
    pub flags: Flags,
    /// The same flags, to be passed on: those of GOFLAGS, and then the others in their order.
    pub given: Vec<Given>,
    /// How many of them come from GOFLAGS.
    pub inherited: usize,
    pub operands: Vec<String>,
    /// The operands as they came, for a program whose arguments need not be UTF-8.
    pub raw_operands: Vec<OsString>,
    /// What the command line of `test` has for the test binary, in order.
    pub for_binary: Vec<ForBinary>,
    /// The names of the flags that `test` does not know.
    pub unknown: Vec<String>,
    /// The arguments without the flags that only gantry has.
    pub for_go: Vec<OsString>,
    /// A flag whose value is not UTF-8.
    pub not_text: Option<&'static Flag>,
    pub wants_help: bool,
}

pub enum ForBinary {
    /// By its index in [`Arguments::given`].
    Flag(usize),
    Other(OsString),
}

#[derive(Clone)]
pub struct Given {
    pub flag: &'static Flag,
    /// A switch and a duration have their usual spelling.
    pub value: String,
}

impl Arguments {
    /// Whether the last value of a flag is neither empty nor false.
    pub fn is_in_effect(&self, flag: &Flag) -> bool {
        let unset = if flag.is_switch() { "false" } else { "" };
        self.given.iter().rfind(|given| given.flag == flag).is_some_and(|last| last.value != unset)
    }

    /// The arguments for the test binary that are not flags of `test`.
    pub fn foreign_to_test(&self) -> impl Iterator<Item = &OsString> {
        self.for_binary.iter().filter_map(|argument| match argument {
            ForBinary::Other(word) => Some(word),
            ForBinary::Flag(_) => None,
        })
    }
}
