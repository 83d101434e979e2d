//! Collects the types, constants and variables that a package describes.
//!
//! A type that is declared at the top of a package is described there, once for the whole program, and so is the pointer
//! to it. Each package describes for itself the other types that its variables have or that it puts in an interface.

use bytemuck::cast_slice;
use gantry_base::{Set, Symbol};
use gantry_contract::Release;
use gantry_contract::symbol::{DEBUG_TYPES, link_prefix};
use gantry_object::variables::type_key;
use gantry_object::{Atom, AtomKind, Linkage};
use gantry_types::{Kind, NamedConst, Object, Package, Type};

use crate::atom::{Encoded, UnitName};
use crate::type_entries::{Declared, GroupOf, TypeWriter};

/// How a package is compiled.
#[derive(Clone, Copy)]
pub struct Compilation {
    pub release: Release,
    pub optimizes: bool,
    pub inlines: bool,
    pub has_locals: bool,
    /// Whether the link will lack the types of other packages.
    pub stands_alone: bool,
    /// Whether another object of the package describes what that declares.
    pub amends: bool,
    pub group_of: GroupOf,
}

impl Compilation {
    /// Delve reads the release and gc's flags from it, and refuses a producer that starts otherwise.
    fn producer(self) -> String {
        let flag = |is_off: bool, flag| if is_off { "" } else { flag };
        format!("Go cmd/compile {};{}{} gantry", self.release, flag(self.optimizes, " -N"), flag(self.inlines, " -l"))
    }
}

/// Whether the description of a type may stay when no code shows it any longer: it has no text that the source has lost.
pub fn may_outlive_its_use(ty: Type) -> bool {
    ty.home().is_some() || matches!(ty.kind(), Kind::Basic(_))
}

pub struct Types {
    package: Package,
    compilation: Compilation,
    roots: Set<Type>,
    globals: Vec<(Symbol, Type)>,
}

impl Types {
    pub fn new(package: Package, compilation: Compilation) -> Types {
        Types { package, compilation, roots: Set::default(), globals: Vec::new() }
    }

    /// For a type that is declared at the top of the package, and is not generic.
    pub fn add_declared(&mut self, ty: Type) {
        if ty.as_interface().is_none_or(|interface| interface.is_basic()) {
            self.roots.extend([ty, Type::pointer(ty)]);
        }
    }

    pub fn add_used(&mut self, ty: Type) {
        self.roots.insert(ty);
    }

    pub fn add_global(&mut self, symbol: Symbol, ty: Type) {
        self.roots.insert(ty);
        self.globals.push((symbol, ty));
    }

    /// A debugger shows the value of a named type by the name of its constant. Others matter only beside local variables.
    fn integer_constants(&self) -> impl Iterator<Item = NamedConst> {
        let objects = self.package.names().into_iter().filter_map(|name| self.package.lookup(name));
        let constants = objects.filter_map(|object| if let Object::Const(it) = object { Some(it) } else { None });
        constants.filter(|it| it.ty().is_integer() && (self.compilation.has_locals || it.ty().as_named().is_some()))
    }

    pub fn finish(self) -> Atom {
        let Compilation { stands_alone, amends, group_of, .. } = self.compilation;
        let declared = match (stands_alone, amends) {
            (true, _) => Declared::All,
            (false, false) => Declared::In(self.package),
            (false, true) => Declared::None,
        };
        let mut writer = TypeWriter::new(declared, group_of);
        // The order in which functions were compiled or kept must not show.
        let mut roots = Vec::from_iter(self.roots.iter().copied());
        roots.sort_by_cached_key(|ty| ty.link_string().as_str());
        roots.into_iter().for_each(|ty| writer.require(ty));
        let prefix = link_prefix(&self.package.path());
        for constant in (!amends).then(|| self.integer_constants()).into_iter().flatten() {
            let (ty, value) = (constant.ty().default_type(), constant.value());
            let unsigned = || value.as_u64().filter(|_| ty.is_unsigned()).map(u64::cast_signed);
            if let Some(bits) = value.as_i64().or_else(unsigned) {
                writer.constant(&format!("{prefix}.{}", constant.name()), ty, bits);
            }
        }
        let written = writer.finish();

        let (producer, path, name) = (self.compilation.producer(), self.package.path(), self.package.name());
        let encoded = Encoded {
            unit: UnitName { producer: &producer, path: &path, package_name: &name },
            entries: written.entries.bytes(),
            own_references: cast_slice(&written.own_references),
            foreign_references: cast_slice(&written.foreign_references),
            types: cast_slice(&written.types),
            globals: self.globals.iter().map(|(symbol, ty)| (symbol.as_str(), type_key(&ty.link_string()))).collect(),
        };
        let bytes = postcard::to_stdvec(&encoded).expect("types can be encoded");
        Atom {
            name: Symbol::new(DEBUG_TYPES),
            linkage: Linkage::Mergeable,
            align: 1,
            size: bytes.len() as u64,
            bytes,
            relocs: Vec::new(),
            kind: AtomKind::Constant,
        }
    }
}
