//! Builds and optimises the functions that a package declares, which gives all that its importers wait for.

use gantry_base::{Diagnostic, Digest, Map, Set, blame, limit};
use gantry_check::{CheckedPackage, Mentions};
use gantry_contract::symbol::{METHOD_BY_INDEX, METHOD_BY_NAME, WRAPPERS};
use gantry_opt::{Host, Optimizer, Pass, Summary, SummaryTable};
use gantry_patch::Patched;
use gantry_ssa::{FuncKind, FuncRef, Function, GlobalDef, Intrinsic, Piece};
use gantry_ssagen::{Built, Embed, Initialization, Label, PackageInit, Settings};
use gantry_types::{Func, Package, Type, Var};

use crate::anchors::Anchors;
use crate::calls::Calls;
use crate::digests::{Digests, SummaryDigests};
use crate::front::Checked;
use crate::import::Imports;
use crate::records::Qualified;
use crate::reuse::Reuse;
use crate::{Input, Listing, Stage, decisions};

/// What an instance of a function costs apart from its name, in the units of [`limit::spend`].
const INSTANCE_COST: u64 = 256;

/// A function with the literals that it still refers to, and their data.
pub struct Unit {
    pub func: FuncRef,
    pub functions: Vec<(Function, &'static Summary)>,
    /// One for each function that callers see, except in the standard library and for shared functions.
    pub summary_digests: Vec<SummaryDigests>,
    pub globals: Vec<GlobalDef>,
}

impl Unit {
    /// They come to the literals of a declared function only by inlining it.
    fn seen_by_callers(&self) -> &[(Function, &'static Summary)] {
        let is_opaque =
            |(function, summary): &(Function, &Summary)| function.id.func().is_some() && !summary.is_inlinable();
        if self.functions.first().is_some_and(is_opaque) { &self.functions[..1] } else { &self.functions }
    }

    /// To a debugger, each once.
    pub fn shown_types(&self) -> Vec<Type> {
        let (of_code, mut seen) =
            (self.functions.iter().flat_map(|(function, _)| function.shown_types()), Set::default());
        of_code.chain(self.globals.iter().flat_map(GlobalDef::shown_types)).filter(|&ty| seen.insert(ty)).collect()
    }

    /// Of what the code of its callers can rest on.
    pub fn interface(&self) -> Digest {
        Digest::quick(Vec::from_iter(self.summary_digests.iter().map(|digests| digests.near.0)).as_flattened())
    }
}

pub struct Optimized<'a> {
    optimizer: Optimizer<Builder<'a>>,
    digests: Option<&'a Digests<'a>>,
    /// Those that are not yet lowered.
    pub units: Vec<Unit>,
    finished: Set<FuncRef>,
    interfaces: Map<FuncRef, Digest>,
    /// What initialises the package, in order.
    pub initializers: Vec<FuncRef>,
}

type Context<'a> = (&'a Imports, &'a Anchors, Option<&'a Digests<'a>>);

impl<'a> Optimized<'a> {
    fn empty(
        input: &Input,
        checked: &'a Checked<'a>,
        (imports, anchors, digests): Context<'a>,
        has_records: bool,
    ) -> Self {
        let declarations = &checked.package.declarations;
        let builder = Builder {
            imports,
            anchors,
            checked,
            package: declarations.package,
            indices: declarations.functions.iter().map(|function| function.func).zip(0..).collect(),
            settings: input.ssa_settings(),
            labels: Vec::new(),
            analysed: Map::default(),
            kept: Set::default(),
            kept_summaries: None,
            consulted: Vec::new(),
            calls: has_records.then(|| Calls::new(declarations.package)),
            globals: Map::default(),
            shared_globals: Vec::new(),
            listing: input.goal.listing(),
            observed: String::new(),
        };
        let optimizer = Optimizer::new(builder, input.inlines());
        let (units, finished, interfaces, initializers) = Default::default();
        Optimized { optimizer, digests, units, finished, interfaces, initializers }
    }

    /// Has a unit for each function of partial declarations, in their order.
    pub fn amending(
        input: &Input,
        checked: &'a Checked<'a>,
        context: Context<'a>,
        others: Option<&'static SummaryTable>,
    ) -> Self {
        let mut this = Optimized::empty(input, checked, context, true);
        this.optimizer.host.kept_summaries = others;
        this.optimize_others(&checked.package);
        this
    }

