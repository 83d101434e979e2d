//! Expression switches.

use gantry_base::Set;
use gantry_ssa::{Block, Compare, Exit, Op, Value};
use gantry_syntax::ast::{BinaryOp, BranchKind, Expr, Stmt, StmtKind, Switch};
use gantry_types::{Const, Type};

use crate::builder::Builder;
use crate::emit::{Emitter, Operand, integer_bits};

/// Up to this many strings are compared one by one.
const MAX_LINEAR_STRINGS: usize = 3;

/// An expression of a clause, and the block of its body.
type Case<'a> = (&'a Expr, Block);

impl<'a> Builder<'a> {
    pub fn switch(&mut self, switch: &'a Switch) {
        switch.init.iter().for_each(|init| self.statement(init));
        let bodies: Vec<Block> = switch.clauses.iter().map(|_| self.code.new_block()).collect();
        let done = self.code.new_block();
        let clauses = || switch.clauses.iter().zip(bodies.iter().copied());
        let cases: Vec<Case> =
            clauses().flat_map(|(clause, body)| clause.cases.iter().map(move |case| (case, body))).collect();
        match &switch.tag {
            Some(tag) => self.match_tag(tag, &cases),
            None => {
                for &(cond, body) in &cases {
                    self.match_condition(cond, body);
                }
            }
        }
        self.code.jump(clauses().find(|(clause, _)| clause.cases.is_empty()).map_or(done, |(_, body)| body));
        self.scope.breaks.insert(switch.id, done);
        for (clause, body) in clauses() {
            self.code.start(body);
            self.statements(&clause.body);
            if !clause.body.last().is_some_and(is_fallthrough) {
                self.code.jump(done);
            }
        }
        self.code.start(done);
    }

    /// A case of a switch without a tag.
    fn match_condition(&mut self, cond: &'a Expr, body: Block) {
        if self.cx.ty(cond).is_boolean() {
            let next = self.code.new_block();
            self.condition(cond, body, next);
            self.code.start(next);
        } else {
            let truth = self.code.integer(1, Type::bool());
            self.match_case(truth, (cond, body));
        }
    }

    fn match_tag(&mut self, tag: &'a Expr, cases: &[Case<'a>]) {
        let (cx, ty) = (self.cx, self.cx.ty(tag));
        let constant = |case: &Case<'a>| cx.constant(case.0);
        let is_all_constant = cases.iter().all(|case| constant(case).is_some());
        if let Some(known) = cx.constant(tag).filter(|_| is_all_constant) {
            let is_equal =
                |case: &&Case<'a>| constant(case).is_some_and(|value| Const::compare(BinaryOp::Eq, known, value));
            return cases.iter().find(is_equal).into_iter().for_each(|case| self.code.jump(case.1));
        }
        self.prepare(tag);
        let value = if is_all_constant { self.transient_as(tag, ty) } else { self.value(tag) };
        self.at(tag.pos);
        for run in cases.chunk_by(|a, b| constant(a).is_some() && constant(b).is_some()) {
            let constants = run.iter().filter_map(|case| Some((constant(case)?, case.1)));
            if ty.is_integer() && run.len() > 1 {
                self.code.match_integers(value, constants.map(|(key, body)| (integer_bits(key), body)));
            } else if ty.is_string() && run.len() > MAX_LINEAR_STRINGS {
                self.code
                    .match_strings(value, constants.filter_map(|(key, body)| Some((key.as_bytes()?, body))).collect());
            } else {
                run.iter().for_each(|&case| self.match_case(value, case));
            }
        }
    }

    fn match_case(&mut self, tag: Value, (case, body): Case<'a>) {
        self.prepare(case);
        let value = self.comparand(case, self.code.ty(tag));
        self.at(case.pos);
        let is_equal = self.code.compare_mixed(Compare::Eq, tag, value);
        self.code.jump_if(is_equal, body);
    }
}

/// Each method goes on in a new block if nothing matches. Of equal cases, which an instance may have, the first wins.
impl Emitter {
    pub fn match_integers(&mut self, value: Value, cases: impl IntoIterator<Item = (u64, Block)>) {
        let mut seen = Set::default();
        let cases = cases.into_iter().filter(|case| seen.insert(case.0)).collect();
        let default = self.new_block();
        self.exit(Exit::Switch { value, cases, default });
        self.start(default);
    }

    fn match_strings(&mut self, value: Value, mut cases: Vec<(&[u8], Block)>) {
        cases.sort_by_key(|case| (case.0.len(), case.0));
        cases.dedup_by_key(|case| case.0);
        let groups: Vec<_> =
            cases.chunk_by(|a, b| a.0.len() == b.0.len()).map(|group| (group, self.new_block())).collect();
        let (len, none) = (self.len(value), self.new_block());
        let cases = groups.iter().map(|(group, block)| (group[0].0.len() as u64, *block)).collect();
        self.exit(Exit::Switch { value: len, cases, default: none });
        for (group, block) in groups {
            self.start(block);
            self.search_strings(value, group, none);
        }
        self.start(none);
    }

    /// The cases are sorted and as long as the value. It halves them by the first byte in which they differ.
    fn search_strings(&mut self, value: Value, cases: &[(&[u8], Block)], none: Block) {
        if let [(text, body)] = *cases {
            let text = self.emit(Op::String(text.into()), &[], self.ty(value));
            let is_equal = self.compare(Compare::Eq, value, text);
            return self.branch(is_equal, body, none);
        }
        let (first, last) = (cases[0].0, cases[cases.len() - 1].0);
        let position = first.iter().zip(last).position(|(a, b)| a != b).expect("the cases differ");
        let pivot = cases[cases.len() / 2].0[position].max(first[position] + 1);
        let index = self.int(position as u64);
        let address = self.element_address(value, index);
        let byte = self.load(Operand::Memory(address));
        let is_below = self.compare_with(Compare::Lt, byte, pivot.into());
        let (below, above) = cases.split_at(cases.partition_point(|case| case.0[position] < pivot));
        let rest = self.new_block();
        self.require(is_below, rest);
        self.search_strings(value, below, none);
        self.start(rest);
        self.search_strings(value, above, none);
    }
}

fn is_fallthrough(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Labeled { stmt, .. } => is_fallthrough(stmt),
        StmtKind::Branch(branch) => branch.kind == BranchKind::Fallthrough,
        _ => false,
    }
}
