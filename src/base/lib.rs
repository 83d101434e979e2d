//! Names, diagnostics and hashes that every stage shares.

pub mod blame;
mod diagnostic;
mod digest;
pub mod graph;
pub mod limit;
mod needs_go;
mod own_name;
pub mod parallel;
mod site;
mod symbol;
pub mod topic;

pub use diagnostic::{Diagnostic, Position};
pub use digest::{Digest, Hasher};
pub use needs_go::NeedsGo;
pub use own_name::{own_name, say};
pub use parallel::parallel_map;
pub use rustc_hash::{FxHashMap as Map, FxHashSet as Set};
pub use site::{Frame, Site};
pub use symbol::Symbol;
