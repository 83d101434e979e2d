//! Turns the patterns of a command line into a graph of packages, each with its files and patches.

mod build_info;
mod cgo;
mod embed;
mod git;
mod godebug;
mod godebug_table;
mod imports;
mod names;
mod package;
mod patterns;
mod sources;
mod test_variants;
mod tree;
mod vcs;

use std::path::PathBuf;
use std::sync::Arc;

pub use build_info::build_info;
pub use cgo::{CFiles, RUNTIME_CGO, is_for_cgo};
use gantry_base::{Map, Symbol};
use gantry_contract::{Release, Target};
use gantry_header::Tags;
use gantry_modules::Modules;
use gantry_stdmod::FileSystem;
pub use git::{VcsStamp, stamp};
pub use package::{Embed, Graph, Import, Package, PackageId, Patches};
pub use patterns::Root;
pub use test_variants::{TestPackages, installed_go};
pub use tree::{Tree, Trees};
pub use vcs::{Stamping, VcsError, stamped_repository};

/// What decides which files make up a package.
#[derive(Clone)]
pub struct Context {
    pub files: Arc<FileSystem>,
    pub target: Target,
    pub release: Release,
    pub tags: Tags,
    /// Whether cgo is enabled.
    pub cgo: bool,
    /// Whether programs need `runtime/cgo` even if they import no "C", as libraries for C do.
    pub programs_have_c: bool,
    pub trees: Trees,
    pub working_directory: PathBuf,
}

/// Loads packages on demand. A package that cannot be loaded is in the graph too, with its errors.
pub struct Loader {
    pub context: Context,
    pub modules: Modules,
    pub graph: Graph,
    /// The installed Go that has std's tests, when tests are being loaded.
    pub test_goroot: Option<PathBuf>,
    /// The patterns that matched nothing.
    pub unmatched: Vec<String>,
    by_path: Map<Symbol, PackageId>,
    /// The paths outside std, by their spelling in lower case.
    by_folded_path: Map<String, Symbol>,
    /// The packages being loaded, each with the file whose import is being followed.
    chain: Vec<(PackageId, &'static str)>,
}

impl Loader {
    pub fn new(context: Context, modules: Modules) -> Loader {
        Loader {
            context,
            modules,
            graph: Graph::default(),
            test_goroot: None,
            unmatched: Vec::new(),
            by_path: Map::default(),
            by_folded_path: Map::default(),
            chain: Vec::new(),
        }
    }
}
