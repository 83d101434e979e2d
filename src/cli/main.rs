//! The `gantry` command.

mod commands;
mod constructors;
mod flag_table;
mod flags;
mod release_flags;
mod report;
mod session;
mod tool_flags;
mod trees;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Why a command ends with another status than 0.
pub enum Failure {
    /// A wrong command line: status 2.
    Usage(String),
    /// Status 1.
    Error(String),
    /// Status 1, and the reasons have been printed.
    Reported,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure::Error(message)
    }
}

pub type Outcome<T = ()> = Result<T, Failure>;

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(report::panic));
    let arguments: Result<Vec<String>, _> =
        std::env::args_os().skip(1).map(|argument| argument.into_string()).collect();
    let arguments = arguments.map_err(|argument| Failure::Usage(format!("argument {argument:?} is not UTF-8")));
    let (status, message) = match arguments.and_then(|arguments| commands::dispatch(&arguments)) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Reported) => return ExitCode::FAILURE,
        Err(Failure::Error(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    eprintln!("gantry: {message}");
    ExitCode::from(status)
}
