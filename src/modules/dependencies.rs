//! The `go.mod` and the files of a required module version, wherever its replacement puts them.

use std::sync::Arc;

use gantry_base::Map;
use gantry_stdmod::FileSystem;

use crate::error::Fault;
use crate::modfile::{Kind, ModFile};
use crate::replacements::{ReplaceError, Replacement};
use crate::sums::Part;
use crate::supply::{Item, Supply};
use crate::{GoVersion, Module, ModuleVersion, Workspace, toolchain};

pub(crate) struct Dependencies {
    pub supply: Supply,
    /// Whether a hash may be missing from `go.sum`, as in a workspace or for a module that was itself downloaded.
    pub may_add_sums: bool,
    files: Arc<FileSystem>,
    go_mods: Map<ModuleVersion, Arc<ModFile>>,
}

/// Why a module is read.
pub(crate) struct Need<'a> {
    pub workspace: &'a Workspace,
    pub import_path: &'a str,
    /// The modules of which the same will be needed. It is asked only before a download.
    pub others: &'a dyn Fn() -> Vec<ModuleVersion>,
}

impl Need<'_> {
    fn source(&self, module: &ModuleVersion) -> Result<Replacement, ReplaceError> {
        let itself = || Replacement { module: module.clone(), directory: None };
        Ok(self.workspace.replacements.of(module)?.cloned().unwrap_or_else(itself))
    }
}

impl Dependencies {
    pub fn new(files: &Arc<FileSystem>, supply: Supply, may_add_sums: bool) -> Dependencies {
        Dependencies { supply, may_add_sums, files: files.clone(), go_mods: Map::default() }
    }

    /// Whether `go.sum` allows a download.
    fn may_fetch(&mut self, module: &ModuleVersion, part: Part) -> Result<bool, Fault> {
        Ok(self.may_add_sums || self.supply.sums()?.has(module, part))
    }

    fn upcoming(&mut self, need: &Need, parts: &[Part]) -> Result<Vec<Item>, Fault> {
        let mut items = Vec::new();
        for module in (need.others)() {
            let Replacement { module: actual, directory: None } = need.source(&module)? else { continue };
            for &part in parts {
                if self.may_fetch(&actual, part)? {
                    items.push((actual.clone(), part));
                }
            }
        }
        Ok(items)
    }

    pub fn go_mod(&mut self, module: &ModuleVersion, need: &Need) -> Result<Arc<ModFile>, Fault> {
        if let Some(file) = self.go_mods.get(module) {
            return Ok(file.clone());
        }
        let file = match need.source(module)? {
            Replacement { module: written, directory: Some(directory) } => {
                ModFile::read(&self.files, &directory.join("go.mod"), Kind::Dependency, &directory)
                    .map_err(|cause| format!("{module} (replaced by {written}): reading {written}/go.mod: {cause}"))?
            }
            Replacement { module: actual, directory: None } => self.published_go_mod(module, &actual, need)?,
        };
        toolchain::check_go_line(&format_args!("module {module}"), file.go, &self.files.std)?;
        Ok(self.go_mods.entry(module.clone()).or_insert(Arc::new(file)).clone())
    }

    fn published_go_mod(
        &mut self,
        module: &ModuleVersion,
        actual: &ModuleVersion,
        need: &Need,
    ) -> Result<ModFile, Fault> {
        if !self.may_fetch(actual, Part::GoMod)? {
            let advice = format!("to add it:\n\tgo mod download {}", module.path);
            return Err(format!("{actual}: missing go.sum entry for go.mod file; {advice}").into());
        }
        let text = match self.supply.cached_go_mod(actual)? {
            Some(text) => text,
            None => {
                let upcoming = self.upcoming(need, &[Part::GoMod])?;
                self.supply.fetch_go_mod(actual, need.import_path, upcoming)?
            }
        };
        let file = ModFile::parse("go.mod", &text, Kind::Dependency).map_err(|cause| format!("{actual}: {cause}"))?;
        let problem = match &file.module {
            declared if *declared == module.path || *declared == actual.path => return Ok(file),
            declared if declared.is_empty() => " missing module line".to_string(),
            declared => {
                format!("\n\tmodule declares its path as: {declared}\n\t        but was required as: {}", module.path)
            }
        };
        Err(format!("{actual}: parsing go.mod:{problem}").into())
    }

    /// The `go.mod` of a module that provides a package. Where hashes are added as they are needed, that of a `go.mod`
    /// outside the graph may never be, so it is read from among the verified files.
    pub fn go_mod_of_provider(&mut self, module: &Module, need: &Need) -> Result<Arc<ModFile>, Fault> {
        let required = ModuleVersion::new(&module.path, &module.version);
        if !self.may_add_sums || module.sum.is_empty() || self.go_mods.contains_key(&required) {
            return self.go_mod(&required, need);
        }
        let file = ModFile::in_cache(&self.files, &module.directory)?;
        toolchain::check_go_line(&format_args!("module {required}"), file.go, &self.files.std)?;
        Ok(Arc::new(file))
    }

    /// Makes sure that the files are on disk. The result's `go` is yet to be read.
    pub fn unpack(&mut self, module: &ModuleVersion, need: &Need) -> Result<Module, Fault> {
        let Replacement { module: actual, directory } = need.source(module)?;
        let (directory, sum) = match directory {
            Some(directory) if directory.is_dir() || self.files.file(&directory.join("go.mod")).is_some() => {
                (directory, String::new())
            }
            Some(_) => return Err(format!("{module}: replacement directory {actual} does not exist").into()),
            None => (self.supply.store.directory(&actual), self.published_files(module, &actual, need)?),
        };
        let replacement = need.workspace.replacements.of(module)?.map(|new| new.module.clone());
        let ModuleVersion { path, version } = module.clone();
        Ok(Module { path, version, replacement, sum, directory, go: GoVersion::UNSTATED, is_main: false })
    }

    fn published_files(
        &mut self,
        module: &ModuleVersion,
        actual: &ModuleVersion,
        need: &Need,
    ) -> Result<String, Fault> {
        if !self.may_fetch(actual, Part::Zip)? {
            let (package, advice) = (need.import_path, format!("to add:\n\tgo mod download {}", module.path));
            return Err(format!("missing go.sum entry for module providing package {package}; {advice}").into());
        }
        if let Some(hash) = self.supply.cached_files(actual)? {
            return Ok(hash);
        }
        let upcoming = self.upcoming(need, &[Part::Zip, Part::GoMod])?;
        self.supply.fetch_files(actual, need.import_path, upcoming)
    }
}
