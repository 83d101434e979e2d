//! Why the modules of a build cannot be had.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// `go` would fail too.
    Refused(String),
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
        let (Error::Refused(text) | Error::NeedsGo(text)) = self;
        f.write_str(text)
    }
}
