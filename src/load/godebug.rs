//! A program's default GODEBUG settings, from its `go` line, its `godebug` lines and its `//go:debug` comments.

use std::collections::BTreeMap;

use gantry_base::{Diagnostic, Map, Position};
use gantry_contract::Release;
use gantry_modules::GoVersion;
use gantry_stdmod::File;

use crate::godebug_table::Table;
use crate::{Loader, PackageId};

/// The key and the value of a `//go:debug` line.
fn split_setting(text: &str) -> Result<(&str, &str), String> {
    let (key, value) = text.split_once('=').ok_or("missing key=value")?;
    for (part, text) in [("key", key), ("value", value)] {
        if let Some(found) = text.chars().find(|c| matches!(c, ' ' | '\t' | ',')) {
            return Err(format!("{part} contains {}", if found == ',' { "comma" } else { "space" }));
        }
    }
    Ok((key, value))
}

/// The minor version in the value of `default`.
fn default_minor(value: &str, release: Release) -> Result<u32, String> {
    let version = value.strip_prefix("go").and_then(GoVersion::parse).filter(|go| go.minor <= release.minor());
    Ok(version.ok_or(format!("godebug default={value} is not a Go version up to {release}"))?.minor)
}

impl Loader {
    /// Finds the mistakes in the `//go:debug` lines of a package, also where they have no effect.
    pub(crate) fn check_godebug(&mut self, id: PackageId) {
        let (mut seen, mut errors) = (Map::default(), Vec::new());
        for (file, header) in self.graph[id].go_files.iter().filter_map(|file| Some((file, file.header().ok()?))) {
            for line in &header.godebug {
                let position = Position { file: file.path(), line: line.line, column: line.column };
                let message = match self.checked_key(&line.text).map(|key| (key, seen.insert(key, position))) {
                    Err(cause) => format!("invalid //go:debug: {cause}"),
                    Ok((key, Some(other))) => format!("repeated //go:debug for {key}\n\t{other}: previous //go:debug"),
                    Ok((_, None)) => continue,
                };
                errors.push(Diagnostic::new(position, message));
            }
        }
        self.graph[id].errors.extend(errors);
    }

    fn checked_key<'a>(&self, text: &'a str) -> Result<&'a str, String> {
        let (key, value) = split_setting(text)?;
        self.check_setting("//go:debug", key, value)?;
        Ok(key)
    }

    /// Finds a mistake in the `godebug` lines of `go.mod` or `go.work`, whether or not a program is built.
    pub(crate) fn check_module_godebug(&self) -> Result<(), String> {
        let mut lines = self.modules.workspace.governing_file().into_iter().flat_map(|file| &file.godebug);
        lines.try_for_each(|(key, value)| self.check_setting("godebug", key, value))
    }

    fn check_setting(&self, directive: &'static str, key: &str, value: &str) -> Result<(), String> {
        if key == "default" {
            return default_minor(value, self.context.release).map(drop);
        }
        self.godebug_table()?.check(directive, key, value).map_err(|refusal| refusal.to_string())
    }

    /// The settings that the module and `files` spell out.
    fn chosen_godebug(&self, files: &[File]) -> Result<BTreeMap<&str, &str>, String> {
        let governing = self.modules.workspace.governing_file();
        let mut chosen: BTreeMap<&str, &str> = BTreeMap::new();
        chosen
            .extend(governing.iter().flat_map(|file| &file.godebug).map(|(key, value)| (key.as_str(), value.as_str())));
        for file in files {
            for line in &file.header()?.godebug {
                let (key, value) = split_setting(&line.text)
                    .map_err(|cause| format!("{}:{}: invalid //go:debug: {cause}", file.path(), line.line))?;
                chosen.insert(key, value);
            }
        }
        Ok(chosen)
    }

    /// The value of `fips140` that a program has by default, if it turns that mode on.
    pub fn fips_mode(&self, files: &[File]) -> Option<&str> {
        self.chosen_godebug(files).ok()?.remove("fips140").filter(|&mode| mode != "off")
    }

    /// The value of `runtime.godebugDefault` for a program whose main package, or whose tests, are `files`.
    pub fn default_godebug(&self, files: &[File]) -> Result<String, String> {
        let governing = self.modules.workspace.governing_file();
        let release = self.context.release;
        let mut chosen = self.chosen_godebug(files)?;
        let minor = match chosen.remove("default") {
            Some(value) => default_minor(value, release)?,
            None => governing.map_or(release.minor(), |file| file.go_version().minor),
        };
        if minor == release.minor() && chosen.is_empty() {
            return Ok(String::new());
        }
        let table = self.godebug_table()?;
        for (key, value) in &chosen {
            table.check("godebug", key, value).map_err(|refusal| refusal.to_string())?;
        }
        for (key, old) in table.changed_since(minor) {
            chosen.entry(key).or_insert(old);
        }
        Ok(chosen.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","))
    }

    fn godebug_table(&self) -> Result<Table, String> {
        let path = self.context.files.std.directory("internal/godebugs").join("table.go");
        let file = self.context.files.file(&path).ok_or(format!("{} is missing", path.display()))?;
        std::str::from_utf8(file.contents()?).map(Table).map_err(|cause| cause.to_string())
    }
}
