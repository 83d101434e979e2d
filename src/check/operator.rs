//! Unary and binary operators.
//!
//! Every operator has a [`Domain`]. Apart from shifts, whose operands are independent, all binary operators take one
//! route: [`Checker::align`] gives the operands one type, and [`Operation::evaluate`] applies the rules.

use gantry_contract::Release;
use gantry_syntax::ast::{BinaryOp, ChanDir, Expr, ExprKind, Pos, UnaryOp};
use gantry_types::{Basic, Const, Kind, MAX_STRING_LEN, Mode, Type, assignable};

use crate::checker::Checker;
use crate::operand::{Operand, composite_kind};

/// The types on which an operator is defined.
#[derive(Clone, Copy)]
enum Domain {
    Booleans,
    Integers,
    Numbers,
    NumbersAndStrings,
    Ordered,
    Comparable,
    /// That of `==` and `!=` if one operand is `nil`.
    Nilable,
}

impl Domain {
    fn includes(self, ty: Type) -> bool {
        match self {
            Domain::Booleans => ty.all_basic(Basic::is_boolean),
            Domain::Integers => ty.all_basic(Basic::is_integer),
            Domain::Numbers => ty.all_basic(Basic::is_numeric),
            Domain::NumbersAndStrings => ty.all_basic(|basic| basic.is_numeric() || basic.is_string()),
            Domain::Ordered => ty.all_basic(Basic::is_ordered),
            Domain::Comparable => ty.is_comparable(),
            Domain::Nilable => ty.has_nil(),
        }
    }
}

/// `x op y`, for any operator but a shift.
pub(crate) struct Operation<'a> {
    pub op: BinaryOp,
    pub x: Operand<'a>,
    pub y: Operand<'a>,
}

/// The rule that an [`Operation`] breaks.
#[derive(Clone, Copy)]
pub(crate) enum Breach {
    Mismatch,
    /// The type of an operand is outside the domain.
    Undefined(Type),
    ZeroDivisor,
}

