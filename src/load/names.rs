//! The names that `go` refuses, since they would not mean the same on every system or to every tool.

use gantry_base::{Map, Symbol};

use crate::{Loader, Package, PackageId};

/// Whether a tool could not take the name for a flag.
fn is_safe(name: &str) -> bool {
    name.starts_with(|first: char| {
        first.is_ascii_alphanumeric() || matches!(first, '.' | '_' | '/') || !first.is_ascii()
    })
}

fn check_files(package: &Package) -> Result<(), String> {
    let mut by_folded_name = Map::default();
    for name in package
        .go_files
        .iter()
        .chain(&package.assembly)
        .chain(&package.c.sources)
        .chain(&package.test_candidates)
        .map(|file| file.name())
    {
        if let Some(other) = by_folded_name.insert(name.to_lowercase(), name) {
            return Err(format!("case-insensitive file name collision: {other:?} and {name:?}"));
        }
        if !is_safe(name) {
            return Err(format!("invalid input file name {name:?}"));
        }
    }
    let last = package.path.rsplit('/').next().unwrap_or_default();
    if !is_safe(last) {
        return Err(format!("invalid input directory name {last:?}"));
    }
    if package.directory.to_string_lossy().contains(['\r', '\n']) {
        return Err(format!("invalid package directory {:?}", package.directory));
    }
    Ok(())
}

impl Loader {
    /// The error for a path that differs only in case from one that is loaded.
    pub(crate) fn case_collision(&self, path: Symbol) -> Option<String> {
        let other = self.by_folded_path.get(&path.to_lowercase()).filter(|&&other| other != path)?;
        Some(format!("case-insensitive import collision: {:?} and {:?}", path.as_str(), other.as_str()))
    }

    pub(crate) fn check_names(&mut self, id: PackageId) {
        let package = &self.graph[id];
        if package.standard {
            return;
        }
        let path = package.path;
        let outcome = self.case_collision(path).map_or_else(|| check_files(package), Err);
        self.by_folded_path.entry(path.to_lowercase()).or_insert(path);
        if let Err(cause) = outcome {
            let importers = self.chain.iter().map(|&(importer, _)| self.graph[importer].path.as_str());
            let chain: Vec<&str> = importers.chain([path.as_str()]).collect();
            self.graph[id].fail(format!("package {}: {cause}", chain.join("\n\timports ")));
        }
    }
}
