//! The variables whose values the link provides. They replace their declarations, so LLVM assumes nothing of them.

use gantry_base::Symbol;
use gantry_link::Error;
use gantry_link::provided::{self, Declaration};
use gantry_object::{Atom, AtomKind, Linkage};
use gantry_plan::{Kind, Meta, MetaBuilder};

fn declaration<'a>(packages: &'a [Meta], name: &str) -> Option<Declaration<'a>> {
    let found = packages.iter().find_map(|meta| meta.definitions.iter().find(|it| meta.text(it.name) == name))?;
    Some(match &found.kind {
        Kind::Variable { size, pointers } => Declaration::Variable { size: *size, pointers: &pointers.0 },
        _ => Declaration::Other,
    })
}

pub fn atoms(
    packages: &[Meta],
    strings: &[(Symbol, Vec<u8>)],
    release: gantry_contract::Release,
) -> Result<Vec<Atom>, Error> {
    let declarations = &mut |name: &str| Ok(declaration(packages, name));
    provided::check_runtime(declarations)?;
    Ok([provided::placeholders(release), provided::strings(strings, declarations)?].concat())
}

/// Takes the place of a variable that stands for something in C. It becomes an absolute symbol.
pub fn stand_in(name: Symbol) -> Atom {
    let kind = AtomKind::Variable(Default::default());
    Atom { name, linkage: Linkage::Unique, align: 1, size: 1, bytes: Vec::new(), relocs: Vec::new(), kind }
}

pub fn meta(atoms: &[Atom]) -> Meta<'static> {
    let mut meta = MetaBuilder::default();
    atoms.iter().for_each(|atom| meta.define_atom(atom));
    meta.finish()
}
