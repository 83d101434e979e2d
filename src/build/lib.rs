//! Compiles the packages of a graph in parallel, through the cache, and links programs.

mod artifact;
mod backends;
mod cgo;
mod code;
mod link;
mod manifest;
mod package;
mod progress;
mod rebuild;
mod release;
mod sharing;

use std::sync::{Arc, OnceLock};

use artifact::{Announcement, Compiled, Part, Parts};
use backends::Backends;
use cgo::CSide;
pub use cgo::Cgo;
use gantry_base::{Diagnostic, Digest, Map, NeedsGo, parallel};
use gantry_cache::Cache;
pub use gantry_cgo::{LinkOptions, Product};
pub use gantry_compile::{Listing, Pass, Remarks, Stage};
pub use gantry_link::sizes::Sizes;
use gantry_load::{Context, Graph, PackageId};
pub use link::Program;
use manifest::Manifest;
use progress::Progress;
pub use release::{Level, Lto, Optimized, Question, ReleaseOptions, Settings};
pub use sharing::{Loan, Sharing};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// No code is generated.
    Check,
    #[default]
    Debug,
    /// LLVM may compile any package, and lld links.
    Release,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub mode: Mode,
    /// `-emit`: what to show of the root packages.
    pub emit: Option<Listing>,
    pub trimpath: bool,
    /// Under `-trimpath`, `-a` and `install`: the bytes of an output may depend only on the source, not on earlier builds.
    pub reproducible: bool,
    /// The packages under `-gcflags=-l`.
    pub without_inlining: gantry_base::Set<PackageId>,
    /// The packages under `-gcflags=-N`.
    pub unoptimized: gantry_base::Set<PackageId>,
    /// The packages under `-gcflags=-m`.
    pub explained: gantry_base::Set<PackageId>,
    /// The packages under `-gcflags=-d=checkptr=0`.
    pub with_trusted_pointers: gantry_base::Set<PackageId>,
    /// The packages whose findings are wanted. Those that can be edited are vetted in any case.
    pub vetted: gantry_base::Set<PackageId>,
    /// `-race`.
    pub races: bool,
    /// Whether code is compiled for the fuzzer.
    pub fuzzes: bool,
    /// The value of `-trimpath` in a package's `-gcflags`.
    pub go_rewrites: Map<PackageId, String>,
    /// The same in its `-asmflags`.
    pub assembly_rewrites: Map<PackageId, String>,
    /// Is there if a package uses cgo.
    pub cgo: Option<Arc<Cgo>>,
    /// By program.
    pub host_links: Map<PackageId, LinkOptions>,
    /// What the system's linker makes of a movable program with C.
    pub product: Product,
    /// `-a`.
    pub force: bool,
    /// Has a meaning only in [`Mode::Release`].
    pub release: ReleaseOptions,
    /// The program that runs ThinLTO's jobs.
    pub distributor: Option<std::path::PathBuf>,
    /// The packages that `-bisect` gives to the other backend.
    pub bisected: gantry_base::Set<PackageId>,
}

impl Options {
    /// Whether a listing takes the place of the executable.
    pub fn only_prints(&self) -> bool {
        self.emit.is_some() || self.release.question.is_some()
    }
}

enum Outcome {
    Compiled(Box<Compiled>),
    Failed(Vec<Diagnostic>),
    /// Something that it imports has failed.
    Skipped,
}

pub struct Build<'a> {
    graph: &'a Graph,
    context: &'a Context,
    cache: &'a Cache,
    options: &'a Options,
    backends: Backends,
    manifest: Manifest,
    progress: Progress,
    /// The packages of the build, dependencies first.
    order: Vec<PackageId>,
    by_prefix: Map<&'static str, Vec<PackageId>>,
    /// By package.
    outcomes: Vec<OnceLock<Outcome>>,
    announcements: Vec<OnceLock<Announcement>>,
    reasons_for_go: Vec<OnceLock<NeedsGo>>,
    c_side: CSide,
}

impl<'a> Build<'a> {
    /// Compiles the roots, which have no errors of loading, and what they need. A failure stops only its importers.
    pub fn run(
        graph: &'a Graph,
        context: &'a Context,
        cache: &'a Cache,
        options: &'a Options,
        roots: &[PackageId],
    ) -> Self {
        let outcomes = (0..graph.bound()).map(|_| OnceLock::new()).collect();
        let announcements = (0..graph.bound()).map(|_| OnceLock::new()).collect();
        let reasons_for_go = (0..graph.bound()).map(|_| OnceLock::new()).collect();
        let order = graph.closure(roots, options.mode != Mode::Check && options.emit.is_none());
        let mut by_prefix: Map<&str, Vec<PackageId>> = Map::default();
        order.iter().for_each(|&id| by_prefix.entry(graph[id].symbol_prefix().as_str()).or_default().push(id));
        let names: Vec<_> =
            roots.iter().map(|&id| (graph[id].path.as_str(), graph[id].directory.as_os_str())).collect();
        let manifest = Manifest::load(
            cache,
            Digest::of(&(
                "manifest",
                gantry_cache::compiler_identity(),
                options.mode,
                (options.races, context.target.movable, context.target.architecture),
                options.fuzzes,
                names,
            )),
        );
        let progress = Progress::new(order.len());
        let mut build = Build {
            graph,
            context,
            cache,
            options,
            backends: Backends::new(context.target),
            manifest,
            progress,
            order,
            by_prefix,
            outcomes,
            announcements,
            reasons_for_go,
            c_side: CSide::default(),
        };
        build.c_side = std::thread::scope(|scope| {
            let build = &build;
            let cgo = options.cgo.as_deref().filter(|_| options.emit.is_none());
            let c_side = cgo.map(|cgo| scope.spawn(move || build.build_c_side(cgo, roots)));
            build.compile_all(roots);
            c_side.map(|thread| thread.join().expect("a panic ends the process")).unwrap_or_default()
        });
        build.progress.finish();
        build.save_manifest();
        build
    }

