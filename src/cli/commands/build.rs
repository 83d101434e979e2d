//! `build`, `check` and `install`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gantry_base::NeedsGo;
use gantry_build::{Build, Mode};
use gantry_load::PackageId;
use gantry_stdmod::describe;

use super::Invocation;
use crate::environment::identity;
use crate::flags::BuildMode;
use crate::loading::{Purpose, is_versioned};
use crate::output_files;
use crate::private_executable::PrivateExecutable;
use crate::report::plain_error;
use crate::session::Session;
use crate::{Failure, Outcome};

pub fn check(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Examine)?;
    if session.options.only_prints() {
        return Err(Failure::Usage("-emit needs code: use it with build".to_string()));
    }
    session.options.mode = Mode::Check;
    let roots = session.buildable_roots()?;
    session.prepare(&roots)?;
    session.report(&session.compile(&roots)?, &roots)
}

pub fn build(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Build)?;
    let roots = session.buildable_roots()?;
    if session.writes_object() {
        return write_object(&mut session, &roots);
    }
    let graph = &session.loader.graph;
    let programs: Vec<PackageId> = roots.iter().copied().filter(|&id| graph[id].is_program()).collect();
    let is_one_program = (roots.len(), programs.len()) == (1, 1);
    let output = session.flags.output.as_deref();
    let mode = session.flags.build.mode;
    if (output.is_some() && mode == BuildMode::Exe || mode.is_library()) && !is_one_program {
        return Err(plain_error(format!("-buildmode={} requires exactly one main package", mode.name())));
    }
    let suffix = if mode == BuildMode::Archive { ".a" } else { "" };
    let name = |id: PackageId| PathBuf::from(format!("{}{suffix}", graph[id].executable_name()));
    let outputs: Vec<(PackageId, Option<PathBuf>)> = match output {
        Some(directory) if output_files::is_directory(directory) => {
            if programs.is_empty() {
                return Err("no main packages to build".to_string().into());
            }
            programs.iter().map(|&id| (id, Some(directory.join(name(id))))).collect()
        }
        None if is_one_program => vec![(roots[0], Some(name(roots[0])))],
        Some(file) if !output_files::is_unwanted(file) => match roots[..] {
            [] => return Err("no packages to build".to_string().into()),
            [_] if file.metadata().is_ok_and(|found| !found.is_file()) => {
                return Err(
                    NeedsGo::Flag { flag: format!("-o {}", file.display()), why: "it is not a regular file" }.into()
                );
            }
            [id] => vec![(id, Some(file.into()))],
            _ => return Err(format!("cannot write multiple packages to non-directory {}", file.display()).into()),
        },
        _ => programs.iter().map(|&id| (id, None)).collect(),
    };
    build_outputs(&mut session, &roots, &outputs)
}

fn write_object(session: &mut Session, roots: &[PackageId]) -> Outcome {
    let &[id] = roots else { return Err(Failure::Usage("-emit=obj takes one package".to_string())) };
    session.prepare(roots)?;
    let build = session.compile(roots)?;
    session.report(&build, roots)?;
    let graph = &session.loader.graph;
    let output = session.flags.output.clone().unwrap_or_else(|| format!("{}.o", graph[id].executable_name()).into());
    output_files::prepare(&output, graph, id)?;
    Ok(std::fs::write(&output, build.listing(id))
        .map_err(|cause| format!("{}: {}", output.display(), describe(&cause)))?)
}

pub fn install(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let mut session = Session::open(arguments, env, &arguments.operands, Purpose::Use)?;
    session.options.reproducible = true;
    let roots = if arguments.operands.iter().any(|operand| is_versioned(operand)) {
        programs_among_roots(&mut session)?
    } else {
        suggest_version(&session)?;
        session.buildable_roots()?
    };
    let named = Some(env.get("GOBIN")).filter(|path| !path.is_empty());
    let mut directory = named.clone().unwrap_or_else(|| env.under_gopath("bin"));
    if !directory.starts_with('/') {
        return Err(plain_error("cannot install, GOBIN must be an absolute path"));
    }
    let graph = &session.loader.graph;
    if crate::target::is_cross(env) {
        if named.is_some() && roots.iter().any(|&id| graph[id].is_program()) {
            return Err(plain_error("cannot install cross-compiled binaries when GOBIN is set"));
        }
        let target = session.loader.context.target;
        directory += &format!("/{}_{}", target.system.name(), target.machine().name);
    }
    let is_of_go = |&&id: &&PackageId| {
        graph[id].is_program() && graph[id].module.as_ref().is_some_and(|module| module.path == "cmd")
    };
    if let Some(&id) = roots.iter().find(is_of_go) {
        return Err(NeedsGo::Package { path: graph[id].path, why: "is installed into GOROOT".to_string() }.into());
    }
    let output = |&id: &PackageId| (id, Some(Path::new(&directory).join(graph[id].executable_name())));
    let outputs: Vec<_> = roots.iter().filter(|&&id| graph[id].is_program()).map(output).collect();
    build_outputs(&mut session, &roots, &outputs)?;
    if let ([], [(_, Some(installed))]) = (&arguments.operands[..], &outputs[..]) {
        remove_superseded(installed);
    }
    Ok(())
}

