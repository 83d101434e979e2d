//! The order of evaluation within a statement.
//!
//! The spec orders only calls, receives and logical operators. Like gc, we run those first, together with a few
//! other operations, and read variables afterwards. Programs rely on it: `return v, decode(&v)`. The operands that are
//! read sooner are in [`crate::early_reads`].

use gantry_ssa::Value;
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use gantry_types::{Builtin, Kind, Signature, Type};
use smallvec::SmallVec;

use crate::builder::Builder;
use crate::emit::Operand;

/// One value of a list: an expression that has been prepared, or a part of one with several values.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Expr(&'a Expr),
    Value(Value),
}

/// The types of the targets of an assignment.
pub type TargetTypes = SmallVec<[Option<Type>; 4]>;

pub type Args<'a> = SmallVec<[Arg<'a>; 4]>;

impl<'a> Builder<'a> {
    /// Runs what comes first in the expression. [`Builder::value`] and its like then do the rest.
    pub fn prepare(&mut self, expr: &'a Expr) {
        if matches!(expr.kind, ExprKind::Name(_) | ExprKind::Literal(_)) || self.cx.constant(expr).is_some() {
            return;
        }
        self.prepare_operands(expr);
        if self.comes_first(expr) {
            self.read_now(expr);
        }
    }

    /// Prepares what is assigned to. A map's entry is not looked up.
    pub fn prepare_target(&mut self, target: &'a Expr) {
        self.prepare_operands(target.unparen());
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

    pub fn comes_first(&self, expr: &'a Expr) -> bool {
        match &expr.kind {
            ExprKind::Call { func, .. } if self.cx.builtin(func).is_some_and(Builtin::is_unsafe) => false,
            ExprKind::Call { .. } => self.cx.conversion(expr).is_none_or(|operand| {
                matches!(self.cx.ty(expr).under(), Kind::Slice(_)) && self.cx.ty(operand).is_string()
            }),
            ExprKind::Unary { op, .. } => *op == UnaryOp::Recv,
            ExprKind::Binary { op, .. } => matches!(op, BinaryOp::AndAnd | BinaryOp::OrOr),
            ExprKind::Slice { .. } => true,
            ExprKind::Assert { base, ty } => {
                let is_generic = [base, ty].iter().any(|part| self.cx.info.ty(part.id).has_params());
                !is_generic && !self.cx.ty(expr).is_direct_interface()
            }
            ExprKind::Index { base, indices } => {
                self.borrows_bytes(&indices[0]) && matches!(self.cx.ty(base).under(), Kind::Map(..))
            }
            ExprKind::Selector { base, .. } => {
                let is_generic = self.cx.info.ty(base.id).has_params() || self.cx.is_instance(expr);
                is_generic && self.cx.method(expr).is_some()
            }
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
            ExprKind::Binary { op: BinaryOp::Eq | BinaryOp::Ne, left, right } => self.prepare_comparands(left, right),
            ExprKind::Binary { left, right, .. } => [left, right].into_iter().for_each(|side| self.prepare(side)),
            ExprKind::Index { base, .. } if self.cx.is_instance(base) => self.prepare(base),
            ExprKind::Index { base, indices } => {
                self.prepare(base);
                self.prepare_key(&indices[0], self.cx.ty(base));
            }
            ExprKind::Slice { base, low, high, max } => {
                self.prepare(base);
                for bound in [low, high, max].into_iter().flatten() {
                    self.prepare(bound);
                    self.read_unless_name(bound);
                }
            }
            ExprKind::Composite(_) => {
                let ty = self.cx.ty(expr);
                let parts = self.cx.parts(expr, ty.pointee().unwrap_or(ty));
                parts.for_each(|part| self.prepare_as(part.value, part.ty));
            }
            ExprKind::Call { func, args, spread } => match (self.cx.builtin(func), self.cx.conversion(expr)) {
                (Some(builtin), _) => self.prepare_builtin(builtin, args, *spread),
                (_, Some(operand)) => self.prepare_as(operand, self.cx.ty(expr)),
                _ => self.prepare_call(func, args, *spread),
            },
            _ => {}
        }
    }

    fn prepare_call(&mut self, func: &'a Expr, args: &'a [Expr], spread: bool) {
        self.prepare_callee(self.cx.without_type_args(func));
        let mut signature = None;
        for (index, arg) in args.iter().enumerate().filter(|(_, arg)| !matches!(arg.kind, ExprKind::Name(_))) {
            let Signature { params, variadic, .. } =
                *signature.get_or_insert_with(|| self.cx.ty(func).as_signature().expect("only a function is called"));
            match params.last().and_then(|last| last.elem()) {
                Some(elem) if variadic && !spread && index + 1 >= params.len() => self.prepare_as(arg, elem),
                _ => self.prepare_as(arg, params[index]),
            }
        }
    }

    /// Prepares the right-hand side of an assignment to variables of these types. A blank one has none.
    pub fn prepare_list(&mut self, values: &'a [Expr], types: &[Option<Type>]) -> Args<'a> {
        if values.len() == types.len() {
            for (value, ty) in values.iter().zip(types) {
                match *ty {
                    Some(ty) if values.len() > 1 => self.prepare_as(value, ty),
                    _ => self.prepare(value),
                }
            }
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
