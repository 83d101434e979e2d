//! Trees of patches, laid out by import path.

use std::path::{Path, PathBuf};

use gantry_base::Symbol;
use gantry_stdmod::{File, FileSystem};

#[derive(Clone, Debug)]
pub struct Tree {
    /// Where the tree is, or was when it was embedded.
    pub root: PathBuf,
    /// The files by their paths under the root, in order. Without them the tree is read from disk.
    pub embedded: Option<&'static [(&'static str, &'static [u8])]>,
}

#[derive(Clone, Debug)]
pub struct Trees {
    /// gantry's own source patches, then the user's.
    pub source: Vec<Tree>,
    pub alt: Tree,
}

impl Tree {
    /// In the root of a tree of source patches: the hashes of the upstream text that the patches were written against.
    pub const RECORD: &str = "upstream.sum";

    /// The files of the directory `path` whose names `wanted` accepts.
    pub fn files(&self, files: &FileSystem, path: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<File>, String> {
        let Some(embedded) = self.embedded else { return files.files(&self.root.join(path), wanted) };
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        let below = embedded[embedded.partition_point(|&(name, _)| name < prefix.as_str())..].iter();
        let named = below.map_while(|&(full, contents)| Some((full.strip_prefix(&prefix)?, full, contents)));
        let file =
            |(_, full, contents)| File::in_memory(Symbol::new(&self.root.join(full).to_string_lossy()), contents);
        Ok(named.filter(|(name, ..)| !name.contains('/') && wanted(name)).map(file).collect())
    }

    /// The file `name`, which may climb, as seen from the directory `path`.
    pub fn file(&self, files: &FileSystem, path: &str, name: &str) -> Option<File> {
        let full = gantry_stdmod::absolute(&Path::new("/").join(path), name);
        let (directory, name) = full.to_str()?.rsplit_once('/')?;
        self.files(files, directory.trim_start_matches('/'), &|candidate| candidate == name).ok()?.pop()
    }

    pub fn record(&self, files: &FileSystem) -> Option<File> {
        self.file(files, "", Tree::RECORD)
    }

    pub fn holds(&self, file: File) -> bool {
        Path::new(file.path().as_str()).starts_with(&self.root)
    }

    /// The import paths that have Go files here, in order.
    pub fn packages(&self, files: &FileSystem) -> Result<Vec<String>, String> {
        let mut packages = Vec::new();
        let mut pending = Vec::from_iter(self.embedded.is_none().then(PathBuf::new));
        while let Some(path) = pending.pop() {
            let listing = files.list(&self.root.join(&path), &|name| name.ends_with(".go"))?;
            pending.extend(listing.directories.iter().map(|name| path.join(name)));
            packages.extend(listing.files.first().map(|_| path.to_string_lossy().into_owned()));
        }
        let go_files = self.embedded.into_iter().flatten().filter(|(name, _)| name.ends_with(".go"));
        packages.extend(go_files.filter_map(|(name, _)| Some(name.rsplit_once('/')?.0.to_string())));
        packages.sort();
        packages.dedup();
        Ok(packages)
    }
}
