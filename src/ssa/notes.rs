//! What a function's values mean to a debugger. None of it keeps a value alive or changes the code.

use gantry_base::Symbol;
pub use gantry_object::variables::{Role, Scope};
use gantry_types::Type;

use crate::{Function, GlobalDef, Inst, Op, Piece, Value, Values};

/// How much a debugger can see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DebugLevel {
    #[default]
    Lines,
    /// Each variable, for as long as the code has a use for its value.
    Variables,
    /// Each variable, always: all of them live in memory.
    Unoptimized,
}

#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    /// By the index in [`Op::Note`].
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub name: Symbol,
    pub ty: Type,
    pub scope: u32,
    pub line: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub variable: u32,
    /// It may have left its block. `None` once it has left the function.
    pub value: Option<Value>,
    /// How many loads lead from the value to the variable's.
    pub indirections: u8,
}

impl GlobalDef {
    /// The types that a debugger may find in its interfaces.
    pub fn shown_types(&self) -> impl Iterator<Item = Type> {
        self.contents.iter().filter_map(|(_, piece)| match piece {
            Piece::InterfaceTab { concrete, .. } => Some(*concrete),
            _ => None,
        })
    }
}

impl Function {
    /// The types of its variables, and those that a debugger may find in the interfaces that it makes.
    pub fn shown_types(&self) -> impl Iterator<Item = Type> {
        let boxes = self.values.values().filter(|inst| matches!(inst.op, Op::MakeInterface(_)));
        let boxed = boxes.map(|inst| self.values[inst.args[0]].ty);
        self.debug.variables.iter().map(|variable| variable.ty).chain(boxed)
    }

    /// Makes the instruction of a note, which is in no block yet.
    pub fn add_note(&mut self, variable: u32, value: Value, indirections: u8) -> Value {
        let (op, site) = (Op::Note(self.debug.notes.len() as u32), Default::default());
        self.debug.notes.push(Note { variable, value: Some(value), indirections });
        self.values.push(Inst { op, args: Values::new(), ty: Type::void(), site })
    }
}

impl Notes {
    /// Adds those of an inlined body, whose frames start at `first_frame`.
    pub fn append(&mut self, body: &Notes, first_frame: u32, move_value: impl Fn(Value) -> Value) {
        let (first_scope, first_variable) = (self.scopes.len() as u32, self.variables.len() as u32);
        self.scopes.extend(body.scopes.iter().map(|&scope| Scope {
            frame: scope.frame + first_frame,
            parent: if scope.parent == Scope::NONE { Scope::NONE } else { scope.parent + first_scope },
            ..scope
        }));
        let move_variable = |&variable: &Variable| Variable { scope: variable.scope + first_scope, ..variable };
        self.variables.extend(body.variables.iter().map(move_variable));
        self.notes.extend(body.notes.iter().map(|&note| Note {
            variable: note.variable + first_variable,
            value: note.value.map(&move_value),
            ..note
        }));
    }
}
