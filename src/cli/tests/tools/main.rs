//! Tests gantry with the tools around it: gdb, Delve, `go tool pprof` and cache programs.
//!
//! Each `.txt` file outside `delve` is a transcript, replayed in a copy of its directory:
//!
//! - `$ command` runs in a shell that has gantry on its path, and must succeed.
//! - `(gdb) command` runs in gdb, on `./program`. Neighbouring ones share a process.
//! - `# text` is a comment, and `! pattern` must match no line that the command before it printed.
//! - Any other line is a pattern that must match a whole line, later than the one before. `...` matches any text.
//!
//! `@name` stands for the number of the line in `main.go` that ends in `// name`.

mod delve;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const SEPARATOR: &str = "<next command>\n";

struct Step<'a> {
    in_gdb: bool,
    command: &'a str,
    patterns: Vec<&'a str>,
}

fn parse(transcript: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for line in transcript.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line.split_once(' ') {
            Some((prompt @ ("$" | "(gdb)"), command)) => {
                steps.push(Step { in_gdb: prompt != "$", command, patterns: Vec::new() })
            }
            _ => steps.last_mut().expect("a transcript starts with a command").patterns.push(line),
        }
    }
    steps
}

fn with_line_numbers(text: &str, directory: &Path) -> String {
    let source = fs::read_to_string(directory.join("main.go")).unwrap_or_default();
    let marks = source.lines().zip(1..).filter_map(|(line, number)| Some((line.rsplit_once("// ")?.1, number)));
    marks.fold(text.to_string(), |text, (name, number)| text.replace(&format!("@{name}"), &number.to_string()))
}

fn matches(pattern: &str, line: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once("...") else { return pattern == line };
    let Some(rest) = line.strip_prefix(start) else { return false };
    (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|rest| matches(pattern, rest))
}

fn check(step: &Step, output: &str, directory: &Path) -> Result<(), String> {
    let all = || output.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut rest = all();
    for pattern in step.patterns.iter().map(|pattern| with_line_numbers(pattern, directory)) {
        let holds = match pattern.strip_prefix("! ") {
            Some(unwanted) => !all().any(|line| matches(unwanted, &line)),
            None => rest.any(|line| matches(&pattern, &line)),
        };
        if !holds {
            return Err(format!("`{}` does not print\n{pattern}\nbut\n{output}", step.command));
        }
    }
    Ok(())
}

/// Gives what the script printed on both its outputs.
fn shell(script: &str, directory: &Path) -> Result<String, String> {
    let binaries = Path::new(env!("CARGO_BIN_EXE_gantry")).parent().unwrap();
    let output = Command::new("timeout")
        .args(["600", "sh", "-ec", &format!("exec 2>&1; {script}")])
        .current_dir(directory)
        .env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()))
        .env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"))
        .env_remove("GOCACHEPROG")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() { Ok(text) } else { Err(format!("`{script}`: {}\n{text}", output.status)) }
}

fn run_gdb(steps: &[Step], directory: &Path) -> Result<Vec<String>, String> {
    let script: String = steps.iter().map(|step| format!("echo {}\\n\n{}\n", SEPARATOR.trim(), step.command)).collect();
    fs::write(directory.join("script.gdb"), with_line_numbers(&script, directory)).unwrap();
    let output = shell("gdb -nx -batch -ex 'set width 0' -x script.gdb ./program", directory)?;
    match output.split(SEPARATOR).map(String::from).collect::<Vec<_>>().split_first() {
        Some((complaints, outputs)) if complaints.is_empty() && outputs.len() == steps.len() => Ok(outputs.into()),
        _ => Err(format!("gdb complained:\n{output}")),
    }
}

fn replay(transcript: &Path) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    shell(&format!("cp -r '{}'/. .", transcript.parent().unwrap().display()), directory)?;
    let text = fs::read_to_string(transcript).unwrap();
    for steps in parse(&text).chunk_by(|a, b| a.in_gdb && b.in_gdb) {
        let outputs = match steps[0].in_gdb {
            true => run_gdb(steps, directory)?,
            false => vec![shell(steps[0].command, directory)?],
        };
        steps.iter().zip(outputs).try_for_each(|(step, output)| check(step, &output, directory))?;
    }
    Ok(())
}

fn passes(name: &str) {
    let transcript = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools").join(name);
    replay(&transcript).unwrap_or_else(|cause| panic!("{name}: {cause}"));
}

#[test]
fn gdb_breaks_steps_and_prints() {
    passes("shop/unoptimized.txt");
}

#[test]
fn gdb_sees_inlined_calls_and_edits() {
    passes("shop/debug.txt");
}

#[test]
#[cfg(feature = "llvm")]
fn gdb_reads_release_builds() {
    passes("shop/release.txt");
}

#[test]
fn gdb_finds_the_panic_behind_a_crash() {
    passes("crash/debug.txt");
}

#[test]
fn pprof_reads_profiles() {
    passes("profiles/debug.txt");
}

#[test]
fn a_cache_program_shares_builds() {
    passes("cache-program/faults.txt");
}

#[test]
#[cfg(feature = "llvm")]
fn other_machines_generate_release_code() {
    passes("cache-program/release.txt");
}
