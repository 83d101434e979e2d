//! Remembers the digests and headers of files on disk, so that a build reads only those that changed.
//!
//! A file counts as unchanged while its inode, size and times are. The time of the last change of status is among
//! them, and no program can set it. A file that was written a moment before it was read could be written again within
//! the same tick of the clock, so it is not remembered.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use gantry_base::{Digest, Map};
use serde::{Deserialize, Serialize};

const TICK: Duration = Duration::from_millis(40);
/// Of a file system that keeps no fractions of a second.
const COARSE_TICK: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Known<'a> {
    pub digest: Digest,
    /// Encoded; empty if nobody asked for it.
    pub header: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stamp([u64; 7]);

impl Stamp {
    pub fn of(file: &Metadata) -> Stamp {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(|part| part as u64);
        Stamp([file.dev(), file.ino(), file.size(), times[0], times[1], times[2], times[3]])
    }

    /// `None` if the file may yet change without a new stamp. Take it before reading the file.
    pub fn if_settled(file: &Metadata) -> Option<Stamp> {
        let changed = UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        let age = SystemTime::now().duration_since(changed).ok()?;
        (file.is_file() && age > if file.ctime_nsec() == 0 { COARSE_TICK } else { TICK }).then(|| Stamp::of(file))
    }
}

#[derive(Default)]
struct Table {
    earlier: Map<Stamp, Known<'static>>,
    /// What this build has seen.
    current: Map<Stamp, Known<'static>>,
    has_news: bool,
}

fn table() -> MutexGuard<'static, Table> {
    static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
    TABLE.lock().expect("nothing panics under the lock")
}

/// Starts from what [`save`] gave in an earlier build.
pub fn restore(bytes: &'static [u8]) {
    let earlier = postcard::from_bytes::<Vec<(Stamp, Known)>>(bytes).unwrap_or_default().into_iter().collect();
    *table() = Table { earlier, ..Table::default() };
}

/// What is known of the files that this build has seen, if any of it is new.
pub fn save() -> Option<Vec<u8>> {
    let mut table = table();
    std::mem::take(&mut table.has_news).then(|| postcard::to_stdvec(&Vec::from_iter(&table.current)).ok())?
}

pub(crate) fn recall(stamp: Stamp) -> Option<Known<'static>> {
    let mut table = table();
    let known = *table.earlier.get(&stamp)?;
    Some(*table.current.entry(stamp).or_insert(known))
}

pub(crate) fn remember(stamp: Stamp, known: Known<'static>) {
    let mut table = table();
    table.has_news = true;
    let entry = table.current.entry(stamp).or_insert(known);
    if entry.header.is_empty() {
        *entry = known;
    }
}
