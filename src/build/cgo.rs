//! Schedules the C side: packages are translated before any is compiled, and their C is compiled and linked meanwhile.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use gantry_base::topic::timing;
use gantry_base::{Digest, Map, Symbol, parallel};
use gantry_cache::Cache;
use gantry_cgo::{Fault, LinkOptions, Object, TRANSLATOR_PATCH, Tools, Translated, Translator, Workshop};
use gantry_contract::Variable;
use gantry_header::Tags;
use gantry_link::host::Host;
use gantry_load::{Context, Loader, PackageId, RUNTIME_CGO};
use gantry_modules::{GoEnv, Modules};
use gantry_stdmod::{File, FileSystem};

use crate::rebuild::Errors;
use crate::{Build, Options, Program};

/// The packages of a build that use cgo.
pub struct Cgo {
    tools: Tools,
    /// A package and its copies for tests share one.
    translations: Vec<Result<Translated, Fault>>,
    /// Indices into the translations.
    by_package: Map<PackageId, usize>,
}

impl std::fmt::Debug for Cgo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.by_package.fmt(f)
    }
}

/// What the C compiler and the system's linker have made.
#[derive(Default)]
pub(crate) struct CSide {
    /// By program. One whose C does not compile has none.
    hosts: Map<PackageId, Result<Host, Errors>>,
    pub failures: Map<PackageId, Errors>,
}

