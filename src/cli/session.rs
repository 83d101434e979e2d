//! What the commands that compile share: their packages are loaded, compiled, and their errors reported.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use gantry_base::{Digest, Map, NeedsGo, Set, topic};
use gantry_build::{Build, Cgo, Options, Product, Stage};
use gantry_cache::Cache;
use gantry_load::{Loader, PackageId, Root, VcsError, VcsStamp};
use gantry_modules::GoEnv;

use crate::flags::{Arguments, BuildMode, Flags};
use crate::loading::{self, Purpose};
use crate::report::{self, Reporter};
use crate::std_in_use::{self, Need};
use crate::tool_flags::AllToolFlags;
use crate::{Failure, Outcome, build_options, environment, handover, target, topics};

pub struct Session<'a> {
    pub arguments: &'a Arguments,
    /// Those of `arguments`.
    pub flags: &'a Flags,
    pub env: &'a GoEnv,
    pub loader: Loader,
    pub roots: Vec<Root>,
    pub options: Options,
    pub cache: Cache,
    pub tool_flags: AllToolFlags,
    /// By the directory of the module.
    pub vcs_stamps: Mutex<Map<PathBuf, Result<Option<VcsStamp>, VcsError>>>,
    /// Whether errors of building are events on standard output.
    pub errors_as_json: bool,
    /// The key of what is remembered of the source files.
    stamps: Digest,
}

impl<'a> Session<'a> {
    pub fn open(arguments: &'a Arguments, env: &'a GoEnv, patterns: &[String], purpose: Purpose) -> Outcome<Self> {
        let start = Instant::now();
        let flags = &arguments.flags;
        handover::check_flags(arguments)?;
        let target = target::for_build_mode(target::read(env)?, flags, env)?;
        target::check_variant(env)?;
        if flags.build.mode.is_library() && !matches!(purpose, Purpose::Build | Purpose::Examine) {
            let flag = format!("-buildmode={}", flags.build.mode.name());
            return Err(NeedsGo::Flag { flag, why: "gantry makes libraries only with `build`" }.into());
        }
        let mut options = build_options::read(flags)?;
        options.product = match flags.build.mode {
            BuildMode::Archive => Product::Archive,
            BuildMode::Shared => Product::SharedLibrary,
            _ => Product::Executable,
        };
        topics::subscribe(flags);
        let context_for =
            |need| environment::context(&flags.load, env, target, std_in_use::select(&flags.load, env, need)?);
        let mut context = context_for(if purpose == Purpose::Examine { Need::Reading } else { Need::Building })?;
        let plan = loading::plan_installation(&context, &flags.load, patterns, purpose)?;
        if let Some(name) = plan.as_ref().and_then(|plan| plan.toolchain_in_place_of(&context.files.std)) {
            context = context_for(Need::Toolchain(name))?;
        }
        let release = context.release;
        context.tags.experiments = target::experiments(env, release)?;
        context.tags.races = flags.build.races;
        let tool_flags = AllToolFlags::parse(&flags.tools, release)?;
        context.cgo = purpose != Purpose::Examine && environment::is_cgo_enabled(env);
        context.programs_have_c = context.cgo && (flags.build.mode.is_library() || tool_flags.links_externally());
        if context.cgo && context.tags.has("netcgo") {
            return Err(NeedsGo::Flag {
                flag: "-tags=netcgo".to_string(),
                why: "gantry's package net has only its pure Go",
            }
            .into());
        }
        let cache = environment::open_cache(env)?;
        let identity = gantry_cache::compiler_identity();
        let stamps =
            Digest::of(&("stamps", identity, target, release, &context.working_directory, patterns, purpose as u8));
        gantry_stdmod::stamps::restore(cache.get(stamps).map_or(&[], |[bytes]| bytes));
        let (loader, roots) = loading::load(&context, &flags.load, env, patterns, purpose, plan)?;
        topic::timing(start.elapsed(), format_args!("load {} packages", loader.graph.bound()));
        let session = Session {
            arguments,
            flags,
            env,
            loader,
            roots,
            options,
            cache,
            tool_flags,
            vcs_stamps: Mutex::default(),
            errors_as_json: flags.json,
            stamps,
        };
        session.check_loaded()?;
        for pattern in &session.loader.unmatched {
            report::say(format!("warning: {pattern:?} matched no packages"));
        }
        Ok(session)
    }

    /// Finds what only `go` can build among the packages that are loaded so far.
    fn check_loaded(&self) -> Outcome {
        self.loader.modules.halt()?;
        self.loader.graph.needs_go().map_or(Ok(()), |reason| Err(reason.clone().into()))
    }

