//! Why a command is left to `go`.

use std::fmt;

use crate::Symbol;

/// Something that `go` does and gantry cannot. Any stage may find one, as long as nothing has been run and no output
/// written: the whole command line then goes to `go`.
#[derive(Clone, Debug, PartialEq)]
pub enum NeedsGo {
    Command(String),
    /// `flag` is as the user wrote it.
    Flag {
        flag: String,
        why: &'static str,
    },
    Setting {
        name: &'static str,
        value: String,
        why: &'static str,
    },
    /// A whole sentence, such as one about the release of Go that a module asks for.
    OfModules(String),
    /// `why` continues the sentence "package `path`...".
    Package {
        path: Symbol,
        why: String,
    },
}

impl fmt::Display for NeedsGo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NeedsGo::Command(name) => write!(f, "unknown command {name}"),
            NeedsGo::Flag { flag, why } => write!(f, "{flag} is not supported: {why}"),
            NeedsGo::Setting { name, value, why } => write!(f, "{name}={value} is not supported: {why}"),
            NeedsGo::OfModules(sentence) => f.write_str(sentence),
            NeedsGo::Package { path, why } => write!(f, "package {path} {why}"),
        }
    }
}
