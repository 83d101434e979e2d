//! The only place that names a backend.

use std::sync::OnceLock;

use gantry_contract::Target;
use gantry_cranelift::Cranelift;
use gantry_lir::{Backend, is_verifying};

/// Each is made when it is first needed, which in a build with nothing to do is never.
pub(crate) struct Backends {
    target: Target,
    deferring: OnceLock<Cranelift>,
    quick: OnceLock<Cranelift>,
    optimizing: OnceLock<Option<Box<dyn Backend + Send>>>,
}

impl Backends {
    pub fn new(target: Target) -> Backends {
        Backends { target, deferring: OnceLock::new(), quick: OnceLock::new(), optimizing: OnceLock::new() }
    }

    /// Leaves outlines, for a link that asks for the code which it reaches.
    pub fn deferring(&self) -> &dyn Backend {
        self.deferring.get_or_init(|| cranelift(self.target).deferring())
    }

    pub fn quick(&self) -> &dyn Backend {
        self.quick.get_or_init(|| cranelift(self.target))
    }

    pub fn optimizing(&self) -> Result<&dyn Backend, String> {
        match self.optimizing.get_or_init(|| llvm(self.target)) {
            Some(backend) => Ok(&**backend),
            None => Err("this gantry was built without LLVM".to_string()),
        }
    }
}

fn cranelift(target: Target) -> Cranelift {
    Cranelift::new(target, is_verifying())
}

#[cfg(feature = "llvm")]
fn llvm(target: Target) -> Option<Box<dyn Backend + Send>> {
    Some(Box::new(gantry_lir::WithFallback(gantry_llvm::Llvm::new(target, is_verifying()), cranelift(target))))
}

#[cfg(not(feature = "llvm"))]
fn llvm(_: Target) -> Option<Box<dyn Backend + Send>> {
    None
}
