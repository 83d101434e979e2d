//! What the commands that load packages share: settings from flags and the environment, loading and building.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use gantry_base::{Digest, Map, Set, Symbol, sym};
use gantry_build::{Build, Mode, Options, Program, Stage};
use gantry_cache::Cache;
use gantry_header::{Tags, target};
use gantry_load::{Context, Loader, PackageId, Root, Stamp};
use gantry_modules::{GoEnv, Modules, path, std_module};
use gantry_stdmod::{File, FileSystem, Overlay, absolute};

use crate::flags::Arguments;
use crate::report::Reporter;
use crate::tool_flags::{self, ToolFlags};
use crate::{Failure, Outcome};

pub struct Session<'a> {
    pub arguments: &'a Arguments,
    pub loader: Loader,
    pub roots: Vec<Root>,
    pub options: Options,
    pub cache: Cache,
    /// The key of what is remembered of the source files.
    stamps: Digest,
    /// By the directory of the module.
    vcs_stamps: Mutex<Map<PathBuf, Result<Option<Stamp>, String>>>,
    gcflags: Vec<ToolFlags>,
    ldflags: Vec<ToolFlags>,
}

/// The working directory, by the name in `$PWD` if that is right.
pub fn working_directory() -> Result<PathBuf, String> {
    let identity = |path: &Path| path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    let named = std::env::var_os("PWD").map(PathBuf::from).filter(|path| path.is_absolute());
    match named.map(|path| absolute(&path, "")).filter(|path| identity(path) == identity(Path::new("."))) {
        Some(path) => Ok(path),
        None => std::env::current_dir().map_err(|cause| format!("cannot find the working directory: {cause}")),
    }
}

pub fn cache_directory(env: &GoEnv) -> Result<PathBuf, String> {
    match env.get("GANTRY_CACHE").as_str() {
        "" => gantry_modules::user_directory("XDG_CACHE_HOME", ".cache").map(|directory| directory.join("gantry")),
        directory => Some(absolute(&working_directory()?, directory)),
    }
    .ok_or("there is no cache directory: set GANTRY_CACHE or HOME".to_string())
}

/// Refuses the settings that ask for another kind of executable than gantry makes.
fn check_target(env: &GoEnv) -> Result<(), String> {
    for (name, accepted) in [
        ("GOOS", &[target::GOOS][..]),
        ("GOARCH", &[target::GOARCH]),
        (target::LEVEL.0, &target::LEVELS),
        ("GOEXPERIMENT", &[]),
        ("GOFIPS140", &["off"]),
        ("GO111MODULE", &["on", "auto"]),
    ] {
        let value = env.get(name);
        if !value.is_empty() && !accepted.contains(&value.as_str()) {
            let (os, arch) = (target::GOOS, target::GOARCH);
            return Err(format!(
                "{name}={value} is not supported: gantry builds modules for {os}/{arch} with Go's defaults"
            ));
        }
    }
    Ok(())
}

/// The index of GOAMD64 among the levels.
fn processor_level(env: &GoEnv) -> usize {
    target::LEVELS.iter().position(|&level| level == env.get(target::LEVEL.0)).unwrap_or(0)
}

fn module_options(arguments: &Arguments, directory: &Path) -> Outcome<gantry_modules::Options> {
    use gantry_modules::Mode::{Mod, Readonly, Vendor};
    Ok(gantry_modules::Options {
        mode: arguments.choice("mod", &[("readonly", Readonly), ("vendor", Vendor), ("mod", Mod)])?,
        modfile: arguments.get("modfile").map(|file| absolute(directory, file)),
        writable_cache: arguments.is_on("modcacherw"),
    })
}

