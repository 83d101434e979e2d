//! The commands, and the choice among them.

mod build;
mod clean;
mod env;
mod help;
mod patch;
mod run;
mod size;
mod test;
mod version;
pub mod watch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gantry_base::NeedsGo;
use gantry_modules::GoEnv;

use crate::flags::{Arguments, Flag, table};
use crate::{Failure, Outcome, handover};

pub struct Command {
    pub name: &'static str,
    operands: &'static str,
    summary: &'static str,
    flags: &'static [&'static [Flag]],
    run: fn(&Invocation) -> Outcome,
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    Command { name: "build", operands: "[flags] [packages]", summary: "compile packages, and link a program",
        flags: &[table::OUTPUT, table::BUILD, table::NOT_TEST, table::LOAD, table::DIRECTORY], run: build::build },
    Command { name: "run", operands: "[flags] package [arguments]", summary: "build a program and run it",
        flags: &[table::EXEC, table::BUILD, table::NOT_TEST, table::LOAD, table::DIRECTORY], run: run::run },
    Command { name: "test", operands: "[flags] [packages] [flags] [-args arguments]", summary: "build and run tests",
        flags: &[table::TEST, table::OUTPUT, table::EXEC, table::BUILD, table::LOAD, table::DIRECTORY], run: test::test },
    Command { name: "check", operands: "[flags] [packages]", summary: "report errors without generating code",
        flags: &[table::BUILD, table::NOT_TEST, table::LOAD, table::DIRECTORY], run: build::check },
    Command { name: "install", operands: "[flags] [packages]", summary: "build programs into GOBIN",
        flags: &[table::BUILD, table::NOT_TEST, table::LOAD, table::DIRECTORY], run: build::install },
    Command { name: "watch", operands: "run | test | check [arguments]", summary: "repeat a command on every save",
        flags: &[], run: watch::watch },
    Command { name: "patch", operands: "show [flags] package | check [flags]",
        summary: "print a patched package, or list patches whose upstream has changed",
        flags: &[table::PATCH, table::LOAD, table::DIRECTORY], run: patch::patch },
    Command { name: "std", operands: "pack GOROOT MODULE@VERSION DIR", summary: "publish a std for GANTRY_STD",
        flags: &[], run: patch::std },
    Command { name: "size", operands: "executable", summary: "show where an executable's bytes go",
        flags: &[], run: size::size },
    Command { name: "clean", operands: "[flags] [packages]", summary: "remove cached files and executables",
        flags: &[table::CLEAN, table::BUILD, table::NOT_TEST, table::LOAD, table::DIRECTORY], run: clean::clean },
    Command { name: "env", operands: "[-json] [-changed] [variables]", summary: "print the settings in use",
        flags: &[table::ENV, table::LOAD, table::DIRECTORY], run: env::env },
    Command { name: "version", operands: "[-m files]", summary: "print the versions of gantry and its std",
        flags: &[table::VERSION, table::DIRECTORY], run: version::version },
    Command { name: "completion", operands: "bash | zsh | fish", summary: "print a completion script for a shell",
        flags: &[], run: help::completion },
    Command { name: "help", operands: "[command]", summary: "describe a command", flags: &[], run: help::help },
];

/// The commands that compile nothing, and are handed to `go`.
const OF_GO: &[&str] =
    &["mod", "get", "work", "list", "vet", "fmt", "fix", "generate", "doc", "tool", "bug", "telemetry"];

