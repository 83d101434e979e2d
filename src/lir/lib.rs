//! The low-level IR and the [`Backend`] trait. Nothing here knows Go.

mod ir;
mod notes;
mod print;
mod verify;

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

/// A module after code generation.
#[derive(Debug, Default)]
pub struct Code {
    /// What is already machine code or bytes.
    pub atoms: Vec<Atom>,
    /// The rest, in a form that only the backend's own link step reads. Empty when there is none.
    pub bitcode: Vec<u8>,
}

/// Translates the low-level IR to machine code. All backends follow one ABI, so their output links together.
pub trait Backend: Sync {
    /// An error is a bug of ours, and names the function.
    fn generate(&self, module: Module) -> Result<Code, String>;

    /// The module in the backend's own IR, for `-emit`.
    fn print(&self, module: &Module) -> Result<String, String>;

    /// Whether it puts slots that name one another in `shared` at one address, and still follows their lives apart.
    fn overlays_slots(&self) -> bool {
        false
    }

    /// Whether its frame maps name the slot that is `shown`.
    fn shows_slots(&self) -> bool {
        false
    }
}
