//! What `go` refuses although each import can be found.

use std::path::Path;

use gantry_base::{Map, Set};

use super::{Modules, Origin};
use crate::{Error, Module, ModuleVersion};

/// How a package of a main module comes to need another.
#[derive(Clone, Copy, PartialEq)]
pub enum Importer {
    MainModule,
    /// It goes through other packages, or the command line names the package.
    Dependency,
}

impl Modules {
    /// Checks that neither a main module nor `vendor` has a package with the path of this one of std.
    pub fn check_standard(&self, import_path: &str, directory: &Path) -> Result<(), String> {
        let in_main = self.mains.iter().find_map(|main| self.package_in(main, import_path));
        let Some(own) = in_main.or_else(|| self.vendored(import_path)) else { return Ok(()) };
        let mut places = vec![(own.module.path.clone(), own.directory.as_path()), (String::new(), directory)];
        if self.vendor.is_some() {
            places.reverse();
        }
        Err(self.explain_ambiguity(import_path, places))
    }

    /// Checks that the main modules require `module` as directly as the import of `import_path` calls for.
    pub fn check_required(&mut self, import_path: &str, module: &Module, importer: Importer) -> Result<(), String> {
        let is_direct = importer == Importer::MainModule;
        // Only the graph, or a vendor tree from before go 1.17, can offer a module that `go.mod` does not name.
        let may_be_unlisted = self.graph.is_some() || self.vendor.is_some() && !self.workspace.lists_all_needs();
        if module.is_main || module.path.is_empty() || !may_be_unlisted {
            return Ok(());
        }
        let is_listed = || self.workspace.requirements().any(|required| required.path == module.path);
        let is_pruned_out =
            |graph: &Set<ModuleVersion>| !graph.contains(&ModuleVersion::new(&module.path, &module.version));
        match self.origin {
            Origin::Module if (is_direct || self.workspace.lists_all_needs()) && !is_listed() => {
                self.guard(|_| Err(Error::untidy().into()))
            }
            Origin::Workspace if is_direct && self.graph.as_ref().is_some_and(is_pruned_out) => Err(format!(
                "package imports {import_path} from implicitly required module; to add missing requirements, run:\n\
                 \tgo get {}@{}",
                module.path, module.version
            )),
            _ => Ok(()),
        }
    }

    /// Checks that no published module serves under two paths, and no directory either.
    pub(super) fn check_sources_differ(&self) -> Result<(), Error> {
        let replacements = &self.workspace.replacements;
        let mut paths = Map::default();
        for old in replacements.replaced() {
            let Some(version) = self.selection.get(&old.path) else { continue };
            let Some(replacement) = replacements.of(&ModuleVersion::new(&old.path, version))? else { continue };
            let new = &replacement.module;
            let is_selected_itself = self.selection.get(&new.path) == Some(&new.version);
            let serves_itself = is_selected_itself && replacements.of(new)?.is_none();
            let other = paths.insert(new.clone(), old.path.clone()).or(serves_itself.then(|| new.path.clone()));
            if let Some(other) = other.filter(|other| *other != old.path) {
                let (first, second) = ((&other).min(&old.path), (&other).max(&old.path));
                let source = format!("{}@{}", new.path, new.version);
                return Err(format!("{source} used for two different module paths ({first} and {second})").into());
            }
        }
        Ok(())
    }
}
