//! Statements.

use super::Parser;
use crate::ast::*;
use crate::print::SimpleStmt;
use crate::token::Token;

const AFTER_CLAUSE: &str = "case or default or }";

/// `targets = range subject`
struct RangeClause {
    pos: Pos,
    targets: Vec<Expr>,
    define: bool,
    subject: Expr,
}

enum Simple {
    Stmt(Stmt),
    Range(RangeClause),
}

impl Parser<'_> {
    /// `owner` names what the block belongs to, in case its brace is missing.
    pub(super) fn block(&mut self, owner: &str) -> Block {
        if !self.at(Token::LBrace) {
            self.expected(&format!("{{ after {owner}"));
        }
        Block { lbrace: self.bump(), stmts: self.stmts("}"), rbrace: self.expect(Token::RBrace) }
    }

    /// The statements of a block or of a clause. `follower` names what may come after them.
    fn stmts(&mut self, follower: &str) -> Vec<Stmt> {
        let mut stmts = Vec::new();
        self.sequence(ends_statements, " at end of statement", |parser| match parser.stmt_if_any() {
            Some(Stmt { kind: StmtKind::Empty, .. }) => {}
            Some(stmt) => {
                // Many blocks have one statement, and a first push would make room for four.
                stmts.reserve_exact(usize::from(stmts.is_empty()));
                stmts.push(stmt);
            }
            None => parser.expected(follower),
        });
        stmts
    }

    fn stmt_if_any(&mut self) -> Option<Stmt> {
        self.nested(Self::unguarded_stmt)
    }

    fn unguarded_stmt(&mut self) -> Option<Stmt> {
        let start = self.pos();
        let kind = match self.token() {
            Token::Name => {
                let first = self.expr();
                return match first.as_ident() {
                    Some(label) if self.at(Token::Colon) => self.labeled(label),
                    _ => Some(self.simple_stmt_from(first)),
                };
            }
            Token::Semicolon => StmtKind::Empty,
            Token::LBrace => StmtKind::Block(self.block("statement")),
            Token::Const | Token::Var | Token::Type => StmtKind::Decl(self.group()),
            Token::If => self.if_stmt(),
            Token::For => self.for_stmt(),
            Token::Switch => self.switch_stmt(),
            Token::Select => self.select_stmt(),
            Token::Go => StmtKind::Go(self.delayed_call("go")),
            Token::Defer => StmtKind::Defer(self.delayed_call("defer")),
            Token::Break => self.branch(BranchKind::Break),
            Token::Continue => self.branch(BranchKind::Continue),
            Token::Goto => self.branch(BranchKind::Goto),
            Token::Fallthrough => self.branch(BranchKind::Fallthrough),
            Token::Return => {
                self.bump();
                let is_bare = matches!(self.token(), Token::Semicolon | Token::RBrace);
                StmtKind::Return(if is_bare { Vec::new() } else { self.expr_list() })
            }
            token if begins_expression(token) => return Some(self.simple_stmt()),
            _ => return None,
        };
        Some(Stmt { start, pos: start, kind })
    }

    fn labeled(&mut self, label: Ident) -> Option<Stmt> {
        let pos = self.bump();
        self.has_labels = true;
        let empty = self.at(Token::RBrace).then(|| Stmt { start: self.pos(), pos: self.pos(), kind: StmtKind::Empty });
        let Some(stmt) = empty.or_else(|| self.stmt_if_any()) else {
            self.halt_with_error_at(pos, "missing statement after label");
            return None;
        };
        Some(Stmt { start: label.pos, pos, kind: StmtKind::Labeled { label, stmt: Box::new(stmt) } })
    }

    fn branch(&mut self, kind: BranchKind) -> StmtKind {
        self.bump();
        let has_label = kind == BranchKind::Goto || kind != BranchKind::Fallthrough && self.at(Token::Name);
        StmtKind::Branch(Branch { kind, label: has_label.then(|| self.ident()), target: None })
    }

    fn delayed_call(&mut self, keyword: &str) -> Expr {
        self.bump();
        let mut call = self.expr();
        if matches!(call.kind, ExprKind::Paren(_)) {
            self.error(call.pos, format!("expression in {keyword} must not be parenthesized"));
        }
        while let ExprKind::Paren(inner) = call.kind {
            call = *inner;
        }
        call
    }

    fn simple_stmt(&mut self) -> Stmt {
        let first = self.expr();
        self.simple_stmt_from(first)
    }

    fn simple_stmt_from(&mut self, first: Expr) -> Stmt {
        match self.simple_or_range(first, false) {
            Simple::Stmt(stmt) => stmt,
            Simple::Range(_) => unreachable!("a range clause was not allowed"),
        }
    }

    fn simple_or_range(&mut self, first: Expr, allows_range: bool) -> Simple {
        let (start, pos) = (first.start, self.pos());
        let kind = match self.token() {
            Token::Comma | Token::Assign | Token::Define => return self.assignment(first, allows_range),
            Token::OpAssign(op) => {
                self.bump();
                StmtKind::OpAssign { op, target: Box::new(first), value: Box::new(self.expr()) }
            }
            Token::IncDec(op) => {
                self.bump();
                StmtKind::IncDec { op, target: first }
            }
            Token::Arrow => {
                self.bump();
                StmtKind::Send { channel: Box::new(first), value: Box::new(self.expr()) }
            }
            _ => return Simple::Stmt(Stmt { start, pos: start, kind: StmtKind::Expr(first) }),
        };
        Simple::Stmt(Stmt { start, pos, kind })
    }

    fn assignment(&mut self, first: Expr, allows_range: bool) -> Simple {
        let start = first.start;
        let mut targets = self.more_exprs(first);
        let (pos, define) = (self.pos(), self.at(Token::Define));
        let kind = if self.eat(Token::Assign) || self.eat(Token::Define) {
            if allows_range && self.at(Token::Range) {
                return self.range_clause(targets, define);
            }
            let values = self.expr_list();
            if define { StmtKind::Define { targets, values } } else { StmtKind::Assign { targets, values } }
        } else {
            self.expected(":= or = or comma");
            StmtKind::Expr(targets.swap_remove(0))
        };
        Simple::Stmt(Stmt { start, pos, kind })
    }

    fn range_clause(&mut self, targets: Vec<Expr>, define: bool) -> Simple {
        Simple::Range(RangeClause { pos: self.bump(), targets, define, subject: self.expr() })
    }

    /// Parses what stands between a keyword and its block.
    fn header<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.bump();
        let outer = std::mem::replace(&mut self.in_header, true);
        let parsed = parse(self);
        self.in_header = outer;
        parsed
    }

    fn refuse_var(&mut self, keyword: &str) {
        if self.eat(Token::Var) {
            self.syntax_error(self.pos(), &format!("var declaration not allowed in {keyword} initializer"));
        }
    }

    /// The `init; last` of an `if` or a `switch`. Both are optional, but an `if` without `last` is reported.
    fn init_and_last(&mut self, keyword: &str) -> (Option<Stmt>, Option<Stmt>) {
        let mut init = None;
        if !matches!(self.token(), Token::LBrace | Token::Semicolon) {
            self.refuse_var(keyword);
            init = Some(self.simple_stmt());
            if self.at(Token::LBrace) {
                return (None, init);
            }
        }
        let end_of_init = self.pos();
        let is_implied = self.at_newline();
        self.end_init();
        let last = (!self.at(Token::LBrace)).then(|| self.simple_stmt());
        if last.is_none() && keyword == "if" {
            let message = match is_implied {
                true => "unexpected newline, expected { after if clause",
                false => "missing condition in if statement",
            };
            self.syntax_error(end_of_init, message);
        }
        (init, last)
    }

    fn end_init(&mut self) {
        if !self.eat(Token::Semicolon) && !self.at(Token::LBrace) {
            self.expected("{");
        }
    }

    /// A condition or a tag is parsed as a statement, since only what follows tells it from an init statement.
    fn stmt_as_value(&mut self, stmt: Stmt) -> Expr {
        if let StmtKind::Expr(expr) = stmt.kind {
            return expr;
        }
        self.syntax_error(stmt.pos, &format!("cannot use {} as value", SimpleStmt(&stmt)));
        self.node(stmt.start, ExprKind::Bad)
    }

    #[inline(never)]
    fn if_stmt(&mut self) -> StmtKind {
        let (init, last) = self.header(|parser| parser.init_and_last("if"));
        let cond = match last {
            Some(last) => self.stmt_as_value(last),
            None => self.bad_expr(),
        };
        let then = self.block("if clause");
        let otherwise = if !self.eat(Token::Else) {
            None
        } else if matches!(self.token(), Token::If | Token::LBrace) {
            self.stmt_if_any()
        } else {
            self.halt("else must be followed by if or statement block");
            None
        };
        StmtKind::If(Box::new(If { init, cond, then, otherwise }))
    }

    #[inline(never)]
    fn for_stmt(&mut self) -> StmtKind {
        let id = self.new_id();
        let (first, cond, post) = self.header(|parser| match parser.for_start() {
            range @ Some(Simple::Range(_)) => (range, None, None),
            Some(Simple::Stmt(cond)) if parser.at(Token::LBrace) => (None, Some(parser.stmt_as_value(cond)), None),
            None if parser.at(Token::LBrace) => (None, None, None),
            init => {
                let (cond, post) = parser.cond_and_post();
                (init, cond, post)
            }
        });
        let body = self.block("for clause");
        let init = match first {
            Some(Simple::Range(RangeClause { pos, targets, define, subject })) => {
                return StmtKind::Range(Box::new(Range { id, pos, targets, define, subject, body }));
            }
            Some(Simple::Stmt(init)) => Some(init),
            None => None,
        };
        StmtKind::For(Box::new(For { id, init, cond, post, body }))
    }

    fn for_start(&mut self) -> Option<Simple> {
        if matches!(self.token(), Token::LBrace | Token::Semicolon) {
            return None;
        }
        self.refuse_var("for");
        if self.at(Token::Range) {
            return Some(self.range_clause(Vec::new(), false));
        }
        let first = self.expr();
        Some(self.simple_or_range(first, true))
    }

    /// After the init statement of a three-clause loop.
    fn cond_and_post(&mut self) -> (Option<Expr>, Option<Stmt>) {
        self.end_init();
        if self.at(Token::LBrace) {
            self.expected("for loop condition");
            return (None, None);
        }
        let cond = (!self.at(Token::Semicolon)).then(|| self.simple_stmt());
        let cond = cond.map(|cond| self.stmt_as_value(cond));
        self.expect(Token::Semicolon);
        let post = (!self.at(Token::LBrace)).then(|| self.simple_stmt());
        if let Some(Stmt { pos, kind: StmtKind::Define { .. }, .. }) = post {
            self.syntax_error(pos, "cannot declare in post statement of for loop");
        }
        (cond, post)
    }

    #[inline(never)]
    fn switch_stmt(&mut self) -> StmtKind {
        let id = self.new_id();
        let (init, last) = self.header(|parser| parser.init_and_last("switch"));
        let (binding, tag) = match last {
            Some(Stmt { kind: StmtKind::Define { targets, mut values }, .. })
                if matches!(targets[..], [Expr { kind: ExprKind::Name(_), .. }])
                    && matches!(values[..], [Expr { kind: ExprKind::TypeGuard(_), .. }]) =>
            {
                (targets[0].as_ident(), values.pop())
            }
            last => (None, last.map(|last| self.stmt_as_value(last))),
        };
        let (clauses, rbrace) = self.clauses("switch", |parser| {
            let id = parser.new_id();
            let (pos, cases, colon) = parser.clause_head(Self::expr_list);
            CaseClause { id, pos, cases: cases.unwrap_or_default(), colon, body: parser.stmts(AFTER_CLAUSE) }
        });
        match tag {
            Some(Expr { kind: ExprKind::TypeGuard(subject), .. }) => {
                StmtKind::TypeSwitch(Box::new(TypeSwitch { id, init, binding, subject: *subject, clauses, rbrace }))
            }
            tag => StmtKind::Switch(Box::new(Switch { id, init, tag, clauses, rbrace })),
        }
    }

    #[inline(never)]
    fn select_stmt(&mut self) -> StmtKind {
        let id = self.new_id();
        self.bump();
        let (clauses, rbrace) = self.clauses("select", |parser| {
            let id = parser.new_id();
            let (pos, comm, colon) = parser.clause_head(Self::simple_stmt);
            CommClause { id, pos, comm, colon, body: parser.stmts(AFTER_CLAUSE) }
        });
        StmtKind::Select(Box::new(Select { id, clauses, rbrace }))
    }

    fn clauses<T>(&mut self, keyword: &str, clause: fn(&mut Self) -> T) -> (Vec<T>, Pos) {
        if !self.eat(Token::LBrace) {
            self.halt(&format!("missing {{ after {keyword} clause"));
        }
        let mut clauses = Vec::new();
        while !matches!(self.token(), Token::RBrace | Token::Eof) {
            clauses.push(clause(self));
        }
        (clauses, self.expect(Token::RBrace))
    }

    /// Gives the position of the keyword, what follows `case`, and the position of the colon.
    fn clause_head<T>(&mut self, case: fn(&mut Self) -> T) -> (Pos, Option<T>, Pos) {
        let (pos, depth) = (self.pos(), self.brackets.depth());
        let parsed = self.eat(Token::Case).then(|| case(self));
        if parsed.is_none() && !self.eat(Token::Default) {
            self.expected(AFTER_CLAUSE);
        }
        let colon = self.expect(Token::Colon);
        // The lines that follow are this clause's statements, whatever is wrong with its head.
        self.resume(depth, ends_statements);
        (pos, parsed, colon)
    }
}

fn ends_statements(token: Token) -> bool {
    matches!(token, Token::RBrace | Token::Case | Token::Default)
}

fn begins_expression(token: Token) -> bool {
    use Token::*;
    match token {
        Binary(op) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::And | BinaryOp::Xor),
        Name | Literal(_) | BadLiteral | Not | Arrow | LParen | LBracket => true,
        Func | Struct | Map | Chan | Interface => true,
        _ => false,
    }
}
