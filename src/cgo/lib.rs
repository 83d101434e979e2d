//! The C side of programs with cgo: `#cgo` lines, the translator, the C compiler and the link of the host.
//!
//! Every step is cached together with the files that it has read, so an edit of Go code runs no C compiler.

mod allowed;
mod bindings;
mod compile;
mod directives;
mod external;
mod flags;
mod host;
mod leaves;
mod linker;
mod pkg_config;
mod tools;
mod tracked;
mod translate;

pub use compile::{Object, Unit};
pub use external::{External, Product};
use gantry_base::Digest;
use gantry_cache::Cache;
use gantry_stdmod::File;
pub use leaves::Prover;
pub use linker::LinkOptions;
pub use tools::Tools;
pub use translate::{TRANSLATOR_PATCH, Translator};

/// Why a step has no result.
#[derive(Clone, Debug)]
pub enum Fault {
    /// What to tell the user. It is often a tool's own message.
    Error(String),
    /// Continues the sentence "package `path`...".
    NeedsGo(String),
}

impl From<String> for Fault {
    fn from(message: String) -> Fault {
        Fault::Error(message)
    }
}

impl From<std::io::Error> for Fault {
    fn from(cause: std::io::Error) -> Fault {
        Fault::Error(format!("cgo: {cause}"))
    }
}

/// What the steps of one build share.
#[derive(Clone, Copy)]
pub struct Workshop<'a> {
    pub tools: &'a Tools,
    pub cache: &'a Cache,
    /// `-a`.
    pub force: bool,
    pub trimpath: bool,
}

/// A package whose `import "C"` has been translated.
pub struct Translated {
    /// They take the place of the files that import "C".
    pub go_files: Vec<File>,
    /// What declares its exports to the users of a library. It may be empty.
    pub library_header: &'static str,
    /// Bitcode for the release backend.
    pub leaves: Option<File>,
    /// What is to be compiled.
    pub units: Vec<Unit>,
    path: gantry_base::Symbol,
    /// The `.syso` files.
    objects: Vec<File>,
    surroundings: Surroundings,
    flags: flags::Flags,
    bindings: bindings::Bindings,
}

/// Where a package's C finds its own headers.
struct Surroundings {
    /// `None` for a package of a packed std.
    directory: Option<std::path::PathBuf>,
    /// What debug information calls the directory under `-trimpath`.
    trimmed: String,
    /// The headers that are not on disk.
    supplied: Vec<File>,
    /// Of the directory and the names of its headers, since a new one may hide another.
    identity: Digest,
}
