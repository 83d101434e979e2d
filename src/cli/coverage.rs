//! Chooses the packages whose statements are counted.

use gantry_gotest::cover::{self, Covered, Linked, Mode};
use gantry_load::{Graph, PackageId};

use crate::Outcome;
use crate::report::plain_error;
use crate::session::Session;

/// Says of each covered package whether `roots` lead to it.
pub fn linked<'a>(
    graph: &Graph,
    roots: &[PackageId],
    covered: impl Iterator<Item = &'a Covered>,
) -> Vec<(&'a Covered, Linked)> {
    let reached = graph.closure(roots, false).into_iter().filter(|&id| !graph[id].go_files.is_empty());
    let paths: Vec<_> = reached.map(|id| graph[id].path).collect();
    covered.map(|it| (it, if paths.contains(&it.path) { Linked::Imported } else { Linked::Not })).collect()
}

impl Session<'_> {
    pub fn cover_mode(&self) -> Outcome<Option<Mode>> {
        self.flags.cover_mode().map_err(plain_error)
    }

    /// Instruments what `-coverpkg` names among all that `roots` need, or without that flag the main modules and the
    /// packages of the command line. `purpose` completes "packages being".
    pub fn cover_among(
        &mut self,
        roots: &[PackageId],
        mode: Mode,
        purpose: &str,
    ) -> Outcome<Vec<(PackageId, Covered)>> {
        let (loader, patterns) = (&mut self.loader, &self.flags.test.cover.packages);
        let runtime = loader.import("runtime".into())?;
        let of_runtime = loader.graph.closure(&[runtime], false);
        let mut chosen = loader.graph.closure(roots, false);
        chosen.retain(|&id| {
            loader.graph[id].for_test.is_none() && !of_runtime.contains(&id) && loader.graph[id].has_code()
        });
        for pattern in patterns.iter().filter(|pattern| !chosen.iter().any(|&id| loader.matches(pattern, id))) {
            eprintln!("warning: no packages being {purpose} depend on matches for pattern {pattern}");
        }
        chosen.retain(|&id| match &patterns[..] {
            [] => roots.contains(&id) || loader.graph[id].module.as_ref().is_some_and(|module| module.is_main),
            _ => patterns.iter().any(|pattern| loader.matches(pattern, id)),
        });
        chosen.sort_by_key(|&id| loader.graph[id].path);
        Ok(chosen.into_iter().map(|id| (id, cover::instrument(loader, id, mode))).collect())
    }

    /// Under `-cover`, makes the programs among the roots write their counters to `GOCOVERDIR`.
    pub fn cover_programs(&mut self, roots: &[PackageId]) -> Outcome {
        let Some(mode) = self.cover_mode()? else { return Ok(()) };
        let covered = self.cover_among(roots, mode, "built")?;
        for &main in roots {
            let graph = &self.loader.graph;
            let mut packages = linked(graph, &[main], covered.iter().map(|(_, covered)| covered));
            packages.retain(|&(_, linked)| linked != Linked::Not);
            packages
                .iter_mut()
                .filter(|(covered, _)| covered.path == graph[main].path)
                .for_each(|own| own.1 = Linked::Itself);
            if graph[main].is_program() && !packages.is_empty() {
                self.loader.add_generated(main, cover::program_file(&packages, mode));
            }
        }
        Ok(())
    }
}
