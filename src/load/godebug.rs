//! A program's default GODEBUG settings, from its `go` line, its `godebug` lines and its `//go:debug` comments.

use std::collections::BTreeMap;

use gantry_header::target::GO_MINOR;
use gantry_modules::GoVersion;
use gantry_stdmod::File;

use crate::Loader;

/// A row of std's table of settings.
struct Setting {
    name: &'static str,
    /// The minor version that changed the default, and the value from before.
    change: Option<(u32, &'static str)>,
}

impl Loader {
    /// The value of `runtime.godebugDefault` for a program whose main package, or whose tests, are `files`.
    pub fn default_godebug(&self, files: &[File]) -> Result<String, String> {
        let governing = self.modules.workspace.governing_file();
        let mut chosen: BTreeMap<&str, &str> = BTreeMap::new();
        chosen
            .extend(governing.iter().flat_map(|file| &file.godebug).map(|(key, value)| (key.as_str(), value.as_str())));
        for file in files {
            for line in &file.header()?.godebug {
                let setting = line.text.split_once('=').filter(|_| !line.text.contains([' ', '\t', ',']));
                let (key, value) =
                    setting.ok_or(format!("{}:{}: //go:debug needs one key=value", file.path(), line.line))?;
                chosen.insert(key, value);
            }
        }
        let minor = match chosen.remove("default") {
            Some(value) => {
                let version = value.strip_prefix("go").and_then(GoVersion::parse).filter(|go| go.minor <= GO_MINOR);
                version.ok_or(format!("godebug default={value} is not a Go version up to go1.{GO_MINOR}"))?.minor
            }
            None => governing.map_or(GO_MINOR, |file| file.go_version().minor),
        };
        if minor == GO_MINOR && chosen.is_empty() {
            return Ok(String::new());
        }
        let table = self.settings()?;
        if let Some(unknown) = chosen.keys().find(|key| table.iter().all(|setting| setting.name != **key)) {
            return Err(format!("unknown godebug setting {unknown:?}"));
        }
        for setting in table {
            // Defaults go back no further than Go 1.20.
            if let Some((_, old)) = setting.change.filter(|&(changed, _)| minor.max(20) < changed) {
                chosen.entry(setting.name).or_insert(old);
            }
        }
        Ok(chosen.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","))
    }

    /// Reads the table from the std in use, since point releases add to it.
    fn settings(&self) -> Result<Vec<Setting>, String> {
        let path = self.context.files.std.directory("internal/godebugs").join("table.go");
        let file = self.context.files.file(&path).ok_or(format!("{} is missing", path.display()))?;
        let text = std::str::from_utf8(file.contents()?).map_err(|cause| cause.to_string())?;
        let setting = |line: &'static str| {
            let row = line.trim().strip_prefix('{')?.split('}').next()?;
            let field =
                |name: &str| Some(row.split(", ").find_map(|field| field.strip_prefix(name))?.trim_matches('"'));
            let change = field("Changed: ").and_then(|minor| minor.parse().ok()).zip(field("Old: "));
            field("Package: ").and(field("Name: ")).map(|name| Setting { name, change })
        };
        Ok(text.lines().filter_map(setting).collect())
    }
}
