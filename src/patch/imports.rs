//! What a source patch of the standard library may import.

use gantry_base::{Diagnostic, Symbol};
use gantry_syntax::ast::{File, Import};

/// Where an imported package comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Importee {
    /// Upstream's standard library, with `unsafe` and the packages that it vendors.
    Std,
    /// A package that only gantry's runtime tree provides.
    RuntimeInternal,
    Other,
}

/// Checks the imports of the source patches of the std package `package`.
pub fn check_std_imports(package: &str, patches: &[File], classify: impl Fn(Symbol) -> Importee) -> Vec<Diagnostic> {
    let refusal = |file: &File, import: &Import| {
        let reason = match classify(import.path) {
            Importee::Std if is_visible(&import.path, package) => return None,
            Importee::Std => "it is internal to other packages",
            Importee::RuntimeInternal => "only alt patches may use the internals of gantry's runtime",
            Importee::Other => "it is not in the standard library",
        };
        Some(
            file.source
                .diagnostic(import.path_pos, format!("a patch of {package} cannot import {}: {reason}", import.path)),
        )
    };
    patches.iter().flat_map(|file| file.imports.iter().filter_map(move |import| refusal(file, import))).collect()
}

/// Go's rule for `internal`, within the standard library.
fn is_visible(path: &str, importer: &str) -> bool {
    let path = format!("/{path}/");
    let importer = importer.strip_prefix("vendor/").unwrap_or(importer);
    path.rfind("/internal/").is_none_or(|at| format!("/{importer}/").starts_with(&path[..=at]))
}
