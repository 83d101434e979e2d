//! The extent and the validity of number literals.

use crate::ast::LiteralKind;
use crate::literal::Fault;

/// Takes the longest prefix of `text` that looks like a number, and judges it afterwards.
pub(crate) fn scan(text: &[u8]) -> (usize, Result<LiteralKind, Fault>) {
    let number = Number::split(text);
    (number.text.len(), number.classify())
}

/// The parts of a number as offsets in its text.
struct Number<'a> {
    text: &'a [u8],
    /// 10 unless there is a prefix with a letter.
    radix: u32,
    point: Option<usize>,
    mantissa_end: usize,
    /// The lower-case letter and the digits.
    exponent: Option<(u8, &'a [u8])>,
    imaginary: bool,
}

impl<'a> Number<'a> {
    fn split(text: &'a [u8]) -> Self {
        let lower = |at: usize| text.get(at).map_or(0, u8::to_ascii_lowercase);
        let digits_end = |from: usize, radix: u32| {
            from + text[from..].iter().take_while(|&&byte| byte == b'_' || is_digit(byte, radix.max(10))).count()
        };
        let radix = match (lower(0), lower(1)) {
            (b'0', b'x') => 16,
            (b'0', b'o') => 8,
            (b'0', b'b') => 2,
            _ => 10,
        };
        let mut end = digits_end(if radix == 10 { 0 } else { 2 }, radix);
        let point = (lower(end) == b'.').then_some(end);
        if point.is_some() {
            end = digits_end(end + 1, radix);
        }
        let mantissa_end = end;
        let exponent = matches!(lower(end), b'e' | b'p').then(|| {
            let digits = end + 1 + usize::from(matches!(lower(end + 1), b'+' | b'-'));
            end = digits_end(digits, 10);
            (lower(mantissa_end), &text[digits..end])
        });
        let imaginary = text.get(end) == Some(&b'i');
        Number { text: &text[..end + usize::from(imaginary)], radix, point, mantissa_end, exponent, imaginary }
    }

    fn classify(&self) -> Result<LiteralKind, Fault> {
        let kind = if self.imaginary {
            LiteralKind::Imaginary
        } else if self.point.is_some() || self.exponent.is_some() {
            LiteralKind::Float
        } else {
            LiteralKind::Int
        };
        self.check_shape()?;
        self.check_digits(kind)?;
        self.check_separators()?;
        Ok(kind)
    }

    fn prefix_length(&self) -> usize {
        if self.radix == 10 { 0 } else { 2 }
    }

    fn check_shape(&self) -> Result<(), Fault> {
        let has_digits = |part: &[u8]| part.iter().any(u8::is_ascii_hexdigit);
        if self.radix < 10
            && let Some(point) = self.point
        {
            return Err((point, format!("invalid radix point in {} literal", radix_name(self.radix))));
        }
        let end = self.mantissa_end;
        if !has_digits(&self.text[self.prefix_length()..end]) {
            return Err((end, format!("{} literal has no digits", radix_name(self.radix))));
        }
        let needs = |mantissa| (end, format!("'{}' exponent requires {mantissa} mantissa", self.text[end] as char));
        match self.exponent {
            Some((b'e', _)) if self.radix != 10 => Err(needs("decimal")),
            Some((b'p', _)) if self.radix != 16 => Err(needs("hexadecimal")),
            Some((_, digits)) if !has_digits(digits) => {
                Err((self.text.len() - usize::from(self.imaginary), "exponent has no digits".into()))
            }
            None if self.radix == 16 && self.point.is_some() => {
                Err((end, "hexadecimal mantissa requires a 'p' exponent".into()))
            }
            _ => Ok(()),
        }
    }

    fn check_digits(&self, kind: LiteralKind) -> Result<(), Fault> {
        let radix = match self.radix {
            10 if kind == LiteralKind::Int && self.text[0] == b'0' => 8,
            10 | 16 => return Ok(()),
            radix => radix,
        };
        let is_wrong = |&at: &usize| self.text[at] != b'_' && !is_digit(self.text[at], radix);
        match (self.prefix_length()..self.mantissa_end).find(is_wrong) {
            Some(at) => {
                Err((at, format!("invalid digit '{}' in {} literal", self.text[at] as char, radix_name(radix))))
            }
            None => Ok(()),
        }
    }

    fn check_separators(&self) -> Result<(), Fault> {
        let digit_at = |at: usize| self.text.get(at).is_some_and(|&byte| is_digit(byte, self.radix.max(10)));
        for at in (1..self.text.len()).filter(|&at| self.text[at] == b'_') {
            let follows_digit = digit_at(at - 1) || at == self.prefix_length();
            // Of two underscores, the second is blamed.
            if !follows_digit || !(digit_at(at + 1) || self.text.get(at + 1) == Some(&b'_')) {
                return Err((at, "'_' must separate successive digits".into()));
            }
        }
        Ok(())
    }
}

fn is_digit(byte: u8, radix: u32) -> bool {
    char::from(byte).is_digit(radix)
}

fn radix_name(radix: u32) -> &'static str {
    match radix {
        2 => "binary",
        8 => "octal",
        10 => "decimal",
        _ => "hexadecimal",
    }
}
