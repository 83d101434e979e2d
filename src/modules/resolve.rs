//! Finds the module that provides an import path, reading as little of the module graph as it can.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gantry_base::Map;
use gantry_stdmod::FileSystem;

use crate::modfile::{Kind, ModFile};
use crate::selection::{self, Selection};
use crate::store::{Store, Trust};
use crate::sums::{Part, Sums};
use crate::vendor::Vendor;
use crate::version::{self, GoVersion};
use crate::workspace::{self, MainModule};
use crate::{GoEnv, Mode, Module, ModuleVersion, Options, Workspace, path};

pub const NEEDS_TIDY: &str = "updates to go.mod needed; to update it:\n\tgo mod tidy";

/// A package's directory and module.
pub struct Provided {
    pub module: Arc<Module>,
    pub directory: PathBuf,
}

/// The modules of one build.
pub struct Modules {
    pub workspace: Workspace,
    /// In the order of `workspace.mains`.
    pub mains: Vec<Arc<Module>>,
    pub store: Store,
    files: Arc<FileSystem>,
    vendor: Option<Vendor>,
    sums: Option<Sums>,
    /// Whether `go.sum` may lack a hash, as in a workspace or in a module that was itself downloaded.
    sums_are_optional: bool,
    /// The main modules' requirements until `is_selected`, and then the whole build list.
    selection: Selection,
    is_selected: bool,
    go_mods: Map<ModuleVersion, Arc<ModFile>>,
    fetched: Map<String, Arc<Module>>,
}

impl Modules {
    /// The modules of a command that runs in `start`.
    pub fn find(files: &Arc<FileSystem>, env: &GoEnv, start: &Path, options: &Options) -> Result<Modules, String> {
        let workspace = Workspace::find(files, env, start, options)?;
        if workspace.work.is_some() && options.mode == Some(Mode::Mod) {
            return Err("-mod may only be set to readonly or vendor when in workspace mode, but it is set to \"mod\"\n\
                \tRemove the -mod flag to use the default readonly value, \n\tor set GOWORK=off to disable workspace mode."
                .to_string());
        }
        let mut vendor = None;
        if let Some(directory) = workspace.root().map(|root| root.join("vendor")) {
            let is_recent = workspace.governing_file().and_then(|file| file.go).is_some_and(|go| go.minor >= 14);
            if options.mode == Some(Mode::Vendor) || options.mode.is_none() && is_recent && directory.is_dir() {
                let suits =
                    |vendor: &Vendor| options.mode.is_some() || vendor.is_for_workspace == workspace.work.is_some();
                vendor = Some(Vendor::read(files, &directory)?).filter(suits);
            }
        }
        vendor.iter().try_for_each(|vendor| vendor.check(&workspace))?;
        Ok(Modules { vendor, ..Modules::new(files, Store::new(env, options.writable_cache), workspace) })
    }

    /// The modules of `package@query`: the module that holds the package is the main one.
    pub fn download(
        files: &Arc<FileSystem>,
        env: &GoEnv,
        package: &str,
        query: &str,
        options: &Options,
    ) -> Result<Modules, String> {
        let store = Store::new(env, options.writable_cache);
        let literal = package.split("...").next().unwrap_or(package).trim_end_matches('/');
        for candidate in path::prefixes(literal) {
            let Some(version) = store.query(candidate, query)? else { continue };
            let module = ModuleVersion::new(candidate, &version);
            let (sum, directory) = (store.unpack(&module, Trust::Database)?, store.directory(&module));
            if !directory.join(path::below(literal, candidate).unwrap_or_default()).is_dir() {
                continue;
            }
            let file = ModFile::parse("go.mod", &store.go_mod(&module, Trust::Database)?, Kind::Main)?;
            workspace::check_go_version(&module.to_string(), file.go, files)?;
            if file.module != module.path {
                return Err(format!("{module}: module declares its path as: {}", file.module));
            }
            if !file.replaces.is_empty() || !file.excludes.is_empty() {
                return Err(format!(
                    "{package}@{query} (in {module}):\n\tits go.mod has replace or exclude directives, which apply only to a main module"
                ));
            }
            let main = MainModule { file_path: directory.join("go.mod"), directory, file };
            let mut modules = Modules::new(files, store, Workspace { work: None, mains: vec![main] });
            modules.sums_are_optional = true;
            modules.mains[0] = Arc::new(Module { version, sum, ..(*modules.mains[0]).clone() });
            return Ok(modules);
        }
        Err(format!("{package}@{query}: cannot find module providing package {package}"))
    }

