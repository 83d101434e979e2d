//! What it takes to compile one package.

use std::borrow::Cow;

use gantry_base::{Map, Symbol};
use gantry_contract::{Instrumentation, Release, Target};
use gantry_lir::Backend;
pub use gantry_ssa::DebugLevel;

use crate::{Import, Listing};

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
    /// Relocatable ELF objects.
    pub objects: Vec<Source>,
    /// Bitcode of C functions, for the release backend to inline.
    pub leaves: Option<Bytes>,
    pub source_patches: Vec<Source>,
    pub alt_patches: Vec<Source>,
    pub alt_assembly: Vec<Source>,
    /// The record of upstream's texts, if gantry ships a patch of this package and it is not of std.
    pub shipped_record: Option<Bytes>,
    /// For each `//go:embed` pattern, its files, named by their paths within the package.
    pub embeds: Map<String, Vec<Source>>,
}

pub struct Input<'a> {
    /// The prefix of the package's symbols: its import path, or `main` for a program.
    pub path: Symbol,
    pub target: Target,
    pub release: Release,
    pub experiments: gantry_contract::Experiments,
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
    pub instrumentation: Instrumentation,
    /// `-gcflags=-m`.
    pub explains: bool,
    /// Is there if the checks of vet are to run.
    pub vet: Option<gantry_vet::Surroundings>,
    /// Whether the artifact is for a release link, which needs its `meta`.
    pub meta: bool,
    /// Whether to make the artifact so that a later compilation can keep its functions. Only without `meta`.
    pub editable: bool,
    pub previous: Option<Previous>,
    /// Is called as soon as importers can start, which is before any code is generated.
    pub announce: &'a (dyn Fn(Interface<'_>) + Sync),
}

impl Input<'_> {
    pub(crate) fn inlines(&self) -> bool {
        self.inline && self.debug != DebugLevel::Unoptimized
    }

    pub(crate) fn ssa_settings(&self) -> gantry_ssagen::Settings {
        let Instrumentation { races, pointers, .. } = self.instrumentation;
        gantry_ssagen::Settings { debug: self.debug, races, pointers, labels: self.explains }
    }
}

/// The parts of an artifact that importers read.
#[derive(Clone, Copy)]
pub struct Interface<'a> {
    pub declarations: &'a [u8],
    pub summaries: &'a [u8],
    pub facts: &'a [u8],
}

/// An artifact that this compiler made of any other version of the package.
#[derive(Clone, Copy)]
pub struct Previous {
    pub declarations: &'static [u8],
    pub summaries: &'static [u8],
    pub facts: &'static [u8],
    pub uses: &'static [u8],
    pub records: &'static [u8],
    pub files: &'static [u8],
    pub object: &'static [u8],
    /// Whether vet had something to say.
    pub has_findings: bool,
}

impl Previous {
    /// Whether its records are worth a thread.
    pub(crate) fn is_large(self) -> bool {
        self.records.len() >= 64 << 10
    }
}

/// How far to go.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The artifact holds only declarations.
    Check,
    Code(&'a dyn Backend),
    /// As `Code`, and the artifact has a `listing`.
    Listing(&'a dyn Backend, Listing),
}

impl Goal<'_> {
    pub(crate) fn listing(self) -> Option<Listing> {
        if let Goal::Listing(_, listing) = self { Some(listing) } else { None }
    }
}
