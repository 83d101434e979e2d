//! No fault may give a wrong executable or lose a file, and the next build works without cleaning.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::project::{GANTRY, Project, errors, fail, succeed};

/// Without links: the cache has one to each output that it serves.
fn files_below(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.is_symlink());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn built_project() -> Project {
    let project = Project::new("m");
    project.write_version(1);
    project.expect_version(1);
    project
}

/// `KILLS` sets how many builds to kill.
#[test]
fn a_kill_at_any_moment() {
    let kills = std::env::var("KILLS").map_or(40, |count| count.parse().unwrap());
    let (project, mut random) = (built_project(), fastrand::Rng::with_seed(1));
    let (mut killed, mut version) = (0, 1);
    while killed < kills {
        // The kill falls within the time that the same kind of build has just taken.
        let whole_link = random.u32(..4) == 0;
        let mut change = || {
            version += 1;
            project.write_version(version);
            if whole_link {
                let _ = fs::remove_file(project.root.join("program"));
            }
            (version, Instant::now())
        };
        let (before, start) = change();
        succeed(&mut project.build());
        let duration = start.elapsed();
        assert_eq!(project.built_version(), Some(before));
        let (after, _) = change();
        let mut build = project.build().spawn().unwrap();
        std::thread::sleep(duration.mul_f64(random.f64()));
        build.kill().unwrap();
        killed += u32::from(!build.wait().unwrap().success());
        let built = project.built_version();
        assert!(built == Some(before) || built == Some(after) || whole_link && built.is_none());
        if random.bool() {
            project.expect_version(after);
        }
    }
}

#[test]
fn damaged_cache_files() {
    let (project, mut random) = (built_project(), fastrand::Rng::with_seed(2));
    for version in 2..5 {
        for path in files_below(&project.cache) {
            let mut bytes = fs::read(&path).unwrap();
            let at = random.usize(..bytes.len().max(1));
            match version {
                _ if bytes.is_empty() => continue,
                2 => bytes.truncate(at),
                3 => bytes[at] ^= 1,
                _ => bytes[at..].fill(0),
            }
            fs::write(path, bytes).unwrap();
        }
        project.write_version(version);
        project.expect_version(version);
    }
}

#[test]
fn a_damaged_output() {
    let project = built_project();
    let output = project.root.join("program");
    let mut bytes = fs::read(&output).unwrap();
    bytes[4096..].fill(0);
    fs::write(&output, bytes).unwrap();
    project.expect_version(1);
}

#[test]
fn builds_that_share_a_cache_and_an_output() {
    let project = built_project();
    for version in 2..12 {
        project.write_version(version);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| succeed(&mut project.build()));
            }
        });
        assert_eq!(project.built_version(), Some(version));
    }
}

