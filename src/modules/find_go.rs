//! Finds the real `go` command, although the first one in `PATH` may be gantry under that name.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The first `go` in `PATH` that is not gantry, or else the one in `$GOROOT/bin`.
pub fn find_go() -> Option<PathBuf> {
    go_commands().next()
}

/// Each `go` that is not plainly gantry, the best first.
pub fn go_commands() -> impl Iterator<Item = PathBuf> {
    let in_goroot = std::env::var_os("GOROOT").map(|root| Path::new(&root).join("bin/go"));
    on_path("go").chain(in_goroot.filter(|go| go.is_absolute() && is_executable(go))).filter(|go| !is_gantry(go))
}

/// The executables of this name in the absolute directories of `PATH`.
pub fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let directories: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let absolute = directories.into_iter().filter(|directory| directory.is_absolute());
    absolute.map(move |directory| directory.join(name)).filter(|path| is_executable(path))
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
        let mut words = script.split([' ', '\t', '\n', '"', '\'', '$', '{', '}']);
        return words.any(|word| word.rsplit('/').next() == Some("gantry"));
    }
    let is_named_so = path.canonicalize().is_ok_and(|target| target.ends_with("gantry"));
    is_named_so || std::env::current_exe().is_ok_and(|own| size(&own) == size(path))
}
