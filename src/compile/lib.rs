//! Takes one package from source to its artifact.

mod input;

use gantry_base::{Diagnostic, Symbol};
pub use input::*;

/// A compiled package. The cache stores each part as it is.
#[derive(Default)]
pub struct Artifact {
    /// Export data.
    pub declarations: Vec<u8>,
    /// Escape facts and inlinable bodies.
    pub summaries: Vec<u8>,
    /// Atoms, as `gantry_object` packs them.
    pub object: Vec<u8>,
    /// What the release backend leaves for its link. Empty in debug builds.
    pub bitcode: Vec<u8>,
    /// What the planner needs. Empty in debug builds.
    pub meta: Vec<u8>,
    pub listing: String,
}

/// A compiled package as its importers see it. Make one for each package of a build, and share it.
#[derive(Clone, Copy)]
pub struct Import(&'static ());

impl Import {
    /// Reads nothing until an importer asks. `imports` are the package's own direct imports.
    pub fn new(path: Symbol, declarations: &'static [u8], summaries: &'static [u8], imports: Vec<Import>) -> Import {
        let _ = (path, declarations, summaries, imports);
        Import(&())
    }
}

/// The diagnostics are sorted by position.
pub fn compile(input: Input<'_>) -> Result<Artifact, Vec<Diagnostic>> {
    let _ = input;
    Err(Vec::new())
}
