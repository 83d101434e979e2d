//! The Go SSA IR.

mod cfg;
mod data;
mod dominators;
mod func_ref;
mod ir;
mod native;
mod print;
mod symbols;
mod verify;

pub use data::*;
pub use dominators::Dominators;
pub use func_ref::*;
pub use ir::*;
pub use native::*;