    fn compile_all(&self, roots: &[PackageId]) {
        parallel::run_tasks(&self.tasks(), |index, free_importers| {
            let id = self.order[index];
            let emit = if roots.contains(&id) { self.options.emit } else { None };
            let outcome = self.package(id, emit, free_importers);
            self.outcomes[id.index()].get_or_init(|| outcome);
            self.announce(id);
            self.progress.advance();
        });
    }

    /// One for each package in the order.
    fn tasks(&self) -> Vec<parallel::Task> {
        let mut indices = vec![0; self.graph.bound()];
        self.order.iter().enumerate().for_each(|(index, id)| indices[id.index()] = index);
        let task = |&id: &PackageId| parallel::Task {
            needs: self.graph[id].imports.iter().map(|import| indices[import.package.index()]).collect(),
            cost: self.graph[id].go_files.len() + 1,
        };
        self.order.iter().map(task).collect()
    }

    fn save_manifest(&self) {
        let record = |&id: &PackageId| (self.identity_of(id), self.compiled(id).map(Compiled::record));
        self.manifest.save(self.cache, &self.order.iter().map(record).collect::<Vec<_>>());
    }

    /// The packages that keep the roots from being built, with their errors.
    pub fn failures(&self, roots: &[PackageId]) -> Vec<(PackageId, &[Diagnostic])> {
        let errors = |id: PackageId| match self.outcomes[id.index()].get()? {
            Outcome::Failed(errors) => Some((id, errors.as_slice())),
            _ => self.c_side.failures.get(&id).map(|errors| (id, errors.as_slice())),
        };
        self.graph.closure(roots, true).into_iter().filter_map(errors).collect()
    }

    /// Fails a package because only gc can compile it rightly. `why` continues the sentence "package `path`...".
    pub fn leave_to_go(&self, id: PackageId, why: String) -> Vec<Diagnostic> {
        let reason =
            self.reasons_for_go[id.index()].get_or_init(|| NeedsGo::Package { path: self.graph[id].path, why });
        rebuild::unplaced(reason.to_string())
    }

    /// If there is a reason, the command is handed over and the [`Build::failures`] do not count.
    pub fn needs_go(&self) -> Option<&NeedsGo> {
        self.order.iter().find_map(|id| self.reasons_for_go[id.index()].get())
    }

    /// The compiled forms of a package that has no [`Build::failures`], each with a name.
    pub fn archive_members(&self, id: PackageId) -> Result<[(&'static str, &'static [u8]); 4], String> {
        // What an amendment replaces is no longer in the source.
        let whole = |parts: Parts| match parts.label.amended {
            Some(_) => self.compile_again(id, Digest::of(&("whole", parts.label.code))),
            None => Ok(parts),
        };
        let parts = self.parts(id).and_then(whole).map_err(|errors| errors[0].to_string())?;
        Ok([
            ("declarations", parts.get(Part::Declarations)),
            ("object", parts.get(Part::Object)),
            ("bitcode", parts.get(Part::Bitcode)),
            ("slices", parts.get(Part::Slices)),
        ])
    }

    /// Nothing, if the package is not compiled.
    pub fn remarks(&self, id: PackageId) -> Remarks {
        let parts = self.compiled(id).and_then(|_| self.parts(id).ok());
        parts.and_then(|parts| postcard::from_bytes(parts.get(Part::Remarks)).ok()).unwrap_or_default()
    }

    /// What vet has found in the package.
    pub fn findings(&self, id: PackageId) -> Vec<Diagnostic> {
        let has_findings = self.compiled(id).is_some_and(|compiled| compiled.label().has_findings);
        if has_findings { self.remarks(id).findings } else { Vec::new() }
    }

    /// What `-emit` asked for.
    pub fn listing(&self, root: PackageId) -> &[u8] {
        self.compiled(root).map_or(&[], |compiled| &compiled.listing)
    }

    /// Changes whenever the executable of `program` would.
    pub fn identity(&self, program: &Program) -> Digest {
        let packages = self.graph.closure(&[program.main], true);
        let compiled = packages.iter().filter_map(|&id| self.compiled(id));
        let keys: Vec<_> = compiled.map(|compiled| (compiled.label().code, compiled.record.lines)).collect();
        let strings: Vec<_> = program.strings.iter().map(|(name, value)| (name.as_str(), value)).collect();
        let order: Vec<&str> =
            self.initialisation_order(&packages).into_iter().map(|id| self.graph[id].path.as_str()).collect();
        let settings =
            (self.options.mode, self.context.target, &self.options.release, program.strip_symbols, program.strip_dwarf);
        let host = self.c_side.identity(program.main);
        Digest::of(&(gantry_cache::compiler_identity(), settings, keys, order, strings, host))
    }

    fn compiled(&self, id: PackageId) -> Option<&Compiled> {
        match self.outcomes[id.index()].get()? {
            Outcome::Compiled(compiled) => Some(compiled),
            _ => None,
        }
    }
}
