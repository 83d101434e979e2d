//! `build`, `check`, `install` and `run`.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use gantry_build::{Build, Mode};
use gantry_load::PackageId;
use gantry_modules::GoEnv;
use gantry_stdmod::describe;

use crate::flags::{Arguments, split_quoted};
use crate::session::{Purpose, Session};
use crate::{Failure, Outcome};

/// As an output, it means that the executable is not wanted.
pub const NO_OUTPUT: &str = "/dev/null";

pub fn check(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Build)?;
    if session.options.only_prints() {
        return Err(Failure::Usage("-emit needs code: use it with build".to_string()));
    }
    session.options.mode = Mode::Check;
    let roots = session.buildable_roots()?;
    session.report(&session.compile(&roots), &roots)
}

pub fn build(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let session = Session::open(arguments, env, &arguments.operands, Purpose::Build)?;
    let (roots, graph) = (session.buildable_roots()?, &session.loader.graph);
    let programs = roots.iter().copied().filter(|&id| graph[id].is_program());
    let name = |id: PackageId| Path::new(graph[id].executable_name());
    let outputs: Vec<(PackageId, Option<PathBuf>)> = match arguments.get("o").filter(|path| !path.is_empty()) {
        Some(directory) if directory.ends_with('/') || Path::new(directory).is_dir() => {
            let outputs: Vec<_> = programs.map(|id| (id, Some(Path::new(directory).join(name(id))))).collect();
            if outputs.is_empty() {
                return Err("no main packages to build".to_string().into());
            }
            outputs
        }
        None if roots.len() == 1 => programs.map(|id| (id, Some(name(id).into()))).collect(),
        None | Some(NO_OUTPUT) => programs.map(|id| (id, None)).collect(),
        Some(file) => match roots[..] {
            [] => return Err("no packages to build".to_string().into()),
            [id] if graph[id].is_program() || graph[id].name.is_empty() => vec![(id, Some(file.into()))],
            [id] => {
                return Err(
                    format!("-o: {} is not a main package, and gantry writes no archives", graph[id].path).into()
                );
            }
            _ => return Err(format!("cannot write multiple packages to non-directory {file}").into()),
        },
    };
    build_outputs(session, &roots, &outputs)
}

pub fn install(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Use)?;
    session.options.reproducible = true;
    let (roots, graph) = (session.buildable_roots()?, &session.loader.graph);
    let directory = Some(env.get("GOBIN")).filter(|path| !path.is_empty()).unwrap_or_else(|| env.under_gopath("bin"));
    if !directory.starts_with('/') {
        return Err("cannot install: GOBIN or GOPATH must be an absolute path".to_string().into());
    }
    let output = |&id: &PackageId| (id, Some(Path::new(&directory).join(graph[id].executable_name())));
    let outputs: Vec<_> = roots.iter().filter(|&&id| graph[id].is_program()).map(output).collect();
    build_outputs(session, &roots, &outputs)
}

/// Compiles the roots and links the programs. One without an output is linked only for the linker's errors.
fn build_outputs(mut session: Session, roots: &[PackageId], outputs: &[(PackageId, Option<PathBuf>)]) -> Outcome {
    session.apply_gcflags(roots);
    let build = std::thread::scope(|scope| {
        // Git answers while the packages compile.
        if let Some((main, Some(_))) = outputs.first() {
            scope.spawn(|| drop(session.vcs_stamp(*main, true)));
        }
        session.compile(roots)
    });
    let mut outcome = session.report(&build, roots);
    for (id, output) in
        outputs.iter().filter(|(id, _)| !session.options.only_prints() && build.failures(&[*id]).is_empty())
    {
        let linked = match output {
            Some(output) => refuse_input(&session, *id, output)
                .and_then(|()| prepare_output(output))
                .map_err(Failure::from)
                .and_then(|()| session.link(&build, *id, output, true)),
            None => link_in_cache(&session, &build, *id).map(drop),
        };
        outcome = linked.and(outcome);
    }
    outcome
}

/// Makes the directory of an output, and refuses to overwrite what is not an executable.
pub fn prepare_output(output: &Path) -> Result<(), String> {
    match output.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(format!("build output {output:?} already exists and is a directory")),
        Ok(metadata) => {
            let mut start = Vec::new();
            let is_read = metadata.is_file()
                && std::fs::File::open(output).and_then(|file| file.take(4).read_to_end(&mut start)).is_ok();
            let is_replaceable = is_read && (start.is_empty() || start == b"\x7fELF");
            is_replaceable
                .then_some(())
                .ok_or(format!("build output {output:?} already exists and is not an object file"))
        }
        Err(_) => make_directory_for(output),
    }
}

