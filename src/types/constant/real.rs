//! Real numbers: exact fractions while they are small, and 512-bit floating point beyond that.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, Sign};
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// The most bits that the numerator or denominator of an exact value has.
const EXACT_BITS: u64 = 4096;
const PRECISION: u64 = 512;
/// The largest binary exponent.
const MAX_EXPONENT: i64 = i32::MAX as i64;

/// `ratio × 2^exponent`. The exponent is 0 unless the value is very large or very small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Real {
    pub(crate) ratio: BigRational,
    pub(crate) exponent: i64,
}

/// `ratio × 2^shift`, exactly.
fn shifted(ratio: &BigRational, shift: i64) -> BigRational {
    match shift.cmp(&0) {
        Ordering::Equal => ratio.clone(),
        Ordering::Greater => BigRational::new(ratio.numer() << shift, ratio.denom().clone()),
        Ordering::Less => BigRational::new(ratio.numer().clone(), ratio.denom() << -shift),
    }
}

impl Real {
    pub fn from_int(value: impl Into<BigInt>) -> Real {
        Real::new(BigRational::from_integer(value.into()), 0)
    }

    /// `None` for an infinity or a NaN.
    pub fn from_f64(value: f64) -> Option<Real> {
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value);
        value.is_finite().then(|| Real::from_binary(BigInt::from(mantissa) * sign, exponent.into()))
    }

    /// `mantissa × 2^exponent`
    pub(super) fn from_binary(mantissa: BigInt, exponent: i64) -> Real {
        let zeros = match mantissa.trailing_zeros() {
            Some(zeros) if exponent > -2 * MAX_EXPONENT => zeros,
            _ => return Real { ratio: BigRational::zero(), exponent: 0 },
        };
        let (odd, exponent) = (mantissa >> zeros, exponent + zeros as i64);
        match exponent {
            _ if exponent.unsigned_abs() + odd.bits() > EXACT_BITS => Real { ratio: odd.into(), exponent },
            0.. => Real { ratio: (odd << exponent).into(), exponent: 0 },
            _ => Real { ratio: BigRational::new_raw(odd, BigInt::one() << -exponent), exponent: 0 },
        }
    }

    /// `mantissa × 10^exponent`
    pub(super) fn from_decimal(mantissa: BigInt, exponent: i64) -> Real {
        let (mut power, mut square) = (Real::from_int(1), Real::from_int(10));
        let mut remaining = exponent.unsigned_abs();
        while remaining > 0 {
            if remaining & 1 == 1 {
                power = power.mul(&square);
            }
            remaining >>= 1;
            if remaining > 0 {
                square = square.mul(&square);
            }
        }
        let mantissa = Real::from_int(mantissa);
        if exponent < 0 { mantissa.div(&power) } else { mantissa.mul(&power) }
    }

    fn new(ratio: BigRational, exponent: i64) -> Real {
        let real = Real { ratio, exponent };
        if exponent == 0 && real.ratio.numer().bits().max(real.ratio.denom().bits()) <= EXACT_BITS {
            return real;
        }
        let (mantissa, exponent) = real.round(PRECISION, -MAX_EXPONENT);
        Real::from_binary(mantissa, exponent)
    }

    /// The binary logarithm of the absolute value, give or take one.
    fn magnitude(&self) -> i64 {
        self.ratio.numer().bits() as i64 - self.ratio.denom().bits() as i64 + self.exponent
    }

    /// The nearest `mantissa × 2^exponent` with `precision` bits and no smaller exponent than `least`. Ties go to even.
    fn round(&self, precision: u64, least: i64) -> (BigInt, i64) {
        if self.is_zero() || self.magnitude() < least - 2 {
            return (BigInt::zero(), 0);
        }
        let mut exponent = (self.magnitude() - precision as i64).max(least);
        loop {
            let shift = self.exponent - exponent;
            let dividend = self.ratio.numer().abs() << shift.max(0);
            let divisor = self.ratio.denom() << (-shift).max(0);
            let mut mantissa = &dividend / &divisor;
            if mantissa.bits() > precision {
                exponent += 1;
                continue;
            }
            let twice_rest = (dividend - &mantissa * &divisor) << 1;
            if twice_rest > divisor || twice_rest == divisor && mantissa.bit(0) {
                mantissa += 1;
            }
            return (mantissa * self.sign(), exponent);
        }
    }

    /// Rounds to a format that `f64` holds exactly.
    fn to_float(&self, precision: u32, min_exponent: i32) -> f64 {
        let (mantissa, exponent) = self.round(precision.into(), i64::from(min_exponent) - i64::from(precision));
        let exponent = exponent.clamp(-2000, 2000);
        let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
        let mantissa = mantissa.to_f64().expect("the mantissa is short");
        mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    pub fn to_f64(&self) -> f64 {
        self.to_float(f64::MANTISSA_DIGITS, f64::MIN_EXP)
    }

    pub fn to_f32(&self) -> f32 {
        self.to_float(f32::MANTISSA_DIGITS, f32::MIN_EXP) as f32
    }

    /// The value if it is an integer of a size that can be written out.
    pub fn to_int(&self) -> Option<BigInt> {
        (self.ratio.is_integer() && (0..1 << 16).contains(&self.exponent)).then(|| self.ratio.numer() << self.exponent)
    }

    pub fn is_zero(&self) -> bool {
        self.ratio.is_zero()
    }

    pub fn is_too_large(&self) -> bool {
        self.magnitude() > MAX_EXPONENT
    }

    pub fn sign(&self) -> i32 {
        match self.ratio.numer().sign() {
            Sign::Minus => -1,
            Sign::NoSign => 0,
            Sign::Plus => 1,
        }
    }

    pub(super) fn neg(&self) -> Real {
        Real { ratio: -&self.ratio, exponent: self.exponent }
    }

    pub(super) fn add(&self, other: &Real) -> Real {
        if self.exponent == other.exponent {
            return Real::new(&self.ratio + &other.ratio, self.exponent);
        }
        let gap = self.magnitude() - other.magnitude();
        let is_negligible = gap.unsigned_abs() > 2 * PRECISION;
        if other.is_zero() || !self.is_zero() && is_negligible && gap > 0 {
            self.clone()
        } else if self.is_zero() || is_negligible {
            other.clone()
        } else {
            Real::new(shifted(&self.ratio, self.exponent - other.exponent) + &other.ratio, other.exponent)
        }
    }

    pub(super) fn sub(&self, other: &Real) -> Real {
        self.add(&other.neg())
    }

    pub(super) fn mul(&self, other: &Real) -> Real {
        let exponent = self.exponent.saturating_add(other.exponent).min(4 * MAX_EXPONENT);
        match self.ratio.is_integer() && other.ratio.is_integer() {
            true => Real::new((self.ratio.numer() * other.ratio.numer()).into(), exponent),
            false => Real::new(&self.ratio * &other.ratio, exponent),
        }
    }

    pub(super) fn div(&self, other: &Real) -> Real {
        Real::new(&self.ratio / &other.ratio, self.exponent - other.exponent)
    }

    pub(super) fn compare(&self, other: &Real) -> Ordering {
        if self.exponent == other.exponent { self.ratio.cmp(&other.ratio) } else { self.sub(other).sign().cmp(&0) }
    }
}

