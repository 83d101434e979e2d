//! Why the modules of a build cannot be had.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// `go` would fail too.
    Refused(String),
    /// The same, with a message that `go` prints without its own name.
    Verbatim(String),
    /// gantry cannot do this, and `go` may. The text is one line that says why.
    NeedsGo(String),
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Refused(message)
    }
}

impl From<Error> for String {
    fn from(error: Error) -> String {
        error.to_string()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Error::Refused(text) | Error::Verbatim(text) | Error::NeedsGo(text)) = self;
        f.write_str(text)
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
