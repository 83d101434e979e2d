//! Runs the short tests of the standard library with gantry, and compares each top-level test with gc.
//!
//! gc runs only the tests that gantry does not pass. One that gc does not pass either is left out of the counts.

mod expected;
mod packages;
mod run;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use expected::{Expected, Tally};
use packages::Package;
use run::{Compiler, Verdict};

#[derive(Parser)]
#[command(about = "Runs the standard library's short tests with gantry, with loopback as the only network")]
struct Options {
    /// The compiler to test. By default, the one beside this program
    #[arg(long)]
    gantry: Option<PathBuf>,
    /// Build through LLVM
    #[arg(long)]
    release: bool,
    /// Take every Nth package, starting with the Ith, as in 1/8
    #[arg(long, value_name = "I/N", value_parser = parse_slice)]
    slice: Option<(usize, usize)>,
    /// Packages to test at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Seconds that one run of a package's tests may take
    #[arg(long, default_value_t = 300)]
    timeout: u64,
    /// Keep the output of each package's tests in this directory
    #[arg(long, value_name = "DIRECTORY")]
    logs: Option<PathBuf>,
    /// Patterns as `go list` takes them. By default, the public packages other than the runtime's
    packages: Vec<String>,
}

fn parse_slice(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(index, count)| (1..=*count).contains(index)).ok_or_else(|| "want I/N, with 1 <= I <= N".into())
}

fn main() -> ExitCode {
    match run_suite(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("std-suite: {error}");
            ExitCode::from(2)
        }
    }
}

fn run_suite(options: &Options) -> std::io::Result<bool> {
    run::require_isolation()?;
    let gantry = options
        .gantry
        .clone()
        .map_or_else(|| Ok(std::env::current_exe()?.with_file_name("gantry")), std::path::absolute)?;
    let gantry = Compiler { program: gantry, flags: if options.release { &["--release"] } else { &[] } };
    let expected = Expected::parse(include_str!("expected.txt")).map_err(std::io::Error::other)?;
    let (first, step) = options.slice.unwrap_or((1, 1));
    let queue = Mutex::new(packages::list(&options.packages)?.into_iter().skip(first - 1).step_by(step));
    let tally = Mutex::new(Tally::default());
    let work = || -> std::io::Result<()> {
        let next = || queue.lock().expect("no worker panics").next();
        while let Some(package) = next() {
            let counts = compare(&package, &gantry, &expected, options)?;
            tally.lock().expect("no worker panics").add(&counts);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    let tally = tally.into_inner().expect("no worker panics");
    println!("{tally}");
    Ok(tally.is_as_expected())
}

fn compare(package: &Package, gantry: &Compiler, expected: &Expected, options: &Options) -> std::io::Result<Tally> {
    let ours = gantry.test(package, None, options.timeout)?;
    if let Some(directory) = &options.logs {
        keep_log(directory, package, &ours.log)?;
    }
    let doubtful: Vec<String> = ours
        .verdicts
        .iter()
        .filter(|(_, verdict)| **verdict != Verdict::Passed)
        .map(|(name, _)| name.clone())
        .collect();
    let gc = Compiler { program: "go".into(), flags: &["-vet=off"] };
    let theirs = if doubtful.is_empty() { None } else { Some(gc.test(package, Some(&doubtful), options.timeout)?) };
    let (mut tally, mut report) = (Tally::default(), String::new());
    for (name, verdict) in &ours.verdicts {
        let gc_passes = || theirs.as_ref().is_some_and(|run| run.verdicts.get(name) == Some(&Verdict::Passed));
        if *verdict == Verdict::Passed || gc_passes() {
            let name = format!("{}.{name}", package.path);
            if let Some(surprise) = tally.count(*verdict == Verdict::Passed, expected.reason(&name)) {
                report +=
                    &format!("FAIL {name}: {}\n", if *verdict == Verdict::Passed { surprise } else { verdict.text() });
            }
        }
    }
    if !ours.built {
        report = format!("FAIL {} does not build:\n{}", package.path, ours.log);
    }
    println!("{report}{}: {tally}", package.path);
    Ok(tally)
}

fn keep_log(directory: &Path, package: &Package, log: &str) -> std::io::Result<()> {
    std::fs::create_dir_all(directory)?;
    std::fs::write(directory.join(package.path.replace('/', "_") + ".log"), log)
}
