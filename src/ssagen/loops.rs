//! Loops with a condition or three clauses.

use gantry_ssa::{Block, Value};
use gantry_syntax::ast::{self, For, NodeId, Pos};
use gantry_types::{LocalId, Type};

use crate::builder::Builder;
use crate::emit::Operand;
use crate::usage::iteration_variables;

impl<'a> Builder<'a> {
    pub fn for_loop(&mut self, pos: Pos, for_loop: &'a For) {
        for_loop.init.iter().for_each(|init| self.statement(init));
        // Only through an address can a program tell one iteration's variable from the next.
        let is_shared = |local: &LocalId| self.usage.variables[local].is_shared();
        let renewed: Vec<LocalId> = iteration_variables(self.cx, for_loop).filter(is_shared).collect();
        if !renewed.is_empty() {
            return self.renewing_loop(pos, for_loop, &renewed);
        }
        let [head, done] = self.code.new_blocks();
        self.code.start(head);
        self.test_and_run(for_loop, done);
        for_loop.post.iter().for_each(|post| self.statement(post));
        self.at(pos);
        self.code.jump(head);
        self.code.start(done);
    }

    /// Each iteration declares the variables, and the post statement comes at its start. Their values pass through
    /// copies, so no variable outlives its iteration.
    fn renewing_loop(&mut self, pos: Pos, for_loop: &'a For, renewed: &[LocalId]) {
        let spill = |&local: &LocalId| self.code.spill(Operand::Memory(self.variable_address(local)));
        let copies: Vec<Value> = renewed.iter().map(spill).collect();
        let untrue = self.code.zero(Type::bool());
        let has_run = self.code.new_register(untrue);
        let [head, test, done] = self.code.new_blocks();
        self.code.start(head);
        renewed.iter().zip(&copies).for_each(|(&local, &copy)| self.declare(local, Operand::Memory(copy)));
        if let Some(post) = &for_loop.post {
            let has_run = self.code.read(has_run);
            self.code.require(has_run, test);
            self.statement(post);
        }
        self.code.start(test);
        self.test_and_run(for_loop, done);
        self.at(pos);
        for (&local, &copy) in renewed.iter().zip(&copies) {
            self.code.store(copy, Operand::Memory(self.variable_address(local)));
        }
        let truth = self.code.integer(1, Type::bool());
        self.code.write(has_run, truth);
        self.code.jump(head);
        self.code.start(done);
    }

    fn test_and_run(&mut self, for_loop: &'a For, done: Block) {
        if let Some(cond) = &for_loop.cond {
            let body = self.code.new_block();
            self.condition(cond, body, done);
            self.code.start(body);
        }
        let was_timed = self.scope.is_timed;
        self.scope.is_timed |= for_loop.cond.as_ref().is_some_and(|cond| self.is_benchmark_condition(cond));
        self.loop_body(for_loop.id, &for_loop.body, done);
        self.scope.is_timed = was_timed;
    }

    /// Builds the body, and goes on where `continue` leads.
    pub fn loop_body(&mut self, id: NodeId, body: &'a ast::Block, done: Block) {
        let next = self.code.new_block();
        self.scope.breaks.insert(id, done);
        self.scope.continues.insert(id, next);
        self.statements(&body.stmts);
        self.code.start(next);
    }
}
