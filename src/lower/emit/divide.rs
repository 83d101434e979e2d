//! Division by a constant as a multiplication, after Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication".

use gantry_lir::Binary::{Add, And, Mul, SignedShiftRight, Sub, UnsignedShiftRight};
use gantry_lir::{Scalar, Unary};

use super::fold::sign_extend;
use super::{Builder, Operand};

/// The least integer above `2^exponent / divisor`.
fn reciprocal(exponent: u64, divisor: u64) -> u64 {
    ((1u128 << exponent) / u128::from(divisor) + 1) as u64
}

fn ceil_log2(x: u64) -> u64 {
    u64::from((x - 1).ilog2() + 1)
}

impl Builder {
    /// The divisor is not 0.
    pub fn quotient_by_constant(&mut self, x: Operand, divisor: u64, signed: bool) -> Operand {
        if !signed {
            return self.unsigned_quotient(x, divisor);
        }
        let divisor = sign_extend(self.scalar(x), divisor);
        let quotient = self.signed_quotient(x, divisor.unsigned_abs());
        if divisor < 0 { self.unary(Unary::Neg, quotient) } else { quotient }
    }

    pub fn remainder_by_constant(&mut self, x: Operand, divisor: u64, signed: bool) -> Operand {
        if !signed && divisor.is_power_of_two() {
            return self.with(And, x, divisor - 1);
        }
        let quotient = self.quotient_by_constant(x, divisor, signed);
        let multiple = self.with(Mul, quotient, divisor);
        self.binary(Sub, x, multiple)
    }

    fn mul_high(&mut self, x: Operand, factor: u64) -> Operand {
        self.mul_wide(x, Operand::word(factor)).1
    }

    fn unsigned_quotient(&mut self, x: Operand, divisor: u64) -> Operand {
        if divisor.is_power_of_two() {
            return self.with(UnsignedShiftRight, x, divisor.ilog2().into());
        }
        let (scalar, log) = (self.scalar(x), ceil_log2(divisor));
        if scalar != Scalar::I64 {
            let wide = self.resize(x, Scalar::I64, false);
            let quotient = self.mul_high(wide, reciprocal(64, divisor));
            return self.resize(quotient, scalar, false);
        }
        let factor = reciprocal(63 + log, divisor);
        let error = u128::from(factor) * u128::from(divisor) - (1 << (63 + log));
        let scaled = if error <= 1 << (log - 1) {
            self.mul_high(x, factor)
        } else {
            // The factor needs 65 bits. Its top bit adds `x`, halved so that the sum cannot overflow.
            let excess = (1u128 << log) - u128::from(divisor);
            let high = self.mul_high(x, ((excess << 64) / u128::from(divisor) + 1) as u64);
            let rest = self.binary(Sub, x, high);
            let half = self.with(UnsignedShiftRight, rest, 1);
            self.binary(Add, half, high)
        };
        self.with(UnsignedShiftRight, scaled, log - 1)
    }

    fn signed_quotient(&mut self, x: Operand, magnitude: u64) -> Operand {
        if magnitude == 1 {
            return x;
        }
        let (scalar, log) = (self.scalar(x), ceil_log2(magnitude));
        let width = u64::from(8 * scalar.bytes());
        let sign = self.sign_mask(x);
        if magnitude.is_power_of_two() {
            let bias = self.with(UnsignedShiftRight, sign, width - log);
            let biased = self.binary(Add, x, bias);
            return self.with(SignedShiftRight, biased, log);
        }
        let factor = reciprocal(width - 1 + log, magnitude);
        let floor = if scalar == Scalar::I64 {
            let unsigned = self.mul_high(x, factor);
            let correction = self.with(And, sign, factor);
            let high = self.binary(Sub, unsigned, correction);
            self.with(SignedShiftRight, high, log - 1)
        } else {
            let wide = self.resize(x, Scalar::I64, true);
            let product = self.with(Mul, wide, factor);
            let floor = self.with(SignedShiftRight, product, width - 1 + log);
            self.resize(floor, scalar, true)
        };
        self.binary(Sub, floor, sign)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Numbers near each power of two, and seeded ones of every length.
    fn samples() -> Vec<u64> {
        let mut state = 0x9e37_79b9_7f4a_7c15_u64;
        let mut samples: Vec<u64> = (0..20).collect();
        for shift in 0..64 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            samples.extend([(1 << shift) - 1, 1 << shift, (1 << shift) + 1, state >> shift]);
        }
        samples.iter().flat_map(|&sample| [sample, sample.wrapping_neg()]).collect()
    }

    /// With a constant dividend the builder folds the whole sequence, which so computes its own answer.
    #[test]
    fn agrees_with_division() {
        let mut builder = Builder::generated("test".into(), &[]);
        let samples = samples();
        for scalar in [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64] {
            let narrow = |&bits: &u64| Operand::int(scalar, bits).bits();
            for divisor in samples.iter().filter_map(narrow).filter(|&divisor| divisor != 0) {
                for x in samples.iter().filter_map(narrow) {
                    let (signed_x, signed_divisor) = (sign_extend(scalar, x), sign_extend(scalar, divisor));
                    let dividend = Operand::int(scalar, x);
                    let got = [false, true].map(|signed| {
                        let quotient = builder.quotient_by_constant(dividend, divisor, signed);
                        [quotient, builder.remainder_by_constant(dividend, divisor, signed)]
                    });
                    let signed = [signed_x.wrapping_div(signed_divisor), signed_x.wrapping_rem(signed_divisor)];
                    let want = [[x / divisor, x % divisor], signed.map(|result| result as u64)];
                    assert_eq!(got, want.map(|pair| pair.map(|bits| Operand::int(scalar, bits))), "{x} by {divisor}");
                }
            }
        }
    }
}
