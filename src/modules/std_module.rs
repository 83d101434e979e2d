//! Other standard libraries than the embedded one: choosing one with `GANTRY_STD`, and publishing one.

use std::fs;
use std::path::Path;

use gantry_stdmod::{FileSystem, Std, absolute, embedded, pack};

use crate::download::Downloader;
use crate::error::Fault;
use crate::go_command::Go;
use crate::store::{self, Store};
use crate::sums::{Part, Sums};
use crate::version::Semver;
use crate::{Error, GoEnv, ModuleVersion, Options, path};

/// The std that the value of `GANTRY_STD` names: nothing, a directory, or a module with or without a version.
pub fn select(setting: &str, env: &GoEnv, directory: &Path, options: &Options) -> Result<Std, String> {
    let std = if setting.is_empty() {
        Ok(Std::embedded())
    } else if setting.starts_with('/') || path::is_relative(setting) || directory.join(setting).is_dir() {
        let root = absolute(directory, setting);
        Std::in_directory(root.clone(), root.display().to_string()).map_err(Error::from)
    } else {
        let (path, version) = setting.rsplit_once('@').unwrap_or((setting, embedded::VERSION));
        download(&ModuleVersion::new(path, version), env, directory, options)
    };
    // `go` would not obey the setting, so no error is a reason to hand over.
    std.map_err(|cause| format!("GANTRY_STD={setting}: {cause}"))
}

/// It must match `go.sum`. Without a line there, the checksum database must vouch for what a server has sent.
fn download(module: &ModuleVersion, env: &GoEnv, directory: &Path, options: &Options) -> Result<Std, Error> {
    if module.to_string() == Std::embedded().name {
        return Ok(Std::embedded());
    }
    let files = FileSystem { std: Std::embedded(), overlay: Default::default() };
    let sums = match directory.ancestors().find(|above| above.join("go.mod").is_file()) {
        Some(root) => Sums::read(&files, &root.join("go.sum"), &[])?,
        None => Sums::default(),
    };
    let store = Store::new(env, options.writable_cache);
    store.check(module)?;
    if store.unpacked_hash(module).is_none() {
        match (Downloader { env, store: &store, sums: &sums }.download(module, Part::Zip), Go::find()) {
            (Err(Fault::OfCommand(Error::NeedsGo(_))), Some(go)) => go.download(module, options)?,
            (outcome, _) => outcome.map_err(Error::from)?,
        }
    }
    let hash = store.unpacked_hash(module).ok_or_else(|| format!("{module} is not in the module cache"))?;
    sums.verify(module, Part::Zip, &hash)?;
    let is_local = env.get("GOPROXY").split([',', '|']).all(|entry| entry.trim().starts_with("file://"));
    if !sums.has(module, Part::Zip) && !is_local && !env.skips_checksum_database(&module.path) {
        let go = Go::find()
            .ok_or(format!("no go.sum has the hash of {module}, and only go consults the checksum database"))?;
        go.download(module, options)?;
    }
    Ok(Std::in_directory(store.directory(module), module.to_string())?)
}

/// Packs the std of `goroot` into `proxy`, a directory that a `file://` proxy serves. Returns its lines for `go.sum`.
pub fn publish(goroot: &Path, name: &str, proxy: &Path) -> Result<String, String> {
    let (module, version) = name.rsplit_once('@').ok_or(format!("{name} is not of the form MODULE@VERSION"))?;
    path::check_module_path(module)?;
    Semver::parse(version).ok_or(format!("{name}: the version must be of the form v1.2.3"))?;
    let write = || {
        let mut files = pack::collect(goroot, pack::Footprint::Whole)?;
        let release = pack::supported_release(pack::go_version(&files["VERSION"])).map_err(std::io::Error::other)?;
        let go_mod = format!("module {module}\n\ngo 1.{}\n", release.minor());
        files.insert("go.mod".to_string(), go_mod.clone().into_bytes());
        let zip = pack::write_zip(&files, module, version)?;
        let directory = proxy.join(path::escape(module)).join("@v");
        let file = |extension| directory.join(format!("{}.{extension}", path::escape(version)));
        fs::create_dir_all(&directory)?;
        fs::write(file("zip"), &zip)?;
        fs::write(file("info"), serde_json::json!({ "Version": version }).to_string())?;
        fs::write(file("mod"), &go_mod)?;
        store::list_versions(&file("mod")).map(|()| (zip, go_mod))
    };
    let (zip, go_mod) = write().map_err(|cause: std::io::Error| cause.to_string())?;
    let zip_hash = crate::archive::Archive::read(&ModuleVersion::new(module, version), &zip)?.hash();
    Ok(format!("{module} {version} {zip_hash}\n{module} {version}/go.mod {}\n", crate::hash_go_mod(go_mod.as_bytes())))
}
