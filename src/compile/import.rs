//! A compiled package as its importers see it.

use std::sync::{Arc, OnceLock};

use gantry_base::{Digest, Map, Set, Symbol};
use gantry_opt::{Summary, SummaryTable};
use gantry_ssa::FuncRef;
use gantry_types::{Package, Resolver};

use crate::{Fact, Facts, Interface};

/// Make one for each package of a build, and share it: types are identical only if they come from one `Import`.
#[derive(Clone, Copy)]
pub struct Import(&'static Data);

struct Data {
    path: Symbol,
    is_standard: bool,
    facts_digest: Digest,
    open: Box<dyn Fn() -> Option<Interface<'static>> + Send + Sync>,
    interface: OnceLock<Interface<'static>>,
    imports: Vec<Import>,
    package: OnceLock<Package>,
    summaries: OnceLock<Option<SummaryTable>>,
}

/// What a compilation unwinds with if an `open` gives nothing.
pub(crate) struct Lost;

impl Import {
    /// Calls `open` only once an importer needs more than the digest of the facts. `imports` are the direct ones.
    pub fn new(
        path: Symbol,
        is_standard: bool,
        facts_digest: Digest,
        open: impl Fn() -> Option<Interface<'static>> + Send + Sync + 'static,
        imports: Vec<Import>,
    ) -> Import {
        Import(Box::leak(Box::new(Data {
            path,
            is_standard,
            facts_digest,
            open: Box::new(open),
            interface: OnceLock::new(),
            imports,
            package: OnceLock::new(),
            summaries: OnceLock::new(),
        })))
    }

    pub(crate) fn path(self) -> Symbol {
        self.0.path
    }

    pub(crate) fn is_standard(self) -> bool {
        self.0.is_standard
    }

    pub(crate) fn facts_digest(self) -> Digest {
        self.0.facts_digest
    }

    fn interface(self) -> Interface<'static> {
        *self.0.interface.get_or_init(|| (self.0.open)().unwrap_or_else(|| std::panic::resume_unwind(Box::new(Lost))))
    }

    /// The standard library is seldom edited, so one digest stands for every fact of one of its packages.
    pub(crate) fn fact(self, fact: Fact) -> Digest {
        if self.0.is_standard { self.0.facts_digest } else { Facts(self.interface().facts).digest(fact) }
    }

    pub(crate) fn base_of(self, anchor: &str) -> Option<u32> {
        Facts(self.interface().facts).base_of(anchor)
    }

    pub fn package(self) -> Package {
        *self.0.package.get_or_init(|| gantry_types::import_package(self.interface().declarations, self.resolver()))
    }

    pub(crate) fn summary(self, func: FuncRef) -> Option<&'static Summary> {
        self.summaries()?.get(func)
    }

    pub(crate) fn summaries(self) -> Option<&'static SummaryTable> {
        self.0.summaries.get_or_init(|| SummaryTable::new(self.interface().summaries, self.resolver())).as_ref()
    }

    pub(crate) fn resolver(self) -> Resolver {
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
#[derive(Clone)]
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

    pub fn facts_digest(&self) -> Digest {
        let mut all = Vec::from_iter(self.0.iter().map(|(path, import)| (path.as_str(), import.facts_digest())));
        all.sort_unstable();
        Digest::of(&all)
    }

    pub fn find(&self, path: Symbol) -> Option<Import> {
        self.0.get(&path).copied()
    }
}