/// Go's `%g` for a number given in Rust's scientific notation, with its exponent raised by `extra`.
fn general_format(scientific: &str, extra: i64, digits: i64) -> String {
    let (mantissa, exponent) = scientific.split_once('e').expect("scientific notation has an exponent");
    let exponent = exponent.parse::<i64>().expect("the exponent is a number") + extra;
    if (-4..digits).contains(&exponent) {
        return scientific.parse::<f64>().expect("Rust reads what it writes").to_string();
    }
    let mantissa = if mantissa.contains('.') { mantissa.trim_end_matches('0').trim_end_matches('.') } else { mantissa };
    format!("{mantissa}e{exponent:+03}")
}

/// Six significant digits, or more if those would make a fraction look like an integer.
impl fmt::Display for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_f64();
        if !value.is_normal() && !self.is_zero() {
            let scale = (self.magnitude() as f64 * std::f64::consts::LOG10_2) as i64;
            let scaled = self.div(&Real::from_decimal(BigInt::one(), scale)).to_f64();
            return match scaled.is_normal() {
                true => f.write_str(&general_format(&format!("{scaled:.5e}"), scale, 6)),
                false => write!(f, "{value}"),
            };
        }
        let short = general_format(&format!("{value:.5e}"), 0, 6);
        match self.ratio.is_integer() || short.contains(['.', 'e']) {
            true => f.write_str(&short),
            false => f.write_str(&general_format(&format!("{value:e}"), 0, 21)),
        }
    }
}
