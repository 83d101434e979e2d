//! Finds the real `go` command, although the first one in `PATH` may be gantry under that name.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The first `go` in `PATH` that is not gantry, or else the one in `$GOROOT/bin`.
pub fn find_go() -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let in_goroot = std::env::var_os("GOROOT").map(|root| Path::new(&root).join("bin"));
    let directories = std::env::split_paths(&search_path).chain(in_goroot).filter(|directory| directory.is_absolute());
    directories.map(|directory| directory.join("go")).find(|path| is_executable(path) && !is_gantry(path))
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

/// Whether `path` is a link to gantry, a copy of it, or a script that runs it.
fn is_gantry(path: &Path) -> bool {
    const LARGEST_SCRIPT: u64 = 64 << 10;
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    if size(path) <= LARGEST_SCRIPT {
        let script = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).to_ascii_lowercase();
        return script.split(['/', ' ', '\t', '\n', '"', '\'', '$', '{', '}']).any(|word| word == "gantry");
    }
    let is_named_so = path.canonicalize().is_ok_and(|target| target.ends_with("gantry"));
    is_named_so || std::env::current_exe().is_ok_and(|own| size(&own) == size(path))
}
