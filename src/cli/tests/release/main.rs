//! Release builds. Each program prints its `want.txt`, which is what gc's build prints. Its methods that must be
//! dropped return strings that start with `DEAD:`, so the executable must not hold those bytes.
#![cfg(feature = "llvm")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/programs")
}

/// Returns what it prints on both streams.
fn gantry_in(directory: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
    command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
    let output = command.env("GANTRY_VERIFY", "1").current_dir(directory).args(arguments).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "gantry {arguments:?}: {printed}");
    printed
}

struct Built {
    directory: tempfile::TempDir,
    messages: String,
}

impl Built {
    fn new(flags: &[&str], packages: &[&str]) -> Built {
        Built::from(&programs(), flags, packages)
    }

    fn from(module: &Path, flags: &[&str], packages: &[&str]) -> Built {
        let directory = tempfile::tempdir().unwrap();
        let output = format!("-o={}/", directory.path().display());
        Built { messages: gantry_in(module, &[&["build", &output], flags, packages].concat()), directory }
    }

    fn bytes(&self, program: &str) -> Vec<u8> {
        fs::read(self.directory.path().join(program)).unwrap()
    }

    /// The strings in the executable that start so, cut to a few bytes.
    fn marks(&self, program: &str, start: &str) -> Vec<String> {
        let bytes = self.bytes(program);
        let found = bytes.windows(start.len() + 12).filter(|window| window.starts_with(start.as_bytes()));
        found.map(|window| String::from_utf8_lossy(window).into_owned()).collect()
    }

    fn assert_right(&self, program: &str) {
        let output =
            Command::new(self.directory.path().join(program)).env("GODEBUG", "clobberfree=1").output().unwrap();
        let want = fs::read_to_string(programs().join(program).join("want.txt")).unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), want, "{program}");
        assert!(output.status.success());
    }

    fn assert_right_and_pruned(&self, program: &str) {
        self.assert_right(program);
        assert_eq!(self.marks(program, "DEAD:"), [""; 0], "{program}");
    }
}

fn copy_tree(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-r").arg(from.join(".")).arg(to).status().unwrap().success());
}

#[test]
fn two_programs_apply_their_own_plans_to_one_package() {
    let built = Built::new(&["--release"], &["./slots", "./second"]);
    built.assert_right_and_pruned("slots");
    built.assert_right_and_pruned("second");
    assert_eq!(built.marks("slots", "second:"), [""; 0]);
    assert_eq!(built.marks("second", "first:"), [""; 0]);

    let again = Built::new(&["--release", "-explain"], &["./second"]);
    assert!(!again.messages.contains("rewrite"), "{}", again.messages);
    assert!(again.bytes("second") == built.bytes("second"));
}

#[test]
fn without_the_planner_dead_methods_stay() {
    let built = Built::new(&["--release", "-lto=off", "-deadcode=false"], &["./slots"]);
    built.assert_right("slots");
    assert!(!built.marks("slots", "DEAD:file.seek").is_empty());
}

#[test]
fn the_planner_works_with_each_kind_of_link() {
    for flags in [["--release", "-lto=off", "-O=s"], ["--release", "-lto=full", "-O=3"]] {
        Built::new(&flags, &["./slots"]).assert_right_and_pruned("slots");
    }
}

#[test]
fn tests_run_through_the_whole_pipeline() {
    let printed = gantry_in(&programs(), &["test", "--release", "-count=1", "-v", "./empty"]);
    assert!(printed.contains("--- PASS: TestEmptyVariablesShareAnAddress"), "{printed}");
}

#[test]
fn reflection_keeps_only_the_methods_that_it_can_name() {
    Built::new(&["--release"], &["./reflection"]).assert_right_and_pruned("reflection");
}

