//! From optimised functions to code: lowers them, and the instances and wrappers that they turn out to need.

use std::fmt::Write;
use std::sync::Mutex;

use gantry_base::parallel::parallel_map_large;
use gantry_base::{Set, limit};
use gantry_check::CheckedPackage;
use gantry_contract::instrumentation::counts_edges;
use gantry_lir::{Backend, Code, Module};
use gantry_lower::Lowerer;
use gantry_object::Atom;
use gantry_plan::MetaBuilder;
use gantry_ssa::{DebugLevel, Function, GlobalDef};

use crate::earlier::Needs;
use crate::optimize::{Optimized, Unit, blame_on, literals_in, literals_in_data};
use crate::reuse::Reuse;
use crate::{Goal, Input, Listing, Stage};

/// So many functions are worth a thread.
const FUNCTIONS_IN_JOB: usize = 96;

pub struct Generated {
    pub code: Code,
    pub meta: Option<MetaBuilder>,
    /// What the goal asks to see.
    pub listing: Vec<u8>,
    /// For the fuzzer's dictionary.
    pub words: Vec<u8>,
}

struct Generator<'a> {
    input: &'a Input<'a>,
    backend: &'a dyn Backend,
    lowerer: Lowerer,
    types: gantry_dwarf::Types,
    verify: bool,
    /// With the literals that something refers to.
    needs: Needs,
    /// Not yet lowered, and for a backend that takes one at a time.
    waiting: Vec<Function>,
    /// Lowered, and waiting for a backend that wants the whole module.
    functions: Vec<gantry_lir::Function>,
    atoms: Vec<Atom>,
    listing: String,
    words: Vec<u8>,
}

pub fn generate(
    input: &Input<'_>,
    backend: &dyn Backend,
    checked: &CheckedPackage<'_>,
    optimized: &mut Optimized,
    mut reuse: Option<&mut Reuse>,
) -> Generated {
    let declarations = &checked.declarations;
    let mut lowerer = Lowerer::new(input.path, input.standard, input.target, input.release, backend);
    if input.experiments.is_on("cgocheck2", input.release) && !gantry_contract::package::is_of_runtime(&input.path) {
        lowerer.check_stores_to_c();
    }
    let mut generator = Generator {
        input,
        backend,
        lowerer: if input.meta { lowerer.with_meta() } else { lowerer },
        types: gantry_dwarf::Types::new(declarations.package, compilation(input, declarations.is_partial)),
        verify: gantry_lir::is_verifying(),
        needs: Needs::default(),
        waiting: Vec::new(),
        functions: Vec::new(),
        atoms: Vec::new(),
        listing: String::new(),
        words: Vec::new(),
    };
    let (mut units, mut seen) = (std::mem::take(&mut optimized.units).into_iter(), Set::default());
    if let Some(reuse) = &mut reuse {
        let built = units.as_slice().iter().flat_map(|unit| &unit.globals).chain(optimized.shared_globals());
        reuse.carry_kept(built, &mut generator.needs);
    }
    let local_types = checked.bodies.iter().flat_map(|body| &body.local_types);
    for declared in declarations.types.iter().chain(local_types) {
        if declared.type_params().is_empty() && declared.outer_params().is_empty() && !declared.is_alias() {
            let mut keeper = reuse.as_deref_mut().filter(|_| declared.local_scope().is_none());
            let is_kept = &mut |name| keeper.as_mut().is_some_and(|it| it.carry_descriptor(name, &mut generator.needs));
            limit::at(|| declared.position(), || generator.lowerer.declared_type(declared.ty(), is_kept));
            if declared.local_scope().is_none() && declared.name() != "_" {
                generator.types.add_declared(declared.ty());
            }
        }
    }
    loop {
        optimized.take_shared_globals().iter().for_each(|global| generator.global(global));
        generator.needs.descriptors.drain(..).for_each(|described| generator.lowerer.describe(described));
        generator.needs.functions.extend(generator.lowerer.take_needed());
        let unit = match units.next() {
            Some(unit) => Some(unit),
            None => {
                let Some(func) = generator.needs.functions.pop_front() else {
                    if generator.waiting.is_empty() {
                        break;
                    }
                    generator.lower_waiting();
                    continue;
                };
                let mut carry = |reuse: &mut Reuse| func.is_shared() && reuse.carry_shared(func, &mut generator.needs);
                let is_wanted = seen.insert(func) && !reuse.as_deref_mut().is_some_and(&mut carry);
                is_wanted.then(|| optimized.take(func)).flatten()
            }
        };
        let Some(unit) = unit else { continue };
        if let Some(reuse) = &mut reuse {
            reuse.record(&unit, optimized);
        }
        generator.unit(unit);
    }
    generator.lowerer.init_task(&optimized.initializers);
    if let Some(reuse) = reuse {
        reuse.record_descriptors(generator.lowerer.described());
        reuse.types_of_kept().for_each(|ty| generator.types.add_used(ty));
    }
    let vars = declarations.vars.iter().map(|declared| declared.var).filter(|var| var.name() != "_");
    vars.for_each(|var| generator.types.add_global(var.link_symbol(), var.ty()));
    generator.listing += &optimized.take_observed();
    generator.finish()
}

