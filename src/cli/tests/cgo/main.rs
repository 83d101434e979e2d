//! Programs with cgo, in both backends. `want.txt` is what gc's build prints. The commands are in the transcript `cgo`.

use std::path::{Path, PathBuf};
use std::process::Command;

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cgo/programs")
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn build(flags: &[&str]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
    command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
    command.envs([("GANTRY_VERIFY", "1"), ("GANTRY_HANDOVER", "off"), ("CGO_ENABLED", "1")]);
    output_of(command.current_dir(programs()).args(["build", "-o"]).arg(directory.path()).args(flags).arg("./..."));
    directory
}

fn check(flags: &[&str]) {
    let built = build(flags);
    let want = std::fs::read_to_string(programs().join("calls/want.txt")).unwrap();
    for setting in ["", ",cgolazycalls=0"] {
        let under_stress = |program: &str| {
            let mut command = Command::new(built.path().join(program));
            command.env("GOGC", "5").env("GODEBUG", format!("clobberfree=1,gccheckmark=1{setting}"));
            command
        };
        assert_eq!(output_of(&mut under_stress("calls")), want);
        assert_eq!(output_of(under_stress("stress").arg("300")), "collected: true\n");
        assert_eq!(output_of(under_stress("stops").arg("32")), "all are in C\n");
    }
    output_of(Command::new("strip").arg(built.path().join("calls")));
    assert_eq!(output_of(&mut Command::new(built.path().join("calls"))), want);
}

#[test]
fn debug() {
    check(&[]);
}

#[test]
fn with_a_static_c_library() {
    check(&["-ldflags=-linkmode=external -extldflags=-static"]);
}

#[test]
#[cfg(feature = "llvm")]
fn release() {
    check(&["-release"]);
}
