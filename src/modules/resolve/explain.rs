//! Says why an import path or a directory does not belong to one module of the build, and what to do about it.

use std::path::Path;

use super::Modules;
use crate::{Mode, Module, ModuleVersion, path, short_path};

impl Modules {
    /// Says why no module provides a package that `importer`, if it is a module's, imports.
    pub fn explain_absence(&self, import_path: &str, importer: Option<&Module>) -> String {
        let cannot_find = |why: &str| format!("cannot find module providing package {import_path}: {why}");
        let not_required = format!("no required module provides package {import_path}");
        if self.vendor.is_some() {
            return cannot_find("import lookup disabled by -mod=vendor");
        } else if self.mains.is_empty() {
            return format!("{not_required}: {}", self.workspace.explain_no_mains());
        } else if let Some(replaced) = self.replaced_provider(import_path) {
            let advice = format!("to add it:\n\tgo get {replaced}");
            return format!(
                "module {} provides package {import_path} and is replaced but not required; {advice}",
                replaced.path
            );
        } else if self.mode == Some(Mode::Readonly) {
            return cannot_find("import lookup disabled by -mod=readonly");
        }
        let elsewhere =
            importer.filter(|module| module.is_main && !self.working_directory.starts_with(&module.directory));
        let change_directory =
            elsewhere.map(|module| format!("\n\tcd {}", module.directory.display())).unwrap_or_default();
        format!("{not_required}; to add it:{change_directory}\n\tgo get {import_path}")
    }

    /// A module that is replaced by a directory that has the package.
    fn replaced_provider(&self, import_path: &str) -> Option<&ModuleVersion> {
        let directory_in = |old: &ModuleVersion| {
            let rest = path::below(import_path, &old.path)?;
            Some(self.workspace.replacements.of(old).ok()??.directory.as_ref()?.join(rest))
        };
        let mut unselected =
            self.workspace.replacements.replaced().filter(|old| !self.selection.contains_key(&old.path));
        unselected.find(|old| directory_in(old).is_some_and(|directory| self.has_go_files(&directory)))
    }

    /// `places` holds the name of each module that has the package, and the package's directory there.
    pub(super) fn explain_ambiguity(&self, import_path: &str, places: Vec<(String, &Path)>) -> String {
        let kind = if self.vendor.is_some() { "directories" } else { "modules" };
        let line = |(module, directory): (String, &Path)| match self.vendor {
            Some(_) => format!("\n\t{}", directory.display()),
            None => format!("\n\t{module} ({})", directory.display()),
        };
        let lines: String = places.into_iter().map(line).collect();
        format!("ambiguous import: found package {import_path} in multiple {kind}:{lines}")
    }

    /// Says why a directory has no import path.
    pub fn explain_outside(&self, directory: &Path) -> String {
        let subject = match short_path(directory, &self.working_directory).as_str() {
            "." => "current directory".to_string(),
            shown => format!("directory {shown}"),
        };
        match directory.ancestors().find(|above| self.files.file(&above.join("go.mod")).is_some()) {
            Some(root) if self.workspace.work.is_some() => format!(
                "{subject} is contained in a module that is not one of the workspace modules listed in go.work. \
                 You can add the module to the workspace using:\n\tgo work use {}",
                short_path(root, &self.working_directory)
            ),
            _ => format!("{subject} outside {}", self.workspace.describe_scope()),
        }
    }
}
