//! Runs the tests of Go packages with gantry, and compares each top-level test with gc.
//!
//! gc runs only the tests that gantry does not pass. One that gc does not pass either is counted apart.

mod confine;
mod emulation;
mod expected;
mod oracle;
mod packages;
mod run;

use std::collections::BTreeMap;
use std::io::Result;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use confine::{confined, prepare_confinement};
pub use emulation::{emulator, on_target, target};
pub use expected::{Expected, Tally};
use oracle::Oracle;
pub use packages::{Package, list};
use run::{Compiler, Run, Settings, Verdict, Verdicts};

/// The compiler under test.
#[derive(clap::Args)]
pub struct Gantry {
    /// The compiler to test. By default, the one beside this program
    #[arg(long)]
    gantry: Option<PathBuf>,
    /// Build through LLVM
    #[arg(long)]
    pub release: bool,
    /// Another flag for gantry, as in --flag=-lto=off
    #[arg(long = "flag", value_name = "FLAG")]
    flags: Vec<String>,
}

static HAS_CGO: AtomicBool = AtomicBool::new(false);

impl Options {
    /// Call it before anything is listed or built.
    pub fn apply(&self) {
        HAS_CGO.store(self.cgo, Ordering::Relaxed);
    }
}

/// The value of `CGO_ENABLED`.
pub fn cgo_setting() -> &'static str {
    if HAS_CGO.load(Ordering::Relaxed) { "1" } else { "0" }
}

impl Gantry {
    pub fn program(&self) -> Result<PathBuf> {
        self.gantry.as_ref().map_or_else(|| Ok(std::env::current_exe()?.with_file_name("gantry")), std::path::absolute)
    }

    pub fn flags(&self) -> Vec<String> {
        self.release.then(|| "--release".to_string()).into_iter().chain(self.flags.iter().cloned()).collect()
    }
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub gantry: Gantry,
    /// Take every Nth package, starting with the Ith, as in 1/8
    #[arg(long, value_name = "I/N", value_parser = parse_slice)]
    slice: Option<(usize, usize)>,
    /// Packages to test at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Seconds after which one run of a package's tests counts as hung
    #[arg(long, default_value_t = 300)]
    timeout: u64,
    /// Stop a package's tests after this many seconds, and count as failed the unfinished ones that gc passes in that time
    #[arg(long, value_name = "SECONDS")]
    cap: Option<u64>,
    /// Do not ask gc, which takes most of the time: every test that does not pass counts as failed
    #[arg(long)]
    without_gc: bool,
    /// Build each package's tests without running them, and count packages
    #[arg(long)]
    build_only: bool,
    /// Have gantry answer the `go build` and `go run` that tests start
    #[arg(long)]
    as_go: bool,
    /// Enable cgo, for both compilers
    #[arg(long)]
    cgo: bool,
    /// Keep the output of each package's tests in this directory
    #[arg(long, value_name = "DIRECTORY")]
    logs: Option<PathBuf>,
}

/// What `go env` says.
pub fn go_env(name: &str) -> Result<String> {
    let printed = std::process::Command::new("go").args(["env", name]).output()?.stdout;
    Ok(String::from_utf8_lossy(&printed).trim().to_string())
}

/// The release of the Go that `GOTOOLCHAIN` selects.
pub fn go_release() -> Result<gantry_contract::Release> {
    let version = go_env("GOVERSION")?;
    gantry_contract::Release::of_version(&version)
        .ok_or_else(|| std::io::Error::other(format!("{version} is not supported")))
}

pub fn parse_slice(text: &str) -> std::result::Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(index, count)| (1..=*count).contains(index)).ok_or_else(|| "want I/N, with 1 <= I <= N".into())
}

