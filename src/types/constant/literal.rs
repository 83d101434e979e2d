//! The values of literals. The scanner has checked their form.

use gantry_syntax::ast::{Literal, LiteralKind};
use num_bigint::BigInt;

use super::{Const, Real};

/// Reading a number takes quadratic time, and no useful one is longer than this.
const MAX_LENGTH: usize = 10_000;

impl Const {
    /// It is unknown if the literal is excessively long or large.
    pub fn from_literal(literal: &Literal) -> Const {
        match literal.kind {
            LiteralKind::String => Const::from_bytes(literal.string_value()),
            LiteralKind::Rune => Const::Int(literal.rune_value().into()),
            kind => parse_number(kind, &literal.text).unwrap_or(Const::Unknown),
        }
    }
}

fn parse_number(kind: LiteralKind, text: &str) -> Option<Const> {
    if kind == LiteralKind::Int
        && (text.len() == 1 || !text.starts_with('0'))
        && let Ok(small) = text.parse()
    {
        return Some(Const::Int(small));
    }
    if text.len() > MAX_LENGTH {
        return None;
    }
    let text = text.trim_end_matches('i').replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ if kind == LiteralKind::Int && text.starts_with('0') => (8, text.as_str()),
        _ => (10, text.as_str()),
    };
    match kind {
        LiteralKind::Int => match i64::from_str_radix(digits, radix) {
            Ok(small) => Some(Const::Int(small)),
            Err(_) => BigInt::parse_bytes(digits.as_bytes(), radix).map(Const::from_big),
        },
        LiteralKind::Float => parse_real(digits, radix).map(Const::from_real),
        _ => Some(Const::from_parts(Real::from_int(0), parse_real(digits, radix)?)),
    }
}

fn parse_real(text: &str, radix: u32) -> Option<Real> {
    let (mantissa, exponent) = text.split_once(if radix == 16 { 'p' } else { 'e' }).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = BigInt::parse_bytes([whole, fraction].concat().as_bytes(), radix)?;
    let exponent = exponent.parse::<i64>().ok()?.clamp(-1 << 40, 1 << 40);
    let real = match radix {
        16 => Real::from_binary(mantissa, exponent - 4 * fraction.len() as i64),
        _ => Real::from_decimal(mantissa, exponent - fraction.len() as i64),
    };
    (!real.is_too_large()).then_some(real)
}
