//! Keeps other people's programs away from the machine.

use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/confine");

/// The two compilers' caches, and the suite's own directory, which holds gantry.
static SHARED: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// The start of a command that has loopback as its only network, and an empty `/run` and `/tmp`. It can write only
/// there, to the build caches and to `writable`. Nothing that it starts outlives it, and nothing is handed to `go`.
pub fn confined(writable: &[&Path]) -> Command {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "--mount", "--pid", "--kill-child", "--mount-proc", SCRIPT]);
    command.args(SHARED.get().into_iter().flatten()).args(writable).arg("--");
    command.env("GANTRY_HANDOVER", "off").env("CGO_ENABLED", crate::cgo_setting()).env_remove("TMPDIR");
    command
}

/// Call it before [`confined`].
pub fn prepare_confinement(gantry: &Path) -> Result<()> {
    let setting = |program: &Path, name| -> Result<PathBuf> {
        let printed = Command::new(program).args(["env", name]).output()?.stdout;
        let directory = PathBuf::from(String::from_utf8_lossy(&printed).trim());
        std::fs::create_dir_all(&directory)?;
        Ok(directory)
    };
    let beside_gantry = gantry.parent().unwrap_or(gantry).to_path_buf();
    let shared = vec![beside_gantry, setting(Path::new("go"), "GOCACHE")?, setting(gantry, "GANTRY_CACHE")?];
    SHARED.get_or_init(|| shared);
    let works = confined(&[]).arg("true").status()?.success();
    works.then_some(()).ok_or_else(|| Error::other("cannot make namespaces with `unshare`, `mount` and `ip`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scratch_directories_are_writable() {
        let script = "for path in / /dev /dev/null /tmp /run; do if test -w $path; then echo $path; fi; done";
        let printed = confined(&[]).args(["sh", "-c", script]).current_dir("/").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&printed.stdout), "/dev/null\n/tmp\n/run\n", "{printed:?}");
    }
}
