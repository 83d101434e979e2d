//! Unary and binary operators.

use gantry_syntax::ast::{BinaryOp, ChanDir, Expr, ExprKind, UnaryOp};
use gantry_types::{Basic, Const, Kind, Mode, Type, assignable};

use crate::checker::Checker;
use crate::operand::{Operand, composite_kind};

/// Which operand of a comparison is at fault, and why.
pub(crate) struct BadComparison {
    pub blames_right: bool,
    pub cause: String,
}

impl<'a> Checker<'a> {
    pub fn unary(&mut self, expr: &'a Expr, op: UnaryOp, operand: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(operand)?;
        let applies: fn(Basic) -> bool = match op {
            UnaryOp::Address => {
                if x.mode != Mode::Variable && !matches!(operand.unparen().kind, ExprKind::Composite(_)) {
                    return self
                        .fail(x.start(), format!("invalid operation: cannot take address of {}", self.describe(&x)));
                }
                return Some(Operand::value(expr, Type::pointer(x.ty)));
            }
            UnaryOp::Recv => {
                self.effects += 1;
                return Some(Operand::comma_ok(expr, self.channel_element(&x, ChanDir::Recv)?));
            }
            UnaryOp::Tilde => {
                let hint = if x.ty.all_basic(Basic::is_integer) { " (use ^ for bitwise complement)" } else { "" };
                return self.fail(expr.start, format!("cannot use ~ outside of interface or type constraint{hint}"));
            }
            UnaryOp::Plus | UnaryOp::Neg => Basic::is_numeric,
            UnaryOp::Not => Basic::is_boolean,
            UnaryOp::Complement => Basic::is_integer,
        };
        self.require_operator(op.as_str(), applies, &x)?;
        match x.ty.as_basic() {
            Some(basic) if x.is_constant() => {
                self.check_overflow(Operand::constant(expr, x.ty, Const::unary(op, &x.value, basic)), expr.pos)
            }
            _ => Some(Operand::value(expr, x.ty)),
        }
    }

    fn require_operator(&mut self, op: &str, applies: fn(Basic) -> bool, x: &Operand) -> Option<()> {
        if x.ty.all_basic(applies) {
            return Some(());
        }
        self.fail(x.start(), format!("invalid operation: operator {op} not defined on {}", self.describe(x)))
    }

    /// The element type of a channel that is used in the direction `dir`.
    pub fn channel_element(&mut self, x: &Operand, dir: ChanDir) -> Option<Type> {
        let (action, wrong_way) = match dir {
            ChanDir::Send => ("send to", "receive-only channel"),
            _ => ("receive from", "send-only channel"),
        };
        let problem = |ty: Type| match ty.under() {
            Kind::Chan(allowed, _) if allowed == dir || allowed == ChanDir::Both => None,
            Kind::Chan(..) => Some(wrong_way),
            _ => Some("non-channel"),
        };
        if let Some(core) = x.ty.core().filter(|&core| problem(core).is_none()) {
            return core.elem();
        }
        let terms = x.ty.constraint_set().map(|set| set.terms.unwrap_or_default());
        let described = self.describe(x);
        let subject = match terms {
            None => format!("{} {} {described}", problem(x.ty).unwrap_or_default(), self.show(x.ty)),
            Some([]) => format!("{described}: no specific channel type"),
            Some(terms) => match terms.iter().find_map(|term| Some((problem(term.ty)?, term.ty))) {
                Some((problem, ty)) => format!("{described}: {problem} {}", self.show(ty)),
                None => format!("{described}: {}", self.why_no_core(x.ty)),
            },
        };
        self.fail(x.start(), format!("invalid operation: cannot {action} {subject}"))
    }