pub fn context(arguments: &Arguments, env: &GoEnv) -> Outcome<Context> {
    let directory = working_directory()?;
    let std = std_module::select(&env.get("GANTRY_STD"), env, &directory, &module_options(arguments, &directory)?)?;
    let overlay = arguments.get("overlay").map(|file| Overlay::read(Path::new(file), &directory)).transpose()?;
    let tags = arguments.get("tags").unwrap_or_default().split([',', ' ']).filter(|tag| !tag.is_empty());
    let checkout =
        Some(env.get("GANTRY_RUNTIME")).filter(|path| !path.is_empty()).map(|path| absolute(&directory, path));
    let user_trees = arguments.all("patches").map(|tree| absolute(&directory, tree)).collect();
    let levels = target::LEVELS[1..=processor_level(env)].iter().map(|level| format!("{}.{level}", target::GOARCH));
    Ok(Context {
        files: Arc::new(FileSystem { std, overlay: overlay.unwrap_or_default() }),
        tags: Tags(tags.map(String::from).chain(levels).collect()),
        trees: crate::trees::trees(checkout.as_deref(), user_trees)?,
        working_directory: directory,
    })
}

fn build_options(arguments: &Arguments) -> Outcome<Options> {
    arguments.choice("buildmode", &[("exe", ()), ("default", ())])?;
    let backend = Some(Stage::Backend);
    let stages =
        [("ssa", Some(Stage::Ssa)), ("lir", Some(Stage::Lir)), ("clif", backend), ("llvm", backend), ("plan", None)];
    let emit = arguments.choice("emit", &stages)?.flatten();
    let release = crate::release_flags::parse(arguments)?.filter(|_| arguments.get("emit") != Some("clif"));
    if release.is_some() {
        crate::constructors::run();
    }
    let jobs = match arguments.get("p") {
        Some(count) => {
            count.parse().ok().filter(|&count| count > 0).ok_or(Failure::Usage("-p must be positive".into()))?
        }
        None => std::thread::available_parallelism().map_or(1, usize::from),
    };
    Ok(Options {
        mode: if release.is_some() { Mode::Release } else { Mode::Debug },
        emit,
        jobs,
        trimpath: arguments.is_on("trimpath"),
        reproducible: arguments.is_on("trimpath") || arguments.is_on("a"),
        force: arguments.is_on("a"),
        verbose: arguments.is_on("v"),
        trace: arguments.is_on("x"),
        timings: arguments.is_on("timings"),
        explain: arguments.is_on("explain"),
        release: release.unwrap_or_default(),
        ..Options::default()
    })
}

/// What a command does with its packages, as far as loading cares.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Build,
    /// `run` and `install`, which take `package@version` too.
    Use,
    Test,
}

impl<'a> Session<'a> {
    pub fn open(arguments: &'a Arguments, env: &GoEnv, patterns: &[String], purpose: Purpose) -> Outcome<Session<'a>> {
        let start = Instant::now();
        let mut options = build_options(arguments)?;
        let (gcflags, ldflags) = (tool_flags::parse(arguments, "gcflags")?, tool_flags::parse(arguments, "ldflags")?);
        options.strip_symbols = ldflags.last().is_some_and(|flags| flags.strip_symbols);
        options.strip_dwarf = ldflags.last().is_some_and(|flags| flags.strip_symbols || flags.strip_dwarf);
        options.verbose &= purpose != Purpose::Test;
        check_target(env)?;
        options.release.processor.level = processor_level(env) as u8;
        let context = context(arguments, env)?;
        let module_options = module_options(arguments, &context.working_directory)?;
        let cache = Cache::new(cache_directory(env)?).with_limit(cache_limit(env)?).with_program(
            crate::flags::split_quoted(&env.get("GOCACHEPROG")).map_err(|cause| format!("GOCACHEPROG: {cause}"))?,
        );
        let stamps = Digest::of(&(
            "stamps",
            gantry_cache::compiler_identity(),
            &context.working_directory,
            patterns,
            purpose as u8,
        ));
        gantry_stdmod::stamps::restore(cache.get(stamps).map_or(&[], |[bytes]| bytes));
        let mut loaded = load(&context, env, &module_options, patterns, purpose);
        let has_errors = |(loader, roots): &(Loader, Vec<Root>)| {
            roots.iter().any(|root| !loader.graph.errors(&[root.id]).is_empty())
        };
        if module_options.mode == Some(gantry_modules::Mode::Mod) && loaded.as_ref().is_ok_and(has_errors) {
            update_go_mod(arguments, patterns, purpose)?;
            loaded = load(&context, env, &module_options, patterns, purpose);
        }
        let (loader, roots) = loaded?;
        if options.timings {
            eprintln!("{:10.1?}  load {} packages", start.elapsed(), loader.graph.bound());
        }
        Ok(Session { arguments, loader, roots, options, cache, stamps, vcs_stamps: Mutex::default(), gcflags, ldflags })
    }

    pub fn reporter(&self) -> Reporter<'_> {
        let all_errors = self.arguments.is_on("e") || self.gcflags.iter().any(|flags| flags.all_errors);
        Reporter::new(&self.loader.context, all_errors)
    }

