//! Chooses the definition of each name, and finds those that the program can reach.

use gantry_base::{Map, Symbol};
use gantry_object::{AtomRecord, Linkage, NameKey, Packed};

use crate::Error;

/// An index into [`Symbols::definitions`].
pub type Id = u32;
const UNRESOLVED: Id = Id::MAX;

#[derive(Clone, Copy)]
pub struct Definition {
    pub unit: u32,
    pub atom: u32,
    /// 0 until it is placed.
    pub address: u32,
    pub reached: bool,
}

/// An object, and what its symbols stand for.
pub struct Unit<'a> {
    pub object: Packed<'a>,
    /// By symbol; known for the targets of reached atoms.
    pub targets: Vec<Id>,
}

#[derive(Default)]
pub struct Symbols<'a> {
    pub units: Vec<Unit<'a>>,
    pub definitions: Vec<Definition>,
    ids: Map<NameKey, Id>,
    pending: Vec<Id>,
}

impl<'a> Symbols<'a> {
    pub fn of(objects: &[Packed<'a>]) -> Result<Symbols<'a>, Error> {
        let mut symbols = Symbols::default();
        let atoms = objects.iter().map(|object| object.atoms().len()).sum();
        symbols.ids.reserve(atoms);
        symbols.definitions.reserve(atoms);
        objects.iter().try_for_each(|&object| symbols.add(object, false))?;
        Ok(symbols)
    }

    /// With `overrides`, the object's atoms replace whatever has their names.
    pub fn add(&mut self, object: Packed<'a>, overrides: bool) -> Result<(), Error> {
        let unit = self.units.len() as u32;
        self.units.push(Unit { object, targets: vec![UNRESOLVED; object.keys().len()] });
        for (index, (atom, &key)) in object.atoms().iter().zip(object.keys()).enumerate() {
            let definition = Definition { unit, atom: index as u32, address: 0, reached: false };
            let fresh = self.definitions.len() as Id;
            let id = *self.ids.entry(key).or_insert(fresh);
            self.units[unit as usize].targets[index] = id;
            if id == fresh {
                self.definitions.push(definition);
                continue;
            }
            let replaces = overrides
                || atom.linkage() != Linkage::Mergeable && {
                    let earlier = self.atom(id).1;
                    match (earlier.linkage(), atom.linkage()) {
                        (Linkage::Unique, Linkage::Unique) => return Err(Error::Duplicate(object.name(index as u32))),
                        (Linkage::Tentative, Linkage::Tentative) => atom.size > earlier.size,
                        (_, linkage) => linkage == Linkage::Unique,
                    }
                };
            if replaces {
                self.definitions[id as usize] = definition;
            }
        }
        Ok(())
    }

    pub fn atom(&self, id: Id) -> (&Unit<'a>, &'a AtomRecord) {
        let definition = &self.definitions[id as usize];
        let unit = &self.units[definition.unit as usize];
        (unit, &unit.object.atoms()[definition.atom as usize])
    }

    pub fn name(&self, id: Id) -> &'a [u8] {
        self.atom(id).0.object.name_bytes(self.definitions[id as usize].atom)
    }

    pub fn address(&self, id: Id) -> u64 {
        self.definitions[id as usize].address.into()
    }

    pub fn find(&self, name: &str) -> Option<Id> {
        self.ids.get(&NameKey::of(name)).copied()
    }

    /// Makes the symbol a root, if it is defined.
    pub fn keep(&mut self, name: &str) -> Option<Id> {
        self.find(name).inspect(|&id| self.reach(id))
    }

    fn reach(&mut self, id: Id) {
        if !std::mem::replace(&mut self.definitions[id as usize].reached, true) {
            self.pending.push(id);
        }
    }

    /// Follows every relocation from the roots.
    pub fn mark(&mut self) -> Result<(), Error> {
        let mut undefined: Map<Symbol, Symbol> = Map::default();
        while let Some(id) = self.pending.pop() {
            let Definition { unit, atom, .. } = self.definitions[id as usize];
            let object = self.units[unit as usize].object;
            for reloc in object.relocs(&object.atoms()[atom as usize]) {
                let target = &mut self.units[unit as usize].targets[reloc.target as usize];
                if *target == UNRESOLVED {
                    let Some(&found) = self.ids.get(&object.keys()[reloc.target as usize]) else {
                        undefined.entry(object.name(reloc.target)).or_insert_with(|| object.name(atom));
                        continue;
                    };
                    *target = found;
                }
                let target = *target;
                self.reach(target);
            }
        }
        let mut undefined: Vec<_> = undefined.into_iter().collect();
        undefined.sort_unstable();
        if undefined.is_empty() { Ok(()) } else { Err(Error::Undefined(undefined)) }
    }
}
