//! The module cache, shared with `go`: the same layout, marks of completion and locks.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::archive::{self, Archive, MAX_GO_MOD, MAX_ZIP};
use crate::modfile::{Kind, ModFile};
use crate::proxy::{self, Answer, Failure};
use crate::sums::{self, Part};
use crate::version::{self, Semver};
use crate::{GoEnv, ModuleVersion, path};

/// What a download must match.
#[derive(Clone, Copy)]
pub enum Trust<'a> {
    Hash(&'a str),
    /// The checksum database, which only `go` consults, unless the settings exempt the module.
    Database,
    /// The user named this very module, and it is in no `go.sum`.
    Proxy,
}

impl<'a> Trust<'a> {
    fn hash(self) -> Option<&'a str> {
        if let Trust::Hash(hash) = self { Some(hash) } else { None }
    }
}

pub struct Store {
    env: GoEnv,
    root: PathBuf,
    writable_directories: bool,
}

impl Store {
    pub fn new(env: &GoEnv, writable_directories: bool) -> Store {
        Store { env: env.clone(), root: env.get("GOMODCACHE").into(), writable_directories }
    }

    pub fn directory(&self, module: &ModuleVersion) -> PathBuf {
        self.root.join(path::escape(&module.to_string()))
    }

    fn download_path(&self, module: &ModuleVersion, extension: &str) -> PathBuf {
        self.root.join("cache/download").join(path::escape(&module.path)).join(resource(module, extension))
    }

    fn check(&self, module: &ModuleVersion) -> Result<(), String> {
        if !self.root.is_absolute() {
            return Err("there is no module cache: set GOMODCACHE or GOPATH to an absolute path".to_string());
        }
        path::check_module_path(&module.path)?;
        Semver::parse(&module.version).map(drop).ok_or(format!("{module}: the version must be of the form v1.2.3"))
    }

    /// The `go.mod` of a module version, downloaded if need be.
    pub fn go_mod(&self, module: &ModuleVersion, trust: Trust) -> Result<Vec<u8>, String> {
        self.check(module)?;
        let path = self.download_path(module, "mod");
        let cached = fs::read(&path).ok();
        let is_new = cached.is_none();
        let contents = cached.map_or_else(|| self.fetch(module, "mod", MAX_GO_MOD, trust), Ok)?;
        sums::verify(module, Part::GoMod, &sums::hash_go_mod(&contents), trust.hash())?;
        if is_new {
            write_atomically(&path, &contents)
                .and_then(|()| list_versions(&path))
                .map_err(|cause| self.failure(cause))?;
        }
        Ok(contents)
    }

    /// Makes sure that a module version is unpacked in [`Store::directory`], and returns its hash.
    pub fn unpack(&self, module: &ModuleVersion, trust: Trust) -> Result<String, String> {
        self.check(module)?;
        if let Some(hash) = self.unpacked_hash(module) {
            return sums::verify(module, Part::Zip, &hash, trust.hash()).map(|()| hash);
        }
        let zip = fs::read(self.download_path(module, "zip")).or_else(|_| {
            eprintln!("gantry: downloading {} {}", module.path, module.version);
            self.fetch(module, "zip", MAX_ZIP, trust)
        })?;
        // Nothing is written before the zip has passed every check.
        let archive = Archive::read(module, &zip)?;
        let hash = archive.hash();
        sums::verify(module, Part::Zip, &hash, trust.hash())?;
        self.install(module, &zip, &archive, &hash).map_err(|cause| self.failure(cause))?;
        Ok(hash)
    }

    fn failure(&self, cause: io::Error) -> String {
        format!("writing to the module cache {}: {}", self.root.display(), gantry_stdmod::describe(&cause))
    }

    fn unpacked_hash(&self, module: &ModuleVersion) -> Option<String> {
        let is_complete = self.directory(module).is_dir() && !self.download_path(module, "partial").exists();
        let hash = fs::read_to_string(self.download_path(module, "ziphash")).ok().filter(|_| is_complete)?;
        Some(hash.trim().to_string()).filter(|hash| hash.starts_with("h1:"))
    }

    fn install(&self, module: &ModuleVersion, zip: &[u8], archive: &Archive, hash: &str) -> io::Result<()> {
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
    }

