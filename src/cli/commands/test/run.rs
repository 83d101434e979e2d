//! Links and runs one package's tests, or finds their result in the cache.

use std::io::{Stdout, Write};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use gantry_base::{Digest, sym};
use gantry_build::{Build, Program};
use gantry_contract::instrumentation::FUZZ_DICTIONARY;
use gantry_gotest::process::{self, Ending, format_duration};
use gantry_gotest::results::{History, Products};
use gantry_gotest::{Events, Verdict};
use gantry_stdmod::describe;

use super::Settings;
use super::plan::{Binary, Stage, Subject};
use crate::output_files;
use crate::private_executable::{PrivateExecutable, Shared, command_for, trace};
use crate::session::Session;

pub(super) struct Runner<'a> {
    pub session: &'a Session<'a>,
    pub build: &'a Build<'a>,
    pub settings: &'a Settings,
    pub shared: Option<Shared<'a>>,
}

pub(super) struct Report {
    pub passed: bool,
    /// What is still to be printed.
    pub text: Vec<u8>,
    /// The lines of the coverage profile.
    pub profile: String,
}

/// Where a package's output goes while it runs.
pub(super) struct Transcript {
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

/// The last lines about a package, and what they say.
type Conclusion = (String, Verdict);

impl Runner<'_> {
    /// With `-json`, prints the package's first event.
    pub fn start(&self, subject: &Subject) -> Transcript {
        let loader = &self.session.loader;
        let path = loader.graph[subject.tested].path;
        let events = self.settings.json.then(|| Events::new(std::io::stdout(), &path, loader.context.release));
        Transcript { events, streams: self.settings.streams, output: Vec::new(), profile: String::new() }
    }

    pub fn run(&self, subject: &Subject, mut transcript: Transcript) -> Report {
        let settings = self.settings;
        let path = self.session.loader.graph[subject.tested].path;
        let mut failed_build = subject.failure.as_ref().map(|fault| fault.culprit.clone());
        let (summary, verdict) = match (&subject.failure, &subject.binary, &subject.untested) {
            (Some(fault), ..) if fault.stage == Stage::Setup => {
                (format!("FAIL\t{path} [setup failed]\n"), Verdict::Fail)
            }
            (Some(_), ..) => (format!("FAIL\t{path} [build failed]\n"), Verdict::Fail),
            (_, Some(binary), _) => self.test(binary, &mut transcript).unwrap_or_else(|cause| {
                let program = failed_build.insert(format!("{path}.test"));
                self.session.print_errors(program, &format!("# {program}\n{cause}\n"));
                (format!("FAIL\t{path} [build failed]\n"), Verdict::Fail)
            }),
            (_, _, Some(covered)) if covered.has_statements() => {
                transcript.profile = covered.empty_profile();
                (format!("\t{path}\t\tcoverage: 0.0% of statements\n"), Verdict::Pass)
            }
            _ => (format!("?   \t{path}\t[no test files]\n"), Verdict::Skip),
        };
        let Transcript { events, output, profile, .. } = transcript;
        let mut text = Vec::new();
        let is_unfinished = !settings.passes_through && output.last().is_some_and(|&last| last != b'\n');
        let is_unbuilt =
            subject.binary.is_some() && subject.failure.as_ref().is_some_and(|fault| fault.stage != Stage::Setup);
        if let Some(mut events) = events {
            if is_unfinished {
                events.write(b"\n");
            }
            events.finish(&summary, verdict, if self.session.errors_as_json { failed_build.as_deref() } else { None });
        } else if !is_unbuilt || !self.session.flags.test.compiles_only {
            let is_shown = verdict == Verdict::Fail || settings.shows_passes;
            text = if is_shown && !settings.streams { output } else { Vec::new() };
            text.extend((is_shown && is_unfinished).then_some(b'\n').into_iter().chain(summary.bytes()));
        }
        Report { passed: verdict != Verdict::Fail, text, profile }
    }

