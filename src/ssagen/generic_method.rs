//! Generic methods as values.
//!
//! No method set holds one, so no wrapper is named after it. As in gc, each place that wants the value has a function
//! literal of its own, which tracebacks and `recover` pass over.

use gantry_ssa::{FuncRef, Placement, Value, Values};
use gantry_syntax::ast::Expr;
use gantry_types::Selection;

use crate::builder::Builder;
use crate::emit::Emitter;
use crate::wrapper::{forward, forward_to_method};

impl<'a> Builder<'a> {
    /// The method value or method expression that the selector is.
    pub fn generic_method_value(&mut self, selector: &'a Expr, selection: &Selection) -> Value {
        let (id, captured) = self.build_generic_method_value(selector, selection);
        self.at(selector.pos);
        self.closure(id, &captured, Placement::Open)
    }

    /// Gives the function, and the receiver if it captures that. A method expression emits no code here.
    pub fn build_generic_method_value(&mut self, selector: &'a Expr, selection: &Selection) -> (FuncRef, Values) {
        let id = self.numbered_literal(self.usage.generic_method_values[&selector.id], self.cx.ty(selector));
        let mut wrapper = Emitter::new(id, self.cx.source.position(selector.pos), self.literal_attributes, true);
        let (mut args, mut captured) = (wrapper.params(), Values::new());
        let wrapper = match self.cx.method(selector) {
            Some((base, method)) => {
                let (callee, receiver) = self.receiver_of(selector, base, &method);
                args.insert(0, wrapper.carry(&self.code, receiver, &mut captured));
                forward(wrapper, callee, args)
            }
            None => forward_to_method(wrapper, args[0], &self.cx.method_path(selector, selection), &args[1..]),
        };
        self.literals.push(wrapper);
        (id, captured)
    }
}
