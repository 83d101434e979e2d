//! Source positions and the errors reported at them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Symbol;

/// A place in a source file, after `//line` directives. A line or column of 0 is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub file: Symbol,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        [self.line, self.column].iter().take_while(|&&part| part != 0).try_for_each(|part| write!(f, ":{part}"))
    }
}

/// A mistake in the user's program. Further lines of the message start with a tab.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    pub position: Position,
    pub message: String,
}

impl Diagnostic {
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        Diagnostic { position, message: message.into() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.position.file.is_empty() {
            write!(f, "{}: ", self.position)?;
        }
        f.write_str(&self.message)
    }
}
