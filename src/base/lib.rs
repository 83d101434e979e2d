//! Names, diagnostics and hashes that every stage shares.

mod diagnostic;
mod digest;
mod symbol;

pub use diagnostic::{Diagnostic, Position};
pub use digest::{Digest, Hasher};
pub use rustc_hash::{FxHashMap as Map, FxHashSet as Set};
pub use symbol::Symbol;