    /// The roots that have something to compile, once no package has an error of loading.
    pub fn buildable_roots(&self) -> Outcome<Vec<PackageId>> {
        let graph = &self.loader.graph;
        let ids: Vec<PackageId> = self.roots.iter().map(|root| root.id).collect();
        let mut errors: Vec<String> =
            graph.errors(&ids).iter().map(|(_, error)| self.reporter().load_error(error)).collect();
        for package in self.roots.iter().filter(|root| root.is_literal).map(|root| &graph[root.id]) {
            if package.go_files.is_empty() && package.errors.is_empty() {
                errors.push(format!("{}: no non-test Go files in {}\n", package.path, package.directory.display()));
            }
        }
        crate::commands::watch::note_embeds(graph, &ids);
        let mut seen = Set::default();
        errors.iter().filter(|error| seen.insert(*error)).for_each(|error| eprint!("{error}"));
        let has_code = |&id: &PackageId| !graph[id].go_files.is_empty() && graph[id].path != "unsafe";
        if errors.is_empty() { Ok(ids.into_iter().filter(has_code).collect()) } else { Err(Failure::Reported) }
    }

    /// Settles the flags that go by package. Call it once the graph is complete.
    pub fn apply_gcflags(&mut self, roots: &[PackageId]) {
        let graph = &self.loader.graph;
        let named: Set<Symbol> = self.roots.iter().map(|root| graph[root.id].path).collect();
        let flags_of = |id: PackageId| {
            let is_named =
                named.contains(&graph[id].path) || graph[id].for_test.is_some() && graph[id].path.ends_with("_test");
            tool_flags::applying(&self.gcflags, &self.loader, id, is_named)
        };
        if !self.gcflags.is_empty() {
            for id in graph.closure(roots, true) {
                let Some(flags) = flags_of(id) else { continue };
                self.options.without_inlining.extend(flags.without_inlining.then_some(id));
                self.options.unoptimized.extend(flags.unoptimized.then_some(id));
            }
        }
    }

