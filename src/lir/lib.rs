//! The low-level IR and the [`Backend`] trait. Nothing here knows Go.

mod backend;
mod ir;
pub mod link_time;
mod notes;
mod print;
mod verify;

pub use backend::{Backend, Code, Deferred, Fault, Slice, WithFallback, is_verifying};
use gantry_base::Symbol;
use gantry_object::Atom;
pub use ir::*;
pub use notes::Notes;
pub use verify::verify;

/// Everything that one package defines.
#[derive(Debug, Default)]
pub struct Module {
    pub name: Symbol,
    pub functions: Vec<Function>,
    pub data: Vec<Atom>,
}
