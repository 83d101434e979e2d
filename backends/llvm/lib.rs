//! The backend of release builds. A package becomes one LLVM module, kept as unoptimised bitcode. A link applies its
//! plan to that module with [`prepare`], and only what is then left is optimised.

mod arithmetic;
mod bundle;
mod calls;
mod checks;
mod copies;
mod data;
mod faults;
mod frames;
mod guesses;
mod known;
mod lines;
mod liveness;
mod memory;
mod passes;
mod prepare;
mod raw;
mod rewrite;
pub mod stack_maps;
mod translate;
mod unit;
mod words;
mod x86;

use std::borrow::Cow;

pub use data::{section_of, size_of};
pub use frames::frame_map;
use gantry_lir::{Backend, Code, Module};
use inkwell::context::Context;
pub use known::REGISTER_KEEPERS;
pub use lines::{CALL_COLUMN, WRAPPER_MARK};
pub use passes::pipeline;
pub use prepare::prepare;
pub use x86::{CODE_GENERATOR_OPTIONS, Cpu, SPLIT_STACK_NOTES};

/// Variables that hold pointers lie in these two sections, which are all that the collector scans.
pub const POINTER_DATA_SECTION: &str = ".data..pointers";
pub const POINTER_BSS_SECTION: &str = ".bss..pointers";
/// As with gc, every variable of size zero has the address of `runtime.zerobase`: one section follows the other.
pub const EMPTY_SECTION: &str = ".bss..empty";
pub const ZERO_BASE_SECTION: &str = ".bss..zerobase";

pub struct Llvm {
    verify: bool,
}

impl Default for Llvm {
    fn default() -> Llvm {
        Llvm { verify: is_verifying() }
    }
}

/// Whether the verifiers run: of the IR that LLVM is given, and of what the plan makes of it.
pub fn is_verifying() -> bool {
    std::env::var_os("GANTRY_VERIFY").is_some()
}

impl Llvm {
    fn with_module<T>(&self, module: &Module, read: impl FnOnce(&inkwell::module::Module) -> T) -> Result<T, String> {
        if self.verify {
            module.functions.iter().try_for_each(gantry_lir::verify)?;
        }
        let context = Context::create();
        let translated = unit::translate(&context, module)?;
        if self.verify {
            translated.verify().map_err(|error| format!("{}: {}", module.name, error.to_string_lossy()))?;
        }
        Ok(read(&translated))
    }
}

impl Backend for Llvm {
    fn generate(&self, module: Module) -> Result<Code, String> {
        self.with_module(&module, |module| Code { atoms: Vec::new(), bitcode: raw::bitcode(module) })
    }

    fn overlays_slots(&self) -> bool {
        true
    }

    fn print(&self, module: &Module) -> Result<String, String> {
        self.with_module(module, |module| module.to_string())
    }
}

/// A symbol's name in LLVM and ELF. There `@` starts a version, a NUL ends the name, and `llvm.` is reserved.
pub fn link_name(symbol: &str) -> Cow<'_, str> {
    if let Some(rest) = symbol.strip_prefix("llvm.") {
        format!("llvm%2e{}", link_name(rest)).into()
    } else if symbol.contains(['@', '\0']) {
        symbol.replace('@', "%40").replace('\0', "%00").into()
    } else {
        symbol.into()
    }
}
