//! The backend of debug builds: Cranelift without its optimiser, making atoms directly.
//!
//! A function goes through two forms: an outline, which is cheap, and a stencil, which is machine code without names
//! or lines. So a build can generate code only for what a link reaches, and keep it while names and lines change.

mod arithmetic;
mod arm64;
mod control;
mod frames;
mod locations;
mod memory;
mod outline;
mod processor;
mod rare;
mod relocatable;
mod stencil;
mod translate;
mod webs;
mod x86;

use std::cell::RefCell;
use std::fmt::Write;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use gantry_base::{Symbol, blame, parallel_map};
use gantry_contract::{StackLimit, Target};
use gantry_lir::{Backend, Code, Deferred, Fault, Function, Module};
use gantry_object::Atom;
use processor::{Compiled, Processor};

pub struct Cranelift {
    isa: OwnedTargetIsa,
    processor: &'static Processor,
    defers: bool,
}

thread_local! {
    static CONTEXTS: RefCell<(Context, FunctionBuilderContext)> = RefCell::new((Context::new(), Default::default()));
}

impl Cranelift {
    pub fn new(target: Target, verify: bool) -> Cranelift {
        let processor = Processor::of(target);
        let has_goroutine_register = matches!(processor.machine.thread.stack_limit, StackLimit::InGoroutine(_));
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_verifier", if verify { "true" } else { "false" }),
            ("preserve_frame_pointers", "true"),
            ("enable_llvm_abi_extensions", "true"),
            ("unwind_info", "false"),
            ("enable_pinned_reg", if has_goroutine_register { "true" } else { "false" }),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let isa = isa::lookup_by_name(processor.machine.triple).expect("Cranelift is built for the target");
        Cranelift {
            isa: isa.finish(settings::Flags::new(flags)).expect("the settings agree"),
            processor,
            defers: false,
        }
    }

    /// Makes [`Backend::generate`] stop at outlines.
    pub fn deferring(self) -> Cranelift {
        Cranelift { defers: true, ..self }
    }

    fn verifies(&self) -> bool {
        self.isa.flags().enable_verifier()
    }

    fn generate_function(&self, function: &Function) -> Result<Atom, Fault> {
        if self.verifies() {
            gantry_lir::verify(function, self.processor.machine)?;
        }
        let outline = outline::outline(function, self.processor.machine);
        if self.defers { Ok(outline) } else { self.instantiate(&self.stencil(&outline)?, outline) }
    }
}

impl Deferred for Cranelift {
    fn stencil(&self, outline: &Atom) -> Result<Vec<u8>, Fault> {
        let fault = |message: String| Fault::new(outline.name, message);
        let (function, watched) = outline::function(outline).map_err(|error| fault(error.to_string()))?;
        CONTEXTS.with_borrow_mut(|(context, builder)| {
            context.clear();
            let translation = translate::translate(
                &function,
                FunctionBuilder::new(&mut context.func, builder),
                self.processor.machine,
                &*self.isa,
            );
            watched.iter().for_each(|watched| locations::label(watched, &translation, &mut context.func));
            let code =
                context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| match error.inner {
                    CodegenError::Verifier(errors) => fault(format!("{errors}{}", error.func)),
                    other => fault(other.to_string()),
                })?;
            let frame = match frames::describe(&function, &translation, code, self.processor) {
                Err(why) if self.verifies() => return Err(fault(format!("no frame map: {why}"))),
                // Without a map the whole frame is scanned, which is always safe.
                frame => frame.unwrap_or_default(),
            };
            let for_variables = watched.map(|_| &*self.isa);
            let compiled = Compiled { function: &function, translation: &translation, code };
            Ok(stencil::encode(compiled, outline, frame, self.processor, for_variables))
        })
    }

    fn instantiate(&self, stencil: &[u8], outline: Atom) -> Result<Atom, Fault> {
        stencil::instantiate(stencil, outline)
    }
}

impl Backend for Cranelift {
    fn generate(&self, module: Module) -> Result<Code, Fault> {
        let functions = parallel_map(&module.functions, |function| {
            blame::within(function.name, function.position(), || self.generate_function(function))
        });
        let mut atoms = functions.into_iter().collect::<Result<Vec<_>, _>>()?;
        atoms.extend(rare::thunks(&module.functions, self.processor));
        atoms.extend(module.data);
        Ok(Code { atoms, ..Code::default() })
    }

    fn print(&self, module: &Module) -> Result<String, Fault> {
        let (mut text, mut builder) = (String::new(), FunctionBuilderContext::new());
        for function in &module.functions {
            let mut clif = cranelift_codegen::ir::Function::new();
            let translation = translate::translate(
                function,
                FunctionBuilder::new(&mut clif, &mut builder),
                self.processor.machine,
                &*self.isa,
            );
            let _ = writeln!(text, "; {}", function.name);
            for (index, symbol) in translation.symbols.list().iter().enumerate() {
                let _ = writeln!(text, "; u0:{index} = {symbol}");
            }
            let _ = writeln!(text, "{clif}");
        }
        Ok(text)
    }

    fn write_object(&self, name: Symbol, atoms: &[Atom]) -> Result<Vec<u8>, Fault> {
        relocatable::write(self.isa.clone(), self.processor.machine, name, atoms)
            .map_err(|error| Fault::new(name, error))
    }

    fn deferred(&self) -> Option<&dyn Deferred> {
        Some(self)
    }

    fn shows_slots(&self) -> bool {
        true
    }
}
