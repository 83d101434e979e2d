//! The programs and the flags that the environment names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use std::time::SystemTime;

use gantry_base::{Digest, Map, topic};
use gantry_modules::{GoEnv, on_path, split_quoted};
use gantry_stdmod::{File, FileSystem, describe, stamps};
use regex_lite::Regex;

use crate::allowed::{Lists, Overrides};

/// What compilers and linkers read besides their arguments.
const SEARCH_VARIABLES: [&str; 9] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "LD_RUN_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "NIX_CFLAGS_COMPILE",
    "NIX_LDFLAGS",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    C,
    Cxx,
    PkgConfig,
    Archiver,
}

impl Program {
    /// Its variable, its default, and what messages call it.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Program::C => ("CC", "gcc", "C compiler"),
            Program::Cxx => ("CXX", "g++", "C++ compiler"),
            Program::PkgConfig => ("PKG_CONFIG", "pkg-config", "program"),
            Program::Archiver => ("AR", "ar", "archiver"),
        }
    }
}

/// A program that has been found.
#[derive(Clone)]
pub struct Found {
    words: Vec<String>,
    /// Changes when it is replaced, or would search elsewhere.
    pub identity: Digest,
}

pub struct Tools {
    env: GoEnv,
    pub(crate) allowed: Lists,
    pub(crate) start: SystemTime,
    found: Mutex<Map<Program, Result<Found, String>>>,
    /// The headers and libraries that this build has looked at.
    files: Mutex<Map<String, File>>,
}

fn locate(name: &str) -> Option<PathBuf> {
    if name.starts_with('/') { Path::new(name).is_file().then(|| name.into()) } else { on_path(name).next() }
}

impl Found {
    /// `text` is a command line, and `kind` what messages call the program.
    pub fn of(text: &str, kind: &str) -> Result<Found, String> {
        let words = split_quoted(text)?;
        let name = words.first().map_or("", String::as_str);
        // Tools run in a package's directory, where a relative path would lead to a program of the module's.
        if name.contains('/') && !name.starts_with('/') {
            return Err(format!("cgo: the {kind} {name:?} is a relative path, and must be an absolute one"));
        }
        let path = locate(name).ok_or(format!("cgo: {kind} {name:?} not found"))?;
        // The first word may be a wrapper, such as ccache.
        let programs = stamps::of_paths(words.iter().filter_map(|word| locate(word)));
        let identity = Digest::of(&(&words, programs, SEARCH_VARIABLES.map(std::env::var_os)));
        Ok(Found { words: [&[path.display().to_string()], &words[1..]].concat(), identity })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).env("TERM", "dumb");
        command
    }

    /// As a value of `CC`.
    pub fn quoted(&self) -> String {
        let quote = |word: &String| if word.contains('\'') { format!("\"{word}\"") } else { format!("'{word}'") };
        self.words.iter().map(quote).collect::<Vec<_>>().join(" ")
    }
}

impl Tools {
    pub fn new(env: GoEnv, files: &FileSystem) -> Tools {
        Tools {
            env,
            allowed: Lists(files.allowed_flags()),
            start: SystemTime::now(),
            found: Mutex::default(),
            files: Mutex::default(),
        }
    }

    fn setting(&self, name: &str, default: &str) -> String {
        Some(self.env.get(name)).filter(|value| !value.is_empty()).unwrap_or(default.to_string())
    }

    pub(crate) fn find(&self, program: Program) -> Result<Found, String> {
        let (variable, default, kind) = program.names();
        let find = || Found::of(&self.setting(variable, default), kind);
        self.found.lock().expect("no holder panics").entry(program).or_insert_with(find).clone()
    }

    pub(crate) fn command(&self, program: Program) -> Result<Command, String> {
        Ok(self.find(program)?.command())
    }

    /// `name` is such as `CFLAGS`.
    pub(crate) fn flags(&self, name: &str) -> Result<Vec<String>, String> {
        let text = self.setting(&format!("CGO_{name}"), if name == "CPPFLAGS" { "" } else { "-O2 -g" });
        split_quoted(&text).map_err(|cause| format!("CGO_{name}: {cause}"))
    }

    pub(crate) fn overrides(&self, name: &str) -> Result<Overrides, String> {
        let pattern = |verdict: &str| match self.env.get(&format!("CGO_{name}_{verdict}")).as_str() {
            "" => Ok(None),
            text => Regex::new(text).map(Some).map_err(|cause| format!("parsing $CGO_{name}_{verdict}: {cause}")),
        };
        Ok(Overrides { allow: pattern("ALLOW")?, disallow: pattern("DISALLOW")? })
    }

    /// Of a file on disk, as it was when this build first asked.
    pub(crate) fn digest(&self, path: &str) -> Option<Digest> {
        let mut files = self.files.lock().expect("no holder panics");
        let file = match files.get(path) {
            Some(&file) => file,
            None => *files.entry(path.to_string()).or_insert(File::on_disk(path.into(), path.into())),
        };
        drop(files);
        file.digest().ok()
    }
}

/// The error is what the program has said.
pub fn run(command: &mut Command) -> Result<Output, String> {
    let words = Vec::from_iter([command.get_program()].into_iter().chain(command.get_args()));
    tracing::info!(target: topic::STEPS, "{}", words.join(OsStr::new(" ")).display());
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command.output().map_err(|cause| format!("{name}: {}", describe(&cause)))?;
    match String::from_utf8_lossy(&output.stderr).trim_end() {
        _ if output.status.success() => Ok(output),
        "" => Err(format!("{name} failed ({})", output.status)),
        messages => Err(messages.to_string()),
    }
}

/// Passes on what a tool has said although it succeeded.
pub fn show_warnings(package: &str, output: &Output) {
    if !output.stderr.is_empty() {
        eprint!("# {package}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}
