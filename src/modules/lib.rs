//! Go modules: `go.mod` and `go.work`, version selection, `go.sum`, `vendor`, the module cache and the proxy client.

mod archive;
mod env;
mod error;
mod find_go;
pub mod modfile;
pub mod path;
mod proxy;
mod resolve;
mod selection;
pub mod std_module;
mod store;
mod sums;
mod vendor;
pub mod version;
mod workspace;

use std::path::{Path, PathBuf};

pub use archive::remove_tree;
pub use env::{GoEnv, user_directory};
pub use error::Error;
pub use find_go::{find_go, go_commands, on_path};
pub use resolve::{Modules, NEEDS_TIDY, Provided};
pub use sums::{hash_files, hash_go_mod};
pub use version::{GoVersion, ModuleVersion};
pub use workspace::Workspace;

/// A module that provides packages to the build.
#[derive(Clone, Debug)]
pub struct Module {
    pub path: String,
    /// Empty for a main module, unless it was downloaded.
    pub version: String,
    pub replacement: Option<ModuleVersion>,
    /// The `h1:` hash of the files, if they are in the module cache.
    pub sum: String,
    pub directory: PathBuf,
    pub go: GoVersion,
    pub is_main: bool,
}

/// The value of `-mod`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Readonly,
    Vendor,
    Mod,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub mode: Option<Mode>,
    /// `-modfile`, as an absolute path.
    pub modfile: Option<PathBuf>,
    /// `-modcacherw`.
    pub writable_cache: bool,
}

/// `path` as seen from `directory`, if that is shorter.
pub fn short_path(path: &Path, directory: &Path) -> String {
    let climbs = directory.ancestors().enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)));
    let relative = climbs.map(|(up, rest)| format!("{}{}", "../".repeat(up), rest.display()));
    let relative =
        relative.map(|text| if text.is_empty() { ".".to_string() } else { text.trim_end_matches('/').to_string() });
    relative.filter(|relative| relative.len() < path.as_os_str().len()).unwrap_or_else(|| path.display().to_string())
}
