//! Statements. Checking one tells whether it is a terminating statement.

use gantry_syntax::ast::{
    BinaryOp, Block, Branch, BranchKind, ChanDir, Expr, ExprKind, For, If, Stmt, StmtKind, UnaryOp,
};
use gantry_types::{Basic, Builtin, Mode, Object, Type};

use crate::builtin::Rule;
use crate::checker::Checker;

/// What an expression does, as far as its use as a statement goes.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Call,
    Panic,
    Receive,
    Conversion,
    /// A call of a built-in function that only computes a result.
    PureCall,
    None,
}

impl<'a> Checker<'a> {
    pub fn statements(&mut self, stmts: &'a [Stmt]) -> bool {
        stmts.iter().fold(false, |_, stmt| self.statement(stmt))
    }

    pub fn block(&mut self, block: &'a Block) -> bool {
        self.in_block(|checker| checker.statements(&block.stmts))
    }

    pub fn optional_statement(&mut self, stmt: &'a Option<Stmt>) -> bool {
        stmt.as_ref().is_some_and(|stmt| self.statement(stmt))
    }

    pub fn statement(&mut self, stmt: &'a Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Empty => {}
            StmtKind::Decl(group) => self.local_declaration(group),
            StmtKind::Labeled { stmt, .. } => return self.statement(stmt),
            StmtKind::Block(block) => return self.block(block),
            StmtKind::Expr(expr) => return self.run_for_effect(expr, None) == Action::Panic,
            StmtKind::Send { channel, value } => _ = self.send(channel, value),
            StmtKind::IncDec { op, target } => _ = self.increment(*op, target),
            StmtKind::Assign { targets, values } => self.assignment(targets, values),
            StmtKind::Define { targets, values } => self.short_declaration(stmt.pos, targets, values),
            StmtKind::OpAssign { op, target, value } => _ = self.operator_assignment(*op, target, value),
            StmtKind::Go(call) => _ = self.run_for_effect(call, Some("go")),
            StmtKind::Defer(call) => _ = self.run_for_effect(call, Some("defer")),
            StmtKind::Return(values) => {
                self.return_statement(stmt.start, values);
                return true;
            }
            StmtKind::Branch(Branch { kind: BranchKind::Break, target, .. }) => self.broken.extend(*target),
            StmtKind::Branch(branch) => return matches!(branch.kind, BranchKind::Goto | BranchKind::Fallthrough),
            StmtKind::If(stmt) => return self.in_block(|checker| checker.if_statement(stmt)),
            StmtKind::For(stmt) => return self.in_block(|checker| checker.for_statement(stmt)),
            StmtKind::Range(stmt) => self.in_block(|checker| checker.range_statement(stmt)),
            StmtKind::Switch(stmt) => return self.in_block(|checker| checker.switch_statement(stmt)),
            StmtKind::TypeSwitch(stmt) => return self.in_block(|checker| checker.type_switch_statement(stmt)),
            StmtKind::Select(stmt) => return self.select_statement(stmt),
        }
        false
    }

    /// Classifies an expression that has been checked.
    fn action(&mut self, expr: &'a Expr) -> Action {
        match &expr.unparen().kind {
            ExprKind::Unary { op: UnaryOp::Recv, .. } => Action::Receive,
            ExprKind::Call { func, .. } => match (self.info().mode(func.id), self.info().object(func.unparen().id)) {
                (Mode::Type, _) => Action::Conversion,
                (_, Some(Object::Builtin(Builtin::Panic))) => Action::Panic,
                (_, Some(Object::Builtin(builtin))) if !Rule::of(builtin).has_effect => Action::PureCall,
                _ => Action::Call,
            },
            _ => Action::None,
        }
    }

    /// Checks an expression whose value is dropped: a statement, or what follows the keyword `go` or `defer`.
    fn run_for_effect(&mut self, expr: &'a Expr, keyword: Option<&str>) -> Action {
        if let Some(keyword) = keyword
            && !matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Bad)
        {
            self.error(expr.start, format!("expression in {keyword} must be function call"));
            self.discard(expr);
            return Action::None;
        }
        let checked = self.operand(expr);
        let action = self.action(expr);
        let Some(x) = checked else { return action };
        let message = match (action, keyword) {
            (Action::Call | Action::Panic | Action::Receive, _) => return action,
            (Action::Conversion, Some(keyword)) => {
                format!("{keyword} requires function call, not conversion {}", self.describe(&x))
            }
            (_, Some(keyword)) => format!("{keyword} discards result of {}", self.describe(&x)),
            // What is no value at all has a message of its own.
            (_, None) if x.as_generic().is_some() || matches!(x.mode, Mode::Builtin | Mode::Type) => {
                self.single_value(x, None);
                return action;
            }
            (_, None) => format!("{} is not used", self.describe(&x)),
        };
        self.error(expr.start, message);
        action
    }

    fn send(&mut self, channel: &'a Expr, value: &'a Expr) -> Option<()> {
        let channel = self.value(channel);
        let value = match self.operand(value)? {
            generic if self.is_inferred_as_element(&generic) => generic,
            other => self.single_value(other, None)?,
        };
        let elem = self.channel_element(&channel?, ChanDir::Send)?;
        let value = self.single_value(value, Some(elem))?;
        self.assign(value, Some(elem), &"send").map(drop)
    }

    fn increment(&mut self, op: BinaryOp, target: &'a Expr) -> Option<Type> {
        let x = self.value(target)?;
        if !x.ty.all_basic(Basic::is_numeric) {
            let message = format!("invalid operation: {target}{op}{op} (non-numeric type {})", self.show(x.ty));
            return self.fail(target.start, message);
        }
        self.require_assignable(&x)
    }

    fn operator_assignment(&mut self, op: BinaryOp, target: &'a Expr, value: &'a Expr) -> Option<Type> {
        let (x, y) = (self.value(target), self.value(value));
        let x = x?;
        self.binary(None, op, x.clone(), y?)?;
        self.require_assignable(&x)
    }

    fn condition(&mut self, expr: &'a Expr, keyword: &str) {
        match self.value(expr) {
            Some(x) if x.ty.all_basic(Basic::is_boolean) => self.finalize(expr, Type::bool()),
            Some(_) => self.error(expr.start, format!("non-boolean condition in {keyword} statement")),
            None => {}
        }
    }

    fn if_statement(&mut self, stmt: &'a If) -> bool {
        self.optional_statement(&stmt.init);
        self.condition(&stmt.cond, "if");
        self.block(&stmt.then) & self.optional_statement(&stmt.otherwise)
    }

    fn for_statement(&mut self, stmt: &'a For) -> bool {
        self.optional_statement(&stmt.init);
        if let Some(cond) = &stmt.cond {
            self.condition(cond, "for");
        }
        self.optional_statement(&stmt.post);
        self.block(&stmt.body);
        stmt.cond.is_none() && !self.broken.contains(&stmt.id)
    }
}
