//! Minimal version selection over the pruned module graph.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gantry_base::{Map, Set};

use crate::error::Fault;
use crate::modfile::ModFile;
use crate::{ModuleVersion, Workspace, version};

/// Maps each module path to its selected version.
pub type Selection = BTreeMap<String, String>;

/// Reads the `go.mod` of several module versions, so that their downloads can overlap.
pub(crate) type Reader<'a> = &'a mut dyn FnMut(&[ModuleVersion]) -> Result<Vec<Arc<ModFile>>, Fault>;

pub fn raise(selection: &mut Selection, module: &ModuleVersion) {
    let selected = selection.entry(module.path.clone()).or_insert_with(|| module.version.clone());
    if version::compare(&module.version, selected).is_gt() {
        selected.clone_from(&module.version);
    }
}

pub(crate) struct Graph {
    /// The highest version of each module that the graph mentions, except the main modules.
    pub selection: Selection,
    /// The modules whose requirements are in the graph.
    pub files: Map<ModuleVersion, Arc<ModFile>>,
}

/// How far the graph goes on below a module whose `go.mod` lists all its needs. Below any other it is complete.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Depth {
    /// The listed versions count, and their `go.mod` files are not read.
    Names,
    /// The listed modules' own lists count too, as those of a main module's requirements do.
    Lists,
    Complete,
}

struct Walk<'a, 'r> {
    workspace: &'a Workspace,
    read: Reader<'r>,
    graph: Graph,
    visited: Set<(ModuleVersion, Depth)>,
}

pub(crate) fn select(workspace: &Workspace, read: Reader) -> Result<Graph, Fault> {
    let graph = Graph { selection: Selection::new(), files: Map::default() };
    let mut walk = Walk { workspace, read, graph, visited: Set::default() };
    let roots = workspace.mains.iter().flat_map(|main| walk.count(&main.file, Depth::Lists)).collect();
    walk.descend(roots)?;
    if workspace.work.is_some() {
        walk.follow_raised()?;
    }
    walk.graph.selection.retain(|path, _| !workspace.is_main(path));
    Ok(walk.graph)
}

impl Walk<'_, '_> {
    /// Counts what a file requires, and returns the modules that are to be read because of it.
    fn count(&mut self, file: &ModFile, depth: Depth) -> Vec<(ModuleVersion, Depth)> {
        let required: Vec<&ModuleVersion> = self.workspace.not_excluded(file).collect();
        required.iter().for_each(|module| raise(&mut self.graph.selection, module));
        let below = match depth {
            Depth::Names if file.is_pruned() => return Vec::new(),
            Depth::Lists if file.is_pruned() => Depth::Names,
            _ => Depth::Complete,
        };
        required.into_iter().map(|module| (module.clone(), below)).collect()
    }

    fn descend(&mut self, mut level: Vec<(ModuleVersion, Depth)>) -> Result<(), Fault> {
        while !level.is_empty() {
            level.retain(|entry| self.visited.insert(entry.clone()));
            let unread =
                level.iter().map(|(module, _)| module).filter(|module| !self.graph.files.contains_key(*module));
            let unread = Vec::from_iter(unread.cloned().collect::<BTreeSet<_>>());
            let files = (self.read)(&unread)?;
            self.graph.files.extend(unread.into_iter().zip(files));
            for (module, depth) in std::mem::take(&mut level) {
                let file = self.graph.files[&module].clone();
                level.extend(self.count(&file, depth));
            }
        }
        Ok(())
    }

    /// A tidy `go.mod` lists the needs of the versions that it names. When a workspace raises one of those, the list
    /// no longer holds, so the raised version is read like a main module. That can raise what it lists in turn.
    fn follow_raised(&mut self) -> Result<(), Fault> {
        let mut followed = BTreeSet::<ModuleVersion>::new();
        loop {
            let selected = |path: &str| ModuleVersion::new(path, &self.graph.selection[path]);
            let (current, outdated): (Vec<&ModuleVersion>, Vec<_>) =
                followed.iter().partition(|module| self.graph.selection[&module.path] == module.version);
            let of_mains = self.workspace.mains.iter().map(|main| &main.file);
            let lists = of_mains.chain(current.iter().map(|&module| &*self.graph.files[module]));
            let listed = lists.flat_map(|file| self.workspace.not_excluded(file));
            let raised: BTreeSet<ModuleVersion> = listed
                .chain(outdated)
                .filter(|module| !self.workspace.is_main(&module.path) && selected(&module.path) != **module)
                .map(|module| selected(&module.path))
                .filter(|module| !followed.contains(module))
                .collect();
            if raised.is_empty() {
                return Ok(());
            }
            self.descend(raised.iter().map(|module| (module.clone(), Depth::Lists)).collect())?;
            followed.extend(raised);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::modfile::Kind;
    use crate::workspace::MainModule;

    /// `a` needs `b`, which needs a newer `c` than the main module does.
    fn selected_c(main_go: &str, a_go: &str, more: &str) -> String {
        let parse = |text: String| ModFile::parse("go.mod", text.as_bytes(), Kind::Main).unwrap();
        let file = parse(format!("module m\ngo {main_go}\nrequire a v1.0.0\nrequire c v1.0.0\n{more}"));
        let main = MainModule { directory: "/m".into(), file_path: "/m/go.mod".into(), file };
        let go_mod = |module: &ModuleVersion| {
            Arc::new(parse(match module.path.as_str() {
                "a" => format!("go {a_go}\nrequire b v1.0.0"),
                "b" => "go 1.21\nrequire c v1.5.0".to_string(),
                _ => String::new(),
            }))
        };
        let mut read = |modules: &[ModuleVersion]| Ok(modules.iter().map(go_mod).collect());
        select(&Workspace::new(None, vec![main]), &mut read).unwrap().selection["c"].clone()
    }

    #[test]
    fn pruning_follows_the_go_lines() {
        assert_eq!(selected_c("1.21", "1.21", ""), "v1.0.0");
        assert_eq!(selected_c("1.21", "1.16", ""), "v1.5.0");
        assert_eq!(selected_c("1.16", "1.21", ""), "v1.5.0");
        assert_eq!(selected_c("1.16", "1.21", "exclude c v1.5.0"), "v1.0.0");
    }
}
