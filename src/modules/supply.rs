//! Supplies modules from the cache, and only with a hash that `go.sum` has or that `go` would add to it.
//!
//! A build that has all that it needs starts no process. Otherwise `go` fetches what is missing, and where there is no
//! `go`, our own client does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gantry_base::Map;
use gantry_stdmod::FileSystem;

use crate::download::Downloader;
use crate::error::Fault;
use crate::go_command::Go;
use crate::store::Store;
use crate::sums::{Part, Sums, hash_go_mod};
use crate::{Error, GoEnv, GoVersion, ModuleVersion, Options, Workspace};

/// A file of a module version.
pub(crate) type Item = (ModuleVersion, Part);

pub(crate) struct Supply {
    pub store: Store,
    env: GoEnv,
    files: Arc<FileSystem>,
    options: Options,
    /// Absent outside any module.
    home: Option<Home>,
    /// Read when it is first needed, and again after `go` has run.
    sums: Option<Sums>,
    go: OnceLock<Option<Go>>,
    /// What `go` said of the command's packages, by import path, once it has loaded them.
    errors_of_go: Option<BTreeMap<String, String>>,
    /// The downloads of our own client that failed.
    failures: Map<Item, Fault>,
}

/// Where the main modules are.
struct Home {
    working_directory: PathBuf,
    go_line: Option<GoVersion>,
    own_sums: PathBuf,
    members_sums: Vec<PathBuf>,
}

impl Supply {
    /// For a build without main modules on disk.
    pub fn new(files: &Arc<FileSystem>, env: &GoEnv, options: &Options) -> Supply {
        Supply {
            store: Store::new(env, options.writable_cache),
            env: env.clone(),
            files: files.clone(),
            options: options.clone(),
            home: None,
            sums: None,
            go: OnceLock::new(),
            errors_of_go: None,
            failures: Map::default(),
        }
    }

    pub fn for_workspace(self, workspace: &Workspace, working_directory: &Path) -> Supply {
        let mut members_sums: Vec<PathBuf> =
            workspace.mains.iter().map(|main| main.file_path.with_extension("sum")).collect();
        let of_work = workspace.work.as_ref().map(|(path, _)| path.with_added_extension("sum"));
        let Some(own_sums) = of_work.or_else(|| members_sums.pop()) else { return self };
        let go_line = workspace.governing_file().and_then(|file| file.go);
        Supply {
            home: Some(Home { working_directory: working_directory.into(), go_line, own_sums, members_sums }),
            ..self
        }
    }

    pub fn sums(&mut self) -> Result<&mut Sums, Error> {
        let sums = match (self.sums.take(), &self.home) {
            (Some(sums), _) => sums,
            (None, Some(home)) => Sums::read(&self.files, &home.own_sums, &home.members_sums)?,
            (None, None) => Sums::default(),
        };
        Ok(self.sums.insert(sums))
    }

    /// The `go.mod` of a module version, if it is in the cache and matches a recorded hash.
    pub fn cached_go_mod(&mut self, module: &ModuleVersion) -> Result<Option<Vec<u8>>, Fault> {
        self.store.check(module)?;
        let Some(contents) = self.store.read(module, "mod") else { return Ok(None) };
        Ok(self.is_vouched_for(module, Part::GoMod, &hash_go_mod(&contents))?.then_some(contents))
    }

    /// The hash of a module version, if it is unpacked and matches a recorded hash.
    pub fn cached_files(&mut self, module: &ModuleVersion) -> Result<Option<String>, Fault> {
        self.store.check(module)?;
        let Some(hash) = self.store.unpacked_hash(module) else { return Ok(None) };
        Ok(self.is_vouched_for(module, Part::Zip, &hash)?.then_some(hash))
    }

    fn is_vouched_for(&mut self, module: &ModuleVersion, part: Part, hash: &str) -> Result<bool, Error> {
        let sums = self.sums()?;
        sums.verify(module, part, hash)?;
        Ok(sums.has(module, part))
    }

