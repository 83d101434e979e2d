//! Which functions are worth their size. Every program carries the whole runtime, and little of it runs often.

use gantry_base::Symbol;
use gantry_lir::Priority;
use gantry_ssa::{FuncKind, Function};

/// The files of package runtime that programs spend their time in.
const BUSY_FILES: [&str; 29] = [
    "alg.go",
    "allocate.go",
    "chan.go",
    "defer.go",
    "framemap.go",
    "hash.go",
    "iface.go",
    "lock_spinbit.go",
    "malloc.go",
    "mbarrier.go",
    "mbitmap.go",
    "mcache.go",
    "mcentral.go",
    "mgcmark.go",
    "mgcmark_greenteagc.go",
    "mgcsweep.go",
    "mgcwork.go",
    "mwbbuf.go",
    "prefetch.go",
    "proc.go",
    "scan.go",
    "scanframes.go",
    "select.go",
    "sema.go",
    "slice.go",
    "stackalloc.go",
    "string.go",
    "stubs.go",
    "utf8.go",
];

/// Those that serve crashes, tracing and debugging.
const IDLE_FILES: [&str; 9] =
    ["print", "trace", "debug", "heapdump", "hexdump", "mcheckmark", "error", "vdso", "runtime1"];
/// But these serve `runtime.Callers` and the profilers too.
const UNWINDER_FILE: &str = "traceback.go";

pub fn of(function: &Function, package: Symbol, always_fails: bool) -> Priority {
    if matches!(function.id.kind(), FuncKind::Init(_)) || function.id.initialized_variable().is_some() {
        return Priority::Cold;
    }
    let path = function.frames[0].file.as_str();
    let file = path.rsplit('/').next().unwrap_or(path);
    match package.as_str() {
        // Copies of a mergeable function are alike in every package.
        _ if function.attributes.mergeable => Priority::Speed,
        _ if always_fails && package != "runtime" => Priority::Cold,
        "runtime" if BUSY_FILES.contains(&file) => Priority::Speed,
        "runtime" if file != UNWINDER_FILE && IDLE_FILES.iter().any(|start| file.starts_with(start)) => Priority::Cold,
        "runtime" | "internal/cpu" | "internal/runtime/cgroup" => Priority::Size,
        _ => Priority::Speed,
    }
}
