//! Runs a compiler or a program, and measures it.

use std::io::{Read, Seek};
use std::ops::Add;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use wait4::Wait4;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const OUTPUT: &str = "app";

#[derive(Clone, Copy)]
pub struct Cost {
    pub elapsed: Duration,
    /// Of the process and those that it waited for.
    pub cpu: Duration,
    pub peak_bytes: u64,
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        let peak_bytes = self.peak_bytes.max(other.peak_bytes);
        Cost { elapsed: self.elapsed + other.elapsed, cpu: self.cpu + other.cpu, peak_bytes }
    }
}

/// Runs a command that must succeed. Returns all that it printed.
pub fn run(command: &mut Command) -> Result<(Cost, String)> {
    let (cost, text, status) = attempt(command)?;
    if status.success() { Ok((cost, text)) } else { Err(format!("{command:?}: {status}\n{text}").into()) }
}

fn attempt(command: &mut Command) -> Result<(Cost, String, ExitStatus)> {
    let mut log = tempfile::tempfile()?;
    command.stdout(log.try_clone()?).stderr(log.try_clone()?);
    let start = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let cost = Cost {
        elapsed: start.elapsed(),
        cpu: ended.rusage.utime + ended.rusage.stime,
        peak_bytes: ended.rusage.maxrss,
    };
    let mut text = String::new();
    log.rewind()?;
    log.read_to_string(&mut text)?;
    Ok((cost, text, ended.status))
}

/// `go` or `gantry`, with a cache of its own.
pub struct Tool {
    pub program: PathBuf,
    caches: PathBuf,
    /// `GOFLAGS`.
    flags: String,
    pub has_cgo: bool,
}

impl Tool {
    pub fn new(program: PathBuf, caches: &Path) -> Tool {
        Tool { program, caches: caches.into(), flags: String::new(), has_cgo: false }
    }

    pub fn with_flags(self, flags: &str) -> Tool {
        Tool { flags: flags.into(), ..self }
    }

    pub fn with_cache(&self, caches: &Path) -> Tool {
        Tool::new(self.program.clone(), caches)
    }

    /// Where a fuzzer keeps the inputs that it has found.
    pub fn corpus(&self) -> PathBuf {
        self.caches.join("gc-cache/fuzz")
    }

    pub fn run(&self, root: &Path, args: &[&str]) -> Result<(Cost, String)> {
        run(&mut self.command(root, args))
    }

    /// The command may fail.
    pub fn attempt(&self, root: &Path, args: &[&str]) -> Result<(Cost, String)> {
        attempt(&mut self.command(root, args)).map(|(cost, text, _)| (cost, text))
    }

    fn command(&self, root: &Path, args: &[&str]) -> Command {
        self.command_of(&self.program, root, args)
    }

    /// A command with the settings for this tool, which `program` is or runs.
    pub fn command_of(&self, program: &Path, root: &Path, args: &[&str]) -> Command {
        // gc's race detector needs cgo.
        let cgo = if self.has_cgo || args.contains(&"-race") && self.program == Path::new("go") { "1" } else { "0" };
        let mut command = Command::new(program);
        command.env("GOCACHE", self.caches.join("gc-cache")).env("GANTRY_CACHE", self.caches.join("gantry-cache"));
        command.envs([("CGO_ENABLED", cgo), ("GOFLAGS", &self.flags), ("GOWORK", "off")]);
        if self.has_cgo {
            // Compiling SQLite itself would take each compiler a minute.
            command.env("GOFLAGS", "-tags=libsqlite3");
        }
        command.env("GANTRY_HANDOVER", "off");
        command.args(args).current_dir(root);
        command
    }

    pub fn build(&self, root: &Path) -> Result<Cost> {
        Ok(self.run(root, &["build", "-o", OUTPUT, "."])?.0)
    }
}
