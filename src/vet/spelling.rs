//! Expressions as vet's messages have them, which is as gofmt would print each on its own.

use gantry_syntax::ast::{Expr, ExprKind};

use crate::view::View;

/// The precedence of `+`. From there up, an operator may lose its spaces.
const SUM: u8 = 4;

impl View<'_> {
    pub fn spelling(self, expr: &Expr) -> String {
        self.nested(expr, 0)
    }

    /// `depth` counts the lists and the operators of another precedence around the expression.
    fn nested(self, expr: &Expr, depth: u32) -> String {
        let list = |items: &[Expr], depth| Vec::from_iter(items.iter().map(|it| self.nested(it, depth))).join(", ");
        match &expr.kind {
            ExprKind::Binary { op, left, right } => {
                let level = op.precedence();
                let space = if level >= SUM && depth > 0 { "" } else { " " };
                let is_chain = precedence(left) == Some(level);
                let (left, right) = (self.nested(left, depth + u32::from(!is_chain)), self.nested(right, depth + 1));
                format!("{left}{space}{}{space}{right}", op.as_str())
            }
            ExprKind::Paren(inner) => format!("({})", self.nested(inner, depth.saturating_sub(1))),
            ExprKind::Unary { op, operand } => format!("{}{}", op.as_str(), self.nested(operand, depth)),
            ExprKind::Selector { base, name } => format!("{}.{}", self.nested(base, depth), name.name),
            ExprKind::Index { base, indices } => format!("{}[{}]", self.spelling(base), list(indices, depth + 1)),
            ExprKind::Call { func, args, spread } => {
                let (depth, dots) = (depth + u32::from(args.len() > 1), if *spread { "..." } else { "" });
                format!("{}({}{dots})", self.nested(func, depth), list(args, depth))
            }
            ExprKind::Composite(literal) => self.source.text[expr.start as usize..=literal.rbrace as usize].into(),
            ExprKind::FuncLit(literal) => self.source.text[expr.start as usize..=literal.body.rbrace as usize].into(),
            _ => expr.to_string(),
        }
    }
}

fn precedence(expr: &Expr) -> Option<u8> {
    match expr.kind {
        ExprKind::Binary { op, .. } => Some(op.precedence()),
        _ => None,
    }
}
