//! The order of evaluation within a statement.
//!
//! The spec orders only calls, receives and logical operators. Like gc, we run those first, together with a few
//! other operations, and read variables afterwards. Programs rely on it: `return v, decode(&v)`.

use gantry_ssa::Value;
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use gantry_types::{Builtin, Kind, Type};
use smallvec::SmallVec;

use crate::builder::Builder;
use crate::emit::Operand;

/// One value of a list: an expression that has been prepared, or a part of one with several values.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Expr(&'a Expr),
    Value(Value),
}

pub type Args<'a> = SmallVec<[Arg<'a>; 4]>;

impl<'a> Builder<'a> {
    /// Runs what comes first in the expression. [`Builder::value`] and its like then do the rest.
    pub fn prepare(&mut self, expr: &'a Expr) {
        if matches!(expr.kind, ExprKind::Name(_) | ExprKind::Literal(_)) || self.cx.constant(expr).is_some() {
            return;
        }
        self.prepare_operands(expr);
        if self.comes_first(expr) {
            let value = self.value(expr);
            self.early.insert(expr.id, value);
        }
    }

    /// Evaluates an expression that stands alone.
    pub fn evaluate(&mut self, expr: &'a Expr) -> Value {
        if self.cx.constant(expr).is_none() {
            self.prepare_operands(expr);
        }
        self.value(expr)
    }

    pub fn evaluate_as(&mut self, expr: &'a Expr, ty: Type) -> Value {
        self.prepare(expr);
        self.value_as(expr, ty)
    }

    fn comes_first(&self, expr: &'a Expr) -> bool {
        match &expr.kind {
            ExprKind::Call { func, .. } if self.cx.builtin(func).is_some_and(Builtin::is_unsafe) => false,
            ExprKind::Call { .. } => self.cx.conversion(expr).is_none_or(|operand| {
                matches!(self.cx.ty(expr).under(), Kind::Slice(_)) && self.cx.ty(operand).is_string()
            }),
            ExprKind::Unary { op, .. } => *op == UnaryOp::Recv,
            ExprKind::Binary { op, .. } => matches!(op, BinaryOp::AndAnd | BinaryOp::OrOr),
            ExprKind::Slice { .. } => true,
            ExprKind::Assert { .. } => !self.cx.ty(expr).is_direct_interface(),
            ExprKind::Composite(_) => self.is_map_literal(expr),
            _ => false,
        }
    }

    pub fn prepare_operands(&mut self, expr: &'a Expr) {
        match &expr.kind {
            // These prepare each operand when its turn comes.
            ExprKind::Binary { op: BinaryOp::AndAnd | BinaryOp::OrOr, .. } => {}
            ExprKind::Composite(_) if self.is_map_literal(expr) => {}

            ExprKind::Paren(base)
            | ExprKind::Star(base)
            | ExprKind::Unary { operand: base, .. }
            | ExprKind::Selector { base, .. }
            | ExprKind::Assert { base, .. } => self.prepare(base),
            ExprKind::Binary { left, right, .. } => [left, right].into_iter().for_each(|side| self.prepare(side)),
            ExprKind::Index { base, indices } => [base, &indices[0]].into_iter().for_each(|part| self.prepare(part)),
            ExprKind::Slice { base, low, high, max } => {
                [base].into_iter().chain(low).chain(high).chain(max).for_each(|part| self.prepare(part));
            }
            ExprKind::Composite(literal) => literal.elements.iter().for_each(|element| self.prepare(&element.value)),
            ExprKind::Call { func, args, spread } => match self.cx.builtin(func) {
                Some(builtin) => self.prepare_builtin(builtin, args, *spread),
                None => [&**func].into_iter().chain(args).for_each(|part| self.prepare(part)),
            },
            _ => {}
        }
    }

    /// Prepares the right-hand side of an assignment to `count` targets.
    pub fn prepare_list(&mut self, values: &'a [Expr], count: usize) -> Args<'a> {
        if values.len() == count {
            values.iter().for_each(|value| self.prepare(value));
            return values.iter().map(Arg::Expr).collect();
        }
        let expr = values[0].unparen();
        self.prepare_operands(expr);
        let tuple = match &expr.kind {
            ExprKind::Index { base, indices } => self.map_lookup(expr, base, &indices[0], true),
            ExprKind::Assert { base, .. } => self.type_assertion(expr, base, true),
            ExprKind::Unary { operand, .. } => self.receive(expr, operand, true),
            _ => self.value(expr),
        };
        self.code.members(tuple).into_iter().map(Arg::Value).collect()
    }

    /// The arguments of a call, which have been prepared.
    pub fn arguments(&mut self, args: &'a [Expr]) -> Args<'a> {
        match args {
            [only] if matches!(self.cx.info.ty(only.id).kind(), Kind::Tuple(_)) => {
                let tuple = self.value(only);
                self.code.members(tuple).into_iter().map(Arg::Value).collect()
            }
            _ => args.iter().map(Arg::Expr).collect(),
        }
    }

    pub fn arg_type(&self, arg: Arg<'a>) -> Type {
        match arg {
            Arg::Expr(expr) => self.cx.ty(expr),
            Arg::Value(value) => self.code.ty(value),
        }
    }

    pub fn arg_value(&mut self, arg: Arg<'a>) -> Value {
        self.arg_as(arg, self.arg_type(arg))
    }

    pub fn arg_as(&mut self, arg: Arg<'a>, ty: Type) -> Value {
        let operand = self.arg_operand(arg, ty);
        self.code.load(operand)
    }

    pub fn arg_operand(&mut self, arg: Arg<'a>, ty: Type) -> Operand {
        match arg {
            Arg::Expr(expr) => self.operand_as(expr, ty),
            Arg::Value(value) => Operand::Value(self.code.coerce(value, ty)),
        }
    }
}