    /// Gets a `go.mod` that is not cached, for the sake of `import_path`. `upcoming` will be needed too.
    pub fn fetch_go_mod(
        &mut self,
        module: &ModuleVersion,
        import_path: &str,
        upcoming: Vec<Item>,
    ) -> Result<Vec<u8>, Fault> {
        self.fetch((module.clone(), Part::GoMod), import_path, upcoming, Supply::cached_go_mod)
    }

    /// As [`Supply::fetch_go_mod`], for the files. Returns their hash.
    pub fn fetch_files(
        &mut self,
        module: &ModuleVersion,
        import_path: &str,
        upcoming: Vec<Item>,
    ) -> Result<String, Fault> {
        self.fetch((module.clone(), Part::Zip), import_path, upcoming, Supply::cached_files)
    }

    fn fetch<T>(
        &mut self,
        item: Item,
        import_path: &str,
        upcoming: Vec<Item>,
        cached: fn(&mut Supply, &ModuleVersion) -> Result<Option<T>, Fault>,
    ) -> Result<T, Fault> {
        let module = &item.0;
        if self.go().is_none() {
            self.download(&item, upcoming)?;
        } else {
            if self.errors_of_go.is_none() {
                self.ask_go(&self.options.demand.patterns.clone(), self.options.demand.with_tests)?;
            }
            // Patches import what `go` does not see.
            if cached(self, module)?.is_none() && self.error_of_go(import_path).is_none() {
                self.ask_go(&[import_path.to_string()], false)?;
            }
        }
        match (cached(self, module)?, self.error_of_go(import_path)) {
            (Some(found), _) => Ok(found),
            (None, Some(error)) => Err(Fault::OfImport(error.clone())),
            (None, None) => Err(Error::NeedsGo(format!("go did not download {module} for {import_path}")).into()),
        }
    }

    fn go(&self) -> Option<(&Go, &Home)> {
        let home = self.home.as_ref()?;
        Some((self.go.get_or_init(|| Go::able_to_load(&home.working_directory, home.go_line)).as_ref()?, home))
    }

    fn error_of_go(&self, import_path: &str) -> Option<&String> {
        self.errors_of_go.as_ref()?.get(import_path)
    }

    fn ask_go(&mut self, patterns: &[String], with_tests: bool) -> Result<(), Error> {
        let Some((go, home)) = self.go() else { return Ok(()) };
        let errors = go.load(&home.working_directory, patterns, with_tests, &self.options)?;
        self.errors_of_go.get_or_insert_default().extend(errors);
        self.sums = None;
        Ok(())
    }

    /// Checks that `go` would accept a hash that no `go.sum` has without asking the checksum database.
    pub fn check_exempt(&self, module_path: &str) -> Result<(), Error> {
        if self.env.skips_checksum_database(module_path) {
            return Ok(());
        }
        Err(Error::NeedsGo(format!(
            "no go.sum has the hash of {module_path}, and only go consults the checksum database"
        )))
    }

    /// Downloads with our own client, and records the hash if it is new.
    fn download(&mut self, item: &Item, upcoming: Vec<Item>) -> Result<(), Fault> {
        let (module, part) = item;
        let is_new = !self.sums()?.has(module, *part);
        if is_new {
            self.check_exempt(&module.path)?;
        }
        let sums = self.sums.take().unwrap_or_default();
        let mut items = upcoming;
        items.retain(|(other, part)| sums.has(other, *part) || self.check_exempt(&other.path).is_ok());
        items.push(item.clone());
        items.retain(|item| !self.failures.contains_key(item));
        self.failures.extend(Downloader { env: &self.env, store: &self.store, sums: &sums }.download_all(items));
        let sums = self.sums.insert(sums);
        if let Some(fault) = self.failures.get(item) {
            return Err(fault.clone());
        }
        let hash = match part {
            Part::GoMod => self.store.read(module, "mod").map(|contents| hash_go_mod(&contents)),
            Part::Zip => self.store.unpacked_hash(module),
        };
        if is_new && let Some(hash) = hash {
            sums.record(module, *part, &hash)?;
        }
        Ok(())
    }
}
