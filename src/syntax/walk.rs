//! Traversal of the tree in source order.

use crate::SourceFile;
use crate::ast::*;

/// A method that is overridden calls its `walk_` function to go on below the node.
pub trait Visitor<'a>: Sized {
    fn expr(&mut self, expr: &'a Expr) {
        walk_expr(self, expr);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        walk_stmt(self, stmt);
    }

    /// Sees declared names, selected names and labels, but not [`ExprKind::Name`].
    fn ident(&mut self, _ident: &'a Ident) {}
}

struct Inspector<F>(F);

impl<'a, F: FnMut(&'a Expr) -> bool> Visitor<'a> for Inspector<F> {
    fn expr(&mut self, expr: &'a Expr) {
        if self.0(expr) {
            walk_expr(self, expr);
        }
    }
}

/// Calls `descend` on the expression, and on those inside each for which it returns true.
pub fn inspect_expr<'a>(expr: &'a Expr, descend: impl FnMut(&'a Expr) -> bool) {
    Inspector(descend).expr(expr);
}

pub fn inspect_block<'a>(block: &'a Block, descend: impl FnMut(&'a Expr) -> bool) {
    walk_block(&mut Inspector(descend), block);
}

pub fn inspect_decl<'a>(decl: &'a Decl, descend: impl FnMut(&'a Expr) -> bool) {
    walk_decl(&mut Inspector(descend), decl);
}

struct LocalTypeCounter(u32);

impl<'a> Visitor<'a> for LocalTypeCounter {
    fn stmt(&mut self, stmt: &'a Stmt) {
        if let StmtKind::Decl(Group::Type(specs)) = &stmt.kind {
            self.0 += specs.iter().filter(|spec| !spec.is_alias).count() as u32;
        }
        walk_stmt(self, stmt);
    }
}

/// The types that are declared within the declaration, without aliases.
pub fn count_local_types(decl: &Decl, source: &SourceFile) -> u32 {
    let is_known = matches!(&decl.kind, DeclKind::Func(func) if func.body.as_ref().is_some_and(Body::is_known));
    let mut counter = LocalTypeCounter(0);
    // Few declarations spell the keyword, so few need the walk.
    if !is_known && source.slice(decl.span).get(1..).is_some_and(|text| text.contains("type")) {
        walk_decl(&mut counter, decl);
    }
    counter.0
}

fn exprs<'a>(visitor: &mut impl Visitor<'a>, exprs: impl IntoIterator<Item = &'a Expr>) {
    exprs.into_iter().for_each(|expr| visitor.expr(expr));
}

fn stmts<'a>(visitor: &mut impl Visitor<'a>, stmts: impl IntoIterator<Item = &'a Stmt>) {
    stmts.into_iter().for_each(|stmt| visitor.stmt(stmt));
}

fn idents<'a>(visitor: &mut impl Visitor<'a>, idents: impl IntoIterator<Item = &'a Ident>) {
    idents.into_iter().for_each(|ident| visitor.ident(ident));
}

fn params<'a>(visitor: &mut impl Visitor<'a>, params: &'a [Param]) {
    for param in params {
        idents(visitor, &param.names);
        visitor.expr(&param.ty);
    }
}

fn case_clauses<'a>(visitor: &mut impl Visitor<'a>, clauses: &'a [CaseClause]) {
    for clause in clauses {
        exprs(visitor, &clause.cases);
        stmts(visitor, &clause.body);
    }
}

pub fn walk_signature<'a>(visitor: &mut impl Visitor<'a>, signature: &'a Signature) {
    params(visitor, &signature.params);
    params(visitor, &signature.results);
}

pub fn walk_block<'a>(visitor: &mut impl Visitor<'a>, block: &'a Block) {
    stmts(visitor, &block.stmts);
}

pub fn walk_decl<'a>(visitor: &mut impl Visitor<'a>, decl: &'a Decl) {
    match &decl.kind {
        DeclKind::Group(group) => walk_group(visitor, group),
        DeclKind::Func(func) => {
            params(visitor, func.receiver.as_slice());
            visitor.ident(&func.name);
            params(visitor, &func.type_params);
            walk_signature(visitor, &func.signature);
            func.body.iter().for_each(|body| walk_block(visitor, body));
        }
    }
}

