//! Errors by byte offset, kept until the file's lines are known.

use gantry_base::Diagnostic;

use crate::ast::Pos;
use crate::{SourceFile, is_syntax_error};

#[derive(Default)]
pub(crate) struct Errors(Vec<Error>);

struct Error {
    pos: Pos,
    message: String,
    /// A second place, with which the message ends.
    related: Option<Pos>,
}

impl Errors {
    #[cold]
    pub fn report(&mut self, pos: Pos, message: impl Into<String>) {
        self.0.push(Error { pos, message: message.into(), related: None });
    }

    #[cold]
    pub fn report_with_place(&mut self, pos: Pos, message: String, related: Pos) {
        self.0.push(Error { pos, message, related: Some(related) });
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Sorts the errors in the text of `source`. A line keeps one syntax error, since more are mostly its echo.
    pub fn into_diagnostics(self, source: &SourceFile) -> Vec<Diagnostic> {
        let mut kept: Vec<(Pos, Diagnostic)> = Vec::new();
        let mut last_syntax_line = None;
        for Error { pos, mut message, related } in self.0 {
            if pos as usize > source.text.len() {
                continue;
            }
            if let Some(related) = related {
                message = format!("{message} {}", source.position(related));
            }
            let error = source.diagnostic(pos, message);
            let line = |error: &Diagnostic| Some((error.position.file, error.position.line));
            let repeats = if is_syntax_error(&error) {
                std::mem::replace(&mut last_syntax_line, line(&error)) == line(&error)
            } else {
                kept.last().is_some_and(|(_, last)| line(last) == line(&error) && last.message == error.message)
            };
            if !repeats {
                kept.push((pos, error));
            }
        }
        kept.sort_by_key(|(pos, _)| *pos);
        kept.into_iter().map(|(_, error)| error).collect()
    }
}