    pub fn compile(&self, roots: &[PackageId]) -> Build<'_> {
        let build = Build::run(&self.loader.graph, &self.loader.context, &self.cache, &self.options, roots);
        // Without them the next build only reads more.
        let _ = gantry_stdmod::stamps::save().map(|bytes| self.cache.put(self.stamps, [&bytes]));
        build
    }

    /// Prints the errors of compilation, or what `-emit` asked for.
    pub fn report(&self, build: &Build, roots: &[PackageId]) -> Outcome {
        let failures = build.failures(roots);
        for &(id, errors) in &failures {
            eprint!("{}", self.reporter().package_errors(&self.loader.graph[id], errors));
        }
        roots.iter().for_each(|&root| print!("{}", build.listing(root)));
        if !failures.is_empty() {
            return Err(Failure::Reported);
        }
        let Some(question) = &self.options.release.question else { return Ok(()) };
        for &root in roots {
            let package = &self.loader.graph[root];
            if !package.is_program() {
                return Err(format!("{} is not a main package, and only a program has a plan", package.path).into());
            }
            let answer = build.answer(&self.program(root, &package.go_files, false)?, question)?;
            // A reader such as `head` may stop early.
            let _ = std::io::Write::write_all(&mut std::io::stdout(), answer.as_bytes());
        }
        Ok(())
    }

    /// Asks version control once for each module.
    pub fn vcs_stamp(&self, main: PackageId, stamped: bool) -> Result<Option<Stamp>, String> {
        let Loader { graph, context, .. } = &self.loader;
        let is_required = self.arguments.is_on("buildvcs");
        let is_stamped = is_required || stamped && self.arguments.get("buildvcs") != Some("false");
        let Some(module) = graph[main].module.as_ref().filter(|_| is_stamped) else { return Ok(None) };
        let ask = || gantry_load::stamp(module, &context.working_directory, is_required);
        self.vcs_stamps.lock().expect("no holder panics").entry(module.directory.clone()).or_insert_with(ask).clone()
    }

    /// What the linker needs besides code. `files` may hold `//go:debug` lines. Programs that are kept are `stamped`.
    pub fn program(&self, main: PackageId, files: &[File], stamped: bool) -> Result<Program, String> {
        let (arguments, Loader { graph, context, .. }) = (self.arguments, &self.loader);
        let godebug = self.loader.default_godebug(files)?;
        let flag = |name| arguments.get(name).unwrap_or_default().to_string();
        let only_if = |holds: bool| if holds { "true".to_string() } else { String::new() };
        let level = usize::from(self.options.release.processor.level);
        let profile = self.profile(main);
        let profile_name = profile.as_deref().and_then(|path| match self.options.trimpath {
            true => path.file_name(),
            false => Some(path.as_os_str()),
        });
        let mut settings = vec![
            ("-buildmode", "exe".to_string()),
            ("-compiler", "gantry".to_string()),
            ("-gcflags", flag("gcflags")),
            // Linker flags may hold paths.
            ("-ldflags", if self.options.trimpath { String::new() } else { flag("ldflags") }),
            ("-pgo", profile_name.unwrap_or_default().to_string_lossy().into_owned()),
            ("-release", only_if(arguments.is_on("release"))),
            ("-tags", context.tags.0[..context.tags.0.len() - level].join(",")),
            ("-trimpath", only_if(self.options.trimpath)),
            ("DefaultGODEBUG", godebug.clone()),
            ("CGO_ENABLED", "0".to_string()),
            ("GOARCH", target::GOARCH.to_string()),
            ("GOOS", target::GOOS.to_string()),
            (target::LEVEL.0, target::LEVELS[level].to_string()),
        ];
        settings.retain(|(_, value)| !value.is_empty());
        let stamp = self.vcs_stamp(main, stamped)?;
        let goroot = if self.options.trimpath { Path::new("") } else { &context.files.std.root };
        let mut strings = vec![
            (sym!("runtime.buildVersion"), context.files.std.release.clone().into_bytes()),
            (sym!("runtime.modinfo"), gantry_load::build_info(graph, main, &settings, stamp.as_ref())),
            (sym!("runtime.godebugDefault"), godebug.into_bytes()),
            (sym!("runtime.defaultGOROOT"), goroot.as_os_str().as_encoded_bytes().to_vec()),
        ];
        for (name, value) in
            tool_flags::applying(&self.ldflags, &self.loader, main, true).iter().flat_map(|flags| &flags.strings)
        {
            strings.retain(|(other, _)| *other != name.as_str());
            strings.push((Symbol::new(name), value.clone().into_bytes()));
        }
        Ok(Program { main, strings, profile })
    }

    fn profile(&self, main: PackageId) -> Option<PathBuf> {
        match self.arguments.get("pgo").unwrap_or("auto") {
            _ if self.options.mode != Mode::Release || self.options.release.keep_methods => None,
            "off" | "" => None,
            "auto" => Some(self.loader.graph[main].directory.join("default.pgo")).filter(|path| path.is_file()),
            file => Some(absolute(&self.loader.context.working_directory, file)),
        }
    }

    /// Links a main package, and prints the linker's errors.
    pub fn link(&self, build: &Build, main: PackageId, output: &Path, stamped: bool) -> Outcome {
        let package = &self.loader.graph[main];
        let size = || output.metadata().map_or(0, |file| file.len());
        let size_in_cache = output.starts_with(self.cache.root()).then(size);
        build.link(&self.program(main, &package.go_files, stamped)?, output).map_err(|cause| {
            eprintln!("# {}\n{cause}", package.path);
            Failure::Reported
        })?;
        if let Some(growth @ 1..) = size_in_cache.map(|before| size().saturating_sub(before)) {
            self.cache.account(growth);
        }
        Ok(())
    }
}

