//! Go's settings: the environment, then the user's Go environment file, then the distribution's `go.env`.

use std::path::PathBuf;

use gantry_base::Map;

#[derive(Clone, Debug, Default)]
pub struct GoEnv {
    from_files: Map<String, String>,
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// `$name`, or else `fallback` under the home directory.
pub fn user_directory(name: &str, fallback: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from).or_else(|| Some(PathBuf::from(variable("HOME")?).join(fallback)))
}

/// Whether GODEBUG turns on a setting of the `go` command. The last mention counts.
pub fn is_debug_setting_on(name: &str) -> bool {
    let settings = variable("GODEBUG").unwrap_or_default();
    settings.rsplit(',').find_map(|setting| setting.strip_prefix(name)?.strip_prefix('=')) == Some("1")
}

/// A Linux distribution or a company may have changed the defaults in it.
fn installed_go_env() -> Option<String> {
    let beside_go = || Some(crate::find_go()?.canonicalize().ok()?.parent()?.parent()?.to_path_buf());
    std::fs::read_to_string(variable("GOROOT").map(PathBuf::from).or_else(beside_go)?.join("go.env")).ok()
}

impl GoEnv {
    pub fn read() -> GoEnv {
        let user = GoEnv::user_file().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        let installed = installed_go_env();
        let lines = installed.as_deref().unwrap_or(gantry_stdmod::embedded::GO_ENV).lines().chain(user.lines());
        let settings =
            lines.filter(|line| line.starts_with(char::is_uppercase)).filter_map(|line| line.split_once('='));
        GoEnv { from_files: settings.map(|(name, value)| (name.to_string(), value.to_string())).collect() }
    }

    /// The file that `go env -w` writes.
    pub fn user_file() -> Option<PathBuf> {
        match variable("GOENV") {
            Some(path) => (path != "off").then(|| path.into()),
            None => Some(user_directory("XDG_CONFIG_HOME", ".config")?.join("go/env")),
        }
    }

    /// The value of a setting or its default, which may be empty.
    pub fn get(&self, name: &str) -> String {
        let set = variable(name).or_else(|| self.from_files.get(name).filter(|value| !value.is_empty()).cloned());
        set.unwrap_or_else(|| match name {
            "GOPATH" => variable("HOME").map(|home| format!("{home}/go")).unwrap_or_default(),
            "GOMODCACHE" => self.under_gopath("pkg/mod"),
            "GONOPROXY" | "GONOSUMDB" => self.get("GOPRIVATE"),
            _ => String::new(),
        })
    }

    pub(crate) fn skips_checksum_database(&self, module_path: &str) -> bool {
        self.get("GOSUMDB") == "off" || crate::path::matches_list(&self.get("GONOSUMDB"), module_path)
    }

    /// A directory under the first element of GOPATH, or nothing.
    pub fn under_gopath(&self, directory: &str) -> String {
        let gopath = self.get("GOPATH");
        let first = gopath.split(':').next().filter(|first| !first.is_empty());
        first.map(|first| format!("{}/{directory}", first.trim_end_matches('/'))).unwrap_or_default()
    }
}
