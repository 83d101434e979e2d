//! `select` statements.

use gantry_ssa::{Block, Exit, Op, Value, Values};
use gantry_syntax::ast::{CommClause, Expr, ExprKind, Pos, Select, Stmt, StmtKind};
use gantry_types::Type;

use crate::builder::Builder;
use crate::order::Arg;

/// The communication of a clause.
enum Comm<'a> {
    Send { channel: &'a Expr, value: &'a Expr },
    Receive { channel: &'a Expr, targets: &'a [Expr] },
}

impl<'a> Comm<'a> {
    fn of(stmt: &'a Stmt) -> Comm<'a> {
        let (receive, targets) = match &stmt.kind {
            StmtKind::Send { channel, value } => return Comm::Send { channel, value },
            StmtKind::Expr(receive) => (receive, &[][..]),
            StmtKind::Assign { targets, values } | StmtKind::Define { targets, values } => (&values[0], &targets[..]),
            _ => unreachable!("a clause sends or receives"),
        };
        let ExprKind::Unary { operand, .. } = &receive.unparen().kind else { unreachable!("it is a receive") };
        Comm::Receive { channel: operand, targets }
    }
}

impl<'a> Builder<'a> {
    pub fn select(&mut self, pos: Pos, select: &'a Select) {
        let done = self.code.new_block();
        self.scope.breaks.insert(select.id, done);
        if let [only] = &select.clauses[..] {
            self.sole_clause(only);
        } else {
            self.choose(pos, &select.clauses, done);
        }
        self.code.start(done);
    }

    fn sole_clause(&mut self, clause: &'a CommClause) {
        if let Some(stmt) = &clause.comm {
            match Comm::of(stmt) {
                Comm::Receive { channel, targets: targets @ [_, ..] } => {
                    let channel = self.evaluate(channel);
                    self.at(stmt.pos);
                    let ty = Type::tuple(&[self.code.elem(channel), Type::bool()]);
                    let received = self.code.emit(Op::Receive { comma_ok: true }, &[channel], ty);
                    let values = self.code.members(received);
                    self.assign_received(targets, values[0], values[1]);
                }
                Comm::Send { channel, value } => {
                    let channel = self.evaluate(channel);
                    let value = self.evaluate_as(value, self.code.elem(channel));
                    self.at(stmt.pos);
                    self.code.effect(Op::Send, &[channel, value]);
                }
                Comm::Receive { .. } => self.statement(stmt),
            }
        }
        self.statements(&clause.body);
    }

    fn choose(&mut self, pos: Pos, clauses: &'a [CommClause], done: Block) {
        let (mut args, mut sends, mut results) = (Values::new(), Vec::new(), vec![Type::int(), Type::bool()]);
        for comm in clauses.iter().filter_map(|clause| clause.comm.as_ref().map(Comm::of)) {
            let (Comm::Send { channel, .. } | Comm::Receive { channel, .. }) = comm;
            let channel = self.evaluate(channel);
            args.push(channel);
            sends.push(matches!(comm, Comm::Send { .. }));
            match comm {
                Comm::Send { value, .. } => args.push(self.evaluate_as(value, self.code.elem(channel))),
                Comm::Receive { .. } => results.push(self.code.elem(channel)),
            }
        }
        self.at(pos);
        let blocking = sends.len() == clauses.len();
        let outcome = self.code.emit(Op::Select { sends: sends.into(), blocking }, &args, Type::tuple(&results));
        let bodies: Vec<Block> = clauses.iter().map(|_| self.code.new_block()).collect();
        let with_bodies = || clauses.iter().zip(bodies.iter().copied());
        let mut chosen: Vec<Block> =
            with_bodies().filter(|(clause, _)| clause.comm.is_some()).map(|pair| pair.1).collect();
        let last = with_bodies().find(|(clause, _)| clause.comm.is_none()).map(|pair| pair.1).or_else(|| chosen.pop());
        let Some(last) = last else { return self.code.exit(Exit::Unreachable) };
        let index = self.code.part(outcome, 0);
        self.code.match_integers(index, (0..).zip(chosen));
        self.code.jump(last);

        let mut received = 1;
        for (clause, body) in with_bodies() {
            self.code.start(body);
            self.in_scope(clause.pos, |this| {
                if let Some(Comm::Receive { targets, .. }) = clause.comm.as_ref().map(Comm::of) {
                    received += 1;
                    if !targets.is_empty() {
                        this.at(clause.pos);
                        let (value, ok) = (this.code.part(outcome, received), this.code.part(outcome, 1));
                        this.assign_received(targets, value, ok);
                    }
                }
                this.statements(&clause.body);
            });
            self.code.jump(done);
        }
    }

    /// The targets are evaluated only after the communication.
    fn assign_received(&mut self, targets: &'a [Expr], value: Value, ok: Value) {
        targets.iter().for_each(|target| self.prepare_target(target));
        self.assign_all(targets, &[Arg::Value(value), Arg::Value(ok)]);
    }
}
