//! The packages of a test binary: the tested one with its test files, the external tests, and the generated program.

use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::{Map, Symbol, sym};
use gantry_stdmod::{File, Std, pack};

use crate::imports::Origin;
use crate::sources::{self, is_test};
use crate::{Loader, Package, PackageId, Patches};

pub struct TestPackages {
    pub tested: PackageId,
    /// The tested package with its own test files. It is `tested` itself if nothing sets it apart.
    pub internal: PackageId,
    pub external: Option<PackageId>,
    pub internal_files: Vec<File>,
    pub external_files: Vec<File>,
    /// Where the tests run.
    pub directory: PathBuf,
}

/// Finds an installed Go of the same version as `std`, which has its tests.
pub fn installed_go(std: &Std) -> Option<PathBuf> {
    let suits = |goroot: &PathBuf| {
        let version_file = std::fs::read(goroot.join("VERSION")).unwrap_or_default();
        pack::go_version(&version_file) == std.go_version && goroot.join("src/testing/testing_test.go").exists()
    };
    let ask_go = || {
        String::from_utf8(Command::new(gantry_modules::find_go()?).args(["env", "GOROOT"]).output().ok()?.stdout).ok()
    };
    let known = [Some(std.root.clone()), std::env::var_os("GOROOT").map(PathBuf::from)];
    known.into_iter().flatten().find(suits).or_else(|| ask_go().map(|goroot| goroot.trim().into()).filter(suits))
}

impl Loader {
    fn installed_tests(&self, goroot: &Path, import_path: &str) -> Vec<File> {
        let wanted = |name: &str| name.ends_with("_test.go") && self.context.is_source_name(name);
        let listing = self.context.files.list_installed(&goroot.join("src").join(import_path), &wanted);
        listing.map(|listing| listing.files).unwrap_or_default()
    }

    pub(crate) fn has_installed_tests(&self, import_path: &str) -> bool {
        let is_active =
            |file: &File| file.header().is_ok_and(|header| header.is_active(&self.context.tags) == Ok(true));
        self.test_goroot.as_ref().is_some_and(|goroot| self.installed_tests(goroot, import_path).iter().any(is_active))
    }

    /// Loads a package's tests, if it has any. `separate` asks for a copy even of a package without internal tests.
    pub fn test_packages(&mut self, tested: PackageId, separate: bool) -> Option<TestPackages> {
        let mut internal =
            Package { runtime: None, for_test: Some(self.graph[tested].path), ..self.graph[tested].clone() };
        let mut directory = internal.directory.clone();
        if let Some(goroot) = self.test_goroot.as_ref().filter(|_| internal.standard) {
            internal.test_candidates = self.installed_tests(goroot, &internal.path);
            directory = goroot.join("src").join(internal.path.as_str());
        }
        let (mut internal_files, mut external_files) = (Vec::new(), Vec::new());
        for file in internal.test_candidates.clone().into_iter().filter(is_test) {
            let is_active = internal.path == "command-line-arguments" || self.context.is_active(file, &mut internal);
            let Some(header) = file.header().ok().filter(|_| is_active) else { continue };
            if header.imports_package("C") {
                internal.fail(format!("use of cgo in test {} not supported", file.path()));
            }
            let tested_name = header.package.strip_suffix("_test").filter(|_| internal.name != &*header.package);
            sources::claim_name(&mut internal, tested_name.unwrap_or(&header.package), file);
            if tested_name.is_some() { &mut external_files } else { &mut internal_files }.push(file);
        }
        if let Some(reason) = internal.needs_go.take() {
            self.graph[tested].needs_go = Some(reason);
        }
        if internal_files.is_empty()
            && external_files.is_empty()
            && internal.errors.len() == self.graph[tested].errors.len()
        {
            return None;
        }
        let external_name = Symbol::new(&format!("{}_test", internal.name));
        let Patches { source, alt, .. } = self.context.patches(&mut internal, true);
        let is_external = |file: &File| file.header().is_ok_and(|header| external_name == &*header.package);
        let (external_source, source) = source.into_iter().partition(is_external);
        let (external_alt, alt) = alt.into_iter().partition(is_external);

        let external = (!external_files.is_empty()).then(|| {
            let path = Symbol::new(&format!("{}_test", internal.path));
            let blank = self.empty_package(path, internal.directory.clone(), internal.module.clone());
            let Package { standard, for_test, language, .. } = internal;
            let package = Package { name: external_name, standard, for_test, language, ..blank };
            self.add_with_tests(package, &external_files, external_source, external_alt)
        });
        let is_apart = separate || !internal_files.is_empty() || internal.name == "main" || !internal.errors.is_empty();
        let internal = if is_apart { self.add_with_tests(internal, &internal_files, source, alt) } else { tested };
        Some(TestPackages { tested, internal, external, internal_files, external_files, directory })
    }

