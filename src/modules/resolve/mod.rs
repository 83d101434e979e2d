//! Finds the module that provides an import path, reading as little of the module graph as it can.

mod checks;
mod explain;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gantry_base::{Map, Set};
use gantry_stdmod::{File, FileSystem};

pub use self::checks::Importer;
use crate::dependencies::{Dependencies, Need};
use crate::error::Fault;
use crate::modfile::ModFile;
use crate::selection::{self, Selection};
use crate::supply::Supply;
use crate::vendor::Vendor;
use crate::workspace::MainModule;
use crate::{Error, GoEnv, Mode, Module, ModuleVersion, Options, Workspace, path, toolchain, version};

/// A package's directory and module.
pub struct Provided {
    pub module: Arc<Module>,
    pub directory: PathBuf,
}

/// Where the main modules come from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// One `go.mod`, which must be up to date.
    Module,
    Workspace,
    /// `package@version`.
    Download,
}

/// The modules of one build.
pub struct Modules {
    pub workspace: Workspace,
    /// In the order of `workspace.mains`.
    pub mains: Vec<Arc<Module>>,
    origin: Origin,
    mode: Option<Mode>,
    working_directory: PathBuf,
    files: Arc<FileSystem>,
    vendor: Option<Vendor>,
    dependencies: Dependencies,
    /// The main modules' requirements until there is a `graph`, and then the whole build list.
    selection: Selection,
    /// The modules whose requirements were counted, once versions have been selected.
    graph: Option<Set<ModuleVersion>>,
    /// The dependencies that have provided a package, by path.
    providers: Map<String, Arc<Module>>,
    announced: Vec<File>,
    halt: Option<Error>,
}

impl Modules {
    /// The modules of a command that runs in `start`.
    pub fn find(files: &Arc<FileSystem>, env: &GoEnv, start: &Path, options: &Options) -> Result<Modules, Error> {
        let workspace = Workspace::find(files, env, start, options)?;
        workspace.check(options.mode)?;
        let vendor = Vendor::in_use(files, &workspace, options.mode)?;
        let supply = Supply::new(files, env, options).for_workspace(&workspace, start);
        let origin = if workspace.work.is_some() { Origin::Workspace } else { Origin::Module };
        let modules = Modules {
            vendor,
            mode: options.mode,
            working_directory: start.into(),
            ..Modules::new(files, supply, workspace, origin)
        };
        if origin == Origin::Module {
            modules.check_sources_differ()?;
        }
        Ok(modules)
    }

    /// The modules below `root`, which is unpacked. Without `selected`, versions are selected from its `go.mod`.
    pub(crate) fn of_download(
        files: &Arc<FileSystem>,
        mut supply: Supply,
        root: ModuleVersion,
        mut file: ModFile,
        selected: Option<Selection>,
    ) -> Result<Modules, Error> {
        toolchain::check_go_line(&root, file.go, &files.std)?;
        let sum = supply.cached_files(&root)?.ok_or_else(|| format!("{root} is not in the module cache"))?;
        let directory = supply.store.directory(&root);
        file.module = root.path;
        let main = MainModule { file_path: directory.join("go.mod"), directory, file };
        let mut modules = Modules::new(files, supply, Workspace::new(None, vec![main]), Origin::Download);
        modules.mains[0] = Arc::new(Module { version: root.version, sum, ..(*modules.mains[0]).clone() });
        if let Some(selected) = selected {
            (modules.selection, modules.graph) = (selected, Some(Set::default()));
        }
        Ok(modules)
    }

    fn new(files: &Arc<FileSystem>, supply: Supply, workspace: Workspace, origin: Origin) -> Modules {
        let describe = |main: &MainModule| {
            Arc::new(Module {
                path: main.file.module.clone(),
                version: String::new(),
                replacement: None,
                sum: String::new(),
                directory: main.directory.clone(),
                go: main.file.go_version(),
                is_main: true,
            })
        };
        let mut selection = Selection::new();
        for required in workspace.requirements().filter(|required| !workspace.is_main(&required.path)) {
            selection::raise(&mut selection, required);
        }
        Modules {
            mains: workspace.mains.iter().map(describe).collect(),
            workspace,
            origin,
            mode: None,
            working_directory: PathBuf::new(),
            files: files.clone(),
            vendor: None,
            dependencies: Dependencies::new(files, supply, origin != Origin::Module),
            selection,
            graph: None,
            providers: Map::default(),
            announced: Vec::new(),
            halt: None,
        }
    }

    /// Whether loading has met something that ends the whole command, and not only the packages that met it.
    pub fn halt(&self) -> Result<(), Error> {
        self.halt.clone().map_or(Ok(()), Err)
    }

    /// Runs a step of loading unless the command has halted, and notes if it now does.
    fn guard<T>(&mut self, step: impl FnOnce(&mut Modules) -> Result<T, Fault>) -> Result<T, String> {
        if let Some(error) = &self.halt {
            return Err(error.to_string());
        }
        step(self).map_err(|fault| match fault {
            Fault::OfImport(message) => message,
            Fault::OfCommand(error) => self.halt.insert(error).to_string(),
        })
    }

