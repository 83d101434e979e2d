//! Builds one package's tests and runs them, going on after a test that brings the process down.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::confine::confined;
use crate::packages::Package;

/// With `-test.v=test2json` each line of the framework's own starts with this.
const MARKER: char = '\x16';
/// After this many crashes in a package, the tests that are left count as not run.
const MAX_CRASHES: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Skipped,
    Crashed,
    NotRun,
    /// The cap on the package's time came first.
    Unfinished,
}

impl Verdict {
    pub fn text(self) -> &'static str {
        match self {
            Verdict::Passed => "passes",
            Verdict::Failed => "fails",
            Verdict::Skipped => "is skipped",
            Verdict::Crashed => "crashes or hangs",
            Verdict::NotRun => "was not run",
            Verdict::Unfinished => "did not finish in time",
        }
    }
}

pub type Verdicts = BTreeMap<String, Verdict>;

pub struct Compiler {
    pub program: PathBuf,
    pub flags: Vec<String>,
    /// Whether it also builds the programs that tests ask `go` for.
    pub as_go: bool,
}

/// How to build and run tests, whichever the compiler.
pub struct Settings<'a> {
    /// The directory in which to build.
    pub module: &'a Path,
    pub short: bool,
    /// Seconds after which one run of the tests counts as hung.
    pub timeout: u64,
    /// For all the runs of one package's tests.
    pub cap: Option<Duration>,
    pub build_only: bool,
}

pub struct Run {
    pub built: bool,
    pub verdicts: Verdicts,
    /// The test that was running when the cap came.
    pub cut_off: Option<String>,
    pub log: String,
}

/// Both streams of the command, through a file, so that a process that it leaves behind holds nothing up.
fn output_of(command: &mut Command, scratch: &Path) -> Result<String> {
    let path = scratch.join("output");
    let file = File::create(&path)?;
    command.env("CGO_ENABLED", crate::cgo_setting()).env("GANTRY_HANDOVER", "off");
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).status()?;
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned())
}

impl Compiler {
    /// Runs the `selected` tests, or else all.
    pub fn test(&self, package: &Package, selected: Option<&[String]>, settings: &Settings) -> Result<Run> {
        let scratch = tempfile::tempdir()?;
        let name = package.path.rsplit('/').next().unwrap_or_default();
        let binary = scratch.path().join(format!("{name}.test"));
        let mut build = Command::new(&self.program);
        build.args(["test", "-c"]).args(&self.flags).arg("-o").arg(&binary).arg(&package.path);
        let log = output_of(build.current_dir(settings.module), scratch.path())?;
        let names = selected.unwrap_or(&package.declared_tests).iter();
        let verdicts = names.map(|name| (name.clone(), Verdict::NotRun)).collect();
        let mut run = Run { built: binary.exists(), verdicts, cut_off: None, log };
        if !run.built || settings.build_only {
            return Ok(run);
        }
        let environment = if self.as_go { self.pose_as_go(scratch.path())? } else { Vec::new() };
        let started = Instant::now();
        let time_left = || settings.cap.map_or(Duration::MAX, |cap| cap.saturating_sub(started.elapsed()));
        let execute = |flags: &[&str]| {
            let mut command = confined(&[scratch.path()]);
            // The binary's own timer needs a runtime that still works.
            let limit = Duration::from_secs(settings.timeout + 10).min(time_left()).as_secs() + 1;
            command.args(["timeout", "-s", "KILL", &limit.to_string()]);
            command.args(crate::emulator()).arg(&binary).args(flags);
            command.envs(environment.iter().cloned());
            output_of(command.current_dir(&package.directory).env("PWD", &package.directory), scratch.path())
        };
        if selected.is_none() {
            let listing = execute(&["-test.list=^(Test|Example|Fuzz)"])?;
            let is_test = |line: &&str| ["Test", "Example", "Fuzz"].iter().any(|kind| line.starts_with(kind));
            run.verdicts.extend(listing.lines().filter(is_test).map(|name| (name.to_string(), Verdict::NotRun)));
        }
        for _ in 0..=MAX_CRASHES {
            let pending = run.with(Verdict::NotRun);
            if pending.is_empty() {
                break;
            }
            let only = pattern_for_first(&pending);
            let limit = format!("-test.timeout={}s", settings.timeout);
            let short = format!("-test.short={}", settings.short);
            let before = pending.len();
            let output = execute(&[&short, "-test.v=test2json", "-test.paniconexit0", &limit, &only])?;
            if time_left().is_zero() {
                run.record(&output, Verdict::Unfinished);
                run.cut_off = run.with(Verdict::Unfinished).first().map(|name| name.to_string());
                run.verdicts.values_mut().filter(|it| **it == Verdict::NotRun).for_each(|it| *it = Verdict::Unfinished);
                break;
            }
            run.record(&output, Verdict::Crashed);
            if run.with(Verdict::NotRun).len() == before {
                break;
            }
        }
        Ok(run)
    }

