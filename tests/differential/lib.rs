//! Differential testing: generated programs must print the same under gc and under each of gantry's backends.

mod batch;
mod generate;
mod operands;
mod packages;
mod plant;

use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

pub use batch::Family;
use gantry_suite::emulator;
pub use plant::{MISCOMPILES, Miscompile};

/// Ends a miscompiled program that loops.
const RUN_SECONDS: &str = "120";

/// A command that builds the module in the current directory, given `-o`.
pub struct Compiler {
    pub name: String,
    pub program: PathBuf,
    pub flags: Vec<String>,
    /// In place of the one that the environment names.
    pub cache: Option<PathBuf>,
}

impl Compiler {
    pub fn gc() -> Compiler {
        Compiler { name: "gc".into(), program: "go".into(), flags: Vec::new(), cache: None }
    }

    /// gc without its optimiser, which is quicker, and a second opinion on a difference.
    pub fn plain_gc() -> Compiler {
        Compiler {
            name: "plain-gc".into(),
            flags: vec!["-gcflags=batch/...=-N -l -dwarf=false".into(), "-ldflags=-w".into()],
            ..Compiler::gc()
        }
    }

    pub fn debug(gantry: &Path) -> Compiler {
        Compiler { name: "debug".into(), program: gantry.into(), flags: Vec::new(), cache: None }
    }

    pub fn release(gantry: &Path) -> Compiler {
        Compiler { name: "release".into(), flags: vec!["-release".into()], ..Compiler::debug(gantry) }
    }

    pub fn build(&self, module: &Path) -> Result<PathBuf> {
        let executable = module.join(format!("{}.exe", self.name));
        let mut command = Command::new(&self.program);
        command.envs(self.cache.iter().map(|cache| ("GANTRY_CACHE", cache)));
        let output = command.current_dir(module).arg("build").args(&self.flags).arg("-o").arg(&executable).output()?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(Error::other(format!("{} cannot build {}:\n{message}", self.name, module.display())));
        }
        Ok(executable)
    }
}

/// A case that saw something else than under gc.
#[derive(Debug)]
pub struct Difference {
    pub case: usize,
    /// The first line that differs when the case runs alone. It names a statement, an initialiser, or a call by its number.
    pub expected: String,
    pub actual: String,
}

/// Runs all cases, or one verbosely, with a collector that runs often and overwrites what it frees.
fn run(executable: &Path, case: Option<usize>) -> Result<(bool, String)> {
    let mut command = Command::new("timeout");
    command.arg(RUN_SECONDS).args(emulator()).arg(executable).args(case.map(|case| case.to_string()));
    let output = command.env("GOGC", "5").env("GODEBUG", "clobberfree=1").output()?;
    Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// Compares two builds of one batch. A crash hides the cases after it, so it is the last difference.
pub fn compare(reference: &Path, candidate: &Path) -> Result<Vec<Difference>> {
    let (succeeded, expected) = run(reference, None)?;
    if !succeeded {
        return Err(Error::other(format!("{} fails, so the generator is at fault:\n{expected}", reference.display())));
    }
    let (_, actual) = run(candidate, None)?;
    let mut actual_lines = actual.lines();
    let mut differences = Vec::new();
    for expected in expected.lines() {
        let actual = actual_lines.next().unwrap_or_default();
        if actual == expected {
            continue;
        }
        let case = expected.split(' ').next().and_then(|case| case.parse().ok());
        let case = case.ok_or_else(|| Error::other(format!("no case number in {expected:?}")))?;
        let ((_, expected_alone), (_, actual_alone)) = (run(reference, Some(case))?, run(candidate, Some(case))?);
        let mut pairs = expected_alone.lines().zip(actual_alone.lines());
        let first = pairs.find(|(expected, actual)| expected != actual).unwrap_or((expected, actual));
        differences.push(Difference { case, expected: first.0.into(), actual: first.1.into() });
        if actual.split_once(' ').is_none_or(|(_, digest)| digest.parse::<u64>().is_err()) {
            break;
        }
    }
    Ok(differences)
}

/// The cases whose results depend on whether gc optimises. No program can rely on those.
pub fn unsettled_cases(module: &Path) -> Result<Vec<usize>> {
    let differences = compare(&Compiler::gc().build(module)?, &Compiler::plain_gc().build(module)?)?;
    Ok(differences.into_iter().map(|difference| difference.case).collect())
}
