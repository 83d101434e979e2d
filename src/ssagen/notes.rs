//! Tells a debugger which variables there are, on which lines they are visible, and what holds them.

use gantry_base::{Map, Symbol, sym};
use gantry_ssa::{DebugLevel, Intrinsic, Notes, Op, Placement, Role, Scope, Value, Variable};
use gantry_syntax::ast::Pos;
use gantry_types::{LocalId, Type};

use crate::builder::Builder;
use crate::emit::Operand;
use crate::variable::Binding;

/// The state of describing one function.
#[derive(Default)]
pub struct Describer {
    variables: Map<LocalId, u32>,
    /// The innermost scope that is open.
    scope: u32,
    /// The greatest line since that scope was opened.
    last_line: u32,
    /// Without optimisation: a byte of the frame, to which a store gives a line an instruction.
    mark: Option<Value>,
}

impl Describer {
    pub fn see_line(&mut self, line: u32) {
        self.last_line = self.last_line.max(line);
    }
}

/// The first scope is the whole function.
fn scopes(notes: &mut Notes) -> &mut Vec<Scope> {
    if notes.scopes.is_empty() {
        notes.scopes.push(Scope { frame: 0, parent: Scope::NONE, first_line: 0, last_line: u32::MAX });
    }
    &mut notes.scopes
}

impl Builder<'_> {
    /// What `build` declares is visible from the line of `start` to the last one that it gives code to.
    pub fn in_scope<T>(&mut self, start: Pos, build: impl FnOnce(&mut Self) -> T) -> T {
        if self.debug == DebugLevel::Lines {
            return build(self);
        }
        let first_line = self.cx.source.position(start).line;
        let (describer, notes) = self.code.description();
        let (parent, scope, variables) = (describer.scope, scopes(notes).len(), notes.variables.len());
        notes.scopes.push(Scope { frame: 0, parent, first_line, last_line: first_line });
        let outer_line = std::mem::replace(&mut describer.last_line, first_line);
        describer.scope = scope as u32;
        let built = build(self);
        let (describer, notes) = self.code.description();
        notes.scopes[scope].last_line = describer.last_line;
        if notes.variables.len() == variables {
            notes.scopes.truncate(scope);
        }
        describer.scope = parent;
        describer.see_line(outer_line);
        built
    }

    fn described(&mut self, local: LocalId, role: Role) -> Option<u32> {
        let declared = self.cx.info.local(local);
        if let Some(&variable) = self.code.description().0.variables.get(&local) {
            return Some(variable);
        }
        if self.debug == DebugLevel::Lines || matches!(declared.name.as_str(), "" | "_") {
            return None;
        }
        Some(self.describe_local(local, declared.name, role))
    }

    fn describe_local(&mut self, local: LocalId, name: Symbol, role: Role) -> u32 {
        let line = self.cx.source.position(self.cx.info.local(local).pos).line;
        let variable = self.add_variable(name, self.cx.local_type(local), line, role);
        self.code.description().0.variables.insert(local, variable);
        variable
    }

    fn add_variable(&mut self, name: Symbol, ty: Type, line: u32, role: Role) -> u32 {
        let (describer, notes) = self.code.description();
        scopes(notes);
        notes.variables.push(Variable { name, ty, scope: describer.scope, line, role });
        notes.variables.len() as u32 - 1
    }

    /// Comes before the results are declared. Without optimisation each has a variable, and a name as with gc.
    pub fn describe_results(&mut self, results: &[LocalId]) {
        for (index, &result) in results.iter().enumerate() {
            if self.described(result, Role::Result).is_none() && self.debug == DebugLevel::Unoptimized {
                self.describe_local(result, format!("~r{index}").into(), Role::Result);
            }
        }
    }

    /// Comes once the parameters, the results and what is captured are in memory, still on the function's first line.
    pub fn mark_body(&mut self) {
        if self.debug == DebugLevel::Unoptimized {
            let mark = self.add_variable(Symbol::default(), Type::bool(), 0, Role::BodyMark);
            let address = self.code.alloc(Type::bool(), Placement::Stack);
            self.code.note(mark, address, 1);
            self.code.description().0.mark = Some(address);
            self.give_line_code();
        }
    }

    /// Without optimisation, makes sure that a debugger can stop on the current line.
    pub fn give_line_code(&mut self) {
        if let Some(address) = self.code.description().0.mark {
            let truth = self.code.integer(1, Type::bool());
            self.code.store(address, Operand::Value(truth));
        }
    }

    /// Delve finds the frame of a range over a function by comparing this with the `.closureptr` of the loop's body.
    pub fn note_range_closure(&mut self, number: u32, closure: Value) {
        if self.debug == DebugLevel::Unoptimized {
            self.keep_as(format!("#yield{number}").into(), closure);
        }
    }

    pub fn note_own_closure(&mut self) {
        if self.debug == DebugLevel::Unoptimized {
            let closure = self.code.emit(Op::Intrinsic(Intrinsic::ClosurePointer), &[], Type::uintptr());
            self.keep_as(sym!(".closureptr"), closure);
        }
    }

    fn keep_as(&mut self, name: Symbol, value: Value) {
        let variable = self.add_variable(name, self.code.ty(value), 0, Role::Local);
        let cell = self.code.spill(Operand::Value(value));
        self.code.note(variable, cell, 1);
    }

    /// All parameters are noted before any is stored, so that they show at the function's first instruction.
    pub fn note_parameter(&mut self, local: LocalId, value: Value) {
        if let Some(variable) = self.described(local, Role::Parameter) {
            self.code.note(variable, value, 0);
        }
    }

    pub fn bind(&mut self, local: LocalId, binding: Binding) {
        self.scope.bindings.insert(local, binding);
        let Some(variable) = self.described(local, Role::Local) else { return };
        match binding {
            Binding::Value(value) if !self.code.is_parameter(variable) => self.code.note(variable, value, 0),
            Binding::Value(_) => {}
            Binding::Register(register) => self.code.name_register(register, variable),
            // It may be on the heap, and its address would last only as long as the code needs it.
            Binding::Memory(address)
                if self.debug == DebugLevel::Unoptimized && self.usage.variables[&local].is_shared() =>
            {
                let cell = self.code.spill(Operand::Value(address));
                self.code.note(variable, cell, 2);
            }
            Binding::Memory(address) => self.code.note(variable, address, 1),
        }
    }
}
