//! A compiled package as its importers see it.

use std::sync::{Arc, OnceLock};

use gantry_base::{Map, Set, Symbol};
use gantry_opt::{Summary, SummaryTable};
use gantry_ssa::FuncRef;
use gantry_types::{Package, Resolver};

use crate::Facts;

/// Make one for each package of a build, and share it: types are identical only if they come from one `Import`.
#[derive(Clone, Copy)]
pub struct Import(&'static Data);

struct Data {
    path: Symbol,
    declaration_bytes: &'static [u8],
    summary_bytes: &'static [u8],
    facts: Facts<'static>,
    imports: Vec<Import>,
    package: OnceLock<Package>,
    summaries: OnceLock<Option<SummaryTable>>,
}

impl Import {
    /// Reads nothing until an importer asks. `imports` are the package's own direct imports.
    pub fn new(
        path: Symbol,
        declarations: &'static [u8],
        summaries: &'static [u8],
        facts: &'static [u8],
        imports: Vec<Import>,
    ) -> Import {
        Import(Box::leak(Box::new(Data {
            path,
            declaration_bytes: declarations,
            summary_bytes: summaries,
            facts: Facts(facts),
            imports,
            package: OnceLock::new(),
            summaries: OnceLock::new(),
        })))
    }

    pub(crate) fn path(self) -> Symbol {
        self.0.path
    }

    pub(crate) fn facts(self) -> Facts<'static> {
        self.0.facts
    }

    pub fn package(self) -> Package {
        *self.0.package.get_or_init(|| gantry_types::import_package(self.0.declaration_bytes, self.resolver()))
    }

    pub(crate) fn summary(self, func: FuncRef) -> Option<&'static Summary> {
        self.0.summaries.get_or_init(|| SummaryTable::new(self.0.summary_bytes, self.resolver())).as_ref()?.get(func)
    }

    fn resolver(self) -> Resolver {
        Arc::new(move |path| {
            let found = Import::find([self], path);
            found.unwrap_or_else(|| panic!("{} refers to {path}, which it does not import", self.0.path)).package()
        })
    }

    /// Searches the packages and all that they import, nearest first.
    pub(crate) fn find(among: impl IntoIterator<Item = Import>, path: Symbol) -> Option<Import> {
        let mut queue: Vec<Import> = among.into_iter().collect();
        let mut seen = Set::default();
        let mut next = 0;
        while let Some(&import) = queue.get(next) {
            if import.0.path == path {
                return Some(import);
            }
            queue.extend(import.0.imports.iter().filter(|import| seen.insert(import.0.path)));
            next += 1;
        }
        None
    }
}

/// All that one package imports, directly or not, by path.
pub(crate) struct Imports(Map<Symbol, Import>);

impl Imports {
    pub fn new(direct: impl Iterator<Item = Import>) -> Imports {
        let (mut all, mut pending) = (Map::default(), Vec::from_iter(direct));
        while let Some(import) = pending.pop() {
            if all.insert(import.0.path, import).is_none() {
                pending.extend(&import.0.imports);
            }
        }
        Imports(all)
    }

    pub fn find(&self, path: Symbol) -> Option<Import> {
        self.0.get(&path).copied()
    }
}
