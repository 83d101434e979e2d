//! The executables that `run` and `test` start.
//!
//! Each program has one place in the cache, so that the next link can build on the last. Other commands link there at
//! any time, and a link replaces the file. So a command runs a second name of the file that it linked, which stays the
//! same for as long as the program may start itself again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::Digest;
use gantry_build::{Build, Loan, Program, Sharing};
use gantry_load::{Context, PackageId};
use gantry_modules::on_path;
use gantry_stdmod::describe;

use crate::session::Session;

/// Starts the name of a private directory. Programs look for these words to learn that they are under `go run`.
const PRIVATE: &str = "go-build";
/// Locked from the start of a link until its result has a private name. No package is called so.
const TURN: &str = "@lock";

/// It is removed when this is dropped.
pub struct PrivateExecutable {
    pub path: PathBuf,
    loan: Option<Loan>,
    _directory: tempfile::TempDir,
    /// The directory, locked to show that it is in use.
    _lock: File,
}

impl Drop for PrivateExecutable {
    fn drop(&mut self) {
        self.loan.take().into_iter().for_each(|loan| loan.give_back(&self.path));
    }
}

/// Fewer test binaries each keep an image of their own, which makes a later link quickest.
const FEWEST_TO_SHARE: usize = 3;

/// What lets these test binaries share a base.
pub struct Shared<'a> {
    sharing: Sharing<'a>,
    directory: PathBuf,
    /// Where executables wait to be used again, and its lock.
    _spares: (tempfile::TempDir, File),
}

impl<'a> Shared<'a> {
    pub fn new(session: &Session, build: &'a Build<'a>, mains: &[PackageId]) -> Option<Shared<'a>> {
        (mains.len() >= FEWEST_TO_SHARE).then_some(())?;
        let directory =
            place_for(session, ("tests", &session.loader.context.working_directory, &session.arguments.operands));
        remove_abandoned(&directory);
        let spares = private_directory(&directory).ok()?;
        let sharing = Sharing::new(build, mains, directory.clone(), spares.0.path().into())?;
        Some(Shared { sharing, directory, _spares: spares })
    }

    /// `None` if the program needs a link of its own.
    pub fn link(&self, program: &Program, name: &str) -> Option<PrivateExecutable> {
        let (directory, lock) = private_directory(&self.directory).ok()?;
        let path = directory.path().join(name);
        let loan = Some(self.sharing.link(program, &path)?);
        Some(PrivateExecutable { path, loan, _directory: directory, _lock: lock })
    }
}

/// A new directory, and its lock.
fn private_directory(parent: &Path) -> io::Result<(tempfile::TempDir, File)> {
    // Until it is locked, it has a name that no other command would remove.
    fs::create_dir_all(parent)?;
    let unnamed = tempfile::Builder::new().tempdir_in(parent)?;
    let lock = File::open(&unnamed)?;
    let _ = lock.lock();
    let directory = tempfile::Builder::new().prefix(PRIVATE).tempdir_in(parent)?;
    fs::rename(&unnamed, &directory)?;
    Ok((directory, lock))
}

impl PrivateExecutable {
    pub fn link(session: &Session, build: &Build, program: &Program, name: &str) -> Result<Self, String> {
        let shared = place_in_cache(session, program.main).join(name);
        let directory = shared.parent().unwrap_or(&shared);
        let failure = |cause: io::Error| format!("{}: {}", directory.display(), describe(&cause));
        crate::output_files::make_directory_for(&shared)?;
        let turn = File::create(directory.join(TURN)).map_err(failure)?;
        // A file system without locks still serves one command at a time.
        let _ = turn.lock();
        remove_abandoned(directory);
        let size = || shared.metadata().map_or(0, |file| file.len());
        let size_before = size();
        build.link(program, &shared)?;
        let private = PrivateExecutable::of(&shared, directory, name).map_err(failure)?;
        if let growth @ 1.. = size().saturating_sub(size_before) {
            session.cache.account_for(directory, &session.loader.graph[program.main].directory, growth);
        }
        Ok(private)
    }

    fn of(shared: &Path, parent: &Path, name: &str) -> io::Result<Self> {
        let (directory, lock) = private_directory(parent)?;
        let path = directory.path().join(name);
        fs::hard_link(shared, &path).or_else(|_| fs::copy(shared, &path).map(drop))?;
        Ok(PrivateExecutable { path, loan: None, _directory: directory, _lock: lock })
    }
}

/// Removes the private directories of commands that were killed.
fn remove_abandoned(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let is_private = entry.file_name().as_encoded_bytes().starts_with(PRIVATE.as_bytes());
        if is_private && File::open(entry.path()).is_ok_and(|private| private.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn place_in_cache(session: &Session, id: PackageId) -> PathBuf {
    let package = &session.loader.graph[id];
    let loose_files = if package.module.is_none() { &package.go_files[..] } else { &[] };
    let files: Vec<&str> = loose_files.iter().map(|file| file.name()).collect();
    place_for(session, (package.path.as_str(), &package.directory, files))
}

/// The directory for this subject under the command's settings.
fn place_for(session: &Session, subject: impl std::hash::Hash) -> PathBuf {
    let Context { target, files, tags, .. } = &session.loader.context;
    let go = (files.std.identity, tags.experiments);
    let of_build =
        session.arguments.given.iter().filter(|given| !given.flag.is_for_binary() && !given.flag.is_incidental);
    let flags: Vec<_> = of_build.map(|given| (given.flag.name, &given.value)).collect();
    // A watched program takes over its command's process, and so holds no lock. Only the next round may clear it away.
    let is_watched = std::env::var_os(crate::commands::watch::ROUND).is_some();
    let key = Digest::of(&(subject, flags, is_watched, target, go));
    session.cache.root().join(gantry_cache::PROGRAMS).join(key.to_string())
}

/// The words of `-exec`. As with `go`, a program for another machine has the default `go_GOOS_GOARCH_exec`.
pub fn wrapper(session: &Session) -> Result<Vec<String>, String> {
    let (given, target) = (session.flags.wrapper.clone().transpose()?, session.loader.context.target);
    let name = format!("go_{}_{}_exec", target.system.name(), target.machine().name);
    let default = || on_path(&name).take(1).map(|path| path.display().to_string()).collect();
    Ok(given.or_else(|| crate::target::is_cross(session.env).then(default)).unwrap_or_default())
}

/// The command that runs `executable`, under its [`wrapper`].
pub fn command_for(session: &Session, executable: &Path) -> Result<Command, String> {
    let wrapper = wrapper(session)?;
    let mut words = wrapper.iter().map(Path::new).chain([executable]);
    let mut command = Command::new(words.next().unwrap_or(executable));
    command.args(words).env_remove(crate::commands::watch::ROUND);
    // As under go, a program that runs `go` finds the one that matches its std.
    let loader = &session.loader;
    let mut path = loader.test_goroot.as_ref().unwrap_or(&loader.context.files.std.root).join("bin").into_os_string();
    if Path::new(&path).is_dir() {
        if let Some(inherited) = std::env::var_os("PATH").filter(|inherited| !inherited.is_empty()) {
            path.push(":");
            path.push(inherited);
        }
        command.env("PATH", path);
    }
    Ok(command)
}

/// Under `-x`, prints a command that is about to run.
pub fn trace(command: &Command) {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    tracing::info!(target: gantry_base::topic::STEPS, "{}", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "));
}
