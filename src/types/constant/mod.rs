//! The exact values of constant expressions.

mod arithmetic;
mod literal;
mod real;
mod string;

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
pub use real::Real;
pub use string::{Str, quote};

use crate::Basic;

/// The most bits of an untyped integer.
const MAX_INT_BITS: u64 = 512;
/// The longest string.
pub const MAX_STRING_LEN: usize = 2_000_000_000;

/// `==` compares representations, so `1` differs from `1.0`: see [`Const::compare`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Const {
    /// The value of an expression that has an error.
    Unknown,
    Bool(bool),
    Str(Str),
    Int(i64),
    /// Never in the range of `Int`.
    BigInt(Arc<BigInt>),
    Float(Arc<Real>),
    Complex(Arc<(Real, Real)>),
}

/// Why a constant is no value of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrepresentable {
    /// It is of another kind, as a string is for a numeric type.
    Mismatch,
    Truncated,
    Overflows,
}

impl Const {
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Const {
        Const::Str(Str::new(bytes.into()))
    }

    pub fn from_i64(value: i64) -> Const {
        Const::Int(value)
    }

    pub fn from_u64(value: u64) -> Const {
        Const::from_i128(value.into())
    }

    fn from_i128(value: i128) -> Const {
        i64::try_from(value).map_or_else(|_| Const::BigInt(Arc::new(value.into())), Const::Int)
    }

    pub(crate) fn from_big(value: BigInt) -> Const {
        value.to_i64().map_or_else(|| Const::BigInt(Arc::new(value)), Const::Int)
    }

    /// It is unknown for an infinity or a NaN.
    pub fn from_f64(value: f64) -> Const {
        Real::from_f64(value).map_or(Const::Unknown, Const::from_real)
    }

    pub(crate) fn from_real(value: Real) -> Const {
        Const::Float(Arc::new(value))
    }

    pub(crate) fn from_parts(real: Real, imag: Real) -> Const {
        Const::Complex(Arc::new((real, imag)))
    }

