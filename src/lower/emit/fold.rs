//! Arithmetic that folds constants and identities instead of emitting them.

use gantry_lir::{Binary, Compare, Convert, Op, Scalar, Unary};

use super::{Builder, Operand};

pub(super) fn sign_extend(scalar: Scalar, bits: u64) -> i64 {
    let unused = 64 - 8 * scalar.bytes();
    (bits << unused) as i64 >> unused
}

fn fold_binary(op: Binary, scalar: Scalar, x: u64, y: u64) -> Option<u64> {
    let count = y % u64::from(8 * scalar.bytes());
    Some(match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::ShiftLeft => x << count,
        Binary::UnsignedShiftRight => x >> count,
        Binary::SignedShiftRight => (sign_extend(scalar, x) >> count) as u64,
        _ => return None,
    })
}

fn fold_compare(op: Compare, scalar: Scalar, x: u64, y: u64) -> Option<bool> {
    Some(match op {
        Compare::Eq => x == y,
        Compare::Ne => x != y,
        Compare::UnsignedLt => x < y,
        Compare::UnsignedLe => x <= y,
        Compare::SignedLt => sign_extend(scalar, x) < sign_extend(scalar, y),
        Compare::SignedLe => sign_extend(scalar, x) <= sign_extend(scalar, y),
        Compare::FloatEq | Compare::FloatNe | Compare::FloatLt | Compare::FloatLe => return None,
    })
}

impl Builder {
    pub fn unary(&mut self, op: Unary, x: Operand) -> Operand {
        match (op, x) {
            (Unary::Neg, Operand::Const(scalar, bits)) => Operand::int(scalar, bits.wrapping_neg()),
            (Unary::Not, Operand::Const(scalar, bits)) => Operand::int(scalar, !bits),
            _ => self.value(Op::Unary(op), &[x], self.scalar(x)),
        }
    }

    pub fn binary(&mut self, op: Binary, x: Operand, y: Operand) -> Operand {
        use Binary::*;
        let scalar = self.scalar(x);
        if let Some(bits) = x.bits().zip(y.bits()).and_then(|(x, y)| fold_binary(op, scalar, x, y)) {
            return Operand::int(scalar, bits);
        }
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let (x, y) = if commutes && x.bits().is_some() { (y, x) } else { (x, y) };
        match (op, y.bits()) {
            (Add | Sub | Or | Xor | ShiftLeft | SignedShiftRight | UnsignedShiftRight, Some(0)) | (Mul, Some(1)) => x,
            (Mul | And, Some(0)) => y,
            (And, _) if y == Operand::int(scalar, u64::MAX) => x,
            (Mul, Some(factor)) if factor.is_power_of_two() => self.with(ShiftLeft, x, factor.ilog2().into()),
            (Sub, _) if x == y => Operand::int(scalar, 0),
            _ => self.value(Op::Binary(op), &[x, y], scalar),
        }
    }

    /// A binary operation whose second operand is a constant.
    pub fn with(&mut self, op: Binary, x: Operand, y: u64) -> Operand {
        self.binary(op, x, Operand::int(self.scalar(x), y))
    }

    pub fn compare(&mut self, op: Compare, x: Operand, y: Operand) -> Operand {
        let scalar = self.scalar(x);
        let known = match (op, x.bits(), y.bits()) {
            (_, Some(x), Some(y)) => fold_compare(op, scalar, x, y),
            _ if x == y => fold_compare(op, scalar, 0, 0),
            (Compare::UnsignedLe, Some(0), _) => Some(true),
            (Compare::Eq | Compare::Ne, _, Some(0)) if self.known(x).non_nil => Some(op == Compare::Ne),
            _ => None,
        };
        known.map(Operand::bool).unwrap_or_else(|| {
            let y = self.bitcast(y, scalar);
            self.value(Op::Compare(op), &[x, y], Scalar::I8)
        })
    }

    /// A comparison whose second operand is a constant.
    pub fn compare_with(&mut self, op: Compare, x: Operand, y: u64) -> Operand {
        self.compare(op, x, Operand::int(self.scalar(x), y))
    }

    pub fn is_nonzero(&mut self, x: Operand) -> Operand {
        self.compare_with(Compare::Ne, x, 0)
    }

    pub fn not(&mut self, condition: Operand) -> Operand {
        self.compare_with(Compare::Eq, condition, 0)
    }

    pub fn both(&mut self, x: Operand, y: Operand) -> Operand {
        match (x, y) {
            (Operand::TRUE, other) | (other, Operand::TRUE) => other,
            _ => self.binary(Binary::And, x, y),
        }
    }

    pub fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        match condition.bits() {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => {
                let scalar = self.scalar(yes);
                let no = self.bitcast(no, scalar);
                self.value(Op::Select, &[condition, yes, no], scalar)
            }
        }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, x: Operand, to: Scalar, signed: bool) -> Operand {
        let from = self.scalar(x);
        match x.bits() {
            _ if from == to => x,
            Some(bits) => Operand::int(to, if signed { sign_extend(from, bits) as u64 } else { bits }),
            None if to.bytes() < from.bytes() => self.value(Op::Convert(Convert::Truncate), &[x], to),
            None if signed => self.value(Op::Convert(Convert::SignExtend), &[x], to),
            None => self.value(Op::Convert(Convert::ZeroExtend), &[x], to),
        }
    }

    pub fn resize_float(&mut self, x: Operand, to: Scalar) -> Operand {
        if self.scalar(x) == to { x } else { self.value(Op::Convert(Convert::FloatResize), &[x], to) }
    }

    /// The low and the high word of an unsigned product.
    pub fn mul_wide(&mut self, x: Operand, y: Operand) -> (Operand, Operand) {
        if let Some((x, y)) = x.bits().zip(y.bits()) {
            let product = u128::from(x) * u128::from(y);
            return (Operand::word(product as u64), Operand::word((product >> 64) as u64));
        }
        let product = self.inst(Op::MulWide, &[x, y], &[Scalar::I64; 2]);
        (product[0], product[1])
    }

    /// All ones if `x` is negative, and else 0.
    pub fn sign_mask(&mut self, x: Operand) -> Operand {
        self.with(Binary::SignedShiftRight, x, u64::from(8 * self.scalar(x).bytes() - 1))
    }
}
