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

/// How the subject becomes a value of a case's type.
#[derive(Clone, Copy)]
enum Assertion {
    Made(Value),
    ByTable(Value, Type),
}

/// For each body, the latest that leads to it.
type Assertions = Map<Block, Assertion>;

impl Case {
    fn concrete(&self) -> Option<Type> {
        self.ty.filter(|ty| !ty.is_interface())
    }

    fn with_methods(&self) -> Option<Type> {
        self.ty.filter(|ty| ty.as_interface().is_some_and(|interface| !interface.methods.is_empty()))
    }

    fn is_found_with(&self, other: &Case) -> bool {
        self.concrete().and(other.concrete()).or(self.with_methods().and(other.with_methods())).is_some()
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
        for run in cases.collect::<Vec<_>>().chunk_by(Case::is_found_with) {
            match run.len() {
                2.. if run[0].with_methods().is_some() => self.try_interfaces(subject, run, &mut assertions),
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
                    let value = match assertion {
                        Some(&Assertion::Made(assertion)) => this.code.part(assertion, 0),
                        Some(&Assertion::ByTable(table, ty)) => {
                            this.code.emit(Op::Intrinsic(Intrinsic::WithTable), &[subject, table], ty)
                        }
                        None => subject,
                    };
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
                    assertions.insert(case.body, Assertion::Made(assertion));
                    self.code.part(assertion, 1)
                }
                None => self.code.is_nil(subject),
            };
            self.code.jump_if(matches, case.body);
        }
    }

    /// One cache serves them all.
    fn try_interfaces(&mut self, subject: Value, cases: &[Case], assertions: &mut Assertions) {
        self.at(cases[0].pos);
        let types = || cases.iter().filter_map(Case::with_methods);
        let samples = types().map(|ty| self.code.emit(Op::Zero, &[], ty));
        let args = Vec::from_iter([subject].into_iter().chain(samples));
        let found = self.code.emit(
            Op::Intrinsic(Intrinsic::FirstInterface),
            &args,
            Type::tuple(&[Type::int(), Type::uintptr()]),
        );
        let (index, table) = (self.code.part(found, 0), self.code.part(found, 1));
        assertions.extend(cases.iter().zip(types()).map(|(case, ty)| (case.body, Assertion::ByTable(table, ty))));
        self.code.match_integers(index, (0..).zip(cases.iter().map(|case| case.body)));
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
