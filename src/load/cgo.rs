//! Finds the packages outside std that `go` would build differently because it has cgo.
//!
//! Within std it does not matter: `net` and `os/user` have pure Go in place of their C.

use gantry_stdmod::File;

use crate::{Context, Package};

/// What `go` gives to the compilers of C, C++, Objective-C and Fortran, or to SWIG.
const FOREIGN_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "m", "f", "F", "for", "f90", "swig", "swigcxx"];
/// These work only with cgo.
const CGO_IMPORTS: &[&str] = &["C", "runtime/cgo", "plugin"];

pub(crate) fn is_foreign(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| FOREIGN_EXTENSIONS.contains(&extension))
}

impl Context {
    pub(crate) fn minds_cgo(&self, package: &Package) -> bool {
        self.go_has_cgo && !package.standard
    }

    /// `is_active` says whether the file's constraint holds without cgo.
    pub(crate) fn note_cgo_constraint(&self, file: File, is_active: bool, package: &mut Package) {
        let Ok(header) = file.header() else { return };
        if !self.minds_cgo(package) {
            return;
        }
        if header.constraints.iter().any(|constraint| constraint.contains("cgo")) {
            let mut with_cgo = self.tags.clone();
            with_cgo.extra.push("cgo".to_string());
            if header.is_active(&with_cgo) == Ok(!is_active) {
                package.leave_to_go(format!("depends on cgo: {} has that build tag", file.name()));
            }
        }
        if is_active {
            self.note_cgo_use(file, package);
        }
    }

    /// Looks at a file that is part of the package.
    pub(crate) fn note_cgo_use(&self, file: File, package: &mut Package) {
        let Ok(header) = file.header() else { return };
        if !self.minds_cgo(package) {
            return;
        }
        if is_foreign(file.name()) {
            package.leave_to_go(format!("needs cgo for {}", file.name()));
        } else if let Some(path) = CGO_IMPORTS.iter().find(|path| header.imports_package(path)) {
            package.leave_to_go(format!("needs cgo: {} imports {path:?}", file.name()));
        }
    }
}
