//! Adds each package's test binary to the graph.

use std::path::PathBuf;

use gantry_base::{Diagnostic, Map, Position};
use gantry_gotest::cover::{self, Covered};
use gantry_gotest::{Suite, main_file};
use gantry_load::{PackageId, TestPackages};

use super::Settings;
use crate::commands::build::NO_OUTPUT;
use crate::session::Session;
use crate::tool_flags::matches_package;

pub(super) struct Target {
    pub tested: PackageId,
    /// What has to compile: the test's main package, or without tests the package itself.
    pub root: Option<PackageId>,
    pub binary: Option<Binary>,
    /// The package's own blocks, when coverage is measured and it has no tests.
    pub untested: Option<Covered>,
    /// `setup` or `build`, and the package at fault.
    pub failure: Option<(&'static str, String)>,
}

pub(super) struct Binary {
    pub main: PackageId,
    pub packages: TestPackages,
    /// Where the user wants it.
    pub output: Option<PathBuf>,
}

struct Planner<'a, 'b> {
    session: &'a mut Session<'b>,
    settings: &'a Settings,
    /// What `-coverpkg` names. Without that flag each test covers its own package.
    shared_coverage: Option<Vec<(PackageId, Covered)>>,
}

pub(super) fn plan(session: &mut Session, settings: &Settings) -> Result<Vec<Target>, String> {
    let mut planner = Planner { session, settings, shared_coverage: None };
    planner.cover_named_packages()?;
    let targets: Vec<Target> = planner.session.roots.clone().iter().map(|root| planner.target(root.id)).collect();
    let mut writers = Map::default();
    for (target, output) in targets.iter().filter_map(|target| Some((target, target.binary.as_ref()?.output.as_ref()?)))
    {
        let path = session.loader.graph[target.tested].path;
        if let Some(other) = writers.insert(output, path) {
            return Err(format!("the test binaries of {other} and {path} would both be {}", output.display()));
        }
    }
    Ok(targets)
}

impl Planner<'_, '_> {
    fn cover_named_packages(&mut self) -> Result<(), String> {
        let Some((patterns, mode)) = self.session.arguments.get("coverpkg").zip(self.settings.cover) else {
            return Ok(());
        };
        let loader = &mut self.session.loader;
        let mut roots: Vec<PackageId> = self.session.roots.iter().map(|root| root.id).collect();
        for tests in roots.clone().into_iter().filter_map(|id| loader.test_packages(id, false)) {
            roots.extend(tests.external.into_iter().chain([tests.internal]));
        }
        let runtime = loader.import("runtime".into())?;
        let of_runtime = loader.graph.closure(&[runtime], false);
        let mut chosen = loader.graph.closure(&roots, false);
        chosen.retain(|&id| {
            loader.graph[id].for_test.is_none() && !of_runtime.contains(&id) && !loader.graph[id].go_files.is_empty()
        });
        for pattern in
            patterns.split(',').filter(|pattern| !chosen.iter().any(|&id| matches_package(pattern, loader, id)))
        {
            eprintln!("warning: no packages being tested depend on matches for pattern {pattern}");
        }
        chosen.retain(|&id| patterns.split(',').any(|pattern| matches_package(pattern, loader, id)));
        chosen.sort_by_key(|&id| loader.graph[id].path);
        self.shared_coverage = Some(chosen.into_iter().map(|id| (id, cover::instrument(loader, id, mode))).collect());
        Ok(())
    }

    fn target(&mut self, tested: PackageId) -> Target {
        let mut target = Target { tested, root: None, binary: None, untested: None, failure: None };
        let own_coverage = self.settings.cover.filter(|_| self.shared_coverage.is_none());
        let mut errors = Vec::new();
        let loader = &mut self.session.loader;
        if loader.graph[tested].standard && loader.test_goroot.is_none() {
            let release = &loader.context.files.std.release;
            let message =
                format!("the tests of std come from an installed {release}, and there is none; set GOROOT to one");
            errors.push(Diagnostic::new(Position::default(), message));
        } else if let Some(packages) = loader.test_packages(tested, own_coverage.is_some()) {
            match self.binary(packages) {
                Ok(binary) => (target.root, target.binary) = (Some(binary.main), Some(binary)),
                Err(error) => errors.push(error),
            }
        } else if !loader.graph[tested].go_files.is_empty() && loader.graph[tested].path != "unsafe" {
            target.root = Some(tested);
            let shared = self
                .shared_coverage
                .iter()
                .flatten()
                .find(|&&(id, _)| id == tested)
                .map(|(_, covered)| covered.clone());
            target.untested = shared.or(own_coverage.map(|mode| {
                let copy = loader.graph.add(loader.graph[tested].clone());
                cover::instrument(loader, copy, mode)
            }));
        }
        let graph = &self.session.loader.graph;
        let mut culprit = tested;
        if let Some((id, error)) =
            graph.errors(&[Some(tested), target.root].into_iter().flatten().collect::<Vec<_>>()).first()
        {
            (culprit, errors) = (*id, vec![(*error).clone()]);
        }
        if let Some(error) = errors.first() {
            let mut reporter = self.session.reporter();
            reporter.excerpts &= !self.settings.json;
            let culprit = graph[culprit].description();
            self.settings.print_errors(&culprit, &format!("# {}\n{}", graph[tested].path, reporter.load_error(error)));
            target.failure = Some(("setup", culprit));
        }
        target
    }

    fn binary(&mut self, packages: TestPackages) -> Result<Binary, Diagnostic> {
        let (suite, output) = (Suite::discover(&packages)?, self.output(packages.tested));
        let loader = &mut self.session.loader;
        let mut files = vec![main_file(&loader.graph, &packages, &suite)];
        if let Some(mode) = self.settings.cover {
            let own = self
                .shared_coverage
                .is_none()
                .then(|| vec![(packages.internal, cover::instrument(loader, packages.internal, mode))]);
            let roots: Vec<PackageId> = packages.external.into_iter().chain([packages.internal]).collect();
            let graph = &loader.graph;
            let linked = graph.closure(&roots, false).into_iter().filter(|&id| !graph[id].go_files.is_empty());
            let linked: Vec<_> = linked.map(|id| graph[id].path).collect();
            let covered = own.iter().chain(&self.shared_coverage).flatten();
            let covered: Vec<_> = covered.map(|(_, covered)| (covered, linked.contains(&covered.path))).collect();
            let description =
                self.session.arguments.get("coverpkg").map(|patterns| format!(" in {}", patterns.replace(',', ", ")));
            files.push(cover::report_file(&covered, mode, &description.unwrap_or_default()));
        }
        Ok(Binary { main: loader.test_program(&packages, &files), packages, output })
    }

    fn output(&self, tested: PackageId) -> Option<PathBuf> {
        let name = format!("{}.test", self.session.loader.graph[tested].executable_name());
        let named = self.session.arguments.get("o").filter(|path| !path.is_empty()).unwrap_or("./");
        let path = gantry_stdmod::absolute(&self.session.loader.context.working_directory, named);
        let path = if named.ends_with('/') || path.is_dir() { path.join(name) } else { path };
        (self.settings.keeps_binaries && named != NO_OUTPUT).then_some(path)
    }
}
