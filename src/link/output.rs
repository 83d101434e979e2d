//! The output file. A link writes a draft that nobody else can see, which then takes the output's place in one step.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Seek};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Mutex;

use rustix::fs::{CWD, RenameFlags, Timespec, Timestamps, UTIME_NOW};
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

pub const DRAFT_PREFIX: &str = ".gantry-link";
/// Changes this close together share one read and one write.
const GAP: u64 = 4096;

/// A device such as `/dev/null` is written to, never replaced.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

pub struct Draft {
    file: NamedTempFile,
    written: Mutex<Vec<Range<u64>>>,
}

/// Small changes all over a file, in any order.
#[derive(Default)]
pub struct Patches(Vec<(u64, Vec<u8>)>);

impl Patches {
    pub fn put(&mut self, offset: u64, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.0.push((offset, bytes));
        }
    }

    pub fn erase(&mut self, range: Range<u64>) {
        self.put(range.start, vec![0; (range.end - range.start) as usize]);
    }
}

/// A draft that has become the output.
pub struct Installed {
    /// `None` if the output is a device, or something has already replaced it.
    pub stamp: Option<Stamp>,
    /// The file that was the output. Dropping this removes it.
    pub displaced: Option<TempPath>,
    /// Covers all that was written to the draft.
    pub written: Vec<Range<u64>>,
}

impl Draft {
    /// An empty one.
    pub fn beside(output: &Path) -> io::Result<Draft> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(DRAFT_PREFIX).permissions(Permissions::from_mode(0o777));
        match output.parent() {
            Some(directory) if !is_special(output) => builder.tempfile_in(directory).map(Draft::of),
            _ => builder.tempfile().map(Draft::of),
        }
    }

    pub fn of(file: NamedTempFile) -> Draft {
        Draft { file, written: Mutex::default() }
    }

    /// What is written through this does not count as [`Installed::written`].
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn read<T: bytemuck::Pod>(&self, range: Range<u64>) -> io::Result<Vec<T>> {
        let mut items = vec![T::zeroed(); (range.end - range.start) as usize / size_of::<T>()];
        self.file().read_exact_at(bytemuck::cast_slice_mut(&mut items), range.start)?;
        Ok(items)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if !bytes.is_empty() {
            self.written.lock().expect("no holder panics").push(offset..offset + bytes.len() as u64);
        }
        self.file().write_all_at(bytes, offset)
    }

    pub fn patch(&self, Patches(mut patches): Patches) -> io::Result<()> {
        let end = |(offset, bytes): &(u64, Vec<u8>)| offset + bytes.len() as u64;
        patches.sort_by_key(|(offset, _)| *offset);
        for run in patches.chunk_by(|earlier, later| later.0 < end(earlier) + GAP) {
            let start = run[0].0;
            let mut bytes = self.read(start..run.iter().map(end).fold(start, u64::max))?;
            for (offset, patch) in run {
                bytes[(offset - start) as usize..][..patch.len()].copy_from_slice(patch);
            }
            self.write(start, &bytes)?;
        }
        Ok(())
    }

    pub fn install(mut self, output: &Path) -> io::Result<Installed> {
        let written = merged(self.written.into_inner().expect("no holder panics"));
        if is_special(output) {
            self.file.rewind()?;
            io::copy(&mut self.file, &mut File::options().write(true).open(output)?)?;
            return Ok(Installed { stamp: None, displaced: None, written });
        }
        let stamp = Stamp::of(&self.file.as_file().metadata()?);
        // Closed first: a file that is open for writing cannot be run.
        let path = self.file.into_temp_path();
        // Renaming over a file makes ext4 start writing the new one to disk, which takes longer than the link.
        let displaced = match rustix::fs::renameat_with(CWD, &*path, CWD, output, RenameFlags::EXCHANGE) {
            Ok(()) => Some(path),
            // There is no output yet, or the file system cannot exchange names.
            Err(_) => path.persist(output).map(|()| None)?,
        };
        Ok(Installed { stamp: stamp.after_rename(output), displaced, written })
    }
}

fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let is_near = later.start < earlier.end + GAP;
        if is_near {
            earlier.end = earlier.end.max(later.end);
        }
        is_near
    });
    ranges
}

/// Tells one state of a file from every other.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    pub size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Stamp {
        Stamp {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }

    pub fn of_path(path: &Path) -> Option<Stamp> {
        fs::symlink_metadata(path).ok().map(|file| Stamp::of(&file))
    }

    /// Renaming changes a file's stamp. `None` if what is at `path` is not this file.
    pub fn after_rename(self, path: &Path) -> Option<Stamp> {
        Stamp::of_path(path).filter(|renamed| *renamed == Stamp { changed: renamed.changed, ..self })
    }

    /// Opens the file for reading, if it still has this stamp.
    pub fn open(self, path: &Path) -> io::Result<File> {
        let file = File::open(path)?;
        if Stamp::of(&file.metadata()?) == self { Ok(file) } else { Err(io::Error::other("the file has changed")) }
    }

    /// Sets the file's times to now, so that `make` takes it for newer than its source.
    pub fn renew(self, path: &Path) -> io::Result<Stamp> {
        let file = self.open(path)?;
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        rustix::fs::futimens(&file, &Timestamps { last_access: now, last_modification: now })?;
        Ok(Stamp::of(&file.metadata()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_is_written_to_and_stays() {
        let directory = tempfile::tempdir().unwrap();
        let pipe = directory.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let draft = Draft::beside(&pipe).unwrap();
        draft.write(0, b"image").unwrap();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| fs::read(&pipe).unwrap());
            draft.install(&pipe).unwrap();
            assert_eq!(reader.join().unwrap(), b"image");
        });
        assert!(is_special(&pipe));
    }
}