/// In bytes.
fn cache_limit(env: &GoEnv) -> Result<u64, String> {
    match env.get("GANTRY_CACHE_LIMIT").as_str() {
        "" => Ok(gantry_cache::DEFAULT_LIMIT),
        text => text
            .parse::<u32>()
            .map(|megabytes| u64::from(megabytes) << 20)
            .map_err(|_| format!("GANTRY_CACHE_LIMIT={text} is not a number of megabytes")),
    }
}

fn load(
    context: &Context,
    env: &GoEnv,
    options: &gantry_modules::Options,
    patterns: &[String],
    purpose: Purpose,
) -> Result<(Loader, Vec<Root>), String> {
    let (files, mut patterns) = (&context.files, patterns.to_vec());
    let test_goroot =
        (purpose == Purpose::Test && names_std(context, &patterns)).then(|| gantry_load::installed_go(&files.std));
    let versioned = patterns.first().filter(|first| !first.ends_with(".go")).and_then(|first| first.split_once('@'));
    let modules = match versioned
        .filter(|_| purpose == Purpose::Use)
        .map(|(path, query)| (path.to_string(), query.to_string()))
    {
        Some((package, query)) => {
            for pattern in &mut patterns {
                let path = pattern.strip_suffix(&format!("@{query}")).filter(|path| !path::is_relative(path));
                *pattern = path
                    .ok_or(format!("{pattern}: all arguments must be import paths at version {query}"))?
                    .to_string();
            }
            Modules::download(files, env, &package, &query, options)?
        }
        None => {
            let modules = Modules::find(files, env, &context.working_directory, options)?;
            let is_command = |pattern: &String| {
                path::below(pattern, "cmd").is_some() && !pattern.ends_with(".go") && !modules.may_provide(pattern)
            };
            match patterns.iter().any(is_command).then(|| gantry_load::installed_go(&files.std)) {
                Some(Some(goroot)) => Modules::find(files, env, &goroot.join("src/cmd"), &Default::default())?,
                Some(None) => {
                    return Err(format!(
                        "the packages under cmd come from an installed {}, and there is none",
                        files.std.release
                    ));
                }
                None => modules,
            }
        }
    };
    let mut loader = Loader::new(context.clone(), modules);
    loader.test_goroot = test_goroot.flatten();
    let roots = loader.load(&patterns)?;
    Ok((loader, roots))
}

/// Whether the patterns may name a package of std.
fn names_std(context: &Context, patterns: &[String]) -> bool {
    let is_in_std =
        |pattern: &str| context.files.std.import_path(&absolute(&context.working_directory, pattern)).is_some();
    is_in_std(".")
        || patterns
            .iter()
            .any(|pattern| if path::is_relative(pattern) { is_in_std(pattern) } else { path::looks_standard(pattern) })
}

/// `-mod=mod` allows `go.mod` and `go.sum` to be brought up to date, which is the `go` command's job.
fn update_go_mod(arguments: &Arguments, patterns: &[String], purpose: Purpose) -> Result<(), String> {
    let mut command = Command::new("go");
    command
        .args(["list", "-e", "-deps", "-mod=mod", "-f", "{{\"\"}}"])
        .args((purpose == Purpose::Test).then_some("-test"));
    command.args(
        ["tags", "modfile", "overlay"].iter().filter_map(|name| Some(format!("-{name}={}", arguments.get(name)?))),
    );
    let status = command.args(patterns).env("GOFLAGS", "-mod=mod").env("CGO_ENABLED", "0").status();
    status.map(drop).map_err(|_| "-mod=mod: updating go.mod needs the go command, which is not installed".to_string())
}
