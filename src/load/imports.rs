//! Follows imports: where each leads, whether it is allowed, and cycles.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gantry_base::{Diagnostic, Position, Symbol, sym};
use gantry_contract::instrumentation::RACE_LIBRARY_PACKAGE;
use gantry_modules::{Importer, Module, path, short_path};
use gantry_stdmod::{File, embedded};

use crate::sources::Absence;
use crate::{Import, Loader, Package, PackageId};

/// The kind of file that an import stands in, which decides what it may name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Source,
    SourcePatch,
    /// Alt patches and generated files may import anything.
    Trusted,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ImportError {
    /// The path is malformed, or no one module provides it.
    #[error("{0}")]
    Unresolved(String),
    /// No file of the directory is built. A wildcard passes it by.
    #[error("{0}")]
    NothingToBuild(String),
}

impl Loader {
    /// A package without files yet.
    pub(crate) fn empty_package(&self, path: Symbol, directory: PathBuf, module: Option<Arc<Module>>) -> Package {
        let language = module.as_ref().map_or(self.context.release.minor(), |module| module.go.minor);
        Package { path, directory, standard: module.is_none(), module, language, ..Package::default() }
    }

    fn is_standard(&self, import_path: &str) -> bool {
        let (files, trees) = (&self.context.files, &self.context.trees);
        let is_go = |name: &str| name.ends_with(".go");
        let is_in = |tree: &crate::Tree| tree.files(files, import_path, &is_go).is_ok_and(|files| !files.is_empty());
        path::looks_standard(import_path)
            && path::below(import_path, "cmd").is_none()
            && (files.has_file(&files.std.directory(import_path), &is_go)
                || !self.modules.may_provide(import_path) && [&trees.alt, &trees.source[0]].into_iter().any(is_in)
                || self.has_installed_tests(import_path))
    }

    fn locate(&mut self, import_path: Symbol) -> Result<Package, String> {
        if path::is_relative(&import_path) {
            return Err(format!(
                "{import_path:?} is relative, but relative import paths are not supported in module mode"
            ));
        }
        path::check_import_path(&import_path)?;
        if self.is_standard(&import_path) {
            let directory = self.context.files.std.directory(&import_path);
            self.modules.check_standard(&import_path, &directory)?;
            return Ok(self.empty_package(import_path, directory, None));
        }
        if path::looks_standard(&import_path) && !self.modules.may_provide(&import_path) {
            return Err(self.not_in_std(&import_path));
        }
        match self.modules.provider(&import_path)? {
            Some(found) => {
                if self.chain.is_empty() {
                    self.modules.check_required(&import_path, &found.module, Importer::Dependency)?;
                }
                Ok(self.empty_package(import_path, found.directory, Some(found.module)))
            }
            None if path::looks_standard(&import_path) => Err(self.not_in_std(&import_path)),
            None => {
                let importer = self.chain.last().and_then(|&(id, _)| self.graph[id].module.as_deref());
                Err(self.modules.explain_absence(&import_path, importer))
            }
        }
    }

    fn not_in_std(&self, import_path: &str) -> String {
        let std = &self.context.files.std;
        if std.is_embedded && embedded::IS_PARTIAL {
            return format!(
                "package {import_path} is not in the part of std that this gantry embeds (std-core); to supply all of \
                 it, set GANTRY_STD to a Go {} directory or to a std module",
                &std.go_version[2..]
            );
        }
        format!("package {import_path} is not in std ({})", std.directory(import_path).display())
    }

    /// Loads a package and all that it imports. The error says why there is no such package.
    pub fn import(&mut self, import_path: Symbol) -> Result<PackageId, String> {
        self.try_import(import_path).map_err(|error| error.to_string())
    }

    pub(crate) fn try_import(&mut self, import_path: Symbol) -> Result<PackageId, ImportError> {
        if let Some(&id) = self.by_path.get(&import_path) {
            return Ok(id);
        }
        let mut package = self
            .locate(import_path)
            .map_err(|cause| ImportError::Unresolved(self.case_collision(import_path).unwrap_or(cause)))?;
        match self.context.read_directory(&mut package) {
            Err(_) if package.standard && self.has_installed_tests(&import_path) => {}
            Err(absence @ Absence::Excluded) if self.chain.is_empty() => {
                let message = format!("package {import_path}: {}", absence.explain(&package));
                return Err(ImportError::NothingToBuild(message));
            }
            Err(absence) => return Err(ImportError::NothingToBuild(absence.explain(&package))),
            Ok(()) => {}
        }
        let id = self.graph.add(package);
        self.by_path.insert(import_path, id);
        self.complete(id);
        Ok(id)
    }

    /// Loads the embedded files and the imports of a package whose files are chosen.
    pub(crate) fn complete(&mut self, id: PackageId) {
        self.check_names(id);
        self.check_godebug(id);
        let package = &mut self.graph[id];
        let (files, patches) = (package.go_files.clone(), package.patches.clone());
        self.context.resolve_embeds(package, &[&files[..], &patches.source].concat(), false);
        let origin = if package.is_runtime_internal { Origin::Trusted } else { Origin::Source };
        self.follow(id, &files, origin);
        self.follow(id, &patches.source, Origin::SourcePatch);
        self.follow(id, &patches.alt, Origin::Trusted);
        self.complete_cgo(id);
        if self.graph[id].path == RACE_LIBRARY_PACKAGE && self.graph[id].objects.is_empty() && self.context.tags.races {
            self.graph[id].leave_to_go("has no race library in this std".to_string());
        }
        if self.graph[id].name == "main" {
            match self.import(sym!("runtime")) {
                Ok(runtime) => self.graph[id].runtime = Some(runtime),
                Err(cause) => self.graph[id].fail(cause),
            }
        }
    }

