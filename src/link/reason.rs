//! Why a link is a full one.

use std::fmt;

use crate::Error;

#[derive(Debug)]
pub enum Reason {
    NoCache,
    FirstLink,
    OutputChanged,
    TimeIsFixed,
    Reproducible,
    NoBase,
    DependencyChanged,
    StringsChanged,
    HostChanged,
    TooMuchRepeated,
    SymbolIsGone,
    /// An overlay was tried. If the fault is the program's, the full link reports it.
    Failed(Error),
}

impl From<Error> for Reason {
    fn from(error: Error) -> Reason {
        Reason::Failed(error)
    }
}

impl From<std::io::Error> for Reason {
    fn from(error: std::io::Error) -> Reason {
        Reason::Failed(error.into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::NoCache => "the cache cannot be written",
            Reason::FirstLink => "nothing was linked to this output before",
            Reason::OutputChanged => "the output was changed or removed",
            Reason::TimeIsFixed => "the time of the output cannot be set",
            Reason::Reproducible => "its bytes must depend only on the source",
            Reason::NoBase => "the earlier image takes no updates",
            Reason::DependencyChanged => "a package of the standard library changed or is gone",
            Reason::StringsChanged => "the flags of the link changed",
            Reason::HostChanged => "the C side changed",
            Reason::TooMuchRepeated => "earlier edits have been carried along for too long",
            Reason::SymbolIsGone => "the earlier image needs a symbol that is gone",
            Reason::Failed(Error::TooLarge) => "the changed packages are large",
            Reason::Failed(Error::Io(cause)) => return write!(f, "the earlier image could not be updated: {cause}"),
            Reason::Failed(cause) => return write!(f, "the changed packages do not fit the earlier image: {cause}"),
        })
    }
}
