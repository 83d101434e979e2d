//! Keeps the cache within its size, by removing what was used longest ago.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::Cache;

/// Grows by a byte for each [`UNIT`] that is added to the cache. Appending needs no lock.
const GROWTH: &str = "gantry-growth";
const UNIT: u64 = 16 << 10;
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
            growth.write_all(&vec![b'.'; bytes.div_ceil(UNIT) as usize])?;
            if growth.metadata()?.len() * UNIT > self.limit / 8 {
                growth.set_len(0)?;
                self.trim_to(self.limit - self.limit / 8)?;
            }
            Ok(())
        };
        // A cache that cannot be written does not grow either.
        let _ = record();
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
