//! Minimal version selection over the pruned module graph.

use std::collections::BTreeMap;
use std::sync::Arc;

use gantry_base::Set;

use crate::modfile::ModFile;
use crate::{ModuleVersion, Workspace, version};

/// Maps each module path to its selected version.
pub type Selection = BTreeMap<String, String>;

/// Reads the `go.mod` of a module version.
pub type Reader<'a> = &'a mut dyn FnMut(&ModuleVersion) -> Result<Arc<ModFile>, String>;

pub fn raise(selection: &mut Selection, module: &ModuleVersion) {
    let selected = selection.entry(module.path.clone()).or_insert_with(|| module.version.clone());
    if version::compare(&module.version, selected).is_gt() {
        selected.clone_from(&module.version);
    }
}

/// Selects the highest version of each module that the graph mentions.
///
/// A module that lists all its needs contributes only that list. Below one that does not, everything is read.
pub fn select(workspace: &Workspace, read: Reader) -> Result<Selection, String> {
    let mut selection = Selection::new();
    let mut visited = Set::default();
    let mut pending: Vec<(ModuleVersion, bool)> = Vec::new();
    for main in &workspace.mains {
        pending.extend(main.file.requires.iter().map(|module| (module.clone(), main.file.is_pruned())));
    }
    while !pending.is_empty() {
        while let Some((module, may_prune)) = pending.pop() {
            if workspace.is_excluded(&module) || !visited.insert((module.clone(), may_prune)) {
                continue;
            }
            raise(&mut selection, &module);
            let file = match read(&module) {
                // A workspace may stand in for a module that was never published.
                Err(_) if workspace.work.is_some() && workspace.is_main(&module.path) => continue,
                file => file?,
            };
            for required in file.requires.iter().filter(|required| !workspace.is_excluded(required)) {
                raise(&mut selection, required);
                if !may_prune || !file.is_pruned() {
                    pending.push((required.clone(), false));
                }
            }
        }
        // One module of a workspace can raise what another requires, and the raised version has needs of its own.
        for required in workspace.requirements().filter(|_| workspace.work.is_some()) {
            let Some(version) = selection.get(&required.path) else { continue };
            let raised = (ModuleVersion::new(&required.path, version), true);
            pending.extend((!visited.contains(&raised)).then_some(raised));
        }
    }
    selection.retain(|path, _| !workspace.is_main(path));
    Ok(selection)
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
        let mut read = |module: &ModuleVersion| {
            Ok(Arc::new(parse(match module.path.as_str() {
                "a" => format!("go {a_go}\nrequire b v1.0.0"),
                "b" => "go 1.21\nrequire c v1.5.0".to_string(),
                _ => String::new(),
            })))
        };
        select(&Workspace { work: None, mains: vec![main] }, &mut read).unwrap()["c"].clone()
    }

    #[test]
    fn pruning_follows_the_go_lines() {
        assert_eq!(selected_c("1.21", "1.21", ""), "v1.0.0");
        assert_eq!(selected_c("1.21", "1.16", ""), "v1.5.0");
        assert_eq!(selected_c("1.16", "1.21", ""), "v1.5.0");
        assert_eq!(selected_c("1.16", "1.21", "exclude c v1.5.0"), "v1.0.0");
    }
}
