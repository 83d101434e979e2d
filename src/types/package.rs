//! Packages and their scopes.

use std::sync::{LazyLock, OnceLock};

use gantry_base::{Map, Symbol};
use parking_lot::Mutex;

use crate::export::ExportData;
use crate::{LocalScope, Object, TypeName};

/// A package, checked from source or loaded from export data. Two handles may share an import path.
#[derive(Clone, Copy)]
pub struct Package(&'static PackageData);

struct PackageData {
    path: Symbol,
    name: Symbol,
    scope: OnceLock<Scope>,
    imports: OnceLock<Vec<Package>>,
    local_types: Mutex<Map<(Symbol, u32), TypeName>>,
}

enum Scope {
    Source(Map<Symbol, Object>),
    Imported(&'static ExportData),
}

/// The name of the package at each import path. An unexported [`crate::Name`] carries only the path.
static NAMES: LazyLock<Mutex<Map<Symbol, Symbol>>> = LazyLock::new(Mutex::default);

impl Package {
    /// An empty package. `path` is the prefix of its symbols, so a command has the path `main`.
    pub fn new(path: Symbol, name: Symbol) -> Package {
        Package::remember_name(path, name);
        Package(Box::leak(Box::new(PackageData {
            path,
            name,
            scope: OnceLock::new(),
            imports: OnceLock::new(),
            local_types: Mutex::default(),
        })))
    }

    pub fn path(self) -> Symbol {
        self.0.path
    }

    pub fn name(self) -> Symbol {
        self.0.name
    }

    /// The name of the package with this import path, or its last element if that package was never seen.
    pub(crate) fn name_of(path: Symbol) -> Symbol {
        let known = NAMES.lock().get(&path).copied();
        known.unwrap_or_else(|| path.rsplit('/').next().unwrap_or_default().into())
    }

    pub(crate) fn remember_name(path: Symbol, name: Symbol) {
        NAMES.lock().insert(path, name);
    }

    /// Declares the package-level names, without `_` and `init`. The objects may be filled in later.
    pub fn set_scope(self, objects: impl IntoIterator<Item = Object>) {
        self.0.scope.get_or_init(|| Scope::Source(objects.into_iter().map(|object| (object.name(), object)).collect()));
    }

    pub(crate) fn set_export_data(self, data: &'static ExportData) {
        self.0.scope.get_or_init(|| Scope::Imported(data));
    }

    pub(crate) fn export_data(self) -> Option<&'static ExportData> {
        if let Scope::Imported(data) = self.0.scope.get()? { Some(data) } else { None }
    }

    /// Finds a package-level name, exported or not.
    pub fn lookup(self, name: Symbol) -> Option<Object> {
        match self.0.scope.get()? {
            Scope::Source(objects) => objects.get(&name).copied(),
            Scope::Imported(data) => data.lookup(name),
        }
    }

    /// All package-level names, sorted. It decodes no declaration.
    pub fn names(self) -> Vec<Symbol> {
        match self.0.scope.get() {
            None => Vec::new(),
            Some(Scope::Imported(data)) => data.names(),
            Some(Scope::Source(objects)) => {
                let mut names: Vec<Symbol> = objects.keys().copied().collect();
                names.sort_unstable();
                names
            }
        }
    }

    pub fn set_imports(self, imports: Vec<Package>) {
        self.0.imports.get_or_init(|| imports);
    }

    /// The packages that it imports directly.
    pub fn imports(self) -> &'static [Package] {
        match self.export_data() {
            Some(data) => self.0.imports.get_or_init(|| data.imports()),
            None => self.0.imports.get().map_or(&[], Vec::as_slice),
        }
    }

    pub(crate) fn local_type(self, scope: LocalScope, create: impl FnOnce() -> TypeName) -> TypeName {
        *self.0.local_types.lock().entry((scope.declaration, scope.ordinal)).or_insert_with(create)
    }
}

impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Package {}

impl std::hash::Hash for Package {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.path.hash(state);
    }
}

impl std::fmt::Debug for Package {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "package {}", self.0.path)
    }
}