    /// Adds the imports of `files` to a package.
    pub(crate) fn follow(&mut self, id: PackageId, files: &[File], origin: Origin) {
        let mut refused = Vec::new();
        let uses_cgo = self.graph[id].uses_cgo;
        self.modules.announce(files);
        for (file, header) in files.iter().filter_map(|file| Some((file, file.header().ok()?))) {
            self.chain.push((id, file.name()));
            for import in
                header.imports.iter().filter(|import| import.text != "unsafe" && !(uses_cgo && import.text == "C"))
            {
                let known = self.graph[id].imports.binary_search_by(|known| known.spelling.as_str().cmp(&import.text));
                let (Err(place), false) = (known, refused.contains(&&import.text)) else { continue };
                let position = Position { file: file.path(), line: import.line, column: import.column };
                match self.follow_one(id, Symbol::new(&import.text), position, origin) {
                    Ok(import) => self.graph[id].imports.insert(place, import),
                    Err(error) => {
                        self.graph[id].errors.push(error);
                        refused.push(&import.text);
                    }
                }
            }
            self.chain.pop();
        }
    }

    fn follow_one(
        &mut self,
        from: PackageId,
        spelling: Symbol,
        at: Position,
        origin: Origin,
    ) -> Result<Import, Diagnostic> {
        let here = |message: String| Diagnostic::new(at, message);
        let is_vendored =
            self.graph[from].standard && !path::looks_standard(&spelling) && !path::is_relative(&spelling);
        let import_path = if is_vendored { Symbol::new(&format!("vendor/{spelling}")) } else { spelling };
        if origin == Origin::SourcePatch && self.graph[from].standard && !self.is_standard(&import_path) {
            return Err(here(format!("a patch of std may import only std, not {spelling}")));
        }
        if !self.graph[from].standard && spelling.starts_with("cmd/vendor/") {
            return Err(here(format!("use of vendored package {spelling} not allowed")));
        }
        let id = self.import(import_path).map_err(|cause| {
            self.graph[from].unresolved.push((at, import_path));
            here(cause)
        })?;
        if self.chain.iter().any(|&(loading, _)| loading == id) {
            let link = |(&(_, file), to): (&(PackageId, &str), PackageId)| {
                format!("\n\timports {} from {file}", self.graph[to].path)
            };
            let targets = self.chain[1..].iter().map(|&(id, _)| id).chain([id]);
            let links: String = self.chain.iter().zip(targets).map(link).collect();
            let first = self.graph[self.chain[0].0].path;
            return Err(Diagnostic::new(
                Position::default(),
                format!("package {first}{links}: import cycle not allowed"),
            ));
        }
        let (importer, imported) = (&self.graph[from], &self.graph[id]);
        if origin == Origin::Trusted {
            return Ok(Import { spelling, package: id });
        } else if imported.is_runtime_internal {
            return Err(here(format!("{spelling} is internal to gantry's runtime: only alt patches may import it")));
        } else if imported.go_files.is_empty() && imported.errors.is_empty() && imported.directory != importer.directory
        {
            return Err(here(format!("no non-test Go files in {}", imported.directory.display())));
        } else if imported.name == "main" && imported.directory != importer.directory {
            return Err(here(format!("import {spelling:?} is a program, not an importable package")));
        } else if !self.may_import(importer, imported) {
            let chain: Vec<&str> = self.chain.iter().map(|&(id, _)| self.graph[id].path.as_str()).collect();
            let file = short_path(Path::new(at.file.as_str()), &self.context.working_directory).into();
            let (chain, at) = (chain.join("\n\timports "), Position { file, ..at });
            let message = format!("package {chain}\n\t{at}: use of internal package {import_path} not allowed");
            return Err(Diagnostic::new(Position::default(), message));
        } else if let Some(rest) = spelling.strip_prefix("vendor/") {
            let message = match importer.standard {
                true => format!("{spelling} must be imported as {rest}"),
                false => format!("use of vendored package {spelling} not allowed"),
            };
            return Err(here(message));
        }
        let is_main = |id: PackageId| self.graph[id].module.as_ref().is_some_and(|module| module.is_main);
        if let Some(module) = &imported.module
            && (is_main(from) || is_main(self.chain[0].0))
        {
            let importer = if is_main(from) { Importer::MainModule } else { Importer::Dependency };
            self.modules.check_required(&import_path, module, importer).map_err(here)?;
        }
        Ok(Import { spelling, package: id })
    }

    /// The rule of `internal` directories.
    fn may_import(&self, importer: &Package, imported: &Package) -> bool {
        let is_internal = |prefix: &&str| prefix.rsplit('/').next() == Some("internal");
        let Some(internal) = path::prefixes(&imported.path).find(is_internal) else { return true };
        let parent = internal.rsplit_once('/').map_or("", |(parent, _)| parent);
        if imported.standard {
            let is_below = |root: &Path| importer.directory.starts_with(root.join("src").join(parent));
            let roots = [Some(&self.context.files.std.root), self.test_goroot.as_ref()];
            return importer.standard && (parent.is_empty() || path::below(&importer.path, parent).is_some())
                || roots.into_iter().flatten().any(|root| is_below(root));
        }
        let own_path = match importer.for_test.unwrap_or(importer.path).as_str() {
            "command-line-arguments" => self.modules.import_path_of(&importer.directory).unwrap_or_default(),
            own_path => own_path.to_string(),
        };
        parent.is_empty() || path::below(&own_path, parent).is_some()
    }
}
