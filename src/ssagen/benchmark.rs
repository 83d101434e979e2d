//! What `testing.B.Loop` promises: in the body of `for b.Loop()`, the arguments and results of calls, and the variables
//! that are assigned, stay alive. An optimiser therefore cannot delete the work that is being timed.

use gantry_ssa::{Op, Value};
use gantry_syntax::ast::{Expr, ExprKind, Group, Stmt, StmtKind};
use gantry_types::{LocalId, Member};

use crate::builder::Builder;
use crate::emit::Operand;

impl<'a> Builder<'a> {
    pub fn is_benchmark_condition(&self, cond: &'a Expr) -> bool {
        let ExprKind::Call { func, .. } = &cond.unparen().kind else { return false };
        let Some(Member::Method(func, _)) = self.cx.method(func).map(|(_, method)| method.member) else { return false };
        func.name() == "Loop" && func.receiver().is_some_and(|receiver| receiver.base.is("testing", "B"))
    }

    pub fn keep_if_timed(&mut self, operand: Operand) {
        if self.scope.is_timed {
            let (Operand::Value(value) | Operand::Memory(value)) = operand;
            self.code.effect(Op::KeepAlive, &[value]);
        }
    }

    pub fn keep_call(&mut self, args: &[Value], result: Value) {
        for value in args.iter().copied().chain(self.code.members(result)) {
            self.keep_if_timed(Operand::Value(value));
        }
    }

    /// Keeps the local variables that a statement has just assigned, as a whole or in part.
    pub fn keep_assigned(&mut self, stmt: &'a Stmt) {
        let cx = self.cx;
        let locals: Vec<LocalId> = match &stmt.kind {
            StmtKind::Assign { targets, .. } | StmtKind::Define { targets, .. } => {
                targets.iter().filter_map(|target| cx.enclosing_variable(target)).collect()
            }
            StmtKind::OpAssign { target, .. } => cx.enclosing_variable(target).into_iter().collect(),
            StmtKind::IncDec { target, .. } => cx.enclosing_variable(target).into_iter().collect(),
            StmtKind::Decl(Group::Var(specs)) => {
                specs.iter().flat_map(|spec| &spec.names).filter_map(|name| cx.info.local_id(name.id)).collect()
            }
            _ => return,
        };
        for local in locals {
            let variable = self.variable(local);
            self.keep_if_timed(variable);
        }
    }
}
