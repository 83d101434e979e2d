//! Source patches and alt patches, applied to the syntax trees of one package.

mod alt;
mod directives;
mod extend;
mod fingerprint;
mod name;
mod remove;
mod source;
mod view;

use gantry_base::{Diagnostic, Map, Position, Set, Symbol};
use gantry_syntax::ast::File;

pub use fingerprint::{Fingerprint, changed_declarations, record_fingerprints};
pub use name::{Name, is_hidden};

/// The pragma on a function whose body an alt patch dropped. That it has no body is then no error.
pub const DROPPED: &str = "gantry:dropped";

/// A package after patching.
#[derive(Debug, Default)]
pub struct Patched {
    /// What is left of upstream's files, then the source patches, then the alt patches.
    pub files: Vec<File>,
    pub diagnostics: Vec<Diagnostic>,
    /// To be compared once declarations are checked.
    pub replacements: Vec<Replacement>,
    /// Package-level variables that an alt patch left without a definition. They get no storage, and an initialiser
    /// that sets only such variables does not run: it is there to give them their types.
    pub undefined_vars: Set<Symbol>,
    pub assembly: AssemblyChanges,
    /// One for each upstream declaration that a patch replaces, renames or extends.
    pub fingerprints: Vec<Fingerprint>,
    source_patches: Set<Symbol>,
    /// By the path of the file.
    edits: Map<Symbol, Vec<view::Edit>>,
}

/// A function, method or variable of an alt patch, which must have the type of the one that it replaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub name: Name,
    pub position: Position,
    /// The hidden name under which the replaced declaration is kept. Nothing refers to it.
    pub upstream: Name,
    pub upstream_position: Position,
}

impl Replacement {
    /// The error if the two types, given as text, are not identical.
    pub fn mismatch(&self, ty: &str, upstream_ty: &str) -> Diagnostic {
        let Replacement { name, upstream_position, .. } = self;
        let message = format!("alt patch gives {name} the type {ty}\n\t{upstream_position}: it has type {upstream_ty}");
        Diagnostic::new(self.position, message)
    }
}

/// What becomes of upstream's assembly. Names have no package prefix.
#[derive(Debug, Default)]
pub struct AssemblyChanges {
    pub drops_all: bool,
    /// Skipped, or now defined by a patch.
    pub dropped: Set<Symbol>,
    /// Functions without a body that were renamed: the `TEXT` of the first name now defines the second.
    pub renamed: Vec<(Symbol, Symbol)>,
    /// Skips in alt patches that match no Go declaration, each with its error.
    undeclared_skips: Vec<(Symbol, Diagnostic)>,
}

impl AssemblyChanges {
    /// The errors for skips that match nothing in upstream's assembly either.
    pub fn unmatched_skips(&self, mut is_defined: impl FnMut(Symbol) -> bool) -> Vec<Diagnostic> {
        self.undeclared_skips.iter().filter(|(name, _)| !is_defined(*name)).map(|(_, error)| error.clone()).collect()
    }
}

/// Patches a package. All files are active for the target, and free of syntax errors.
pub fn apply(upstream: Vec<File>, source_patches: Vec<File>, alt_patches: Vec<File>) -> Patched {
    let mut patched = Patched { files: upstream, ..Patched::default() };
    if !source_patches.is_empty() {
        source::apply(&mut patched, source_patches);
    }
    if !alt_patches.is_empty() {
        alt::apply(&mut patched, alt_patches);
    }
    patched
}
