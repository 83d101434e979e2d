//! Go modules: `go.mod` and `go.work`, version selection, `go.sum`, `vendor`, the module cache and the proxy client.

mod archive;
mod at_version;
mod dependencies;
mod distribution;
mod download;
mod env;
mod error;
mod find_go;
mod forward_proxy;
mod go_command;
mod http;
pub mod modfile;
mod netrc;
pub mod path;
mod proxy;
mod query;
mod replacements;
mod resolve;
mod selection;
pub mod std_module;
mod store;
mod sums;
mod supply;
mod toolchain;
mod vendor;
pub mod version;
mod workspace;

use std::path::{Path, PathBuf};

pub use archive::remove_tree;
pub use distribution::Distribution;
pub use env::{GoEnv, is_debug_setting_on, user_directory};
pub use error::Error;
pub use find_go::{find_go, go_commands, on_path};
pub use go_command::{Installation, update_go_mod};
pub use resolve::{Importer, Modules, Provided};
pub use sums::{hash_files, hash_go_mod};
pub use toolchain::Selector;
pub use version::{GoVersion, ModuleVersion};
pub use workspace::Workspace;

/// A module that provides packages to the build.
#[derive(Clone, Debug)]
pub struct Module {
    /// Empty for a vendored package that `vendor/modules.txt` does not list.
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
    pub demand: Demand,
}

/// What the command builds, so that `go` can download all that it needs at once, and no more.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    pub patterns: Vec<String>,
    pub with_tests: bool,
    /// `-tags`.
    pub tags: Vec<String>,
    /// `-overlay`, as an absolute path.
    pub overlay: Option<PathBuf>,
}

/// `path` as seen from `directory`, if they have a common ancestor.
fn relative_path(path: &Path, directory: &Path) -> Option<String> {
    let (up, rest) =
        directory.ancestors().enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)))?;
    let text = format!("{}{}", "../".repeat(up), rest.display());
    Some(if text.is_empty() { ".".to_string() } else { text.trim_end_matches('/').to_string() })
}

/// Splits text at spaces, except within single or double quotes.
pub fn split_quoted(text: &str) -> Result<Vec<String>, String> {
    let (mut fields, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (field, after) = match first {
            '"' | '\'' => rest[1..].split_once(first).ok_or(format!("unterminated {first} string"))?,
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        fields.push(field.to_string());
        rest = after.trim_start();
    }
    Ok(fields)
}

/// `path` as seen from `directory`, if that is shorter.
pub fn short_path(path: &Path, directory: &Path) -> String {
    let shorter = relative_path(path, directory).filter(|relative| relative.len() < path.as_os_str().len());
    shorter.unwrap_or_else(|| path.display().to_string())
}

/// `text` as a Go literal between `delimiter`s.
pub fn quote(text: &str, delimiter: char) -> String {
    let spell = |c: char| match c {
        '\\' | '\t' | '\r' | '\n' => c.escape_default().to_string(),
        _ if c == delimiter => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("{delimiter}{}{delimiter}", text.chars().map(spell).collect::<String>())
}
