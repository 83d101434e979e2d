//! Splits text into tokens, implies semicolons and collects the directives in comments.

use gantry_base::Symbol;
use gantry_contract::Release;
use gantry_header::lexical::{self, BOM, Extent, is_word_byte};

use crate::ast::{BinaryOp, LiteralKind, Pos};
use crate::directive::Directives;
use crate::errors::Errors;
use crate::literal;
use crate::number;
use crate::token::Token;
use crate::unicode::{Class, describe_character};

pub(crate) struct Scanner<'a> {
    pub text: &'a str,
    pub token: Token,
    /// The token is `start..end`, which is empty for an implied semicolon.
    pub start: Pos,
    pub end: Pos,
    pub previous_end: Pos,
    /// The last word scanned.
    pub name: Symbol,
    pub errors: Errors,
    pub directives: Directives,
    /// Recent words by hash, which spares most of them the interner's lock and the keyword test.
    words: Box<[(Symbol, Token)]>,
}

/// Whether the text is an identifier in some release. A keyword is none.
pub fn is_identifier(text: &str) -> bool {
    let class = |character| Class::of(character, Release::NEWEST);
    let is_allowed = |character| character == '_' || class(character).is_letter() || class(character) == Class::Digit;
    text.starts_with(|first| class(first) != Class::Digit)
        && text.chars().all(is_allowed)
        && Token::of_word(text) == Token::Name
}

impl<'a> Scanner<'a> {
    /// Stands before the first token. `expected_bytes` is about how much of the text will be scanned.
    pub fn new(text: &'a str, expected_bytes: usize, errors: Errors, directives: Directives) -> Self {
        let start = if text.starts_with(BOM) { BOM.len() as Pos } else { 0 };
        let name = Symbol::default();
        let words = vec![(name, Token::Name); (expected_bytes / 16).clamp(16, 4096).next_power_of_two()].into();
        Scanner { text, token: Token::Semicolon, start, end: start, previous_end: 0, name, errors, directives, words }
    }

    pub fn release(&self) -> Release {
        self.directives.release
    }

