//! Builds each program in `tests/programs`, runs it, and compares what it prints with its `want.txt`, which is
//! what gc's build prints. `GANTRY_PROGRAM` selects those whose names contain it, and `GOARCH` a processor.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn programs() -> Vec<PathBuf> {
    let wanted = std::env::var("GANTRY_PROGRAM").unwrap_or_default();
    let directory = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs")).unwrap();
    let mut found: Vec<_> = directory.map(|entry| entry.unwrap().path()).collect();
    found.retain(|path| path.file_name().unwrap().to_string_lossy().contains(&wanted));
    assert!(!found.is_empty(), "no program matches");
    found.sort();
    found
}

fn succeed(command: &mut Command) -> Result<Output, String> {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() { Ok(output) } else { Err(format!("{command:?}: {}\n{errors}", output.status)) }
}

fn check(program: &Path, flags: &[&str]) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    let executable = scratch.path().join("program");
    let target = if program.join("go.mod").exists() { "." } else { "main.go" };
    let mut build = Command::new(env!("CARGO_BIN_EXE_gantry"));
    build.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache")).env("GANTRY_VERIFY", "1");
    if program.file_name().unwrap().to_string_lossy().starts_with("go127-") {
        build.env("GOTOOLCHAIN", "go1.27.3");
    }
    succeed(build.current_dir(program).arg("build").args(flags).arg("-o").arg(&executable).arg(target))?;
    let output = succeed(
        Command::new("timeout").arg("120").args(gantry_suite::emulator()).arg(&executable).current_dir(program),
    )?;
    let printed = String::from_utf8_lossy(if output.stdout.is_empty() { &output.stderr } else { &output.stdout });
    let of_processor = program.join(format!("want_{}.txt", gantry_suite::target().machine().name));
    let want = fs::read_to_string(if of_processor.exists() { of_processor } else { program.join("want.txt") }).unwrap();
    if printed == want { Ok(()) } else { Err(format!("{} printed\n{printed}\nwant\n{want}", program.display())) }
}

fn check_all(flags: &[&str]) {
    // Two at a time, since much of a release link uses one core.
    let programs = programs();
    let check_half = |first| {
        Vec::from_iter(programs.iter().skip(first).step_by(2).filter_map(|program| check(program, flags).err()))
    };
    let failures = std::thread::scope(|scope| {
        let other = scope.spawn(|| check_half(1));
        [check_half(0), other.join().unwrap()].concat()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn debug_builds_print_what_gc_prints() {
    check_all(&[]);
}

#[test]
#[cfg(feature = "llvm")]
fn release_builds_print_what_gc_prints() {
    check_all(&["--release"]);
}
