//! `go` and `defer`, which both take a function without parameters or results.

use gantry_ssa::{Exit, Op, Placement, Value, Values};
use gantry_syntax::ast::{Expr, Pos};
use gantry_types::Type;

use crate::builder::Builder;
use crate::call::{Call, Callee};
use crate::emit::Emitter;

impl<'a> Builder<'a> {
    pub fn go(&mut self, pos: Pos, call: &'a Expr) {
        let func = self.suspend(pos, call, ".gowrap", Placement::Open);
        self.code.effect(Op::Go, &[func]);
    }

    pub fn defer(&mut self, pos: Pos, call: &'a Expr) {
        let token = self.scope.range_body.as_ref().and_then(|body| body.defer_token);
        let is_single = token.is_none() && !self.usage.repeated_defers.contains(&pos);
        let func = self.suspend(pos, call, ".deferwrap", if is_single { Placement::Stack } else { Placement::Open });
        match token {
            Some(token) => self.code.effect(Op::DeferAt, &[func, token]),
            None => self.code.effect(Op::Defer(if is_single { Placement::Stack } else { Placement::Heap }), &[func]),
        };
    }

    /// Evaluates the operands of a call, and gives a function that makes it.
    fn suspend(&mut self, pos: Pos, call: &'a Expr, kind: &str, placement: Placement) -> Value {
        let plain = Type::func(&[], &[], false);
        self.prepare_operands(call.unparen());
        let call = self.call_operands(call.unparen());
        self.at(pos);
        match (call.callee, &call.args[..]) {
            (Callee::Static(func), []) if func.ty() == plain => return self.closure(func, &[], placement),
            (Callee::Value, &[func]) if self.code.ty(func).underlying() == plain => {
                return self.code.retype(func, plain);
            }
            (Callee::Method(_), args) => drop(self.code.effect(Op::NilCheck, &args[..1])),
            _ => {}
        }
        self.scope.wrappers += 1;
        let id = self.literal_id(kind, self.scope.wrappers, plain);
        let mut wrapper = Emitter::new(id, self.cx.source.position(pos), self.literal_attributes, true);
        let mut captured = Values::new();
        let mut carry = |value: &Value| wrapper.carry(&self.code, *value, &mut captured);
        let (args, kept) = (call.args.iter().map(&mut carry).collect(), call.kept.iter().map(carry).collect());
        wrapper.call(&Call { callee: call.callee, args, kept });
        wrapper.exit(Exit::Return(Values::new()));
        self.literals.push(wrapper.finish());
        self.closure(id, &captured, placement)
    }
}
