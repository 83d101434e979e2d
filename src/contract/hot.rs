//! Where programs spend their time in the runtime. Every program carries all of it, and little of it runs often.

use crate::package;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Busy,
    Occasional,
    Idle,
}

/// The files of package runtime that programs spend their time in.
pub const BUSY_FILES: [&str; 27] = [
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
    "mgcsweep.go",
    "mgcwork.go",
    "mwbbuf.go",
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

/// More of them, which an experiment can leave out.
const OPTIONAL_BUSY_FILES: [&str; 2] = ["mgcmark_greenteagc.go", "prefetch.go"];

/// Those that serve crashes, tracing and debugging.
const IDLE_FILES: [&str; 9] =
    ["print", "trace", "debug", "heapdump", "hexdump", "mcheckmark", "error", "vdso", "runtime1"];
/// But these serve `runtime.Callers` and the profilers too.
const UNWINDER_FILE: &str = "traceback.go";

/// `None` for code that is no part of the runtime. `file` is without its directory.
pub fn heat(package: &str, file: &str) -> Option<Heat> {
    let is_idle = || file != UNWINDER_FILE && IDLE_FILES.iter().any(|start| file.starts_with(start));
    match package {
        _ if file.ends_with("_test.go") => None,
        package::RUNTIME if BUSY_FILES.contains(&file) || OPTIONAL_BUSY_FILES.contains(&file) => Some(Heat::Busy),
        package::RUNTIME if is_idle() => Some(Heat::Idle),
        package::RUNTIME | "internal/cpu" | "internal/runtime/cgroup" => Some(Heat::Occasional),
        _ => None,
    }
}
