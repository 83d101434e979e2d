//! What the flags of `test` ask of every package.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gantry_gotest::cover;
use gantry_gotest::process::{Limits, format_duration};
use gantry_stdmod::absolute;

use crate::flags::{Arguments, ForBinary, Given, Recording, Role, table};
use crate::report::plain_error;
use crate::session::Session;
use crate::{Failure, Outcome};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Settings {
    pub json: bool,
    pub cover: Option<cover::Mode>,
    pub cover_profile: Option<PathBuf>,
    /// For the test binary.
    pub arguments: Vec<OsString>,
    pub limits: Option<Limits>,
    pub is_cacheable: bool,
    /// Whether the output of a package that passes is shown.
    pub shows_passes: bool,
    /// Whether output is shown as it comes, rather than package by package.
    pub streams: bool,
    /// Whether output is not looked at, as go's is not without packages or with benchmarks.
    pub passes_through: bool,
    /// Whether binaries are written where the user can find them.
    pub keeps_binaries: bool,
}

impl Settings {
    pub fn read(session: &Session) -> Outcome<Settings> {
        let Session { arguments, flags, .. } = session;
        let test = &flags.test;
        if let (true, Some(name)) = (test.compiles_only, arguments.unknown.first()) {
            return Err(Failure::Usage(format!("unknown flag -{name} cannot be used with -c")));
        }
        if let (2.., Some(name)) = (session.roots.len(), test.recordings.values().next()) {
            return Err(plain_error(format!("cannot use -{name} flag with multiple packages")));
        }
        if test.fuzzes {
            check_fuzzing(session)?;
        }
        let cover = session.cover_mode()?;
        let output_directory = test.output_directory.as_deref().unwrap_or(Path::new("."));
        let output_directory = absolute(&session.loader.context.working_directory, output_directory);
        let cover_profile = match &test.cover.profile {
            Some(file) if cover.is_some() && !test.compiles_only => Some(absolute(&output_directory, file)),
            _ => None,
        };
        let timeout = test.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let passes_through = arguments.operands.is_empty() || test.runs_benchmarks || test.fuzzes;
        let mut foreign = arguments.foreign_to_test().take_while(|&word| word != "--");
        let asks_for_help = foreign.any(|word| ["-h", "-help", "--help"].iter().any(|help| word == help));
        let is_verbose = test.verbose || test.lists || asks_for_help;
        let runs_one_at_a_time = session.roots.len() == 1 || gantry_base::parallel::limit() == 1;
        // A profile is read together with its binary.
        let is_profiled = test.recordings.keys().any(|&recording| recording != Recording::Trace);
        Ok(Settings {
            json: flags.json,
            cover,
            cover_profile,
            arguments: binary_arguments(arguments, &output_directory),
            limits: (!timeout.is_zero() && !test.runs_benchmarks && !test.fuzzes).then(|| Limits::after(timeout)),
            is_cacheable: is_cacheable(session),
            shows_passes: passes_through || is_verbose || flags.json,
            streams: passes_through || flags.json || is_verbose && runs_one_at_a_time,
            passes_through,
            keeps_binaries: test.compiles_only || is_profiled || flags.output.is_some(),
        })
    }
}

fn is_cacheable(session: &Session) -> bool {
    let arguments = session.arguments;
    !arguments.operands.is_empty()
        && !arguments.flags.build.force
        && crate::private_executable::wrapper(session).is_ok_and(|words| words.is_empty())
        && arguments.foreign_to_test().next().is_none()
        && arguments.given.iter().all(|given| given.flag.role != Role::Test { is_cacheable: false })
}

/// Only a package that can be edited may be fuzzed, since a failing input is saved among its files.
fn check_fuzzing(session: &Session) -> Outcome {
    let test = &session.flags.test;
    let recording = test.recordings.values().next().copied().or(test.cover.profile.as_ref().map(|_| "coverprofile"));
    let package = &session.loader.graph[session.roots[0].id];
    // Go's own commands are loaded as a main module from anywhere.
    let directory = &session.loader.context.working_directory;
    let is_own = package.module.as_ref().map_or(!package.standard, |module| {
        module.is_main && (module.path != "cmd" || directory.starts_with(&module.directory))
    });
    match recording {
        _ if session.roots.len() > 1 => Err(plain_error("cannot use -fuzz flag with multiple packages")),
        Some(flag) => Err(plain_error(format!("cannot use -{flag} flag with -fuzz flag"))),
        None if !is_own => Err(plain_error("cannot use -fuzz flag on package outside the main module")),
        None => Ok(()),
    }
}

/// Ours come first, then those of GOFLAGS, and then the command line in its order: the binary stops at a non-flag.
fn binary_arguments(arguments: &Arguments, output_directory: &Path) -> Vec<OsString> {
    let flags = &arguments.flags;
    let mut words: Vec<OsString> = vec!["-test.paniconexit0".into()];
    if flags.json {
        words.push("-test.v=test2json".into());
    }
    if flags.test.timeout.is_none() {
        words.push(format!("-test.timeout={}", format_duration(DEFAULT_TIMEOUT)).into());
    }
    if flags.test.mentions_files || flags.test.output_directory.is_some() {
        words.push(format!("-test.outputdir={}", output_directory.display()).into());
    }
    let spell = |Given { flag, value }: &Given| {
        let is_settled = **flag == table::OUTPUT_DIRECTORY || flags.json && **flag == table::TEST_VERBOSE;
        (flag.is_for_binary() && !is_settled).then(|| format!("-test.{}={value}", flag.name).into())
    };
    let (inherited, explicit) = arguments.given.split_at(arguments.inherited);
    let is_overridden = |given: &Given| explicit.iter().any(|later| later.flag == given.flag);
    words.extend(inherited.iter().filter(|given| !is_overridden(given)).filter_map(spell));
    words.extend(arguments.for_binary.iter().filter_map(|argument| match argument {
        ForBinary::Flag(index) => spell(&arguments.given[*index]),
        ForBinary::Other(word) => Some(word.clone()),
    }));
    words
}
