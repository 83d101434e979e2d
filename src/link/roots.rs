//! What a program is marked from, in a full link and in an overlay.

use gantry_object::NameKey;

use crate::provided::{MEMORY_PROFILE_READER, RUNTIME_VARIABLES, RuntimeVariables};
use crate::resolve::{Id, Symbols};
use crate::{ENTRY, Error, InitTasks, Program};

pub struct Roots {
    entry: Id,
    init_tasks: InitTasks<Id>,
}

/// The addresses of the roots.
pub struct PlacedRoots {
    pub entry: u64,
    pub init_tasks: InitTasks<u64>,
    pub variables: RuntimeVariables,
}

impl Roots {
    /// Marks all that the program reaches.
    pub fn mark(symbols: &mut Symbols, program: &Program) -> Result<Roots, Error> {
        let entry = symbols.keep(ENTRY)?;
        RUNTIME_VARIABLES.iter().try_for_each(|(name, _)| symbols.keep(name).map(drop))?;
        let init_tasks = program.init_tasks.try_map(|task| symbols.keep(task))?;
        symbols.mark()?;
        Ok(Roots { entry, init_tasks })
    }

    pub fn placed(&self, symbols: &Symbols) -> Result<PlacedRoots, Error> {
        let address = |name: &str| symbols.address_of(NameKey::of(name));
        Ok(PlacedRoots {
            entry: symbols.address(self.entry),
            init_tasks: self.init_tasks.try_map(|&task| Ok(symbols.address(task)))?,
            variables: RuntimeVariables::find(address, address(MEMORY_PROFILE_READER).is_some())?,
        })
    }
}