    fn fetch(&self, module: &ModuleVersion, extension: &str, limit: u64, trust: Trust) -> Result<Vec<u8>, String> {
        let is_exempt =
            self.env.get("GOSUMDB") == "off" || path::matches_list(&self.env.get("GONOSUMDB"), &module.path);
        let reason = if matches!(trust, Trust::Database) && !is_exempt {
            "no go.sum has its hash, so the checksum database must vouch for it"
        } else {
            match proxy::get(&self.env, &module.path, &resource(module, extension), limit) {
                Ok(Answer::Found(bytes)) => return Ok(bytes),
                Ok(Answer::ForGo(reason)) => reason,
                Err(failure) => return Err(format!("{module}: {}", failure.message)),
            }
        };
        let asked = module.to_string();
        let command = if extension == "mod" { ["list", "-m", &asked] } else { ["mod", "download", &asked] };
        self.ask_go(&command, reason).map_err(|cause| format!("{module}: {cause}"))?;
        fs::read(self.download_path(module, extension))
            .map_err(|cause| format!("{module}: after go {}: {cause}", command[0]))
    }

    /// Runs `go` outside any module, and returns its output.
    fn ask_go(&self, arguments: &[&str], reason: &str) -> Result<String, String> {
        let mut command = Command::new("go");
        let flags = if self.writable_directories { "-modcacherw" } else { "-mod=mod" };
        command.args(arguments).current_dir("/").envs([("GOWORK", "off"), ("GOFLAGS", flags)]);
        let output = command.env("GOMODCACHE", &self.root).output();
        let output = output.map_err(|_| format!("{reason}; that needs `go mod download`, and go is not installed"))?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_string();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// The version of `module` that a query such as `latest`, `v1.2` or `main` means, if there is such a module.
    pub fn query(&self, module: &str, query: &str) -> Result<Option<String>, String> {
        let ask = |resource: &str| match proxy::get(&self.env, module, resource, MAX_GO_MOD) {
            Err(Failure { is_absent: true, .. }) => Ok(None),
            answer => answer.map(Some).map_err(|failure| format!("{module}@{query}: {}", failure.message)),
        };
        let is_prefix = query.strip_prefix('v').is_some_and(|rest| rest.split('.').all(|n| n.parse::<u64>().is_ok()));
        if Semver::parse(query).is_some() && self.unpacked_hash(&ModuleVersion::new(module, query)).is_some() {
            return Ok(Some(query.to_string()));
        }
        if (query == "latest" || is_prefix && Semver::parse(query).is_none())
            && let Some(Answer::Found(list)) = ask("@v/list")?
        {
            let list = String::from_utf8_lossy(&list);
            let versions = list.lines().filter_map(|line| line.split(' ').next());
            let mut versions: Vec<&str> = versions.filter(|version| Semver::parse(version).is_some()).collect();
            let rank = |version: &str| Some((Semver::parse(version)?.is_release, !version.ends_with("+incompatible")));
            versions.sort_by(|left, right| rank(right).cmp(&rank(left)).then(version::compare(right, left)));
            // The latest version says which ones its author has withdrawn.
            let go_mod = versions.first().map(|latest| ask(&resource(&ModuleVersion::new(module, latest), "mod")));
            let latest = match go_mod.transpose()?.flatten() {
                Some(Answer::Found(text)) => ModFile::parse("go.mod", &text, Kind::Dependency).unwrap_or_default(),
                _ => ModFile::default(),
            };
            let is_wanted = |version: &str| query == "latest" || version.starts_with(&format!("{query}."));
            if let Some(best) = versions.iter().find(|version| is_wanted(version) && !latest.retracts(version)) {
                return Ok(Some(best.to_string()));
            }
        }
        let resource = if query == "latest" { "@latest".into() } else { format!("@v/{}.info", path::escape(query)) };
        match ask(&resource)? {
            None => Ok(None),
            Some(Answer::Found(info)) => {
                let info = serde_json::from_slice::<serde_json::Value>(&info).unwrap_or_default();
                let version =
                    info["Version"].as_str().ok_or(format!("{module}@{query}: the proxy named no version"))?;
                Ok(Some(version.to_string()))
            }
            Some(Answer::ForGo(reason)) => {
                let command =
                    ["list", "-m", "-e", "-f", "{{if not .Error}}{{.Version}}{{end}}", &format!("{module}@{query}")];
                let version = self.ask_go(&command, &format!("{module}: {reason}"))?;
                Ok(Some(version).filter(|version| !version.is_empty()))
            }
        }
    }
}

fn resource(module: &ModuleVersion, extension: &str) -> String {
    format!("@v/{}.{extension}", path::escape(&module.version))
}

fn parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(parent).map(|()| parent)
}

/// Opens a file and holds its `flock` until it is dropped.
fn lock(path: &Path) -> io::Result<fs::File> {
    parent(path)?;
    let file = fs::File::options().create(true).truncate(false).write(true).open(path)?;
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
