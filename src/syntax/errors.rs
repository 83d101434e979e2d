//! Errors by byte offset, kept until the file's lines are known.

use gantry_base::Diagnostic;

use crate::SourceFile;
use crate::ast::Pos;

#[derive(Default)]
pub(crate) struct Errors(Vec<Error>);

struct Error {
    pos: Pos,
    message: String,
    /// A second place, with which the message ends.
    related: Option<Pos>,
    is_syntax: bool,
}

pub(crate) struct Reported {
    pub all: Vec<Diagnostic>,
    pub first_syntax_error: Option<Diagnostic>,
}

impl Errors {
    #[cold]
    pub fn report(&mut self, pos: Pos, message: impl Into<String>) {
        self.0.push(Error { pos, message: message.into(), related: None, is_syntax: false });
    }

    #[cold]
    pub fn report_syntax(&mut self, pos: Pos, message: &str) {
        self.0.push(Error { pos, message: format!("syntax error: {message}"), related: None, is_syntax: true });
    }

    #[cold]
    pub fn report_with_place(&mut self, pos: Pos, message: String, related: Pos) {
        self.0.push(Error { pos, message, related: Some(related), is_syntax: false });
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Sorts the errors in the text of `source`. A line keeps one syntax error, since more are mostly its echo.
    pub fn into_diagnostics(self, source: &SourceFile) -> Reported {
        let mut kept: Vec<(Pos, bool, Diagnostic)> = Vec::new();
        let mut last_syntax_line = None;
        for Error { pos, mut message, related, is_syntax } in self.0 {
            if let Some(related) = related {
                message = format!("{message} {}", source.position(related));
            }
            let error = source.diagnostic(pos, message);
            let line = |error: &Diagnostic| Some((error.position.file, error.position.line));
            let repeats = if is_syntax {
                std::mem::replace(&mut last_syntax_line, line(&error)) == line(&error)
            } else {
                kept.last().is_some_and(|(.., last)| line(last) == line(&error) && last.message == error.message)
            };
            if !repeats {
                kept.push((pos, is_syntax, error));
            }
        }
        kept.sort_by_key(|(pos, ..)| *pos);
        let first_syntax_error = kept.iter().find(|(_, is_syntax, _)| *is_syntax).map(|(.., error)| error.clone());
        Reported { all: kept.into_iter().map(|(.., error)| error).collect(), first_syntax_error }
    }
}