    pub fn new(
        input: &Input,
        checked: &'a Checked<'a>,
        patched: &Patched,
        context: Context<'a>,
        reuse: Option<&mut Reuse>,
    ) -> Result<Optimized<'a>, Vec<Diagnostic>> {
        let declarations = &checked.package.declarations;
        let mut this = Optimized::empty(input, checked, context, reuse.is_some());
        let Initialization { built: Built { mut functions, mut globals, labels }, order: initializers, copyable } =
            build_initialization(input, &checked.package, patched)?;
        if let Some(reuse) = reuse {
            reuse.decide(checked, &mut this);
        }

        let init = FuncRef::new(FuncKind::Init(declarations.package));
        functions.iter_mut().for_each(|function| context.1.apply_to_initializer(function));
        this.optimizer.add(functions);
        this.optimizer.host.labels.extend(labels);
        let is_static_for_gc = this.optimizer.fold_initializer(init, &mut globals, &copyable);
        this.optimizer.host.globals.insert(init, globals);
        let mut with_effects = Set::default();
        for func in [init].into_iter().chain(initializers.iter().copied().filter(|&func| func != init)) {
            let unit = this.optimize(func);
            // A package that gc gives something to do waits for its turn, and so do its importers.
            let is_idle =
                |function: &Function| gantry_opt::does_nothing(function) && (func != init || is_static_for_gc);
            match unit.functions.first().filter(|(function, _)| function.id == func) {
                Some((function, _)) if is_idle(function) => this.drop_latest_function(),
                Some(_) => with_effects.extend([func]),
                None => {}
            }
        }
        // They run in the order given, in which maps come before the variables that may read them.
        this.initializers.extend(initializers.into_iter().filter(|func| with_effects.contains(func)));
        this.optimize_others(&checked.package);
        Ok(this)
    }

    fn optimize_others(&mut self, checked: &CheckedPackage) {
        for func in checked.declarations.functions.iter().map(|function| function.func) {
            if !func.is_generic() && func.name() != "_" && !self.optimizer.host.kept.contains(&func) {
                let func = FuncRef::declared(func, &[]);
                if !self.finished.contains(&func) {
                    self.optimize(func);
                }
            }
        }
    }

    /// Adds the unit of a function that is not shared.
    pub fn optimize(&mut self, func: FuncRef) -> &Unit {
        self.finished.insert(func);
        let mut functions = Vec::from_iter(self.optimizer.take(func));
        let globals = self.optimizer.host.globals.remove(&func).unwrap_or_default();
        let (mut pending, mut done): (Vec<FuncRef>, _) = (globals.iter().flat_map(literals_in_data).collect(), 0);
        while done < functions.len() || !pending.is_empty() {
            pending.extend(functions[done..].iter().flat_map(|(function, _)| literals_in(function)));
            done = functions.len();
            let own = pending.drain(..).filter(|literal| literal.outermost() == func.outermost());
            functions.extend(own.filter_map(|literal| self.optimizer.take(literal)));
        }
        let digest = |(_, summary): &(Function, &Summary)| Some(self.digests?.of_summary(summary));
        let mut unit = Unit { func, functions, summary_digests: Vec::new(), globals };
        unit.summary_digests = unit.seen_by_callers().iter().filter_map(digest).collect();
        self.units.push_mut(unit)
    }

    /// The summaries of the units, each with its digests.
    pub fn summaries(&self) -> impl Iterator<Item = (FuncRef, &'static Summary, SummaryDigests)> {
        self.units.iter().flat_map(|unit| {
            let digests = unit.summary_digests.iter().copied().chain(std::iter::repeat(SummaryDigests::default()));
            unit.seen_by_callers()
                .iter()
                .zip(digests)
                .map(|((function, summary), digest)| (function.id, *summary, digest))
        })
    }

    fn drop_latest_function(&mut self) {
        let unit = self.units.last_mut().expect("a unit was just added");
        unit.functions.remove(0);
        unit.summary_digests.drain(..unit.summary_digests.len().min(1));
    }

