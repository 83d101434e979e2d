//! Packages and the graph of their imports.

use std::ops::{Index, IndexMut};
use std::path::PathBuf;
use std::sync::Arc;

use gantry_base::{Diagnostic, NeedsGo, Position, Symbol};
use gantry_modules::Module;
use gantry_stdmod::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(u32);

impl PackageId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Every file in it has passed its build constraints.
#[derive(Clone, Debug, Default)]
pub struct Package {
    /// The import path. Files named on the command line are `command-line-arguments`.
    pub path: Symbol,
    pub name: Symbol,
    pub directory: PathBuf,
    pub module: Option<Arc<Module>>,
    pub standard: bool,
    /// The `N` of language version `go1.N`.
    pub language: u32,
    pub go_files: Vec<File>,
    pub assembly: Vec<File>,
    /// The Go files outside std whose constraints do not hold. Vet reads their comments.
    pub excluded: Vec<File>,
    /// The race library.
    pub objects: Vec<File>,
    /// Bitcode of the C functions that it inlines.
    pub leaves: Option<File>,
    /// What assembly outside the embedded std includes, by the name that it spells.
    pub includes: Vec<(String, File)>,
    pub patches: Patches,
    pub embeds: Vec<Embed>,
    /// In the order of their spellings, without `unsafe`.
    pub imports: Vec<Import>,
    /// Set for a program, which is linked with the runtime whatever it imports.
    pub runtime: Option<PackageId>,
    /// The package under test, if this one exists only in its test binary.
    pub for_test: Option<Symbol>,
    /// The package under test, if this is the generated program that runs its tests.
    pub tests: Option<PackageId>,
    /// Set if `go` would build it in a way that gantry cannot.
    pub needs_go: Option<NeedsGo>,
    /// Whether some of its Go files import "C".
    pub uses_cgo: bool,
    pub c: crate::CFiles,
    /// Files that were left out because they import "C", and cgo is off.
    pub cgo_files: Vec<File>,
    /// Whether the alt patches are all there is of the package.
    pub is_runtime_internal: bool,
    pub errors: Vec<Diagnostic>,
    /// The imports that lead to no package, by the positions of their errors.
    pub(crate) unresolved: Vec<(Position, Symbol)>,
    /// The `_test.go` files, whose constraints are checked only when tests are loaded.
    pub(crate) test_candidates: Vec<File>,
}

#[derive(Clone, Debug, Default)]
pub struct Patches {
    pub source: Vec<File>,
    pub alt: Vec<File>,
    pub alt_assembly: Vec<File>,
}

#[derive(Clone, Debug)]
pub struct Embed {
    pub pattern: String,
    /// By their paths within the package, in order.
    pub files: Vec<(String, File)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Import {
    /// What the import declaration says, which for std's vendored packages is not their path.
    pub spelling: Symbol,
    pub package: PackageId,
}

impl Package {
    pub fn is_program(&self) -> bool {
        self.runtime.is_some()
    }

    /// Whether there is something to compile. The files of two packages of std are only documentation.
    pub fn has_code(&self) -> bool {
        !self.go_files.is_empty() && !matches!(self.path.as_str(), "unsafe" | "builtin")
    }

    /// What the package's symbols start with.
    pub fn symbol_prefix(&self) -> Symbol {
        if self.is_program() { self.name } else { self.path }
    }

    /// The package as messages name it: `p`, or `p [q.test]`.
    pub fn description(&self) -> String {
        self.for_test.map_or(self.path.to_string(), |tested| format!("{} [{tested}.test]", self.path))
    }

    /// Its path, or for external tests that of the package beside them.
    pub fn path_of_directory(&self) -> Symbol {
        match self.for_test {
            Some(tested) if self.path.strip_suffix("_test") == Some(&tested) => tested,
            _ => self.path,
        }
    }

    /// The package that one of its errors is blamed on.
    pub fn culprit(&self, error: &Diagnostic) -> String {
        let import = self.unresolved.iter().find(|(position, _)| *position == error.position);
        import.map_or_else(|| self.description(), |(_, path)| path.to_string())
    }

    /// What the test binary is called by default.
    pub fn test_binary_name(&self) -> String {
        if self.path != "command-line-arguments" {
            return format!("{}.test", self.executable_name());
        }
        let test = self.test_candidates.first().and_then(|file| file.header().ok());
        let of_tests = test.map_or("", |header| header.package.strip_suffix("_test").unwrap_or(&header.package));
        format!("{}.test", if self.name.is_empty() { of_tests } else { &self.name })
    }

    /// What the executable is called by default.
    pub fn executable_name(&self) -> &str {
        if self.path == "command-line-arguments" {
            let first = self.go_files.first().or(self.test_candidates.first());
            return first.map_or("", |file| file.name().strip_suffix(".go").unwrap_or(file.name()));
        }
        let is_major = !self.path.starts_with("gopkg.in/") && gantry_modules::path::major_version(&self.path).is_some();
        self.path.rsplit('/').nth(usize::from(is_major)).unwrap_or(&self.path)
    }

    /// `why` continues the sentence "package `path`...". The first reason stays.
    pub fn leave_to_go(&mut self, why: String) {
        self.needs_go.get_or_insert(NeedsGo::Package { path: self.path, why });
    }

    pub(crate) fn fail(&mut self, message: impl Into<String>) {
        self.errors.push(Diagnostic::new(Position::default(), message));
    }
}

#[derive(Default)]
pub struct Graph(Vec<Package>);

impl Graph {
    pub fn add(&mut self, package: Package) -> PackageId {
        self.0.push(package);
        PackageId(self.0.len() as u32 - 1)
    }

    /// One more than the highest [`PackageId::index`].
    pub fn bound(&self) -> usize {
        self.0.len()
    }

    /// The roots and all that they import, dependencies first. Programs bring the runtime if `linked`.
    pub fn closure(&self, roots: &[PackageId], linked: bool) -> Vec<PackageId> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.0.len()]);
        let mut pending: Vec<(PackageId, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((id, is_expanded)) = pending.pop() {
            if is_expanded {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id.index()], true) {
                pending.push((id, true));
                pending.extend(self[id].imports.iter().rev().map(|import| (import.package, false)));
                pending.extend(self[id].runtime.filter(|_| linked).map(|runtime| (runtime, false)));
            }
        }
        order
    }

    /// Why the command that loaded these packages is for `go`. Errors of loading then do not count.
    pub fn needs_go(&self) -> Option<&NeedsGo> {
        self.0.iter().find_map(|package| package.needs_go.as_ref())
    }

    /// The errors of loading the roots and their dependencies, each with its package.
    pub fn errors(&self, roots: &[PackageId]) -> Vec<(PackageId, &Diagnostic)> {
        let errors = |id: PackageId| self[id].errors.iter().map(move |error| (id, error));
        self.closure(roots, true).into_iter().flat_map(errors).collect()
    }
}

impl Index<PackageId> for Graph {
    type Output = Package;

    fn index(&self, id: PackageId) -> &Package {
        &self.0[id.index()]
    }
}

impl IndexMut<PackageId> for Graph {
    fn index_mut(&mut self, id: PackageId) -> &mut Package {
        &mut self.0[id.index()]
    }
}
