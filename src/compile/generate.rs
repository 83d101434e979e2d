//! From a checked package to the low-level IR: builds, optimises and lowers all that the package must define.

use std::collections::VecDeque;
use std::fmt::Write;

use gantry_base::{Diagnostic, Map, Set, Symbol, limit};
use gantry_check::CheckedPackage;
use gantry_lir::Module;
use gantry_lower::Lowerer;
use gantry_opt::{Host, Optimizer, Summary};
use gantry_patch::Patched;
use gantry_plan::{METHOD_BY_INDEX, METHOD_BY_NAME, MetaBuilder};
use gantry_ssa::{DebugLevel, FuncKind, FuncRef, Function, GlobalDef, Intrinsic, Piece};
use gantry_ssagen::{Built, Embed, PackageInit};
use gantry_types::{CheckedFunc, Func, Package, Var};

use crate::import::Imports;
use crate::{Goal, Input, Stage};

/// Tracebacks and `recover` pass over these, as they do over the wrappers that the compiler makes.
const WRAPPERS: &[&str] = &[
    "runtime.deferRun",
    "reflect.call",
    "reflect.callInArea",
    "reflect.callMethod",
    "reflect.callReflect",
    "reflect.enterInArea",
    "reflect.enterMadeFunc",
];

/// What an instance of a function costs apart from its name, in the units of [`limit::spend`].
const INSTANCE_COST: u64 = 256;

pub struct Generated {
    pub module: Module,
    pub meta: Option<MetaBuilder>,
    pub summaries: Vec<(FuncRef, &'static Summary)>,
    /// The functions of other packages whose summaries were asked for, each with its package.
    pub consulted: Vec<(Symbol, FuncRef)>,
    /// The optimised SSA, if it was asked for.
    pub listing: String,
}

pub fn generate(
    input: &Input<'_>,
    imports: &Imports,
    checked: &CheckedPackage<'_>,
    patched: &Patched,
) -> Result<Generated, Vec<Diagnostic>> {
    let package = checked.declarations.package;
    let builder = Builder {
        imports,
        package,
        bodies: checked.bodies.iter().map(|body| (body.checked.func, &body.checked)).collect(),
        consulted: Vec::new(),
        globals: Vec::new(),
        debug: input.debug,
    };
    let mut types = gantry_dwarf::Types::new(package);
    let mut optimizer = Optimizer::new(builder, input.inline && input.debug != DebugLevel::Unoptimized);
    let mut lowerer = if input.meta { Lowerer::with_meta(input.path) } else { Lowerer::new(input.path) };

    let (mut initialization, mut initializers) = build_initialization(input, checked, patched)?;
    optimizer.add(initialization.functions);
    optimizer.fold_initializer(FuncRef::new(FuncKind::Init(package)), &mut initialization.globals);
    optimizer.host.globals.append(&mut initialization.globals);
    let local_types = checked.bodies.iter().flat_map(|body| &body.local_types);
    for declared in checked.declarations.types.iter().chain(local_types) {
        if declared.type_params().is_empty() && declared.outer_params().is_empty() && !declared.is_alias() {
            limit::at(|| declared.position(), || lowerer.declared_type(declared.ty()));
        }
    }

    let declared = checked.declarations.functions.iter().map(|function| function.func);
    let declared = declared.filter(|func| !func.is_generic() && func.name() != "_");
    let mut queue: VecDeque<FuncRef> =
        initializers.iter().copied().chain(declared.map(|func| FuncRef::declared(func, &[]))).collect();
    let (mut seen, mut finished_initializers) = (Set::default(), 0);
    let (mut functions, mut summaries, mut listing) = (Vec::new(), Vec::new(), String::new());
    let verify = std::env::var_os("GANTRY_VERIFY").is_some();
    loop {
        for global in std::mem::take(&mut optimizer.host.globals) {
            lowerer.global(&global);
            let funcs = global.contents.iter().filter_map(|(_, piece)| match piece {
                Piece::Func(func) => Some(*func),
                _ => None,
            });
            queue.extend(funcs.filter(is_literal));
        }
        queue.extend(lowerer.take_needed());
        let Some(func) = queue.pop_front() else { break };
        let Some((function, summary)) = seen.insert(func).then(|| optimizer.take(func)).flatten() else { continue };
        if matches!(input.goal, Goal::Listing(_, Stage::Ssa)) {
            writeln!(listing, "{function}").expect("a string takes any text");
        }
        if let Some(Err(fault)) = verify.then(|| function.verify()) {
            panic!("{func:?} is not valid SSA: {fault}\n{function}");
        }
        if initializers.get(finished_initializers) == Some(&func) {
            if gantry_opt::does_nothing(&function) {
                initializers.remove(finished_initializers);
                continue;
            }
            finished_initializers += 1;
        }
        queue.extend(gantry_opt::referenced_functions(&function).filter(is_literal));
        function.debug.variables.iter().for_each(|variable| types.add_local(variable.ty));
        functions.push(lowerer.function(&function));
        if !func.is_shared() {
            summaries.push((func, summary));
        }
    }
    lowerer.init_task(&initializers);
    if input.debug != DebugLevel::Lines {
        let vars = checked.declarations.vars.iter().map(|declared| declared.var).filter(|var| var.name() != "_");
        vars.for_each(|var| types.add_global(var.link_symbol(), var.ty()));
    }
    let (mut module, meta) = lowerer.finish(functions);
    module.data.extend(types.finish());
    Ok(Generated { module, meta, summaries, consulted: optimizer.host.consulted, listing })
}

/// A literal is emitted only if something still refers to it after inlining.
fn is_literal(func: &FuncRef) -> bool {
    matches!(func.kind(), FuncKind::Literal { .. })
}

fn build_initialization(
    input: &Input<'_>,
    checked: &CheckedPackage<'_>,
    patched: &Patched,
) -> Result<(Built, Vec<FuncRef>), Vec<Diagnostic>> {
    let declarations = &checked.declarations;
    let is_defined = |var: &Var| !patched.undefined_vars.contains(&var.name());
    let vars = declarations.vars.iter().map(|declared| declared.var);
    let vars: Vec<Var> = vars.filter(|var| var.name() != "_" && is_defined(var)).collect();
    let initializers: Vec<_> =
        checked.initializers.iter().filter(|init| init.vars.iter().any(is_defined)).cloned().collect();
    let init_funcs = declarations.functions.iter().filter(|function| function.decl.name.name == "init");
    let init_funcs: Vec<Func> =
        init_funcs.map(|function| function.func).filter(|func| func.receiver().is_none()).collect();

    let mut embeds = Vec::new();
    for declared in &declarations.vars {
        let pragmas = declared.spec.pragmas.iter().filter(|pragma| pragma.name == "go:embed");
        let Some(first) = pragmas.clone().next() else { continue };
        let patterns = pragmas.flat_map(|pragma| pragma.embed_patterns().unwrap_or_default());
        let sources = patterns.filter_map(|pattern| input.sources.embeds.get(&pattern)).flatten();
        let mut files: Vec<_> = sources.map(|source| (source.name.as_str(), &*source.bytes)).collect();
        files.sort_unstable_by_key(|file| file.0);
        files.dedup_by_key(|file| file.0);
        if files.len() > 1 && declared.var.ty().as_struct().is_none() {
            let message = format!("invalid go:embed: multiple files for type {}", declared.var.ty());
            return Err(vec![declared.source.diagnostic(first.pos, message)]);
        }
        embeds.push(Embed { var: declared.var, files });
    }
    Ok(gantry_ssagen::build_package_init(
        &PackageInit {
            package: declarations.package,
            vars: &vars,
            initializers: &initializers,
            embeds: &embeds,
            init_funcs: &init_funcs,
        },
        input.debug,
    ))
}

struct Builder<'a> {
    imports: &'a Imports,
    package: Package,
    bodies: Map<Func, &'a CheckedFunc<'a>>,
    consulted: Vec<(Symbol, FuncRef)>,
    /// Built, and not yet lowered.
    globals: Vec<GlobalDef>,
    debug: DebugLevel,
}

