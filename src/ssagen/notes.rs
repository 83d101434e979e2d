//! Tells a debugger which variables there are, on which lines they are visible, and what holds them.

use gantry_base::Map;
use gantry_ssa::{DebugLevel, Notes, Scope, Value, Variable};
use gantry_syntax::ast::Pos;
use gantry_types::LocalId;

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

    fn described(&mut self, local: LocalId, is_parameter: bool) -> Option<u32> {
        let declared = self.cx.info.local(local);
        if self.debug == DebugLevel::Lines || matches!(declared.name.as_str(), "" | "_") {
            return None;
        }
        let cx = self.cx;
        let (describer, notes) = self.code.description();
        Some(*describer.variables.entry(local).or_insert_with(|| {
            scopes(notes);
            let (ty, line) = (cx.local_type(local), cx.source.position(declared.pos).line);
            notes.variables.push(Variable { name: declared.name, ty, scope: describer.scope, line, is_parameter });
            notes.variables.len() as u32 - 1
        }))
    }

    /// All parameters are noted before any is stored, so that they show at the function's first instruction.
    pub fn note_parameter(&mut self, local: LocalId, value: Value) {
        if let Some(variable) = self.described(local, true) {
            self.code.note(variable, value, 0);
        }
    }

    pub fn bind(&mut self, local: LocalId, binding: Binding) {
        self.scope.bindings.insert(local, binding);
        let Some(variable) = self.described(local, false) else { return };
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
