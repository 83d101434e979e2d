//! The one target and Go release that gantry compiles for.

pub const GOOS: &str = "linux";
pub const GOARCH: &str = "amd64";
/// The variable that names the instruction set level, and its default.
pub const LEVEL: (&str, &str) = ("GOAMD64", LEVELS[0]);
/// Each includes those before it, and `amd64.` with its name is a build tag.
pub const LEVELS: [&str; 4] = ["v1", "v2", "v3", "v4"];
/// The minor version of Go whose language and runtime the compiler and its patches implement.
pub const GO_MINOR: u32 = 26;

/// Whether `tag` holds in every build.
pub fn has_tag(tag: &str) -> bool {
    match tag {
        GOOS | GOARCH | "unix" | "amd64.v1" | "gc" | "gantry" => true,
        _ => match (tag.strip_prefix("goexperiment."), tag.strip_prefix("go1.")) {
            (Some(experiment), _) => EXPERIMENTS.contains(&experiment),
            (_, Some(minor)) => {
                !minor.starts_with(['0', '+']) && minor.parse::<u32>().is_ok_and(|minor| minor <= GO_MINOR)
            }
            _ => false,
        },
    }
}

/// The experiments that this release of Go turns on for the target.
const EXPERIMENTS: &[&str] = &["regabiwrappers", "regabiargs", "dwarf5", "greenteagc", "randomizedheapbase64"];
