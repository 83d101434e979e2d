//! What it takes to compile one package.

use std::borrow::Cow;

use gantry_base::{Map, Symbol};
use gantry_lir::Backend;
pub use gantry_ssa::DebugLevel;

use crate::Import;

pub type Bytes = Cow<'static, [u8]>;

/// A file whose build constraints hold.
#[derive(Clone)]
pub struct Source {
    /// The name in diagnostics and tracebacks.
    pub name: Symbol,
    pub bytes: Bytes,
}

#[derive(Default)]
pub struct Sources {
    pub go: Vec<Source>,
    pub assembly: Vec<Source>,
    pub source_patches: Vec<Source>,
    pub alt_patches: Vec<Source>,
    pub alt_assembly: Vec<Source>,
    /// For each `//go:embed` pattern, its files, named by their paths within the package.
    pub embeds: Map<String, Vec<Source>>,
}

pub struct Input<'a> {
    /// The prefix of the package's symbols: its import path, or `main` for a program.
    pub path: Symbol,
    pub standard: bool,
    /// The `N` of the module's `go 1.N` line.
    pub language: u32,
    pub sources: Sources,
    /// Finds an `#include`d file: in the package's alt patches, in its directory, then in Go's `pkg/include`.
    pub header: &'a (dyn Fn(&str) -> Option<Bytes> + Sync),
    /// By the path that the import declaration spells. `unsafe` is not among them.
    pub imports: Map<Symbol, Import>,
    pub goal: Goal<'a>,
    /// Off under `-gcflags=-l`.
    pub inline: bool,
    pub debug: DebugLevel,
    /// Whether the artifact is for a release link, which needs its `meta`.
    pub meta: bool,
}

/// How far to go.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The artifact holds only declarations.
    Check,
    Code(&'a dyn Backend),
    /// As `Code`, and the artifact's `listing` shows this stage.
    Listing(&'a dyn Backend, Stage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ssa,
    Lir,
    /// The backend's own IR.
    Backend,
}
