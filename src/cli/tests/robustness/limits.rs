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

/// LLVM alone takes minutes on each of these functions, one of which is an instance.
#[test]
#[cfg(feature = "llvm")]
fn a_release_build_takes_giant_functions() {
    use gantry_robustness::shapes::lines;

    use crate::project::succeed;

    let mut project = Project::new("m");
    project.cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache");
    let (branches, steps) = (lines(20_000, "if g > # { x += # }"), lines(5_000, "x = x*3 + T(g) + #"));
    let source = format!(
        "package main\nvar g = 1000\nvar kept any\n\
         func branches() (x int) {{\n{branches}kept = []string{{\"text\"}}\nreturn small(x)\n}}\n\
         //go:noinline\nfunc small(x int) int {{ return x + len(kept.([]string)[0]) }}\n\
         func steps[T ~uint32](x T) T {{\n{steps}return x\n}}\n\
         func main() {{ println(branches(), steps(uint32(1))) }}\n"
    );
    project.write("main.go", source);
    let printed = succeed(project.command("prlimit").args(["--cpu=120", GANTRY, "run", "-release", "main.go"]));
    let last = (0..5_000).fold(1u32, |x, step| x.wrapping_mul(3).wrapping_add(1000 + step));
    assert_eq!(printed, format!("{} {last}\n", (0..1000).sum::<u32>() + 4));
}
