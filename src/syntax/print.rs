//! Expressions on one line, as messages quote them. The bodies of function and composite literals become `…`.

use std::fmt::{Display, Formatter, Result};

use crate::ast::*;

/// Items with a separator between them.
struct Joined<'a, T>(&'a [T], &'static str);

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let separator = |index| if index == 0 { "" } else { self.1 };
        self.0.iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", separator(index)))
    }
}

fn commas<T>(items: &[T]) -> Joined<'_, T> {
    Joined(items, ", ")
}

fn optional(expr: &Option<Box<Expr>>) -> Joined<'_, Box<Expr>> {
    commas(expr.as_slice())
}

fn elided_body<T>(items: &[T]) -> &'static str {
    if items.is_empty() { "{}" } else { "{…}" }
}

impl Display for Ident {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&self.name)
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        use ExprKind::*;
        match &self.kind {
            Bad => f.write_str("<bad expr>"),
            Name(name) => f.write_str(name),
            Literal(literal) => f.write_str(&literal.text),
            Composite(literal) => write!(f, "{}{}", commas(literal.ty.as_slice()), elided_body(&literal.elements)),
            FuncLit(literal) => write!(f, "func{} {}", literal.signature, elided_body(&literal.body.stmts)),
            Paren(inner) => write!(f, "({inner})"),
            Selector { base, name } => write!(f, "{base}.{name}"),
            Index { base, indices } => write!(f, "{base}[{}]", commas(indices)),
            Slice { base, low, high, max: None } => write!(f, "{base}[{}:{}]", optional(low), optional(high)),
            Slice { base, low, high, max: Some(max) } => {
                write!(f, "{base}[{}:{}:{max}]", optional(low), optional(high))
            }
            Assert { base, ty } => write!(f, "{base}.({ty})"),
            TypeGuard(base) => write!(f, "{base}.(type)"),
            Call { func, args, spread } => write!(f, "{func}({}{})", commas(args), if *spread { "..." } else { "" }),
            Star(base) => write!(f, "*{base}"),
            Unary { op, operand } => write!(f, "{op}{operand}"),
            Binary { op, left, right } => write!(f, "{left} {op} {right}"),
            ArrayType { len: Some(len), elem } => write!(f, "[{len}]{elem}"),
            ArrayType { len: None, elem } => write!(f, "[...]{elem}"),
            SliceType(elem) => write!(f, "[]{elem}"),
            Variadic(elem) => write!(f, "...{elem}"),
            StructType(fields) => write!(f, "struct{{{}}}", Joined(fields, "; ")),
            InterfaceType(elems) => write!(f, "interface{{{}}}", Joined(elems, "; ")),
            FuncType(signature) => write!(f, "func{signature}"),
            MapType { key, value } => write!(f, "map[{key}]{value}"),
            ChanType { dir: ChanDir::Both, elem } => write!(f, "chan {elem}"),
            ChanType { dir: ChanDir::Send, elem } => write!(f, "chan<- {elem}"),
            ChanType { dir: ChanDir::Recv, elem } => write!(f, "<-chan {elem}"),
        }
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "({})", commas(&self.params))?;
        match &self.results[..] {
            [] => Ok(()),
            [result] if result.names.is_empty() => write!(f, " {result}"),
            results => write!(f, " ({})", commas(results)),
        }
    }
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.names.is_empty() {
            write!(f, "{} ", commas(&self.names))?;
        }
        self.ty.fmt(f)
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.embedded {
            write!(f, "{} ", commas(&self.names))?;
        }
        self.ty.fmt(f)?;
        self.tag.iter().try_for_each(|(_, tag)| write!(f, " {}", tag.text))
    }
}

impl Display for InterfaceElem {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            InterfaceElem::Method { name, ty: Expr { kind: ExprKind::FuncType(signature), .. } } => {
                write!(f, "{name}{signature}")
            }
            InterfaceElem::Method { ty, .. } | InterfaceElem::Embedded(ty) => ty.fmt(f),
        }
    }
}

/// A simple statement that stands where a value should.
pub(crate) struct SimpleStmt<'a>(pub &'a Stmt);

impl Display for SimpleStmt<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        // Parentheses show how `a == b && c = d` was read.
        let side = |exprs: &[Expr]| match exprs {
            [expr @ Expr { kind: ExprKind::Binary { .. }, .. }] => format!("({expr})"),
            _ => commas(exprs).to_string(),
        };
        match &self.0.kind {
            StmtKind::Assign { targets, values } => write!(f, "assignment {} = {}", side(targets), side(values)),
            StmtKind::Define { targets, values } => write!(f, "{} := {}", commas(targets), commas(values)),
            StmtKind::OpAssign { op, target, value } => write!(f, "{target} {op}= {value}"),
            StmtKind::IncDec { op, target } => write!(f, "{target}{op}{op}"),
            StmtKind::Send { channel, value } => write!(f, "{channel} <- {value}"),
            _ => f.write_str("statement"),
        }
    }
}