    pub fn token_text(&self) -> &'a str {
        &self.text[self.start as usize..self.end as usize]
    }

    /// Gives up on the rest of the text.
    pub fn skip_to_end(&mut self) {
        self.set(Token::Eof, self.text.len(), self.text.len());
    }

    /// 0 past the end, a byte that the text never holds.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn set(&mut self, token: Token, start: usize, end: usize) {
        (self.token, self.start, self.end) = (token, start as Pos, end as Pos);
    }

    pub fn advance(&mut self) {
        self.previous_end = self.end;
        let implies_semicolon = self.token.ends_statement();
        let mut at = self.end as usize;
        loop {
            let (token, end) = match self.byte(at) {
                b' ' | b'\t' | b'\r' => {
                    at += 1;
                    continue;
                }
                b'\n' | 0 if implies_semicolon => (Token::Semicolon, at),
                b'\n' => {
                    at += 1;
                    continue;
                }
                0 => (Token::Eof, at),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => self.word(at),
                b'0'..=b'9' => self.number(at),
                b'.' if self.byte(at + 1).is_ascii_digit() => self.number(at),
                b'"' | b'\'' | b'`' => self.quoted(at),
                b'/' if let Some(comment) = lexical::comment(&self.text.as_bytes()[at..]) => {
                    let end = at + comment.length;
                    if self.byte(at + 1) == b'/' {
                        self.line_comment(at, end);
                    } else if implies_semicolon && (!comment.is_closed || self.text[at..end].contains('\n')) {
                        return self.set(Token::Semicolon, at, at);
                    } else {
                        self.block_comment(at, comment);
                    }
                    at = end;
                    continue;
                }
                byte => match self.punctuation(at) {
                    Some((token, length)) => (token, at + length),
                    None => {
                        let shown = describe_character(byte.into(), self.release());
                        self.errors.report(at as Pos, format!("invalid character {shown}"));
                        at += 1;
                        continue;
                    }
                },
            };
            return self.set(token, at, end);
        }
    }

    fn word(&mut self, start: usize) -> (Token, usize) {
        let mut end = start;
        let mut hash = 0u32;
        let mut all_bits = 0u8;
        while is_word_byte(self.byte(end)) {
            hash = hash.wrapping_mul(33).wrapping_add(self.byte(end).into());
            all_bits |= self.byte(end);
            end += 1;
        }
        if !all_bits.is_ascii() {
            self.check_unicode_word(start, end);
        }
        let word = &self.text[start..end];
        let slot = &mut self.words[(hash.wrapping_mul(0x9e37_79b1) >> 20) as usize & (self.words.len() - 1)];
        if slot.0.as_str() != word {
            *slot = (Symbol::new(word), Token::of_word(word));
        }
        self.name = slot.0;
        (slot.1, end)
    }

    /// A word takes in every character outside ASCII, so that a stray one causes a single error.
    #[cold]
    fn check_unicode_word(&mut self, start: usize, end: usize) {
        for (offset, character) in self.text[start..end].char_indices() {
            let shown = || describe_character(character, self.release());
            let message = match Class::of(character, self.release()) {
                Class::Digit if offset == 0 => format!("identifier cannot begin with digit {}", shown()),
                Class::Sign | Class::Invisible if character != '_' => {
                    format!("invalid character {} in identifier", shown())
                }
                _ => continue,
            };
            self.errors.report((start + offset) as Pos, message);
        }
    }

    fn number(&mut self, start: usize) -> (Token, usize) {
        let (length, outcome) = number::scan(&self.text.as_bytes()[start..]);
        (self.literal_token(start, outcome), start + length)
    }

    fn literal_token(&mut self, start: usize, outcome: Result<LiteralKind, literal::Fault>) -> Token {
        outcome.map_or_else(
            |(offset, message)| {
                self.errors.report((start + offset) as Pos, message);
                Token::BadLiteral
            },
            Token::Literal,
        )
    }

    fn quoted(&mut self, start: usize) -> (Token, usize) {
        let rest = &self.text[start..];
        let extent = lexical::literal(rest.as_bytes());
        (self.literal_token(start, literal::classify(rest, extent)), start + extent.length)
    }

    fn line_comment(&mut self, start: usize, end: usize) {
        if matches!(self.byte(start + 2), b'g' | b'l') {
            self.directives.line_comment(self.text, start, end, &mut self.errors);
        }
    }

    fn block_comment(&mut self, start: usize, comment: Extent) {
        let end = start + comment.length;
        if !comment.is_closed {
            self.errors.report(start as Pos, "comment not terminated");
        } else if let Some(place) = self.text[start + 2..end - 2].strip_prefix("line ") {
            self.directives.line_directive(place, start + "/*line ".len(), end, &mut self.errors);
        }
    }

    /// The longest operator or delimiter at `at`, and its length.
    #[inline]
    fn punctuation(&self, at: usize) -> Option<(Token, usize)> {
        use BinaryOp::*;
        let arithmetic = |op, length| match self.byte(at + length) {
            b'=' => (Token::OpAssign(op), length + 1),
            _ => (Token::Binary(op), length),
        };
        Some(match (self.byte(at), self.byte(at + 1)) {
            (b'(', _) => (Token::LParen, 1),
            (b')', _) => (Token::RParen, 1),
            (b'[', _) => (Token::LBracket, 1),
            (b']', _) => (Token::RBracket, 1),
            (b'{', _) => (Token::LBrace, 1),
            (b'}', _) => (Token::RBrace, 1),
            (b',', _) => (Token::Comma, 1),
            (b';', _) => (Token::Semicolon, 1),
            (b'~', _) => (Token::Tilde, 1),
            (b':', b'=') => (Token::Define, 2),
            (b':', _) => (Token::Colon, 1),
            (b'.', b'.') if self.byte(at + 2) == b'.' => (Token::Ellipsis, 3),
            (b'.', _) => (Token::Dot, 1),
            (b'=', b'=') => (Token::Binary(Eq), 2),
            (b'=', _) => (Token::Assign, 1),
            (b'!', b'=') => (Token::Binary(Ne), 2),
            (b'!', _) => (Token::Not, 1),
            (b'+', b'+') => (Token::IncDec(Add), 2),
            (b'+', _) => arithmetic(Add, 1),
            (b'-', b'-') => (Token::IncDec(Sub), 2),
            (b'-', _) => arithmetic(Sub, 1),
            (b'*', _) => arithmetic(Mul, 1),
            (b'/', _) => arithmetic(Div, 1),
            (b'%', _) => arithmetic(Rem, 1),
            (b'^', _) => arithmetic(Xor, 1),
            (b'|', b'|') => (Token::Binary(OrOr), 2),
            (b'|', _) => arithmetic(Or, 1),
            (b'&', b'&') => (Token::Binary(AndAnd), 2),
            (b'&', b'^') => arithmetic(AndNot, 2),
            (b'&', _) => arithmetic(And, 1),
            (b'<', b'-') => (Token::Arrow, 2),
            (b'<', b'<') => arithmetic(Shl, 2),
            (b'<', b'=') => (Token::Binary(Le), 2),
            (b'<', _) => (Token::Binary(Lt), 1),
            (b'>', b'>') => arithmetic(Shr, 2),
            (b'>', b'=') => (Token::Binary(Ge), 2),
            (b'>', _) => (Token::Binary(Gt), 1),
            _ => return None,
        })
    }
}
