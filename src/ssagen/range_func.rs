//! Range loops over functions. The body becomes the `yield` function.
//!
//! One variable holds the loop's state, which catches an iterator that calls `yield` when it must not. A body that
//! jumps out of the loop leaves a negative state, and the enclosing function makes that jump once the iterator returns.

use gantry_contract::Routine;
use gantry_ssa::{Binary, Compare, Exit, Op, Value, Values};
use gantry_syntax::ast::{NodeId, Pos, Range};
use gantry_types::Type;

use crate::builder::{Builder, Scope};
use crate::emit::Operand;
use crate::stmt::Jump;

/// As `internal/abi` numbers them.
#[derive(Clone, Copy)]
enum State {
    Done,
    Ready,
    /// The body is running, or has panicked.
    Running,
    Exhausted,
    MissingPanic,
}

pub struct RangeBody {
    pub id: NodeId,
    /// Present if the body defers.
    pub defer_token: Option<Value>,
    /// The address of the state.
    state: Value,
    /// The jumps out of the loop. The one at index `i` leaves the state `!i`.
    exits: Vec<Jump>,
}

impl<'a> Builder<'a> {
    pub fn range_func(&mut self, pos: Pos, range: &'a Range) {
        let iterator = self.evaluate(&range.subject);
        let yield_type = self.code.ty(iterator).as_signature().expect("the subject is a function").params[0];
        let body = self.usage.bodies[&range.id].clone();
        self.at(pos);
        let state = self.code.alloc(Type::int(), self.placement);
        self.set_state(state, State::Ready as u64);
        let outer_token = self.scope.range_body.as_ref().and_then(|outer| outer.defer_token);
        let token =
            body.defers.then(|| outer_token.unwrap_or_else(|| self.code.emit(Op::DeferToken, &[], Type::any())));

        let id = self.literal_id("-range", body.number, yield_type);
        let Scope { owner, wrappers, is_timed, .. } = self.scope;
        let scope = Scope {
            wrappers,
            is_timed,
            results: self.scope.results.clone(),
            results_are_visible: true,
            ..Scope::new(owner)
        };
        let (mut captured, scope) = self.nested(id, pos, &body, scope, |this| this.yield_body(range, body.defers));
        self.scope.wrappers = scope.wrappers;
        captured.extend([state].into_iter().chain(token));
        let closure = self.closure(id, &captured, self.placement);
        let closure = self.code.retype(closure, yield_type);
        self.note_range_closure(body.number, closure);
        self.at(range.subject.pos);
        self.code.effect(Op::CallValue, &[iterator, closure]);

        self.at(range.body.rbrace);
        let outcome = self.code.load(Operand::Memory(state));
        let swallowed_panic = self.code.compare_with(Compare::Eq, outcome, State::Running as u64);
        self.code.when(swallowed_panic, |code| {
            let cause = code.int(State::MissingPanic as u64);
            code.throw(Routine::PanicRangeState, &[cause]);
        });
        self.set_state(state, State::Exhausted as u64);
        for (index, jump) in scope.range_body.into_iter().flat_map(|body| body.exits).enumerate() {
            let other = self.code.new_block();
            let is_taken = self.code.compare_with(Compare::Eq, outcome, !(index as u64));
            self.code.require(is_taken, other);
            self.jump(jump);
            self.code.start(other);
        }
    }

    fn yield_body(&mut self, range: &'a Range, defers: bool) {
        let state = self.code.add_free_var(Type::pointer(Type::int()));
        let defer_token = defers.then(|| self.code.add_free_var(Type::any()));
        self.scope.range_body = Some(RangeBody { id: range.id, defer_token, state, exits: Vec::new() });
        self.note_own_closure();
        self.mark_body();
        let before = self.code.load(Operand::Memory(state));
        self.set_state(state, State::Running as u64);
        let is_misused = self.code.compare_with(Compare::Ne, before, State::Ready as u64);
        self.code.when(is_misused, |code| {
            let done = code.int(State::Done as u64);
            let cause = code.binary(Binary::Max, before, done);
            code.throw(Routine::PanicRangeState, &[cause]);
        });
        let operands: Vec<_> = self.code.params().into_iter().map(|param| Some(Operand::Value(param))).collect();
        self.assign_iteration(range, &operands);
        let stop = self.code.new_block();
        self.loop_body(range.id, &range.body, stop);
        self.at(range.body.rbrace);
        self.return_to_iterator(state, State::Ready as u64);
        self.code.start(stop);
        self.return_to_iterator(state, State::Done as u64);
    }

    /// Starts a jump whose target is outside the current range body.
    pub fn leave_range_body(&mut self, jump: Jump) {
        let body = self.scope.range_body.as_mut().expect("only a range body lacks a jump's target");
        let index = body.exits.iter().position(|&known| known == jump).unwrap_or_else(|| {
            body.exits.push(jump);
            body.exits.len() - 1
        });
        let state = body.state;
        self.return_to_iterator(state, !(index as u64));
    }

    fn return_to_iterator(&mut self, address: Value, state: u64) {
        self.set_state(address, state);
        let goes_on = self.code.integer(u64::from(state == State::Ready as u64), self.code.id().signature().results[0]);
        self.code.exit(Exit::Return(Values::from_slice(&[goes_on])));
    }

    fn set_state(&mut self, address: Value, state: u64) {
        let state = self.code.int(state);
        self.code.store(address, Operand::Value(state));
    }
}