/// Outside a module, a package of another one can be installed only at a version.
fn suggest_version(session: &Session) -> Outcome {
    let operands = &session.arguments.operands;
    let is_remote = |operand: &String| {
        let path = gantry_modules::path::check_import_path(operand);
        path.is_ok() && !gantry_modules::path::looks_standard(operand) && !operand.ends_with(".go")
    };
    if !session.loader.modules.mains.is_empty() || operands.is_empty() || !operands.iter().all(is_remote) {
        return Ok(());
    }
    Err(Failure::Error(format!(
        "'go install' requires a version when current directory is not in a module\n\
         \tTry 'go install {}@latest' to install the latest version",
        operands.join("@latest ")
    )))
}

/// As in go, `install` without arguments removes what `build` left here, which might be run by mistake.
fn remove_superseded(installed: &Path) {
    let Some(built) = installed.file_name().map(Path::new) else { return };
    let is_executable = built.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    if is_executable && identity(built) != identity(installed) {
        let _ = std::fs::remove_file(built);
    }
}

/// For the commands that take only programs. A wildcard passes other packages by, and naming one is an error.
pub fn programs_among_roots(session: &mut Session) -> Outcome<Vec<PackageId>> {
    let graph = &session.loader.graph;
    // A package with errors may have been meant as a program.
    let may_be_program =
        |id: PackageId| graph[id].name == "main" || graph[id].name.is_empty() || !graph[id].errors.is_empty();
    if let Some(root) = session.roots.iter().find(|root| root.is_literal && !may_be_program(root.id)) {
        return Err(plain_error(format!("package {} is not a main package", graph[root.id].path)));
    }
    let had_roots = !session.roots.is_empty();
    session.roots.retain(|root| may_be_program(root.id));
    if had_roots && session.roots.is_empty() {
        crate::report::say(format!("warning: {:?} matched only non-main packages", session.arguments.operands[0]));
    }
    session.buildable_roots()
}

/// Compiles the roots and writes the outputs. A program without one is linked only for the linker's errors.
fn build_outputs(session: &mut Session, roots: &[PackageId], outputs: &[(PackageId, Option<PathBuf>)]) -> Outcome {
    session.cover_programs(roots)?;
    session.prepare(roots)?;
    for package in outputs.iter().map(|(id, _)| &session.loader.graph[*id]).filter(|package| package.is_program()) {
        session.check_fips(&package.go_files, false)?;
    }
    session.check_stampable(outputs.iter().filter(|(_, output)| output.is_some()).map(|&(id, _)| id), true)?;
    let session = &*session;
    let build = std::thread::scope(|scope| {
        // Git answers while the packages compile.
        if let Some((main, Some(_))) = outputs.first() {
            scope.spawn(|| drop(session.vcs_stamp(*main, true)));
        }
        session.compile(roots)
    })?;
    let mut outcome = session.report(&build, roots);
    for (id, output) in
        outputs.iter().filter(|(id, _)| !session.options.only_prints() && build.failures(&[*id]).is_empty())
    {
        let written = match output {
            Some(output) => write_output(session, &build, *id, output),
            None => link_privately(session, &build, *id).map(drop),
        };
        outcome = written.and(outcome);
    }
    outcome
}

fn write_output(session: &Session, build: &Build, id: PackageId, output: &Path) -> Outcome {
    let package = &session.loader.graph[id];
    output_files::prepare(output, &session.loader.graph, id)?;
    if !package.is_program() {
        return Ok(output_files::write_archive(output, &build.archive_members(id)?)?);
    }
    session.vcs_stamp(id, true)?;
    let program = session.program(id, &package.go_files, true)?;
    output_files::link(session, build, &program, output).map_err(|cause| session.link_failure(id, &cause))?;
    let Some(text) = build.library_header(id).filter(|_| session.flags.build.mode.is_library()) else { return Ok(()) };
    Ok(output_files::write_header(&output.with_extension("h"), text)?)
}

pub fn link_privately(session: &Session, build: &Build, id: PackageId) -> Outcome<PrivateExecutable> {
    let package = &session.loader.graph[id];
    let program = session.program(id, &package.go_files, false)?;
    PrivateExecutable::link(session, build, &program, package.executable_name())
        .map_err(|cause| session.link_failure(id, &cause))
}