pub fn walk_group<'a>(visitor: &mut impl Visitor<'a>, group: &'a Group) {
    match group {
        Group::Const(specs) | Group::Var(specs) => {
            for spec in specs {
                idents(visitor, &spec.names);
                exprs(visitor, spec.ty.iter().chain(&spec.values));
            }
        }
        Group::Type(specs) => {
            for spec in specs {
                visitor.ident(&spec.name);
                params(visitor, &spec.type_params);
                visitor.expr(&spec.ty);
            }
        }
    }
}

pub fn walk_expr<'a>(visitor: &mut impl Visitor<'a>, expr: &'a Expr) {
    use ExprKind::*;
    match &expr.kind {
        Bad | Name(_) | Literal(_) => {}
        Paren(inner) | TypeGuard(inner) | Star(inner) | SliceType(inner) | Variadic(inner) => visitor.expr(inner),
        Unary { operand: inner, .. } | ChanType { elem: inner, .. } => visitor.expr(inner),
        Assert { base: left, ty: right } | Binary { left, right, .. } | MapType { key: left, value: right } => {
            visitor.expr(left);
            visitor.expr(right);
        }
        Index { base: first, indices: rest } | Call { func: first, args: rest, .. } => {
            visitor.expr(first);
            exprs(visitor, rest);
        }
        Selector { base, name } => {
            visitor.expr(base);
            visitor.ident(name);
        }
        Slice { base, low, high, max } => {
            visitor.expr(base);
            exprs(visitor, [low, high, max].into_iter().filter_map(Option::as_deref));
        }
        ArrayType { len, elem } => {
            exprs(visitor, len.as_deref());
            visitor.expr(elem);
        }
        Composite(literal) => {
            exprs(visitor, &literal.ty);
            for element in &literal.elements {
                exprs(visitor, &element.key);
                visitor.expr(&element.value);
            }
        }
        FuncLit(literal) => {
            walk_signature(visitor, &literal.signature);
            walk_block(visitor, &literal.body);
        }
        FuncType(signature) => walk_signature(visitor, signature),
        StructType(fields) => {
            for field in fields {
                idents(visitor, &field.names);
                visitor.expr(&field.ty);
            }
        }
        InterfaceType(elems) => {
            for elem in elems {
                if let InterfaceElem::Method { name, .. } = elem {
                    visitor.ident(name);
                }
                let (InterfaceElem::Method { ty, .. } | InterfaceElem::Embedded(ty)) = elem;
                visitor.expr(ty);
            }
        }
    }
}

pub fn walk_stmt<'a>(visitor: &mut impl Visitor<'a>, stmt: &'a Stmt) {
    use StmtKind::*;
    match &stmt.kind {
        Empty => {}
        Decl(group) => walk_group(visitor, group),
        Labeled { label, stmt } => {
            visitor.ident(label);
            visitor.stmt(stmt);
        }
        Block(block) => walk_block(visitor, block),
        Expr(expr) | Go(expr) | Defer(expr) | IncDec { target: expr, .. } => visitor.expr(expr),
        Send { channel: left, value } | OpAssign { target: left, value, .. } => {
            visitor.expr(left);
            visitor.expr(value);
        }
        Assign { targets, values } | Define { targets, values } => exprs(visitor, targets.iter().chain(values)),
        Return(values) => exprs(visitor, values),
        Branch(branch) => idents(visitor, &branch.label),
        If(stmt) => {
            stmts(visitor, &stmt.init);
            visitor.expr(&stmt.cond);
            walk_block(visitor, &stmt.then);
            stmts(visitor, &stmt.otherwise);
        }
        For(stmt) => {
            stmts(visitor, &stmt.init);
            exprs(visitor, &stmt.cond);
            stmts(visitor, &stmt.post);
            walk_block(visitor, &stmt.body);
        }
        Range(stmt) => {
            exprs(visitor, &stmt.targets);
            visitor.expr(&stmt.subject);
            walk_block(visitor, &stmt.body);
        }
        Switch(stmt) => {
            stmts(visitor, &stmt.init);
            exprs(visitor, &stmt.tag);
            case_clauses(visitor, &stmt.clauses);
        }
        TypeSwitch(stmt) => {
            stmts(visitor, &stmt.init);
            idents(visitor, &stmt.binding);
            visitor.expr(&stmt.subject);
            case_clauses(visitor, &stmt.clauses);
        }
        Select(stmt) => stmts(visitor, stmt.clauses.iter().flat_map(|clause| clause.comm.iter().chain(&clause.body))),
    }
}
