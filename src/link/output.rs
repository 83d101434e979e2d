//! Replaces the output file only once the new one is whole.

use std::fs::{self, File, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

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
