//! The installed Go distribution, as a source of packages to import.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use gantry_base::{Diagnostic, Map, Symbol};
use gantry_check::{Config, check_declarations, check_package};
use gantry_contract::Release;
use gantry_syntax::ast::File;
use gantry_syntax::parse_file;
use gantry_types::{Package, export_package, import_package};

pub struct Goroot {
    pub path: PathBuf,
    pub release: Release,
    /// Each after those that it imports.
    pub packages: Vec<Listed>,
    by_path: Map<Symbol, usize>,
}

/// A package as `go list` describes it.
pub struct Listed {
    pub path: Symbol,
    pub files: Vec<PathBuf>,
    /// The tests that belong to the package itself.
    pub test_files: Vec<PathBuf>,
    pub has_assembly: bool,
    imported: OnceLock<Result<Package, String>>,
}

pub struct Checked {
    /// As importers see it, if it has no errors.
    pub package: Option<Package>,
    pub errors: Vec<Diagnostic>,
}

pub fn sorted_entries(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).unwrap_or_else(|error| panic!("{}: {error}", directory.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the directory is readable").path()).collect();
    paths.sort();
    paths
}

fn go(args: &[&str]) -> String {
    let output = Command::new("go").args(args).env("CGO_ENABLED", "0").output().expect("go is installed");
    assert!(output.status.success(), "go {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_string()
}

/// For the language version that a `-lang` flag among `flags` asks for, or else the latest.
pub fn config<'a>(path: &str, release: Release, flags: impl IntoIterator<Item = &'a str>) -> Config {
    let language = flags.into_iter().find_map(|flag| flag.strip_prefix("-lang=go1.")?.parse().ok());
    Config { language: language.unwrap_or(release.minor()), ..Config::new(path.into(), release) }
}

pub fn parse(paths: &[PathBuf], release: Release) -> (Vec<File>, Vec<Diagnostic>) {
    let parse_one = |path: &PathBuf| {
        parse_file(Symbol::new(&path.to_string_lossy()), std::fs::read(path).expect("the file is readable"), release)
    };
    let (files, errors): (Vec<_>, Vec<_>) = paths.iter().map(parse_one).unzip();
    (files, errors.concat())
}

impl Listed {
    fn from_line(line: &str) -> Listed {
        let [path, directory, files, test_files, assembly] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("go list printed {line}")
        };
        let paths = |names: &str| names.split_whitespace().map(|name| Path::new(directory).join(name)).collect();
        Listed {
            path: path.into(),
            files: paths(files),
            test_files: paths(test_files),
            has_assembly: !assembly.is_empty(),
            imported: OnceLock::new(),
        }
    }

    pub fn config(&self, release: Release) -> Config {
        // The runtime supplies function bodies to packages without assembly.
        let allow_missing_bodies = self.has_assembly || !self.path.starts_with("cmd/");
        Config { standard: true, allow_missing_bodies, ..Config::new(self.path, release) }
    }
}

impl Goroot {
    /// Lists the packages that match `patterns`, and all that they import.
    pub fn new(release: Release, patterns: &[&str]) -> &'static Goroot {
        let format = r#"{{.ImportPath}}|{{.Dir}}|{{join .GoFiles " "}}|{{join .TestGoFiles " "}}|{{join .SFiles " "}}"#;
        let listing = go(&[&["list", "-deps", "-pgo=off", "-f", format], patterns].concat());
        let packages: Vec<_> = listing.lines().map(Listed::from_line).collect();
        let by_path = packages.iter().enumerate().map(|(index, package)| (package.path, index)).collect();
        Box::leak(Box::new(Goroot { path: go(&["env", "GOROOT"]).into(), release, packages, by_path }))
    }

    /// A package of the distribution, through its export data. `importer` is the path of the package that asks.
    pub fn import(&'static self, importer: &str, path: Symbol) -> Result<Package, String> {
        let vendor = if importer.starts_with("cmd/") { "cmd/vendor" } else { "vendor" };
        let index = self.by_path.get(&path).or_else(|| self.by_path.get(&format!("{vendor}/{path}").into()));
        let listed = &self.packages[*index.ok_or("no such package")?];
        let import = || {
            let (files, _) = parse(&listed.files, self.release);
            let declarations =
                check_declarations(&files, listed.config(self.release), &|path| self.import(&listed.path, path));
            match declarations.errors.first() {
                Some(_) => Err("it has errors".to_string()),
                None => Ok(self.reimport(declarations.package, &[])),
            }
        };
        listed.imported.get_or_init(import).clone()
    }

    fn reimport(&'static self, package: Package, earlier: &[Package]) -> Package {
        let (itself, earlier) = (Arc::new(OnceLock::new()), earlier.to_vec());
        let resolver = {
            let itself = itself.clone();
            move |path| {
                let local = itself.get().into_iter().chain(&earlier).find(|known: &&Package| known.path() == path);
                local.copied().unwrap_or_else(|| self.import("", path).expect("it has been imported before"))
            }
        };
        *itself.get_or_init(|| import_package(export_package(package).leak(), Arc::new(resolver)))
    }

    /// Checks a package that may import the `earlier` ones as `./name`. Like gc, it stops after syntax errors, unless
    /// the configuration asks for the language only.
    pub fn check_files(&'static self, paths: &[PathBuf], config: Config, earlier: &[Package]) -> Checked {
        let (files, mut errors) = parse(paths, self.release);
        if files.iter().any(|file| file.syntax_error.is_some()) && !config.language_only {
            return Checked { package: None, errors };
        }
        let importer = |path: Symbol| match path.strip_prefix("./").or_else(|| path.strip_prefix("test/")) {
            Some(name) => {
                let found = earlier.iter().find(|package| package.path().strip_prefix("test/") == Some(name));
                found.copied().ok_or_else(|| "no such package".to_string())
            }
            None => self.import("", path),
        };
        let package = match check_package(&files, config, &importer) {
            Ok(checked) => errors.is_empty().then(|| self.reimport(checked.declarations.package, earlier)),
            Err(found) => {
                errors.extend(found);
                None
            }
        };
        Checked { package, errors }
    }
}