    pub fn complex(real: &Const, imag: &Const) -> Const {
        real.to_real().zip(imag.to_real()).map_or(Const::Unknown, |(real, imag)| Const::from_parts(real, imag))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Const::Unknown)
    }

    /// Whether it is held as an integer. For `2.0`, see [`Const::to_int`].
    pub fn is_int(&self) -> bool {
        matches!(self, Const::Int(_) | Const::BigInt(_))
    }

    fn is_number(&self) -> bool {
        self.is_int() || matches!(self, Const::Float(_) | Const::Complex(_))
    }

    /// Whether it is the number zero.
    pub fn is_zero(&self) -> bool {
        self.sign() == 0
    }

    /// -1, 0 or 1. A complex number is 0 only if both parts are, and what is no number is 1.
    pub fn sign(&self) -> i32 {
        match self {
            Const::Int(value) => value.signum() as i32,
            Const::BigInt(value) if value.is_negative() => -1,
            Const::Float(value) => value.sign(),
            Const::Complex(parts) => parts.0.sign() | parts.1.sign(),
            _ => 1,
        }
    }

    /// The bits in the absolute value of an integer.
    pub fn bit_len(&self) -> u64 {
        match self {
            Const::Int(value) => (64 - value.unsigned_abs().leading_zeros()).into(),
            Const::BigInt(value) => value.bits(),
            _ => 0,
        }
    }

    /// Whether it is beyond what even an untyped constant may hold.
    pub fn is_too_large(&self) -> bool {
        match self {
            Const::Str(text) => text.len() > MAX_STRING_LEN,
            Const::Float(value) => value.is_too_large(),
            Const::Complex(parts) => parts.0.is_too_large() || parts.1.is_too_large(),
            _ => self.bit_len() > MAX_INT_BITS,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Const::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Const::Str(text) = self { Some(text.as_bytes()) } else { None }
    }

    pub fn string_len(&self) -> Option<usize> {
        if let Const::Str(text) = self { Some(text.len()) } else { None }
    }

    /// The value of any number that is exactly such an integer.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_i128()?.try_into().ok()
    }

    pub fn as_u64(&self) -> Option<u64> {
        self.as_i128()?.try_into().ok()
    }

    fn as_i128(&self) -> Option<i128> {
        match self {
            Const::Int(value) => Some((*value).into()),
            Const::BigInt(value) => value.to_i128(),
            _ => self.to_big()?.to_i128(),
        }
    }

    /// The two's complement of an integer that fits its type, or 1 for `true`.
    pub fn to_bits(&self) -> u64 {
        self.as_bool().map_or_else(|| self.as_i128().unwrap_or(0) as u64, u64::from)
    }

    /// The nearest `float64` to the real part. It may be infinite.
    pub fn to_f64(&self) -> f64 {
        match self {
            Const::Int(value) => *value as f64,
            Const::Float(value) => value.to_f64(),
            _ => self.to_parts().map_or(0.0, |parts| parts.0.to_f64()),
        }
    }

    pub fn to_f32(&self) -> f32 {
        self.to_parts().map_or(0.0, |parts| parts.0.to_f32())
    }

    pub fn real(&self) -> Const {
        self.to_parts().map_or(Const::Unknown, |parts| Const::from_real(parts.0))
    }

    pub fn imag(&self) -> Const {
        self.to_parts().map_or(Const::Unknown, |parts| Const::from_real(parts.1))
    }

    fn to_big(&self) -> Option<BigInt> {
        match self {
            Const::Int(value) => Some((*value).into()),
            Const::BigInt(value) => Some(BigInt::clone(value)),
            _ => self.to_real()?.to_int(),
        }
    }

    fn to_real(&self) -> Option<Real> {
        match self {
            Const::Int(value) => Some(Real::from_int(*value)),
            Const::BigInt(value) => Some(Real::from_int(BigInt::clone(value))),
            Const::Float(value) => Some(Real::clone(value)),
            Const::Complex(parts) if parts.1.is_zero() => Some(parts.0.clone()),
            _ => None,
        }
    }

    fn to_parts(&self) -> Option<(Real, Real)> {
        match self {
            Const::Complex(parts) => Some((parts.0.clone(), parts.1.clone())),
            _ => Some((self.to_real()?, Real::from_int(0))),
        }
    }

    /// The same number as an integer, if it is one.
    pub fn to_int(&self) -> Option<Const> {
        if self.is_int() { Some(self.clone()) } else { self.to_big().map(Const::from_big) }
    }

    pub fn to_float(&self) -> Option<Const> {
        if let Const::Float(_) = self { Some(self.clone()) } else { self.to_real().map(Const::from_real) }
    }

    pub fn to_complex(&self) -> Option<Const> {
        self.to_parts().map(|(real, imag)| Const::from_parts(real, imag))
    }

    /// The constant as a value of `ty`, rounded if that is a floating-point or complex type.
    pub fn represent(&self, ty: Basic) -> Result<Const, Unrepresentable> {
        let rounded = |value: Real, part_size: u64| match part_size {
            _ if ty.is_untyped() => Ok(value),
            4 => Real::from_f64(value.to_f32().into()).ok_or(Unrepresentable::Overflows),
            _ => Real::from_f64(value.to_f64()).ok_or(Unrepresentable::Overflows),
        };
        match self {
            Const::Unknown => Ok(Const::Unknown),
            Const::Bool(_) if ty.is_boolean() => Ok(self.clone()),
            Const::Str(_) if ty.is_string() => Ok(self.clone()),
            _ if !self.is_number() || !ty.is_numeric() => Err(Unrepresentable::Mismatch),
            _ if ty.is_integer() => {
                let failure = if self.is_int() { Unrepresentable::Overflows } else { Unrepresentable::Truncated };
                self.to_int().filter(|value| ty.is_untyped() || value.fits(ty)).ok_or(failure)
            }
            _ if ty.is_float() => {
                rounded(self.to_real().ok_or(Unrepresentable::Truncated)?, ty.size()).map(Const::from_real)
            }
            _ => {
                let (real, imag) = self.to_parts().ok_or(Unrepresentable::Mismatch)?;
                Ok(Const::from_parts(rounded(real, ty.size() / 2)?, rounded(imag, ty.size() / 2)?))
            }
        }
    }

    fn fits(&self, ty: Basic) -> bool {
        let bits = 8 * ty.size();
        let range = if ty.is_unsigned() { 0..1 << bits } else { -1 << (bits - 1)..1 << (bits - 1) };
        self.as_i128().is_some_and(|value| range.contains(&value))
    }

    /// The constant conversion `ty(self)`. An integer converts to the string of that code point.
    pub fn convert(&self, ty: Basic) -> Option<Const> {
        if self.is_int() && ty.is_string() {
            let character = self.as_i64().and_then(|code| char::from_u32(code.try_into().ok()?));
            return Some(Const::from_bytes(character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string()));
        }
        self.represent(ty).ok()
    }
}

/// The short form for diagnostics: floats are rounded, and long strings are cut.
impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_SHOWN: usize = 72;
        match self {
            Const::Unknown => f.write_str("unknown"),
            Const::Bool(value) => value.fmt(f),
            Const::Int(value) => value.fmt(f),
            Const::BigInt(value) => value.fmt(f),
            Const::Float(value) => value.fmt(f),
            Const::Complex(parts) => write!(f, "({} + {}i)", parts.0, parts.1),
            Const::Str(text) => match quote(&text.prefix(4 * MAX_SHOWN)) {
                quoted if quoted.chars().count() <= MAX_SHOWN => f.write_str(&quoted),
                quoted => write!(f, "{}...", quoted.chars().take(MAX_SHOWN - 3).collect::<String>()),
            },
        }
    }
}
