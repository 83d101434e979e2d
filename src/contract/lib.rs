//! What the compiler, the two links and the runtime must agree on, as data. No other crate spells any of it.

pub mod amd64;
mod machine;
mod release;
pub mod symbol;
mod target;

pub use machine::{Machine, Register};
pub use release::Release;
pub use target::{Architecture, System, Target};
