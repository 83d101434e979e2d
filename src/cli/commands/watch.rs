//! `watch`: runs a command again whenever a source file is saved.
//!
//! Each round is a new process, since the compiler frees nothing. A running program is ended for the next round;
//! tests and checks are allowed to finish.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use gantry_base::Map;
use gantry_gotest::process;
use gantry_load::Graph;
use gantry_modules::{GoEnv, Workspace, path};
use gantry_stdmod::{absolute, describe};
use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};

use super::{Command, Invocation};
use crate::flags::Arguments;
use crate::{Failure, Outcome, environment};

/// Set for a round. It names the file to which the round writes the patterns of its embedded files.
pub const ROUND: &str = "GANTRY_WATCH_ROUND";
/// Also how long an editor may take to finish one save.
const TICK: Duration = Duration::from_millis(15);

/// Tells the watcher, if there is one, which other files than sources matter.
pub fn note_embeds(graph: &Graph, roots: &[gantry_load::PackageId]) {
    let Some(list) = std::env::var_os(ROUND) else { return };
    let mut patterns = String::new();
    for package in graph.closure(roots, false).into_iter().map(|id| &graph[id]) {
        for embed in package.go_files.iter().filter_map(|file| file.header().ok()).flat_map(|header| &header.embeds) {
            let directory = package.directory.to_string_lossy().replace('[', r"\[");
            patterns += &format!("{directory}/{}\n", embed.text.trim_start_matches("all:"));
        }
    }
    let _ = std::fs::write(list, patterns);
}

struct Watcher {
    inotify: Inotify,
    directories: Map<WatchDescriptor, PathBuf>,
    embeds: tempfile::NamedTempFile,
}

impl Watcher {
    fn add_tree(&mut self, directory: &Path) -> std::io::Result<()> {
        let mask = WatchMask::CLOSE_WRITE | WatchMask::MOVE | WatchMask::CREATE | WatchMask::DELETE;
        match self.inotify.watches().add(directory, mask) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => return Ok(()),
            watch => self.directories.insert(watch?, directory.into()),
        };
        for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
            if entry.file_type()?.is_dir() && !entry.file_name().to_string_lossy().starts_with('.') {
                self.add_tree(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Whether something that matters has changed since the last call. Running tests may write their own `testdata`.
    fn has_changes(&mut self, with_testdata: bool) -> std::io::Result<bool> {
        let (mut buffer, mut changed) = ([0; 1 << 14], false);
        loop {
            let events = match self.inotify.read_events(&mut buffer) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(changed),
                events => events?,
            };
            let embeds = std::fs::read_to_string(&self.embeds)?;
            for event in events {
                changed |= event.mask.contains(EventMask::Q_OVERFLOW);
                let Some((directory, name)) = self.directories.get(&event.wd).zip(event.name) else { continue };
                let (file, name) = (directory.join(name), name.to_string_lossy());
                if event.mask.contains(EventMask::ISDIR) && !name.starts_with('.') {
                    self.add_tree(&file)?;
                    changed |= !event.mask.intersects(EventMask::CREATE | EventMask::DELETE);
                }
                let file = file.to_string_lossy();
                let is_source =
                    [".go", ".s", ".syso", "go.mod", "go.sum", "go.work"].iter().any(|end| name.ends_with(end))
                        || gantry_load::is_for_cgo(&name);
                let is_embedded =
                    |pattern| path::prefixes(&file).any(|prefix| path::glob(pattern, prefix) == Some(true));
                changed |= embeds.lines().any(is_embedded)
                    || if file.contains("/testdata/") { with_testdata } else { is_source && !name.starts_with('.') };
            }
        }
    }
}

/// The directories whose files the command may read: main modules, local replacements and patch trees.
fn roots(arguments: &Arguments, env: &GoEnv) -> Outcome<Vec<PathBuf>> {
    let context = environment::survey_context(&arguments.flags.load, env)?;
    let start = &context.working_directory;
    let workspace = Workspace::find(&context.files, env, start, &Default::default()).unwrap_or_default();
    let mut roots = vec![workspace.root().unwrap_or(start).to_path_buf()];
    roots.extend(workspace.mains.iter().map(|main| main.directory.clone()));
    roots.extend(
        workspace.requirements().filter_map(|module| workspace.replacements.of(module).ok()??.directory.clone()),
    );
    let trees = context.trees.source.iter().chain([&context.trees.alt]);
    roots.extend(trees.filter(|tree| tree.embedded.is_none()).map(|tree| tree.root.clone()));
    let files = arguments.operands.iter().take_while(|operand| operand.ends_with(".go"));
    roots.extend(files.filter_map(|file| Some(absolute(start, file).parent()?.to_path_buf())));
    Ok(roots)
}

pub fn watch(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let name = arguments.operands.first().filter(|name| ["run", "test", "check"].contains(&name.as_str()));
    let command = name
        .and_then(|name| Command::find(name))
        .ok_or(Failure::Usage("usage: gantry watch run|test|check [arguments]".to_string()))?;
    let start = environment::working_directory()?;
    let watched = command.read_arguments(&arguments.raw_operands[1..], env)?;
    let failure = |cause: std::io::Error| format!("watch: {}", describe(&cause));
    let (inotify, embeds) = (Inotify::init().map_err(failure)?, tempfile::NamedTempFile::new().map_err(failure)?);
    let mut watcher = Watcher { inotify, directories: Map::default(), embeds };
    let is_ending = Arc::new(AtomicBool::new(false));
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM, signal_hook::consts::SIGHUP] {
        signal_hook::flag::register(signal, is_ending.clone()).map_err(failure)?;
    }
    let mut round = std::process::Command::new(std::env::current_exe().map_err(failure)?);
    round.args(&arguments.raw_operands).current_dir(start).env(ROUND, watcher.embeds.path());
    while !is_ending.load(Ordering::Relaxed) {
        roots(&watched, env)?.iter().try_for_each(|root| watcher.add_tree(root)).map_err(failure)?;
        let mut child = round.spawn().map_err(failure)?;
        let outcome = await_change(&mut watcher, &mut child, command.name, &is_ending);
        end_round(child).and(outcome).map_err(failure)?;
    }
    Ok(())
}

/// A round that was handed over is a `go` process, and the program is its child.
fn end_round(mut round: Child) -> std::io::Result<()> {
    let mut children = String::new();
    if round.try_wait()?.is_none() {
        for thread in std::fs::read_dir(format!("/proc/{}/task", round.id())).into_iter().flatten().flatten() {
            children += &std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        }
    }
    round.kill()?;
    children.split_whitespace().filter_map(|id| id.parse().ok()).for_each(|id| process::signal(id, process::SIGKILL));
    round.wait().map(drop)
}

/// Returns when the next round is due, or the watch is to end.
fn await_change(
    watcher: &mut Watcher,
    child: &mut Child,
    command: &str,
    is_ending: &AtomicBool,
) -> std::io::Result<()> {
    let (mut is_running, mut is_stale) = (true, false);
    while !is_ending.load(Ordering::Relaxed) {
        std::thread::sleep(TICK);
        let ended = if is_running { child.try_wait()? } else { None };
        let is_saving = watcher.has_changes(command == "test" && !is_running)?;
        if let Some(status) = ended {
            is_running = false;
            eprintln!("gantry: {}; waiting for changes", process::describe(status));
        }
        if is_stale && !is_saving && (command == "run" || !is_running) {
            break;
        }
        is_stale |= is_saving;
    }
    Ok(())
}
