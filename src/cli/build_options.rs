//! The options of a build, from its flags.

use std::num::NonZero;

use gantry_build::{Lto, Mode, Optimized, Options, Question, ReleaseOptions, Settings, Stage};

use crate::flags::{Emission, Emit, Flags, ReleaseFlags};
use crate::{Failure, Outcome};

pub fn read(flags: &Flags) -> Outcome<Options> {
    let build = &flags.build;
    let emission = build.emit.get()?;
    let emit = emission.map(|emission| emission.what);
    let mut release = release_options(flags, emit)?;
    if matches!(emit, Some(Emit::Clif | Emit::Stage(Stage::Object))) {
        release = None;
    }
    if release.is_some() {
        crate::constructors::run();
    }
    gantry_base::parallel::limit_threads(build.jobs.get()?.unwrap_or_else(default_jobs));
    Ok(Options {
        mode: if release.is_some() { Mode::Release } else { Mode::Debug },
        emit: emission.and_then(Emission::listing),
        trimpath: build.trimpath,
        reproducible: build.trimpath || build.force,
        force: build.force,
        races: build.races,
        fuzzes: flags.test.fuzzes,
        release: release.unwrap_or_default(),
        distributor: flags.release.distributor.clone(),
        ..Options::default()
    })
}

/// `None` if LLVM and lld have no part in the build.
fn release_options(flags: &Flags, emit: Option<Emit>) -> Outcome<Option<ReleaseOptions>> {
    let release = &flags.release;
    let level = release.level.get()?;
    let lto = release.lto.get()?;
    let native = release.native_cpu.get()?.is_some();
    let question = match &release.why {
        Some(_) if flags.build.emit.is_given() => {
            return Err(Failure::Usage("-why and -emit exclude each other".to_string()));
        }
        Some(symbol) => Some(Question::Why(symbol.clone())),
        None => (emit == Some(Emit::Plan)).then_some(Question::Plan),
    };
    let optimized = if release.is_on || question.is_some() || emit == Some(Emit::Llvm) {
        Optimized::All
    } else if release.optimizes_dependencies {
        Optimized::Dependencies
    } else if !release.bisected.is_empty() {
        Optimized::None
    } else {
        return refuse_tuning(release).map(|()| None);
    };
    let is_whole_program = optimized == Optimized::All;
    let lto = lto.unwrap_or(if is_whole_program { Lto::Thin } else { Lto::Off });
    Ok(Some(ReleaseOptions {
        optimized,
        settings: Settings { level: level.unwrap_or_default(), lto, native },
        keep_methods: !release.deadcode.unwrap_or(is_whole_program),
        question,
    }))
}

fn refuse_tuning(release: &ReleaseFlags) -> Outcome {
    let tunings = [
        (release.level.is_given(), "-O"),
        (release.lto.is_given(), "-lto"),
        (release.deadcode.is_some(), "-deadcode"),
        (release.native_cpu.is_given(), "-cpu"),
    ];
    match tunings.into_iter().find(|&(is_given, _)| is_given) {
        Some((_, flag)) => Err(Failure::Usage(format!("{flag} needs -release"))),
        None => Ok(()),
    }
}

/// As in go, GOMAXPROCS has a say.
fn default_jobs() -> usize {
    let limit = std::env::var("GOMAXPROCS").ok().and_then(|text| text.parse::<NonZero<usize>>().ok());
    limit.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
}
