//! `run`.

use std::os::unix::process::CommandExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use gantry_gotest::process;
use gantry_load::Context;
use gantry_stdmod::{absolute, describe};

use super::Invocation;
use super::build::{link_privately, programs_among_roots};
use crate::Outcome;
use crate::loading::Purpose;
use crate::private_executable::{command_for, trace};
use crate::report::plain_error;
use crate::session::Session;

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

pub fn run(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let count = arguments.operands.iter().take_while(|operand| operand.ends_with(".go")).count().max(1);
    let patterns = arguments.operands.get(..count).ok_or("no go files listed".to_string())?;
    if let Some(test) = patterns.iter().find(|file| file.ends_with("_test.go")) {
        return Err(format!("cannot run *_test.go files ({test})").into());
    }
    let mut session = Session::open(arguments, env, patterns, Purpose::Use)?;
    // Other commands would take the name of a missing file for an import path.
    let Context { files, working_directory, .. } = &session.loader.context;
    if patterns[0].ends_with(".go") && files.file(&absolute(working_directory, &patterns[0])).is_none() {
        return Err(plain_error(format!("stat {}: no such file or directory", patterns[0])));
    }
    let roots = programs_among_roots(&mut session)?;
    let main = match roots[..] {
        [] => return Err(format!("no packages loaded from {}", patterns[0]).into()),
        [main] => main,
        _ => {
            let paths: String = roots.iter().map(|&id| format!("\n\t{}", session.loader.graph[id].path)).collect();
            return Err(format!("pattern {} matches multiple packages:{paths}", patterns[0]).into());
        }
    };
    session.cover_programs(&roots)?;
    session.prepare(&roots)?;
    session.check_fips(&session.loader.graph[main].go_files, true)?;
    let build = session.compile(&roots)?;
    session.report(&build, &roots)?;
    if session.options.only_prints() {
        return Ok(());
    }
    let executable = link_privately(&session, &build, main)?;
    let mut command = command_for(&session, &executable.path)?;
    command.args(&arguments.raw_operands[count..]);
    trace(&command);
    outlive_interrupts();
    // The watcher ends a round by its process id, so the program takes that over.
    let status = match std::env::var_os(super::watch::ROUND) {
        Some(_) => {
            session.cache.finish_writes();
            Err(command.exec())
        }
        None => process::spawn(&mut command).and_then(|mut child| child.wait()),
    };
    let status = status.map_err(|cause| format!("{:?}: {}", command.get_program(), describe(&cause)))?;
    if status.success() { Ok(()) } else { Err(plain_error(process::describe(status))) }
}