    /// The unit of an instance, a wrapper or a literal, the first time that it is asked for and if it has a body here.
    pub fn take(&mut self, func: FuncRef) -> Option<Unit> {
        let functions = vec![self.optimizer.take(func)?];
        Some(Unit { func, functions, summary_digests: Vec::new(), globals: Vec::new() })
    }

    /// The data of the instances that were built since it was last taken.
    pub fn shared_globals(&self) -> &[GlobalDef] {
        &self.optimizer.host.shared_globals
    }

    pub fn take_shared_globals(&mut self) -> Vec<GlobalDef> {
        std::mem::take(&mut self.optimizer.host.shared_globals)
    }

    /// What `-gcflags=-m` says of the functions that have been built.
    pub fn decisions(&self) -> Vec<Diagnostic> {
        let Builder { labels, analysed, package, .. } = &self.optimizer.host;
        decisions::explain(*package, labels, &|func| Some((analysed.get(&func)?, self.optimizer.summary(func)?)))
    }

    /// The functions that the listing shows after a pass.
    pub fn take_observed(&mut self) -> String {
        std::mem::take(&mut self.optimizer.host.observed)
    }

    pub fn keep_summaries_of(&mut self, table: &'static SummaryTable) {
        self.optimizer.host.kept_summaries = Some(table);
    }

    /// From now on the function is not built, and has its earlier summary.
    pub fn keep(&mut self, func: Func) {
        self.optimizer.host.kept.insert(func);
    }

    /// Whether it has been built for a caller, and has no unit yet.
    pub fn is_built(&self, func: Func) -> bool {
        self.optimizer.host.globals.contains_key(&FuncRef::declared(func, &[]))
    }

    pub fn mentions(&self, func: FuncRef) -> Mentions {
        let Builder { checked, indices, .. } = &self.optimizer.host;
        let index = func.func().filter(|_| !func.is_shared()).and_then(|func| indices.get(&func));
        index.map(|&index| checked.package.declarations.mentions(&checked.package.bodies[index])).unwrap_or_default()
    }

    pub fn calls(&self) -> &Calls {
        self.optimizer.host.calls.as_ref().expect("an artifact with records has its calls noted")
    }

    /// The near digest of the summary of an instance or a wrapper, which is built for that.
    pub fn interface_of(&mut self, shared: FuncRef) -> Digest {
        let Optimized { optimizer, digests, interfaces, .. } = self;
        *interfaces.entry(shared).or_insert_with(|| {
            let summary = optimizer.summarize(shared).zip(*digests);
            summary.map(|(summary, digests)| digests.of_summary(summary).near).unwrap_or_default()
        })
    }

    /// The functions of other packages whose summaries were asked for.
    pub fn consulted(&self) -> &[Qualified] {
        &self.optimizer.host.consulted
    }
}

pub fn blame_on<T>(func: FuncRef, work: impl FnOnce() -> T) -> T {
    blame::within(func.symbol(), func.outermost().func().map(Func::position).unwrap_or_default(), work)
}

/// A literal is emitted only if something still refers to it after inlining.
fn is_literal(func: &FuncRef) -> bool {
    matches!(func.kind(), FuncKind::Literal { .. })
}

pub fn literals_in(function: &Function) -> impl Iterator<Item = FuncRef> {
    gantry_opt::referenced_functions(function).filter(is_literal)
}

pub fn literals_in_data(global: &GlobalDef) -> impl Iterator<Item = FuncRef> {
    let funcs = global.contents.iter().filter_map(|(_, piece)| match piece {
        Piece::Func(func) => Some(*func),
        _ => None,
    });
    funcs.filter(is_literal)
}

fn build_initialization(
    input: &Input<'_>,
    checked: &CheckedPackage<'_>,
    patched: &Patched,
) -> Result<Initialization, Vec<Diagnostic>> {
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
        input.ssa_settings(),
    ))
}

