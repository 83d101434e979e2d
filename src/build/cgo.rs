//! Schedules the C side: packages are translated before any is compiled, and their C is compiled and linked meanwhile.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use gantry_base::topic::timing;
use gantry_base::{Digest, Map, Symbol, parallel};
use gantry_cache::Cache;
use gantry_cgo::{
    External, Fault, LinkOptions, Object, Prover, TRANSLATOR_PATCH, Tools, Translated, Translator, Workshop,
};
use gantry_contract::Variable;
use gantry_contract::package::PUREGO_RUNTIME;
use gantry_header::Tags;
use gantry_link::host::Host;
use gantry_link::{DynamicImport, Form};
use gantry_load::{Context, Loader, PackageId, RUNTIME_CGO};
use gantry_modules::{GoEnv, Modules};
use gantry_stdmod::{File, FileSystem};

use crate::backends::Backends;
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

/// A program's C, ready for its Go.
enum Linked {
    Host(Host),
    External(External),
}

/// What the C compiler and the system's linker have made.
#[derive(Default)]
pub(crate) struct CSide {
    /// By program. One whose C does not compile has none.
    programs: Map<PackageId, Result<Linked, Errors>>,
    pub failures: Map<PackageId, Errors>,
    /// Serves every program that has purego and no C.
    bare_host: OnceLock<Result<Host, String>>,
}

impl CSide {
    pub fn identity(&self, main: PackageId) -> Option<Digest> {
        Some(match self.programs.get(&main)?.as_ref().ok()? {
            Linked::Host(host) => host.digest,
            Linked::External(external) => external.identity(),
        })
    }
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
    (context.target.movable, context.programs_have_c) = (false, false);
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

fn bare_host(sources: &[File]) -> Result<Host, String> {
    let texts =
        sources.iter().map(|file| file.contents().map(String::from_utf8_lossy)).collect::<Result<Vec<_>, _>>()?;
    let lines =
        texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.strip_prefix("//go:cgo_import_dynamic "));
    let imports = lines.filter_map(|line| match Vec::from_iter(line.split(' '))[..] {
        [symbol, name, library] => {
            Some(DynamicImport { symbol: symbol.into(), name, library: library.trim_matches('"') })
        }
        _ => None,
    });
    Ok(Host::bare(&Vec::from_iter(imports)))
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
        let identity = Digest::of(&(
            "cmd/cgo",
            gantry_cache::compiler_identity(),
            std.identity,
            &std.go_version,
            context.target.level,
        ));
        let built: OnceLock<Result<PathBuf, String>> = OnceLock::new();
        let build = || {
            let path = cache.root().join(gantry_cache::PROGRAMS).join(identity.to_string()).join("cgo");
            if !path.is_file() {
                let outcome = parallel::on_large_stack(|| build_translator(context, cache, &path));
                outcome.map_err(|cause| format!("cannot build cmd/cgo: {cause}"))?;
            }
            Ok(path)
        };
        let backends = Backends::new(context.target);
        let prove = |modules: &[&[u8]], candidates: &[(&str, &str)]| {
            backends.optimizing().ok()?.link_time()?.extract_leaves(modules, candidates).ok()
        };
        let prover = (options.mode == crate::Mode::Release && !options.races).then_some(&prove as Prover);
        let translator = Translator { identity, executable: &|| built.get_or_init(build).clone(), prover };
        let mut cgo = Cgo { tools: Tools::new(env.clone(), &context.files), translations: Vec::new(), by_package };
        let workshop = cgo.workshop(cache, options);
        cgo.translations = map_waiting(&distinct, |&id| workshop.translate(&graph[id], context, &translator));

        for (&id, &index) in &cgo.by_package {
            let Ok(translated) = &cgo.translations[index] else { continue };
            let package = &mut loader.graph[id];
            let replaced: Vec<Symbol> = package.files_importing_c().map(File::path).collect();
            package.go_files.retain(|file| !replaced.contains(&file.path()));
            package.go_files.extend(&translated.go_files);
            package.leaves = translated.leaves;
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
            let (path, directory) = (self.graph[main].path, &self.context.working_directory);
            let linked = match self.context.target.movable {
                true => workshop
                    .prepare_external((path, self.options.product), &packages, &options, directory)
                    .map(Linked::External),
                false => workshop.link_host(&path, &packages, &options, directory).map(Linked::Host),
            };
            Some((main, linked.map_err(|fault| self.blame(main, &fault))))
        };
        let programs: Vec<PackageId> = roots.iter().copied().filter(|&id| self.graph[id].is_program()).collect();
        side.programs = map_waiting(&programs, link).into_iter().flatten().collect();
        timing(start.elapsed(), "compile and link C");
        side
    }

    /// That of a program that has no [`Build::failures`].
    pub(crate) fn form(&self, main: PackageId) -> Result<Form<'_>, String> {
        let is_linked = |id: &PackageId| self.graph.closure(&[main], true).contains(id);
        if !self.context.cgo && self.by_prefix.get(RUNTIME_CGO).is_some_and(|ids| ids.iter().any(is_linked)) {
            return Err(format!("the program imports {RUNTIME_CGO}, and cgo is off"));
        }
        match self.c_side.programs.get(&main) {
            None if let Some(&id) =
                self.by_prefix.get(PUREGO_RUNTIME).into_iter().flatten().find(|id| is_linked(id)) =>
            {
                let host = self.c_side.bare_host.get_or_init(|| bare_host(&self.graph[id].patches.source));
                host.as_ref().map(Form::Hosted).map_err(String::clone)
            }
            None if self.context.target.movable => Ok(Form::Movable),
            None => Ok(Form::Static),
            Some(Ok(Linked::Host(host))) => Ok(Form::Hosted(host)),
            Some(Ok(Linked::External(external))) => Ok(Form::Object(&external.boundary)),
            Some(Err(errors)) => Err(errors[0].to_string()),
        }
    }

    /// Writes the output of a program that has no [`Build::failures`]. On an error, an earlier one stays.
    pub fn link(&self, program: &Program, output: &std::path::Path) -> Result<(), String> {
        let Some(Ok(Linked::External(external))) = self.c_side.programs.get(&program.main) else {
            return self.link_go(program, output);
        };
        let start = Instant::now();
        let directory = tempfile::Builder::new().prefix("gantry-link").tempdir().map_err(|cause| cause.to_string())?;
        let object = directory.path().join("go.o");
        self.link_go(program, &object)?;
        let flags = [
            (program.strip_symbols, "-s"),
            (program.strip_dwarf, "-Wl,--strip-debug"),
            (self.options.mode == crate::Mode::Release, "-Wl,--compress-debug-sections=zlib"),
        ];
        let flags = Vec::from_iter(flags.into_iter().filter_map(|(applies, flag)| applies.then_some(flag)));
        let outcome = external.finish(&object, &flags, output);
        timing(start.elapsed(), format_args!("link {} with its C", output.display()));
        outcome.map_err(|(Fault::Error(message) | Fault::NeedsGo(message))| message)
    }

    /// What declares the functions that a package exports to C, if it has any.
    pub fn library_header(&self, id: PackageId) -> Option<&'static str> {
        let cgo = self.options.cgo.as_ref()?;
        Some(cgo.translations[*cgo.by_package.get(&id)?].as_ref().ok()?.library_header).filter(|text| !text.is_empty())
    }
}
