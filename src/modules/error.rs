//! Why the modules of a build cannot be had.

use crate::replacements::ReplaceError;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// `go` would fail too.
    #[error("{0}")]
    Refused(String),
    /// The same, with a message that `go` prints without its own name.
    #[error("{0}")]
    Verbatim(String),
    /// gantry cannot do this, and `go` may. The text is one line that says why.
    #[error("{0}")]
    NeedsGo(String),
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Refused(message)
    }
}

/// An error, and how much it spoils.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// The packages that do not need this import can still be built.
    OfImport(String),
    OfCommand(Error),
}

impl From<String> for Fault {
    fn from(message: String) -> Fault {
        Fault::OfImport(message)
    }
}

impl From<ReplaceError> for Error {
    fn from(error: ReplaceError) -> Error {
        Error::Refused(error.to_string())
    }
}

impl From<ReplaceError> for Fault {
    fn from(error: ReplaceError) -> Fault {
        Fault::OfImport(error.to_string())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::OfCommand(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        match fault {
            Fault::OfImport(message) => Error::Refused(message),
            Fault::OfCommand(error) => error,
        }
    }
}

impl Error {
    pub(crate) fn untidy() -> Error {
        Error::Refused("updates to go.mod needed; to update it:\n\tgo mod tidy".to_string())
    }
}
