//! `test`: plans a binary for each package, builds them all, and runs them in parallel.

mod own_flags;
mod plan;
mod run;
mod settings;
mod vet;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use gantry_base::Set;
use gantry_base::parallel;
use gantry_load::PackageId;
use gantry_stdmod::describe;
pub use own_flags::read_arguments;
use plan::{Fault, Stage, Subject};
use run::{Report, Runner};
use settings::Settings;

use super::Invocation;
use crate::loading::Purpose;
use crate::private_executable::Shared;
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
    let mut subjects = plan::plan(&mut session, &settings)?;
    let loaded: Vec<PackageId> = subjects.iter().map(|subject| subject.root.unwrap_or(subject.tested)).collect();
    super::watch::note_embeds(&session.loader.graph, &loaded);
    let planned = subjects.iter().filter(|subject| subject.failure.is_none());
    let mut roots: Vec<PackageId> = planned.clone().filter_map(|subject| subject.root).collect();
    if session.options.only_prints() {
        let binaries = planned.filter_map(|subject| subject.binary.as_ref());
        roots = binaries
            .flat_map(|binary| binary.packages.external.into_iter().chain([binary.packages.internal]))
            .collect();
        roots.retain(|&id| !session.loader.graph[id].go_files.is_empty());
    }
    if !arguments.flags.test.skips_vet {
        session.options.vetted.extend(subjects.iter().flat_map(Subject::vetted));
    }
    session.prepare(&roots)?;
    session.check_stampable(subjects.iter().map(|subject| subject.tested), false)?;
    for binary in subjects.iter().filter_map(|subject| subject.binary.as_ref()) {
        session.check_fips(&binary.directive_files(&session.loader.graph), !arguments.flags.test.compiles_only)?;
    }
    let build = session.compile(&roots)?;
    let mut runner = Runner { session: &session, build: &build, settings: &settings, shared: None };
    // As in go, the packages that could not be set up are reported before any other.
    let unplanned: Vec<Subject> = subjects.extract_if(.., |subject| subject.failure.is_some()).collect();
    for subject in &unplanned {
        let errors = subject.failure.iter().flat_map(|fault| &fault.errors);
        errors.for_each(|(culprit, text)| session.print_errors(culprit, text));
        let _ = std::io::stdout().write_all(&runner.run(subject, runner.start(subject)).text);
    }
    if session.options.only_prints() {
        let vetted = subjects.iter().filter(|_| !arguments.flags.test.skips_vet);
        let flawed = vetted.filter_map(|subject| vet::report(&session, &build, subject)).count();
        session.report(&build, &roots)?;
        return if unplanned.is_empty() && flawed == 0 { Ok(()) } else { Err(Failure::Reported) };
    }
    session.print_decisions(&build);
    let mut reported = Set::default();
    for subject in &mut subjects {
        for (id, errors) in subject.root.map(|root| build.failures(&[root])).unwrap_or_default() {
            let package = &session.loader.graph[id];
            // A package's own errors come up again in its variant with tests.
            if reported.insert((package.path, errors.iter().map(ToString::to_string).collect::<Vec<_>>())) {
                session.print_errors(&package.description(), &session.reporter().package_errors(package, errors));
            }
            subject.failure.get_or_insert(Fault {
                stage: Stage::Build,
                culprit: package.description(),
                errors: Vec::new(),
            });
        }
        if subject.failure.is_none() && !arguments.flags.test.skips_vet {
            subject.failure = vet::report(&session, &build, subject);
        }
    }
    let binaries = subjects.iter().filter(|subject| subject.failure.is_none()).flat_map(|subject| &subject.binary);
    let mains: Vec<PackageId> = binaries.filter(|binary| binary.output.is_none()).map(|binary| binary.main).collect();
    runner.shared = Shared::new(&session, &build, &mains);
    // One that cannot be written is an error before any test has run.
    let profile = settings.cover_profile.as_deref().map(create_profile).transpose()?;
    super::run::outlive_interrupts();
    let jobs = if arguments.flags.test.runs_benchmarks { 1 } else { parallel::limit().min(subjects.len()) };
    let reports = run_all(&runner, &subjects, jobs);
    if let Some((mut file, mode)) = profile.zip(settings.cover) {
        let lines: String = reports.iter().map(|report| report.profile.as_str()).collect();
        let text = format!("mode: {}\n{lines}", mode.name());
        file.write_all(text.as_bytes())
            .map_err(|cause| format!("writing the coverage profile: {}", describe(&cause)))?;
    }
    if unplanned.is_empty() && reports.len() == subjects.len() && reports.iter().all(|report| report.passed) {
        return Ok(());
    }
    if !settings.json
        && !arguments.operands.is_empty()
        && !arguments.flags.test.compiles_only
        && !arguments.flags.test.fuzzes
    {
        println!("FAIL");
    }
    Err(Failure::Reported)
}

fn create_profile(path: &Path) -> Result<File, String> {
    File::create(path).map_err(|cause| format!("open {}: {}", path.display(), describe(&cause)))
}

/// Prints each report as soon as those before it are printed.
fn run_all(runner: &Runner, subjects: &[Subject], jobs: usize) -> Vec<Report> {
    // A package starts under the lock, so the first events come in the packages' order.
    let starts = Mutex::new(subjects.iter().map(|subject| (subject, runner.start(subject))).enumerate());
    let start_next = || starts.lock().expect("a panic ends the process").next();
    let has_failed = AtomicBool::new(false);
    let reports = Mutex::new((Vec::new(), BTreeMap::new()));
    let is_stopped =
        || super::run::was_interrupted() || runner.session.flags.test.fails_fast && has_failed.load(Ordering::Relaxed);
    let work = || {
        while !is_stopped() {
            let Some((index, (subject, transcript))) = start_next() else { break };
            let report = parallel::as_job(|| runner.run(subject, transcript));
            has_failed.fetch_or(!report.passed && subject.failure.is_none(), Ordering::Relaxed);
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
