//! The `gantry` command.

mod build_options;
mod commands;
mod constructors;
mod coverage;
mod environment;
mod flags;
mod glibc;
mod go_command;
mod handover;
mod loading;
mod output_files;
mod patch_record;
mod private_executable;
mod program;
mod report;
mod session;
mod std_in_use;
mod target;
mod tool_flags;
mod topics;
mod trees;

use std::io::Write;

use gantry_base::NeedsGo;
use gantry_load::VcsError;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Why a command does not end with status 0.
pub enum Failure {
    /// A wrong command line: status 2.
    Usage(String),
    /// The same, for a flag that could not be parsed. As in go, the message stands without the command's name.
    BadFlag(String),
    /// Status 1.
    Error(String),
    /// Status 1, and the reasons have been printed.
    Reported,
    /// Nothing has been run or written, and the command line is for `go`.
    NeedsGo(NeedsGo),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure::Error(message)
    }
}

impl From<NeedsGo> for Failure {
    fn from(reason: NeedsGo) -> Self {
        Failure::NeedsGo(reason)
    }
}

impl From<gantry_modules::Error> for Failure {
    fn from(error: gantry_modules::Error) -> Self {
        match error {
            gantry_modules::Error::Refused(message) => Failure::Error(message),
            gantry_modules::Error::Verbatim(message) => report::plain_error(message),
            gantry_modules::Error::NeedsGo(reason) => NeedsGo::OfModules(reason).into(),
        }
    }
}

impl From<VcsError> for Failure {
    fn from(error: VcsError) -> Self {
        error.advice().into_iter().for_each(report::say);
        match error {
            VcsError::Obstacle(_) => report::plain_error(error),
            VcsError::NotGit(_) => NeedsGo::OfModules(error.to_string()).into(),
        }
    }
}

pub type Outcome<T = ()> = Result<T, Failure>;

fn main() {
    std::panic::set_hook(Box::new(report::panic));
    let status = run();
    let _ = std::io::stdout().flush();
    // SAFETY: nothing is left to do. The allocator's handler would return its pages one by one.
    unsafe { libc::_exit(status) }
}

fn run() -> i32 {
    let Err(failure) = commands::dispatch(&std::env::args_os().skip(1).collect::<Vec<_>>()) else {
        return 0;
    };
    match &failure {
        Failure::Usage(message) | Failure::Error(message) => report::say(message),
        Failure::NeedsGo(reason) => report::say(reason),
        Failure::BadFlag(message) => eprintln!("{message}"),
        Failure::Reported => {}
    }
    if matches!(failure, Failure::Usage(_) | Failure::BadFlag(_)) { 2 } else { 1 }
}
