//! The effects of each body together with all that it calls.

use gantry_base::{Map, Symbol};

use crate::body::{Body, Effects};
use crate::register::RegisterSet;

/// What a call takes of the stack: the return address on x86, and the word below a leaf's frame on arm64.
const CALL_BYTES: i64 = 8;

pub struct CallGraph<'a> {
    bodies: Map<Symbol, &'a Effects>,
    /// `None` while the body is being visited.
    totals: Map<Symbol, Option<Effects>>,
}

impl<'a> CallGraph<'a> {
    pub fn new(bodies: &'a [Body]) -> Self {
        CallGraph {
            bodies: bodies.iter().map(|body| (body.atom.name, &body.effects)).collect(),
            totals: Map::default(),
        }
    }

    pub fn effects(&mut self, entry: Symbol) -> Effects {
        let unknown = Effects { registers: RegisterSet::ALL, escapes: true, ..Effects::default() };
        let Some(&own) = self.bodies.get(&entry) else { return unknown };
        if let Some(total) = self.totals.get(&entry) {
            return total.clone().unwrap_or(unknown);
        }
        self.totals.insert(entry, None);
        let registers = if own.escapes { RegisterSet::ALL } else { own.registers };
        let mut total = Effects { registers, callees: Vec::new(), ..*own };
        for &callee in &own.callees {
            let callee = self.effects(callee);
            total.registers.insert(callee.registers);
            total.stack = total.stack.max(own.stack + CALL_BYTES + callee.stack);
            total.escapes |= callee.escapes;
        }
        self.totals.insert(entry, Some(total.clone()));
        total
    }
}
