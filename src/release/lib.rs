//! The release link: plans the program, rewrites each module by its part of the plan, runs lld, and adds the
//! runtime's tables to what lld wrote.

mod debug;
mod distribute;
mod dwarf;
mod finish;
mod fixups;
mod frames;
mod generated;
mod lld;
mod modules;
mod native;
mod pprof;
mod provided;

use std::path::Path;
use std::time::Instant;

use gantry_base::{Digest, Symbol, parallel_map, topic};
use gantry_cache::Cache;
use gantry_contract::{Release, Target, Variable};
use gantry_link::provided::RUNTIME_VARIABLES;
use gantry_link::{Error, Form, InitTasks};
use gantry_lir::link_time::{LinkTime, Lto, Settings};
use gantry_object::{Atom, Packed};
pub use gantry_plan::Meta;
use gantry_plan::Plan;

/// The parts of a compiled package, or of a slice of one.
#[derive(Clone, Copy)]
pub struct Package<'a> {
    pub path: Symbol,
    /// Stands for the bitcode.
    pub digest: Digest,
    /// Assembly, and all of a package that Cranelift compiled.
    pub object: Packed<'a>,
    pub bitcode: &'a [u8],
    pub meta: &'a [u8],
}

/// As [`gantry_link::Program`].
pub struct Program<'a> {
    /// Dependencies first.
    pub inputs: &'a [Package<'a>],
    pub init_tasks: &'a InitTasks<Symbol>,
    pub strings: &'a [(Symbol, Vec<u8>)],
    pub form: Form<'a>,
    /// A CPU profile.
    pub profile: Option<&'a Path>,
}

impl Program<'_> {
    /// The symbols that stay although no code refers to them.
    fn kept(&self) -> impl Iterator<Item = Symbol> {
        self.init_tasks.all.iter().chain(self.form.exports()).copied()
    }
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub target: Target,
    pub release: Release,
    /// That which made the packages' bitcode.
    pub backend: &'a dyn LinkTime,
    pub settings: Settings,
    /// `-deadcode=false`.
    pub keep_methods: bool,
    pub strip_symbols: bool,
    pub strip_dwarf: bool,
    pub distributor: Option<&'a Path>,
}

/// A program with its plan.
struct Planned<'a> {
    program: &'a Program<'a>,
    metas: &'a [Meta<'a>],
    provided: &'a [Atom],
    plan: Plan<'a>,
    is_profiled: bool,
}

fn failure(message: impl std::fmt::Display) -> Error {
    Error::Io(std::io::Error::other(message.to_string()))
}

fn with_plan<T>(
    program: &Program,
    options: &Options,
    then: impl FnOnce(&Planned) -> Result<T, Error>,
) -> Result<T, Error> {
    let damaged = |package: &Package| failure(format!("the cached Meta of {} is damaged", package.path));
    let metas = parallel_map(program.inputs, |package| Meta::decode(package.meta).ok_or_else(|| damaged(package)));
    let mut metas = metas.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut provided = provided::atoms(&metas, program.strings, options.release)?;
    provided.extend(program.form.imports().map(|(name, _)| provided::stand_in(name)));
    metas.push(provided::meta(&provided));
    let named = [options.target.machine().entry]
        .into_iter()
        .chain(options.backend.implicit_callees())
        .chain(RUNTIME_VARIABLES.map(Variable::name));
    let roots: Vec<Symbol> = named.map(Symbol::new).chain(program.kept()).collect();
    let (packages, own) = metas.split_at(program.inputs.len());
    let profile = program.profile.map(pprof::read).transpose().map_err(failure)?.unwrap_or_default();
    let keep_methods = options.keep_methods;
    // Advice makes code larger, and ties each package's code to the program.
    let profile = if keep_methods || options.settings.level.is_for_size() { None } else { Some(&profile) };
    let is_profiled = profile.is_some_and(|profile| !profile.is_empty());
    let request = gantry_plan::Program { packages, provided: &own[0], roots: &roots, keep_methods, profile };
    let mut plan = gantry_plan::plan(&request).map_err(|error| match error {
        gantry_plan::Error::Undefined(symbols) => Error::Undefined(symbols),
        gantry_plan::Error::Duplicate(symbol) => Error::Duplicate(symbol),
    })?;
    for ((package, meta), part) in program.inputs.iter().zip(packages).zip(&mut plan.parts) {
        if !package.bitcode.is_empty() && !package.object.atoms().is_empty() {
            native::lend_to_atoms(part, meta, &package.object.unpack());
        }
    }
    then(&Planned { program, metas: &metas, provided: &provided, plan, is_profiled })
}

/// The plan as text, or with a symbol, the chain that keeps it alive.
pub fn describe_plan(program: &Program, options: &Options, why: Option<&str>) -> Result<String, Error> {
    with_plan(program, options, |Planned { plan, .. }| match why {
        None => Ok(plan.to_string()),
        Some(symbol) => plan.why(symbol).ok_or_else(|| failure(format!("{symbol} is not in the program"))),
    })
}

/// Writes the executable. On an error, an earlier file at `output` stays as it was.
pub fn link(program: &Program, options: &Options, cache: &Cache, output: &Path) -> Result<(), Error> {
    let linker = lld::find()?;
    let mut start = Instant::now();
    let mut done = |step: &str| topic::timing(std::mem::replace(&mut start, Instant::now()).elapsed(), step);
    with_plan(program, options, |planned| {
        done("plan");
        let modules = modules::prepare_all(planned, options, cache)?;
        let native = native::Object::of(planned, options.target.machine())?;
        done("rewrite modules");
        let lld::Linked { file, frames } = lld::run(&linker, &modules, &native.bytes, planned, options, cache)?;
        done("lld, with code generation");
        let frames =
            if options.settings.lto == Lto::Full { vec![frames::read(options.backend, &file)?] } else { frames };
        finish::write(planned, (&native, &frames::FrameMaps::new(frames)), &file, options, output)?;
        done("build the runtime's tables");
        Ok(())
    })
}
