//! Keeps the cache within its size, by removing what was used longest ago, and what serves a path that is gone.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Cache, PROGRAMS};

/// Grows by a byte for each [`UNIT`] that is added to the cache. Appending needs no lock.
const GROWTH: &str = "gantry-growth";
const UNIT: u64 = 16 << 10;
/// After so many units, the directories whose paths are gone are removed.
const UNITS_IN_ROUND: u64 = 4096;
/// In a program's directory, a link to the output or the package that it serves. No package is called so.
const SERVED: &str = "@served";
/// What is not an entry may be about to be run or renamed while it is this young.
const IN_USE: Duration = Duration::from_secs(600);

struct Item {
    used: SystemTime,
    size: u64,
    path: PathBuf,
}

impl Cache {
    /// Records that the cache has grown. After each eighth of its limit, trims it to make room for the next.
    pub fn account(&self, bytes: u64) {
        let record = || -> io::Result<()> {
            let mut growth = fs::File::options().create(true).append(true).open(self.root.join(GROWTH))?;
            let added = bytes.div_ceil(UNIT);
            growth.write_all(&vec![b'.'; added as usize])?;
            let units = growth.metadata()?.len();
            if units % UNITS_IN_ROUND < added {
                self.remove_orphans();
            }
            if units * UNIT > self.limit / 8 {
                growth.set_len(0)?;
                self.trim_to(self.limit - self.limit / 8)?;
            }
            Ok(())
        };
        // A cache that cannot be written does not grow either.
        let _ = record();
    }

    /// As [`Cache::account`], for a directory of [`PROGRAMS`] that is of use only while the absolute path `served` exists.
    pub fn account_for(&self, directory: &Path, served: &Path, bytes: u64) {
        if served.exists() {
            let _ = std::os::unix::fs::symlink(served, directory.join(SERVED));
        }
        self.account(bytes);
    }

    /// Scripts and tests build into temporary directories, and each would leave a few megabytes.
    fn remove_orphans(&self) {
        for directory in fs::read_dir(self.root.join(PROGRAMS)).into_iter().flatten().flatten().map(|it| it.path()) {
            let served = directory.join(SERVED);
            if served.is_symlink() && served.try_exists().is_ok_and(|exists| !exists) {
                // A draft, or the directory of a running program, is its command's to remove.
                let files = fs::read_dir(&directory).into_iter().flatten().flatten();
                let idle = files.filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."));
                idle.for_each(|file| _ = fs::remove_file(file.path()));
                let _ = fs::remove_dir(directory);
            }
        }
    }

    fn trim_to(&self, size: u64) -> io::Result<()> {
        let mut items = Vec::new();
        for directory in fs::read_dir(&self.root)?.flatten() {
            if directory.file_name().to_str().is_some_and(crate::is_own) {
                list(&directory.path(), |name| is_digest(name) || name.starts_with(b".tmp"), &mut items);
            }
        }
        items.sort_unstable_by_key(|item| item.used);
        let mut total: u64 = items.iter().map(|item| item.size).sum();
        for Item { used, size: item_size, path } in items {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            // A build that uses an entry has mapped it, and does not notice that it goes.
            let is_idle = is_digest(name) || used.elapsed().is_ok_and(|age| age > IN_USE);
            let is_temporary = name.starts_with(b".");
            if is_idle && (total > size || is_temporary) && fs::remove_file(&path).is_ok() {
                total -= item_size;
                // Each program has a directory of its own.
                if let Some(parent) = path.parent().filter(|parent| parent.parent() != Some(&self.root)) {
                    let _ = fs::remove_dir(parent);
                }
            }
        }
        Ok(())
    }
}

fn is_digest(name: &[u8]) -> bool {
    name.len() == 32 && name.iter().all(u8::is_ascii_hexdigit)
}

/// Follows no links.
fn list(directory: &Path, is_ours: fn(&[u8]) -> bool, items: &mut Vec<Item>) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| is_ours(entry.file_name().as_encoded_bytes())) {
        match entry.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata))) {
            Ok((changed, metadata)) if metadata.is_dir() => {
                let first = items.len();
                list(&entry.path(), |_| true, items);
                // A temporary directory may hold links to old files.
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    items[first..].iter_mut().for_each(|item| item.used = changed);
                }
            }
            Ok((used, metadata)) => items.push(Item { used, size: metadata.len(), path: entry.path() }),
            Err(_) => {}
        }
    }
}