    fn program(&self, binary: &Binary) -> Result<Program, String> {
        let files = binary.directive_files(&self.session.loader.graph);
        let mut program = self.session.program(binary.main, &files, false)?;
        program.strings.push((sym!("testing.testBinary"), b"1".to_vec()));
        if self.session.options.fuzzes {
            let packages = self.session.loader.graph.closure(&[binary.main], true);
            let words = packages.into_iter().flat_map(|id| self.build.remarks(id).words);
            program.strings.push((sym!(FUZZ_DICTIONARY), words.collect()));
        }
        Ok(program)
    }

    fn link_privately(&self, binary: &Binary, program: &Program) -> Result<PrivateExecutable, String> {
        let name = self.session.loader.graph[binary.packages.tested].test_binary_name();
        let shared = self.shared.as_ref().and_then(|shared| shared.link(program, &name));
        let executable =
            shared.map_or_else(|| PrivateExecutable::link(self.session, self.build, program, &name), Ok)?;
        // As under go, the generated source that tracebacks name is beside the binary while it runs.
        for file in &self.session.loader.graph[binary.main].go_files {
            let _ = std::fs::write(executable.path.with_file_name(file.name()), file.contents()?);
        }
        Ok(executable)
    }

    /// `None` if the results of the binary are not cached.
    fn history<'b>(&'b self, binary: &'b Binary, program: &Program) -> Option<History<'b>> {
        let Session { loader, cache, .. } = self.session;
        let tested = &loader.graph[binary.packages.tested];
        let root = match &tested.module {
            _ if !self.settings.is_cacheable => return None,
            Some(module) => &module.directory,
            None if tested.standard => loader.test_goroot.as_ref()?,
            None => return None,
        };
        let writes_profile = self.settings.cover_profile.is_some();
        let identity =
            Digest::of(&(self.build.identity(program), loader.context.target, loader.context.release, writes_profile));
        Some(History::new(cache, identity, &self.settings.arguments, &binary.packages.directory, root))
    }

    /// The error is the linker's.
    fn test(&self, binary: &Binary, transcript: &mut Transcript) -> Result<Conclusion, String> {
        let tested = &self.session.loader.graph[binary.packages.tested];
        let program = self.program(binary)?;
        let directory = &binary.packages.directory;
        if let Some(output) = &binary.output {
            output_files::prepare(output, &self.session.loader.graph, binary.main)?;
            output_files::link(self.session, self.build, &program, output)?;
        }
        if self.session.flags.test.compiles_only {
            if binary.output.is_none() {
                self.link_privately(binary, &program)?;
            }
            return Ok((String::new(), Verdict::Pass));
        }
        let history = self.history(binary, &program);
        if let Some(Products { output, profile }) = history.as_ref().and_then(History::recall) {
            transcript.write(output);
            transcript.profile = String::from_utf8_lossy(profile).into_owned();
            return Ok(self.passed(&tested.path, "(cached)", output));
        }
        let private;
        let executable = match &binary.output {
            Some(output) => output,
            None => {
                private = self.link_privately(binary, &program)?;
                &private.path
            }
        };
        let start = Instant::now();
        let failure = self
            .execute(executable, (&tested.path, directory), history.as_ref(), transcript)
            .unwrap_or_else(|cause| Some(cause + "\n"));
        let time = format!("{:.3}s", start.elapsed().as_secs_f64());
        Ok(match failure {
            None => self.passed(&tested.path, &time, &transcript.output),
            Some(cause) => (format!("{cause}FAIL\t{}\t{time}\n", tested.path), Verdict::Fail),
        })
    }

