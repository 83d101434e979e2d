//! Since Go 1.27 the testing package brackets the text of errors with control characters, and escapes a test's own.

use super::format::{Output, OutputType};

const ERROR_START: char = '\x0f';
const ERROR_END: char = '\x0e';
const ESCAPE: char = '\x1b';

/// Whether the byte that follows `line` stands for itself.
pub(super) fn escapes_next(line: &[u8]) -> bool {
    line.iter().rev().take_while(|&&byte| char::from(byte) == ESCAPE).count() % 2 == 1
}

#[derive(Default)]
pub(super) struct Markup {
    /// An error may have many lines.
    is_within_error: bool,
}

impl Markup {
    /// Divides a line into pieces of one type each, without the control characters.
    pub fn read(&mut self, line: Output) -> Vec<Output> {
        let carried = self.is_within_error.then_some(OutputType::ErrorContinuation);
        let mut piece = Output::empty(line.kind.or(carried));
        let mut pieces = Vec::new();
        let mut characters = line.text.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                ESCAPE => piece.text.extend(characters.next()),
                ERROR_START | ERROR_END => {
                    self.is_within_error = character == ERROR_START;
                    if !self.is_within_error {
                        piece.text.extend(characters.next_if_eq(&'\n'));
                    }
                    let next = Output::empty(self.is_within_error.then_some(OutputType::Error));
                    pieces.push(std::mem::replace(&mut piece, next));
                }
                _ => piece.text.push(character),
            }
        }
        pieces.push(piece);
        pieces.retain(|piece| !piece.text.is_empty());
        pieces
    }
}