impl Host for Builder<'_> {
    fn build(&mut self, func: FuncRef) -> Vec<Function> {
        let body = match func.kind() {
            FuncKind::Init(_) | FuncKind::Literal { .. } => return Vec::new(),
            FuncKind::Method { .. } | FuncKind::Bound { .. } => None,
            FuncKind::Declared { func: declared, args } => match self.bodies.get(&declared) {
                None if args.is_empty() => return Vec::new(),
                _ if is_own_intrinsic(func) => None,
                _ if !declared.has_body() => return Vec::new(),
                Some(body) => Some(*body),
                None => Some(gantry_check::generic_body(declared)),
            },
        };
        if let FuncKind::Declared { args: args @ [_, ..], .. } = func.kind() {
            limit::spend(INSTANCE_COST + args.iter().map(|arg| u64::from(arg.spelled_parts())).sum::<u64>());
        }
        let Built { mut functions, mut globals } = gantry_ssagen::build(func, body, self.debug);
        self.globals.append(&mut globals);
        functions[0].frames[0].wrapper |= WRAPPERS.contains(&func.symbol().as_str());
        functions[0].attributes.no_inline |=
            [METHOD_BY_INDEX, METHOD_BY_NAME].as_flattened().contains(&&*func.symbol());
        functions
    }

    fn imported(&mut self, func: FuncRef) -> Option<&'static Summary> {
        let package = match func.outermost().kind() {
            FuncKind::Declared { func, .. } => func.package(),
            FuncKind::Init(package) => package,
            _ => return None,
        };
        if package == self.package {
            return None;
        }
        self.consulted.push((package.path(), func));
        self.imports.find(package.path())?.summary(func)
    }
}

/// A declaration that only links to an intrinsic of another package defines nothing.
fn is_own_intrinsic(func: FuncRef) -> bool {
    Intrinsic::lookup(&func.symbol()).is_some()
        && (func.symbol() == func.source_name() || func.func().is_some_and(Func::has_body))
}
