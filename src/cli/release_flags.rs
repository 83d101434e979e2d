//! The flags that choose LLVM, and those that only then have a meaning.

use gantry_build::{Level, Lto, Optimized, Processor, Question, ReleaseOptions};

use crate::flags::Arguments;
use crate::{Failure, Outcome};

/// `None` if LLVM and lld have no part in the build.
pub fn parse(arguments: &Arguments) -> Outcome<Option<ReleaseOptions>> {
    let levels = [("2", Level::O2), ("3", Level::O3), ("s", Level::Small), ("z", Level::Smallest)];
    let level = arguments.choice("O", &levels)?;
    let lto = arguments.choice("lto", &[("thin", Lto::Thin), ("full", Lto::Full), ("off", Lto::Off)])?;
    // GOFLAGS may hold numbers, for `test`.
    let mut processors = arguments.all("cpu").filter(|value| !value.starts_with(|c: char| c.is_ascii_digit()));
    let native = match processors.next() {
        Some(other) if other != "native" => {
            return Err(Failure::Usage(format!("invalid value {other:?} for flag -cpu: it must be native")));
        }
        given => given.is_some(),
    };
    let question = match (arguments.get("why"), arguments.get("emit")) {
        (Some(_), Some(_)) => return Err(Failure::Usage("-why and -emit exclude each other".to_string())),
        (Some(symbol), None) => Some(Question::Why(symbol.to_string())),
        (None, emit) => (emit == Some("plan")).then_some(Question::Plan),
    };
    let optimized = if arguments.is_on("release") || question.is_some() || arguments.get("emit") == Some("llvm") {
        Optimized::All
    } else if arguments.is_on("opt-deps") {
        Optimized::Dependencies
    } else if bisect_patterns(arguments).next().is_some() {
        Optimized::None
    } else {
        return match ["O", "lto", "deadcode"]
            .into_iter()
            .find(|flag| arguments.get(flag).is_some())
            .or(native.then_some("cpu"))
        {
            Some(flag) => Err(Failure::Usage(format!("-{flag} needs -release"))),
            None => Ok(None),
        };
    };
    Ok(Some(ReleaseOptions {
        optimized,
        level: level.unwrap_or_default(),
        lto: lto.unwrap_or(if optimized == Optimized::All { Lto::Thin } else { Lto::Off }),
        keep_methods: arguments.get("deadcode").map_or(optimized != Optimized::All, |_| !arguments.is_on("deadcode")),
        processor: Processor { native, ..Processor::default() },
        question,
    }))
}

pub fn bisect_patterns(arguments: &Arguments) -> impl Iterator<Item = &str> {
    arguments.all("bisect").flat_map(|list| list.split(',')).filter(|pattern| !pattern.is_empty())
}