/// The long functions take two slices. The small ones that they inline are too many for short offsets in the pc table.
#[test]
fn a_large_package_is_compiled_in_slices() {
    let module = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(module.path().join(name), text).unwrap();
    write("go.mod", "module large\ngo 1.26\n".into());
    for file in 0..4 {
        let mut text = "package main\n".to_string();
        for group in 0..100 {
            let names = Vec::from_iter((0..40).map(|step| format!("step{file}_{group}_{step}")));
            names.iter().for_each(|name| text += &format!("func {name}(s []int) {{ s[s[0]&1] += note(s[1]) }}\n"));
            let calls = names.join("(s); ");
            text += &format!("func init() {{ steps = append(steps, func(s []int) {{ {calls}(s); same(s[0]) }}) }}\n");
        }
        write(&format!("file{file}.go"), text);
    }
    let main = r#"package main
        import "runtime"
        var steps []func([]int)
        var names = map[string]bool{}
        //go:noinline
        func same[T any](value T) T { return value }
        //go:noinline
        func note(int) int { pc, _, _, _ := runtime.Caller(1); names[runtime.FuncForPC(pc).Name()] = true; return 2 }
        func main() { s := []int{0, 0}; for _, step := range steps { step(s) }; println(s[0], len(names), names["main.step3_99_39"]) }"#;
    write("main.go", main.into());
    let built = Built::from(module.path(), &["--release", "-explain"], &["."]);
    assert!(built.messages.contains("rewrite large, slice 2"), "{}", built.messages);
    let output = Command::new(built.directory.path().join("large")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "32000 16000 true\n");
}

#[test]
fn unsafe_code_finds_whole_descriptors_outside_interfaces() {
    let built = Built::new(&["--release"], &["./forged", "./forged-by-reflect"]);
    built.assert_right_and_pruned("forged");
    built.assert_right("forged-by-reflect");
}

#[test]
fn unknown_names_keep_the_exported_methods_of_types_in_interfaces() {
    Built::new(&["--release", "-O=z"], &["./template"]).assert_right_and_pruned("template");
}

#[test]
fn loops_that_run_in_strips_are_vectorised() {
    let built = Built::new(&["--release"], &["./strips"]);
    let sums = ["main.sum", "main.(*series).sum", "main.backwards", "main.untilBreak"].map(|name| (name, "paddd"));
    for (function, instruction) in sums.into_iter().chain([("main.invert", "xorps"), ("main.(*picture).add", "paddb")])
    {
        let mut objdump = Command::new("objdump");
        objdump.arg(format!("--disassemble={function}")).arg(built.directory.path().join("strips"));
        let code = String::from_utf8(objdump.output().unwrap().stdout).unwrap();
        assert!(code.contains(instruction) && code.contains("preemptPoll"), "{code}");
    }
}

#[test]
fn the_plan_and_its_reasons_are_printed() {
    let plan = gantry_in(&programs(), &["build", "--release", "-emit=plan", "./slots"]);
    let file = "type:*main.File\n  slot 0 dead Abort func() string\n  slot 1 described Close func() string\n  slot 2 called Read";
    assert!(plan.contains(file), "{plan}");
    let why = gantry_in(&programs(), &["build", "--release", "-why=main.(*File).Write", "./slots"]);
    assert!(why.contains("is called through an interface by main.") && why.ends_with("is a root\n"), "{why}");
}

/// The methods that the plan of `guesses` expects behind the program's own interfaces.
fn guessed(module: &Path, flags: &[&str]) -> Vec<String> {
    let plan = gantry_in(module, &[&["build", "--release", "-emit=plan"], flags, &["./guesses"]].concat());
    let targets = plan.lines().filter_map(|line| line.strip_prefix("guess main.")?.split_once(" is main."));
    targets.map(|(_, target)| target.to_string()).collect()
}

#[test]
fn calls_are_guessed_from_the_types_and_from_a_profile_of_gc() {
    let module = tempfile::tempdir().unwrap();
    copy_tree(&programs(), module.path());
    let mut expected = vec!["(*even).split", "(*odd[int]).split", "(*even).where", "(*odd[int]).where"];
    assert_eq!(guessed(module.path(), &[]), expected);
    assert_eq!(guessed(module.path(), &["-O=z"]), [""; 0]);

    let go = Command::new("go").current_dir(&module).args(["run", "-tags=profile", "./guesses"]).output().unwrap();
    assert!(go.status.success(), "{go:?}");
    fs::write(module.path().join("guesses/default.pgo"), go.stdout).unwrap();
    assert_eq!(guessed(module.path(), &["-pgo=off"]), expected);
    expected.push("(*busy).mix");
    assert_eq!(guessed(module.path(), &[]), expected);
    Built::from(module.path(), &["--release"], &["./guesses"]).assert_right("guesses");
}

