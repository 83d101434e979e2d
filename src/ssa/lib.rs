//! The Go SSA IR.

mod cfg;
mod data;
mod dominators;
mod flat;
mod func_ref;
mod ir;
mod native;
mod notes;
mod print;
mod registers;
mod symbols;
mod verify;

pub use data::*;
pub use dominators::Dominators;
pub use flat::is_flat;
pub use func_ref::*;
pub use ir::*;
pub use native::*;
pub use notes::*;
pub use registers::{Register, Registers};