    pub fn reporter(&self) -> Reporter<'_> {
        let mut reporter =
            Reporter::new(&self.loader.context, self.flags.load.all_errors || self.tool_flags.shows_all_errors());
        reporter.excerpts &= !self.errors_as_json;
        reporter
    }

    /// Prints errors that are blamed on one package.
    pub fn print_errors(&self, package: &str, errors: &str) {
        if self.errors_as_json {
            print!("{}", gantry_gotest::build_events(package, errors))
        } else {
            eprint!("{errors}")
        }
    }

    /// The roots that have something to compile, once no package has an error of loading.
    pub fn buildable_roots(&self) -> Outcome<Vec<PackageId>> {
        let graph = &self.loader.graph;
        let ids: Vec<PackageId> = self.roots.iter().map(|root| root.id).collect();
        let rendered = |(id, error): (PackageId, _)| (graph[id].culprit(error), self.reporter().load_error(error));
        let mut errors: Vec<(String, String)> = graph.errors(&ids).into_iter().map(rendered).collect();
        for package in self.roots.iter().filter(|root| root.is_literal).map(|root| &graph[root.id]) {
            if package.go_files.is_empty() && package.errors.is_empty() {
                let text = format!("{}: no non-test Go files in {}\n", package.path, package.directory.display());
                errors.push((package.description(), text));
            }
        }
        crate::commands::watch::note_embeds(graph, &ids);
        let mut seen = Set::default();
        for (package, text) in errors.iter().filter(|(_, text)| seen.insert(text)) {
            self.print_errors(package, text);
        }
        let has_code = |&id: &PackageId| graph[id].has_code();
        if errors.is_empty() { Ok(ids.into_iter().filter(has_code).collect()) } else { Err(Failure::Reported) }
    }

    /// Settles the flags that go by package. Call it once the graph is complete, and before [`Session::compile`].
    pub fn prepare(&mut self, roots: &[PackageId]) -> Outcome {
        self.check_loaded()?;
        self.check_stampable(roots.iter().copied(), false)?;
        self.tool_flags.apply(&mut self.loader, &self.roots, roots, &mut self.options)?;
        for pattern in &self.flags.release.bisected {
            let loader = &self.loader;
            // A program's symbols call it `main`.
            let is_named =
                |&id: &PackageId| loader.matches(pattern, id) || loader.graph[id].symbol_prefix() == pattern.as_str();
            let named: Vec<PackageId> = loader.graph.closure(roots, true).into_iter().filter(is_named).collect();
            if named.is_empty() {
                report::say(format!("warning: -bisect: {pattern:?} matched no packages"));
            }
            self.options.bisected.extend(named);
        }
        self.translate_cgo(roots)
    }

    fn translate_cgo(&mut self, roots: &[PackageId]) -> Outcome {
        let graph = &self.loader.graph;
        let packages: Vec<PackageId> =
            graph.closure(roots, true).into_iter().filter(|&id| graph[id].uses_cgo).collect();
        if packages.is_empty() {
            return Ok(());
        }
        self.options.cgo =
            Some(Cgo::translate(&mut self.loader, &packages, self.env, &self.cache, &self.options).into());
        Ok(())
    }

    /// The errors of packages are in the result. Its own error is a reason to hand over.
    pub fn compile(&self, roots: &[PackageId]) -> Outcome<Build<'_>> {
        let build = Build::run(&self.loader.graph, &self.loader.context, &self.cache, &self.options, roots);
        // Without them the next build only reads more.
        let _ = gantry_stdmod::stamps::save().map(|bytes| self.cache.put(self.stamps, [&bytes]));
        match build.needs_go() {
            Some(reason) => Err(reason.clone().into()),
            None => Ok(build),
        }
    }

    pub fn writes_object(&self) -> bool {
        self.options.emit.is_some_and(|listing| listing.stage == Stage::Object)
    }

    /// Prints what `-gcflags=-m` asks for.
    pub fn print_decisions(&self, build: &Build) {
        let mut explained = Vec::from_iter(self.options.explained.iter().copied());
        explained.sort_unstable();
        for id in explained {
            let (package, decisions) = (&self.loader.graph[id], build.remarks(id).decisions);
            let text =
                Reporter { all_errors: true, excerpts: false, ..self.reporter() }.package_errors(package, &decisions);
            match self.errors_as_json {
                _ if decisions.is_empty() => {}
                true => print!("{}", gantry_gotest::output_events(&package.description(), &text)),
                false => eprint!("{text}"),
            }
        }
    }

    /// Prints the errors of compilation, or what `-emit` asked for.
    pub fn report(&self, build: &Build, roots: &[PackageId]) -> Outcome {
        let failures = build.failures(roots);
        for &(id, errors) in &failures {
            let package = &self.loader.graph[id];
            self.print_errors(&package.description(), &self.reporter().package_errors(package, errors));
        }
        self.print_decisions(build);
        if !self.writes_object() {
            roots.iter().for_each(|&root| print!("{}", String::from_utf8_lossy(build.listing(root))));
        }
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

    /// Prints a linker's error.
    pub fn link_failure(&self, main: PackageId, cause: &str) -> Failure {
        let path = self.loader.graph[main].path;
        self.print_errors(&path, &format!("# {path}\n{cause}\n"));
        Failure::Reported
    }
}