    pub fn vendor_directory(&self) -> Option<&Path> {
        self.vendor.as_ref().map(|vendor| vendor.directory.as_path())
    }

    /// The import paths of the vendored packages, in no order.
    pub fn vendored_packages(&self) -> impl Iterator<Item = &str> {
        self.vendor.iter().flat_map(Vendor::packages)
    }

    /// Whether a module could hold a package whose path looks like one of std's. No such module can be downloaded.
    pub fn may_provide(&self, import_path: &str) -> bool {
        let is_known = |prefix: &str| {
            self.workspace.is_main(prefix)
                || self.selection.contains_key(prefix)
                || self.workspace.replacements.replaced().any(|old| old.path == prefix)
        };
        path::prefixes(import_path).any(is_known)
            || self.vendor_directory().is_some_and(|vendor| self.has_go_files(&vendor.join(import_path)))
    }

    /// Says that the imports of `files` are about to be followed, so that their downloads can overlap.
    pub fn announce(&mut self, files: &[File]) {
        self.announced.extend(files);
    }

    pub fn provider(&mut self, import_path: &str) -> Result<Option<Provided>, String> {
        self.guard(|modules| modules.find_provider(import_path))
    }

    fn find_provider(&mut self, import_path: &str) -> Result<Option<Provided>, Fault> {
        let mut found: Vec<Provided> =
            self.mains.iter().filter_map(|main| self.package_in(main, import_path)).collect();
        if self.vendor.is_some() {
            found.extend(self.vendored(import_path));
            return self.only(import_path, found);
        }
        if self.origin == Origin::Workspace && !found.is_empty() {
            return self.only(import_path, found);
        }
        self.select_unless_listed(import_path)?;
        // A module that go.mod lists hides the rest of the graph, also once another import has needed that.
        let hides_graph = self.graph.is_some() && self.origin == Origin::Module && self.workspace.lists_all_needs();
        let is_listed = |prefix: &&str| self.workspace.requirements().any(|required| required.path == *prefix);
        let (first, others): (Vec<&str>, Vec<&str>) =
            path::prefixes(import_path).partition(|prefix| !hides_graph || is_listed(prefix));
        for prefixes in [first, others] {
            for prefix in prefixes {
                found.extend(self.package_in_dependency(prefix, import_path)?);
            }
            if !found.is_empty() {
                break;
            }
        }
        found.sort_by_key(|found| found.module.path.len());
        if found.is_empty() && self.graph.is_none() {
            self.select(import_path)?;
            return self.find_provider(import_path);
        }
        let may_look_up = self.origin == Origin::Download || self.mode == Some(Mode::Mod) && self.mains.is_empty();
        if found.is_empty() && may_look_up {
            let reason = format!("only go looks up a module for {import_path}, which no required one provides");
            return Err(Error::NeedsGo(reason).into());
        }
        self.only(import_path, found)
    }

