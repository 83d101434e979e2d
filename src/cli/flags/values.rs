//! What the flags say, once they are parsed. The table shows which flag fills which field.
//!
//! Paths are as written, since `-C` may yet change the directory.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use gantry_base::NeedsGo;
use gantry_build::{Level, Lto};
use gantry_gotest::cover;
use gantry_load::Stamping;

use super::flag::{Deferred, NOT_BOOLEAN, Word};
use super::{Emission, split_quoted};

#[derive(Clone, Default)]
pub struct Flags {
    /// Each `-C`.
    pub directories: Vec<PathBuf>,
    pub json: bool,
    pub output: Option<PathBuf>,
    /// The words of `-exec`.
    pub wrapper: Option<Result<Vec<String>, String>>,
    pub load: LoadFlags,
    pub build: BuildFlags,
    pub release: ReleaseFlags,
    pub tools: ToolArguments,
    pub refused: Refused,
    pub test: TestFlags,
    pub clean: CleanFlags,
    pub env: EnvFlags,
    /// `patch check -update`.
    pub updates_record: bool,
}

#[derive(Clone, Default)]
pub struct LoadFlags {
    pub tags: Option<Result<Vec<String>, String>>,
    pub mode: Deferred<gantry_modules::Mode>,
    pub modfile: Option<PathBuf>,
    pub writable_cache: bool,
    pub overlay: Option<PathBuf>,
    pub patches: Vec<PathBuf>,
    pub all_errors: bool,
}

#[derive(Clone, Default)]
pub struct BuildFlags {
    pub emit: Deferred<Emission>,
    pub force: bool,
    pub jobs: Deferred<usize>,
    pub verbose: bool,
    pub trace: bool,
    pub timings: bool,
    pub explain: bool,
    pub trimpath: bool,
    pub races: bool,
    pub stamping: Stamping,
    pub mode: BuildMode,
    pub pgo: Pgo,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum BuildMode {
    #[default]
    Default,
    Exe,
    Pie,
    Archive,
    Shared,
}

impl BuildMode {
    pub const NAMES: [&str; 5] = ["default", "exe", "pie", "c-archive", "c-shared"];

    pub fn named(name: &str) -> Option<BuildMode> {
        use BuildMode::*;
        [Default, Exe, Pie, Archive, Shared].into_iter().find(|mode| mode.name() == name)
    }

    pub fn name(self) -> &'static str {
        BuildMode::NAMES[self as usize]
    }

    pub fn is_library(self) -> bool {
        matches!(self, BuildMode::Archive | BuildMode::Shared)
    }
}

#[derive(Clone, Default)]
pub enum Pgo {
    #[default]
    Auto,
    Off,
    File(PathBuf),
}

/// The flags that choose LLVM, and those that only then have a meaning.
#[derive(Clone, Default)]
pub struct ReleaseFlags {
    pub is_on: bool,
    pub optimizes_dependencies: bool,
    pub bisected: Vec<String>,
    pub why: Option<String>,
    pub level: Deferred<Level>,
    pub lto: Deferred<Lto>,
    pub deadcode: Option<bool>,
    pub native_cpu: Deferred<()>,
    pub distributor: Option<PathBuf>,
}

/// Each value of `-gcflags`, `-asmflags` and `-ldflags`. What they mean depends on the release.
#[derive(Clone, Default)]
pub struct ToolArguments {
    pub compiler: Vec<String>,
    pub assembler: Vec<String>,
    pub linker: Vec<String>,
}

/// The values that only `go` can obey, of flags that gantry has too.
#[derive(Clone, Default)]
pub struct Refused {
    pub build_mode: Option<NeedsGo>,
    pub compiler: Option<NeedsGo>,
    pub vet: Option<NeedsGo>,
}

