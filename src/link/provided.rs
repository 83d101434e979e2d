//! The variables whose values a link provides, as atoms that override their declarations. Both links use this.

use std::ops::Range;

use bytemuck::cast_slice;
use gantry_base::Symbol;
use gantry_contract::{Release, Variable, symbol};
use gantry_object::{Atom, AtomKind, Linkage, PointerMask, Reloc, RelocKind};

use crate::elf::IMAGE_BASE;
use crate::image::Image;
use crate::layout::Section;
use crate::output::Draft;
use crate::tables::Written;
use crate::{Error, Fixup};

/// Those that get their values once everything has an address.
pub const RUNTIME_VARIABLES: [Variable; 5] = [
    Variable::FirstModule,
    Variable::LastModule,
    Variable::RuntimeInitTasks,
    Variable::NoMemoryProfile,
    Variable::LinkedAt,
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
    for name in RUNTIME_VARIABLES.map(Variable::name).into_iter().chain([symbol::MEMORY_PROFILE_READER]) {
        declarations(name)?.ok_or_else(|| Error::missing(name))?;
    }
    Ok(())
}

/// The [`RUNTIME_VARIABLES`]. Their bytes are not zero, so that they get room in the file.
pub fn placeholders(release: Release) -> Vec<Atom> {
    let placeholder = |variable: Variable| {
        atom(
            variable.symbol(),
            AtomKind::Variable(PointerMask::default()),
            vec![1; variable.size(release) as usize],
            Vec::new(),
        )
    };
    RUNTIME_VARIABLES.map(placeholder).into()
}

/// The contents of a string variable. Of several in one object, the first counts.
pub fn string_value(name: &Symbol, value: &[u8]) -> Atom {
    Atom {
        linkage: Linkage::Mergeable,
        ..atom(symbol::string_value(name), AtomKind::Constant, value.into(), Vec::new())
    }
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
                let target = symbol::string_value(name);
                let header = [0, value.len() as u64].map(u64::to_le_bytes).concat();
                let pointer = Reloc { offset: 0, kind: RelocKind::Absolute64, target, addend: 0 };
                atoms.push(atom(*name, AtomKind::Variable(PointerMask(STRING_MASK.to_vec())), header, vec![pointer]));
                atoms.push(string_value(name, value));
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
    /// `profiles_memory` is whether the program reaches [`symbol::MEMORY_PROFILE_READER`].
    pub fn find(address: impl Fn(&str) -> Option<u64>, profiles_memory: bool) -> Result<RuntimeVariables, Error> {
        let addresses = RUNTIME_VARIABLES
            .iter()
            .map(|variable| variable.name())
            .map(|name| address(name).ok_or_else(|| Error::missing(name)));
        Ok(RuntimeVariables { addresses: addresses.collect::<Result<_, _>>()?, profiles_memory })
    }

    /// Of the pointers in their values.
    pub(crate) fn fixups(&self, tables: &Written) -> impl Iterator<Item = Fixup> + use<> {
        let [module, last_module, init_tasks, ..] = self.addresses[..] else { unreachable!("each has an address") };
        let of_module = tables.module_pointers.iter().map(|&(offset, target)| (module + offset, target));
        let all = of_module.chain([(last_module, module), (init_tasks, tables.runtime_init_tasks[0])]);
        Vec::from_iter(all.map(|(place, target)| Fixup::pointer(place, target))).into_iter()
    }

    /// `pointers` is the list of those that the program adjusts by itself.
    pub(crate) fn fill(
        &self,
        draft: &Draft,
        image: &Image,
        tables: &Written,
        pointers: Range<u64>,
    ) -> std::io::Result<()> {
        let [text, types] = [Section::Text, Section::Rodata].map(|section| image.range(section).start);
        let linked_at = [self.addresses[RUNTIME_VARIABLES.len() - 1], text, types, pointers.start, pointers.end];
        let values: [&[u8]; RUNTIME_VARIABLES.len()] = [
            cast_slice(&tables.module_data),
            cast_slice(&self.addresses[..1]),
            cast_slice(&tables.runtime_init_tasks),
            &[u8::from(!self.profiles_memory)],
            cast_slice(&linked_at),
        ];
        self.addresses.iter().zip(values).try_for_each(|(address, value)| draft.write(address - IMAGE_BASE, value))
    }
}