struct Builder<'a> {
    imports: &'a Imports,
    anchors: &'a Anchors,
    checked: &'a Checked<'a>,
    package: Package,
    /// Of each function among the declarations.
    indices: Map<Func, usize>,
    settings: Settings,
    labels: Vec<Label>,
    /// Each function after escape analysis, if there are to be labels.
    analysed: Map<FuncRef, Function>,
    kept: Set<Func>,
    kept_summaries: Option<&'static SummaryTable>,
    consulted: Vec<Qualified>,
    /// If the artifact is to have records.
    calls: Option<Calls>,
    /// Of each function that is built, is not shared, and has no unit yet.
    globals: Map<FuncRef, Vec<GlobalDef>>,
    shared_globals: Vec<GlobalDef>,
    listing: Option<Listing>,
    observed: String,
}

impl Host for Builder<'_> {
    fn build(&mut self, func: FuncRef) -> Vec<Function> {
        let (CheckedPackage { declarations, bodies, .. }, checked_now) =
            (&self.checked.package, std::cell::OnceCell::new());
        let body = match func.kind() {
            FuncKind::Init(_) | FuncKind::Literal { .. } => return Vec::new(),
            FuncKind::Method { .. } | FuncKind::Bound { .. } => None,
            FuncKind::Declared { func: declared, args } => match self.indices.get(&declared) {
                None if args.is_empty() => return Vec::new(),
                _ if self.kept.contains(&declared) => return Vec::new(),
                _ if is_own_intrinsic(func, self.settings.races) => None,
                _ if !declared.has_body() => return Vec::new(),
                Some(&index) if self.checked.is_assumed[index] => {
                    Some(&checked_now.get_or_init(|| declarations.check_body(&declarations.functions[index])).checked)
                }
                Some(&index) => Some(&bodies[index].checked),
                None => Some(gantry_check::generic_body(declared)),
            },
        };
        if let FuncKind::Declared { args: args @ [_, ..], .. } = func.kind() {
            limit::spend(INSTANCE_COST + args.iter().map(|arg| u64::from(arg.spelled_parts())).sum::<u64>());
        }
        let Built { mut functions, mut globals, labels } =
            blame_on(func, || gantry_ssagen::build(func, body, self.settings));
        if func.func().is_some_and(|func| func.package() == self.package) {
            self.labels.extend(labels);
        }
        match func.is_shared() {
            true => self.shared_globals.append(&mut globals),
            false => _ = self.globals.insert(func, globals),
        }
        if let Some(anchor) = body.and_then(|body| self.anchors.of(body.func, self.imports)) {
            functions.iter_mut().for_each(|function| anchor.apply(function));
        }
        functions[0].frames[0].wrapper |= WRAPPERS.contains(&func.symbol().as_str());
        functions[0].attributes.no_inline |=
            [METHOD_BY_INDEX, METHOD_BY_NAME].as_flattened().contains(&&*func.symbol());
        functions
    }

    fn imported(&mut self, func: FuncRef) -> Option<&'static Summary> {
        let outermost = func.outermost();
        let package = match outermost.kind() {
            FuncKind::Declared { func, .. } => func.package(),
            FuncKind::Init(package) => package,
            _ => return None,
        };
        if package == self.package {
            let is_kept = outermost.func().is_some_and(|it| self.kept.contains(&it) || !self.indices.contains_key(&it));
            return self.kept_summaries.filter(|_| is_kept)?.get(func);
        }
        self.consulted.push(Qualified { package: package.path(), name: func.source_name() });
        self.imports.find(package.path())?.summary(func)
    }

    fn observe(&mut self, pass: Pass, function: &Function) {
        if self.settings.labels && pass == Pass::Escape {
            self.analysed.insert(function.id, function.clone());
        }
        if self.listing.is_some_and(|listing| listing.shows(Stage::After(pass), function.id.symbol())) {
            self.observed += &format!("{function}\n");
        }
    }

    fn searches(&mut self, func: FuncRef, types: Vec<Type>) {
        if let Some(calls) = &mut self.calls {
            calls.note_search(func, types);
        }
    }

    fn depends(&mut self, caller: FuncRef, callee: FuncRef) {
        if let Some(calls) = &mut self.calls {
            calls.note(caller, callee);
        }
    }
}

/// A declaration that only links to an intrinsic of another package defines nothing.
fn is_own_intrinsic(func: FuncRef, races: bool) -> bool {
    Intrinsic::lookup(&func.symbol(), races).is_some()
        && (func.symbol() == func.source_name() || func.func().is_some_and(Func::has_body))
}
