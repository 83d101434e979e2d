//! Divides a file into the straight-line blocks that `go tool cover` reports, and says where their counters go.

use std::mem::take;
use std::ops::Range;

use gantry_contract::Release;
use gantry_syntax::ast::{self, Block, DeclKind, Expr, ExprKind, Pos, Stmt, StmtKind};
use gantry_syntax::walk::{self, Visitor};

use super::layout::Layout;
use super::paragraphs;

pub(super) struct Counted {
    pub source: Range<Pos>,
    /// Where each starts.
    pub statements: Vec<Pos>,
}

pub(super) enum Insertion {
    Counter(Counted),
    Text(&'static str),
}

pub(super) struct Division<'a> {
    layout: Layout<'a>,
    release: Release,
    /// Those at one position are in the order that they are to be written.
    pub insertions: Vec<(Pos, Insertion)>,
    /// In source order. A literal is one only outside any function.
    pub functions: Vec<Function>,
    is_in_function: bool,
}

pub(super) struct Function {
    pub name: Name,
    /// Its closing brace.
    pub end: Pos,
}

pub(super) enum Name {
    Declared(String),
    /// It starts here.
    Literal(Pos),
}

/// `F`, `T.M` or `*T.M`. A method of a generic type has only its own name.
fn name_of(func: &ast::FuncDecl) -> String {
    let (star, base) = match func.receiver.as_ref().map(|receiver| &receiver.ty) {
        Some(Expr { kind: ExprKind::Star(base), .. }) => ("*", base.as_name()),
        other => ("", other.and_then(Expr::as_name)),
    };
    base.map_or_else(|| func.name.to_string(), |base| format!("{star}{base}.{}", func.name))
}

/// Finds where the body of the first function literal starts.
struct FirstLiteral(Option<Pos>);

impl<'a> Visitor<'a> for FirstLiteral {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            _ if self.0.is_some() => {}
            ExprKind::FuncLit(literal) => self.0 = Some(literal.body.lbrace),
            _ => walk::walk_expr(self, expr),
        }
    }
}

fn first_literal(stmt: &Stmt) -> Option<Pos> {
    let mut finder = FirstLiteral(None);
    finder.stmt(stmt);
    finder.0
}

/// Whether a label on the statement can be the target of `break` or `continue`.
fn is_breakable(stmt: &Stmt) -> bool {
    use StmtKind::{For, Range, Select, Switch, TypeSwitch};
    matches!(stmt.kind, For(_) | Range(_) | Switch(_) | TypeSwitch(_) | Select(_))
}

impl<'a> Division<'a> {
    pub fn of(file: &ast::File, text: &'a str, release: Release) -> Self {
        let mut division = Division {
            layout: Layout::of(text),
            release,
            insertions: Vec::new(),
            functions: Vec::new(),
            is_in_function: false,
        };
        for decl in file.decls.iter().filter(|decl| !matches!(&decl.kind, DeclKind::Func(func) if func.name.is_blank()))
        {
            match &decl.kind {
                DeclKind::Func(func) => {
                    func.body.iter().for_each(|body| division.function(Name::Declared(name_of(func)), body))
                }
                DeclKind::Group(group) => walk::walk_group(&mut division, group),
            }
        }
        division.insertions.sort_by_key(|&(pos, _)| pos);
        division
    }

    fn function(&mut self, name: Name, body: &Block) {
        self.is_in_function = true;
        self.block(body, body.lbrace);
        self.is_in_function = false;
        self.functions.push(Function { name, end: body.rbrace });
    }

    /// Where the last token before `limit` ends, semicolons aside.
    fn end_before(&self, limit: Pos) -> Pos {
        self.layout.end_before(limit, &[';'])
    }

    fn count(&mut self, at: Pos, source: Range<Pos>, statements: Vec<Pos>) {
        let block = Counted { source, statements };
        let pieces = match self.release {
            Release::Go126 => vec![(at, block)],
            Release::Go127 => paragraphs::split(&self.layout, at, block),
        };
        self.insertions.extend(pieces.into_iter().map(|(at, piece)| (at, Insertion::Counter(piece))));
    }

    /// Where straight-line code stops within a statement that is followed by `limit`, if it does.
    fn stop(&self, stmt: &Stmt, limit: Pos) -> Option<Pos> {
        let brace_before = |first: Option<Pos>, rbrace| self.end_before(first.unwrap_or(rbrace)) - 1;
        let body = match &stmt.kind {
            StmtKind::Labeled { stmt, .. } => return self.stop(stmt, limit),
            StmtKind::Block(block) => block.lbrace,
            StmtKind::If(branch) => branch.then.lbrace,
            StmtKind::For(repeat) => repeat.body.lbrace,
            StmtKind::Range(repeat) => repeat.body.lbrace,
            StmtKind::Switch(switch) => brace_before(switch.clauses.first().map(|clause| clause.pos), switch.rbrace),
            StmtKind::TypeSwitch(switch) => {
                brace_before(switch.clauses.first().map(|clause| clause.pos), switch.rbrace)
            }
            StmtKind::Select(select) => brace_before(select.clauses.first().map(|clause| clause.pos), select.rbrace),
            StmtKind::Branch(_) => self.end_before(limit),
            StmtKind::Expr(Expr { kind: ExprKind::Call { func, .. }, .. })
                if func.as_name().is_some_and(|name| name == "panic") =>
            {
                self.end_before(limit)
            }
            _ => return first_literal(stmt),
        };
        Some(first_literal(stmt).map_or(body, |literal| literal.min(body)))
    }