    fn add_with_tests(&mut self, mut package: Package, files: &[File], source: Vec<File>, alt: Vec<File>) -> PackageId {
        package.go_files.extend(files);
        package.patches.source.extend(&source);
        package.patches.alt.extend(&alt);
        self.context.resolve_embeds(&mut package, files, true);
        let id = self.graph.add(package);
        self.follow(id, files, Origin::Source);
        self.follow(id, &source, Origin::SourcePatch);
        self.follow(id, &alt, Origin::Trusted);
        id
    }

    /// Adds a copy of a main package that is compiled like any other package.
    pub fn add_unlinked(&mut self, id: PackageId) -> PackageId {
        self.graph.add(Package { runtime: None, ..self.graph[id].clone() })
    }

    /// Adds a generated file to a package, with its imports. It comes first, so that no variable waits for one of its own.
    pub fn add_generated(&mut self, id: PackageId, file: File) {
        self.graph[id].go_files.insert(0, file);
        self.follow(id, &[file], Origin::Trusted);
    }

    /// Adds the program that runs `tests`. Its files may import the tested package and `<path>_test`.
    ///
    /// Whatever else in the binary imports the tested package is copied, so that it sees the variant with the tests.
    pub fn test_program(&mut self, tests: &TestPackages, files: &[File]) -> PackageId {
        let tested = &self.graph[tests.tested];
        let mut program =
            self.empty_package(Symbol::new(&format!("{}.test", tested.path)), tests.directory.clone(), None);
        (program.name, program.standard, program.module) = (sym!("main"), false, tested.module.clone());
        program.tests = Some(tests.tested);
        let own = [Some(tests.tested).filter(|_| !self.graph[tests.internal].go_files.is_empty()), tests.external]
            .into_iter()
            .flatten();
        program.imports = own.map(|package| crate::Import { spelling: self.graph[package].path, package }).collect();
        program.runtime = self.import(sym!("runtime")).map_err(|cause| program.fail(cause)).ok();
        let program = self.graph.add(program);
        files.iter().for_each(|&file| self.add_generated(program, file));
        if tests.internal != tests.tested {
            self.substitute(program, tests);
        }
        program
    }

    fn substitute(&mut self, program: PackageId, tests: &TestPackages) {
        let path = self.graph[tests.tested].path;
        if let Some(chain) = self.chain_to(tests.internal, tests.tested) {
            let links: String = chain.iter().map(|&id| format!("\n\timports {}", self.graph[id].path)).collect();
            self.graph[program].fail(format!("package {path}{links}: import cycle not allowed in test"));
            return;
        }
        let mut copies = Map::from_iter([(tests.tested, tests.internal)]);
        for id in self.graph.closure(&[program], true).into_iter().filter(|&id| id != tests.tested) {
            if id != program && self.graph[id].imports.iter().all(|import| !copies.contains_key(&import.package)) {
                continue;
            }
            let is_own = id == program || Some(id) == tests.external;
            let copy =
                if is_own { id } else { self.graph.add(Package { for_test: Some(path), ..self.graph[id].clone() }) };
            let package = &mut self.graph[copy];
            for target in package.imports.iter_mut().map(|import| &mut import.package).chain(&mut package.runtime) {
                *target = copies.get(target).copied().unwrap_or(*target);
            }
            copies.insert(id, copy);
        }
    }

    /// The packages through which `from` imports `to`, ending with `to`.
    fn chain_to(&self, from: PackageId, to: PackageId) -> Option<Vec<PackageId>> {
        let mut next = Map::from_iter([(to, None)]);
        for id in self.graph.closure(&[from], false) {
            if let Some(import) = self.graph[id].imports.iter().find(|import| next.contains_key(&import.package)) {
                next.insert(id, Some(import.package));
            }
        }
        Some(std::iter::successors(*next.get(&from)?, |id| next[id]).collect())
    }
}