fn make_directory_for(output: &Path) -> Result<(), String> {
    let directory = output.parent().unwrap_or(output);
    std::fs::create_dir_all(directory).map_err(|cause| format!("mkdir {}: {}", directory.display(), describe(&cause)))
}

/// An empty source file, or an embedded executable, looks like an earlier output.
fn refuse_input(session: &Session, main: PackageId, output: &Path) -> Result<(), String> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let graph = &session.loader.graph;
    for package in graph.closure(&[main], false).into_iter().map(|id| &graph[id]) {
        let named = package.embeds.iter().flat_map(|embed| &embed.files).chain(&package.includes);
        let files = package.go_files.iter().chain(&package.assembly).chain(named.map(|(_, file)| file));
        let mut namesakes = files.filter(|file| target.file_name().is_some_and(|name| name == file.name()));
        if namesakes.any(|file| Path::new(file.path().as_str()).canonicalize().is_ok_and(|path| path == target)) {
            return Err(format!("build output {output:?} is a source file of {}", package.path));
        }
    }
    Ok(())
}

/// Where the executable of a package stays between runs, so that the next link can build on it.
pub fn place_in_cache(session: &Session, id: PackageId, name: &str) -> Result<PathBuf, String> {
    let package = &session.loader.graph[id];
    let flags = session.arguments.flags.iter().filter(|(flag, _)| flag.role == crate::flag_table::Role::Own);
    let flags: Vec<_> = flags
        .filter(|(flag, _)| !matches!(flag.name, "x" | "timings" | "explain" | "json"))
        .map(|(flag, value)| (flag.name, value))
        .collect();
    let files: Vec<&str> =
        package.go_files.iter().filter(|_| package.module.is_none()).map(|file| file.name()).collect();
    let key = gantry_base::Digest::of(&(package.path.as_str(), &package.directory, files, flags));
    let path = session.cache.root().join(gantry_cache::PROGRAMS).join(key.to_string()).join(name);
    make_directory_for(&path).map(|()| path)
}

fn link_in_cache(session: &Session, build: &Build, id: PackageId) -> Outcome<PathBuf> {
    let path = place_in_cache(session, id, session.loader.graph[id].executable_name())?;
    session.link(build, id, &path, false).map(|()| path)
}

/// The command that runs `executable`, under `-exec` if that is given.
pub fn command_for(arguments: &Arguments, executable: &Path) -> Result<Command, String> {
    let wrapper = split_quoted(arguments.get("exec").unwrap_or_default())?;
    let Some((program, rest)) = wrapper.split_first() else { return Ok(Command::new(executable)) };
    let mut command = Command::new(program);
    command.args(rest).arg(executable);
    Ok(command)
}

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The terminal's signals reach our children too. From here on we wait for them to end, and say how they did.
pub fn outlive_interrupts() {
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGQUIT] {
        let _ = signal_hook::flag::register(signal, INTERRUPTED.clone());
    }
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn run(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let count = arguments.operands.iter().take_while(|operand| operand.ends_with(".go")).count().max(1);
    let (patterns, rest) = arguments.operands.split_at_checked(count).ok_or("no go files listed".to_string())?;
    if let Some(test) = patterns.iter().find(|file| file.ends_with("_test.go")) {
        return Err(format!("cannot run *_test.go files ({test})").into());
    }
    let mut session = Session::open(arguments, env, patterns, Purpose::Use)?;
    let mut roots = session.buildable_roots()?;
    roots.retain(|&id| session.roots.len() == 1 || session.loader.graph[id].is_program());
    let [main] = roots[..] else { return Err(format!("pattern {} must match one main package", patterns[0]).into()) };
    if !session.loader.graph[main].is_program() && !session.loader.graph[main].name.is_empty() {
        return Err(format!("package {} is not a main package", session.loader.graph[main].path).into());
    }
    session.apply_gcflags(&roots);
    let build = session.compile(&roots);
    session.report(&build, &roots)?;
    if session.options.only_prints() {
        return Ok(());
    }
    let mut command = command_for(arguments, &link_in_cache(&session, &build, main)?)?;
    command.args(rest).env_remove(super::watch::ROUND);
    outlive_interrupts();
    // The watcher ends a round by its process id, so the program takes that over.
    let status = if std::env::var_os(super::watch::ROUND).is_some() { Err(command.exec()) } else { command.status() };
    let status = status.map_err(|cause| format!("{:?}: {}", command.get_program(), describe(&cause)))?;
    if !status.success() {
        eprintln!("{}", gantry_gotest::process::describe(status));
        return Err(Failure::Reported);
    }
    Ok(())
}
