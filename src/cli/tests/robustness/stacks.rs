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
    let printed =
        succeed(gantry_suite::on_target(program).env("GOGC", "5").env("GODEBUG", "clobberfree=1,gccheckmark=1"));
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

const SHOWN_ARGUMENTS: &str = r#"package main

type T struct{ n int }
type Wide struct { a [3]int8; s string; z struct{}; f float32 }

//go:noinline
func (t *T) get(narrow int16, ok bool) int { return t.n }

//go:noinline
func wide(w Wide, deep [1][1][1][1][1]int, none [0]int) int { return (*T)(nil).get(-2, true) + len(w.s) }

//go:noinline
func many(a int, b [20]uint8, c int) int { return wide(Wide{a: [3]int8{1, 2, -1}, f: 1}, [1][1][1][1][1]int{}, [0]int{}) }

//go:noinline
func descend(depth int) int {
	var filler [1 << 10]int
	if filler[depth] = depth; depth == 0 {
		return many(7, [20]uint8{1, 2, 3}, 9)
	}
	return descend(depth-1) + filler[1]
}

func main() { descend(40) }
"#;

#[test]
fn debug_tracebacks_show_arguments_on_every_segment() {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("main.go"), SHOWN_ARGUMENTS).unwrap();
    let mut run = Command::new(GANTRY);
    run.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
    let printed = String::from_utf8(
        run.current_dir(&scratch)
            .arg("run")
            .args(gantry_suite::emulator().map(|name| format!("-exec={name}")))
            .arg("main.go")
            .output()
            .unwrap()
            .stderr,
    )
    .unwrap();
    let calls: Vec<&str> = printed.lines().filter(|line| line.starts_with("main.")).collect();
    let innermost = [
        "main.(*T).get(0x0, 0xfffe, 0x1)",
        "main.wide({{0x1, 0x2, 0xff}, {0x0, 0x0}, {}, 0x3f800000}, {{{{{...}}}}}, {})",
        "main.many(0x7, {0x1, 0x2, 0x3, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0, ...}, ...)",
    ];
    let descents = (0..=40).map(|depth| format!("main.descend({depth:#x})"));
    let want: Vec<String> =
        innermost.map(String::from).into_iter().chain(descents).chain(["main.main()".into()]).collect();
    assert_eq!(calls, want);
}
