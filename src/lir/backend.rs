//! All that the rest of gantry knows of a code generator.

use std::fmt;

use gantry_base::Symbol;
use gantry_object::Atom;

use crate::link_time::LinkTime;
use crate::{Function, Module};

/// Translates the low-level IR to machine code. All backends follow one ABI, so their output links together.
pub trait Backend: Sync {
    fn generate(&self, module: Module) -> Result<Code, Fault>;

    /// The module in the backend's own IR.
    fn print(&self, module: &Module) -> Result<String, Fault>;

    /// Finished atoms as a relocatable object of the target's system.
    fn write_object(&self, name: Symbol, _atoms: &[Atom]) -> Result<Vec<u8>, Fault> {
        Err(Fault::new(name, "this backend writes no objects"))
    }

    /// Is there if it can leave functions as outlines.
    fn deferred(&self) -> Option<&dyn Deferred> {
        None
    }

    /// Is there if it leaves bitcode.
    fn link_time(&self) -> Option<&dyn LinkTime> {
        None
    }

    /// For each function of a package, whether it would take too long to compile.
    fn declines(&self, functions: &[Function]) -> Vec<bool> {
        vec![false; functions.len()]
    }

    /// Whether it puts slots that name one another in `shared` at one address, and takes each for live from its first
    /// mention to its last. Otherwise it follows the reads and writes of each word.
    fn overlays_slots(&self) -> bool {
        false
    }

    /// Whether its frame maps name the slot that is `shown`.
    fn shows_slots(&self) -> bool {
        false
    }
}

/// Generates code only for the outlines that a link reaches.
pub trait Deferred: Sync {
    /// Code without names or lines. It depends only on the outline's bytes.
    fn stencil(&self, outline: &Atom) -> Result<Vec<u8>, Fault>;

    /// The outline's function, from the stencil of any outline with the same bytes.
    fn instantiate(&self, stencil: &[u8], outline: Atom) -> Result<Atom, Fault>;
}

/// A module after code generation.
#[derive(Debug, Default)]
pub struct Code {
    /// Machine code, data and outlines.
    pub atoms: Vec<Atom>,
    /// The rest, for [`LinkTime`]. Empty when there is none.
    pub bitcode: Vec<u8>,
    /// Functions that are not in that bitcode.
    pub slices: Vec<Slice>,
}

/// A part of a large package, which a link takes as it would another package.
#[derive(Debug)]
pub struct Slice {
    pub functions: Vec<gantry_base::Symbol>,
    pub bitcode: Vec<u8>,
}

/// A bug of ours.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The function or the module that shows it.
    pub subject: Symbol,
    pub message: String,
}

impl Fault {
    pub fn new(subject: Symbol, message: impl ToString) -> Fault {
        Fault { subject, message: message.to_string() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.message)
    }
}

/// Whether the verifiers run: of both IRs, of each backend's own, and of frame maps.
pub fn is_verifying() -> bool {
    std::env::var_os("GANTRY_VERIFY").is_some()
}

/// A backend, and another for the functions that do not suit it.
pub struct WithFallback<First, Second>(pub First, pub Second);

impl<First: Backend, Second: Backend> Backend for WithFallback<First, Second> {
    fn generate(&self, mut module: Module) -> Result<Code, Fault> {
        let mut declined = self.0.declines(&module.functions).into_iter();
        let functions = module.functions.extract_if(.., |_| declined.next() == Some(true)).collect();
        let others = self.1.generate(Module { name: module.name, functions, data: Vec::new() })?;
        let mut code = self.0.generate(module)?;
        code.atoms.extend(others.atoms);
        Ok(code)
    }

    fn print(&self, module: &Module) -> Result<String, Fault> {
        self.0.print(module)
    }

    fn link_time(&self) -> Option<&dyn LinkTime> {
        self.0.link_time()
    }

    fn overlays_slots(&self) -> bool {
        self.0.overlays_slots()
    }
}
