//! `test`: plans a binary for each package, builds them all, and runs them in parallel.

mod plan;
mod run;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use gantry_base::Set;
use gantry_gotest::{cover, process};
use gantry_load::PackageId;
use gantry_modules::GoEnv;
use gantry_stdmod::{absolute, describe};
use plan::Target;
use run::{Report, Runner};

use crate::flag_table::Role;
use crate::flags::Arguments;
use crate::session::{Purpose, Session};
use crate::{Failure, Outcome};

/// With only these, a result may come from the cache.
const CACHEABLE: &[&str] = &[
    "benchtime",
    "cpu",
    "failfast",
    "fullpath",
    "list",
    "outputdir",
    "parallel",
    "run",
    "short",
    "skip",
    "timeout",
    "v",
];
const PROFILES: &[&str] = &["cpuprofile", "memprofile", "blockprofile", "mutexprofile"];

/// What the flags ask of every package.
struct Settings {
    json: bool,
    cover: Option<cover::Mode>,
    cover_profile: Option<PathBuf>,
    /// For the test binary.
    arguments: Vec<String>,
    timeout: Option<Duration>,
    is_cacheable: bool,
    /// Whether the output of a package that passes is shown.
    shows_passes: bool,
    /// Whether output is shown as it comes, rather than package by package.
    streams: bool,
    /// Whether binaries are written where the user can find them.
    keeps_binaries: bool,
}

impl Settings {
    fn read(session: &Session) -> Outcome<Settings> {
        let (flags, directory) = (session.arguments, &session.loader.context.working_directory);
        let has = |name: &&str| flags.get(name).is_some_and(|value| !value.is_empty());
        let modes = [cover::Mode::Set, cover::Mode::Count, cover::Mode::Atomic].map(|mode| (mode.name(), mode));
        let is_covered = flags.is_on("cover") || ["coverpkg", "coverprofile"].iter().any(has);
        flags.choice("vet", &[("off", ())])?;
        if let Some(profile) = PROFILES.iter().chain(&["trace"]).find(|name| has(name) && session.roots.len() > 1) {
            return Err(format!("cannot use -{profile} flag with multiple packages").into());
        }
        let timeout = flags.get("timeout").unwrap_or("10m0s");
        let limit =
            process::parse_duration(timeout).ok_or(Failure::Usage(format!("-timeout={timeout} is not a duration")))?;
        let (json, output_directory) =
            (flags.is_on("json"), absolute(directory, flags.get("outputdir").unwrap_or(".")));

        let mut arguments = vec!["-test.paniconexit0".to_string()];
        arguments.extend(json.then(|| "-test.v=test2json".to_string()));
        arguments.extend(flags.get("timeout").is_none().then(|| format!("-test.timeout={timeout}")));
        if PROFILES.iter().chain(&["trace", "artifacts", "outputdir"]).any(has) {
            arguments.push(format!("-test.outputdir={}", output_directory.display()));
        }
        let passed = flags.flags.iter().filter(|(flag, _)| flag.role == Role::Test);
        let is_settled = |name| name == "outputdir" || json && name == "v";
        arguments.extend(
            passed
                .clone()
                .filter(|(flag, _)| !is_settled(flag.name))
                .map(|(flag, value)| format!("-test.{}={value}", flag.name)),
        );
        arguments.extend(flags.for_binary.iter().cloned());

        let is_local = flags.operands.is_empty();
        let is_verbose = flags.get("v").is_some_and(|value| value != "false") || has(&"list");
        let keeps_binaries = flags.is_on("c") || PROFILES.iter().chain(&["o"]).any(has);
        Ok(Settings {
            json,
            cover: flags.choice("covermode", &modes)?.or(is_covered.then_some(cover::Mode::Set)),
            cover_profile: flags
                .get("coverprofile")
                .filter(|_| !flags.is_on("c"))
                .map(|file| absolute(&output_directory, file)),
            arguments,
            timeout: Some(limit).filter(|limit| !limit.is_zero() && !has(&"bench")),
            is_cacheable: !is_local
                && !session.options.force
                && !has(&"exec")
                && flags.for_binary.is_empty()
                && passed.clone().all(|(flag, _)| CACHEABLE.contains(&flag.name)),
            shows_passes: is_local || is_verbose || json || has(&"bench"),
            streams: is_local
                || json
                || has(&"bench")
                || is_verbose && (session.roots.len() == 1 || session.options.jobs == 1),
            keeps_binaries,
        })
    }
}

