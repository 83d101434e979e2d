//! Chooses a package's files and patches by their names and build constraints.

use gantry_base::{Diagnostic, Position, Symbol};
use gantry_contract::instrumentation::RACE_LIBRARY_PACKAGE;
use gantry_stdmod::File;

use crate::cgo::is_foreign;
use crate::{Context, Package, Patches};

/// Why a directory holds no package.
pub(crate) enum Absence {
    NoGoFiles,
    Excluded,
}

pub(crate) fn is_test(file: &File) -> bool {
    file.name().ends_with("_test.go")
}

impl Context {
    /// Whether a file of this name can be part of a package.
    pub(crate) fn is_source_name(&self, name: &str) -> bool {
        let is_source = matches!(name.rsplit_once('.'), Some((_, "go" | "s" | "syso")));
        is_source && self.allows_name(name)
    }

    fn allows_name(&self, name: &str) -> bool {
        !name.starts_with(['.', '_']) && self.tags.allows_file_name(name)
    }

    /// Whether a file's constraint holds. An unreadable one is an error of the package.
    pub(crate) fn is_active(&self, file: File, package: &mut Package) -> bool {
        let outcome = file.header().and_then(|header| header.is_active(&self.tags));
        let position = || Position { file: file.path(), line: 0, column: 0 };
        let is_active = outcome.unwrap_or_else(|cause| {
            package.errors.push(Diagnostic::new(position(), cause));
            false
        });
        self.note_cgo_constraint(file, is_active, package);
        is_active
    }

    /// Fills in the name and the files of the package in `package.directory`.
    pub(crate) fn read_directory(&self, package: &mut Package) -> Result<(), Absence> {
        let minds_cgo = self.minds_cgo(package);
        let wanted = |name: &str| self.is_source_name(name) || minds_cgo && is_foreign(name) && self.allows_name(name);
        let files = self.files.files(&package.directory, &wanted).unwrap_or_else(|cause| {
            package.fail(cause);
            Vec::new()
        });
        for file in files {
            if is_test(&file) {
                package.test_candidates.push(file);
            } else if file.name().ends_with(".syso") {
                if package.path == RACE_LIBRARY_PACKAGE {
                    package.objects.push(file);
                } else if !package.standard {
                    package.leave_to_go(format!("has {}, and gantry links no .syso objects", file.name()));
                }
            } else if !self.is_active(file, package) {
                package.excluded.extend((!package.standard && !is_foreign(file.name())).then_some(file));
            } else if !is_foreign(file.name()) {
                add_file(package, file);
            }
        }
        package.patches = self.patches(package, false);
        if package.standard {
            let alt_assembly = &package.patches.alt_assembly;
            package.assembly.retain(|file| alt_assembly.iter().all(|alt| alt.name() != file.name()));
        }
        if package.standard && package.go_files.is_empty() && !self.has_go_files(package) {
            package.is_runtime_internal = !package.patches.alt.is_empty();
            let Patches { source, alt, alt_assembly } = std::mem::take(&mut package.patches);
            [source, alt, alt_assembly].concat().into_iter().for_each(|file| add_file(package, file));
        }
        self.find_includes(package);
        let mut tests = package.test_candidates.clone().into_iter();
        let is_present = !package.go_files.is_empty() || !package.errors.is_empty();
        if is_present || tests.any(|file| self.is_active(file, package)) {
            return Ok(());
        }
        if package.needs_go.is_some() && self.has_go_files(package) {
            return Ok(());
        }
        Err(if self.has_go_files(package) { Absence::Excluded } else { Absence::NoGoFiles })
    }

    fn has_go_files(&self, package: &Package) -> bool {
        self.files.has_file(&package.directory, &|name| name.ends_with(".go") && !name.starts_with(['.', '_']))
    }

    /// The active patches of the package, or else those of its tests.
    pub(crate) fn patches(&self, package: &mut Package, of_tests: bool) -> Patches {
        let wanted = |name: &str| self.is_source_name(name) && name.ends_with("_test.go") == of_tests;
        let mut active = |tree: &crate::Tree| {
            let mut files = tree.files(&self.files, &package.path, &wanted).unwrap_or_else(|cause| {
                package.fail(cause);
                Vec::new()
            });
            files.retain(|&file| self.is_active(file, package));
            files
        };
        let is_go = |file: &File| file.name().ends_with(".go");
        let source = self.trees.source.iter().flat_map(&mut active).filter(is_go).collect();
        let (alt, alt_assembly) = active(&self.trees.alt).into_iter().partition(is_go);
        Patches { source, alt, alt_assembly }
    }

    /// Finds what a package's assembly calls `name` in an `#include`.
    pub fn include(&self, package: &Package, name: &str) -> Option<File> {
        let known = package.includes.iter().find(|(spelling, _)| spelling == name).map(|&(_, file)| file);
        let below = |directory: &std::path::Path| self.files.file(&gantry_stdmod::absolute(directory, name));
        known
            .or_else(|| self.trees.alt.file(&self.files, &package.path, name))
            .or_else(|| below(&package.directory))
            .or_else(|| below(&self.files.std.root.join("pkg/include")))
    }

    /// Notes the included files that can change between builds, since they belong in the cache key.
    fn find_includes(&self, package: &mut Package) {
        let can_change = !package.standard || !self.files.is_std_packed() || self.trees.alt.embedded.is_none();
        let mut pending =
            if can_change { [&package.assembly[..], &package.patches.alt_assembly].concat() } else { Vec::new() };
        while let Some(file) = pending.pop() {
            // Comments and joined lines may lie anywhere in a directive, and a file too many in the key does no harm.
            let text = String::from_utf8_lossy(file.contents().unwrap_or_default());
            for name in text.match_indices("include").filter_map(|(at, _)| text[at..].split('"').nth(1)) {
                if package.includes.iter().all(|(spelling, _)| spelling != name)
                    && let Some(included) = self.include(package, name)
                {
                    package.includes.push((name.to_string(), included));
                    pending.push(included);
                }
            }
        }
    }
}

/// Adds an active file that is not a test.
pub(crate) fn add_file(package: &mut Package, file: File) {
    let Ok(header) = file.header() else { return };
    if file.name().ends_with(".s") {
        package.assembly.push(file);
    } else if header.imports_package("C") {
        package.cgo_files.push(file);
    } else if header.package != "documentation" {
        claim_name(package, &header.package, file);
        package.go_files.push(file);
    }
}

/// Notes that `file` says it is in package `name`. A missing clause is left to the parser.
pub(crate) fn claim_name(package: &mut Package, name: &str, file: File) {
    if package.name.is_empty() {
        package.name = Symbol::new(name);
    } else if package.name != name && !name.is_empty() && package.errors.is_empty() {
        let first = package.go_files.first().or(package.test_candidates.first()).map_or("", |file| file.name());
        let (known, directory) = (package.name, package.directory.display());
        package.fail(format!("found packages {known} ({first}) and {name} ({}) in {directory}", file.name()));
    }
}

impl Absence {
    pub(crate) fn explain(&self, package: &Package) -> String {
        let directory = package.directory.display();
        match (self, package.cgo_files.first()) {
            (_, Some(file)) => format!(
                "build constraints exclude all Go files in {directory} ({} imports \"C\", and cgo is off)",
                file.name()
            ),
            (Absence::NoGoFiles, _) => format!("no Go files in {directory}"),
            (Absence::Excluded, _) => format!("build constraints exclude all Go files in {directory}"),
        }
    }
}
