//! What the compiler, the two links and the runtime must agree on, as data. No other crate spells any of it.
//!
//! Compiling the runtime checks its declarations against [`Routine`], [`Variable`], [`layout`] and [`constant`].

pub mod amd64;
pub mod arm64;
pub mod constant;
mod experiment;
pub mod hot;
pub mod instrumentation;
pub mod layout;
mod machine;
mod release;
mod relocation;
mod routine;
pub mod symbol;
mod target;
mod variable;

pub use experiment::{Experiments, UnknownExperiment};
pub use instrumentation::Instrumentation;
pub use machine::{Bank, Levels, Machine, Register, Scalar, StackCheck, StackLimit, ThreadSlots, WORD};
pub use release::Release;
pub use relocation::RelocKind;
pub use routine::{Effect, Routine};
pub use target::{Architecture, System, Target};
pub use variable::Variable;

/// The import paths of the packages that the contract names.
pub mod package {
    pub const RUNTIME: &str = "runtime";
    pub const ABI: &str = "internal/abi";
    pub const MAPS: &str = "internal/runtime/maps";
    pub const COLLECTOR: &str = "internal/runtime/gc";
    pub const ALL: [&str; 4] = [RUNTIME, ABI, MAPS, COLLECTOR];
    /// A program that has this package loads the C library without cgo. gantry's patch takes its place.
    pub const PUREGO_RUNTIME: &str = "github.com/ebitengine/purego/internal/fakecgo";

    /// Whether the runtime runs the package's code where a goroutine must not be preempted.
    pub fn is_of_runtime(path: &str) -> bool {
        const INTERNAL: [&str; 13] = [
            "abi",
            "bytealg",
            "byteorder",
            "chacha8rand",
            "coverage/rtcov",
            "cpu",
            "goarch",
            "godebugs",
            "goexperiment",
            "goos",
            "profilerecord",
            "strconv",
            "stringslite",
        ];
        let Some(internal) = path.strip_prefix("internal/") else { return path == RUNTIME };
        internal.starts_with("runtime/") || INTERNAL.contains(&internal)
    }
}
