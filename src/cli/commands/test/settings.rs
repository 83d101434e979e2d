//! What the flags of `test` ask of every package.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gantry_base::NeedsGo;
use gantry_gotest::cover;
use gantry_gotest::process::{Limits, parse_duration};
use gantry_stdmod::absolute;

use crate::flag_table::Role;
use crate::flags::{Arguments, ForBinary};
use crate::report::plain_error;
use crate::session::Session;
use crate::{Failure, Outcome};

/// With only these, a result may come from the cache.
const CACHEABLE: &[&str] = &[
    "benchtime",
    "cpu",
    "failfast",
    "fullpath",
    "list",
    "outputdir",
    "parallel",
    "run",
    "short",
    "skip",
    "timeout",
    "v",
];
const PROFILES: &[&str] = &["cpuprofile", "memprofile", "blockprofile", "mutexprofile"];

const DEFAULT_TIMEOUT: &str = "10m0s";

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
        let flags = session.arguments;
        let has = |name: &&str| flags.given(name).is_some();
        if let (true, Some(name)) = (flags.is_on("c"), flags.unknown.first()) {
            return Err(Failure::Usage(format!("unknown flag -{name} cannot be used with -c")));
        }
        if let Some(profile) = PROFILES.iter().chain(&["trace"]).find(|name| has(name) && session.roots.len() > 1) {
            return Err(plain_error(format!("cannot use -{profile} flag with multiple packages")));
        }
        let output_directory =
            absolute(&session.loader.context.working_directory, flags.get("outputdir").unwrap_or("."));
        let cover = cover_mode(flags)?;
        let writes_profile = cover.is_some() && !flags.is_on("c");
        let timeout = parse_duration(flags.get("timeout").unwrap_or(DEFAULT_TIMEOUT)).unwrap_or_default();
        let json = flags.is_on("json");
        let passes_through = flags.operands.is_empty() || has(&"bench");
        let mut foreign = flags.foreign_to_test().take_while(|&word| word != "--");
        let asks_for_help = foreign.any(|word| ["-h", "-help", "--help"].iter().any(|help| word == help));
        let is_verbose = has(&"v") || has(&"list") || asks_for_help;
        let mut test_flags = flags.flags.iter().filter(|(flag, _)| flag.role == Role::Test);
        Ok(Settings {
            json,
            cover,
            cover_profile: match flags.given("coverprofile") {
                Some(file) if writes_profile => Some(absolute(&output_directory, file)),
                _ => None,
            },
            arguments: binary_arguments(flags, &output_directory),
            limits: (!timeout.is_zero() && !has(&"bench")).then(|| Limits::after(timeout)),
            is_cacheable: !flags.operands.is_empty()
                && !session.options.force
                && !has(&"exec")
                && flags.foreign_to_test().next().is_none()
                && test_flags.all(|(flag, _)| CACHEABLE.contains(&flag.name)),
            shows_passes: passes_through || is_verbose || json,
            streams: passes_through || json || is_verbose && (session.roots.len() == 1 || session.options.jobs == 1),
            passes_through,
            keeps_binaries: flags.is_on("c") || PROFILES.iter().chain(&["o"]).any(has),
        })
    }
}

fn cover_mode(flags: &Arguments) -> Outcome<Option<cover::Mode>> {
    // Each flag about coverage turns it on, and a later `-cover=false` off again.
    let last = flags.flags.iter().rfind(|(flag, _)| flag.name.starts_with("cover"));
    if last.is_none_or(|(flag, value)| flag.name == "cover" && value == "false") {
        return Ok(None);
    }
    let is_directory = |word: &OsString| word.to_string_lossy().trim_start_matches('-').starts_with("test.gocoverdir");
    if flags.foreign_to_test().any(is_directory) {
        let flag = "-test.gocoverdir".to_string();
        return Err(NeedsGo::Flag { flag, why: "gantry writes coverage only as a profile" }.into());
    }
    let modes = [cover::Mode::Set, cover::Mode::Count, cover::Mode::Atomic].map(|mode| (mode.name(), mode));
    Ok(flags.choice("covermode", &modes)?.or(Some(cover::Mode::Set)))
}

/// Ours come first, then those of GOFLAGS, and then the command line in its order: the binary stops at a non-flag.
fn binary_arguments(flags: &Arguments, output_directory: &Path) -> Vec<OsString> {
    let json = flags.is_on("json");
    let mut arguments: Vec<OsString> = vec!["-test.paniconexit0".into()];
    if json {
        arguments.push("-test.v=test2json".into());
    }
    if flags.get("timeout").is_none() {
        arguments.push(format!("-test.timeout={DEFAULT_TIMEOUT}").into());
    }
    if PROFILES.iter().chain(&["trace", "artifacts", "outputdir"]).any(|name| flags.get(name).is_some()) {
        arguments.push(format!("-test.outputdir={}", output_directory.display()).into());
    }
    let (inherited, explicit) = flags.flags.split_at(flags.inherited);
    let spell = |index: usize| {
        let (flag, value) = &flags.flags[index];
        let is_settled = flag.name == "outputdir" || json && flag.name == "v";
        (flag.role == Role::Test && !is_settled).then(|| format!("-test.{}={value}", flag.name).into())
    };
    let is_overridden = |index: usize| explicit.iter().any(|(flag, _)| flag.name == inherited[index].0.name);
    arguments.extend((0..inherited.len()).filter(|&index| !is_overridden(index)).filter_map(spell));
    arguments.extend(flags.for_binary.iter().filter_map(|argument| match argument {
        ForBinary::Flag(index) => spell(*index),
        ForBinary::Other(word) => Some(word.clone()),
    }));
    arguments
}