fn compilation(input: &Input<'_>, amends: bool) -> gantry_dwarf::Compilation {
    let is_unoptimized = input.debug == DebugLevel::Unoptimized;
    gantry_dwarf::Compilation {
        release: input.release,
        optimizes: !is_unoptimized || gantry_contract::package::is_of_runtime(&input.path),
        inlines: input.inlines(),
        has_locals: input.debug != DebugLevel::Lines,
        stands_alone: input.meta,
        amends,
        group_of: gantry_lower::group_of,
    }
}

fn run(backend: &dyn Backend, module: Module) -> Code {
    backend.generate(module).unwrap_or_else(|fault| panic!("{fault}"))
}

impl Generator<'_> {
    fn global(&mut self, global: &GlobalDef) {
        self.lowerer.global(global);
        global.shown_types().for_each(|ty| self.types.add_used(ty));
        self.needs.functions.extend(literals_in_data(global));
    }

    fn unit(&mut self, unit: Unit) {
        unit.globals.iter().for_each(|global| self.global(global));
        for (mut function, _) in unit.functions {
            blame_on(function.id, || {
                self.instrument(&mut function);
                if self.input.inlines() && self.backend.link_time().is_some() {
                    gantry_opt::unroll_recursion(&mut function);
                }
                self.function(function);
            });
        }
    }

    fn instrument(&mut self, function: &mut Function) {
        gantry_instrument::watch(function);
        // An instance is counted as the package that declares it is. Wrappers have no branches of their own.
        let owner = function.id.outermost().func().map(|func| func.package().path());
        if self.input.instrumentation.edges && owner.is_some_and(|path| counts_edges(&path)) {
            gantry_instrument::count_edges(function, &mut self.words);
        }
    }

    fn function(&mut self, function: Function) {
        if self.input.goal.listing().is_some_and(|listing| listing.shows(Stage::Ssa, function.id.symbol())) {
            writeln!(self.listing, "{function}").expect("a string takes any text");
        }
        if self.verify
            && let Err(fault) = function.verify()
        {
            panic!("the SSA is not valid: {fault}\n{function}");
        }
        self.needs.functions.extend(literals_in(&function));
        function.shown_types().for_each(|ty| self.types.add_used(ty));
        match self.input.goal {
            Goal::Code(_) if !self.input.meta => self.waiting.push(function),
            _ => self.functions.push(self.lowerer.function(&function)),
        }
    }

    fn lower_waiting(&mut self) {
        let (mut waiting, name) = (std::mem::take(&mut self.waiting).into_iter(), self.input.path);
        let jobs = std::iter::repeat_with(|| Vec::from_iter(waiting.by_ref().take(FUNCTIONS_IN_JOB)));
        let jobs = Vec::from_iter(jobs.take_while(|job| !job.is_empty()).map(Mutex::new));
        let (backend, lowerer) = (self.backend, &self.lowerer);
        let lowered = parallel_map_large(&jobs, |job| {
            let (mut fork, functions) = (lowerer.fork(), std::mem::take(&mut *job.lock().expect("no holder panics")));
            // An outline is much smaller than the function, and is made while that is still in the processor's cache.
            let mut generate =
                |it: &Function| run(backend, Module { name, functions: vec![fork.function(it)], data: Vec::new() });
            let atoms = functions.into_iter().flat_map(|function| blame_on(function.id, || generate(&function).atoms));
            (Vec::from_iter(atoms), fork)
        });
        for (mut atoms, fork) in lowered {
            self.atoms.append(&mut atoms);
            self.lowerer.join(fork);
        }
    }

    fn finish(mut self) -> Generated {
        let (mut module, meta) = self.lowerer.finish(self.functions);
        if let Some(listing @ Listing { stage: Stage::Lir | Stage::Backend, .. }) = self.input.goal.listing() {
            self.listing = print(self.backend, &module, listing);
        }
        if !self.input.meta || self.input.debug != DebugLevel::Lines {
            module.data.push(self.types.finish());
        }
        let mut code = run(self.backend, module);
        if let Some((leaves, link_time)) = self.input.sources.leaves.as_ref().zip(self.backend.link_time()) {
            for bitcode in code.slices.iter_mut().map(|slice| &mut slice.bitcode).chain([&mut code.bitcode]) {
                *bitcode = link_time.inline_leaves(bitcode, leaves).unwrap_or_else(|fault| panic!("{fault}"));
            }
        }
        self.atoms.append(&mut code.atoms);
        Generated {
            code: Code { atoms: self.atoms, ..code },
            meta,
            listing: self.listing.into_bytes(),
            words: self.words,
        }
    }
}

fn print(backend: &dyn Backend, module: &Module, listing: Listing) -> String {
    let shown = module.functions.iter().filter(|function| listing.shows(listing.stage, function.name));
    let data = if listing.function.is_some() { Vec::new() } else { module.data.clone() };
    let module = Module { name: module.name, functions: shown.cloned().collect(), data };
    match listing.stage {
        Stage::Lir => module.to_string(),
        _ => backend.print(&module).unwrap_or_else(|fault| panic!("{fault}")),
    }
}
