//! The text of a file, and the mapping from byte offsets to lines and columns.

use std::sync::Arc;

use gantry_base::{Diagnostic, Position, Symbol};

use crate::ast::{Pos, Span};

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: Symbol,
    /// Bytes that are not UTF-8 have been reported and replaced one for one.
    pub text: Arc<String>,
    line_starts: Vec<Pos>,
    /// Ordered by offset.
    line_directives: Vec<LineDirective>,
}

/// Says that the byte at `offset` is at `position`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineDirective {
    pub offset: Pos,
    pub position: Position,
}

impl SourceFile {
    pub(crate) fn new(path: Symbol, text: Arc<String>, line_directives: Vec<LineDirective>) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline as Pos + 1);
        let line_starts = std::iter::once(0).chain(after_newlines).collect();
        SourceFile { path, text, line_starts, line_directives }
    }

    /// The position after `//line` directives.
    pub fn position(&self, pos: Pos) -> Position {
        let actual = self.physical_position(pos);
        let preceding = self.line_directives.partition_point(|directive| directive.offset <= pos);
        let Some(LineDirective { offset, position: base }) = self.line_directives[..preceding].last() else {
            return actual;
        };
        let lines = actual.line - self.physical_position(*offset).line;
        let column = match (base.column, lines) {
            (0, _) => 0,
            (column, 0) => column + (pos - offset),
            _ => actual.column,
        };
        Position { file: base.file, line: base.line + lines, column }
    }

    /// The position in the file itself, whatever `//line` directives say.
    pub fn physical_position(&self, pos: Pos) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= pos);
        Position { file: self.path, line: line as u32, column: pos - self.line_starts[line - 1] + 1 }
    }

    pub fn has_line_directives(&self) -> bool {
        !self.line_directives.is_empty()
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn diagnostic(&self, pos: Pos, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.position(pos), message)
    }
}
