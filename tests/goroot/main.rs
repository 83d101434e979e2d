//! Runs the programs of `GOROOT/test` that must compile, or compile and run, with gantry.

mod reach;
mod recipe;
mod run;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::Mutex;

use clap::Parser;
use gantry_suite::{Expected, Gantry, Tally, exit_code, parse_slice, prepare_confinement};
use run::Runner;

#[derive(Parser)]
#[command(about = "Runs the run, compile and build tests of GOROOT/test, with loopback as the only network")]
struct Options {
    #[command(flatten)]
    gantry: Gantry,
    /// Take every Nth test, starting with the Ith, as in 1/8
    #[arg(long, value_name = "I/N", value_parser = parse_slice)]
    slice: Option<(usize, usize)>,
    /// Tests to run at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Seconds that one build or one program may take
    #[arg(long, default_value_t = 120)]
    timeout: u64,
    /// Write the names of the tests that end unexpectedly to this file
    #[arg(long, value_name = "FILE")]
    failures: Option<PathBuf>,
    /// Take only the tests that the file of --failures names
    #[arg(long, requires = "failures")]
    again: bool,
    /// Take only the tests whose names contain one of these, and show expected failures too
    filters: Vec<String>,
}

/// How much of a failure's output is shown.
const SHOWN_LINES: usize = 12;

fn main() -> ExitCode {
    exit_code(run_suite(&Options::parse()))
}

/// A toolchain that `GOTOOLCHAIN` selects has none, so the installed Go's serves for it too.
fn test_directory() -> std::io::Result<PathBuf> {
    let goroot = Command::new("go").args(["env", "GOROOT"]).env("GOTOOLCHAIN", "local").output()?.stdout;
    let directory = PathBuf::from(String::from_utf8_lossy(&goroot).trim()).join("test");
    directory
        .is_dir()
        .then_some(directory)
        .ok_or_else(|| std::io::Error::other("the installed Go has no test directory"))
}

fn run_suite(options: &Options) -> std::io::Result<bool> {
    prepare_confinement(&options.gantry.program()?)?;
    let runner = Runner {
        gantry: options.gantry.program()?,
        flags: options.gantry.flags(),
        root: test_directory()?,
        timeout: options.timeout,
    };
    let list = match options.gantry.release {
        false => include_str!("expected.txt"),
        true => concat!(include_str!("expected.txt"), include_str!("expected-release.txt")),
    };
    let expected = Expected::read(list)?;
    let mut tests = recipe::find(&runner.root)?;
    tests.retain(|test| options.filters.is_empty() || options.filters.iter().any(|part| test.name.contains(part)));
    if let Some(file) = options.failures.as_ref().filter(|_| options.again) {
        let names = std::fs::read_to_string(file)?;
        tests.retain(|test| names.lines().any(|name| name == test.name));
    }
    let elsewhere = tests.extract_if(.., |test| !test.applies).count();
    println!("{elsewhere} tests are for other targets or settings, and gc does not run them here either");
    let (first, step) = options.slice.unwrap_or((1, 1));

    let queue = Mutex::new(tests.iter().skip(first - 1).step_by(step));
    let results = Mutex::new((Tally::default(), String::new()));
    let work = || {
        let next = || queue.lock().expect("no worker panics").next();
        while let Some(test) = next() {
            let outcome = runner.run(test);
            let (tally, surprises) = &mut *results.lock().expect("no worker panics");
            let surprise = tally.count(outcome.is_ok(), expected.reason(&test.name));
            if surprise.is_some() {
                *surprises += &format!("{}\n", test.name);
            } else if outcome.is_ok() || options.filters.is_empty() {
                continue;
            }
            println!("FAIL {}: {}", test.name, surprise.unwrap_or("fails as expected"));
            let output = outcome.err().map(|error| error.to_string()).unwrap_or_default();
            output.lines().take(SHOWN_LINES).for_each(|line| println!("\t{line:.200}"));
        }
    };
    std::thread::scope(|scope| (0..options.jobs).for_each(|_| drop(scope.spawn(work))));
    let (tally, surprises) = results.into_inner().expect("no worker panics");
    options.failures.iter().try_for_each(|file| std::fs::write(file, &surprises))?;
    println!("in all: {tally}\n{}", tally.closing_line());
    Ok(tally.is_as_expected())
}