/// Each item waits for a process, so it needs no free core to start.
fn map_waiting<T: Sync, R: Send + Sync>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    let work = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < items.len()
        {
            results[index].get_or_init(|| map(&items[index]));
        }
    };
    std::thread::scope(|scope| {
        (1..parallel::limit().min(items.len())).for_each(|_| drop(scope.spawn(work)));
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Builds cmd/cgo from the std in use, with none of the command's own flags.
fn build_translator(context: &Context, cache: &Cache, output: &std::path::Path) -> Result<(), String> {
    let files = Arc::new(FileSystem { std: context.files.std.clone(), overlay: Default::default() });
    let tags = Tags { target: context.target, release: context.release, ..Tags::default() };
    let mut context = Context { files, tags, cgo: false, ..context.clone() };
    context.trees.source.truncate(1);
    let directory = context.files.std.directory("runtime");
    let modules = Modules::find(&context.files, &GoEnv::default(), &directory, &Default::default());
    let mut loader = Loader::new(context, modules.map_err(|cause| cause.to_string())?);
    let main = loader.translator(File::in_memory(Symbol::new("/gantry/src/cgo/remember.go"), TRANSLATOR_PATCH));
    let Loader { graph, context, .. } = &loader;
    if let Some((_, error)) = graph.errors(&[main]).first() {
        return Err(error.to_string());
    }
    let options = Options { reproducible: true, ..Options::default() };
    let build = Build::run(graph, context, cache, &options, &[main]);
    if let Some((_, errors)) = build.failures(&[main]).first() {
        return Err(errors[0].to_string());
    }
    let strings = vec![(Variable::BuildVersion.symbol(), context.files.std.go_version.clone().into_bytes())];
    output.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|cause| cause.to_string())?;
    build.link(&Program { main, strings, profile: None, strip_symbols: true, strip_dwarf: true }, output)
}

impl Cgo {
    /// Replaces the files that import "C" in these packages. A failure shows when the package is compiled.
    pub fn translate(
        loader: &mut Loader,
        packages: &[PackageId],
        env: &GoEnv,
        cache: &Cache,
        options: &Options,
    ) -> Cgo {
        let start = Instant::now();
        let (graph, context) = (&loader.graph, &loader.context);
        let (mut distinct, mut indices, mut by_package) = (Vec::new(), Map::default(), Map::default());
        for &id in packages {
            let sources: Vec<_> = graph[id].files_importing_c().map(|file| (file.path(), file.digest().ok())).collect();
            let index = *indices.entry((graph[id].path, sources)).or_insert(distinct.len());
            distinct.extend((index == distinct.len()).then_some(id));
            by_package.insert(id, index);
        }

        let std = &context.files.std;
        let identity =
            Digest::of(&("cmd/cgo", gantry_cache::compiler_identity(), std.identity, &std.go_version, context.target));
        let built: OnceLock<Result<PathBuf, String>> = OnceLock::new();
        let build = || {
            let path = cache.root().join(gantry_cache::PROGRAMS).join(identity.to_string()).join("cgo");
            if !path.is_file() {
                let outcome = parallel::on_large_stack(|| build_translator(context, cache, &path));
                outcome.map_err(|cause| format!("cannot build cmd/cgo: {cause}"))?;
            }
            Ok(path)
        };
        let translator = Translator { identity, executable: &|| built.get_or_init(build).clone() };
        let mut cgo = Cgo { tools: Tools::new(env.clone()), translations: Vec::new(), by_package };
        let workshop = cgo.workshop(cache, options);
        cgo.translations = map_waiting(&distinct, |&id| workshop.translate(&graph[id], context, &translator));

        for (&id, &index) in &cgo.by_package {
            let Ok(translated) = &cgo.translations[index] else { continue };
            let package = &mut loader.graph[id];
            let replaced: Vec<Symbol> = package.files_importing_c().map(File::path).collect();
            package.go_files.retain(|file| !replaced.contains(&file.path()));
            package.go_files.extend(&translated.go_files);
        }
        timing(start.elapsed(), format_args!("translate {} packages with cgo", distinct.len()));
        cgo
    }

    fn workshop<'a>(&'a self, cache: &'a Cache, options: &Options) -> Workshop<'a> {
        Workshop { tools: &self.tools, cache, force: options.force, trimpath: options.trimpath }
    }
}

impl Build<'_> {
    fn blame(&self, id: PackageId, fault: &Fault) -> Errors {
        match fault {
            Fault::Error(message) => crate::rebuild::unplaced(message.clone()),
            Fault::NeedsGo(why) => self.leave_to_go(id, why.clone()),
        }
    }

    pub(crate) fn check_translation(&self, id: PackageId) -> Result<(), Errors> {
        let translation = self.options.cgo.as_ref().and_then(|cgo| Some(&cgo.translations[*cgo.by_package.get(&id)?]));
        if let Some(Err(fault)) = translation { Err(self.blame(id, fault)) } else { Ok(()) }
    }

    /// Compiles the C of all packages, and links that of each program among the roots.
    pub(crate) fn build_c_side(&self, cgo: &Cgo, roots: &[PackageId]) -> CSide {
        let (start, workshop) = (Instant::now(), cgo.workshop(self.cache, self.options));
        let translated = || cgo.translations.iter().map(|translation| translation.as_ref().ok());
        let units = translated().flatten().flat_map(|package| package.units.iter().map(move |&unit| (package, unit)));
        let compiled = map_waiting(&Vec::from_iter(units), |&(package, unit)| workshop.compile(package, unit));
        let mut compiled = compiled.into_iter();
        let mut take =
            |package: &Translated| Vec::from_iter(compiled.by_ref().take(package.units.len())).into_iter().collect();
        let objects: Vec<Option<Result<Vec<Object>, Fault>>> =
            translated().map(|package| package.map(&mut take)).collect();

        let mut side = CSide::default();
        for (&id, &index) in &cgo.by_package {
            if let Some(Err(fault)) = &objects[index] {
                side.failures.insert(id, self.blame(id, fault));
            }
        }
        let link = |&main: &PackageId| {
            let indices =
                self.graph.closure(&[main], true).into_iter().filter_map(|id| cgo.by_package.get(&id).copied());
            let with_objects = |index: usize| {
                Some((cgo.translations[index].as_ref().ok()?, objects[index].as_ref()?.as_deref().ok()?))
            };
            let packages =
                indices.map(with_objects).collect::<Option<Vec<_>>>().filter(|packages| !packages.is_empty())?;
            let options: LinkOptions = self.options.host_links.get(&main).cloned().unwrap_or_default();
            let host = workshop.link(&self.graph[main].path, &packages, &options, &self.context.working_directory);
            Some((main, host.map_err(|fault| self.blame(main, &fault))))
        };
        let programs: Vec<PackageId> = roots.iter().copied().filter(|&id| self.graph[id].is_program()).collect();
        side.hosts = map_waiting(&programs, link).into_iter().flatten().collect();
        timing(start.elapsed(), "compile and link C");
        side
    }

    /// That of a program that has no [`Build::failures`].
    pub(crate) fn host(&self, main: PackageId) -> Result<Option<&Host>, String> {
        let is_linked = |id: &PackageId| self.graph.closure(&[main], true).contains(id);
        if !self.context.cgo && self.by_prefix.get(RUNTIME_CGO).is_some_and(|ids| ids.iter().any(is_linked)) {
            return Err(format!("the program imports {RUNTIME_CGO}, and cgo is off"));
        }
        self.c_side.hosts.get(&main).map(|host| host.as_ref().map_err(|errors| errors[0].to_string())).transpose()
    }
}
