//! The package arguments of a command: import paths, directories, wildcards, `std`, `all`, `work`, `tool` and files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gantry_base::{Set, Symbol, sym};
use gantry_modules::path;
use gantry_stdmod::absolute;

use crate::imports::ImportError;
use crate::sources::{self, Absence};
use crate::{Loader, Package, PackageId};

/// A package that the command line names.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub id: PackageId,
    /// Whether it was named without a wildcard.
    pub is_literal: bool,
}

/// Whether `pattern` matches `path`. `...` matches any text outside `vendor`, and `x/...` matches `x` too.
fn matches_pattern(pattern: &str, path: &str) -> bool {
    fn matches(pattern: &str, path: &str) -> bool {
        let Some((literal, rest)) = pattern.split_once("...") else { return pattern == path };
        let Some(path) = path.strip_prefix(literal) else { return false };
        let is_vendored = |skipped: &str| skipped.starts_with("vendor/") || skipped.contains("/vendor/");
        let mut splits = (0..=path.len()).filter_map(|at| path.split_at_checked(at));
        splits.any(|(skipped, tail)| matches(rest, tail) && !is_vendored(skipped))
    }
    matches(pattern, path) || pattern.strip_suffix("/...").is_some_and(|parent| matches(parent, path))
}

fn join(parent: &str, name: &str) -> String {
    [parent, name].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}

impl Loader {
    /// Whether the pattern of a flag names a package that is already loaded. A test's packages go by the tested one.
    pub fn matches(&self, pattern: &str, id: PackageId) -> bool {
        let package = &self.graph[self.graph[id].tests.unwrap_or(id)];
        let import_path = package.path_of_directory();
        match pattern {
            "all" => true,
            "std" => package.standard,
            "cmd" => path::below(&import_path, "cmd").is_some(),
            "tool" => self.tool_paths().contains(import_path.as_str()),
            "work" => package.module.as_ref().is_some_and(|module| module.is_main),
            _ if path::is_relative(pattern) => {
                let pattern = absolute(&self.context.working_directory, pattern);
                matches_pattern(&pattern.to_string_lossy(), &package.directory.to_string_lossy())
            }
            _ => matches_pattern(pattern, &import_path),
        }
    }

    /// Loads what the arguments name, or the package in the working directory.
    pub fn load(&mut self, patterns: &[String]) -> Result<Vec<Root>, String> {
        self.check_module_godebug()?;
        let is_file = |pattern: &String| {
            let path = absolute(&self.context.working_directory, pattern);
            pattern.ends_with(".go") && self.context.files.file(&path).is_some()
        };
        if patterns.iter().any(is_file) {
            return Ok(vec![Root { id: self.load_files(patterns)?, is_literal: true }]);
        }
        let (mut roots, mut seen) = (Vec::new(), Set::default());
        for pattern in patterns.iter().map(String::as_str).chain(patterns.is_empty().then_some(".")) {
            let pattern = match pattern {
                "" => ".",
                "/" => pattern,
                _ => pattern.trim_end_matches('/'),
            };
            let is_literal = !pattern.contains("...") && !matches!(pattern, "std" | "cmd" | "all" | "work" | "tool");
            let is_directory = path::is_relative(pattern) || pattern.starts_with('/');
            if self.modules.mains.is_empty() && (is_directory || matches!(pattern, "all" | "work" | "tool")) {
                let directory = absolute(&self.context.working_directory, pattern);
                if self.context.files.std.import_path(&directory).is_none() {
                    return Err(self.modules.workspace.explain_no_mains().into());
                }
            }
            let found = match (is_literal, is_directory) {
                (true, true) => self.load_directory(pattern).map(|id| vec![id]),
                (true, false) if pattern.contains('@') => {
                    Err("can only use path@version syntax with 'install' and 'run'".into())
                }
                (true, false) => self.import(Symbol::new(pattern)).map(|id| vec![id]),
                (false, _) => {
                    self.load_wildcard(pattern, is_directory).map_err(|cause| format!("pattern {pattern}: {cause}"))
                }
            };
            let found = found.unwrap_or_else(|cause| {
                let directory = absolute(&self.context.working_directory, pattern);
                let has_go_files =
                    is_directory && self.context.files.has_file(&directory, &|name| name.ends_with(".go"));
                let path = if has_go_files { self.import_path_of(&directory) } else { None };
                let mut missing = Package { path: path.as_deref().unwrap_or(pattern).into(), ..Package::default() };
                missing.fail(cause);
                vec![self.graph.add(missing)]
            });
            if found.is_empty() {
                self.unmatched.push(pattern.to_string());
            }
            roots.extend(found.into_iter().filter(|&id| seen.insert(id)).map(|id| Root { id, is_literal }));
        }
        Ok(roots)
    }

    fn import_path_of(&self, directory: &Path) -> Option<String> {
        self.modules.import_path_of(directory).or_else(|| self.context.files.std.import_path(directory))
    }