    /// If the tests fail, returns what is to be said besides their output.
    fn execute(
        &self,
        executable: &Path,
        (tested, directory): (&str, &Path),
        history: Option<&History>,
        transcript: &mut Transcript,
    ) -> Result<Option<String>, String> {
        let settings = self.settings;
        let needs_files = history.is_some() || settings.cover.is_some();
        let parent = Some(self.session.env.get("GOTMPDIR")).filter(|path| !path.is_empty());
        let parent = parent.map_or_else(std::env::temp_dir, Into::into);
        let scratch =
            needs_files.then(|| tempfile::Builder::new().prefix("gantry-test").tempdir_in(parent)).transpose();
        let scratch = scratch.map_err(|cause| format!("making a temporary directory: {cause}"))?;
        let file = |name: &str| scratch.as_ref().map(|scratch| scratch.path().join(name));
        let log = history.and(file("log"));
        let profile = settings.cover_profile.as_ref().and(file("profile"));

        let mut command = command_for(self.session, executable)?;
        command.args(log.iter().map(|log| format!("-test.testlogfile={}", log.display())));
        command.args(profile.iter().map(|profile| format!("-test.coverprofile={}", profile.display())));
        if let Some(data) = settings.cover.and(file("gocoverdir")) {
            std::fs::create_dir(&data).map_err(|cause| format!("making a temporary directory: {cause}"))?;
            command.arg(format!("-test.gocoverdir={}", data.display())).env("GOCOVERDIR", data);
        }
        command.args(self.corpus_flag(tested));
        command.args(&settings.arguments).current_dir(directory).env("PWD", directory);
        trace(&command);
        let started = SystemTime::now();
        // Then the binary can tell that it writes to a terminal.
        let writes_directly = settings.passes_through && !settings.json;
        let started_path = Path::new(command.get_program()).display().to_string();
        let mut receive = |bytes: &[u8]| transcript.write(bytes);
        let ending = process::run(command, settings.limits, if writes_directly { None } else { Some(&mut receive) });
        let ending = ending.map_err(|cause| format!("fork/exec {started_path}: {}", describe(&cause)))?;

        let text = profile.and_then(|profile| std::fs::read_to_string(profile).ok()).unwrap_or_default();
        transcript.profile = text.split_once('\n').map_or("", |(_mode, lines)| lines).to_string();
        if let Some(cause) = self.failure(&ending, &transcript.output) {
            return Ok(Some(cause));
        }
        if let Some((history, log)) = history.zip(log.and_then(|log| std::fs::read(log).ok())) {
            history.record(
                &log,
                started,
                &Products { output: &transcript.output, profile: transcript.profile.as_bytes() },
            );
        }
        Ok(None)
    }

    /// The inputs that fuzzing finds are kept where `go` keeps them, so each goes on from the other's.
    fn corpus_flag(&self, tested: &str) -> Option<String> {
        let named = Some(PathBuf::from(self.session.env.get("GOCACHE"))).filter(|path| path.is_absolute());
        let cache =
            named.or_else(|| Some(gantry_modules::user_directory("XDG_CACHE_HOME", ".cache")?.join("go-build")));
        let corpus = cache.unwrap_or_else(|| self.session.cache.root().into()).join("fuzz").join(tested);
        self.session.options.fuzzes.then(|| format!("-test.fuzzcachedir={}", corpus.display()))
    }

    /// What is to be said besides the output of a binary, if it has failed.
    fn failure(&self, ending: &Ending, output: &[u8]) -> Option<String> {
        let is_explained = ending.status.code().is_some() && !output.is_empty() && !self.settings.passes_through;
        let status = if is_explained { String::new() } else { process::describe(ending.status) + "\n" };
        match self.settings.limits {
            Some(limits) if ending.ran_too_long => {
                Some(format!("*** Test killed with quit: ran too long ({}).\n{status}", format_duration(limits.run)))
            }
            _ if !ending.status.success() => Some(status),
            Some(limits) if ending.left_output_open => Some(format!(
                "*** Test I/O incomplete {} after exiting.\nexec: WaitDelay expired before I/O complete\n",
                format_duration(limits.linger)
            )),
            _ => None,
        }
    }

    fn passed(&self, path: &str, time: &str, output: &[u8]) -> Conclusion {
        let output = String::from_utf8_lossy(if self.settings.passes_through { &[] } else { output });
        let coverage = output.lines().rfind(|line| self.settings.cover.is_some() && line.starts_with("coverage: "));
        let coverage = coverage.map(|line| format!("\t{line}")).unwrap_or_default();
        let is_empty = output.lines().any(|line| line == "testing: warning: no tests to run");
        (format!("ok  \t{path}\t{time}{coverage}{}\n", if is_empty { " [no tests to run]" } else { "" }), Verdict::Pass)
    }
}
