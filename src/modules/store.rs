//! The module cache, shared with `go`: the same layout, marks of completion and locks.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::archive::{self, Archive};
use crate::proxy::resource;
use crate::version::{self, Semver};
use crate::{GoEnv, ModuleVersion, path};

pub struct Store {
    root: PathBuf,
    writable_directories: bool,
}

impl Store {
    pub fn new(env: &GoEnv, writable_directories: bool) -> Store {
        Store { root: env.get("GOMODCACHE").into(), writable_directories }
    }

    /// Checks that there is a cache, and that a module has a place in it.
    pub fn check(&self, module: &ModuleVersion) -> Result<(), String> {
        if self.root.as_os_str().is_empty() {
            return Err("module cache not found: neither GOMODCACHE nor GOPATH is set".to_string());
        }
        if self.root.is_relative() {
            return Err(format!("GOMODCACHE entry is relative; must be absolute path: {:?}", self.root));
        }
        path::check_module_path(&module.path).map_err(|cause| format!("{module}: {cause}"))?;
        Semver::parse(&module.version)
            .map(drop)
            .ok_or_else(|| format!("{module}: the version must be of the form v1.2.3"))
    }

    pub fn directory(&self, module: &ModuleVersion) -> PathBuf {
        self.root.join(path::escape(&module.to_string()))
    }

    fn download_path(&self, module: &ModuleVersion, extension: &str) -> PathBuf {
        let below = resource(&module.version, extension);
        self.root.join("cache/download").join(path::escape(&module.path)).join(below)
    }

    /// The `mod`, `zip` or `info` file, if it has been downloaded.
    pub fn read(&self, module: &ModuleVersion, extension: &str) -> Option<Vec<u8>> {
        fs::read(self.download_path(module, extension)).ok()
    }

    /// Saves a `mod` or `info` file.
    pub fn write(&self, module: &ModuleVersion, extension: &str, contents: &[u8]) -> Result<(), String> {
        let path = self.download_path(module, extension);
        write_atomically(&path, contents).and_then(|()| list_versions(&path)).map_err(|cause| self.failure(cause))
    }

    /// The hash of a module version, if it is completely unpacked in [`Store::directory`].
    pub fn unpacked_hash(&self, module: &ModuleVersion) -> Option<String> {
        if !self.directory(module).is_dir() || self.download_path(module, "partial").exists() {
            return None;
        }
        let hash = fs::read_to_string(self.download_path(module, "ziphash")).ok()?;
        Some(hash.trim().to_string()).filter(|hash| hash.starts_with("h1:"))
    }

    /// Saves and unpacks a zip that has passed every check.
    pub fn install(&self, module: &ModuleVersion, zip: &[u8], archive: &Archive, hash: &str) -> Result<(), String> {
        let install = || {
            let _lock = lock(&self.download_path(module, "lock"))?;
            if self.unpacked_hash(module).is_some() {
                return Ok(());
            }
            let (directory, partial) = (self.directory(module), self.download_path(module, "partial"));
            fs::write(&partial, "")?;
            write_atomically(&self.download_path(module, "ziphash"), hash.as_bytes())?;
            write_atomically(&self.download_path(module, "zip"), zip)?;
            if directory.exists() {
                archive::remove_tree(&directory)?;
            }
            archive.unpack(&directory, self.writable_directories)?;
            fs::remove_file(partial)
        };
        install().map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: io::Error) -> String {
        format!("writing to the module cache {}: {}", self.root.display(), gantry_stdmod::describe(&cause))
    }
}

fn parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(parent).map(|()| parent)
}

/// Opens a file and holds its `flock` until it is dropped.
pub(crate) fn lock(path: &Path) -> io::Result<fs::File> {
    parent(path)?;
    let file = fs::File::options().create(true).truncate(false).read(true).write(true).open(path)?;
    file.lock().map(|()| file)
}

fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(parent(path)?)?;
    file.write_all(contents)?;
    Ok(file.persist(path).map(drop)?)
}

/// Rewrites the `list` beside a `.mod` file, which lets the cache serve as a `file://` proxy.
pub fn list_versions(go_mod: &Path) -> io::Result<()> {
    let directory = parent(go_mod)?;
    let mut list = lock(&directory.join("list"))?;
    let names = fs::read_dir(directory)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut versions: Vec<String> = names.filter_map(|name| Some(name.strip_suffix(".mod")?.to_string())).collect();
    versions.retain(|version| Semver::parse(version).is_some());
    versions.sort_by(|left, right| version::compare(left, right));
    list.set_len(0)?;
    versions.iter().try_for_each(|version| writeln!(list, "{version}"))
}
