//! Type switches.

use gantry_base::Map;
use gantry_ssa::{Binary, Block, Intrinsic, Op, Value};
use gantry_syntax::ast::{Pos, TypeSwitch};
use gantry_types::Type;

use crate::builder::Builder;
use crate::emit::Operand;

/// From this many concrete types in a row, their hash picks the ones to try.
const MIN_HASHED_TYPES: usize = 8;

#[derive(Clone, Copy)]
struct Case {
    /// `None` for `nil`.
    ty: Option<Type>,
    pos: Pos,
    body: Block,
}

/// For each body, the latest assertion that leads to it.
type Assertions = Map<Block, Value>;

impl Case {
    fn concrete(&self) -> Option<Type> {
        self.ty.filter(|ty| !ty.is_interface())
    }
}

impl<'a> Builder<'a> {
    pub fn type_switch(&mut self, switch: &'a TypeSwitch) {
        switch.init.iter().for_each(|init| self.statement(init));
        let (cx, subject) = (self.cx, self.evaluate(&switch.subject));
        let bodies: Vec<Block> = switch.clauses.iter().map(|_| self.code.new_block()).collect();
        let done = self.code.new_block();
        let clauses = || switch.clauses.iter().zip(bodies.iter().copied());
        let cases = clauses().flat_map(|(clause, body)| {
            clause.cases.iter().map(move |case| Case {
                ty: (!cx.is_nil(case)).then(|| cx.ty(case)),
                pos: case.pos,
                body,
            })
        });
        let mut assertions = Assertions::default();
        for run in cases.collect::<Vec<_>>().chunk_by(|a, b| a.concrete().and(b.concrete()).is_some()) {
            match run.len() {
                ..MIN_HASHED_TYPES => self.try_types(subject, run, &mut assertions),
                _ => self.try_types_by_hash(subject, run, &mut assertions),
            }
        }
        self.code.jump(clauses().find(|(clause, _)| clause.cases.is_empty()).map_or(done, |(_, body)| body));
        self.scope.breaks.insert(switch.id, done);
        for (clause, body) in clauses() {
            self.code.start(body);
            self.in_scope(clause.pos, |this| {
                if let Some(local) = cx.info.local_id(clause.id) {
                    this.at(clause.pos);
                    let assertion = assertions.get(&body).filter(|_| clause.cases.len() == 1);
                    let value = assertion.map_or(subject, |&assertion| this.code.part(assertion, 0));
                    this.declare(local, Operand::Value(value));
                }
                this.statements(&clause.body);
            });
            self.code.jump(done);
        }
        self.code.start(done);
    }

    fn try_types(&mut self, subject: Value, cases: &[Case], assertions: &mut Assertions) {
        for case in cases {
            self.at(case.pos);
            let matches = match case.ty {
                Some(ty) => {
                    let assertion = self.code.assert_type(subject, ty, true);
                    assertions.insert(case.body, assertion);
                    self.code.part(assertion, 1)
                }
                None => self.code.is_nil(subject),
            };
            self.code.jump_if(matches, case.body);
        }
    }

    fn try_types_by_hash(&mut self, subject: Value, cases: &[Case], assertions: &mut Assertions) {
        let mask = cases.len().next_power_of_two() as u64 - 1;
        let bucket = |case: &Case| case.ty.map_or(0, |ty| u64::from(ty.runtime_hash()) & mask);
        let mut cases = cases.to_vec();
        cases.sort_by_cached_key(bucket);
        let buckets: Vec<_> =
            cases.chunk_by(|a, b| bucket(a) == bucket(b)).map(|cases| (cases, self.code.new_block())).collect();
        let (none, is_nil) = (self.code.new_block(), self.code.is_nil(subject));
        self.code.jump_if(is_nil, none);
        let hash = self.code.emit(Op::Intrinsic(Intrinsic::TypeHash), &[subject], Type::uint32());
        let mask = self.code.integer(mask, Type::uint32());
        let key = self.code.binary(Binary::And, hash, mask);
        self.code.match_integers(key, buckets.iter().map(|(cases, block)| (bucket(&cases[0]), *block)));
        self.code.jump(none);
        for (cases, block) in buckets {
            self.code.start(block);
            self.try_types(subject, cases, assertions);
            self.code.jump(none);
        }
        self.code.start(none);
    }
}