    /// Counts a list of statements that runs from `inside` to `limit`. The first block is said to begin at `start`,
    /// and the last to reach `end` if nothing stops it.
    fn list(&mut self, stmts: &[Stmt], start: Pos, inside: Pos, limit: Pos, end: Pos) {
        let is_written = |stmt: &&Stmt| !matches!(stmt.kind, StmtKind::Empty);
        let written: Vec<&Stmt> = stmts.iter().filter(is_written).collect();
        if written.is_empty() {
            return self.count(inside, inside.min(start + 1)..end, Vec::new());
        }
        let (mut open, mut statements, mut is_whole) = (Some((start, inside)), Vec::new(), true);
        for (index, mut stmt) in written.iter().copied().enumerate() {
            let next = written.get(index + 1).map_or(limit, |next| next.start);
            let (mut start, mut at) = open.take().unwrap_or((stmt.start, stmt.start));
            // A goto may come to a label, so what follows it is counted apart.
            while let StmtKind::Labeled { stmt: inner, .. } = &stmt.kind
                && !is_breakable(inner)
            {
                if start != stmt.start {
                    statements.push(stmt.start);
                    self.count(at, start..stmt.start, take(&mut statements));
                }
                (stmt, start, at, is_whole) = (inner, inner.start, inner.start, false);
            }
            statements.push(stmt.start);
            match self.stop(stmt, next) {
                Some(stop) if stop == start => (statements, is_whole) = (Vec::new(), false),
                Some(stop) => {
                    self.count(at, start..stop, take(&mut statements));
                    is_whole = false;
                }
                None if matches!(stmt.kind, StmtKind::Empty) => statements.clear(),
                None => open = Some((start, at)),
            }
        }
        if let Some((start, at)) = open {
            self.count(at, start..if is_whole { end } else { self.end_before(limit) }, statements);
        }
        for (index, stmt) in written.iter().enumerate() {
            self.descend(stmt, written.get(index + 1).map_or(limit, |next| next.start));
        }
    }

    fn block(&mut self, block: &Block, start: Pos) {
        self.list(&block.stmts, start, block.lbrace + 1, block.rbrace, block.rbrace + 1);
    }

    fn clauses(&mut self, clauses: Vec<(Pos, Pos, &[Stmt])>, rbrace: Pos) {
        for (index, &(_, colon, body)) in clauses.iter().enumerate() {
            let limit = clauses.get(index + 1).map_or(rbrace, |&(pos, ..)| pos);
            self.list(body, colon + 1, colon + 1, limit, self.end_before(limit));
        }
    }

    fn cases(&mut self, init: Option<&Stmt>, subject: Option<&Expr>, clauses: &[ast::CaseClause], rbrace: Pos) {
        init.into_iter().for_each(|init| self.stmt(init));
        subject.into_iter().chain(clauses.iter().flat_map(|clause| &clause.cases)).for_each(|expr| self.expr(expr));
        self.clauses(clauses.iter().map(|clause| (clause.pos, clause.colon, &clause.body[..])).collect(), rbrace);
    }

    /// Counts the blocks within a statement.
    fn descend(&mut self, stmt: &Stmt, limit: Pos) {
        match &stmt.kind {
            StmtKind::Labeled { stmt, .. } => self.descend(stmt, limit),
            StmtKind::Block(block) => self.block(block, block.lbrace),
            StmtKind::If(branch) => {
                branch.init.iter().for_each(|init| self.stmt(init));
                self.expr(&branch.cond);
                self.block(&branch.then, branch.then.lbrace);
                let Some(otherwise) = &branch.otherwise else { return };
                let after_else = self.end_before(otherwise.start);
                if let StmtKind::Block(block) = &otherwise.kind {
                    return self.block(block, after_else);
                }
                // The condition of an `else if` is a block of its own, which needs braces to hold its counter.
                let end = self.end_before(limit);
                self.insertions.push((after_else, Insertion::Text("{")));
                self.list(std::slice::from_ref(otherwise), after_else, after_else, limit, end);
                self.insertions.push((end, Insertion::Text("}")));
            }
            StmtKind::For(repeat) => {
                repeat.init.iter().chain(&repeat.post).for_each(|stmt| self.stmt(stmt));
                repeat.cond.iter().for_each(|cond| self.expr(cond));
                self.block(&repeat.body, repeat.body.lbrace);
            }
            StmtKind::Range(repeat) => {
                repeat.targets.iter().chain([&repeat.subject]).for_each(|expr| self.expr(expr));
                self.block(&repeat.body, repeat.body.lbrace);
            }
            StmtKind::Switch(switch) => {
                self.cases(switch.init.as_ref(), switch.tag.as_ref(), &switch.clauses, switch.rbrace)
            }
            StmtKind::TypeSwitch(switch) => {
                self.cases(switch.init.as_ref(), Some(&switch.subject), &switch.clauses, switch.rbrace)
            }
            StmtKind::Select(select) => {
                select.clauses.iter().filter_map(|clause| clause.comm.as_ref()).for_each(|comm| self.stmt(comm));
                self.clauses(
                    select.clauses.iter().map(|clause| (clause.pos, clause.colon, &clause.body[..])).collect(),
                    select.rbrace,
                );
            }
            _ => self.stmt(stmt),
        }
    }
}

/// The visitor meets only simple statements, and looks in them for function literals.
impl<'a> Visitor<'a> for Division<'_> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::FuncLit(literal) if !self.is_in_function => {
                self.function(Name::Literal(expr.start), &literal.body)
            }
            ExprKind::FuncLit(literal) => self.block(&literal.body, literal.body.lbrace),
            _ => walk::walk_expr(self, expr),
        }
    }
}
