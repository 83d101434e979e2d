//! Gives an overlay a draft that is a copy of the output.
//!
//! Copying an executable takes about as long as all else in a rebuild. So the file that an overlay displaces is kept as
//! a *spare*. If nobody else can still see it, the next overlay copies only what the last one wrote.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use rustix::fs::SeekFrom;
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::output::{DRAFT_PREFIX, Draft, Installed, Stamp};

const F_SETSIG: libc::c_int = 10;
/// Here the kernel knows every user of a file. A network file system has other clients, and overlayfs does not count a
/// mapping whose descriptor was closed.
const LOCAL_FILE_SYSTEMS: [libc::c_long; 5] =
    [libc::EXT4_SUPER_MAGIC, libc::XFS_SUPER_MAGIC, libc::BTRFS_SUPER_MAGIC, libc::F2FS_SUPER_MAGIC, libc::TMPFS_MAGIC];
const BUFFER_BYTES: u64 = 128 << 10;

#[derive(Serialize, Deserialize)]
pub struct Spare {
    stamp: Stamp,
    /// Where it differs from the output.
    stale: Vec<Range<u64>>,
}

impl Spare {
    /// Moves the displaced file to `path`, if it is the output that had the stamp `earlier`, and could be used again.
    pub fn keep(installed: Installed, earlier: Stamp, path: &Path) -> Option<Spare> {
        let _ = fs::remove_file(path);
        installed.displaced?.persist(path).ok()?;
        let spare = Spare::at(path, earlier, installed.written);
        if spare.is_none() {
            let _ = fs::remove_file(path);
        }
        spare
    }

    /// The file that had this stamp before it was moved to `path`, if it could be used again.
    pub fn at(path: &Path, earlier: Stamp, stale: Vec<Range<u64>>) -> Option<Spare> {
        let is_local = LOCAL_FILE_SYSTEMS.contains(&rustix::fs::statfs(path).ok()?.f_type);
        Some(Spare { stamp: earlier.after_rename(path).filter(|_| is_local)?, stale })
    }

    /// Fails if the file has changed, has another name, or is open, mapped or running anywhere.
    fn claim(&self, path: &Path) -> io::Result<Draft> {
        // The first test only reads, since to open the file for writing would keep one who holds it from running it.
        lease(&self.stamp.open(path)?)?;
        let file = File::options().read(true).write(true).open(path)?;
        lease(&file)?;
        let metadata = file.metadata()?;
        if Stamp::of(&metadata) != self.stamp || metadata.nlink() != 1 {
            return Err(io::Error::other("the spare is in use"));
        }
        // Under another name, a draft that is interrupted cannot be taken for the spare.
        let rename = |draft: &Path| fs::rename(path, draft).and_then(|()| file.try_clone());
        tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(path.parent().unwrap_or(path), rename).map(Draft::of)
    }
}

/// The kernel grants a write lease only on a file that is open nowhere else. It lasts until the file is closed, and
/// whoever opens the file meanwhile waits for that.
fn lease(file: &File) -> io::Result<()> {
    // The holder is told of such a one by a signal, and the default signal would end the process.
    for (command, argument) in [(F_SETSIG, libc::SIGURG), (libc::F_SETLEASE, libc::F_WRLCK)] {
        // SAFETY: the descriptor is open, and these commands take an integer.
        if unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// A draft with the contents of the output, which must have this stamp. `spare` is at `path`.
pub fn copy_of(output: &Path, stamp: Stamp, spare: Option<&Spare>, path: &Path) -> io::Result<Draft> {
    copy_beside(&stamp.open(output)?, output, spare.map(|spare| (spare, path)))
}

/// A draft for `output` with the contents of `source`.
pub fn copy_beside(source: &File, output: &Path, spare: Option<(&Spare, &Path)>) -> io::Result<Draft> {
    let (draft, ranges) = match spare.map(|(spare, path)| (spare.claim(path), spare)) {
        Some((Ok(draft), spare)) => (draft, spare.stale.clone()),
        _ => {
            let draft = Draft::beside(output)?;
            draft.file().set_len(source.metadata()?.len())?;
            (draft, all_but_holes(source)?)
        }
    };
    ranges.into_iter().try_for_each(|range| copy(source, draft.file(), range))?;
    Ok(draft)
}

fn all_but_holes(file: &File) -> io::Result<Vec<Range<u64>>> {
    let mut ranges: Vec<Range<u64>> = Vec::new();
    loop {
        match rustix::fs::seek(file, SeekFrom::Data(ranges.last().map_or(0, |range| range.end))) {
            Ok(start) => ranges.push(start..rustix::fs::seek(file, SeekFrom::Hole(start))?),
            Err(Errno::NXIO) => return Ok(ranges),
            Err(error) => return Err(error.into()),
        }
    }
}

fn copy(from: &File, to: &File, mut range: Range<u64>) -> io::Result<()> {
    while !range.is_empty() {
        let length = range.end - range.start;
        let [mut source, mut target] = [range.start; 2];
        range.start +=
            match rustix::fs::copy_file_range(from, Some(&mut source), to, Some(&mut target), length as usize) {
                Ok(count @ 1..) => count as u64,
                // Some file systems and sandboxes refuse the call.
                _ => {
                    let mut bytes = vec![0; length.min(BUFFER_BYTES) as usize];
                    from.read_exact_at(&mut bytes, range.start)?;
                    to.write_all_at(&bytes, range.start)?;
                    bytes.len() as u64
                }
            };
    }
    Ok(())
}
