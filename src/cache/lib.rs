//! The content-addressed cache: one file for each key, written atomically and read in place.

mod entry;
mod identity;
mod program;
mod shared;
mod trim;

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::thread::JoinHandle;

use gantry_base::Digest;
pub use identity::{boot_identity, compiler_identity};

/// Holds the executables of `run` and `test`.
pub const PROGRAMS: &str = "programs";

/// Holds a directory of generated code for each module of a release build.
pub const THIN_LTO: &str = "thinlto";
/// All that the root holds besides entries, and so all that cleaning removes with them.
pub const DIRECTORIES: &[&str] = &[PROGRAMS, THIN_LTO];

/// In bytes.
pub const DEFAULT_LIMIT: u64 = 10 << 30;

pub struct Cache {
    root: PathBuf,
    limit: u64,
    warning: Once,
    program: Option<program::CacheProgram>,
    /// Each gives the size of its entry.
    writes: Mutex<Vec<JoinHandle<io::Result<u64>>>>,
}

/// Whether the cache makes a directory of this name in its root, which may hold other things too.
pub fn is_own(name: &str) -> bool {
    name.len() == 1 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) || DIRECTORIES.contains(&name)
}

/// Maps a file of the cache for the rest of the process.
pub fn map(file: &fs::File) -> io::Result<&'static [u8]> {
    // SAFETY: cache entries and executables are replaced by renaming, and never changed in place.
    let map = unsafe { memmap2::Mmap::map(file) }?;
    Ok(Box::leak(Box::new(map)))
}

fn size_of_parts(parts: &[&[u8]]) -> u64 {
    parts.iter().map(|part| part.len() as u64).sum()
}

fn path_in(root: &Path, key: Digest) -> PathBuf {
    let name = key.to_string();
    root.join(&name[..1]).join(name)
}

fn read<const N: usize>(root: &Path, key: Digest) -> Option<[&'static [u8]; N]> {
    entry::read(&fs::File::open(path_in(root, key)).ok()?, key)
}

fn write<const N: usize>(path: &Path, key: Digest, parts: [&[u8]; N]) -> io::Result<fs::File> {
    let directory = path.parent().expect("an entry is in a directory");
    fs::create_dir_all(directory)?;
    let file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(directory)?;
    entry::write(file.as_file(), key, parts)?;
    // Renaming over a file makes ext4 write the new one to disk at once.
    let _ = fs::remove_file(path);
    Ok(file.persist(path)?)
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.finish_writes();
    }
}

impl Cache {
    pub fn new(root: PathBuf) -> Cache {
        Cache { root, limit: DEFAULT_LIMIT, warning: Once::new(), program: None, writes: Mutex::default() }
    }

    pub fn with_limit(mut self, limit: u64) -> Cache {
        self.limit = limit;
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the entry `key` is, or would be.
    pub fn path(&self, key: Digest) -> PathBuf {
        path_in(&self.root, key)
    }

    /// The parts of an entry. A damaged entry is a miss.
    pub fn get<const N: usize>(&self, key: Digest) -> Option<[&'static [u8]; N]> {
        read(&self.root, key)
    }

    /// Does [`Cache::get`] at a later time, when the cache itself may be out of reach.
    pub fn getter<const N: usize>(&self) -> impl Fn(Digest) -> Option<[&'static [u8]; N]> + Send + Sync + use<N> {
        let root = self.root.clone();
        move |key| read(&root, key)
    }

    /// Stores an entry, and returns its parts as `get` would.
    pub fn put<const N: usize>(&self, key: Digest, parts: [&[u8]; N]) -> io::Result<[&'static [u8]; N]> {
        let stored = entry::read(&write(&self.path(key), key, parts)?, key).ok_or(io::ErrorKind::InvalidData)?;
        self.account(size_of_parts(&parts));
        Ok(stored)
    }

    /// As `put`, but a cache that is full or read-only costs only a warning: the parts then stay in memory.
    pub fn put_or_keep<const N: usize>(&self, key: Digest, parts: [&[u8]; N]) -> [&'static [u8]; N] {
        self.put(key, parts).unwrap_or_else(|cause| {
            self.warn(&cause);
            parts.map(|part| &*part.to_vec().leak())
        })
    }

    /// As [`Cache::put_or_keep`], while the caller goes on with the parts in memory.
    pub fn put_meanwhile<const N: usize>(&self, key: Digest, parts: [&'static [u8]; N]) {
        let path = self.path(key);
        let writing = std::thread::spawn(move || write(&path, key, parts).map(|_| size_of_parts(&parts)));
        self.writes.lock().expect("no holder panics").push(writing);
    }

    /// For a process that will not drop the cache.
    pub fn finish_writes(&self) {
        for writing in std::mem::take(&mut *self.writes.lock().expect("no holder panics")) {
            match writing.join().expect("writing does not panic") {
                Ok(size) => self.account(size),
                Err(cause) => self.warn(&cause),
            }
        }
    }

    fn warn(&self, cause: &io::Error) {
        let root = self.root.display();
        self.warning.call_once(|| eprintln!("gantry: warning: cannot write to the cache {root}: {}", cause.kind()));
    }
}
