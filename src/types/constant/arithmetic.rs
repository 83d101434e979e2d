//! Operators on constants. An unknown operand, or one that the operator does not take, gives an unknown result.

use std::cmp::Ordering;

use gantry_syntax::ast::{BinaryOp, UnaryOp};
use num_bigint::BigInt;
use num_traits::One;

use super::{Const, Real};
use crate::Basic;

impl Const {
    /// The largest count that gc takes for a constant shift.
    pub const MAX_SHIFT: u64 = 1074;

    /// `ty` is the type of the operand. It gives the width for `^x`.
    pub fn unary(op: UnaryOp, x: &Const, ty: Basic) -> Const {
        match (op, x) {
            (UnaryOp::Plus, _) => x.clone(),
            (UnaryOp::Not, Const::Bool(value)) => Const::Bool(!value),
            (UnaryOp::Neg, _) => Const::binary(BinaryOp::Sub, &Const::Int(0), x, ty),
            (UnaryOp::Complement, _) => {
                let ones =
                    if ty.is_unsigned() { Const::from_u64(u64::MAX >> (64 - 8 * ty.size())) } else { Const::Int(-1) };
                Const::binary(BinaryOp::Xor, &ones, x, ty)
            }
            _ => Const::Unknown,
        }
    }

    /// Any operator but a shift. `ty` is the type of the operands: an integer type makes `/` truncate.
    /// The result is exact, and may not fit the type. Division by zero gives an unknown value.
    pub fn binary(op: BinaryOp, x: &Const, y: &Const, ty: Basic) -> Const {
        use BinaryOp::*;
        let result = match (op, x, y) {
            (_, Const::Unknown, _) | (_, _, Const::Unknown) => None,
            (Eq | Ne | Lt | Le | Gt | Ge, ..) => Some(Const::Bool(Const::compare(op, x, y))),
            (AndAnd, Const::Bool(x), Const::Bool(y)) => Some(Const::Bool(*x && *y)),
            (OrOr, Const::Bool(x), Const::Bool(y)) => Some(Const::Bool(*x || *y)),
            (Add, Const::Str(x), Const::Str(y)) => Some(Const::Str(x.concat(y))),
            (Div | Rem, ..) if y.is_zero() => None,
            _ if ty.is_integer() || op != Div && x.is_int() && y.is_int() => integer_operation(op, x, y),
            (_, Const::Complex(_), _) | (_, _, Const::Complex(_)) => complex_operation(op, x, y),
            _ => real_operation(op, x, y),
        };
        result.unwrap_or(Const::Unknown)
    }

    /// False if either is unknown.
    pub fn compare(op: BinaryOp, x: &Const, y: &Const) -> bool {
        let order = match (x, y) {
            (Const::Int(x), Const::Int(y)) => x.cmp(y),
            (Const::Bool(x), Const::Bool(y)) => x.cmp(y),
            (Const::Str(x), Const::Str(y)) => x.as_bytes().cmp(y.as_bytes()),
            _ => match (x.to_parts(), y.to_parts()) {
                (Some(x), Some(y)) => x.0.compare(&y.0).then_with(|| x.1.compare(&y.1)),
                _ => return false,
            },
        };
        match op {
            BinaryOp::Eq => order == Ordering::Equal,
            BinaryOp::Ne => order != Ordering::Equal,
            BinaryOp::Lt => order == Ordering::Less,
            BinaryOp::Le => order != Ordering::Greater,
            BinaryOp::Gt => order == Ordering::Greater,
            BinaryOp::Ge => order != Ordering::Less,
            _ => unreachable!("{op:?} is no comparison"),
        }
    }

    /// `x << count` or `x >> count`. A left shift by more than [`Const::MAX_SHIFT`] gives an unknown value.
    pub fn shift(op: BinaryOp, x: &Const, count: u64) -> Const {
        let result = match (op, x) {
            (BinaryOp::Shr, Const::Int(x)) => Some(Const::Int(x >> count.min(63))),
            (BinaryOp::Shr, _) => x.to_big().map(|x| Const::from_big(x >> count)),
            (_, Const::Int(x)) if count < 64 => Some(Const::from_i128(i128::from(*x) << count)),
            _ if count > Const::MAX_SHIFT => None,
            _ => x.to_big().map(|x| Const::from_big(x * (BigInt::one() << count))),
        };
        result.unwrap_or(Const::Unknown)
    }
}

macro_rules! integer_operator {
    ($op:expr, $x:expr, $y:expr) => {
        match $op {
            BinaryOp::Add => Some($x + $y),
            BinaryOp::Sub => Some($x - $y),
            BinaryOp::Mul => Some($x * $y),
            BinaryOp::Div => Some($x / $y),
            BinaryOp::Rem => Some($x % $y),
            BinaryOp::And => Some($x & $y),
            BinaryOp::Or => Some($x | $y),
            BinaryOp::Xor => Some($x ^ $y),
            BinaryOp::AndNot => Some($x & !$y),
            _ => None,
        }
    };
}

fn integer_operation(op: BinaryOp, x: &Const, y: &Const) -> Option<Const> {
    match (x, y) {
        (&Const::Int(x), &Const::Int(y)) => integer_operator!(op, i128::from(x), i128::from(y)).map(Const::from_i128),
        _ => integer_operator!(op, x.to_big()?, y.to_big()?).map(Const::from_big),
    }
}

fn real_operation(op: BinaryOp, x: &Const, y: &Const) -> Option<Const> {
    let (x, y) = (x.to_real()?, y.to_real()?);
    Some(Const::from_real(match op {
        BinaryOp::Add => x.add(&y),
        BinaryOp::Sub => x.sub(&y),
        BinaryOp::Mul => x.mul(&y),
        BinaryOp::Div => x.div(&y),
        _ => return None,
    }))
}

fn complex_operation(op: BinaryOp, x: &Const, y: &Const) -> Option<Const> {
    let ((a, b), (c, d)) = (x.to_parts()?, y.to_parts()?);
    let times = |d: &Real| (a.mul(&c).sub(&b.mul(d)), a.mul(d).add(&b.mul(&c)));
    let (real, imag) = match op {
        BinaryOp::Add => (a.add(&c), b.add(&d)),
        BinaryOp::Sub => (a.sub(&c), b.sub(&d)),
        BinaryOp::Mul => times(&d),
        BinaryOp::Div => {
            let norm = Some(c.mul(&c).add(&d.mul(&d))).filter(|norm| !norm.is_zero())?;
            let (real, imag) = times(&d.neg());
            (real.div(&norm), imag.div(&norm))
        }
        _ => return None,
    };
    Some(Const::from_parts(real, imag))
}
