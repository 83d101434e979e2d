//! Runs batches of generated programs and reports each case that differs from gc.

use std::io::Result;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use gantry_differential::{Compiler, Family, compare, unsettled_cases};

const USAGE: &str =
    "usage: differential [--family=functions|operands|packages] GANTRY DIRECTORY SEEDS CASES COMPILER...

Builds the CASES (such as 0..500) of each batch in SEEDS (such as 1..41) with each COMPILER: gc, plain-gc, debug or
release. The first is the reference. A batch that differs stays in DIRECTORY. The language is that of the installed
Go, which GOTOOLCHAIN chooses.";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match run(&arguments) {
        Some(0) => ExitCode::SUCCESS,
        Some(_) => ExitCode::FAILURE,
        None => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}

/// Gives the number of batches that failed, or `None` if the arguments are wrong.
fn run(arguments: &[String]) -> Option<usize> {
    let (family, arguments) = match arguments.first()?.strip_prefix("--family=") {
        Some(name) => (Family::named(name)?, &arguments[1..]),
        None => (Family::Functions, arguments),
    };
    let [gantry, directory, seeds, cases, compilers @ ..] = arguments else { return None };
    let (gantry, directory) = (std::path::absolute(gantry).ok()?, std::path::absolute(directory).ok()?);
    let (seeds, cases) = (parse_range(seeds)?, parse_range(cases)?);
    let compiler = |name: &String| {
        let known = [Compiler::gc(), Compiler::plain_gc(), Compiler::debug(&gantry), Compiler::release(&gantry)];
        known.into_iter().find(|compiler| compiler.name == *name)
    };
    let compilers: Vec<_> = compilers.iter().map(compiler).collect::<Option<_>>()?;
    let (reference, candidates) = compilers.split_first()?;
    let mut failures = 0;
    for seed in seeds {
        match batch_agrees(&directory.join(seed.to_string()), family, seed, cases.clone(), reference, candidates) {
            Ok(true) => {}
            Ok(false) => failures += 1,
            Err(error) => {
                println!("batch {seed}: {error}");
                failures += 1;
            }
        }
    }
    Some(failures)
}

fn parse_range(text: &str) -> Option<Range<usize>> {
    let (start, end) = text.split_once("..")?;
    Some(start.parse().ok()?..end.parse().ok()?)
}

fn batch_agrees(
    module: &Path,
    family: Family,
    seed: usize,
    cases: Range<usize>,
    reference: &Compiler,
    candidates: &[Compiler],
) -> Result<bool> {
    family.write_batch(module, gantry_suite::go_release()?, seed as u64, cases.clone())?;
    let expected = reference.build(module)?;
    let unsettled = if family == Family::Operands { unsettled_cases(module)? } else { Vec::new() };
    if !unsettled.is_empty() {
        println!("batch {seed}: cases {unsettled:?} are left out, since gc's optimiser changes their results");
    }
    let mut agrees = true;
    for candidate in candidates {
        let differences = compare(&expected, &candidate.build(module)?)?;
        for difference in differences.iter().filter(|difference| !unsettled.contains(&difference.case)) {
            println!("batch {seed}, case {}:", difference.case);
            println!("  {}: {}\n  {}: {}", reference.name, difference.expected, candidate.name, difference.actual);
            agrees = false;
        }
    }
    if agrees {
        println!("batch {seed}: {} cases agree", cases.len() - unsettled.len());
        fs::remove_dir_all(module)?;
    }
    Ok(agrees)
}
