//! What cgo changes in loading: its tag, the files for the C compiler, and the translator's own packages.
//!
//! Within std only the runtime and test data get the tag, so `net` and `os/user` have pure Go in place of their C.

use gantry_base::{Symbol, sym};
use gantry_contract::package::PUREGO_RUNTIME;
use gantry_header::Tags;
use gantry_stdmod::{File, pack};

use crate::imports::Origin;
use crate::{Context, Loader, Package, PackageId};

pub const RUNTIME_CGO: &str = "runtime/cgo";

/// What the translator's output imports.
const IMPLIED_IMPORTS: &[u8] = b"package p; import (\"runtime/cgo\"; \"syscall\")";

/// The files of a package with cgo that are not Go's.
#[derive(Clone, Debug, Default)]
pub struct CFiles {
    /// C, C++ and the system's assembly.
    pub sources: Vec<File>,
    pub headers: Vec<File>,
    /// The `.syso` files.
    pub objects: Vec<File>,
}

/// The language of a file that matters only with cgo.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Foreign {
    C,
    Cxx,
    Header,
    Assembly,
    /// Objective-C, Fortran and SWIG.
    Unsupported,
}

impl Foreign {
    pub fn of(name: &str) -> Option<Foreign> {
        Some(match name.rsplit_once('.')?.1 {
            "c" => Foreign::C,
            "cc" | "cpp" | "cxx" => Foreign::Cxx,
            "h" | "hh" | "hpp" | "hxx" => Foreign::Header,
            "S" | "sx" => Foreign::Assembly,
            "m" | "f" | "F" | "for" | "f90" | "swig" | "swigcxx" => Foreign::Unsupported,
            _ => return None,
        })
    }
}

pub fn is_for_cgo(file_name: &str) -> bool {
    Foreign::of(file_name).is_some()
}

impl Package {
    /// Empty once they are translated, and where cgo is off.
    pub fn files_importing_c(&self) -> impl Iterator<Item = File> {
        let candidates = if self.uses_cgo { &self.go_files[..] } else { &[] };
        candidates.iter().copied().filter(|file| file.header().is_ok_and(|header| header.imports_package("C")))
    }

    /// Settles what becomes of the files that are not Go's, once it is known whether any file imports "C".
    pub(crate) fn sort_foreign_files(&mut self) {
        if let Some(file) = self.c.sources.iter().find(|file| Foreign::of(file.name()) == Some(Foreign::Unsupported)) {
            self.leave_to_go(format!("has {}, and gantry runs only the compilers of C and C++", file.name()));
        }
        if !self.uses_cgo {
            return self.refuse_foreign_files();
        }
        if self.path != RUNTIME_CGO {
            self.c.sources.append(&mut self.assembly);
        } else if self.c.sources.is_empty() {
            self.leave_to_go("has no C files in this std".to_string());
        }
        let is_overlaid =
            |file: &&File| file.location().is_some_and(|location| location.as_os_str() != file.path().as_str());
        if let Some(file) = self.c.sources.iter().chain(&self.c.headers).find(is_overlaid) {
            self.leave_to_go(format!("has {} in an overlay, which the C compiler would not see", file.name()));
        }
    }

    fn refuse_foreign_files(&mut self) {
        let CFiles { sources, objects, .. } = std::mem::take(&mut self.c);
        if let Some(file) = objects.first() {
            self.leave_to_go(format!("has {}, and gantry links .syso objects only with cgo", file.name()));
        }
        for (language, name) in [(Foreign::C, "C"), (Foreign::Cxx, "C++")] {
            let files = sources.iter().map(|file| file.name()).filter(|file| Foreign::of(file) == Some(language));
            let files = files.collect::<Vec<_>>().join(" ");
            if !files.is_empty() && !self.go_files.is_empty() {
                self.fail(format!(
                    "package {}: {name} source files not allowed when not using cgo or SWIG: {files}",
                    self.path
                ));
            }
        }
    }
}

impl Context {
    pub(crate) fn has_cgo(&self, package: &Package) -> bool {
        self.cgo && (!package.standard || package.path == RUNTIME_CGO || package.path.contains("/testdata/"))
    }

    pub fn tags_with_cgo(&self) -> Tags {
        let mut tags = self.tags.clone();
        tags.extra.push("cgo".to_string());
        tags
    }
}

impl Loader {
    /// Adds the imports that translating a package will, and finds what only `go` can build.
    pub(crate) fn complete_cgo(&mut self, id: PackageId) {
        let package = &mut self.graph[id];
        if self.context.has_cgo(package) && package.imports.iter().any(|import| import.spelling == "plugin") {
            package.leave_to_go("imports \"plugin\", and gantry's programs load none".to_string());
        }
        let needs_c = package.uses_cgo || package.path == PUREGO_RUNTIME || !package.c.objects.is_empty();
        let target = self.context.target;
        if (needs_c || package.name == "main" && self.context.programs_have_c) && !target.machine().links_c {
            return package.leave_to_go(format!("needs C, which gantry does not link for {target}"));
        }
        if package.path == PUREGO_RUNTIME && self.context.target.movable {
            package
                .leave_to_go("loads the C library, and without cgo gantry does so only at a fixed address".to_string());
        }
        if package.uses_cgo && self.context.files.translator_files("cmd/cgo").is_empty() {
            package.leave_to_go("needs cgo, and this std lacks the sources of cmd/cgo".to_string());
        }
        if package.uses_cgo && package.path != RUNTIME_CGO || package.name == "main" && self.context.programs_have_c {
            self.follow(id, &[File::in_memory(sym!("cgo"), IMPLIED_IMPORTS)], Origin::Trusted);
        }
    }

    /// Loads cmd/cgo with a source patch.
    pub fn translator(&mut self, patch: File) -> PackageId {
        // This tag leaves out its telemetry.
        let tags = Tags { extra: vec!["compiler_bootstrap".to_string()], ..self.context.tags.clone() };
        let is_built = |file: &File| {
            tags.allows_file_name(file.name()) && file.header().is_ok_and(|header| header.is_active(&tags) == Ok(true))
        };
        let ids = pack::TRANSLATOR.map(|path| {
            let mut package = self.empty_package(Symbol::new(path), self.context.files.std.directory(path), None);
            package.go_files = self.context.files.translator_files(path).into_iter().filter(is_built).collect();
            let first = package.go_files.first().and_then(|file| file.header().ok());
            package.name = first.map(|header| Symbol::new(&header.package)).unwrap_or_default();
            package.patches.source.extend((package.name == "main").then_some(patch));
            let id = self.graph.add(package);
            self.by_path.insert(Symbol::new(path), id);
            self.complete(id);
            id
        });
        ids[ids.len() - 1]
    }
}