    fn load_directory(&mut self, pattern: &str) -> Result<PackageId, String> {
        let directory = absolute(&self.context.working_directory, pattern);
        let has_tests = |import_path: String| self.has_installed_tests(&import_path);
        if !self.context.files.has_file(&directory, &|name| name.ends_with(".go"))
            && !self.context.files.std.import_path(&directory).is_some_and(has_tests)
        {
            let main = self.modules.mains.iter().find(|main| directory.starts_with(&main.directory));
            return Err(match (directory.metadata(), main.zip(self.import_path_of(&directory))) {
                (Ok(found), _) if found.is_dir() => format!("no Go files in {}", directory.display()),
                (Ok(_), Some((main, path))) => format!("main module ({}) does not contain package {path}", main.path),
                _ => format!("stat {}: directory not found", directory.display()),
            });
        }
        let import_path = self.import_path_of(&directory);
        self.import(import_path.ok_or_else(|| self.modules.explain_outside(&directory))?.into())
    }

    fn load_wildcard(&mut self, pattern: &str, is_directory: bool) -> Result<Vec<PackageId>, String> {
        let paths = match pattern {
            "std" => self.standard_paths("")?,
            "cmd" => self.paths_matching("cmd/...")?,
            "work" | "all" => self.main_paths()?,
            "tool" => self.tool_paths(),
            _ if is_directory => self.paths_below(pattern)?,
            _ => self.paths_matching(pattern)?,
        };
        let mut found = Vec::new();
        for import_path in paths {
            match self.try_import(import_path.into()) {
                Ok(id) => found.push(id),
                Err(ImportError::NothingToBuild(_)) => {}
                Err(ImportError::Unresolved(message)) => return Err(message),
            }
        }
        if pattern == "all" {
            let mut roots = found.clone();
            for id in found {
                let tests = self
                    .test_packages(id, false)
                    .into_iter()
                    .flat_map(|tests| tests.external.into_iter().chain([tests.internal]));
                roots.extend(tests);
            }
            for tool in self.tool_paths() {
                roots.push(self.import(tool.into())?);
            }
            found = self.graph.closure(&roots, true);
            found.retain(|&id| self.graph[id].for_test.is_none());
            found.sort_by_key(|&id| self.graph[id].path);
        }
        Ok(found)
    }

    fn tool_paths(&self) -> BTreeSet<String> {
        self.modules.workspace.mains.iter().flat_map(|main| main.file.tools.clone()).collect()
    }

    fn main_paths(&self) -> Result<BTreeSet<String>, String> {
        let mut paths = BTreeSet::new();
        for main in &self.modules.mains {
            paths.extend(self.walk(&main.directory, false)?.iter().map(|rest| join(&main.path, rest)));
        }
        paths.retain(|import_path| matches_pattern("...", import_path));
        Ok(paths)
    }

    /// The packages of std in and below the directory `top`.
    fn standard_paths(&self, top: &str) -> Result<BTreeSet<String>, String> {
        let std = &self.context.files.std;
        let root = self.test_goroot.as_ref().map_or(std.directory(top), |goroot| goroot.join("src").join(top));
        let below = self.walk(&root, false)?.into_iter().map(|rest| join(top, &rest));
        let paths = below.map(|rest| std.import_path(&std.root.join("src").join(&rest)).unwrap_or(rest));
        Ok(paths.filter(|import_path| !matches!(import_path.as_str(), "builtin" | "runtime/cgo")).collect())
    }

    fn paths_matching(&mut self, pattern: &str) -> Result<BTreeSet<String>, String> {
        let literal = pattern.split("...").next().unwrap_or(pattern);
        let top = literal.rsplit_once('/').map_or("", |(top, _)| top);
        let overlaps = |module: &str| module.starts_with(literal) || path::below(literal, module).is_some();
        let may_be_standard = path::looks_standard(literal) && path::below(top, "cmd").is_none();
        let mut paths = if may_be_standard { self.standard_paths(top)? } else { BTreeSet::new() };
        paths.extend(self.modules.vendored_packages().map(String::from));
        let dependencies = self.modules.dependencies(&overlaps)?;
        for module in self.modules.mains.iter().filter(|main| overlaps(&main.path)).chain(&dependencies) {
            paths.extend(self.walk(&module.directory, false)?.iter().map(|rest| join(&module.path, rest)));
        }
        paths.retain(|import_path| matches_pattern(pattern, import_path));
        Ok(paths)
    }

    fn paths_below(&self, pattern: &str) -> Result<BTreeSet<String>, String> {
        let literal = pattern.split("...").next().unwrap_or(pattern);
        let (written, rest) = pattern.split_at(literal.rfind('/').map_or(0, |at| at + 1));
        let top = absolute(&self.context.working_directory, written);
        let is_main = |directory: &Path| self.modules.mains.iter().any(|main| main.directory.starts_with(directory));
        if self.import_path_of(&top).is_none() && !(is_main(&top) && self.modules.workspace.work.is_some()) {
            let (prefix, scope) = (written.trim_end_matches('/'), self.modules.workspace.describe_scope());
            return Err(format!("directory prefix {prefix} does not contain {scope}"));
        }
        let directories = self.walk(&top, self.modules.workspace.work.is_some())?;
        if directories.is_empty() && !top.is_dir() {
            return Err(format!("lstat {written}: no such file or directory"));
        }
        let matching = directories.iter().filter(|directory| matches_pattern(rest, directory));
        Ok(matching.filter_map(|directory| self.import_path_of(&absolute(&top, directory))).collect())
    }

