//! The predeclared functions that compute, and are constant if their arguments are.

use gantry_syntax::ast::{BinaryOp, Expr};
use gantry_types::{Basic, Builtin, Const, Type};

use crate::checker::Checker;
use crate::operand::Operand;

/// Each complex type, and the type of its parts.
const COMPLEX_TYPES: [[Basic; 2]; 3] = [
    [Basic::Complex64, Basic::Float32],
    [Basic::Complex128, Basic::Float64],
    [Basic::UntypedComplex, Basic::UntypedFloat],
];

impl<'a> Checker<'a> {
    pub fn complex(&mut self, expr: &'a Expr, real: &mut Operand<'a>, imag: &mut Operand<'a>) -> Option<Operand<'a>> {
        let is_constant = real.is_constant() && imag.is_constant();
        let typed = [real.ty, imag.ty].into_iter().find(|ty| !ty.is_untyped());
        let outcomes = [&mut *real, &mut *imag].map(|part| {
            if typed.is_some() || !is_constant {
                return self.convert_untyped(part, typed.unwrap_or_else(Type::float64));
            }
            if let Some(value) = part.value.to_float() {
                *part = Operand::constant(part.expr, Type::untyped_float(), value);
            }
            Some(())
        });
        if outcomes.contains(&None) {
            return None;
        }
        if real.ty != imag.ty {
            let cause = self.mismatched_types(real.ty, imag.ty);
            return self.fail(real.start(), format!("invalid operation: {expr} ({cause})"));
        }
        let ty = self.counterpart(Builtin::Complex, real)?;
        Some(match is_constant {
            true => Operand::constant(expr, ty, Const::complex(&real.value, &imag.value)),
            false => Operand::value(expr, ty),
        })
    }

    /// `real(x)` or `imag(x)`.
    pub fn complex_part(&mut self, expr: &'a Expr, builtin: Builtin, x: &mut Operand<'a>) -> Option<Operand<'a>> {
        if !x.is_constant() {
            self.convert_untyped(x, Type::complex128())?;
            return Some(Operand::value(expr, self.counterpart(builtin, x)?));
        }
        if x.ty.is_untyped() && x.ty.is_numeric() {
            x.ty = Type::untyped_complex();
        }
        let ty = self.counterpart(builtin, x)?;
        let part = if builtin == Builtin::Real { x.value.real() } else { x.value.imag() };
        self.check_overflow(Operand::constant(expr, ty, part), expr.start)
    }

    /// Reads [`COMPLEX_TYPES`] in the direction that the function goes.
    fn counterpart(&mut self, builtin: Builtin, x: &Operand) -> Option<Type> {
        let from = usize::from(builtin == Builtin::Complex);
        if let Some(pair) = COMPLEX_TYPES.iter().find(|pair| x.ty.as_basic() == Some(pair[from])) {
            return Some(pair[1 - from].ty());
        }
        let message = match builtin {
            _ if x.ty.is_type_param() => {
                let what = format!("{} not supported as argument to built-in {}", self.describe(x), builtin.name());
                format!("{what} for go1.18 (see go.dev/issue/50937)")
            }
            Builtin::Complex => {
                format!("invalid argument: arguments have type {}, expected floating-point", self.show(x.ty))
            }
            _ => format!("invalid argument: argument has type {}, expected complex type", self.show(x.ty)),
        };
        self.fail(x.start(), message)
    }

    /// `min` or `max`.
    pub fn extremum(&mut self, expr: &'a Expr, builtin: Builtin, args: &[Operand<'a>]) -> Option<Operand<'a>> {
        if let Some(unordered) = args.iter().find(|arg| !arg.ty.all_basic(Basic::is_ordered)) {
            return self.bad_argument(unordered, "", " cannot be ordered");
        }
        let beats = if builtin == Builtin::Max { BinaryOp::Gt } else { BinaryOp::Lt };
        let winner = args[1..].iter().try_fold(args[0].clone(), |best, next| self.winner(beats, best, next.clone()))?;
        if winner.is_constant() {
            return Some(Operand::constant(expr, winner.ty, winner.value));
        }
        let ty = winner.ty.default_type();
        args.iter().for_each(|arg| self.finalize(arg.expr, ty));
        Some(Operand::value(expr, ty))
    }

    /// The better of two constants, in their common type. An operand that is not constant wins.
    fn winner(&mut self, beats: BinaryOp, mut best: Operand<'a>, mut next: Operand<'a>) -> Option<Operand<'a>> {
        self.match_untyped(&mut best, &mut next)?;
        if best.ty != next.ty {
            let previous = format!("{} (previous argument)", self.show(best.ty));
            let own = format!("{} (type of {})", self.show(next.ty), next.expr);
            return self.fail(next.start(), format!("invalid argument: mismatched types {previous} and {own}"));
        }
        let takes_over = best.is_constant() && (!next.is_constant() || Const::compare(beats, &next.value, &best.value));
        Some(if takes_over { next } else { best })
    }
}
