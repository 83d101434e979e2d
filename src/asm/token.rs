//! Splits assembly source into tokens.

use std::fmt;

use gantry_base::Symbol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Name(Symbol),
    Integer(i64),
    Float(f64),
    /// The text between the quotes, with its escapes.
    String(Symbol),
    ShiftLeft,
    ShiftRight,
    /// Any other character, including the newline.
    Mark(char),
    /// A malformed literal. It is an error only where it is used.
    Invalid(Symbol),
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Name(text) | Token::Invalid(text) => write!(f, "{text}"),
            Token::Integer(value) => write!(f, "{value}"),
            Token::Float(value) => write!(f, "{value:?}"),
            Token::String(text) => write!(f, "\"{text}\""),
            Token::ShiftLeft => f.write_str("<<"),
            Token::ShiftRight => f.write_str(">>"),
            Token::Mark(mark) => write!(f, "{}", mark.escape_debug()),
        }
    }
}

pub struct Lexer<'a> {
    rest: &'a str,
    /// The line on which the next token starts, unless a comment comes first.
    pub line: u32,
}

fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '·' | '∕')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer { rest: text.strip_prefix('\u{feff}').unwrap_or(text), line: 1 }
    }

    /// Whether `(` follows with no space before it.
    pub fn touches_parenthesis(&self) -> bool {
        self.rest.starts_with('(')
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            if self.rest.starts_with("//") {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let comment = self.take(comment.find("*/").map_or(self.rest.len(), |end| end + 4));
                self.line += comment.matches('\n').count() as u32;
            } else {
                return;
            }
        }
    }

    fn number(&mut self) -> Token {
        let bytes = self.rest.as_bytes();
        let hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
        let exponent = if hexadecimal { b'p' } else { b'e' };
        let belongs = |at: usize| match bytes[at] {
            b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
        };
        let text = self.take((1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len()));
        parse_number(text).unwrap_or_else(|| Token::Invalid(text.into()))
    }

    fn quoted(&mut self, quote: u8) -> Token {
        let bytes = self.rest.as_bytes();
        let mut end = 1;
        while end < bytes.len() && bytes[end] != quote && bytes[end] != b'\n' {
            end += if bytes[end] == b'\\' && matches!(bytes.get(end + 1), Some(b'\\' | b'"' | b'\'')) { 2 } else { 1 };
        }
        if bytes.get(end) != Some(&quote) {
            return Token::Invalid(self.take(end).into());
        }
        let text = self.take(end + 1);
        if quote == b'"' {
            return Token::String(text[1..end].into());
        }
        let value = unescape(&text[1..end]).and_then(|bytes| match bytes[..] {
            [byte] => Some(i64::from(byte)),
            _ => str::from_utf8(&bytes).ok()?.parse::<char>().ok().map(|rune| rune as i64),
        });
        value.map_or_else(|| Token::Invalid(text.into()), Token::Integer)
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        self.skip_blanks();
        let first = self.rest.chars().next()?;
        Some(match self.rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [quote @ (b'"' | b'\''), ..] => self.quoted(*quote),
            [b'<', b'<', ..] | [b'>', b'>', ..] => {
                self.take(2);
                if first == '<' { Token::ShiftLeft } else { Token::ShiftRight }
            }
            _ if continues_name(first) => {
                Token::Name(self.take(self.rest.find(|c| !continues_name(c)).unwrap_or(self.rest.len())).into())
            }
            _ => {
                self.take(first.len_utf8());
                self.line += u32::from(first == '\n');
                Token::Mark(first)
            }
        })
    }
}

fn parse_number(text: &str) -> Option<Token> {
    if text.contains('_') {
        return parse_number(&text.replace('_', ""));
    }
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if text.contains(['p', 'P']) => return hexadecimal_float(&text[2..]).map(Token::Float),
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o' | b'O', ..] => (&text[2..], 8),
        _ if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(Token::Float),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| Token::Integer(value as i64))
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, because the power alone may be out of range.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The bytes of a string that has Go's escapes.
pub fn unescape(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let number = |from, to, radix| u32::from_str_radix(escape.get(from..to)?, radix).ok();
        let length = match *escape.as_bytes().first()? {
            b'x' => {
                bytes.push(number(1, 3, 16)? as u8);
                3
            }
            b'0'..=b'7' => {
                bytes.push(number(0, 3, 8)?.try_into().ok()?);
                3
            }
            letter @ (b'u' | b'U') => {
                let length = if letter == b'u' { 5 } else { 9 };
                bytes.extend_from_slice(char::from_u32(number(1, length, 16)?)?.encode_utf8(&mut [0; 4]).as_bytes());
                length
            }
            letter => {
                bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[b"abfnrtv\\'\"".iter().position(|&known| known == letter)?]);
                1
            }
        };
        text = &escape[length..];
    }
    bytes.extend_from_slice(text.as_bytes());
    Some(bytes)
}
