//! What a program is marked from, in a full link and in an overlay.

use gantry_contract::symbol::MEMORY_PROFILE_READER;
use gantry_object::NameKey;

use crate::provided::{RUNTIME_VARIABLES, RuntimeVariables};
use crate::resolve::{Id, Symbols};
use crate::{Entries, Error, InitTasks, Program};

pub struct Roots {
    entry: Id,
    init_tasks: InitTasks<Id>,
}

/// The addresses of the roots.
pub struct PlacedRoots<'a> {
    pub entries: Entries<'a>,
    pub init_tasks: InitTasks<u64>,
    pub variables: RuntimeVariables,
}

impl Roots {
    /// Marks all that the program reaches.
    pub fn mark(symbols: &mut Symbols, program: &Program) -> Result<Roots, Error> {
        let entry = symbols.keep(program.target.machine().entry)?;
        RUNTIME_VARIABLES.iter().try_for_each(|variable| symbols.keep(variable.name()).map(drop))?;
        program.form.exports().iter().try_for_each(|name| symbols.keep(name).map(drop))?;
        symbols.in_host = program.form.imports().map(|(name, address)| (NameKey::of(&name), address)).collect();
        let init_tasks = program.init_tasks.try_map(|task| symbols.keep(task))?;
        symbols.mark(program.folds)?;
        Ok(Roots { entry, init_tasks })
    }

    pub fn placed<'a>(&self, symbols: &Symbols, program: &Program<'a>) -> Result<PlacedRoots<'a>, Error> {
        let address = |name: &str| symbols.address_of(NameKey::of(name));
        Ok(PlacedRoots {
            entries: Entries::find(symbols.address(self.entry), program.form, address)?,
            init_tasks: self.init_tasks.try_map(|&task| Ok(symbols.address(task)))?,
            variables: RuntimeVariables::find(address, address(MEMORY_PROFILE_READER).is_some())?,
        })
    }
}

#[cfg(test)]
mod tests {
    use gantry_base::Symbol;
    use gantry_object::{Atom, AtomKind, Linkage, Packed, pack};

    use super::*;

    /// The symbol that the link misses in a program with only an entry and these init tasks.
    fn missing(init_tasks: &InitTasks<Symbol>) -> Symbol {
        let (bytes, relocs, kind) = (vec![0xc3], Vec::new(), AtomKind::Code(Box::default()));
        let object = pack(&[Atom {
            name: gantry_contract::amd64::MACHINE.entry.into(),
            linkage: Linkage::Unique,
            align: 1,
            size: 1,
            bytes,
            relocs,
            kind,
        }]);
        let (objects, directory) = (&vec![Packed::new(&object).unwrap()], tempfile::tempdir().unwrap());
        match crate::link(&Program { objects, init_tasks, ..Program::default() }, &directory.path().join("program")) {
            Err(Error::Undefined(symbols)) => symbols[0].0,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn what_the_link_expects_must_be_defined() {
        let task = Symbol::new("example.com/kit%2ev3..inittask");
        assert_eq!(missing(&InitTasks { all: vec![task], runtime: Vec::new() }), task);
        assert_eq!(missing(&InitTasks { all: vec![task], runtime: vec![task] }), RUNTIME_VARIABLES[0].symbol());
    }
}
