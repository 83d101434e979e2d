//! Where each local variable lives.

use gantry_ssa::{DebugLevel, Op, Placement, Register, Value};
use gantry_types::LocalId;

use crate::builder::Builder;
use crate::context::is_flat;
use crate::emit::Operand;

/// A larger variable is left to escape analysis, which moves it to the heap, even if its address is never taken.
const MAX_FRAME_VARIABLE: u64 = 128 << 10;

#[derive(Clone, Copy)]
pub enum Binding {
    /// It never changes.
    Value(Value),
    Register(Register),
    /// At this address.
    Memory(Value),
}

impl Builder<'_> {
    pub fn needs_memory(&self, local: LocalId) -> bool {
        let usage = self.usage.variables[&local];
        self.debug == DebugLevel::Unoptimized
            || usage.is_shared()
            || usage.is_indexed
            || !is_flat(self.cx.local_type(local))
    }

    /// Makes a new instance of the variable.
    pub fn declare(&mut self, local: LocalId, initial: Operand) {
        if self.needs_memory(local) {
            // A debugger finds a parameter where it was passed until it has been stored.
            let address = self.memory_for(local);
            self.code.store_fresh(address, initial);
            return self.bind(local, Binding::Memory(address));
        }
        let value = self.code.load(initial);
        let binding = match self.usage.variables[&local].is_assigned {
            true => Binding::Register(self.code.new_register(value)),
            false => Binding::Value(value),
        };
        self.bind(local, binding);
    }

    pub fn declare_zero(&mut self, local: LocalId) {
        if self.needs_memory(local) {
            let address = self.declare_in_memory(local);
            if self.debug == DebugLevel::Unoptimized {
                // Without a use it would get no memory.
                self.code.effect(Op::Clear, &[address]);
            }
        } else {
            let zero = self.code.zero(self.cx.local_type(local));
            self.declare(local, Operand::Value(zero));
        }
    }

    /// Gives the address of a new instance, which is zero.
    pub fn declare_in_memory(&mut self, local: LocalId) -> Value {
        let address = self.memory_for(local);
        self.bind(local, Binding::Memory(address));
        address
    }

    fn memory_for(&mut self, local: LocalId) -> Value {
        let (usage, ty) = (self.usage.variables[&local], self.cx.local_type(local));
        let may_move = usage.is_shared() || !usage.is_parameter && ty.size() > MAX_FRAME_VARIABLE;
        let address = self.code.alloc(ty, if may_move { self.placement } else { Placement::Stack });
        self.label_variable(local, address);
        address
    }

    pub fn variable(&mut self, local: LocalId) -> Operand {
        match self.scope.bindings[&local] {
            Binding::Value(value) => Operand::Value(value),
            Binding::Register(register) => Operand::Value(self.code.read(register)),
            Binding::Memory(address) => Operand::Memory(address),
        }
    }

    pub fn variable_address(&self, local: LocalId) -> Value {
        let Binding::Memory(address) = self.scope.bindings[&local] else { unreachable!("it was put in memory") };
        address
    }

    pub fn assign_variable(&mut self, local: LocalId, operand: Operand) {
        if let Binding::Register(register) = self.scope.bindings[&local] {
            let value = self.code.load(operand);
            self.code.write(register, value);
        } else {
            self.code.store(self.variable_address(local), operand);
        }
    }

    /// What a closure holds of the variable.
    pub fn capture(&mut self, local: LocalId) -> Value {
        if self.usage.variables[&local].is_shared() {
            return self.variable_address(local);
        }
        let operand = self.variable(local);
        self.code.load(operand)
    }

    pub fn bind_captured(&mut self, local: LocalId, free_var: Value) {
        let binding = match self.usage.variables[&local].is_shared() {
            true => Binding::Memory(free_var),
            false if self.needs_memory(local) => Binding::Memory(self.code.spill(Operand::Value(free_var))),
            false => Binding::Value(free_var),
        };
        self.bind(local, binding);
    }
}