/// What gantry itself must know of the flags of `test`.
#[derive(Clone, Default)]
pub struct TestFlags {
    pub compiles_only: bool,
    pub verbose: bool,
    pub lists: bool,
    pub runs_benchmarks: bool,
    pub fuzzes: bool,
    pub skips_vet: bool,
    pub fails_fast: bool,
    pub timeout: Option<Duration>,
    pub output_directory: Option<PathBuf>,
    /// Whether any flag is about the files that the binary writes.
    pub mentions_files: bool,
    /// Those that the binary is to write, each with the name of its flag.
    pub recordings: BTreeMap<Recording, &'static str>,
    pub cover: CoverFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recording {
    CpuProfile,
    MemoryProfile,
    BlockProfile,
    MutexProfile,
    Trace,
}

#[derive(Clone, Default)]
pub struct CoverFlags {
    pub is_on: bool,
    pub mode: Option<cover::Mode>,
    /// The patterns of `-coverpkg`.
    pub packages: Vec<String>,
    pub profile: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct CleanFlags {
    pub cache: bool,
    pub test_cache: bool,
    pub module_cache: bool,
    pub fuzz_cache: bool,
    pub installed: bool,
    pub recursive: bool,
    pub dry_run: bool,
}

#[derive(Clone, Default)]
pub struct EnvFlags {
    pub only_changed: bool,
    pub writes: bool,
    pub unsets: bool,
}

impl Flags {
    /// `None` if coverage is not measured. The race detector would report counters that are not atomic.
    pub fn cover_mode(&self) -> Result<Option<cover::Mode>, String> {
        let cover = &self.test.cover;
        match (cover.mode, self.build.races) {
            _ if !cover.is_on => Ok(None),
            (None | Some(cover::Mode::Atomic), true) => Ok(Some(cover::Mode::Atomic)),
            (Some(other), true) => {
                Err(format!(r#"-covermode must be "atomic", not {:?}, when -race is enabled"#, other.name()))
            }
            (mode, false) => Ok(Some(mode.unwrap_or_default())),
        }
    }
}

impl LoadFlags {
    /// The older form of the list, with spaces, still works.
    pub(super) fn set_tags(&mut self, list: &str) {
        self.tags = Some(if list.contains([' ', '\'']) {
            match split_quoted(list) {
                Err(cause) => Err(format!("-tags: {cause}")),
                Ok(tags) if tags.iter().any(|tag| tag.contains(',')) => {
                    Err("-tags space-separated list contains comma".to_string())
                }
                tags => tags,
            }
        } else {
            Ok(comma_separated(list).collect())
        });
    }
}

pub(super) fn comma_separated(list: &str) -> impl Iterator<Item = String> {
    list.split(',').filter(|item| !item.is_empty()).map(String::from)
}

/// GOFLAGS may hold `-v=test2json` for `test`, so every `-v` takes that.
pub(super) fn check_verbosity(text: &str) -> Result<(), String> {
    if matches!(text, "true" | "false" | "test2json") { Ok(()) } else { Err(NOT_BOOLEAN.to_string()) }
}

pub(super) fn check_shuffle(text: &str) -> Result<(), String> {
    if matches!(text, "on" | "off") || text.parse::<i64>().is_ok() {
        return Ok(());
    }
    Err(format!(
        r#"-shuffle argument must be "on", "off", or an int64: strconv.ParseInt: parsing {text:?}: invalid syntax"#
    ))
}

impl BuildFlags {
    pub(super) fn set_jobs(&mut self, count: &str) {
        self.jobs = match count.parse() {
            Ok(jobs @ 1..) => Deferred::Valid(jobs),
            _ => Deferred::Invalid(format!("-p must be a positive integer: {count}")),
        };
    }

    pub(super) fn set_stamping(&mut self, text: &str) -> Result<(), String> {
        self.stamping = match text {
            "true" => Stamping::Required,
            "false" => Stamping::Never,
            "auto" | "" => Stamping::Auto,
            _ => return Err("value is neither 'auto' nor a valid bool".to_string()),
        };
        Ok(())
    }

    pub(super) fn set_pgo(&mut self, text: &str) {
        self.pgo = match text {
            "auto" => Pgo::Auto,
            "off" | "" => Pgo::Off,
            file => Pgo::File(file.into()),
        };
    }
}

impl ReleaseFlags {
    /// Numbers are for `test`, and GOFLAGS may hold them. Of other values the first counts.
    pub(super) fn set_cpu(&mut self, text: &str) {
        if self.native_cpu.is_given() || text.starts_with(|c: char| c.is_ascii_digit()) {
            return;
        }
        self.native_cpu = match text {
            "native" => Deferred::Valid(()),
            _ => Deferred::Invalid(format!("invalid value {text:?} for flag -cpu: it must be native")),
        };
    }
}

impl TestFlags {
    pub(super) fn set_recording(&mut self, recording: Recording, file: Word) {
        self.mentions_files = true;
        if file.text.is_empty() {
            self.recordings.remove(&recording);
        } else {
            self.recordings.insert(recording, file.flag);
        }
    }

    /// Each flag about coverage turns it on, and a later `-cover=false` off again.
    pub(super) fn covering(&mut self) -> &mut CoverFlags {
        self.cover.is_on = true;
        &mut self.cover
    }
}

impl CoverFlags {
    pub(super) fn set_mode(&mut self, name: &str) -> Result<(), String> {
        self.mode = match cover::Mode::ALL.into_iter().find(|mode| mode.name() == name) {
            Some(mode) => Some(mode),
            None if name.is_empty() => None,
            None => return Err(r#"valid modes are "set", "count", or "atomic""#.to_string()),
        };
        Ok(())
    }

    pub(super) fn set_packages(&mut self, list: &str) {
        self.packages = if list.is_empty() { Vec::new() } else { list.split(',').map(String::from).collect() };
    }
}