    fn new(files: &Arc<FileSystem>, store: Store, workspace: Workspace) -> Modules {
        let describe = |main: &MainModule| {
            let (path, directory, go) = (main.file.module.clone(), main.directory.clone(), main.file.go_version());
            Arc::new(Module {
                path,
                version: String::new(),
                replacement: None,
                sum: String::new(),
                directory,
                go,
                is_main: true,
            })
        };
        let mut selection = Selection::new();
        for required in workspace.requirements().filter(|required| !workspace.is_main(&required.path)) {
            selection::raise(&mut selection, required);
        }
        Modules {
            mains: workspace.mains.iter().map(describe).collect(),
            sums_are_optional: workspace.work.is_some(),
            workspace,
            store,
            files: files.clone(),
            vendor: None,
            sums: None,
            selection,
            is_selected: false,
            go_mods: Map::default(),
            fetched: Map::default(),
        }
    }

    pub fn vendor_directory(&self) -> Option<&Path> {
        self.vendor.as_ref().map(|vendor| vendor.directory.as_path())
    }

    /// The import paths of the vendored packages, in no order.
    pub fn vendored_packages(&self) -> impl Iterator<Item = &str> {
        self.vendor.iter().flat_map(Vendor::packages)
    }

    /// Whether a main module, or one that it requires, could hold the package.
    pub fn may_provide(&self, import_path: &str) -> bool {
        path::prefixes(import_path).any(|prefix| self.workspace.is_main(prefix) || self.selection.contains_key(prefix))
    }

    /// Whether the main module's `go.mod` should name `module` and does not.
    pub fn is_unlisted(&self, module: &Module) -> bool {
        let is_listed = || self.workspace.requirements().any(|required| required.path == module.path);
        !module.is_main && !self.sums_are_optional && self.vendor.is_none() && !is_listed()
    }

    pub fn provider(&mut self, import_path: &str) -> Result<Option<Provided>, String> {
        let in_mains: Vec<Provided> = self.mains.iter().filter_map(|main| self.package_in(main, import_path)).collect();
        if self.vendor.is_some() {
            return only(import_path, in_mains.into_iter().chain(self.vendored(import_path)?).collect());
        }
        // Only a lone main module that lists all its needs can answer without the graph.
        let lists_all = self.workspace.work.is_none() && self.workspace.mains.iter().all(|main| main.file.is_pruned());
        if !lists_all && in_mains.is_empty() {
            self.select()?;
        }
        let mut found = in_mains;
        for prefix in path::prefixes(import_path).filter(|_| lists_all || found.is_empty()).collect::<Vec<_>>() {
            if let Some(module) = self.fetch(prefix, import_path)? {
                found.extend(self.package_in(&module, import_path));
            }
        }
        if found.is_empty() && !self.is_selected {
            self.select()?;
            return self.provider(import_path);
        }
        only(import_path, found)
    }

