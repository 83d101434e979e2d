//! Adds each package's test binary to the graph.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gantry_base::{Diagnostic, Position};
use gantry_gotest::cover::{self, Covered};
use gantry_gotest::{Suite, main_file};
use gantry_load::{Graph, PackageId, TestPackages};
use gantry_stdmod::File;

use super::Settings;
use crate::Outcome;
use crate::output_files::{self, NO_OUTPUT};
use crate::report::plain_error;
use crate::session::Session;

/// A package that the command line names.
pub(super) struct Subject {
    pub tested: PackageId,
    /// What has to compile: the test's main package, or without tests the package itself.
    pub root: Option<PackageId>,
    pub binary: Option<Binary>,
    /// The package's own blocks, when coverage is measured and it has no tests.
    pub untested: Option<Covered>,
    pub failure: Option<Fault>,
}

/// Why a package's tests cannot be run.
pub(super) struct Fault {
    pub stage: Stage,
    /// The first package that is to blame.
    pub culprit: String,
    /// What is still to be printed, each text with the package that it blames.
    pub errors: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Setup,
    Build,
    Vet,
}

pub(super) struct Binary {
    pub main: PackageId,
    pub packages: TestPackages,
    /// Where the user wants it.
    pub output: Option<PathBuf>,
}

impl Subject {
    /// The packages that vet checks.
    pub fn vetted(&self) -> Vec<PackageId> {
        match &self.binary {
            Some(Binary { packages, .. }) => [packages.internal].into_iter().chain(packages.external).collect(),
            None => Vec::from_iter(self.root),
        }
    }
}

impl Binary {
    /// The files whose `//go:debug` lines count.
    pub fn directive_files(&self, graph: &Graph) -> Vec<File> {
        [&graph[self.packages.tested].go_files[..], &self.packages.internal_files, &self.packages.external_files]
            .concat()
    }
}

struct Planner<'a, 'b> {
    session: &'a mut Session<'b>,
    settings: &'a Settings,
    /// What `-coverpkg` names. Without that flag each test covers its own package.
    shared_coverage: Option<Vec<(PackageId, Covered)>>,
}

/// Prints no error of a package, since the command may yet be handed over.
pub(super) fn plan(session: &mut Session, settings: &Settings) -> Outcome<Vec<Subject>> {
    let mut planner = Planner { session, settings, shared_coverage: None };
    planner.check_outputs()?;
    planner.cover_named_packages()?;
    Ok(planner.session.roots.clone().iter().map(|root| planner.subject(root.id)).collect())
}

impl Planner<'_, '_> {
    fn check_outputs(&self) -> Outcome {
        let mut writers: BTreeMap<PathBuf, Vec<PackageId>> = BTreeMap::new();
        for root in &self.session.roots {
            self.output(root.id).into_iter().for_each(|output| writers.entry(output).or_default().push(root.id));
        }
        let Some((output, packages)) = writers.iter().find(|(_, packages)| packages.len() > 1) else { return Ok(()) };
        if self.named_file().is_some() {
            return Err(plain_error(format!("with multiple packages, -o must refer to a directory or {NO_OUTPUT}")));
        }
        let paths: String = packages.iter().map(|&id| format!("\n{}", self.session.loader.graph[id].path)).collect();
        let name = output.file_name().unwrap_or_default().display();
        Err(plain_error(format!("cannot write test binary {name} for multiple packages:{paths}")))
    }

    fn cover_named_packages(&mut self) -> Outcome {
        let patterns = &self.session.flags.test.cover.packages;
        let (Some(mode), false) = (self.settings.cover, patterns.is_empty()) else {
            return Ok(());
        };
        let loader = &mut self.session.loader;
        let mut roots: Vec<PackageId> = self.session.roots.iter().map(|root| root.id).collect();
        for tests in roots.clone().into_iter().filter_map(|id| loader.test_packages(id, false)) {
            roots.extend(tests.external.into_iter().chain([tests.internal]));
        }
        self.shared_coverage = Some(self.session.cover_among(&roots, mode, "tested")?);
        Ok(())
    }

