//! The variables whose values a link provides, as atoms that override their declarations. Both links use this.

use bytemuck::cast_slice;
use gantry_base::Symbol;
use gantry_object::{Atom, AtomKind, Linkage, PointerMask, Reloc, RelocKind};

use crate::Error;
use crate::elf::IMAGE_BASE;
use crate::output::Draft;
use crate::tables::{MODULE_DATA_SIZE, Written};

/// The names and sizes of the variables that get their values once everything has an address.
pub const RUNTIME_VARIABLES: [(&str, u64); 4] = [
    ("runtime.firstmoduledata", MODULE_DATA_SIZE),
    ("runtime.lastmoduledatap", 8),
    ("runtime.runtime_inittasks", 24),
    ("runtime.disableMemoryProfiling", 1),
];

/// As with gc, a program that does not reach this function cannot read the memory profile, and gathers none.
pub const MEMORY_PROFILE_READER: &str = "runtime.memProfileInternal";

/// What else the link or its caller counts on finding in the runtime.
const RUNTIME_SYMBOLS: [&str; 6] = [
    MEMORY_PROFILE_READER,
    gantry_object::ZERO_BASE,
    "runtime.buildVersion",
    "runtime.modinfo",
    "runtime.godebugDefault",
    "runtime.defaultGOROOT",
];

const STRING_MASK: [u8; 1] = [1];
const STRING: Declaration = Declaration::Variable { size: 16, pointers: &STRING_MASK };

/// What the program defines under a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Declaration<'a> {
    Variable { size: u64, pointers: &'a [u8] },
    Other,
}

pub type Declarations<'r, 'a> = &'r mut dyn FnMut(&str) -> Result<Option<Declaration<'a>>, Error>;

fn atom(name: Symbol, kind: AtomKind, bytes: Vec<u8>, relocs: Vec<Reloc>) -> Atom {
    Atom { name, linkage: Linkage::Unique, align: 8, size: bytes.len() as u64, bytes, relocs, kind }
}

/// Fails unless the runtime declares what the link expects of it.
pub fn check_runtime(declarations: Declarations) -> Result<(), Error> {
    let mut require = |name| declarations(name)?.ok_or_else(|| Error::missing(name));
    for (name, expected) in RUNTIME_VARIABLES {
        if !matches!(require(name)?, Declaration::Variable { size, .. } if size == expected) {
            return Err(Error::Generate(format!("{name} is not a variable of {expected} bytes")));
        }
    }
    RUNTIME_SYMBOLS.into_iter().try_for_each(|name| require(name).map(drop))
}

/// The [`RUNTIME_VARIABLES`]. Their bytes are not zero, so that they get room in the file.
pub fn placeholders() -> Vec<Atom> {
    let placeholder = |(name, size)| {
        atom(Symbol::new(name), AtomKind::Variable(PointerMask::default()), vec![1; size as usize], Vec::new())
    };
    RUNTIME_VARIABLES.map(placeholder).into()
}

/// The string variables and their contents. As with gc's `-X`, a name that nothing declares is ignored.
pub fn strings(values: &[(Symbol, Vec<u8>)], declarations: Declarations) -> Result<Vec<Atom>, Error> {
    let (mut atoms, mut not_strings) = (Vec::new(), Vec::new());
    for (index, (name, value)) in values.iter().enumerate() {
        // Of two values for one variable, the later one holds.
        if values[index + 1..].iter().any(|(later, _)| later == name) {
            continue;
        }
        match declarations(name)? {
            None => {}
            Some(declared) if declared != STRING => not_strings.push(*name),
            Some(_) => {
                let target = Symbol::from(format!("{name}.str"));
                let header = [0, value.len() as u64].map(u64::to_le_bytes).concat();
                let pointer = Reloc { offset: 0, kind: RelocKind::Absolute64, target, addend: 0 };
                atoms.push(atom(*name, AtomKind::Variable(PointerMask(STRING_MASK.to_vec())), header, vec![pointer]));
                atoms.push(atom(target, AtomKind::Constant, value.clone(), Vec::new()));
            }
        }
    }
    if not_strings.is_empty() { Ok(atoms) } else { Err(Error::NotStrings(not_strings)) }
}

/// The [`RUNTIME_VARIABLES`] of a placed program.
pub struct RuntimeVariables {
    addresses: Vec<u64>,
    profiles_memory: bool,
}

impl RuntimeVariables {
    /// `profiles_memory` is whether the program reaches [`MEMORY_PROFILE_READER`].
    pub fn find(address: impl Fn(&str) -> Option<u64>, profiles_memory: bool) -> Result<RuntimeVariables, Error> {
        let addresses = RUNTIME_VARIABLES.iter().map(|(name, _)| address(name).ok_or_else(|| Error::missing(name)));
        Ok(RuntimeVariables { addresses: addresses.collect::<Result<_, _>>()?, profiles_memory })
    }

    pub(crate) fn fill(&self, draft: &Draft, tables: &Written) -> std::io::Result<()> {
        let values: [&[u8]; RUNTIME_VARIABLES.len()] = [
            cast_slice(&tables.module_data),
            cast_slice(&self.addresses[..1]),
            cast_slice(&tables.runtime_init_tasks),
            &[u8::from(!self.profiles_memory)],
        ];
        self.addresses.iter().zip(values).try_for_each(|(address, value)| draft.write(address - IMAGE_BASE, value))
    }
}
