//! Programs with cgo, in both backends. `want.txt` is what gc's build prints. The commands are in the transcript `cgo`.

mod edits;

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

fn gantry() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
    command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
    command.envs([("GANTRY_VERIFY", "1"), ("GANTRY_HANDOVER", "off"), ("CGO_ENABLED", "1")]);
    command
}

fn build(compiler: &str, flags: &[&str], packages: &[&str]) -> tempfile::TempDir {
    let (directory, mut command) = (tempfile::tempdir().unwrap(), gantry());
    command.env("CC", compiler).current_dir(programs()).args(["build", "-o"]).arg(directory.path());
    output_of(command.args(flags).args(packages));
    directory
}

fn under_stress(program: PathBuf, setting: &str) -> Command {
    let mut command = Command::new(program);
    command.env("GOGC", "5").env("GODEBUG", format!("clobberfree=1,gccheckmark=1{setting}"));
    command
}

fn check(compiler: &str, flags: &[&str]) {
    let built = build(compiler, flags, &["./calls", "./stress", "./stops"]);
    let want = std::fs::read_to_string(programs().join("calls/want.txt")).unwrap();
    for setting in ["", ",cgolazycalls=0"] {
        let under_stress = |program: &str| under_stress(built.path().join(program), setting);
        assert_eq!(output_of(&mut under_stress("calls")), want);
        assert_eq!(output_of(under_stress("stress").arg("300")), "collected: true\n");
        assert_eq!(output_of(under_stress("stops").arg("32")), "all are in C\n");
    }
    output_of(Command::new("strip").arg(built.path().join("calls")));
    assert_eq!(output_of(&mut Command::new(built.path().join("calls"))), want);
}

#[test]
fn debug() {
    check("gcc", &[]);
}

#[test]
fn with_a_static_c_library() {
    check("gcc", &["-ldflags=-linkmode=external -extldflags=-static"]);
}

#[test]
#[cfg(feature = "llvm")]
fn release() {
    check("gcc", &["-release"]);
}

#[test]
fn position_independent_with_clang() {
    check("clang-22", &["-buildmode=pie"]);
}

#[test]
fn with_the_race_detector() {
    let built = build("gcc", &["-race"], &["./calls"]);
    let want = std::fs::read_to_string(programs().join("calls/want.txt")).unwrap();
    assert_eq!(output_of(&mut Command::new(built.path().join("calls"))), want);
}

#[test]
fn with_musl() {
    for flags in [&[][..], &["-ldflags=-extldflags=-static"]] {
        let built = build("musl-gcc", flags, &["./stress"]);
        // A lost barrier on the first thread shows in half of the short runs.
        for rounds in ["300", "0", "0", "0", "0", "0", "0", "0", "0"] {
            assert!(output_of(under_stress(built.path().join("stress"), "").arg(rounds)).starts_with("collected"));
        }
    }
}

fn check_library(flags: &[&str], name: &str) {
    let built = build("gcc", flags, &["./library"]);
    let (source, user) = (programs().join("library/user/main.c"), built.path().join("user"));
    let mut link = Command::new("gcc");
    output_of(link.arg("-I").arg(built.path()).arg("-o").arg(&user).arg(source).arg(built.path().join(name)));
    assert_eq!(output_of(&mut under_stress(user, "")), "{\"X\":3,\"Y\":4} 1 7\n{\"X\":3,\"Y\":50000} 1 7\n");
}

#[test]
fn libraries() {
    check_library(&["-buildmode=c-archive"], "library.a");
    check_library(&["-buildmode=c-shared"], "library");
}

#[test]
#[cfg(feature = "llvm")]
fn a_library_in_release() {
    check_library(&["-buildmode=c-shared", "-release"], "library");
}

#[test]
#[cfg(feature = "llvm")]
fn only_leaves_are_inlined() {
    let built = build("clang-22", &["-release"], &["./leaves"]);
    let program = built.path().join("leaves");
    let printed = Command::new(&program).output().unwrap().stderr;
    let leaves = "add -2147483648 false\nlarger 8 false\nsecond 5 false\nnothing 0 false\n";
    let others = "count 1 true\ndivide 3 true\nsteps 111 true\nparse 0 true\n";
    assert_eq!(String::from_utf8_lossy(&printed), [leaves, others].concat());
    let listing = output_of(Command::new("objdump").args(["-d", "-j", ".text"]).arg(program));
    assert!(
        listing.contains("_Cfunc_divide>") && !listing.contains("_Cfunc_add>") && !listing.contains("_Cfunc_larger>")
    );
}

fn check_debugger(flags: &[&str]) {
    let built = build("gcc", flags, &["./leaves"]);
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-ex=break main.show", "-ex=break larger", "-ex=run", "-ex=delete 1", "-ex=continue"]);
    let printed = output_of(gdb.arg(built.path().join("leaves")));
    assert!(printed.contains("main.go:") && printed.contains("larger (a=3, b=8) at"), "{printed}");
}

#[test]
fn a_debugger_sees_both_languages() {
    check_debugger(&[]);
    check_debugger(&["-buildmode=pie"]);
    #[cfg(feature = "llvm")]
    check_debugger(&["-release"]);
}

#[test]
fn an_experiment_reaches_functions_that_did_not_change() {
    let run = |experiment| {
        gantry().env("GOEXPERIMENT", experiment).current_dir(programs()).args(["run", "./stores"]).output().unwrap()
    };
    assert!(run("").status.success());
    assert!(
        String::from_utf8_lossy(&run("cgocheck2").stderr).contains("unpinned Go pointer stored into non-Go memory")
    );
}