pub fn test(arguments: &Arguments, env: &GoEnv) -> Outcome {
    super::on_large_stack(|| test_packages(arguments, env))
}

fn test_packages(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Test)?;
    if session.roots.is_empty() {
        return Err("no packages to test".to_string().into());
    }
    let settings = Settings::read(&session)?;
    let mut targets = plan::plan(&mut session, &settings)?;
    let loaded: Vec<PackageId> = targets.iter().map(|target| target.root.unwrap_or(target.tested)).collect();
    super::watch::note_embeds(&session.loader.graph, &loaded);
    let planned = targets.iter().filter(|target| target.failure.is_none());
    let mut roots: Vec<PackageId> = planned.clone().filter_map(|target| target.root).collect();
    if session.options.only_prints() {
        let binaries = planned.filter_map(|target| target.binary.as_ref());
        roots = binaries
            .flat_map(|binary| binary.packages.external.into_iter().chain([binary.packages.internal]))
            .collect();
        roots.retain(|&id| !session.loader.graph[id].go_files.is_empty());
    }
    session.apply_gcflags(&roots);
    let build = session.compile(&roots);
    if session.options.only_prints() {
        return session.report(&build, &roots);
    }
    let mut reporter = session.reporter();
    reporter.excerpts &= !settings.json;
    let mut reported = Set::default();
    for target in &mut targets {
        let failures =
            target.root.filter(|_| target.failure.is_none()).map(|root| build.failures(&[root])).unwrap_or_default();
        for (id, errors) in failures {
            let package = &session.loader.graph[id];
            if reported.insert(id) {
                settings.print_errors(&package.description(), &reporter.package_errors(package, errors));
            }
            target.failure.get_or_insert(("build", package.description()));
        }
    }
    crate::commands::build::outlive_interrupts();
    let jobs = if arguments.get("bench").is_some() { 1 } else { session.options.jobs.min(targets.len()) };
    let reports = run_all(&Runner { session: &session, build: &build, settings: &settings }, &targets, jobs);
    if let Some((path, mode)) = settings.cover_profile.as_ref().zip(settings.cover) {
        let profile = format!("mode: {}\n", mode.name())
            + &reports.iter().map(|report| report.profile.as_str()).collect::<String>();
        std::fs::write(path, profile).map_err(|cause| format!("open {}: {}", path.display(), describe(&cause)))?;
    }
    if reports.len() == targets.len() && reports.iter().all(|report| report.passed) {
        return Ok(());
    }
    if !settings.json && !arguments.operands.is_empty() && !arguments.is_on("c") {
        println!("FAIL");
    }
    Err(Failure::Reported)
}

/// Prints each report as soon as those before it are printed.
fn run_all(runner: &Runner, targets: &[Target], jobs: usize) -> Vec<Report> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let reports = Mutex::new((Vec::new(), BTreeMap::new()));
    let is_stopped = || {
        crate::commands::build::was_interrupted()
            || runner.session.arguments.is_on("failfast") && has_failed.load(Ordering::Relaxed)
    };
    let work = || {
        while !is_stopped() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(target) = targets.get(index) else { break };
            let report = runner.run(target);
            has_failed.fetch_or(!report.passed, Ordering::Relaxed);
            let (printed, waiting) = &mut *reports.lock().expect("a panic ends the process");
            waiting.insert(index, report);
            while let Some(report) = waiting.remove(&printed.len()) {
                let _ = std::io::stdout().write_all(&report.text);
                printed.push(report);
            }
        }
    };
    if jobs == 1 {
        work()
    } else {
        drop(super::on_threads(jobs, &work))
    }
    reports.into_inner().expect("a panic ends the process").0
}

impl Settings {
    fn print_errors(&self, package: &str, errors: &str) {
        if self.json { print!("{}", gantry_gotest::build_event(package, errors)) } else { eprint!("{errors}") }
    }
}
