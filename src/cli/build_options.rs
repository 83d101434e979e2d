//! The options of a build, from its flags.

use std::num::NonZero;

use gantry_build::{Mode, Options, Stage};

use crate::flags::Arguments;
use crate::{Failure, Outcome};

pub fn read(arguments: &Arguments) -> Outcome<Options> {
    let backend = Some(Stage::Backend);
    let stages =
        [("ssa", Some(Stage::Ssa)), ("lir", Some(Stage::Lir)), ("clif", backend), ("llvm", backend), ("plan", None)];
    let emit = arguments.choice("emit", &stages)?.flatten();
    let release = crate::release_flags::parse(arguments)?.filter(|_| arguments.get("emit") != Some("clif"));
    if release.is_some() {
        crate::constructors::run();
    }
    let jobs = match arguments.get("p") {
        Some(count) => count
            .parse()
            .ok()
            .filter(|&count| count > 0)
            .ok_or(Failure::Usage(format!("-p must be a positive integer: {count}")))?,
        None => default_jobs(),
    };
    gantry_base::parallel::limit_threads(jobs);
    Ok(Options {
        mode: if release.is_some() { Mode::Release } else { Mode::Debug },
        emit,
        jobs,
        trimpath: arguments.is_on("trimpath"),
        reproducible: arguments.is_on("trimpath") || arguments.is_on("a"),
        force: arguments.is_on("a"),
        verbose: arguments.is_on("v"),
        trace: arguments.is_on("x"),
        timings: arguments.is_on("timings"),
        explain: arguments.is_on("explain"),
        release: release.unwrap_or_default(),
        ..Options::default()
    })
}

/// As in go, GOMAXPROCS has a say.
fn default_jobs() -> usize {
    let limit = std::env::var("GOMAXPROCS").ok().and_then(|text| text.parse::<NonZero<usize>>().ok());
    limit.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
}
