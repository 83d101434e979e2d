//! Lowers Go SSA to the low-level IR and to static data. All of Go's run-time semantics end here: the calling
//! convention, descriptors, checks, barriers, polls and defer.

mod abi;
mod emit;
mod equality;
mod function;
mod meta;
mod statics;

pub use abi::{asm_signature, scalars_of};
use gantry_base::{Symbol, limit};
use gantry_contract::{Architecture, Release, Target};
use gantry_plan::MetaBuilder;
use gantry_ssa::{FuncRef, GlobalDef};
use gantry_types::Type;
use statics::Statics;
pub use statics::{Described, group_of, pointer_mask};

/// Lowers the functions and data of one package, and collects what they refer to.
pub struct Lowerer {
    statics: Statics,
}

impl Lowerer {
    /// Takes the package's import path, and the backend that will get the result.
    pub fn new(
        package: Symbol,
        is_standard: bool,
        target: Target,
        release: Release,
        backend: &dyn gantry_lir::Backend,
    ) -> Lowerer {
        let mut statics = Statics::new(package, target.machine(), release);
        statics.is_standard = is_standard;
        statics.optimizes = backend.link_time().is_some();
        statics.may_lack_popcount = target.architecture == Architecture::Amd64 && target.level == 0;
        statics.is_movable = target.movable;
        statics.overlays_slots = backend.overlays_slots();
        statics.shows_slots = backend.shows_slots();
        Lowerer { statics }
    }

    /// For `GOEXPERIMENT=cgocheck2`: the runtime examines each store of a pointer.
    pub fn check_stores_to_c(&mut self) {
        self.statics.checks_stores_to_c = true;
    }

    /// Also gathers the package's Meta.
    pub fn with_meta(mut self) -> Lowerer {
        self.statics.meta = Some(MetaBuilder::default());
        self
    }

    /// The result depends on `function` alone, not on what was lowered before.
    pub fn function(&mut self, function: &gantry_ssa::Function) -> gantry_lir::Function {
        if let Some(meta) = &mut self.statics.meta {
            meta::note_function(meta, function);
        }
        let lower = || {
            let lowered = function::lower(function, &mut self.statics);
            statics::limit_frame(lowered.slots.values().map(|slot| slot.size).sum());
            lowered
        };
        limit::at(|| function.frames[0].position(), lower)
    }

    /// For lowering functions on another thread. It gathers no Meta.
    pub fn fork(&self) -> Lowerer {
        Lowerer { statics: self.statics.fork() }
    }

    pub fn join(&mut self, fork: Lowerer) {
        self.statics.join(fork.statics);
    }

    pub fn global(&mut self, definition: &GlobalDef) {
        if let Some(meta) = &mut self.statics.meta {
            meta::note_global(meta, definition);
        }
        self.statics.define_global(definition);
    }

    /// Emits the descriptors of `T` and `*T` if this package owns them, unless the caller has kept them. Call it for each package-level type.
    pub fn declared_type(&mut self, ty: Type, is_kept: &mut dyn FnMut(Symbol) -> bool) {
        self.statics.define_declared_type(ty, is_kept);
    }

    /// Emits a mergeable descriptor or an itab.
    pub fn describe(&mut self, Described { ty, interface }: Described) {
        match interface {
            Some(interface) => self.statics.interface_tab(ty, interface),
            None => self.statics.descriptor(ty),
        };
    }

    /// Those that have been emitted, with their symbols.
    pub fn described(&self) -> Vec<(Symbol, Described)> {
        self.statics.described()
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
    pub fn finish(self, functions: Vec<gantry_lir::Function>) -> (gantry_lir::Module, Option<MetaBuilder>) {
        let (module, mut meta) = self.statics.into_module(functions);
        meta.iter_mut().for_each(|meta| meta::define(meta, &module));
        (module, meta)
    }
}
