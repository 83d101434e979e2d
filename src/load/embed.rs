//! Finds the files that `//go:embed` patterns name.

use std::collections::BTreeMap;
use std::path::Path;

use gantry_base::{Diagnostic, Map, Position};
use gantry_modules::{is_debug_setting_on, path};
use gantry_stdmod::{File, FileSystem, Listing, pack};

use crate::{Context, Embed, Package};

impl Context {
    /// Adds what `files` embed. The data of std's tests is only `installed`.
    pub(crate) fn resolve_embeds(&self, package: &mut Package, files: &[File], installed: bool) {
        for (file, header) in files.iter().filter_map(|file| Some((file, file.header().ok()?))) {
            let beside_file = Path::new(file.path().as_str()).parent().filter(|_| installed);
            for pattern in &header.embeds {
                if package.embeds.iter().any(|embed| embed.pattern == pattern.text) {
                    continue;
                }
                let directory = beside_file.unwrap_or(&package.directory);
                let installed = installed || pack::embeds_test_data(&pattern.text);
                let mut finder = Finder { files: &self.files, directory, installed, found: BTreeMap::new() };
                match finder.find(&pattern.text).map(|()| finder.found.into_iter().collect()) {
                    Ok(files) => package.embeds.push(Embed { pattern: pattern.text.to_string(), files }),
                    Err(cause) => {
                        let position = Position { file: file.path(), line: pattern.line, column: pattern.column };
                        package.errors.push(Diagnostic::new(position, format!("pattern {}: {cause}", pattern.text)));
                    }
                }
            }
        }
        if let Some((first, second)) = case_collision(&package.embeds) {
            package.fail(format!("case-insensitive file name collision: {first:?} and {second:?}"));
        }
    }
}

/// Two embedded files that could not both be checked out everywhere.
fn case_collision(embeds: &[Embed]) -> Option<(String, String)> {
    let mut spellings = Map::default();
    embeds.iter().flat_map(|embed| &embed.files).find_map(|(name, _)| {
        let other = spellings.insert(name.to_lowercase(), name).filter(|&other| other != name)?;
        Some((other.clone(), name.clone()))
    })
}

struct Finder<'a> {
    files: &'a FileSystem,
    directory: &'a Path,
    installed: bool,
    found: BTreeMap<String, File>,
}

/// Whether a module could not hold a file of this name.
fn is_bad_name(name: &str) -> bool {
    matches!(name, ".bzr" | ".git" | ".hg" | ".svn") || path::check_file_path(name).is_err()
}

impl Finder<'_> {
    /// `prefix` is empty or ends in a slash.
    fn list(&self, prefix: &str) -> Result<Listing, String> {
        let directory = gantry_stdmod::absolute(self.directory, prefix);
        if self.installed {
            self.files.list_installed(&directory, &|_| true)
        } else {
            self.files.list(&directory, &|_| true)
        }
    }

    fn is_module(&self, prefix: &str) -> bool {
        self.files.file(&self.directory.join(prefix).join("go.mod")).is_some()
    }

    fn find(&mut self, pattern: &str) -> Result<(), String> {
        let (glob, all) = pattern.strip_prefix("all:").map_or((pattern, false), |glob| (glob, true));
        let elements: Vec<&str> = glob.split('/').collect();
        if elements.iter().any(|element| matches!(*element, "" | "." | "..") || path::glob(element, "").is_none()) {
            return Err("invalid pattern syntax".to_string());
        }
        self.descend("", &elements, all)?;
        if self.found.is_empty() { Err("no matching files found".to_string()) } else { Ok(()) }
    }

    fn descend(&mut self, prefix: &str, elements: &[&str], all: bool) -> Result<(), String> {
        let Some((element, rest)) = elements.split_first() else { return Ok(()) };
        let (listing, matches) = (self.list(prefix)?, |name: &str| path::glob(element, name) == Some(true));
        for link in listing.links.iter().filter(|name| matches(name)) {
            let name = format!("{prefix}{link}");
            if !rest.is_empty() {
                self.refuse_below_link(&name, rest)?;
            } else if !is_debug_setting_on("embedfollowsymlinks")
                || listing.files.iter().all(|file| file.name() != link)
            {
                self.check("file", &name)?;
                return Err(format!("cannot embed irregular file {name}"));
            }
        }
        if rest.is_empty() {
            for &file in listing.files.iter().filter(|file| matches(file.name())) {
                let name = format!("{prefix}{}", file.name());
                self.check("file", &name)?;
                self.found.insert(name, file);
            }
        }
        for name in listing.directories.iter().filter(|name| matches(name)).map(|name| format!("{prefix}{name}")) {
            if !rest.is_empty() {
                self.descend(&format!("{name}/"), rest, all)?;
                continue;
            }
            self.check("directory", &name)?;
            if self.add_tree(&format!("{name}/"), all)? == 0 {
                return Err(format!("cannot embed directory {name}: contains no embeddable files"));
            }
        }
        Ok(())
    }

    /// A pattern is matched through a link to a directory, and must match nothing there.
    fn refuse_below_link(&self, link: &str, elements: &[&str]) -> Result<(), String> {
        let mut matched = vec![link.to_string()];
        for element in elements {
            for parent in std::mem::take(&mut matched) {
                let Listing { files, directories, links } = self.list(&format!("{parent}/")).unwrap_or_default();
                let names = files.iter().map(|file| file.name().to_string()).chain(directories).chain(links);
                let matching = names.filter(|name| path::glob(element, name) == Some(true));
                matched.extend(matching.map(|name| format!("{parent}/{name}")));
            }
        }
        let Some(name) = matched.first() else { return Ok(()) };
        let kind = if self.directory.join(name).is_dir() { "directory" } else { "file" };
        Err(format!("cannot embed {kind} {name}: in non-directory {link}"))
    }

    fn check(&self, kind: &str, name: &str) -> Result<(), String> {
        for prefix in path::prefixes(name) {
            let base = prefix.rsplit('/').next().unwrap_or(prefix);
            let cause = match (self.is_module(prefix), is_bad_name(base)) {
                (true, _) => "in different module".to_string(),
                (_, true) if prefix == name => format!("invalid name {base}"),
                (_, true) => format!("in invalid directory {base}"),
                _ => continue,
            };
            return Err(format!("cannot embed {kind} {name}: {cause}"));
        }
        Ok(())
    }

    /// Returns the number of files.
    fn add_tree(&mut self, prefix: &str, all: bool) -> Result<usize, String> {
        let listing = self.list(prefix)?;
        let is_hidden = |name: &str| name.starts_with(['.', '_']);
        let mut names = listing.files.iter().map(|file| file.name()).chain(listing.links.iter().map(String::as_str));
        // A file that no module could hold is an error, unless it is hidden.
        if let Some(name) = names.find(|name| !is_hidden(name) && is_bad_name(name)) {
            return Err(format!("cannot embed file {prefix}{name}: invalid name {name}"));
        }
        let is_wanted = |name: &str| !is_bad_name(name) && (all || !is_hidden(name));
        let mut count = 0;
        for &file in &listing.files {
            if is_wanted(file.name()) && listing.links.iter().all(|link| link != file.name()) {
                self.found.insert(format!("{prefix}{}", file.name()), file);
                count += 1;
            }
        }
        for below in listing.directories.iter().filter(|name| is_wanted(name)).map(|name| format!("{prefix}{name}/")) {
            count += if self.is_module(&below) { 0 } else { self.add_tree(&below, all)? };
        }
        Ok(count)
    }
}
