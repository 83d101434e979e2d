//! What a test has read from its surroundings, and the present state of each such thing.

use std::fs::{self, Metadata};
use std::hash::Hash;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gantry_base::{Digest, Set};
use gantry_stdmod::stamps;
use serde::{Deserialize, Serialize};

/// Paths are absolute but not cleaned, since `..` after a link leads where the system says.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Input {
    Variable(String),
    /// A directory that the test changed to.
    Entered(PathBuf),
    Status(PathBuf),
    /// Of a file or a directory.
    Contents(PathBuf),
}

/// The inputs in what a binary, started in `directory`, wrote to `-test.testlogfile`. `None` if some may be missing.
pub(super) fn from_log(log: &[u8], directory: &Path) -> Option<Set<Input>> {
    let lines = std::str::from_utf8(log).ok()?.strip_prefix("# test log\n")?;
    let mut directory = directory.to_path_buf();
    let input = |line: &str| match line.strip_suffix('\n')?.split_once(' ')? {
        ("getenv", name) => Some(Input::Variable(name.to_string())),
        ("stat", name) => Some(Input::Status(directory.join(name))),
        ("open", name) => Some(Input::Contents(directory.join(name))),
        ("chdir", name) => {
            directory.push(name);
            Some(Input::Entered(directory.clone()))
        }
        _ => None,
    };
    lines.split_inclusive('\n').map(input).collect()
}

/// The tree whose files count. Others, such as temporary ones, are taken never to change.
pub(super) struct Scope<'a> {
    root: &'a Path,
    real_root: PathBuf,
}

impl<'a> Scope<'a> {
    pub fn new(root: &'a Path) -> Option<Scope<'a>> {
        Some(Scope { root, real_root: root.canonicalize().ok()? })
    }

    /// Either name may go through a symbolic link: after `os.Chdir` the log has the real directory.
    fn contains(&self, path: &Path) -> bool {
        let real = || path.ancestors().find_map(|above| above.canonicalize().ok());
        gantry_stdmod::absolute(path, "").starts_with(self.root)
            || real().is_some_and(|real| real.starts_with(&self.real_root))
    }

    /// It differs once the test would read something else. `None` if that cannot be told.
    pub fn state(&self, input: &Input) -> Option<Digest> {
        Some(match input {
            Input::Variable(name) => Digest::of(&std::env::var_os(name)),
            Input::Entered(path) => Digest::of(&path.is_dir()),
            Input::Status(path) | Input::Contents(path) if !self.contains(path) => Digest::default(),
            Input::Status(path) => Digest::of(&[path.metadata(), path.symlink_metadata()].map(status)),
            Input::Contents(path) => Digest::of(&(status(path.metadata()), beyond_status(path)?)),
        })
    }

    /// Whether the present state may not be the one that a test saw which started at `moment`.
    pub fn is_in_flux(&self, input: &Input, moment: SystemTime) -> bool {
        let Input::Contents(path) = input else { return false };
        path.metadata().is_ok_and(|file| !file.is_dir() && !stamps::predates(&file, moment)) && self.contains(path)
    }
}

fn status(metadata: io::Result<Metadata>) -> Option<impl Hash + Ord> {
    let file = metadata.ok()?;
    Some((file.size(), file.mode(), [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()]))
}

/// What can change in a directory or a file while its own status stays.
fn beyond_status(path: &Path) -> Option<Digest> {
    let Ok(metadata) = path.metadata() else { return Some(Digest::default()) };
    if metadata.is_dir() {
        let children = fs::read_dir(path).into_iter().flatten().flatten();
        let mut children: Vec<_> = children.map(|child| (child.file_name(), status(child.metadata()))).collect();
        children.sort();
        return Some(Digest::of(&children));
    }
    if metadata.is_file() && fs::File::open(path).is_ok_and(|file| !stamps::shows_changes(&file, &metadata)) {
        return Some(Digest::of_bytes(&fs::read(path).ok()?));
    }
    Some(Digest::default())
}
