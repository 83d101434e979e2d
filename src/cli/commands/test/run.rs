//! Links and runs one package's tests, or finds their result in the cache.

use std::io::{Stdout, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gantry_base::sym;
use gantry_build::{Build, Program};
use gantry_gotest::results::Slot;
use gantry_gotest::{Events, process};
use gantry_stdmod::describe;

use super::Settings;
use super::plan::{Binary, Target};
use crate::commands::build::{command_for, place_in_cache, prepare_output};
use crate::session::Session;

/// How long a binary may outlive its own `-timeout`.
const GRACE: Duration = Duration::from_secs(60);

pub(super) struct Runner<'a> {
    pub session: &'a Session<'a>,
    pub build: &'a Build<'a>,
    pub settings: &'a Settings,
}

pub(super) struct Report {
    pub passed: bool,
    /// What is still to be printed.
    pub text: Vec<u8>,
    /// The lines of the coverage profile.
    pub profile: String,
}

/// Where a package's output goes while it runs.
struct Transcript {
    events: Option<Events<Stdout>>,
    streams: bool,
    output: Vec<u8>,
    profile: String,
}

impl Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
        match &mut self.events {
            Some(events) => events.write(bytes),
            None if self.streams => drop(std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush())),
            None => {}
        }
    }
}

/// The last lines about a package, and `pass`, `fail` or `skip`.
type Verdict = (String, &'static str);

impl Runner<'_> {
    pub fn run(&self, target: &Target) -> Report {
        let (settings, path) = (self.settings, self.session.loader.graph[target.tested].path);
        let events = settings.json.then(|| Events::new(std::io::stdout(), &path));
        let mut transcript =
            Transcript { events, streams: settings.streams, output: Vec::new(), profile: String::new() };
        let mut failed_build = target.failure.as_ref().map(|(_, package)| package.clone());
        let (summary, action) = match (&target.failure, &target.binary, &target.untested) {
            (Some((stage, _)), ..) => (format!("FAIL\t{path} [{stage} failed]\n"), "fail"),
            (_, Some(binary), _) => self.test(binary, &mut transcript).unwrap_or_else(|cause| {
                let program = failed_build.insert(format!("{path}.test"));
                settings.print_errors(program, &format!("# {program}\n{cause}\n"));
                (format!("FAIL\t{path} [build failed]\n"), "fail")
            }),
            (_, _, Some(covered)) if covered.has_statements() => {
                transcript.profile = covered.empty_profile();
                (format!("\t{path}\t\tcoverage: 0.0% of statements\n"), "pass")
            }
            _ => (format!("?   \t{path}\t[no test files]\n"), "skip"),
        };
        let Transcript { events, output, profile, .. } = transcript;
        let mut text = Vec::new();
        if let Some(events) = events {
            events.finish(&summary, action, failed_build.as_deref());
        } else if target.failure.is_none() || !self.session.arguments.is_on("c") {
            let is_shown = action == "fail" || settings.shows_passes;
            let is_unfinished = is_shown && output.last().is_some_and(|&last| last != b'\n');
            text = if is_shown && !settings.streams { output } else { Vec::new() };
            text.extend(is_unfinished.then_some(b'\n').into_iter().chain(summary.bytes()));
        }
        Report { passed: action != "fail", text, profile }
    }

    fn program(&self, binary: &Binary) -> Result<Program, String> {
        let (packages, graph) = (&binary.packages, &self.session.loader.graph);
        let of_program = if graph[packages.tested].is_program() { &graph[packages.tested].go_files[..] } else { &[] };
        let files = [of_program, &packages.internal_files, &packages.external_files].concat();
        let mut program = self.session.program(binary.main, &files, false)?;
        program.strings.push((sym!("testing.testBinary"), b"1".to_vec()));
        Ok(program)
    }

    fn link(&self, binary: &Binary, program: &Program) -> Result<PathBuf, String> {
        let name = format!("{}.test", self.session.loader.graph[binary.packages.tested].executable_name());
        let path = match &binary.output {
            Some(output) => prepare_output(output).map(|()| output.clone())?,
            None => place_in_cache(self.session, binary.main, &name)?,
        };
        self.build.link(program, &path).map(|()| path)
    }

    /// The error is the linker's.
    fn test(&self, binary: &Binary, transcript: &mut Transcript) -> Result<Verdict, String> {
        let (settings, tested) = (self.settings, &self.session.loader.graph[binary.packages.tested]);
        let (program, directory) = (self.program(binary)?, &binary.packages.directory);
        let mut executable = settings.keeps_binaries.then(|| self.link(binary, &program)).transpose()?;
        if self.session.arguments.is_on("c") {
            return Ok((String::new(), "pass"));
        }
        let root = tested.module.as_ref().map(|module| &module.directory).or(self
            .session
            .loader
            .test_goroot
            .as_ref()
            .filter(|_| tested.standard));
        let slot = root.filter(|_| settings.is_cacheable).map(|root| {
            let arguments = [&settings.arguments[..], &[settings.cover_profile.is_some().to_string()]].concat();
            Slot::new(&self.session.cache, self.build.identity(&program), &arguments, directory, root)
        });
        if let Some([output, profile]) = slot.as_ref().and_then(Slot::get) {
            transcript.write(output);
            transcript.profile = String::from_utf8_lossy(profile).into_owned();
            return Ok(self.passed(&tested.path, "(cached)", output));
        }
        let executable = executable.take().map_or_else(|| self.link(binary, &program), Ok)?;
        let start = Instant::now();
        let failure =
            self.execute(&executable, directory, slot.as_ref(), transcript).unwrap_or_else(|cause| Some(cause + "\n"));
        let time = format!("{:.3}s", start.elapsed().as_secs_f64());
        Ok(match failure {
            None => self.passed(&tested.path, &time, &transcript.output),
            Some(cause) => (format!("{cause}FAIL\t{}\t{time}\n", tested.path), "fail"),
        })
    }

    /// If the tests fail, returns what is to be said besides their output.
    fn execute(
        &self,
        executable: &Path,
        directory: &Path,
        slot: Option<&Slot>,
        transcript: &mut Transcript,
    ) -> Result<Option<String>, String> {
        let (settings, loader) = (self.settings, &self.session.loader);
        let needs_files = slot.is_some() || settings.cover_profile.is_some();
        let scratch = needs_files.then(|| tempfile::Builder::new().prefix("gantry-test").tempdir()).transpose();
        let scratch = scratch.map_err(|cause| format!("making a temporary directory: {cause}"))?;
        let file = |name: &str| scratch.as_ref().map(|scratch| scratch.path().join(name));
        let (log, profile) = (slot.and(file("log")), settings.cover_profile.as_ref().and(file("profile")));

        let mut command = command_for(self.session.arguments, executable)?;
        command.args(log.iter().map(|log| format!("-test.testlogfile={}", log.display())));
        command.args(profile.iter().map(|profile| format!("-test.coverprofile={}", profile.display())));
        command
            .args(&settings.arguments)
            .current_dir(directory)
            .env("PWD", directory)
            .env_remove(crate::commands::watch::ROUND);
        // As under go, a test that runs `go` finds the one that matches its std.
        let tools = loader.test_goroot.as_ref().unwrap_or(&loader.context.files.std.root).join("bin");
        command.envs(
            std::env::var("PATH")
                .ok()
                .filter(|_| tools.is_dir())
                .map(|path| ("PATH", format!("{}:{path}", tools.display()))),
        );
        if self.session.options.trace {
            eprintln!("{command:?}");
        }
        let limit = settings.timeout.map(|timeout| timeout + GRACE);
        let started = SystemTime::now();
        let ending = process::run(command, limit, |bytes| transcript.write(bytes));
        let ending = ending.map_err(|cause| format!("fork/exec {}: {}", executable.display(), describe(&cause)))?;

        let text = profile.and_then(|profile| std::fs::read_to_string(profile).ok()).unwrap_or_default();
        transcript.profile = text.split_once('\n').map_or("", |(_mode, lines)| lines).to_string();
        if let Some(limit) = limit.filter(|_| ending.ran_too_long) {
            return Ok(Some(format!("*** Test killed: ran too long ({limit:?}).\n")));
        }
        if !ending.status.success() {
            let is_explained = !transcript.output.is_empty() && ending.status.code().is_some() && !self.is_local();
            return Ok(Some(if is_explained { String::new() } else { process::describe(ending.status) + "\n" }));
        }
        if let Some((slot, log)) = slot.zip(log.and_then(|log| std::fs::read(log).ok())) {
            slot.put(&log, started, &transcript.output, transcript.profile.as_bytes());
        }
        Ok(None)
    }

    /// Whether output only passes through, as go's does without packages or with benchmarks.
    fn is_local(&self) -> bool {
        self.session.arguments.operands.is_empty() || self.session.arguments.get("bench").is_some()
    }

    fn passed(&self, path: &str, time: &str, output: &[u8]) -> Verdict {
        let output = String::from_utf8_lossy(if self.is_local() { &[] } else { output });
        let coverage = output.lines().rfind(|line| self.settings.cover.is_some() && line.starts_with("coverage: "));
        let coverage = coverage.map(|line| format!("\t{line}")).unwrap_or_default();
        let is_empty = output.lines().any(|line| line == "testing: warning: no tests to run");
        (format!("ok  \t{path}\t{time}{coverage}{}\n", if is_empty { " [no tests to run]" } else { "" }), "pass")
    }
}
