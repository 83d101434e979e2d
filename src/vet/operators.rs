//! Conditions, comparisons and assignments that cannot mean what they say.

use gantry_base::{Map, Set};
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use gantry_syntax::walk::inspect_expr;
use gantry_types::{Builtin, Object};

use crate::Inspector;
use crate::view::Callee;

fn flatten<'a>(expr: &'a Expr, op: BinaryOp, conditions: &mut Vec<&'a Expr>) {
    let mut rest = expr.unparen();
    while let ExprKind::Binary { op: inner, left, right } = &rest.kind
        && *inner == op
    {
        flatten(right, op, conditions);
        rest = left.unparen();
    }
    conditions.push(rest);
}

impl<'a> Inspector<'a> {
    /// Checks a chain of `&&` or of `||`, and returns its conditions, from the last to the first.
    pub fn conditions(&mut self, chain: &'a Expr, op: BinaryOp) -> Vec<&'a Expr> {
        let mut conditions = Vec::new();
        flatten(chain, op, &mut conditions);
        let (word, token) = (if op == BinaryOp::OrOr { "or" } else { "and" }, op.as_str());
        // `x != 1 || x != 2` always holds, and `x == 1 && x == 2` never does.
        let futile = if op == BinaryOp::OrOr { BinaryOp::Ne } else { BinaryOp::Eq };
        let (mut seen, mut compared) = (Set::default(), Map::<String, String>::default());
        for &condition in &conditions {
            if self.has_effects(condition) {
                (seen, compared) = Default::default();
                continue;
            }
            let text = self.view.spelling(condition);
            if !seen.insert(text.clone()) {
                self.report(condition.start, format!("redundant {word}: {text} {token} {text}"));
            }
            if let Some(subject) = self.compared_with_constant(condition, futile) {
                let later = compared.entry(self.view.spelling(subject)).or_insert_with(|| text.clone());
                if *later != text {
                    self.report(condition.start, format!("suspect {word}: {text} {token} {later}"));
                }
            }
        }
        conditions
    }

    fn compared_with_constant(&self, condition: &'a Expr, wanted: BinaryOp) -> Option<&'a Expr> {
        let is_constant = |expr: &Expr| self.view.info.constant(expr.id).is_some();
        match &condition.kind {
            ExprKind::Binary { op, left, right } if *op == wanted && is_constant(right) => Some(left),
            ExprKind::Binary { op, left, right } if *op == wanted && is_constant(left) => Some(right),
            _ => None,
        }
    }

    fn has_effects(&self, expr: &'a Expr) -> bool {
        use Builtin::{Cap, Complex, Imag, Len, Make, Max, Min, New, Real};
        let mut found = false;
        inspect_expr(expr, |expr| {
            found |= match &expr.kind {
                ExprKind::Unary { op, .. } => *op == UnaryOp::Recv,
                ExprKind::Call { func, .. } => match self.view.info.object(func.unparen().id) {
                    Some(Object::Builtin(Len | Cap | Complex | Real | Imag | Make | New | Min | Max)) => false,
                    _ => !self.view.is_type(func),
                },
                _ => false,
            };
            !found && !matches!(expr.kind, ExprKind::FuncLit(_))
        });
        found
    }

    pub fn comparison_with_nil(&mut self, comparison: &Expr, op: BinaryOp, left: &Expr, right: &Expr) {
        let other = match (self.view.is_nil(left), self.view.is_nil(right)) {
            (true, _) => right,
            (_, true) => left,
            _ => return,
        };
        let name = match self.view.callee(other) {
            Some(Callee::Func(func)) => func.name(),
            Some(Callee::Abstract(_, name)) => name,
            _ => return,
        };
        let (token, outcome) = (op.as_str(), op == BinaryOp::Ne);
        self.report(comparison.start, format!("comparison of function {name} {token} nil is always {outcome}"));
    }

    /// `x = atomic.AddInt64(&x, 1)`
    pub fn atomic_assignment(&mut self, targets: &[Expr], values: &[Expr]) {
        const ADDITIONS: [&str; 5] = ["AddInt32", "AddInt64", "AddUint32", "AddUint64", "AddUintptr"];
        for (target, value) in targets.iter().zip(values).filter(|_| targets.len() == values.len()) {
            let ExprKind::Call { func, args, .. } = &value.kind else { continue };
            let (Some(callee), [address, _]) = (self.view.callee(func), &args[..]) else { continue };
            let is_same = || match (&target.kind, &address.kind) {
                (_, ExprKind::Unary { op: UnaryOp::Address, operand }) => target.to_string() == operand.to_string(),
                (ExprKind::Star(pointer), _) => pointer.to_string() == address.to_string(),
                _ => false,
            };
            if callee.is("sync/atomic", &ADDITIONS) && is_same() {
                self.report(target.start, "direct assignment to atomic value");
            }
        }
    }
}
