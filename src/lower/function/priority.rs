//! Which functions are worth their size.

use gantry_base::Symbol;
use gantry_contract::hot::{Heat, heat};
use gantry_contract::package::RUNTIME;
use gantry_lir::Priority;
use gantry_ssa::{FuncKind, Function};

/// Go's idiom keeps a function small enough to inline by moving its rare half into one with such a name.
pub fn is_slow_path(function: &Function) -> bool {
    let name = function.id.func().map(|func| func.name().as_str()).unwrap_or_default();
    name.ends_with("Slow") || name.starts_with("slow")
}

pub fn of(function: &Function, package: Symbol, always_fails: bool) -> Priority {
    if matches!(function.id.kind(), FuncKind::Init(_)) || function.id.initialized_variable().is_some() {
        return Priority::Cold;
    }
    let path = function.frames[0].file.as_str();
    let file = path.rsplit('/').next().unwrap_or(path);
    match heat(&package, file) {
        // Copies of a mergeable function are alike in every package.
        _ if function.attributes.mergeable => Priority::Speed,
        _ if always_fails && package != RUNTIME => Priority::Cold,
        Some(Heat::Busy) | None => Priority::Speed,
        Some(Heat::Occasional) => Priority::Size,
        Some(Heat::Idle) => Priority::Cold,
    }
}