    /// Puts a `go` of our own in `directory`, and gives the variables under which tests find it.
    fn pose_as_go(&self, directory: &Path) -> Result<Vec<(&'static str, OsString)>> {
        std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/as-go"), directory.join("go"))?;
        let real = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([directory.into()].into_iter().chain(std::env::split_paths(&real)));
        Ok(vec![
            ("PATH", path.map_err(Error::other)?),
            ("SUITE_REAL_PATH", real),
            ("SUITE_GANTRY", self.program.clone().into()),
        ])
    }
}

/// The flag that selects as many of the tests as fit in one argument. The rest wait for another run.
fn pattern_for_first(tests: &[&str]) -> String {
    const LONGEST_ARGUMENT: usize = 100_000;
    let mut length = 0;
    let fitting = tests.iter().take_while(|name| {
        length += name.len() + 1;
        length < LONGEST_ARGUMENT
    });
    format!("-test.run=^({})$", tests[..fitting.count()].join("|"))
}

impl Run {
    pub fn with(&self, verdict: Verdict) -> Vec<&str> {
        self.verdicts.iter().filter(|(_, known)| **known == verdict).map(|(name, _)| name.as_str()).collect()
    }

    /// `interrupted` is the verdict for a test that was running when the output ended.
    fn record(&mut self, output: &str, interrupted: Verdict) {
        let mut running = Vec::new();
        for line in output.lines().filter_map(|line| Some(line.rsplit_once(MARKER)?.1)) {
            let mut words = line.split_whitespace().skip(1);
            let (Some(event), Some(name)) = (words.next(), words.next()) else { continue };
            let verdict = match event {
                "PASS:" => Verdict::Passed,
                "FAIL:" => Verdict::Failed,
                "SKIP:" => Verdict::Skipped,
                "RUN" | "CONT" => {
                    running.extend(name.split('/').next());
                    continue;
                }
                _ => continue,
            };
            // A package and its external tests may each have a test of one name.
            if let Some(known @ (Verdict::NotRun | Verdict::Passed)) = self.verdicts.get_mut(name) {
                *known = verdict;
            }
        }
        // A test that panics reports its own failure. Any other crash falls to the latest test that has no verdict.
        let latest = running.iter().rev().find(|&&name| self.verdicts.get(name) != Some(&Verdict::Passed));
        if let Some(verdict @ Verdict::NotRun) = latest.and_then(|&name| self.verdicts.get_mut(name)) {
            *verdict = interrupted;
        }
        self.log += &output.replace(MARKER, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_falls_to_the_running_test() {
        let names = ["TestA", "TestB", "TestC", "TestD"];
        let verdicts = names.map(|name| (name.to_string(), Verdict::NotRun)).into();
        let mut run = Run { built: true, verdicts, cut_off: None, log: String::new() };
        run.record("\x16=== RUN   TestA\nnoise\x16--- PASS: TestA (0.00s)\n", Verdict::Crashed);
        run.record(
            "\x16=== RUN   TestB\n\x16=== PAUSE TestB\n\x16=== RUN   TestC/x\n\x16--- PASS: TestC/x (0s)\nfatal",
            Verdict::Crashed,
        );
        let want = [Verdict::Passed, Verdict::NotRun, Verdict::Crashed, Verdict::NotRun];
        assert_eq!(names.map(|name| run.verdicts[name]), want);
    }
}
