//! `test`: plans a binary for each package, builds them all, and runs them in parallel.

mod own_flags;
mod plan;
mod run;
mod settings;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gantry_base::Set;
use gantry_base::parallel;
use gantry_load::PackageId;
use gantry_stdmod::describe;
pub use own_flags::read_arguments;
use plan::{Fault, Stage, Target};
use run::{Report, Runner};
use settings::Settings;

use super::Invocation;
use crate::loading::Purpose;
use crate::session::Session;
use crate::{Failure, Outcome};

pub fn test(invocation: &Invocation) -> Outcome {
    parallel::on_large_stack(|| test_packages(invocation))
}

fn test_packages(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Test)?;
    if session.roots.is_empty() {
        return Err("no packages to test".to_string().into());
    }
    session.errors_as_json &= !gantry_modules::is_debug_setting_on("gotestjsonbuildtext");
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
    session.prepare(&roots)?;
    session.check_stampable(targets.iter().map(|target| target.tested), false)?;
    for binary in targets.iter().filter_map(|target| target.binary.as_ref()) {
        session.check_fips(&binary.directive_files(&session.loader.graph), !arguments.is_on("c"))?;
    }
    let build = session.compile(&roots)?;
    let runner = Runner { session: &session, build: &build, settings: &settings };
    // As in go, the packages that could not be set up are reported before any other.
    let unplanned: Vec<Target> = targets.extract_if(.., |target| target.failure.is_some()).collect();
    for target in &unplanned {
        let errors = target.failure.iter().flat_map(|fault| &fault.errors);
        errors.for_each(|(culprit, text)| session.print_errors(culprit, text));
        let _ = std::io::stdout().write_all(&runner.run(target).text);
    }
    if session.options.only_prints() {
        session.report(&build, &roots)?;
        return if unplanned.is_empty() { Ok(()) } else { Err(Failure::Reported) };
    }
    let mut reported = Set::default();
    for target in &mut targets {
        for (id, errors) in target.root.map(|root| build.failures(&[root])).unwrap_or_default() {
            let package = &session.loader.graph[id];
            // A package's own errors come up again in its variant with tests.
            if reported.insert((package.path, errors.iter().map(ToString::to_string).collect::<Vec<_>>())) {
                session.print_errors(&package.description(), &session.reporter().package_errors(package, errors));
            }
            target.failure.get_or_insert(Fault {
                stage: Stage::Build,
                culprit: package.description(),
                errors: Vec::new(),
            });
        }
    }
    // One that cannot be written is an error before any test has run.
    let profile = settings.cover_profile.as_deref().map(create_profile).transpose()?;
    super::run::outlive_interrupts();
    let jobs = if arguments.given("bench").is_some() { 1 } else { session.options.jobs.min(targets.len()) };
    let reports = run_all(&runner, &targets, jobs);
    if let Some((mut file, mode)) = profile.zip(settings.cover) {
        let lines: String = reports.iter().map(|report| report.profile.as_str()).collect();
        let text = format!("mode: {}\n{lines}", mode.name());
        file.write_all(text.as_bytes())
            .map_err(|cause| format!("writing the coverage profile: {}", describe(&cause)))?;
    }
    if unplanned.is_empty() && reports.len() == targets.len() && reports.iter().all(|report| report.passed) {
        return Ok(());
    }
    if !settings.json && !arguments.operands.is_empty() && !arguments.is_on("c") {
        println!("FAIL");
    }
    Err(Failure::Reported)
}

fn create_profile(path: &Path) -> Result<File, String> {
    File::create(path).map_err(|cause| format!("open {}: {}", path.display(), describe(&cause)))
}

/// Prints each report as soon as those before it are printed.
fn run_all(runner: &Runner, targets: &[Target], jobs: usize) -> Vec<Report> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let reports = Mutex::new((Vec::new(), BTreeMap::new()));
    let is_stopped = || {
        super::run::was_interrupted()
            || runner.session.arguments.is_on("failfast") && has_failed.load(Ordering::Relaxed)
    };
    let work = || {
        while !is_stopped() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(target) = targets.get(index) else { break };
            let report = parallel::as_job(|| runner.run(target));
            has_failed.fetch_or(!report.passed && target.failure.is_none(), Ordering::Relaxed);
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
        drop(parallel::on_threads(jobs, work))
    }
    reports.into_inner().expect("a panic ends the process").0
}