    /// Why the types in the set of a type parameter have no underlying type in common.
    pub fn why_no_core(&self, ty: Type) -> String {
        let terms = ty.constraint_set().and_then(|set| set.terms).unwrap_or_default();
        let Some(first) = terms.first().map(|term| term.ty) else { return "no specific type".to_string() };
        let conflict = terms.iter().find_map(|term| match (first.under(), term.ty.under()) {
            (Kind::Chan(_, a), Kind::Chan(_, b)) if a != b => Some(("channels ", term.ty, "different element types")),
            (Kind::Chan(..), Kind::Chan(..)) => None,
            (a, b) => (a != b).then_some(("", term.ty, "different underlying types")),
        });
        let last = terms[terms.len() - 1].ty;
        let (prefix, other, difference) = conflict.unwrap_or(("channels ", last, "conflicting directions"));
        format!("{prefix}{} and {} have {difference}", self.show(first), self.show(other))
    }

    /// `x op y`, or without `expr`, the operation in `x op= y`.
    pub fn binary(
        &mut self,
        expr: Option<&'a Expr>,
        op: BinaryOp,
        x: Operand<'a>,
        y: Operand<'a>,
    ) -> Option<Operand<'a>> {
        let (whole, pos) = expr.map_or((x.expr, x.start()), |expr| (expr, expr.pos));
        if op.is_shift() {
            return self.shift(whole, op, x, y);
        }
        let has_interface = x.ty.is_interface() || y.ty.is_interface();
        let (x, y) = if has_interface && !op.is_comparison() { (x, y) } else { self.match_untyped(x, y)? };
        if op.is_comparison() {
            return match self.compare(whole, op, &x, &y) {
                Ok(result) => Some(result),
                Err(BadComparison { blames_right, cause }) => {
                    let pos = if blames_right { y.start() } else { x.start() };
                    self.fail(pos, format!("invalid operation: {} {op} {} ({cause})", x.expr, y.expr))
                }
            };
        }
        if x.ty != y.ty {
            let text = expr.map_or_else(|| format!("{} {op}= {}", x.expr, y.expr), Expr::to_string);
            let (left, right) = (self.show(x.ty), self.show(y.ty));
            return self.fail(x.start(), format!("invalid operation: {text} (mismatched types {left} and {right})"));
        }
        let applies: fn(Basic) -> bool = match op {
            BinaryOp::Add => |basic| basic.is_numeric() || basic.is_string(),
            BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => Basic::is_numeric,
            BinaryOp::AndAnd | BinaryOp::OrOr => Basic::is_boolean,
            _ => Basic::is_integer,
        };
        self.require_operator(op.as_str(), applies, &x)?;
        let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem) && y.is_constant();
        if divides && (x.is_constant() || x.ty.all_basic(Basic::is_integer)) && y.value.is_zero() {
            return self.fail(y.start(), "invalid operation: division by zero");
        }
        match x.ty.as_basic() {
            Some(basic) if x.is_constant() && y.is_constant() => {
                let value = Const::binary(op, &x.value, &y.value, basic);
                // The square of a complex divisor can be too small to tell from zero.
                if divides && basic.is_complex() && value.is_unknown() {
                    return self.fail(y.start(), "invalid operation: division by zero");
                }
                self.check_overflow(Operand::constant(whole, x.ty, value), pos)
            }
            _ => Some(Operand::value(whole, x.ty)),
        }
    }

    /// Converts an untyped operand to the type of the other, unless the two are of different kinds altogether.
    pub fn match_untyped(&mut self, x: Operand<'a>, y: Operand<'a>) -> Option<(Operand<'a>, Operand<'a>)> {
        if !x.ty.is_untyped() && !y.ty.is_untyped() {
            return Some((x, y));
        }
        let agree = |class: fn(Basic) -> bool| x.ty.all_basic(class) == y.ty.all_basic(class);
        let are_compatible = match (x.is_nil(), y.is_nil()) {
            (true, _) => y.ty.has_nil(),
            (_, true) => x.ty.has_nil(),
            _ if let Some(interface) = x.ty.as_interface().or(y.ty.as_interface()) => interface.is_empty(),
            _ => agree(Basic::is_boolean) && agree(Basic::is_string) && agree(Basic::is_numeric),
        };
        if !are_compatible {
            return Some((x, y));
        }
        let x = self.convert_untyped(x, y.ty)?;
        let y = self.convert_untyped(y, x.ty)?;
        Some((x, y))
    }

    pub fn compare(
        &mut self,
        expr: &'a Expr,
        op: BinaryOp,
        x: &Operand<'a>,
        y: &Operand<'a>,
    ) -> Result<Operand<'a>, BadComparison> {
        if x.ty != y.ty {
            self.prepare_assignment(x.ty, y.ty);
            self.prepare_assignment(y.ty, x.ty);
            if x.ty.is_untyped() || y.ty.is_untyped() || !assignable(x.ty, y.ty) && !assignable(y.ty, x.ty) {
                let cause = format!("mismatched types {} and {}", self.show(x.ty), self.show(y.ty));
                return Err(BadComparison { blames_right: true, cause });
            }
        }
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let supports = |ty: Type| match (is_equality, x.is_nil() || y.is_nil()) {
            (true, true) => ty.has_nil(),
            (true, false) => ty.is_comparable(),
            (false, _) => ty.all_basic(Basic::is_ordered),
        };
        if let Some(index) = [x.ty, y.ty].into_iter().position(|ty| !supports(ty)) {
            let ty = [x.ty, y.ty][index];
            let kind = composite_kind(ty.under()).map_or_else(|| self.show(ty), str::to_string);
            let cause = match ty.under() {
                Kind::Slice(_) | Kind::Func(_) | Kind::Map(..) if is_equality => {
                    format!("{kind} can only be compared to nil")
                }
                _ if is_equality && let Some(cause) = ty.incomparable_cause(self.package).filter(|_| !x.is_nil()) => {
                    cause
                }
                Kind::TypeParam(_) => format!("type parameter {kind} cannot use operator {op}"),
                _ => format!("operator {op} not defined on {kind}"),
            };
            return Err(BadComparison { blames_right: index == 1 || x.is_nil(), cause });
        }
        if x.is_constant() && y.is_constant() {
            return Ok(Operand::constant(
                expr,
                Type::untyped_bool(),
                Const::Bool(Const::compare(op, &x.value, &y.value)),
            ));
        }
        if x.ty.is_untyped() {
            self.finalize(x.expr, x.ty.default_type(), None);
            self.finalize(y.expr, y.ty.default_type(), None);
        }
        Ok(Operand::value(expr, Type::untyped_bool()))
    }

    fn shift(&mut self, expr: &'a Expr, op: BinaryOp, x: Operand<'a>, y: Operand<'a>) -> Option<Operand<'a>> {
        let whole_value = if x.is_constant() { x.value.to_int() } else { None };
        if !(x.ty.all_basic(Basic::is_integer) || x.ty.is_untyped() && whole_value.is_some()) {
            return self
                .fail(x.start(), format!("invalid operation: shifted operand {} must be integer", self.describe(&x)));
        }
        if y.is_constant() && y.value.to_int().is_some_and(|count| count.sign() < 0) {
            return self.fail(y.start(), format!("invalid operation: negative shift count {}", self.describe(&y)));
        }
        let written_count = y.clone();
        let y = match y.value.to_int() {
            // gc takes a typed floating-point constant too, if it is whole.
            Some(count) if !y.ty.is_untyped() && !y.ty.is_integer() => {
                self.record(Operand::constant(y.expr, Type::uint(), count))?
            }
            _ => self.convert_untyped(y, Type::uint())?,
        };
        if !y.ty.all_basic(Basic::is_integer) {
            return self
                .fail(y.start(), format!("invalid operation: shift count {} must be integer", self.describe(&y)));
        }
        if self.language() < 13 && !y.is_constant() && !y.ty.all_basic(Basic::is_unsigned) {
            self.require_version(y.start(), 13, format!("invalid operation: signed shift count {}", self.describe(&y)));
            return None;
        }
        let Some(value) = whole_value.filter(|_| y.is_constant()) else { return Some(Operand::value(expr, x.ty)) };
        let Some(count) = y.value.as_u64().filter(|&count| count <= Const::MAX_SHIFT) else {
            return self
                .fail(y.start(), format!("invalid operation: invalid shift count {}", self.describe(&written_count)));
        };
        let ty = if x.ty.is_integer() { x.ty } else { Type::untyped_int() };
        self.check_overflow(Operand::constant(expr, ty, Const::shift(op, &value, count)), expr.pos)
    }
}