#[test]
fn only_paths_that_deal_with_an_error_count_as_seldom_run() {
    let printed = gantry_in(&programs(), &["build", "--release", "-emit=lir", "./failures"]);
    let (mut in_failing_block, mut calls) = (false, Vec::new());
    for line in printed.lines() {
        if line.starts_with("  b") {
            in_failing_block = line.ends_with(" failing");
        } else if line.contains("Call.") {
            let mark = ["seldom", "often"].into_iter().find(|mark| line.contains(&format!("main.{mark}")));
            calls.extend(mark.map(|mark| (mark, in_failing_block)));
        }
    }
    calls.sort_unstable();
    assert_eq!(calls, [[("often", false); 3], [("seldom", true); 3]].concat(), "{printed}");
}

#[test]
fn a_recursive_function_is_inlined_into_itself_unless_its_frame_would_grow() {
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs/self-inlining");
    for (function, expected) in [("(*tree).measure", 4), ("mix", 2)] {
        let printed = gantry_in(&program, &["build", "--release", &format!("-emit=lir:{function}"), "main.go"]);
        let calls = printed.lines().filter(|line| line.contains("Call.") && line.contains(function));
        assert_eq!(calls.count(), expected, "{printed}");
    }
}

#[test]
fn a_file_that_is_no_profile_is_named() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
    command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
    let arguments = ["build", "--release", "-pgo=go.mod", "-emit=plan", "./guesses"];
    let output = command.current_dir(programs()).args(arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("go.mod: it is not in pprof's format"), "{message}");
}

#[test]
fn packages_of_both_backends_call_panic_and_collect_across_each_other() {
    let cached = ["--release", "-lto=off", "-deadcode=false"];
    for other in ["programs/mixed/left", "programs/mixed/right", "std"] {
        Built::new(&[&cached[..], &["-bisect", other]].concat(), &["./mixed"]).assert_right("mixed");
    }
    Built::new(&["-opt-deps"], &["./mixed"]).assert_right("mixed");
}

#[test]
fn trimmed_and_stripped_builds_are_the_same_from_any_directory_and_keep_their_lines() {
    let flags = ["--release", "-O=z", "-trimpath", "-ldflags=-s -w"];
    let elsewhere = tempfile::tempdir().unwrap();
    copy_tree(&programs(), elsewhere.path());
    let (here, there) = (Built::new(&flags, &["./crash"]), Built::from(elsewhere.path(), &flags, &["./crash"]));
    assert!(here.bytes("crash") == there.bytes("crash"));

    let path = here.directory.path().join("crash");
    let report = String::from_utf8(Command::new(&path).output().unwrap().stderr).unwrap();
    let lines: Vec<&str> = report.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next()).collect();
    assert_eq!(lines, [6, 10, 14].map(|line| format!("programs/crash/main.go:{line}")), "{report}");

    let sizes = gantry_in(&programs(), &["size", path.to_str().unwrap()]);
    assert!(sizes.lines().any(|line| line.ends_with("  runtime")) && sizes.contains("pc table"), "{sizes}");
}

#[test]
fn a_link_generates_neither_the_runtime_nor_what_an_edit_left_alone_again() {
    let directory = tempfile::tempdir().unwrap();
    let cache = directory.path().join("cache");
    let objects_after_build = |word: &str| {
        let source = format!("package main\n\nfunc main() {{ println({word:?}) }}\n");
        fs::write(directory.path().join("main.go"), source).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
        command.env("GANTRY_CACHE", &cache).current_dir(&directory).args(["build", "--release", "main.go"]);
        assert!(command.status().unwrap().success());
        fs::read_dir(cache.join(gantry_cache::THIN_LTO)).unwrap().count()
    };
    let before = objects_after_build("before");
    assert_eq!(objects_after_build("after"), before + 1);

    let other = "package main\n\nimport \"runtime\"\n\nfunc main() { runtime.ReadMemStats(new(runtime.MemStats)) }\n";
    fs::write(directory.path().join("main.go"), other).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
    command.env("GANTRY_CACHE", &cache).current_dir(&directory).args(["build", "--release", "-explain", "main.go"]);
    let reasons = String::from_utf8(command.output().unwrap().stderr).unwrap();
    // Only the piece that follows the plan.
    assert_eq!(reasons.matches("rewrite runtime:").count(), 1, "{reasons}");
}