impl Command {
    fn find(name: &str) -> Option<&'static Command> {
        COMMANDS.iter().find(|command| command.name == name)
    }

    fn all_flags(&self) -> impl Iterator<Item = &'static Flag> {
        self.flags.iter().copied().flatten()
    }

    pub fn flag(&self, name: &str) -> Option<&'static Flag> {
        self.all_flags()
            .find(|flag| flag.name == name || flag.has_test_prefix && name.strip_prefix("test.") == Some(flag.name))
    }

    fn synopsis(&self) -> String {
        format!("{} {} {}", crate::report::own_name(), self.name, self.operands)
    }

    /// What follows the message about a wrong flag.
    pub fn usage(&self) -> String {
        let own = crate::report::own_name();
        let more = if self.name == "test" { format!(" and '{own} help testflag'") } else { String::new() };
        format!("usage: {}\nRun '{own} help {}'{more} for details.", self.synopsis(), self.name)
    }

    /// Whether `go` has a command that can do its work.
    fn can_be_handed_over(&self) -> bool {
        matches!(self.name, "build" | "run" | "test" | "install")
    }

    /// Also changes the directory, as `-C` says.
    fn read_arguments(&self, words: &[OsString], env: &GoEnv) -> Outcome<Arguments> {
        if self.name == "test" {
            return test::read_arguments(self, words, env);
        }
        // `env` must be able to show and unset a GOFLAGS that is wrong.
        let reads_goflags = matches!(self.name, "build" | "run" | "check" | "install" | "patch");
        let arguments = Arguments::parse(self, &if reads_goflags { env.get("GOFLAGS") } else { String::new() }, words)?;
        arguments.flags.directories.iter().try_for_each(change_directory)?;
        Ok(arguments)
    }
}

/// A command as the user gave it.
pub struct Invocation {
    pub arguments: Arguments,
    pub env: GoEnv,
    /// The words up to the name of the command, and that.
    head: Vec<OsString>,
    /// The working directory before any `-C`.
    start: Option<PathBuf>,
}

impl Invocation {
    /// Goes back to where the user was, and returns what `go` is to be given there.
    fn line_for_go(&self) -> Result<Vec<OsString>, String> {
        self.start.iter().try_for_each(change_directory)?;
        Ok([&self.head[..], &self.arguments.for_go].concat())
    }

    /// Replaces this process by `go`, for something that is always its job.
    fn forward(&self, what: &str) -> Outcome {
        Err(handover::go_for(what, &self.line_for_go()?, &self.env)?.take_over())
    }
}

fn change_directory(directory: impl AsRef<Path>) -> Result<(), String> {
    let directory = directory.as_ref();
    std::env::set_current_dir(directory)
        .map_err(|cause| format!("chdir {}: {}", directory.display(), gantry_stdmod::describe(&cause)))
}

/// The directory of a `-C` before the command's name, and the words after it.
fn leading_directory(words: &[OsString]) -> Option<(&Path, &[OsString])> {
    let (first, rest) = words.split_first()?;
    let value = first.to_str()?.strip_prefix('-')?.trim_start_matches('-').strip_prefix('C')?;
    match value.strip_prefix('=') {
        Some(attached) => Some((Path::new(attached), rest)),
        None if value.is_empty() => rest.split_first().map(|(directory, rest)| (Path::new(directory), rest)),
        None => None,
    }
}

pub fn dispatch(line: &[OsString]) -> Outcome {
    let (directory, words) = leading_directory(line).map_or((None, line), |(path, words)| (Some(path), words));
    let Some((name, rest)) = words.split_first() else {
        return Err(Failure::Usage(format!("name a command\n\n{}", help::overview().trim_end())));
    };
    let name = name.to_string_lossy();
    let name = match &*name {
        "-h" | "-help" | "--help" => "help",
        "-version" | "--version" => "version",
        name => name,
    };
    let env = GoEnv::read();
    let Some(command) = Command::find(name) else {
        if OF_GO.contains(&name) {
            return Err(handover::go_for(name, line, &env)?.take_over());
        }
        // A later `go` may have it.
        return handover::hand_over(&NeedsGo::Command(name.to_string()), line, &Arguments::default(), &env);
    };
    let (head, start) = (line[..line.len() - rest.len()].to_vec(), std::env::current_dir().ok());
    directory.into_iter().try_for_each(change_directory)?;
    let invocation = Invocation { arguments: command.read_arguments(rest, &env)?, env, head, start };
    if invocation.arguments.wants_help {
        print!("{}", help::describe(command));
        return Ok(());
    }
    match (command.run)(&invocation) {
        Err(Failure::NeedsGo(reason)) if command.can_be_handed_over() => {
            handover::hand_over(&reason, &invocation.line_for_go()?, &invocation.arguments, &invocation.env)
        }
        Err(Failure::NeedsGo(reason)) => Err(handover::refuse(&reason, &format!("go has no command {name}"))),
        outcome => outcome,
    }
}
