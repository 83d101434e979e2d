//! Remembers the digests and headers of files on disk, so that a build reads only those that changed.
//!
//! A file counts as unchanged while its inode, size and times are. The time of the last change of status is among
//! them, and no program can set it. A file that was written a moment before it was read could be written again within
//! the same tick of the clock, so it is not remembered. Nor is one on a file system that does not keep that time.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use gantry_base::{Digest, Map};
use serde::{Deserialize, Serialize};

const TICK: Duration = Duration::from_millis(40);
/// Of a file system that keeps no fractions of a second.
const COARSE_TICK: Duration = Duration::from_secs(3);

/// The file systems that are known to keep the time of a change of status, and to tell it promptly, by the numbers of
/// `statfs`. FAT has no such time, FUSE and 9P servers may make one up, and an NFS client answers from its cache.
const WITH_STATUS_TIME: &[u32] = &[
    0x0000_ef53, // ext2, ext3, ext4
    0x5846_5342, // XFS
    0x9123_683e, // Btrfs
    0x2fc1_2fc1, // ZFS
    0xf2f5_2010, // F2FS
    0xca45_1a4e, // bcachefs
    0x0102_1994, // tmpfs
    0x794c_7630, // overlayfs
];

/// The time of the last change of status, if the file has one.
fn status_changed(file: &Metadata) -> Option<SystemTime> {
    let since_epoch = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
    (!since_epoch.is_zero()).then(|| UNIX_EPOCH + since_epoch)
}

fn tick(nanoseconds: i64) -> Duration {
    if nanoseconds == 0 { COARSE_TICK } else { TICK }
}

/// Whether a file has been as it is since a tick before `moment`.
pub fn predates(file: &Metadata, moment: SystemTime) -> bool {
    let age = file.modified().ok().and_then(|written| moment.duration_since(written).ok());
    // What replaced the file may have been given an old time of modification.
    let is_replaced = status_changed(file).is_some_and(|changed| changed > moment);
    age.is_some_and(|age| age > tick(file.mtime_nsec())) && !is_replaced
}

/// Whether every change of an open file gives it other times.
pub fn shows_changes(file: &File, metadata: &Metadata) -> bool {
    // Writing sets both times, so a status that is older than the contents was not kept up.
    let is_kept_up =
        status_changed(metadata).zip(metadata.modified().ok()).is_some_and(|(status, data)| status >= data);
    is_kept_up && rustix::fs::fstatfs(file).is_ok_and(|system| WITH_STATUS_TIME.contains(&(system.f_type as u32)))
}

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
    pub fn if_settled(file: &File, metadata: &Metadata) -> Option<Stamp> {
        let age = status_changed(metadata)?.elapsed().ok()?;
        let is_settled = age > tick(metadata.ctime_nsec());
        (metadata.is_file() && is_settled && shows_changes(file, metadata)).then(|| Stamp::of(metadata))
    }
}

/// Changes when one of these files or directories is written, replaced, made or removed.
pub fn of_paths(paths: impl IntoIterator<Item = PathBuf>) -> Digest {
    let stamp = |path: PathBuf| (path.metadata().ok().as_ref().map(Stamp::of), path);
    Digest::of(&paths.into_iter().map(stamp).collect::<Vec<_>>())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_whose_changes_may_not_show_has_no_stamp() {
        // Its contents change while its size and times stay.
        let file = File::open("/proc/uptime").unwrap();
        assert!(!shows_changes(&file, &file.metadata().unwrap()));

        let file = tempfile::tempfile().unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
        assert!(!shows_changes(&file, &file.metadata().unwrap()));
    }
}
