//! A hostile program gets its error from the whole command, within a cap on processor time and memory.

use std::fs;

use crate::project::{GANTRY, Project, fail};

const MOST_SECONDS: u32 = 20;
const MOST_KILOBYTES: u64 = 1 << 20;

#[track_caller]
fn refused(project: &Project, place: &str, cause: &str) {
    let mut command = project.command("time");
    command.args(["-q", "-f", "%M", "prlimit", &format!("--cpu={MOST_SECONDS}"), GANTRY, "build", "-o", "program"]);
    let printed = fail(&mut command);
    let (message, kilobytes) = printed.trim_end().rsplit_once('\n').unwrap();
    assert!(message.contains(place) && message.contains(cause), "{message:.300}");
    assert!(kilobytes.parse::<u64>().unwrap() < MOST_KILOBYTES, "{kilobytes} KB for: {cause}");
}

#[test]
fn past_a_limit_the_answer_is_a_cheap_error() {
    let project = Project::new("m");
    project.write_version(1);
    let doubling = |n: usize| format!("func f{n}[T any]() {{ f{0}[[1]T](); f{0}[*T]() }}; ", n + 1);
    let instances = (0..40).map(doubling).collect::<String>() + "func f40[T any]() {}; var V = f0[int]";
    for (declarations, cause) in [
        (format!("var x = {}", "(".repeat(2_000_000)), "exceeded max nesting depth"),
        ("func f[T any]() { f[*T]() }".into(), "instantiation cycle"),
        (instances, "too many or too large instances"),
    ] {
        project.write("hostile.go", format!("package main\n{declarations}\n"));
        refused(&project, "hostile.go:2", cause);
    }
    let sparse = fs::File::options().write(true).open(project.root.join("hostile.go")).unwrap();
    sparse.set_len(3 << 30).unwrap();
    refused(&project, "hostile.go", "file is larger than");
}
