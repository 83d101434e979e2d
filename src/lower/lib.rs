//! Lowers Go SSA to the low-level IR and to static data. All of Go's run-time semantics end here: the calling
//! convention, descriptors, checks, barriers, polls and defer.

/// The link name of something in package runtime.
macro_rules! runtime {
    ($name:literal) => {
        gantry_base::sym!(concat!("runtime.", $name))
    };
}

mod abi;
mod emit;
mod equality;
mod function;
mod statics;

pub use abi::asm_signature;
use gantry_base::Symbol;
use gantry_ssa::{FuncRef, GlobalDef};
use gantry_types::Type;
use statics::Statics;
pub use statics::pointer_mask;

/// Lowers the functions and data of one package, and collects what they refer to.
pub struct Lowerer {
    statics: Statics,
}

impl Lowerer {
    /// Takes the package's import path.
    pub fn new(package: Symbol) -> Lowerer {
        Lowerer { statics: Statics::new(package) }
    }

    /// The result depends on `function` alone, not on what was lowered before.
    pub fn function(&mut self, function: &gantry_ssa::Function) -> gantry_lir::Function {
        function::lower(function, &mut self.statics)
    }

    pub fn global(&mut self, definition: &GlobalDef) {
        self.statics.define_global(definition);
    }

    /// Emits the descriptors of `T` and `*T` if this package owns them. Call it for each package-level type.
    pub fn declared_type(&mut self, ty: Type) {
        self.statics.define_declared_type(ty);
    }

    /// Emits the list of the package's initialisers, unless it is empty.
    pub fn init_task(&mut self, initializers: &[FuncRef]) {
        self.statics.define_init_task(initializers);
    }

    /// The instances and wrappers that what has been emitted refers to, each reported once. This package must
    /// build and lower them, which may bring more.
    pub fn take_needed(&mut self) -> Vec<FuncRef> {
        self.statics.take_needed()
    }

    /// Joins the lowered functions with the data and the helper functions that they need.
    pub fn finish(self, functions: Vec<gantry_lir::Function>) -> gantry_lir::Module {
        self.statics.into_module(functions)
    }
}
