//! `-overlay`: whole files replaced, added or deleted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{absolute, describe};

/// Maps an absolute path to where its bytes are, or to `None` if it is deleted.
#[derive(Debug, Default)]
pub struct Overlay(BTreeMap<PathBuf, Option<PathBuf>>);

#[derive(Deserialize)]
struct Json {
    #[serde(rename = "Replace", alias = "replace", default)]
    replace: BTreeMap<String, Option<String>>,
}

impl Overlay {
    /// Reads the JSON file at `path`. Relative paths in it start at `working_directory`.
    pub fn read(path: &Path, working_directory: &Path) -> Result<Overlay, String> {
        let text = std::fs::read(path)
            .map_err(|cause| format!("reading overlay: open {}: {}", path.display(), describe(&cause)))?;
        let json: Json = serde_json::from_slice(&text).map_err(|cause| format!("parsing overlay JSON: {cause}"))?;
        let mut files = BTreeMap::new();
        for (from, to) in json.replace {
            if from.is_empty() {
                return Err("empty string key in overlay map".to_string());
            }
            let to = to.filter(|to| !to.is_empty()).map(|to| absolute(working_directory, to));
            if files.insert(absolute(working_directory, &from), to).is_some() {
                return Err(format!("duplicate path {from} in overlay map"));
            }
        }
        Ok(Overlay(files))
    }

    pub(crate) fn get(&self, path: &Path) -> Option<Option<&Path>> {
        self.0.get(path).map(Option::as_deref)
    }

    /// The entries below `directory`, each with its path from there.
    pub(crate) fn below<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = (&'a Path, Option<&'a Path>)> {
        let from_directory = (std::ops::Bound::Excluded(directory), std::ops::Bound::Unbounded);
        let entries = self.0.range::<Path, _>(from_directory);
        entries.map_while(move |(path, to)| Some((path.strip_prefix(directory).ok()?, to.as_deref())))
    }
}
