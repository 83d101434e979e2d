//! The collector keeps what a frame still needs, and nothing else.

use std::path::Path;
use std::process::Command;

use crate::project::{GANTRY, succeed};

/// The complaints of `liveness/main.go`.
fn complaints(flags: &[&str]) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let (source, program) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/robustness/liveness"), scratch.path().join("program"));
    let mut build = Command::new(GANTRY);
    build.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache")).env("GANTRY_VERIFY", "1");
    succeed(build.current_dir(source).arg("build").args(flags).arg("-o").arg(&program).arg("main.go"));
    let printed = succeed(Command::new(program).env("GOGC", "5").env("GODEBUG", "clobberfree=1,gccheckmark=1"));
    printed.strip_suffix("done\n").expect("it runs to the end").lines().map(String::from).collect()
}

#[test]
fn debug_frames_are_scanned_precisely() {
    assert_eq!(complaints(&[]), [""; 0]);
}

#[test]
#[cfg(feature = "llvm")]
fn optimised_frames_are_scanned_precisely() {
    let mixed = ["-release", "-lto=off", "-deadcode=false", "-bisect=main"];
    for flags in [&mixed[..1], &mixed[..3], &mixed] {
        assert_eq!(complaints(flags), [""; 0], "{flags:?}");
    }
}
