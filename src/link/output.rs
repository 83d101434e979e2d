//! The output file: replaced only once the new one is whole, and altered only where nobody else can see it.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytemuck::{Pod, Zeroable};
use tempfile::NamedTempFile;

/// A device such as `/dev/null` is written to, never replaced.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

pub fn temporary_for(output: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".gantry-link").permissions(Permissions::from_mode(0o777));
    match output.parent().filter(|_| !is_special(output)) {
        Some(directory) => builder.tempfile_in(directory),
        None => builder.tempfile(),
    }
}

pub fn install(mut temporary: NamedTempFile, output: &Path) -> io::Result<()> {
    if is_special(output) {
        temporary.rewind()?;
        return io::copy(&mut temporary, &mut File::options().write(true).open(output)?).map(drop);
    }
    // Closed first: a file that is open for writing cannot be run.
    let temporary = temporary.into_temp_path();
    // Renaming over a file makes ext4 start writing the new one to disk, which takes longer than the link.
    let _ = fs::remove_file(output);
    temporary.persist(output).map_err(|error| error.error)
}

/// Tells one state of a file from every other.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Stamp([u64; 7]);

impl Stamp {
    fn of(file: &Metadata) -> Stamp {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(|part| part as u64);
        Stamp([file.dev(), file.ino(), file.size(), times[0], times[1], times[2], times[3]])
    }

    pub fn modified(self) -> SystemTime {
        UNIX_EPOCH + Duration::new(self.0[3], self.0[4] as u32)
    }

    pub fn of_path(path: &Path) -> Option<Stamp> {
        fs::symlink_metadata(path).ok().map(|file| Stamp::of(&file))
    }

    /// Renaming changes a file's stamp. `None` if what is at `path` is not the file that was written.
    pub fn after_rename(written: &Metadata, path: &Path) -> Option<Stamp> {
        let unaffected = |stamp: Stamp| { stamp.0 }[..5].to_vec();
        Stamp::of_path(path).filter(|&stamp| unaffected(stamp) == unaffected(Stamp::of(written)))
    }
}

/// The file that an overlay is written to.
pub enum Target {
    InPlace(File),
    Copy(NamedTempFile),
}

impl Target {
    /// Opens the output itself, unless it is running. A new name for it would have changed its stamp.
    pub fn open(output: &Path, expected: Stamp) -> io::Result<Target> {
        let checked = |file: File| match Stamp::of(&file.metadata()?) == expected {
            true => Ok(file),
            false => Err(io::Error::other("the output changed")),
        };
        if running_files_refuse_writes()
            && let Ok(file) = File::options().read(true).write(true).open(output)
        {
            return checked(file).map(Target::InPlace);
        }
        let mut copy = temporary_for(output)?;
        io::copy(&mut checked(File::open(output)?)?, copy.as_file_mut())?;
        Ok(Target::Copy(copy))
    }

    pub fn file(&self) -> &File {
        match self {
            Target::InPlace(file) => file,
            Target::Copy(copy) => copy.as_file(),
        }
    }

    pub fn finish(self, output: &Path) -> io::Result<Stamp> {
        let written = self.file().metadata()?;
        match self {
            Target::InPlace(_) => Ok(Stamp::of(&written)),
            Target::Copy(copy) => {
                install(copy, output)?;
                Stamp::after_rename(&written, output).ok_or_else(|| io::Error::other("the output changed"))
            }
        }
    }
}

/// Linux 6.11 and early 6.12 let a running executable be opened for writing.
fn running_files_refuse_writes() -> bool {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease");
    release.is_ok_and(|release| !release.starts_with("6.11.") && !release.starts_with("6.12."))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_pipe_is_written_to_and_stays() {
        let directory = tempfile::tempdir().unwrap();
        let pipe = directory.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut temporary = temporary_for(&pipe).unwrap();
        temporary.write_all(b"image").unwrap();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| fs::read(&pipe).unwrap());
            install(temporary, &pipe).unwrap();
            assert_eq!(reader.join().unwrap(), b"image");
        });
        assert!(is_special(&pipe));
    }
}
