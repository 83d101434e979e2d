//! The backend of debug builds: Cranelift without its optimiser, making atoms directly.
//!
//! A function goes through two forms: an outline, which is cheap, and a stencil, which is machine code without names
//! or lines. So a build can generate code only for what a link reaches, and keep it while names and lines change.

mod arithmetic;
mod control;
mod frames;
mod locations;
mod memory;
mod outline;
mod rare;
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
use gantry_lir::{Backend, Code, Module};

use gantry_object::Atom;
pub use stencil::instantiate;

pub struct Cranelift {
    isa: OwnedTargetIsa,
    defers: bool,
}

thread_local! {
    static CONTEXT: RefCell<Context> = RefCell::new(Context::new());
}

impl Default for Cranelift {
    /// Both verifiers run only if `GANTRY_VERIFY` is set.
    fn default() -> Cranelift {
        Cranelift::new(std::env::var_os("GANTRY_VERIFY").is_some())
    }
}

impl Cranelift {
    pub fn new(verify: bool) -> Cranelift {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_verifier", if verify { "true" } else { "false" }),
            ("preserve_frame_pointers", "true"),
            ("enable_llvm_abi_extensions", "true"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let target = isa::lookup_by_name(x86::TRIPLE).expect("Cranelift is built for the target");
        Cranelift { isa: target.finish(settings::Flags::new(flags)).expect("the settings agree"), defers: false }
    }

    /// Makes [`Backend::generate`] stop at outlines.
    pub fn deferring(self) -> Cranelift {
        Cranelift { defers: true, ..self }
    }

    /// Generates code. The result depends only on the outline's bytes.
    pub fn stencil(&self, outline: &Atom) -> Result<Vec<u8>, String> {
        let (function, watched) = outline::function(outline)?;
        CONTEXT.with_borrow_mut(|context| {
            context.clear();
            let translation = translate::translate(&function, &mut context.func);
            watched.iter().for_each(|watched| locations::label(watched, &translation, &mut context.func));
            let code =
                context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| match error.inner {
                    CodegenError::Verifier(errors) => format!("{}: {errors}{}", function.name, error.func),
                    other => format!("{}: {other}", function.name),
                })?;
            let map = match frames::map(&function, &translation, code) {
                Err(why) if self.isa.flags().enable_verifier() => {
                    Err(format!("{}: no frame map: {why}", function.name))
                }
                // Without a map the whole frame is scanned, which is always safe.
                map => Ok(map.unwrap_or(None)),
            }?;
            Ok(x86::finish(outline, &function, &translation, code, map, watched.map(|_| &*self.isa)))
        })
    }
}

impl Backend for Cranelift {
    fn shows_slots(&self) -> bool {
        true
    }

    fn generate(&self, module: Module) -> Result<Code, String> {
        let functions = gantry_base::parallel_map(&module.functions, |function| {
            if self.isa.flags().enable_verifier() {
                gantry_lir::verify(function)?;
            }
            let outline = outline::outline(function);
            if self.defers { Ok(outline) } else { instantiate(&self.stencil(&outline)?, outline) }
        });
        let mut atoms = functions.into_iter().collect::<Result<Vec<_>, _>>()?;
        atoms.extend(rare::thunks(&module.functions));
        atoms.extend(module.data);
        Ok(Code { atoms, bitcode: Vec::new() })
    }

    fn print(&self, module: &Module) -> Result<String, String> {
        let mut text = String::new();
        for function in &module.functions {
            let mut clif = cranelift_codegen::ir::Function::new();
            let translation = translate::translate(function, &mut clif);
            let _ = writeln!(text, "; {}", function.name);
            for (index, symbol) in translation.symbols.list().iter().enumerate() {
                let _ = writeln!(text, "; u0:{index} = {symbol}");
            }
            let _ = writeln!(text, "{clif}");
        }
        Ok(text)
    }
}
