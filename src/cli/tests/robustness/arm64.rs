//! What only arm64 has: barriers, which no emulator shows to be missing, and its own results for floats.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{GANTRY, succeed};

const MODES: &[&str] = if cfg!(feature = "llvm") { &["--release=false", "--release"] } else { &["--release=false"] };

fn build(compiler: &str, flag: &str, level: &str, name: &str, scratch: &Path) -> PathBuf {
    let (mut command, program) = (Command::new(compiler), scratch.join("program"));
    command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
    command.envs([("GANTRY_VERIFY", "1"), ("GOARCH", "arm64"), ("GOARM64", level)]);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/robustness").join(name));
    succeed(command.args(["build", flag, "-o"]).arg(&program).arg("main.go"));
    program
}

fn run(program: &Path) -> String {
    succeed(Command::new("qemu-aarch64").arg(program))
}

/// The instructions of each function, each with its operands.
pub fn disassemble(program: &Path) -> HashMap<String, Vec<String>> {
    let mut objdump = Command::new("llvm-objdump-22");
    let listing = objdump.args(["-d", "--no-show-raw-insn", "--no-leading-addr"]).arg(program).output().unwrap().stdout;
    let function = |text: &str| {
        let (label, body) = text.split_once(">:\n")?;
        let instructions = body.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        Some((label.strip_prefix('<')?.to_string(), instructions.collect()))
    };
    String::from_utf8(listing).unwrap().split("\n\n").filter_map(function).collect()
}

/// Each function has these instructions in this order, itself or in what it calls.
fn assert_has(program: &Path, expected: &[(&str, &[&str])]) {
    let functions = disassemble(program);
    for &(name, wanted) in expected {
        let callee = |line: &String| functions.get(line.strip_prefix("bl ")?.split_once(" <")?.1.strip_suffix('>')?);
        let own = functions.get(name).unwrap_or_else(|| panic!("{name} is not in the program"));
        let is_of_runtime = |line: &&String| line.contains("<runtime.(*mspan).publish>") || line.contains("<go:");
        let inner = own.iter().filter(is_of_runtime).filter_map(callee).flatten();
        let mut lines = own.iter().chain(inner);
        for start in wanted {
            assert!(lines.any(|line| line.starts_with(start)), "{name} lacks {start} of {wanted:?}: {own:#?}");
        }
    }
}

/// The rows of the table in `docs/arm64.md`.
#[test]
fn memory_is_published_with_its_barrier() {
    let scratch = tempfile::tempdir().unwrap();
    for &mode in MODES {
        let program = build(GANTRY, mode, "v8.0", "ordering", scratch.path());
        assert_eq!(run(&program), "1 true true false\n");
        let mut expected: Vec<(&str, &[&str])> = vec![
            ("runtime.newScanned", &["str", "dmb ishst"]),
            ("runtime.newUnscanned", &["dmb ishst"]),
            ("main.load", &["ldar"]),
            ("main.store", &["stlr"]),
            ("main.add", &["ldaxr", "stlxr"]),
            ("main.swap", &["ldaxr", "stlxr"]),
            ("main.assert", &["ldar"]),
            ("runtime.casgstatus", &["ldaxr", "stlxr"]),
            ("runtime.suspendG", &["ldaxr", "stlxr"]),
            ("runtime.mallocgcLarge", &["dmb ishst"]),
        ];
        if mode == MODES[0] {
            expected.extend([("reflect.call", &["ldar"][..]), ("sync/atomic.StorePointer", &["stlr"])]);
        } else {
            // LLVM inlines these.
            expected.truncate(7);
        }
        assert_has(&program, &expected);
    }
}

#[test]
#[cfg(feature = "llvm")]
fn a_higher_level_has_the_atomic_instructions() {
    let scratch = tempfile::tempdir().unwrap();
    let program = build(GANTRY, "--release", "v8.1", "ordering", scratch.path());
    assert_has(&program, &[("main.add", &["ldaddal"]), ("main.swap", &["casal"])]);
    let refusal = crate::project::fail(Command::new("qemu-aarch64").args(["-cpu", "cortex-a53"]).arg(&program));
    assert!(refusal.contains("with LSE support"), "{refusal}");
}

#[test]
fn floats_are_fused_and_converted_as_by_gc() {
    let scratch = tempfile::tempdir().unwrap();
    let expected = run(&build("go", "-buildvcs=false", "v8.0", "floats", scratch.path()));
    for mode in MODES {
        assert_eq!(run(&build(GANTRY, mode, "v8.0", "floats", scratch.path())), expected, "{mode}");
    }
}
