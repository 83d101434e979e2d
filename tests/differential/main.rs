//! Runs batches of generated programs and reports each case that differs from gc.

use std::io::Result;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use gantry_differential::{Compiler, compare, write_batch};

const USAGE: &str = "usage: differential GANTRY DIRECTORY SEEDS CASES COMPILER...

Builds the CASES (such as 0..500) of each batch in SEEDS (such as 1..41) with each COMPILER: gc, plain-gc, debug or
release. The first is the reference. A batch that differs stays in DIRECTORY.";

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
        match batch_agrees(&directory.join(seed.to_string()), seed, cases.clone(), reference, candidates) {
            Ok(true) => println!("batch {seed}: {} cases agree", cases.len()),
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
    seed: usize,
    cases: Range<usize>,
    reference: &Compiler,
    candidates: &[Compiler],
) -> Result<bool> {
    write_batch(module, seed as u64, cases)?;
    let expected = reference.build(module)?;
    let mut agrees = true;
    for candidate in candidates {
        for difference in compare(&expected, &candidate.build(module)?)? {
            println!("batch {seed}, case {}:", difference.case);
            println!("  {}: {}\n  {}: {}", reference.name, difference.expected, candidate.name, difference.actual);
            agrees = false;
        }
    }
    if agrees {
        fs::remove_dir_all(module)?;
    }
    Ok(agrees)
}
