//! Operators and numeric conversions. Where the spec leaves the result open, it is gc's on the same processor.

use gantry_contract::Routine;
use gantry_lir::{self as lir, Compare, Convert, Scalar};
use gantry_ssa::{Binary, Op, Unary, Value};
use gantry_types::Type;

use super::Lowering;
use super::value::Lowered;
use crate::abi::scalar_of;
use crate::emit::{Operand, Operands};

const TOP_BIT: u64 = 1 << 63;

/// The scalar of each half of a complex number.
fn half_of(ty: Type) -> Scalar {
    if ty.size() == 8 { Scalar::F32 } else { Scalar::F64 }
}

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: Unary, x: Value) -> Lowered {
        let is_integer = self.type_of(x).is_integer();
        let apply = |x: Operand| match op {
            Unary::Not => self.b.not(x),
            Unary::Complement => self.b.unary(lir::Unary::Not, x),
            Unary::Neg if is_integer => self.b.unary(lir::Unary::Neg, x),
            Unary::Neg => self.b.unary(lir::Unary::FloatNeg, x),
        };
        Lowered::Flat(self.values[x].scalars().iter().copied().map(apply).collect())
    }

    pub(super) fn binary(&mut self, op: Binary, x: Value, y: Value) -> Lowered {
        let ty = self.type_of(x);
        if ty.is_integer() || ty.is_boolean() {
            self.integer_binary(op, x, y).into()
        } else if ty.is_float() {
            self.float_binary(op, self.scalar(x), self.scalar(y)).into()
        } else if ty.is_complex() {
            self.complex_binary(op, self.scalars(x), self.scalars(y))
        } else {
            let callee = if op == Binary::Min { Routine::MinString } else { Routine::MaxString };
            self.call_routine(callee, &[x, y], ty)
        }
    }

    fn integer_binary(&mut self, op: Binary, left: Value, right: Value) -> Operand {
        let signed = !self.type_of(left).is_unsigned();
        let (x, y) = (self.scalar(left), self.scalar(right));
        match op {
            Binary::Add => self.b.binary(lir::Binary::Add, x, y),
            Binary::Sub => self.b.binary(lir::Binary::Sub, x, y),
            Binary::Mul => self.b.binary(lir::Binary::Mul, x, y),
            Binary::And => self.b.binary(lir::Binary::And, x, y),
            Binary::Or => self.b.binary(lir::Binary::Or, x, y),
            Binary::Xor => self.b.binary(lir::Binary::Xor, x, y),
            Binary::AndNot => {
                let mask = self.b.unary(lir::Unary::Not, y);
                self.b.binary(lir::Binary::And, x, mask)
            }
            Binary::Div | Binary::Rem => self.divide(op == Binary::Div, x, y, signed),
            Binary::Shl => self.shift(lir::Binary::ShiftLeft, x, right),
            Binary::Shr if signed => self.shift(lir::Binary::SignedShiftRight, x, right),
            Binary::Shr => self.shift(lir::Binary::UnsignedShiftRight, x, right),
            Binary::Min | Binary::Max => {
                let less = self.b.compare(if signed { Compare::SignedLt } else { Compare::UnsignedLt }, x, y);
                if op == Binary::Min { self.b.select(less, x, y) } else { self.b.select(less, y, x) }
            }
        }
    }

    fn divide(&mut self, wants_quotient: bool, x: Operand, y: Operand, signed: bool) -> Operand {
        let b = &mut self.b;
        match y.bits() {
            Some(divisor @ 1..) if wants_quotient => return b.quotient_by_constant(x, divisor, signed),
            Some(divisor @ 1..) => return b.remainder_by_constant(x, divisor, signed),
            _ => {}
        }
        let is_valid = b.is_nonzero(y);
        b.check(is_valid, Routine::PanicDivide, &[]);
        if !signed {
            return b.binary(if wants_quotient { lir::Binary::UnsignedDiv } else { lir::Binary::UnsignedRem }, x, y);
        }
        // The processor traps where the least integer over -1 must wrap.
        let is_minus_one = b.compare_with(Compare::Eq, y, u64::MAX);
        let divisor = b.select(is_minus_one, Operand::int(b.scalar(y), 1), y);
        if !wants_quotient {
            return b.binary(lir::Binary::SignedRem, x, divisor);
        }
        let quotient = b.binary(lir::Binary::SignedDiv, x, divisor);
        let negated = b.unary(lir::Unary::Neg, x);
        b.select(is_minus_one, negated, quotient)
    }

    fn shift(&mut self, op: lir::Binary, x: Operand, count: Value) -> Operand {
        let (bound, signed) = (self.upper_bound(count), !self.type_of(count).is_unsigned());
        let (count, b) = (self.scalar(count), &mut self.b);
        let scalar = b.scalar(x);
        let width = u64::from(8 * scalar.bytes());
        if signed && bound == u64::MAX {
            let is_valid = b.compare(Compare::SignedLe, Operand::int(b.scalar(count), 0), count);
            b.check(is_valid, Routine::PanicShift, &[]);
        }
        let in_range = if bound < width { Operand::TRUE } else { b.compare_with(Compare::UnsignedLt, count, width) };
        let count = b.resize(count, scalar, false);
        if op == lir::Binary::SignedShiftRight {
            let count = b.select(in_range, count, Operand::int(scalar, width - 1));
            return b.binary(op, x, count);
        }
        let shifted = b.binary(op, x, count);
        b.select(in_range, shifted, Operand::int(scalar, 0))
    }

    /// A number that the integer does not exceed, as far as its last few operations show. It is `u64::MAX` if the
    /// integer may be negative.
    pub(super) fn upper_bound(&self, value: Value) -> u64 {
        self.upper_bound_within(value, 4)
    }

    fn upper_bound_within(&self, value: Value, depth: u32) -> u64 {
        let inst = self.inst(value);
        let unsigned = inst.ty.is_unsigned();
        let largest = u64::MAX >> (64 - 8 * inst.ty.size() + u64::from(!unsigned));
        let of = |index: usize| self.upper_bound_within(inst.args[index], depth - 1);
        let constant = |index: usize| self.scalar(inst.args[index]).bits();
        let bound = match (self.values[value].scalars(), &inst.op) {
            (&[Operand::Const(_, bits)], _) => bits,
            _ if depth == 0 => u64::MAX,
            (_, Op::Binary(Binary::And)) => of(0).min(of(1)),
            (_, Op::Binary(Binary::Shr)) => match (of(0), constant(1)) {
                (bound, Some(count @ ..64)) if bound <= largest => bound >> count,
                _ => u64::MAX,
            },
            (_, Op::Binary(Binary::Rem)) if unsigned => constant(1).map_or(u64::MAX, |limit| limit.wrapping_sub(1)),
            (_, Op::Convert | Op::Retype) if self.type_of(inst.args[0]).is_integer() => of(0),
            _ => u64::MAX,
        };
        match bound <= largest {
            true => bound,
            false if unsigned => largest,
            false => u64::MAX,
        }
    }

    fn float_binary(&mut self, op: Binary, x: Operand, y: Operand) -> Operand {
        let op = match op {
            Binary::Add => lir::Binary::FloatAdd,
            Binary::Sub => lir::Binary::FloatSub,
            Binary::Mul => lir::Binary::FloatMul,
            Binary::Div => lir::Binary::FloatDiv,
            Binary::Min => return self.float_min(x, y),
            Binary::Max => {
                let [x, y] = [x, y].map(|operand| self.b.unary(lir::Unary::FloatNeg, operand));
                let negated = self.float_min(x, y);
                return self.b.unary(lir::Unary::FloatNeg, negated);
            }
            _ => unreachable!("{op:?} on floats"),
        };
        self.b.binary(op, x, y)
    }

    /// A choice by `<` takes its second operand if the two are zeros or one is a NaN. So each operand is second once,
    /// and the bits of both results are joined.
    fn float_min(&mut self, x: Operand, y: Operand) -> Operand {
        let (scalar, b) = (self.b.scalar(x), &mut self.b);
        let mut choose = |x, y| {
            let is_less = b.compare(Compare::FloatLt, x, y);
            b.select(is_less, x, y)
        };
        let first = choose(x, y);
        let [first, second] =
            [first, choose(first, x)].map(|it| b.bitcast(it, crate::abi::integer_of_size(scalar.bytes().into())));
        let joined = b.binary(lir::Binary::Or, first, second);
        b.bitcast(joined, scalar)
    }

    fn complex_binary(&mut self, op: Binary, x: Operands, y: Operands) -> Lowered {
        if matches!(op, Binary::Add | Binary::Sub) {
            return [0, 1].map(|half| self.float_binary(op, x[half], y[half])).into();
        }
        // Products and quotients are computed in double precision.
        let wide @ [a, b, c, d] = [x[0], x[1], y[0], y[1]].map(|half| self.b.resize_float(half, Scalar::F64));
        let result = if op == Binary::Mul {
            let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.float_binary(op, x, y));
            [self.float_binary(Binary::Sub, ac, bd), self.float_binary(Binary::Add, ad, bc)]
        } else {
            let quotient = self.b.call(Routine::DivideComplex, &wide);
            [quotient[0], quotient[1]]
        };
        result.map(|half| self.b.resize_float(half, self.b.scalar(x[0]))).into()
    }

    pub(super) fn convert(&mut self, value: Value, to: Type) -> Lowered {
        if to.is_complex() {
            let halves = self.scalars(value).into_iter();
            return Lowered::Flat(halves.map(|half| self.round(half, half_of(to))).collect());
        }
        let (x, from, scalar) = (self.scalar(value), self.type_of(value), scalar_of(to));
        let converted = match (from.is_float(), to.is_float()) {
            (true, true) => self.round(x, scalar),
            (true, false) => self.float_to_integer(x, scalar, to.is_unsigned()),
            (false, true) => self.integer_to_float(x, scalar, from.is_unsigned()),
            _ if from.is_integer() && to.is_integer() => self.b.resize(x, scalar, !from.is_unsigned()),
            _ => self.b.bitcast(x, scalar),
        };
        converted.into()
    }

    /// The spec says that a conversion rounds, so no later sum may use more of a product.
    fn round(&mut self, x: Operand, to: Scalar) -> Operand {
        if self.statics.machine.fuses_multiply_add && x.bits().is_none() {
            return self.b.value(lir::Op::Convert(Convert::FloatResize), &[x], to);
        }
        self.b.resize_float(x, to)
    }

    fn float_to_integer(&mut self, x: Operand, to: Scalar, unsigned: bool) -> Operand {
        let b = &mut self.b;
        if unsigned && to == Scalar::I64 && self.statics.machine.saturates_floats {
            return b.value(lir::Op::Convert(Convert::FloatToUnsigned), &[x], to);
        }
        let through = if to == Scalar::I64 || to == Scalar::I32 && unsigned { Scalar::I64 } else { Scalar::I32 };
        let direct = b.value(lir::Op::Convert(Convert::FloatToSigned), &[x], through);
        if !(unsigned && to == Scalar::I64) {
            return b.resize(direct, to, false);
        }
        let cutoff = Operand::float(b.scalar(x), TOP_BIT as f64);
        let is_small = b.compare(Compare::FloatLt, x, cutoff);
        let excess = b.binary(lir::Binary::FloatSub, x, cutoff);
        let excess = b.value(lir::Op::Convert(Convert::FloatToSigned), &[excess], to);
        let large = b.with(lir::Binary::Or, excess, TOP_BIT);
        b.select(is_small, direct, large)
    }

    fn integer_to_float(&mut self, x: Operand, to: Scalar, unsigned: bool) -> Operand {
        let b = &mut self.b;
        let op = lir::Op::Convert(Convert::SignedToFloat);
        let is_full_width = b.scalar(x) == Scalar::I64;
        let x = if b.scalar(x) == Scalar::I32 && !unsigned { x } else { b.resize(x, Scalar::I64, !unsigned) };
        let direct = b.value(op, &[x], to);
        if !(unsigned && is_full_width) {
            return direct;
        }
        let is_large = b.compare_with(Compare::SignedLt, x, 0);
        b.unless(is_large, false, &[direct], |b| {
            // Halving keeps the lowest bit, so that the result rounds as the whole would.
            let (half, odd) = (b.with(lir::Binary::UnsignedShiftRight, x, 1), b.with(lir::Binary::And, x, 1));
            let half = b.binary(lir::Binary::Or, half, odd);
            let half = b.value(op, &[half], to);
            smallvec::smallvec![b.binary(lir::Binary::FloatAdd, half, half)]
        })[0]
    }
}