    /// The dependencies whose paths `wanted` accepts, unpacked.
    pub fn dependencies(&mut self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Arc<Module>>, String> {
        if self.vendor.is_some() || !self.selection.keys().any(|path| wanted(path)) && self.workspace.work.is_none() {
            return Ok(Vec::new());
        }
        if self.workspace.work.is_some() || self.workspace.mains.iter().any(|main| !main.file.is_pruned()) {
            self.select()?;
        }
        let paths: Vec<String> = self.selection.keys().filter(|path| wanted(path)).cloned().collect();
        paths.iter().filter_map(|path| self.fetch(path, path).transpose()).collect()
    }

    /// The import path of a directory in a main module, in `vendor`, or in a dependency.
    pub fn import_path_of(&self, directory: &Path) -> Option<String> {
        if let Some(rest) = self.vendor_directory().and_then(|vendor| directory.strip_prefix(vendor).ok()) {
            return Some(rest.to_string_lossy().into_owned());
        }
        let mains = self.mains.iter().map(|main| (main.path.as_str(), main.directory.clone()));
        let dependencies = self.selection.iter().map(|(path, version)| {
            let module = ModuleVersion::new(path, version);
            let replacement = self.workspace.replacement(&module).ok().flatten();
            let (actual, local) = replacement.unwrap_or((&module, None));
            (path.as_str(), local.unwrap_or_else(|| self.store.directory(actual)))
        });
        mains.chain(dependencies).find_map(|(path, root)| {
            let rest = directory.strip_prefix(&root).ok().filter(|_| !self.has_module_between(&root, directory))?;
            Some(format!("{path}/{}", rest.display()).trim_end_matches('/').to_string())
        })
    }

    fn has_module_between(&self, root: &Path, directory: &Path) -> bool {
        directory
            .ancestors()
            .take_while(|above| *above != root)
            .any(|above| self.files.file(&above.join("go.mod")).is_some())
    }

    fn has_go_files(&self, directory: &Path) -> bool {
        self.files.has_file(directory, &|name| name.ends_with(".go"))
    }

    fn package_in(&self, module: &Arc<Module>, import_path: &str) -> Option<Provided> {
        let directory = gantry_stdmod::absolute(&module.directory, path::below(import_path, &module.path)?);
        let is_nested = || module.sum.is_empty() && self.has_module_between(&module.directory, &directory);
        (self.has_go_files(&directory) && !is_nested()).then(|| Provided { module: module.clone(), directory })
    }

    fn vendored(&self, import_path: &str) -> Result<Option<Provided>, String> {
        let Some(vendor) = &self.vendor else { return Ok(None) };
        let directory = vendor.directory.join(import_path);
        let Some(vendored) = vendor.provider(import_path).filter(|_| self.has_go_files(&directory)) else {
            return Ok(None);
        };
        workspace::check_go_version(&format!("module {}", vendored.module), vendored.go, &self.files)?;
        let module = Module {
            path: vendored.module.path.clone(),
            version: vendored.module.version.clone(),
            replacement: vendored.replacement.clone(),
            sum: String::new(),
            directory: vendor.directory.join(&vendored.module.path),
            go: vendored.go.unwrap_or(GoVersion::UNSTATED),
            is_main: false,
        };
        Ok(Some(Provided { module: Arc::new(module), directory }))
    }

    fn select(&mut self) -> Result<(), String> {
        if self.is_selected {
            return Ok(());
        }
        self.read_sums()?;
        let mut go_mods = std::mem::take(&mut self.go_mods);
        let selection = selection::select(&self.workspace, &mut |module| self.go_mod(module, &mut go_mods))?;
        let is_outdated = |required: &ModuleVersion| {
            !self.workspace.is_main(&required.path) && selection.get(&required.path) != Some(&required.version)
        };
        if !self.sums_are_optional && self.workspace.requirements().any(is_outdated) {
            return Err(NEEDS_TIDY.to_string());
        }
        (self.selection, self.is_selected, self.go_mods) = (selection, true, go_mods);
        Ok(())
    }

    fn read_sums(&mut self) -> Result<(), String> {
        if self.sums.is_none() {
            let mut sums = Sums::default();
            let of_work = self.workspace.work.iter().map(|(path, _)| path.with_added_extension("sum"));
            let of_mains = self.workspace.mains.iter().map(|main| main.file_path.with_extension("sum"));
            of_mains.chain(of_work).try_for_each(|path| sums.add_file(&path))?;
            self.sums = Some(sums);
        }
        Ok(())
    }

    fn trust(&self, module: &ModuleVersion, part: Part) -> Option<Trust<'_>> {
        let recorded = self.sums.as_ref().and_then(|sums| sums.get(module, part));
        recorded.map(Trust::Hash).or(self.sums_are_optional.then_some(Trust::Database))
    }

