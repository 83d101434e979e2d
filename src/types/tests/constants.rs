//! Constant arithmetic, rounding and printing.

use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, LiteralKind};
use gantry_types::{Basic, Const, Unrepresentable};

use crate::declare::parse_expr;

/// Evaluates literals, operators and conversions to basic types.
pub fn evaluate(expr: &Expr) -> (Const, Basic) {
    match &expr.kind {
        ExprKind::Paren(inner) => evaluate(inner),
        ExprKind::Literal(literal) => {
            let ty = match literal.kind {
                LiteralKind::Int | LiteralKind::Rune => Basic::UntypedInt,
                LiteralKind::Float => Basic::UntypedFloat,
                LiteralKind::Imaginary => Basic::UntypedComplex,
                LiteralKind::String => Basic::UntypedString,
            };
            (Const::from_literal(literal), ty)
        }
        ExprKind::Unary { op, operand } => {
            let (value, ty) = evaluate(operand);
            (Const::unary(*op, &value, ty), ty)
        }
        ExprKind::Binary { op: op @ (BinaryOp::Shl | BinaryOp::Shr), left, right } => {
            (Const::shift(*op, &evaluate(left).0, evaluate(right).0.as_u64().unwrap()), Basic::UntypedInt)
        }
        ExprKind::Binary { op, left, right } => {
            let (left, right) = (evaluate(left), evaluate(right));
            let ty = left.1.wider_untyped(right.1).unwrap();
            (Const::binary(*op, &left.0, &right.0, ty), ty)
        }
        ExprKind::Call { func, args, .. } => {
            let ty = *Basic::ALL.iter().find(|basic| func.as_name().unwrap() == basic.name()).unwrap();
            (evaluate(&args[0]).0.convert(ty).unwrap_or(Const::Unknown), ty)
        }
        _ => panic!("{expr} is not constant"),
    }
}

pub fn value(text: &str) -> Const {
    evaluate(&parse_expr(text)).0
}

/// A seeded xorshift generator.
fn random_bits() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0x9e37_79b9_7f4a_7c15_u64), |&x| {
        let x = x ^ x << 13;
        let x = x ^ x >> 7;
        Some(x ^ x << 17)
    })
}

#[test]
fn expressions_have_their_exact_values() {
    for line in include_str!("constants.txt").lines() {
        let (expr, expected) = line.split_once(" => ").unwrap();
        assert_eq!(value(expr).to_string(), expected, "{expr}");
    }
}

#[test]
fn decimal_literals_round_as_the_standard_library_does() {
    for bits in random_bits().take(1000) {
        let text = format!("{}.{}e{}", bits >> 60, bits % 1_000_000_007, (bits >> 8) as i64 % 660 - 335);
        assert_eq!(value(&text).to_f64(), text.parse::<f64>().unwrap(), "{text}");
        let text = format!("{}e{}", bits >> 40, bits as i64 % 50 - 6);
        assert_eq!(value(&text).to_f32(), text.parse::<f32>().unwrap(), "{text}");
    }
}

#[test]
fn every_finite_float_survives() {
    let edges = [f64::MAX, f64::MIN, f64::MIN_POSITIVE, 5e-324, 0.0];
    for float in random_bits().take(2000).map(f64::from_bits).filter(|float| float.is_finite()).chain(edges) {
        assert_eq!(Const::from_f64(float).to_f64(), float);
    }
}

#[test]
fn representation_says_why_it_fails() {
    for (text, ty, expected) in [
        ("128", Basic::Int8, Unrepresentable::Overflows),
        ("-1", Basic::Uint64, Unrepresentable::Overflows),
        ("1<<63", Basic::Int, Unrepresentable::Overflows),
        ("1.5", Basic::Int, Unrepresentable::Truncated),
        ("1e1000000", Basic::Int, Unrepresentable::Truncated),
        ("1e39", Basic::Float32, Unrepresentable::Overflows),
        ("1e39i", Basic::Complex64, Unrepresentable::Overflows),
        ("\"a\"", Basic::Int, Unrepresentable::Mismatch),
        ("1", Basic::String, Unrepresentable::Mismatch),
    ] {
        assert_eq!(value(text).represent(ty), Err(expected), "{text}");
    }
}

#[test]
fn sizes_are_limited() {
    assert!(!value("1<<511").is_too_large());
    assert!(value("1<<512").is_too_large());
    assert!(!value("1e646456992").is_too_large());
    assert!(value("1e646456992 * 1e100").is_too_large());
    let double = |text: Const, _| Const::binary(BinaryOp::Add, &text, &text, Basic::String);
    assert!((0..40).fold(value("\"ab\""), double).is_too_large());
}

#[test]
fn a_long_chain_of_strings_is_joined_once() {
    let part = value("\"ab\"");
    let whole = (1..200_000).fold(part.clone(), |whole, _| Const::binary(BinaryOp::Add, &whole, &part, Basic::String));
    assert_eq!(whole.to_string(), format!("\"{}...", "ab".repeat(34)));
    assert_eq!(whole.as_bytes().unwrap(), "ab".repeat(200_000).as_bytes());
}
