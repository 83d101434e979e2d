//! Finds Go distributions: the installed one, and those that `go` switches to. What `go` answers is remembered.

use std::path::{Path, PathBuf};

use gantry_base::Digest;
use gantry_cache::Cache;
use gantry_stdmod::{pack, stamps};

use crate::go_command::Go;
use crate::{Error, GoEnv, GoVersion, find_go, on_path};

/// Set for a `go` that is asked where it is. It may lead back to gantry, which must then not ask again.
pub(crate) const BEING_ASKED: &str = "GANTRY_LOCATING_GO";

/// Where version managers, whose `go` is a shim, read which Go a directory gets.
const VERSION_FILES: [&str; 6] =
    [".tool-versions", ".go-version", "mise.toml", ".mise.toml", ".config/mise/config.toml", ".goenv/version"];

/// The settings that decide where `go` keeps a toolchain, and whether it trusts one.
const DOWNLOAD_SETTINGS: [&str; 5] = ["GOMODCACHE", "GOPROXY", "GONOPROXY", "GOSUMDB", "GONOSUMDB"];

#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    pub root: PathBuf,
    /// Such as `go1.26.3`.
    pub name: String,
}

impl Distribution {
    fn at(root: &Path) -> Option<Distribution> {
        let version_file = std::fs::read(root.join("VERSION")).ok()?;
        Distribution::new(root, pack::go_version(&version_file))
    }

    fn new(root: &Path, name: &str) -> Option<Distribution> {
        let is_go = GoVersion::of_toolchain(name).is_some() && root.is_absolute() && root.join("src/runtime").is_dir();
        is_go.then(|| Distribution { root: root.components().collect(), name: name.to_string() })
    }

    /// From the output of `go env GOROOT GOVERSION`. A Go that was built from a checkout has no `VERSION` file.
    fn of_answer(answer: &[u8]) -> Option<Distribution> {
        let (root, name) = str::from_utf8(answer).ok()?.split_once('\n')?;
        Distribution::at(root.as_ref()).or_else(|| Distribution::new(root.as_ref(), name.trim()))
    }

    /// The one in GOROOT, or else the one behind the `go` on PATH, as seen from `directory`.
    pub(crate) fn installed(env: &GoEnv, directory: &Path, cache: &Cache) -> Option<Distribution> {
        if let Some(named) = Distribution::at(env.get("GOROOT").as_ref()) {
            return Some(named);
        }
        let go = find_go()?;
        let around_go = go.canonicalize().ok()?.ancestors().nth(2).and_then(Distribution::at);
        around_go.or_else(|| Distribution::behind_shim(go, directory, cache))
    }

    fn behind_shim(shim: PathBuf, directory: &Path, cache: &Cache) -> Option<Distribution> {
        let home = crate::env::variable("HOME").map(PathBuf::from);
        let places = directory.ancestors().chain(home.as_deref());
        let files = places.flat_map(|place| VERSION_FILES.map(|name| place.join(name))).chain([shim.clone()]);
        let is_choice = |name: &str| name == "PATH" || name.contains("GO") && name.ends_with("_VERSION");
        let variables: Vec<_> = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_choice)).collect();
        let key = Digest::of(&("installed go", stamps::of_paths(files), variables));
        recall(cache, key).or_else(|| ask(&Go::at(shim), "local", directory, cache, key).ok()?)
    }

    /// The toolchain `name`, which `go` finds on PATH or, if it `may_download`, downloads and verifies.
    /// There is none without a `go` that can switch.
    pub(crate) fn named(
        name: &str,
        may_download: bool,
        env: &GoEnv,
        cache: &Cache,
    ) -> Result<Option<Distribution>, Error> {
        let Some(go) = find_go() else { return Ok(None) };
        let setting = if may_download { name.to_string() } else { format!("{name}+path") };
        let commands = stamps::of_paths(on_path(name).take(1).chain([go.clone()]));
        let key = Digest::of(&("toolchain", &setting, commands, DOWNLOAD_SETTINGS.map(|name| env.get(name))));
        let is_named = |found: &Distribution| found.name == name;
        match recall(cache, key).filter(is_named) {
            Some(known) => Ok(Some(known)),
            // In the root directory no module outbids the name.
            None => Ok(ask(&Go::at(go), &setting, Path::new("/"), cache, key)?.filter(is_named)),
        }
    }
}

fn recall(cache: &Cache, key: Digest) -> Option<Distribution> {
    cache.get(key).and_then(|[answer]| Distribution::of_answer(answer))
}

fn ask(go: &Go, toolchain: &str, directory: &Path, cache: &Cache, key: Digest) -> Result<Option<Distribution>, Error> {
    if std::env::var_os(BEING_ASKED).is_some() {
        return Ok(None);
    }
    let answer = go.locate(toolchain, directory)?;
    // Without the entry the next command only asks again.
    let _ = cache.put(key, [&answer]);
    Ok(Distribution::of_answer(&answer))
}
