//! The commands, and the choice among them.

mod build;
mod help;
mod patch;
mod settings;
mod size;
mod test;
pub mod watch;

use std::os::unix::process::CommandExt;

use gantry_modules::GoEnv;

use crate::flag_table::{self as table, Flag, Role};
use crate::flags::Arguments;
use crate::{Failure, Outcome};

pub struct Command {
    pub name: &'static str,
    operands: &'static str,
    summary: &'static str,
    flags: &'static [&'static [Flag]],
    run: fn(&Arguments, &GoEnv) -> Outcome,
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    Command { name: "build", operands: "[flags] [packages]", summary: "compile packages, and link a program",
        flags: &[table::OUTPUT, table::BUILD, table::NOT_TEST, table::LOAD], run: build::build },
    Command { name: "run", operands: "[flags] package [arguments]", summary: "build a program and run it",
        flags: &[table::EXEC, table::BUILD, table::NOT_TEST, table::LOAD], run: build::run },
    Command { name: "test", operands: "[flags] [packages] [flags] [-args arguments]", summary: "build and run tests",
        flags: &[table::TEST, table::OUTPUT, table::EXEC, table::BUILD, table::LOAD], run: test::test },
    Command { name: "check", operands: "[flags] [packages]", summary: "report errors without generating code",
        flags: &[table::BUILD, table::NOT_TEST, table::LOAD], run: build::check },
    Command { name: "install", operands: "[flags] [packages]", summary: "build programs into GOBIN",
        flags: &[table::BUILD, table::NOT_TEST, table::LOAD], run: build::install },
    Command { name: "watch", operands: "run | test | check [arguments]", summary: "repeat a command on every save",
        flags: &[], run: watch::watch },
    Command { name: "patch", operands: "show [flags] package | check [flags]",
        summary: "print a patched package, or list patches whose upstream has changed",
        flags: &[table::PATCH, table::LOAD], run: patch::patch },
    Command { name: "std", operands: "pack GOROOT MODULE@VERSION DIR", summary: "publish a std for GANTRY_STD",
        flags: &[], run: patch::std },
    Command { name: "size", operands: "executable", summary: "show where an executable's bytes go",
        flags: &[], run: size::size },
    Command { name: "clean", operands: "-cache | -testcache | -modcache", summary: "remove cached files",
        flags: &[table::CLEAN], run: settings::clean },
    Command { name: "env", operands: "[-json] [variables]", summary: "print the settings in use",
        flags: &[table::ENV], run: settings::env },
    Command { name: "version", operands: "[-m files]", summary: "print the versions of gantry and its std",
        flags: &[table::VERSION], run: settings::version },
    Command { name: "completion", operands: "bash | zsh | fish", summary: "print a completion script for a shell",
        flags: &[], run: help::completion },
    Command { name: "help", operands: "[command]", summary: "describe a command", flags: &[], run: help::help },
];

/// The commands that compile nothing, and are handed to `go`.
const OF_GO: &[&str] = &["mod", "get", "work", "list", "vet", "fmt", "fix", "generate", "doc", "tool"];

impl Command {
    fn find(name: &str) -> Option<&'static Command> {
        COMMANDS.iter().find(|command| command.name == name)
    }

    fn all_flags(&self) -> impl Iterator<Item = &'static Flag> {
        self.flags.iter().copied().flatten()
    }

    pub fn flag(&self, name: &str) -> Option<&'static Flag> {
        self.all_flags()
            .find(|flag| flag.name == name || flag.role == Role::Test && name.strip_prefix("test.") == Some(flag.name))
    }

    pub fn synopsis(&self) -> String {
        format!("gantry {} {}", self.name, self.operands)
    }
}

/// Runs `work` on `count` threads whose stacks suit the parser, which recurses as deep as the source nests.
fn on_threads<T: Send>(count: usize, work: &(dyn Fn() -> T + Sync)) -> Vec<T> {
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(gantry_build::STACK_SIZE).spawn_scoped(scope, work);
        let threads: Vec<_> = (0..count).map(|index| spawn(index).expect("a thread can be started")).collect();
        threads.into_iter().map(|thread| thread.join().expect("a panic ends the process")).collect()
    })
}

fn on_large_stack(work: impl Fn() -> Outcome + Sync) -> Outcome {
    on_threads(1, &work).remove(0)
}

fn change_directory(directory: &str) -> Result<(), String> {
    std::env::set_current_dir(directory)
        .map_err(|cause| format!("chdir {directory}: {}", gantry_stdmod::describe(&cause)))
}

pub fn dispatch(arguments: &[String]) -> Outcome {
    let Some((name, rest)) = arguments.split_first() else {
        return Err(Failure::Usage(format!("name a command\n\n{}", help::overview().trim_end())));
    };
    let name = match name.as_str() {
        "-h" | "-help" | "--help" => "help",
        "-version" | "--version" => "version",
        name if OF_GO.contains(&name) => return hand_to_go(name),
        name => name,
    };
    let attached = name.strip_prefix("-C=").or(name.strip_prefix("--C=")).map(|directory| (directory, rest));
    let separate =
        || rest.split_first().filter(|_| matches!(name, "-C" | "--C")).map(|(first, rest)| (first.as_str(), rest));
    if let Some((directory, rest)) = attached.or_else(separate) {
        // `go` understands a leading -C itself.
        return match rest.first().filter(|name| OF_GO.contains(&name.as_str())) {
            Some(name) => hand_to_go(name),
            None => change_directory(directory).map_err(Failure::from).and_then(|()| dispatch(rest)),
        };
    }
    let command = Command::find(name)
        .ok_or_else(|| Failure::Usage(format!("unknown command {name}\nRun 'gantry help' for usage.")))?;
    let env = GoEnv::read();
    let goflags = if command.flag("tags").is_some() { env.get("GOFLAGS") } else { String::new() };
    let arguments = Arguments::parse(command, &goflags, rest)?;
    if arguments.wants_help {
        print!("{}", help::describe(command));
        return Ok(());
    }
    arguments.all("C").try_for_each(change_directory)?;
    (command.run)(&arguments, &env)
}

/// Replaces this process by `go`, with the same arguments.
fn hand_to_go(what: &str) -> Outcome {
    let own = std::env::current_exe().ok();
    let path = std::env::var_os("PATH").unwrap_or_default();
    // A `go` on the path may be a link to gantry.
    let mut candidates = std::env::split_paths(&path).map(|directory| directory.join("go"));
    let go = candidates.find(|go| go.is_file() && go.canonicalize().ok() != own);
    let go = go.ok_or(format!("`{what}` is handed to the go command, which is not on PATH"))?;
    let cause = std::process::Command::new(&go).args(std::env::args_os().skip(1)).exec();
    Err(format!("{}: {}", go.display(), gantry_stdmod::describe(&cause)).into())
}