    /// The directories with Go files in and below `top`, as paths from it. Other modules are left out, except that
    /// `into_mains` enters those of the workspace.
    fn walk(&self, top: &Path, into_mains: bool) -> Result<Vec<String>, String> {
        let (files, mut found, mut pending) = (&self.context.files, Vec::new(), vec![String::new()]);
        let wanted = |name: &str| name == "go.mod" || name.ends_with(".go") && !name.starts_with(['.', '_']);
        while let Some(relative) = pending.pop() {
            let directory = absolute(top, &relative);
            let is_installed = self.test_goroot.as_ref().is_some_and(|goroot| directory.starts_with(goroot));
            let listing = if is_installed {
                files.list_installed(&directory, &wanted)?
            } else {
                files.list(&directory, &wanted)?
            };
            let is_module = !relative.is_empty() && listing.files.iter().any(|file| file.name() == "go.mod");
            let is_entered = into_mains && self.modules.mains.iter().any(|main| main.directory == directory);
            if is_module && !is_entered || self.is_ignored(&directory) {
                continue;
            }
            let visible =
                listing.directories.iter().filter(|name| !name.starts_with(['.', '_']) && *name != "testdata");
            pending.extend(visible.map(|name| join(&relative, name)));
            if listing.files.iter().any(|file| file.name() != "go.mod") {
                found.push(relative);
            }
        }
        Ok(found)
    }

    /// Whether an `ignore` line of a main module names the directory.
    fn is_ignored(&self, directory: &Path) -> bool {
        self.modules.workspace.mains.iter().any(|main| {
            let Ok(relative) = directory.strip_prefix(&main.directory) else { return false };
            main.file.ignores.iter().any(|ignored| match ignored.strip_prefix("./") {
                Some(rooted) => relative.starts_with(rooted),
                None => format!("/{}/", relative.display()).contains(&format!("/{}/", ignored.trim_matches('/'))),
            })
        })
    }

    /// Makes a package of the named files, whatever their build constraints. Hidden files do not count.
    fn load_files(&mut self, names: &[String]) -> Result<PackageId, String> {
        let paths: Vec<PathBuf> = names.iter().map(|name| absolute(&self.context.working_directory, name)).collect();
        let directory = paths[0].parent().unwrap_or(Path::new("/"));
        let mut package = self.empty_package(sym!("command-line-arguments"), directory.into(), None);
        package.standard = false;
        for (name, path) in names.iter().zip(&paths) {
            if !name.ends_with(".go") {
                return Err(format!("named files must be .go files: {name}"));
            }
            let file = self.context.files.file(path).ok_or(format!("stat {name}: no such file or directory"))?;
            if path.parent() != Some(directory) {
                let written = |name: &str| name.rsplit_once('/').map_or(".", |(directory, _)| directory).to_string();
                let (first, other) = (written(&names[0]), written(name));
                return Err(format!("named files must all be in one directory; have {first} and {other}"));
            }
            if path.file_name().is_some_and(|name| matches!(name.as_encoded_bytes(), [b'_' | b'.', ..])) {
                continue;
            }
            file.header()?;
            if paths.iter().filter(|other| *other == path).count() > 1 {
                return Err(format!("{name} is named twice"));
            } else if sources::is_test(&file) {
                package.test_candidates.push(file);
            } else {
                self.context.add_file(&mut package, file);
            }
        }
        let is_empty = package.go_files.is_empty() && package.test_candidates.is_empty();
        if is_empty && !package.cgo_files.is_empty() && package.needs_go.is_none() {
            return Err(Absence::Excluded.explain(&package));
        }
        if is_empty && package.cgo_files.is_empty() {
            return Err(format!("package command-line-arguments: no Go files in {}", directory.display()));
        }
        let id = self.graph.add(package);
        self.complete(id);
        Ok(id)
    }
}

#[cfg(test)]
mod tests {
    use super::matches_pattern;

    #[test]
    fn wildcards() {
        for (pattern, path, expected) in [
            ("net/...", "net", true),
            ("net/...", "net/http/pprof", true),
            ("net/...", "network", false),
            ("net...", "network", true),
            ("a/.../c", "a/b/b/c", true),
            ("a/...", "a/vendor", true),
            ("a/...", "a/vendor/x", false),
            ("a/vendor/...", "a/vendor/x", true),
            ("...", "", true),
        ] {
            assert_eq!(matches_pattern(pattern, path), expected, "{pattern} {path}");
        }
    }
}
