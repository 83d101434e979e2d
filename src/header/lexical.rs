//! Where words, comments and quoted literals end in Go text, and what the literals stand for.
//!
//! Everything that reads Go text builds on this. It takes any bytes, and leaves it to the parser to word their faults.

use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;

pub const BOM: &str = "\u{feff}";

/// How far a comment or a literal reaches. One that is not closed takes all that could belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub length: usize,
    pub is_closed: bool,
}

/// Any byte outside ASCII counts, since only a word can hold one.
#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

/// The offset of the first `byte` at or after `from`.
fn find(text: &[u8], from: usize, byte: u8) -> Option<usize> {
    // This is std's `memchr`, and spares the build script of stdmod a dependency.
    let passed = (&text[from..]).skip_until(byte).ok()?;
    let last = from + passed.checked_sub(1)?;
    (text[last] == byte).then_some(last)
}

/// The comment that `text` begins with, if any. A line comment ends before its newline.
pub fn comment(text: &[u8]) -> Option<Extent> {
    match text {
        [b'/', b'/', ..] => Some(Extent { length: find(text, 2, b'\n').unwrap_or(text.len()), is_closed: true }),
        [b'/', b'*', ..] => {
            let mut from = 2;
            while let Some(star) = find(text, from, b'*') {
                from = star + 1;
                if text.get(from) == Some(&b'/') {
                    return Some(Extent { length: from + 1, is_closed: true });
                }
            }
            Some(Extent { length: text.len(), is_closed: false })
        }
        _ => None,
    }
}

/// The string or rune literal whose opening quote `text` begins with.
pub fn literal(text: &[u8]) -> Extent {
    let quote = text[0];
    if quote == b'`' {
        let close = find(text, 1, quote);
        return Extent { length: close.map_or(text.len(), |close| close + 1), is_closed: close.is_some() };
    }
    let mut at = 1;
    loop {
        match text[at..] {
            [] | [b'\n', ..] => return Extent { length: at, is_closed: false },
            [byte, ..] if byte == quote => return Extent { length: at + 1, is_closed: true },
            [b'\\', escaped, ..] if escaped != b'\n' => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of the string or rune literal that starts `text`, if it is closed.
pub fn literal_length(text: &[u8]) -> Option<usize> {
    let extent = literal(text);
    extent.is_closed.then_some(extent.length)
}

/// The comments of a text that begins between two tokens.
pub fn comments(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text[at..].iter().position(|byte| matches!(byte, b'/' | b'"' | b'\'' | b'`'))?;
            if let Some(Extent { length, .. }) = comment(&text[at..]) {
                at += length;
                return Some(at - length..at);
            }
            at += if text[at] == b'/' { 1 } else { literal(&text[at..]).length };
        }
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escaped {
    Byte(u8),
    Character(char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadEscape {
    Unknown,
    /// A digit of this radix is missing.
    Digit(u32),
    /// An octal value above 255.
    Byte(u32),
    CodePoint(u32),
}

/// Reads the escape sequence that `text` begins with, or as much of it as is right, and gives that length.
pub fn escape(text: &[u8], quote: u8) -> (usize, Result<Escaped, BadEscape>) {
    let simple = |byte| (2, Ok(Escaped::Byte(byte)));
    let (digits, radix) = match text.get(1) {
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
        _ => return (1, Err(BadEscape::Unknown)),
    };
    let mut value = 0u32;
    for at in digits.clone() {
        let Some(digit) = text.get(at).and_then(|&byte| char::from(byte).to_digit(radix)) else {
            return (at, Err(BadEscape::Digit(radix)));
        };
        value = value * radix + digit;
    }
    let escaped = if digits.len() < 4 {
        u8::try_from(value).map(Escaped::Byte).or(Err(BadEscape::Byte(value)))
    } else {
        char::from_u32(value).map(Escaped::Character).ok_or(BadEscape::CodePoint(value))
    };
    (digits.end, escaped)
}

/// The bytes that a string literal stands for. It starts and ends with its quotes.
pub fn string_value(literal: &str) -> Option<Cow<'_, [u8]>> {
    let mut rest = match literal.as_bytes() {
        [b'`', raw @ .., b'`'] if raw.contains(&b'\r') => {
            return Some(raw.iter().copied().filter(|&byte| byte != b'\r').collect());
        }
        [b'`', raw @ .., b'`'] => return Some(raw.into()),
        [b'"', body @ .., b'"'] if !body.contains(&b'\\') => return Some(body.into()),
        [b'"', body @ .., b'"'] => body,
        _ => return None,
    };
    let mut value = Vec::with_capacity(rest.len());
    while let Some(backslash) = find(rest, 0, b'\\') {
        value.extend_from_slice(&rest[..backslash]);
        let (length, escaped) = escape(&rest[backslash..], b'"');
        match escaped.ok()? {
            Escaped::Byte(byte) => value.push(byte),
            Escaped::Character(character) => value.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
        rest = &rest[backslash + length..];
    }
    value.extend_from_slice(rest);
    Some(value.into())
}

/// As [`string_value`], if the value is UTF-8.
pub fn unquote(literal: &str) -> Option<Cow<'_, str>> {
    match string_value(literal)? {
        Cow::Borrowed(bytes) => std::str::from_utf8(bytes).ok().map(Cow::Borrowed),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
    }
}

/// Splits text at spaces into words and string literals, each with its offset. The error is that of a bad literal.
pub fn quoted_fields(text: &str) -> Result<Vec<(usize, Cow<'_, str>)>, usize> {
    let mut fields = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        let (length, field) = first_field(rest).ok_or(offset)?;
        fields.push((offset, field));
        rest = rest[length..].trim_start();
    }
    Ok(fields)
}

fn first_field(text: &str) -> Option<(usize, Cow<'_, str>)> {
    if !text.starts_with(['"', '`']) {
        let word = text.split(char::is_whitespace).next()?;
        return Some((word.len(), word.into()));
    }
    let (quoted, after) = text.split_at(literal_length(text.as_bytes())?);
    if after.starts_with(|next: char| !next.is_whitespace()) {
        return None;
    }
    let value = match string_value(quoted)? {
        Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    };
    Some((quoted.len(), value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_are_not_sought_in_literals() {
        let text = "a / b /*/ \" **/ '\"' \"\\\"//\" `/*\n` // c\n\"open\\\n/* d";
        let found: Vec<&str> = comments(text.as_bytes()).map(|range| &text[range]).collect();
        assert_eq!(found, ["/*/ \" **/", "// c", "/* d"]);
    }

    #[test]
    fn values_of_strings() {
        for (literal, value) in [
            (r#""a\x41\101\u00e9\"\n""#, Some("aAAé\"\n")),
            ("`a\r\n\\n`", Some("a\n\\n")),
            (r#""\x+1""#, None),
            (r#""\400""#, None),
            (r#""\ud800""#, None),
            (r#""\'""#, None),
            (r#""\xff""#, None),
            ("\"", None),
        ] {
            assert_eq!(unquote(literal).as_deref(), value, "{literal}");
        }
    }

    #[test]
    fn fields() {
        assert_eq!(quoted_fields(" a\t\"b c\" `d`"), Ok(vec![(1, "a".into()), (3, "b c".into()), (9, "d".into())]));
        assert_eq!(quoted_fields("a \"b\"c"), Err(2));
        assert_eq!(quoted_fields("a `b"), Err(2));
    }
}