impl Operation<'_> {
    fn domain(&self) -> Domain {
        use BinaryOp::*;
        match self.op {
            OrOr | AndAnd => Domain::Booleans,
            Eq | Ne if self.x.is_nil() || self.y.is_nil() => Domain::Nilable,
            Eq | Ne => Domain::Comparable,
            Lt | Le | Gt | Ge => Domain::Ordered,
            Add => Domain::NumbersAndStrings,
            Sub | Mul | Div => Domain::Numbers,
            Rem | And | AndNot | Or | Xor | Shl | Shr => Domain::Integers,
        }
    }

    /// Only a comparison takes two types, one of which must be assignable to the other.
    fn may_mix_types(&self) -> bool {
        let [left, right] = [self.x.ty, self.y.ty];
        let are_typed = !left.is_untyped() && !right.is_untyped();
        self.op.is_comparison() && are_typed && (assignable(left, right) || assignable(right, left))
    }

    /// Applies the rules to aligned operands, and gives the result if it is constant.
    pub fn evaluate(&self) -> Result<Option<Const>, Breach> {
        let Operation { op, ref x, ref y } = *self;
        let types: &[Type] = match x.ty == y.ty {
            true => &[x.ty],
            false if self.may_mix_types() => &[x.ty, y.ty],
            false => return Err(Breach::Mismatch),
        };
        let domain = self.domain();
        if let Some(&outsider) = types.iter().find(|&&ty| !domain.includes(ty)) {
            return Err(Breach::Undefined(outsider));
        }
        if !y.is_constant() {
            return Ok(None);
        }
        let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem);
        if divides && y.value.is_zero() && (x.is_constant() || Domain::Integers.includes(x.ty)) {
            return Err(Breach::ZeroDivisor);
        }
        match x.ty.as_basic() {
            _ if !x.is_constant() => Ok(None),
            _ if op.is_comparison() => Ok(Some(Const::Bool(Const::compare(op, &x.value, &y.value)))),
            Some(basic) => match Const::binary(op, &x.value, &y.value, basic) {
                // The square of a complex divisor can be too small to tell from zero.
                Const::Unknown if divides && basic.is_complex() => Err(Breach::ZeroDivisor),
                value => Ok(Some(value)),
            },
            None => Ok(None),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn unary(&mut self, expr: &'a Expr, op: UnaryOp, operand: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(operand)?;
        let domain = match op {
            UnaryOp::Plus | UnaryOp::Neg => Domain::Numbers,
            UnaryOp::Not => Domain::Booleans,
            UnaryOp::Complement => Domain::Integers,
            UnaryOp::Address => return self.address(expr, &x),
            UnaryOp::Recv => {
                self.effects += 1;
                return Some(Operand::comma_ok(expr, self.channel_element(&x, ChanDir::Recv)?));
            }
            UnaryOp::Tilde => {
                let hint = if Domain::Integers.includes(x.ty) { " (use ^ for bitwise complement)" } else { "" };
                return self.fail(expr.start, format!("cannot use ~ outside of interface or type constraint{hint}"));
            }
        };
        match x.ty.as_basic() {
            _ if !domain.includes(x.ty) => self.undefined_operator(op.as_str(), &x),
            Some(basic) if x.is_constant() => {
                self.check_overflow(Operand::constant(expr, x.ty, Const::unary(op, &x.value, basic)), expr.pos)
            }
            _ => Some(Operand::value(expr, x.ty)),
        }
    }

    fn address(&mut self, expr: &'a Expr, x: &Operand) -> Option<Operand<'a>> {
        if x.mode == Mode::Variable || matches!(x.expr.unparen().kind, ExprKind::Composite(_)) {
            return Some(Operand::value(expr, Type::pointer(x.ty)));
        }
        self.fail(x.start(), format!("invalid operation: cannot take address of {}", self.describe(x)))
    }

    /// `x op y`, or without `expr`, the operation in `x op= y`.
    pub fn binary(
        &mut self,
        expr: Option<&'a Expr>,
        op: BinaryOp,
        x: Operand<'a>,
        y: Operand<'a>,
    ) -> Option<Operand<'a>> {
        let whole = expr.unwrap_or(x.expr);
        if op.is_shift() {
            return self.shift(whole, op, &x, &y);
        }
        let mut operation = Operation { op, x, y };
        self.align(&mut operation)?;
        let Operation { x, y, .. } = &operation;
        let ty = if op.is_comparison() { Type::untyped_bool() } else { x.ty };
        match operation.evaluate() {
            Err(breach) => self.refuse_operation(expr, &operation, breach),
            Ok(Some(value)) => {
                self.check_overflow(Operand::constant(whole, ty, value), expr.map_or(whole.start, |expr| expr.pos))
            }
            Ok(None) => {
                // No type reaches the operands of a comparison from outside.
                if op.is_comparison() && x.ty.is_untyped() {
                    self.finalize(x.expr, x.ty.default_type());
                    self.finalize(y.expr, y.ty.default_type());
                }
                Some(Operand::value(whole, ty))
            }
        }
    }

    /// Makes the implicit conversions of an operation.
    pub fn align(&mut self, operation: &mut Operation<'a>) -> Option<()> {
        let Operation { op, x, y } = operation;
        if x.ty == y.ty {
            return Some(());
        }
        if op.is_comparison() {
            self.match_untyped(x, y)?;
            self.prepare_assignment(x.ty, y.ty);
            self.prepare_assignment(y.ty, x.ty);
        } else if !x.ty.is_interface() && !y.ty.is_interface() {
            self.match_untyped(x, y)?;
        }
        Some(())
    }

    fn shift(&mut self, expr: &'a Expr, op: BinaryOp, x: &Operand<'a>, y: &Operand<'a>) -> Option<Operand<'a>> {
        let bits = x.value.to_int();
        let is_whole_untyped = x.ty.is_untyped() && bits.is_some();
        if !is_whole_untyped && !Domain::Integers.includes(x.ty) {
            return self.bad_operand(x, "shifted operand ", " must be integer");
        }
        self.shift_count(y)?;
        match (bits, y.value.as_u64()) {
            (Some(bits), Some(count @ ..=Const::MAX_SHIFT)) => {
                let ty = if x.ty.is_integer() { x.ty } else { Type::untyped_int() };
                self.check_overflow(Operand::constant(expr, ty, Const::shift(op, &bits, count)), expr.pos)
            }
            (Some(_), _) if y.is_constant() => self.bad_operand(y, "invalid shift count ", ""),
            // An untyped `x` stays so until the context gives the shift a type.
            _ => Some(Operand::value(expr, x.ty)),
        }
    }

    fn shift_count(&mut self, y: &Operand<'a>) -> Option<()> {
        match y.value.to_int() {
            Some(count) if count.sign() < 0 => self.bad_operand(y, "negative shift count ", ""),
            _ if y.ty.is_untyped() => self.convert_untyped(&mut y.clone(), Type::uint()),
            Some(_) if y.ty.is_integer() => Some(()),
            // gc takes a typed floating-point constant too, if it is whole.
            Some(count) => self.record(Operand::constant(y.expr, Type::uint(), count)).map(drop),
            None if !Domain::Integers.includes(y.ty) => self.bad_operand(y, "shift count ", " must be integer"),
            None if self.language() >= 13 || y.ty.all_basic(Basic::is_unsigned) => Some(()),
            None => self.bad_operand(y, "signed shift count ", &format!(" {}", self.place.file.requirement(13))),
        }
    }

    /// Rounds a typed constant to its type, and keeps an untyped one within the precision that we promise.
    pub fn check_overflow(&mut self, mut x: Operand<'a>, pos: Pos) -> Option<Operand<'a>> {
        let is_lost = match x.ty.as_basic() {
            _ if x.value.is_unknown() => true,
            Some(basic) if !basic.is_untyped() => {
                let rounded = x.value.represent(basic);
                x.value = rounded.map_or_else(|why| self.unrepresentable(&x, x.ty.underlying(), why), Some)?;
                false
            }
            _ => x.value.is_too_large(),
        };
        match is_lost {
            false => Some(x),
            true if x.value.is_int() => self.fail(pos, format!("constant {}", overflow_name(x.expr))),
            true if let Some(len) = x.value.string_len().filter(|_| self.is_since(Release::Go127)) => {
                self.fail(pos, format!("constant string too long ({len} bytes > {MAX_STRING_LEN} bytes)"))
            }
            true => self.fail(pos, "constant result is not representable"),
        }
    }

    #[cold]
    fn bad_operand<T>(&mut self, x: &Operand, before: &str, after: &str) -> Option<T> {
        self.fail(x.start(), format!("invalid operation: {before}{}{after}", self.describe(x)))
    }

    #[cold]
    fn undefined_operator<T>(&mut self, op: &str, x: &Operand) -> Option<T> {
        self.bad_operand(x, &format!("operator {op} not defined on "), "")
    }

    #[cold]
    fn refuse_operation<T>(&mut self, expr: Option<&Expr>, operation: &Operation, breach: Breach) -> Option<T> {
        let Operation { op, x, y } = operation;
        let (culprit, text) = match (breach, op.is_comparison()) {
            (Breach::ZeroDivisor, _) => return self.fail(y.start(), "invalid operation: division by zero"),
            (Breach::Undefined(_), false) => return self.undefined_operator(op.as_str(), x),
            (Breach::Mismatch, false) => {
                (x, expr.map_or_else(|| format!("{} {op}= {}", x.expr, y.expr), Expr::to_string))
            }
            (_, true) => {
                let blames_left = matches!(breach, Breach::Undefined(ty) if ty == x.ty) && !x.is_nil();
                (if blames_left { x } else { y }, format!("{} {op} {}", x.expr, y.expr))
            }
        };
        self.fail(culprit.start(), format!("invalid operation: {text} ({})", self.describe_breach(operation, breach)))
    }

    /// The reason that a message gives in parentheses.
    pub fn describe_breach(&self, operation: &Operation, breach: Breach) -> String {
        let Operation { op, x, y } = operation;
        let Breach::Undefined(ty) = breach else { return self.mismatched_types(x.ty, y.ty) };
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let kind = || composite_kind(ty.under()).map_or_else(|| self.show(ty), str::to_string);
        let has_incomparable_part = is_equality && !x.is_nil() && !ty.is_comparable();
        match ty.under() {
            Kind::Slice(_) | Kind::Func(_) | Kind::Map(..) if is_equality => {
                format!("{} can only be compared to nil", kind())
            }
            Kind::Struct(fields)
                if has_incomparable_part && let Some(field) = fields.iter().find(|field| !field.ty.is_comparable()) =>
            {
                format!("struct containing {} cannot be compared", self.show(field.ty))
            }
            Kind::Array(..) if has_incomparable_part => format!("{} cannot be compared", self.show(ty)),
            Kind::TypeParam(param) if has_incomparable_part => match param.type_set().terms {
                Some([]) => "empty type set".to_string(),
                _ => "incomparable types in type set".to_string(),
            },
            Kind::TypeParam(_) => format!("type parameter {} cannot use operator {op}", kind()),
            _ => format!("operator {op} not defined on {}", kind()),
        }
    }

    pub fn mismatched_types(&self, left: Type, right: Type) -> String {
        format!("mismatched types {} and {}", self.show(left), self.show(right))
    }
}

fn overflow_name(expr: &Expr) -> &'static str {
    match expr.kind {
        ExprKind::Unary { op: UnaryOp::Complement, .. } => "bitwise complement overflow",
        ExprKind::Binary { op: BinaryOp::Add, .. } => "addition overflow",
        ExprKind::Binary { op: BinaryOp::Sub, .. } => "subtraction overflow",
        ExprKind::Binary { op: BinaryOp::Mul, .. } => "multiplication overflow",
        ExprKind::Binary { op: BinaryOp::Xor, .. } => "bitwise XOR overflow",
        ExprKind::Binary { op: BinaryOp::Shl, .. } => "shift overflow",
        _ => "overflow",
    }
}
