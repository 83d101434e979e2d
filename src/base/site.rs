//! Where an instruction came from, through inlined calls. Both IRs and the machine code use these.

use serde::{Deserialize, Serialize};

use crate::{Position, Symbol};

/// A source line, as part of one of the function's [`Frame`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: Symbol,
    pub line: u32,
    /// An index into the function's frames.
    pub frame: u32,
}

/// Frame 0 is the function itself. Each later one is a call inlined into an earlier frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The name in tracebacks.
    pub function: Symbol,
    pub file: Symbol,
    /// The line of the `func` keyword.
    pub start_line: u32,
    /// Made by the compiler, and left out of tracebacks and of `recover`'s count of frames.
    pub wrapper: bool,
    /// The inlined call; `None` for frame 0.
    pub caller: Option<Site>,
}

impl Frame {
    pub fn position(&self) -> Position {
        Position { file: self.file, line: self.start_line, column: 0 }
    }
}
