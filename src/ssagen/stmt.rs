//! Statement lists, simple statements, `if` and jumps.

use gantry_ssa::{Block, Op};
use gantry_syntax::ast::{BranchKind, Expr, Group, If, NodeId, Pos, Stmt, StmtKind};

use crate::builder::Builder;

/// A transfer of control, whose target may lie outside the body of a range over a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break(NodeId),
    Continue(NodeId),
    Goto(NodeId),
    /// The result variables have been set.
    Return,
}

impl<'a> Builder<'a> {
    pub fn statements(&mut self, stmts: &'a [Stmt]) {
        if let Some(first) = stmts.first() {
            self.in_scope(first.start, |this| this.statements_without_scope(stmts));
        }
    }

    /// Stops at dead code, unless a label follows.
    pub fn statements_without_scope(&mut self, stmts: &'a [Stmt]) {
        let last_label = stmts.iter().rposition(|stmt| matches!(stmt.kind, StmtKind::Labeled { .. }));
        let is_entered = self.code.is_reachable();
        for (index, stmt) in stmts.iter().enumerate() {
            if !self.code.is_reachable() && (!is_entered || last_label.is_none_or(|label| label < index)) {
                break;
            }
            self.statement(stmt);
        }
    }

    pub fn statement(&mut self, stmt: &'a Stmt) {
        self.at(stmt.pos);
        if matches!(stmt.kind, StmtKind::Branch(_)) {
            self.give_line_code();
        }
        match &stmt.kind {
            StmtKind::Decl(Group::Var(specs)) => specs.iter().for_each(|spec| self.declare_variables(spec)),
            StmtKind::Empty | StmtKind::Decl(_) => {}
            StmtKind::Labeled { label, stmt } => {
                let block = self.label(label.id);
                self.code.start_label(block);
                self.statement(stmt);
            }
            StmtKind::Block(block) => self.statements(&block.stmts),
            StmtKind::Expr(expr) => drop(self.evaluate(expr)),
            StmtKind::Send { channel, value } => self.send(stmt.pos, channel, value),
            StmtKind::IncDec { op, target } => self.update(stmt.pos, *op, target, None),
            StmtKind::OpAssign { op, target, value } => self.update(stmt.pos, *op, target, Some(value)),
            StmtKind::Assign { targets, values } | StmtKind::Define { targets, values } => {
                self.assignment(targets, values)
            }
            StmtKind::Go(call) => self.go(stmt.start, call),
            StmtKind::Defer(call) => self.defer(stmt.start, call),
            StmtKind::Return(values) => self.return_values(stmt.pos, values),
            StmtKind::Branch(branch) => match (branch.kind, branch.target) {
                (BranchKind::Break, Some(target)) => self.jump(Jump::Break(target)),
                (BranchKind::Continue, Some(target)) => self.jump(Jump::Continue(target)),
                (BranchKind::Goto, Some(target)) => self.jump(Jump::Goto(target)),
                // The switch sees to a `fallthrough`.
                _ => {}
            },
            StmtKind::If(branch) => self.in_scope(stmt.start, |this| this.if_statement(branch)),
            StmtKind::For(for_loop) => self.in_scope(stmt.start, |this| this.for_loop(stmt.pos, for_loop)),
            StmtKind::Range(range) => self.in_scope(stmt.start, |this| this.range(stmt.pos, range)),
            StmtKind::Switch(switch) => self.in_scope(stmt.start, |this| this.switch(switch)),
            StmtKind::TypeSwitch(switch) => self.in_scope(stmt.start, |this| this.type_switch(switch)),
            StmtKind::Select(select) => self.in_scope(stmt.start, |this| this.select(stmt.pos, select)),
        }
        if self.scope.is_timed {
            self.keep_assigned(stmt);
        }
    }

    fn send(&mut self, pos: Pos, channel: &'a Expr, value: &'a Expr) {
        [channel, value].into_iter().for_each(|operand| self.prepare(operand));
        let channel = self.value(channel);
        let value = self.value_as(value, self.code.elem(channel));
        self.at(pos);
        self.code.effect(Op::Send, &[channel, value]);
    }

    fn if_statement(&mut self, branch: &'a If) {
        branch.init.iter().for_each(|init| self.statement(init));
        let [then, otherwise] = self.code.new_blocks();
        self.condition(&branch.cond, then, otherwise);
        let done = if branch.otherwise.is_some() { self.code.new_block() } else { otherwise };
        self.code.start(then);
        self.statements(&branch.then.stmts);
        self.code.jump(done);
        if let Some(stmt) = &branch.otherwise {
            self.code.start(otherwise);
            self.statements(std::slice::from_ref(stmt));
        }
        self.code.start(done);
    }

    fn label(&mut self, label: NodeId) -> Block {
        *self.scope.labels.entry(label).or_insert_with(|| self.code.new_block())
    }

    pub fn jump(&mut self, jump: Jump) {
        let range_body = self.scope.range_body.as_ref();
        let target = match jump {
            Jump::Break(id) => self.scope.breaks.get(&id).copied(),
            Jump::Continue(id) => self.scope.continues.get(&id).copied(),
            Jump::Goto(label) if range_body.is_none_or(|body| self.usage.bodies[&body.id].labels.contains(&label)) => {
                Some(self.label(label))
            }
            Jump::Return if range_body.is_none() => return self.leave(),
            Jump::Goto(_) | Jump::Return => None,
        };
        match target {
            Some(block) => self.code.jump(block),
            None => self.leave_range_body(jump),
        }
    }
}