    /// The dependencies whose paths `wanted` accepts, unpacked.
    pub fn dependencies(&mut self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Arc<Module>>, String> {
        let first = self.selection.keys().find(|path| wanted(path)).cloned();
        if self.vendor.is_some() || first.is_none() && self.workspace.lists_all_needs() {
            return Ok(Vec::new());
        }
        self.guard(|modules| {
            modules.select_unless_listed(first.as_deref().unwrap_or("work"))?;
            let paths: Vec<String> = modules.selection.keys().filter(|path| wanted(path)).cloned().collect();
            paths
                .iter()
                .filter_map(|path| modules.unpack(path, path).transpose())
                .map(|found| found.map(Arc::new))
                .collect()
        })
    }

    /// The import path of a directory in a main module, in `vendor`, or in a dependency.
    pub fn import_path_of(&self, directory: &Path) -> Option<String> {
        if let Some(rest) = self.vendor_directory().and_then(|vendor| directory.strip_prefix(vendor).ok()) {
            return Some(rest.to_string_lossy().into_owned());
        }
        let mains = self.mains.iter().map(|main| (main.path.as_str(), main.directory.clone()));
        let dependencies = self.selection.iter().map(|(path, version)| {
            let module = ModuleVersion::new(path, version);
            let store = &self.dependencies.supply.store;
            let root = match self.workspace.replacements.of(&module) {
                Ok(Some(new)) => new.directory.clone().unwrap_or_else(|| store.directory(&new.module)),
                _ => store.directory(&module),
            };
            (path.as_str(), root)
        });
        mains.chain(dependencies).find_map(|(path, root)| {
            let rest = directory.strip_prefix(&root).ok()?;
            let import_path = format!("{path}/{}", rest.display()).trim_end_matches('/').to_string();
            (!self.has_module_between(&root, directory)).then_some(import_path)
        })
    }

    fn has_module_between(&self, root: &Path, directory: &Path) -> bool {
        let mut below_root = directory.ancestors().take_while(|above| *above != root);
        below_root.any(|above| self.files.file(&above.join("go.mod")).is_some())
    }

    fn has_go_files(&self, directory: &Path) -> bool {
        self.files.has_file(directory, &|name| name.ends_with(".go"))
    }

    fn package_directory(&self, module: &Module, import_path: &str) -> Option<PathBuf> {
        let directory = gantry_stdmod::absolute(&module.directory, path::below(import_path, &module.path)?);
        let is_nested = || module.sum.is_empty() && self.has_module_between(&module.directory, &directory);
        (self.has_go_files(&directory) && !is_nested()).then_some(directory)
    }

    fn package_in(&self, module: &Arc<Module>, import_path: &str) -> Option<Provided> {
        Some(Provided { directory: self.package_directory(module, import_path)?, module: module.clone() })
    }

    fn vendored(&self, import_path: &str) -> Option<Provided> {
        let vendor = self.vendor.as_ref()?;
        let directory = Some(vendor.directory.join(import_path)).filter(|directory| self.has_go_files(directory))?;
        Some(Provided { module: Arc::new(vendor.provider(import_path, &self.files)?), directory })
    }

    /// Looks for a package in the selected version of the module `path`, if there is one.
    fn package_in_dependency(&mut self, path: &str, import_path: &str) -> Result<Option<Provided>, Fault> {
        if let Some(module) = self.providers.get(path) {
            return Ok(self.package_in(module, import_path));
        }
        let Some(module) = self.unpack(path, import_path)? else { return Ok(None) };
        let Some(directory) = self.package_directory(&module, import_path) else { return Ok(None) };
        let need = Need { workspace: &self.workspace, import_path, others: &Vec::new };
        let file = self.dependencies.go_mod_of_provider(&module, &need)?;
        if self.origin == Origin::Module && self.graph.is_none() && self.asks_for_more(&file) {
            return Err(Error::untidy().into());
        }
        let module = Arc::new(Module { go: file.go_version(), ..module });
        self.providers.insert(module.path.clone(), module.clone());
        Ok(Some(Provided { module, directory }))
    }

    /// Whether a dependency requires a later Go, or a later version of a module, than the lone main module does.
    fn asks_for_more(&self, file: &ModFile) -> bool {
        let is_ahead = |required: &ModuleVersion| {
            self.selection.get(&required.path).is_some_and(|own| version::compare(&required.version, own).is_gt())
        };
        let needs_later_go = file.go.is_some_and(|go| go.is_binding() && self.mains.iter().any(|main| go > main.go));
        needs_later_go || self.workspace.not_excluded(file).any(is_ahead)
    }

    fn unpack(&mut self, path: &str, import_path: &str) -> Result<Option<Module>, Fault> {
        let Some(version) = self.selection.get(path) else { return Ok(None) };
        let announced_modules = || {
            let imports =
                self.announced.iter().filter_map(|file| file.header().ok()).flat_map(|header| &header.imports);
            let prefixes: Set<&str> = imports.flat_map(|import| path::prefixes(&import.text)).collect();
            prefixes.into_iter().filter_map(|path| Some(ModuleVersion::new(path, self.selection.get(path)?))).collect()
        };
        let need = Need { workspace: &self.workspace, import_path, others: &announced_modules };
        self.dependencies.unpack(&ModuleVersion::new(path, version), &need).map(Some)
    }

    /// Only a lone main module that lists all its needs can do without the graph.
    fn select_unless_listed(&mut self, import_path: &str) -> Result<(), Fault> {
        if self.origin == Origin::Module && self.workspace.lists_all_needs() {
            Ok(())
        } else {
            self.select(import_path)
        }
    }

    fn select(&mut self, import_path: &str) -> Result<(), Fault> {
        if self.graph.is_some() {
            return Ok(());
        }
        let graph = selection::select(&self.workspace, &mut |modules| {
            let need = Need { workspace: &self.workspace, import_path, others: &|| modules.to_vec() };
            modules.iter().map(|module| self.dependencies.go_mod(module, &need)).collect()
        })?;
        if self.origin == Origin::Module && graph.files.values().any(|file| self.asks_for_more(file)) {
            return Err(Error::untidy().into());
        }
        (self.selection, self.graph) = (graph.selection, Some(graph.files.into_keys().collect()));
        Ok(self.check_sources_differ()?)
    }

    fn only(&self, import_path: &str, mut found: Vec<Provided>) -> Result<Option<Provided>, Fault> {
        if found.len() < 2 {
            return Ok(found.pop());
        }
        let name = |module: &Module| format!("{} {}", module.path, module.version).trim_end().to_string();
        let places = found.iter().map(|found| (name(&found.module), found.directory.as_path())).collect();
        Err(self.explain_ambiguity(import_path, places).into())
    }
}
