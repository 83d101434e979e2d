//! The backend of release builds. A package becomes one LLVM module, or several if it is large, kept as unoptimised
//! bitcode. A link applies its plan to each, and only what is then left is optimised.

mod arithmetic;
mod arm64;
mod bundle;
mod calls;
mod checks;
mod copies;
mod data;
mod faults;
mod frames;
mod giants;
mod guesses;
mod leaves;
mod lines;
mod link_time;
mod liveness;
mod memory;
mod passes;
mod pieces;
mod prepare;
mod processor;
mod raw;
mod rewrite;
mod searches;
mod slices;
mod stack_maps;
mod translate;
mod unit;
mod words;
mod x86;

use gantry_base::parallel::parallel_map_large;
use gantry_contract::Target;
use gantry_lir::link_time::LinkTime;
use gantry_lir::{Backend, Code, Fault, Function, Module, Slice};
use inkwell::context::Context;
use processor::Processor;

pub struct Llvm {
    target: Target,
    verify: bool,
}

impl Llvm {
    pub fn new(target: Target, verify: bool) -> Llvm {
        Llvm { target, verify }
    }

    fn processor(&self) -> &'static Processor {
        Processor::of(self.target)
    }

    fn with_module<T>(&self, module: &Module, read: impl FnOnce(&inkwell::module::Module) -> T) -> Result<T, Fault> {
        if self.verify {
            module.functions.iter().try_for_each(|function| gantry_lir::verify(function, self.target.machine()))?;
        }
        let context = Context::create();
        let translated = unit::translate(&context, module, self.processor())?;
        if self.verify {
            translated.verify().map_err(|error| Fault::new(module.name, error.to_string_lossy()))?;
        }
        Ok(read(&translated))
    }
}

impl Backend for Llvm {
    fn generate(&self, mut module: Module) -> Result<Code, Fault> {
        let slice = |module: &Module| {
            let functions = module.functions.iter().map(|function| function.name).collect();
            Ok(Slice { functions, bitcode: self.with_module(module, raw::bitcode)? })
        };
        let slices = parallel_map_large(&slices::take(&mut module), slice).into_iter().collect::<Result<_, _>>()?;
        Ok(Code { atoms: Vec::new(), bitcode: self.with_module(&module, raw::bitcode)?, slices })
    }

    fn print(&self, module: &Module) -> Result<String, Fault> {
        self.with_module(module, |module| module.to_string())
    }

    fn link_time(&self) -> Option<&dyn LinkTime> {
        Some(self)
    }

    fn declines(&self, functions: &[Function]) -> Vec<bool> {
        giants::are_giants(functions)
    }

    fn overlays_slots(&self) -> bool {
        true
    }
}