    fn go_mod(
        &self,
        module: &ModuleVersion,
        known: &mut Map<ModuleVersion, Arc<ModFile>>,
    ) -> Result<Arc<ModFile>, String> {
        if let Some(file) = known.get(module) {
            return Ok(file.clone());
        }
        let file = match self.workspace.replacement(module)?.unwrap_or((module, None)) {
            (written, Some(directory)) => {
                workspace::read(&self.files, &directory.join("go.mod"), Kind::Dependency, &directory)
                    .map_err(|cause| format!("{module} (replaced by {written}): reading {written}/go.mod: {cause}"))?
            }
            (actual, None) => {
                let trust = self.trust(actual, Part::GoMod).ok_or_else(|| {
                    format!(
                        "{actual}: missing go.sum entry for go.mod file; to add it:\n\tgo mod download {}",
                        module.path
                    )
                })?;
                let file = ModFile::parse("go.mod", &self.store.go_mod(actual, trust)?, Kind::Dependency)
                    .map_err(|cause| format!("{actual}: {cause}"))?;
                if file.module != module.path && file.module != actual.path {
                    let (declared, required) = (&file.module, &module.path);
                    return Err(format!(
                        "{actual}: parsing go.mod:\n\tmodule declares its path as: {declared}\n\t        but was required as: {required}"
                    ));
                }
                file
            }
        };
        Ok(known.entry(module.clone()).or_insert(Arc::new(file)).clone())
    }

    /// Unpacks the selected version of the module `path`, if there is one, because `import_path` may be in it.
    fn fetch(&mut self, path: &str, import_path: &str) -> Result<Option<Arc<Module>>, String> {
        let Some(version) = self.selection.get(path) else { return Ok(None) };
        if let Some(module) = self.fetched.get(path).filter(|module| module.version == *version) {
            return Ok(Some(module.clone()));
        }
        let module = ModuleVersion::new(path, version);
        self.read_sums()?;
        let replacement = self.workspace.replacement(&module)?;
        let (directory, sum) = match replacement.clone().unwrap_or((&module, None)) {
            (_, Some(directory)) => (directory, String::new()),
            (actual, None) => {
                let trust = self.trust(actual, Part::Zip).ok_or_else(|| {
                    format!("missing go.sum entry for module providing package {import_path}; to add:\n\tgo mod download {path}")
                })?;
                (self.store.directory(actual), self.store.unpack(actual, trust)?)
            }
        };
        let replacement = replacement.map(|(written, _)| written.clone());
        let mut go_mods = std::mem::take(&mut self.go_mods);
        let file = self.go_mod(&module, &mut go_mods);
        self.go_mods = go_mods;
        let file = file?;
        workspace::check_go_version(&format!("module {module}"), file.go, &self.files)?;
        let is_ahead = |required: &ModuleVersion| {
            let selected = self.selection.get(&required.path).filter(|_| !self.workspace.is_excluded(required));
            selected.is_some_and(|selected| version::compare(&required.version, selected).is_gt())
        };
        if !self.is_selected && (self.workspace.is_excluded(&module) || file.requires.iter().any(is_ahead)) {
            self.select()?;
            return self.fetch(path, import_path);
        }
        let ModuleVersion { path, version } = module;
        let module =
            Arc::new(Module { path, version, replacement, sum, directory, go: file.go_version(), is_main: false });
        self.fetched.insert(module.path.clone(), module.clone());
        Ok(Some(module))
    }
}

fn only(import_path: &str, mut found: Vec<Provided>) -> Result<Option<Provided>, String> {
    if found.len() < 2 {
        return Ok(found.pop());
    }
    let place = |found: &Provided| {
        format!("\n\t{} {} ({})", found.module.path, found.module.version, found.directory.display())
    };
    let places: String = found.iter().map(place).collect();
    Err(format!("ambiguous import: found package {import_path} in multiple modules:{places}"))
}
