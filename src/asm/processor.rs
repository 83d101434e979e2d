//! The seam between the assembler and each instruction set.

use gantry_base::Diagnostic;
use gantry_contract::{Architecture, Target};
use gantry_object::Atom;

use crate::adapter::{Entry, Reverse};
use crate::arm64::Arm64;
use crate::body::{Body, Detour};
use crate::convention::Conventions;
use crate::reference::References;
use crate::text::Outline;
use crate::x86::X86;

pub trait Processor {
    fn conventions(&self) -> &'static Conventions;
    /// The macro by which `go` tells the version of the instruction set.
    fn level_macro(&self, target: Target) -> Option<String>;
    /// Whether an instruction of this name takes a label.
    fn is_branch(&self, mnemonic: &str) -> bool;
    /// Whether the relocation at this offset is that of a call.
    fn is_call(&self, code: &[u8], offset: usize) -> bool;
    /// Whether the code does nothing but jump.
    fn is_only_jump(&self, code: &[u8]) -> bool;

    fn assemble_text<'a>(
        &mut self,
        outline: Outline<'a>,
        detour: Option<Detour>,
        references: &'a mut References,
    ) -> Result<Body, Vec<Diagnostic>>;
    fn entry_adapter(&mut self, entry: &Entry) -> Vec<Atom>;
    fn reverse_adapter(&mut self, reverse: &Reverse) -> Atom;
}

pub fn of(target: Target) -> Box<dyn Processor> {
    match target.architecture {
        Architecture::Amd64 => Box::new(X86::new(target)),
        Architecture::Arm64 => Box::new(Arm64),
    }
}
