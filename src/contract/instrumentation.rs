//! What compiled code records for the race detector and for the fuzzer.

/// Of one package. `races` is the same for a whole build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instrumentation {
    pub races: bool,
    /// Uses of `unsafe` are checked as they run.
    pub pointers: bool,
    /// Each edge of a branch is counted, in [`EDGE_COUNTERS`].
    pub edges: bool,
}

/// The package that holds upstream's race library as an object.
pub const RACE_LIBRARY_PACKAGE: &str = "runtime/race/internal/amd64v1";
/// The runtime's quick paths read that library's own state, so they suit only the object with this digest.
pub const RACE_LIBRARY_DIGEST: &str = "d8d41366b994c9502a453115b3f1dfb5";

/// An array of bytes. A function's counters start at a place that follows from its name, so no link numbers them.
pub const EDGE_COUNTERS: &str = "runtime.edgeCounters";
pub const EDGE_COUNTERS_LEN: u64 = 1 << 16;
/// The string that a link fills with the constants that counted code compares with.
pub const FUZZ_DICTIONARY: &str = "internal/fuzz.dictionary";

/// These run around each input of a fuzzer, or on their own, so their edges say nothing of the input.
const UNCOUNTED: [&str; 9] = [
    "context",
    "internal/fuzz",
    "internal/godebug",
    "internal/sync",
    "reflect",
    "sync",
    "sync/atomic",
    "syscall",
    "time",
];

pub fn counts_edges(path: &str) -> bool {
    !crate::package::is_of_runtime(path) && !UNCOUNTED.contains(&path) && path != "testing"
}

/// Whether the package tells the race detector itself what it orders. Its own accesses would look like races.
pub fn synchronizes(path: &str) -> bool {
    matches!(path, "sync" | "sync/atomic" | "internal/sync")
}
