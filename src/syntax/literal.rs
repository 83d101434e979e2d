//! The extent, the validity and the value of string and rune literals.

use unicode_general_category::{GeneralCategory, get_general_category};

use crate::ast::{Literal, LiteralKind};

/// An offset in a literal, and what is wrong there.
pub(crate) type Fault = (usize, String);

impl Literal {
    /// The bytes that a string literal stands for.
    pub fn string_value(&self) -> Vec<u8> {
        string_value(&self.text)
    }

    /// The code point that a rune literal stands for.
    pub fn rune_value(&self) -> u32 {
        match self.text[1..].chars().next() {
            Some('\\') => match escape(&self.text[1..], b'\'').1 {
                Ok(Escaped::Byte(byte)) => byte.into(),
                Ok(Escaped::Character(character)) => character.into(),
                Err(_) => unreachable!("the scanner checked {}", self.text),
            },
            first => first.map_or(0, u32::from),
        }
    }
}

/// Decodes a literal that the scanner accepted.
pub(crate) fn string_value(literal: &str) -> Vec<u8> {
    let mut rest = &literal[1..literal.len() - 1];
    if literal.starts_with('`') {
        return rest.bytes().filter(|&byte| byte != b'\r').collect();
    }
    let mut value = Vec::with_capacity(rest.len());
    while let Some(backslash) = memchr::memchr(b'\\', rest.as_bytes()) {
        value.extend_from_slice(&rest.as_bytes()[..backslash]);
        let (length, escaped) = escape(&rest[backslash..], b'"');
        match escaped {
            Ok(Escaped::Byte(byte)) => value.push(byte),
            Ok(Escaped::Character(character)) => value.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Err(_) => unreachable!("the scanner checked {literal}"),
        }
        rest = &rest[backslash + length..];
    }
    value.extend_from_slice(rest.as_bytes());
    value
}

/// Scans the interpreted string or the rune that `text` begins with. Gives its length, and its kind or first fault.
pub(crate) fn scan_quoted(text: &str) -> (usize, Result<LiteralKind, Fault>) {
    let bytes = text.as_bytes();
    let quote = bytes[0];
    let (kind, noun) =
        if quote == b'"' { (LiteralKind::String, "string") } else { (LiteralKind::Rune, "rune literal") };
    let (mut at, mut characters, mut fault) = (1, 0, None);
    loop {
        match bytes.get(at) {
            None => return (at, Err(fault.unwrap_or((0, format!("{noun} not terminated"))))),
            Some(b'\n') => return (at, Err(fault.unwrap_or((at, format!("newline in {noun}"))))),
            Some(&byte) if byte == quote => break,
            Some(b'\\') => {
                let (length, escaped) = escape(&text[at..], quote);
                at += length;
                characters += 1;
                if let Err(message) = escaped
                    && at < text.len()
                {
                    fault.get_or_insert((at, message));
                }
            }
            Some(_) => {
                characters += usize::from(text.is_char_boundary(at));
                at += 1;
            }
        }
    }
    let outcome = match (fault, kind, characters) {
        (Some(fault), ..) => Err(fault),
        (None, LiteralKind::Rune, 0) => Err((at, "empty rune literal or unescaped '".into())),
        (None, LiteralKind::Rune, 2..) => Err((0, "more than one character in rune literal".into())),
        _ => Ok(kind),
    };
    (at + 1, outcome)
}

enum Escaped {
    Byte(u8),
    Character(char),
}

/// Reads the escape sequence that `text` begins with, or as much of it as is right.
fn escape(text: &str, quote: u8) -> (usize, Result<Escaped, String>) {
    let simple = |byte| (2, Ok(Escaped::Byte(byte)));
    let (digits, radix) = match text.as_bytes().get(1) {
        Some(b'a') => return simple(7),
        Some(b'b') => return simple(8),
        Some(b'f') => return simple(12),
        Some(b'n') => return simple(b'\n'),
        Some(b'r') => return simple(b'\r'),
        Some(b't') => return simple(b'\t'),
        Some(b'v') => return simple(11),
        Some(&byte) if byte == b'\\' || byte == quote => return simple(byte),
        Some(b'0'..=b'7') => (1..4, 8),
        Some(b'x') => (2..4, 16),
        Some(b'u') => (2..6, 16),
        Some(b'U') => (2..10, 16),
        _ => return (1, Err("unknown escape".into())),
    };
    let mut value = 0u32;
    for at in digits.clone() {
        let character = text[at..].chars().next().unwrap_or('\0');
        let Some(digit) = character.to_digit(radix) else {
            let name = if radix == 8 { "octal" } else { "hexadecimal" };
            let shown = if character == '"' { "'\"'".into() } else { format!("{character:?}") };
            return (at, Err(format!("invalid character {shown} in {name} escape")));
        };
        value = value * radix + digit;
    }
    let escaped = if digits.len() < 4 {
        u8::try_from(value).map(Escaped::Byte).map_err(|_| format!("octal escape value {value} > 255"))
    } else {
        let invalid = || format!("escape is invalid Unicode code point {}", describe_character(value));
        char::from_u32(value).map(Escaped::Character).ok_or_else(invalid)
    };
    (digits.end, escaped)
}

/// `U+0023 '#'`, or only the number if the character cannot be seen.
pub(crate) fn describe_character(code: u32) -> String {
    use GeneralCategory::*;
    let is_visible = |character: &char| {
        let category = get_general_category(*character);
        !character.is_whitespace() && !matches!(category, Control | Format | PrivateUse | Unassigned)
    };
    match char::from_u32(code).filter(is_visible) {
        Some(character) => format!("U+{code:04X} '{character}'"),
        None => format!("U+{code:04X}"),
    }
}