#[test]
fn a_source_that_changes_during_the_build() {
    let project = built_project();
    for round in 1..12 {
        let finished = AtomicBool::new(false);
        let last = std::thread::scope(|scope| {
            let editor = scope.spawn(|| {
                let versions = (round * 100_000..).inspect(|&version| project.write_version(version));
                versions.into_iter().find(|_| finished.load(Ordering::Relaxed)).unwrap()
            });
            let outcome = project.build().output();
            finished.store(true, Ordering::Relaxed);
            let output = outcome.unwrap();
            assert!(output.status.success() || errors(&output).contains("changed during the build"), "{output:?}");
            editor.join().unwrap()
        });
        assert!(project.built_version().is_some());
        project.expect_version(last);
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time() {
    let project = built_project();
    let path = project.root.join("part/part.go");
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, fs::read_to_string(&path).unwrap().replace('1', "2")).unwrap();
    fs::File::open(&path).unwrap().set_modified(time).unwrap();
    project.expect_version(2);
}

#[test]
fn a_cache_of_another_gantry() {
    let project = built_project();
    let mut compiler = fs::read(GANTRY).unwrap();
    let note = compiler.windows(8).position(|bytes| bytes == b"\x03\0\0\0GNU\0").expect("gantry has a build id");
    compiler[note + 8] ^= 1;
    // Through `cp`, so that no other thread's child inherits the executable open for writing.
    project.write("bytes", compiler);
    succeed(project.command("sh").args(["-c", "cp bytes other && chmod +x other"]));
    let compiled = succeed(project.command(project.root.join("other")).args(["build", "-v", "-o", "program"]));
    assert!(compiled.lines().any(|package| package == "runtime"), "{compiled}");
    assert_eq!(project.built_version(), Some(1));
    project.write_version(2);
    project.expect_version(2);
}

/// Runs a script where it may mount file systems that nobody else sees. Gives `None` where the kernel forbids that.
fn with_own_mounts(project: &Project, script: &str) -> Option<String> {
    if !Command::new("unshare").args(["-rm", "true"]).status().is_ok_and(|status| status.success()) {
        eprintln!("skipped: user namespaces are not available");
        return None;
    }
    Some(succeed(project.command("unshare").args(["-rm", "sh", "-euc", script]).env("LC_ALL", "C")))
}

#[test]
fn a_read_only_cache() {
    let project = built_project();
    project.write_version(2);
    let script = r#"mount --bind -o ro "$GANTRY_CACHE" "$GANTRY_CACHE"; "$GANTRY" build -o program"#;
    let Some(messages) = with_own_mounts(&project, script) else { return };
    assert!(messages.contains("warning: cannot write to the cache"), "{messages}");
    assert_eq!(project.built_version(), Some(2));
}

#[test]
fn a_full_disk_under_the_cache() {
    let project = built_project();
    project.write_version(2);
    let script = r#"
        mount -t tmpfs -o size=300k tmpfs "$GANTRY_CACHE"
        "$GANTRY" build -o program && ./program
        mount -o remount,size=200m "$GANTRY_CACHE"
        "$GANTRY" build -o again && ./again"#;
    let Some(messages) = with_own_mounts(&project, script) else { return };
    assert!(
        messages.contains("warning: cannot write to the cache") && messages.ends_with("2 2 2\n2 2 2\n"),
        "{messages}"
    );
}

#[test]
fn a_full_disk_under_the_output() {
    let project = built_project();
    let script = r#"
        mkdir disk; mount -t tmpfs -o size=40m tmpfs disk
        "$GANTRY" build -o disk/program
        cat /dev/zero >disk/filler 2>cat.log || true
        { echo 'package part; var Big = "'"$(seq -s, 50000)"'"; func init() { Data += len(Big) - len(Big[:]) }'; } >part/big.go
        "$GANTRY" build -o disk/program || echo "status $?" >&2
        disk/program 2>old.log || true
        rm disk/filler
        "$GANTRY" build -o disk/program && disk/program && ls -A disk >&2"#;
    let Some(messages) = with_own_mounts(&project, script) else { return };
    assert!(messages.to_lowercase().contains("no space left"), "{messages}");
    assert!(messages.ends_with("status 1\n1 1 1\nprogram\n"), "{messages}");
    let old = fs::read_to_string(project.root.join("old.log")).unwrap();
    assert_eq!(old, "1 1 1\n");
}

#[test]
fn the_output_never_replaces_a_source() {
    let project = built_project();
    project.write("part/empty.s", "");
    project.write("tool", b"\x7fELF, embedded");
    project.write("embed.go", "package main\nimport _ \"embed\"\n//go:embed tool\nvar tool string\n");
    std::os::unix::fs::symlink("main.go", project.root.join("link")).unwrap();
    for name in ["main.go", "go.mod", "./part/../part/part.go", "link", "part/empty.s", "tool"] {
        let before = fs::read(project.root.join(name)).unwrap();
        let message = fail(project.command(GANTRY).args(["build", "-o", name]));
        assert!(message.contains(name), "{message}");
        assert_eq!(fs::read(project.root.join(name)).unwrap(), before);
    }
}

#[test]
fn ctrl_c_ends_the_program_too() {
    let project = built_project();
    project.write("main.go", "package main\nfunc main() {\nprintln(\"started\")\nfor {}\n}\n");
    // The terminal signals a process group. A shell may have started the tests with the signal ignored.
    let mut command = project.command("env");
    command.args(["--default-signal=INT", GANTRY, "run", "."]).process_group(0).stderr(Stdio::piped());
    let mut gantry = command.spawn().unwrap();
    let (mut errors, mut text) = (BufReader::new(gantry.stderr.take().unwrap()), String::new());
    errors.read_line(&mut text).unwrap();
    assert_eq!(text, "started\n");
    succeed(Command::new("sh").args(["-c", &format!("kill -INT -{}", gantry.id())]));
    assert!(!gantry.wait().unwrap().success());
    // The pipe ends only when the program has gone too.
    errors.read_to_string(&mut text).unwrap();
}

#[test]
fn the_cache_keeps_to_its_limit() {
    let project = built_project();
    let size = || files_below(&project.cache).iter().map(|path| fs::metadata(path).unwrap().len()).sum::<u64>();
    let limit = (size() >> 20) + 8;
    for version in 2..22 {
        project.write_version(version);
        project.write("part/big.go", format!("package part\nvar Big = \"{}\"\n", "x".repeat(1 << 20)));
        succeed(project.build().env("GANTRY_CACHE_LIMIT", limit.to_string()));
        assert_eq!(project.built_version(), Some(version));
        assert!(size() <= limit << 20, "{} bytes after version {version}", size());
    }
}
