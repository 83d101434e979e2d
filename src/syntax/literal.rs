//! The faults and the values of string and rune literals.

use std::borrow::Cow;

use gantry_header::lexical::{self, BadEscape, Escaped, Extent, escape};

use crate::ast::{Literal, LiteralKind};

/// An offset in a literal, and what is wrong there.
pub(crate) type Fault = (usize, String);

impl Literal {
    /// The bytes that a string literal stands for.
    pub fn string_value(&self) -> Vec<u8> {
        string_value(&self.text).into_owned()
    }

    /// The code point that a rune literal stands for.
    pub fn rune_value(&self) -> u32 {
        match self.text[1..].chars().next() {
            Some('\\') => match escape(&self.text.as_bytes()[1..], b'\'').1 {
                Ok(Escaped::Byte(byte)) => byte.into(),
                Ok(Escaped::Character(character)) => character.into(),
                Err(_) => unreachable!("the scanner checked {}", self.text),
            },
            first => first.map_or(0, u32::from),
        }
    }
}

/// Decodes a literal that the scanner accepted.
pub(crate) fn string_value(literal: &str) -> Cow<'_, [u8]> {
    lexical::string_value(literal).unwrap_or_else(|| unreachable!("the scanner checked {literal}"))
}

/// The kind or the first fault of the literal that `text` begins with.
pub(crate) fn classify(text: &str, extent: Extent) -> Result<LiteralKind, Fault> {
    let Extent { length, is_closed } = extent;
    let quote = text.as_bytes()[0];
    let is_rune = quote == b'\'';
    let escaped_bytes = if quote == b'`' { 0 } else { check_escapes(text, length)? };
    if !is_closed {
        let noun = if is_rune { "rune literal" } else { "string" };
        let ends_text = length == text.len();
        return Err(if ends_text {
            (0, format!("{noun} not terminated"))
        } else {
            (length, format!("newline in {noun}"))
        });
    }
    if !is_rune {
        return Ok(LiteralKind::String);
    }
    match text[1..length - 1].chars().count() - escaped_bytes {
        0 => Err((1, "empty rune literal or unescaped '".into())),
        1 => Ok(LiteralKind::Rune),
        _ => Err((0, "more than one character in rune literal".into())),
    }
}

/// Counts the bytes that follow the backslashes of the escapes in `text[..end]`.
fn check_escapes(text: &str, end: usize) -> Result<usize, Fault> {
    let bytes = text.as_bytes();
    let mut at = 1;
    let mut count = 0;
    while let Some(plain) = memchr::memchr(b'\\', &bytes[at..end]) {
        let (length, escaped) = escape(&bytes[at + plain..], bytes[0]);
        at += plain + length;
        count += length - 1;
        // At the end of the text, the fault is the missing quote.
        if let Err(fault) = escaped
            && let Some(next) = text[at..].chars().next()
        {
            return Err((at, describe_escape(fault, next)));
        }
    }
    Ok(count)
}

#[cold]
fn describe_escape(fault: BadEscape, next: char) -> String {
    match fault {
        BadEscape::Unknown => "unknown escape".into(),
        BadEscape::Digit(radix) => {
            let name = if radix == 8 { "octal" } else { "hexadecimal" };
            let shown = if next == '"' { "'\"'".into() } else { format!("{next:?}") };
            format!("invalid character {shown} in {name} escape")
        }
        BadEscape::Byte(value) => format!("octal escape value {value} > 255"),
        BadEscape::CodePoint(value) => format!("escape is invalid Unicode code point U+{value:04X}"),
    }
}