/// 0 if all was as expected, 1 if not, and 2 if the suite could not run.
pub fn exit_code(as_expected: Result<bool>) -> ExitCode {
    match as_expected {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

pub struct Suite<'a> {
    /// The directory in which to build.
    pub module: &'a Path,
    pub packages: Vec<Package>,
    /// The text of the list of expected failures.
    pub expected: &'static str,
    pub short: bool,
}

impl Suite<'_> {
    /// Says whether every outcome was the expected one.
    pub fn run(&self, options: &Options) -> Result<bool> {
        prepare_confinement(&options.gantry.program()?)?;
        let comparison = Comparison {
            gantry: Compiler {
                program: options.gantry.program()?,
                flags: [options.gantry.flags(), vec!["-vet=off".into()]].concat(),
                as_go: options.as_go,
            },
            oracle: (!options.without_gc).then(Oracle::new).transpose()?,
            expected: Expected::read(self.expected)?,
            settings: Settings {
                module: self.module,
                short: self.short,
                timeout: options.timeout,
                cap: options.cap.map(Duration::from_secs),
                build_only: options.build_only,
            },
            logs: options.logs.as_deref(),
        };
        let (first, step) = options.slice.unwrap_or((1, 1));
        let chosen = self.packages.iter().skip(first - 1).step_by(step);
        let (count, queue) = (chosen.len(), Mutex::new(chosen));
        let tallies = Mutex::new(BTreeMap::<&str, Tally>::new());
        let work = || -> Result<()> {
            let next = || queue.lock().expect("no worker panics").next();
            while let Some(package) = next() {
                let counts = comparison.package(package)?;
                tallies.lock().expect("no worker panics").entry(&package.module).or_default().add(&counts);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..options.jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
        })?;
        let modules = tallies.into_inner().expect("no worker panics");
        let mut tally = Tally::default();
        modules.values().for_each(|counts| tally.add(counts));
        if modules.len() > 1 {
            modules.iter().for_each(|(module, counts)| println!("module {module}: {counts}"));
            let clean = modules.values().filter(|counts| counts.is_clean()).count();
            println!("{count} packages of {} modules, of which {clean} pass every test", modules.len());
        }
        println!("in all: {tally}\n{}", tally.closing_line());
        Ok(tally.is_as_expected())
    }
}

struct Comparison<'a> {
    gantry: Compiler,
    oracle: Option<Oracle>,
    expected: Expected,
    settings: Settings<'a>,
    logs: Option<&'a Path>,
}

impl Comparison<'_> {
    fn package(&self, package: &Package) -> Result<Tally> {
        let mut run =
            self.gantry.test(package, package.is_narrowed.then_some(&package.declared_tests), &self.settings)?;
        let oracle = self.oracle.as_ref().filter(|_| !self.settings.build_only);
        let gc_verdicts = oracle.map(|oracle| oracle.judge(package, &run, &self.settings)).transpose()?;
        if let Some(gc_verdicts) = &gc_verdicts {
            self.finish_what_gc_finished(package, &mut run, gc_verdicts)?;
        }
        if let Some(directory) = self.logs {
            std::fs::create_dir_all(directory)?;
            std::fs::write(directory.join(package.path.replace('/', "_") + ".log"), &run.log)?;
        }
        let mut tally = Tally::default();
        let mut report = if self.settings.build_only {
            tally.count(run.built, None);
            String::new()
        } else {
            self.count_tests(package, &run, gc_verdicts.as_ref(), &mut tally)
        };
        if !run.built && (self.settings.build_only || !report.is_empty()) {
            report = format!("FAIL {} does not build:\n{}", package.path, run.log);
        }
        println!("{report}{}: {tally}", package.path);
        Ok(tally)
    }

    /// A test that the cap left little or no time gets all of it, if gc passed the test within the cap.
    fn finish_what_gc_finished(&self, package: &Package, run: &mut Run, gc_verdicts: &Verdicts) -> Result<()> {
        let mut owed = Vec::from_iter(run.with(Verdict::Unfinished).into_iter().map(String::from));
        owed.retain(|name| gc_verdicts.get(name) == Some(&Verdict::Passed));
        while !owed.is_empty() {
            let (again, count) = (self.gantry.test(package, Some(&owed), &self.settings)?, owed.len());
            owed.retain(|name| again.verdicts[name] == Verdict::Unfinished);
            if owed.len() == count {
                // One test took all the time, or else the package's initialisation did.
                owed.retain(|name| again.cut_off.as_ref().is_some_and(|slow| slow != name));
            }
            run.verdicts.extend(again.verdicts);
            run.log += &again.log;
        }
        Ok(())
    }

    /// Returns a line for each surprise.
    fn count_tests(&self, package: &Package, run: &Run, gc_verdicts: Option<&Verdicts>, tally: &mut Tally) -> String {
        let mut report = String::new();
        for (name, &verdict) in &run.verdicts {
            let passed = verdict == Verdict::Passed;
            match gc_verdicts.map_or(Some(&Verdict::Passed), |verdicts| verdicts.get(name)) {
                _ if passed => {}
                Some(Verdict::Passed) => {}
                Some(Verdict::Unfinished) => {
                    tally.unfinished += 1;
                    continue;
                }
                _ => {
                    tally.without_oracle += 1;
                    continue;
                }
            }
            let name = format!("{}.{name}", package.path);
            if let Some(surprise) = tally.count(passed, self.expected.reason(&name)) {
                report += &format!("FAIL {name}: {}\n", if passed { surprise } else { verdict.text() });
            }
        }
        report
    }
}