    fn subject(&mut self, tested: PackageId) -> Subject {
        let mut subject = Subject { tested, root: None, binary: None, untested: None, failure: None };
        let own_coverage = if self.shared_coverage.is_none() { self.settings.cover } else { None };
        let mut errors = Vec::new();
        let loader = &mut self.session.loader;
        if loader.graph[tested].standard && loader.test_goroot.is_none() {
            let version = &loader.context.files.std.go_version;
            let message =
                format!("the tests of std come from an installed {version}, and there is none; set GOROOT to one");
            errors.push(Diagnostic::new(Position::default(), message));
        } else if let Some(packages) = loader.test_packages(tested, own_coverage.is_some()) {
            match self.binary(packages) {
                Ok(binary) => (subject.root, subject.binary) = (Some(binary.main), Some(binary)),
                Err(error) => errors.push(error),
            }
        } else if loader.graph[tested].has_code() {
            // Nothing is linked, so a main package need not have a function `main`.
            let is_program = loader.graph[tested].is_program();
            subject.root = Some(if is_program { loader.add_unlinked(tested) } else { tested });
            let shared = self
                .shared_coverage
                .iter()
                .flatten()
                .find(|&&(id, _)| id == tested)
                .map(|(_, covered)| covered.clone());
            subject.untested = shared.or(own_coverage.map(|mode| {
                let copy = loader.graph.add(loader.graph[tested].clone());
                cover::instrument(loader, copy, mode)
            }));
        }
        let graph = &self.session.loader.graph;
        let mut blamed = graph.errors(&[tested]);
        if blamed.is_empty() {
            blamed = graph.errors(subject.root.as_slice());
        }
        if blamed.is_empty() {
            blamed.extend(errors.iter().map(|error| (tested, error)));
        }
        blamed.dedup_by_key(|(id, _)| *id);
        let rendered = |(id, error): (PackageId, _)| {
            (
                graph[id].culprit(error),
                format!("# {}\n{}", graph[tested].path, self.session.reporter().load_error(error)),
            )
        };
        let errors: Vec<(String, String)> = blamed.into_iter().map(rendered).collect();
        if let Some((culprit, _)) = errors.first() {
            subject.failure = Some(Fault { stage: Stage::Setup, culprit: culprit.clone(), errors });
        }
        subject
    }

    fn binary(&mut self, packages: TestPackages) -> Result<Binary, Diagnostic> {
        let suite = Suite::discover(&packages, self.session.loader.context.release)?;
        let output = self.output(packages.tested);
        let loader = &mut self.session.loader;
        let mut files = vec![main_file(&loader.graph, &packages, &suite)];
        if let Some(mode) = self.settings.cover {
            let own = self
                .shared_coverage
                .is_none()
                .then(|| vec![(packages.internal, cover::instrument(loader, packages.internal, mode))]);
            let roots: Vec<PackageId> = packages.external.into_iter().chain([packages.internal]).collect();
            let covered = own.iter().chain(&self.shared_coverage).flatten().map(|(_, covered)| covered);
            let covered = crate::coverage::linked(&loader.graph, &roots, covered);
            let patterns = &self.session.flags.test.cover.packages;
            let description = if patterns.is_empty() { String::new() } else { format!(" in {}", patterns.join(", ")) };
            files.push(cover::test_file(&covered, mode, &description));
        }
        Ok(Binary { main: loader.test_program(&packages, &files), packages, output })
    }

    /// The value of `-o`, unless that is a directory.
    fn named_file(&self) -> Option<&Path> {
        self.session.flags.output.as_deref().filter(|path| !output_files::is_directory(path))
    }

    fn output(&self, tested: PackageId) -> Option<PathBuf> {
        let named = self.session.flags.output.as_deref().unwrap_or(Path::new("."));
        if !self.settings.keeps_binaries || output_files::is_unwanted(named) {
            return None;
        }
        let path = gantry_stdmod::absolute(&self.session.loader.context.working_directory, named);
        let name = self.session.loader.graph[tested].test_binary_name();
        Some(if self.named_file().is_some() { path } else { path.join(name) })
    }
}
