//! Chooses the definition of each name, and finds those that the program can reach.

use std::sync::OnceLock;

use gantry_base::{Map, Set, Symbol};
use gantry_object::{AtomRecord, Class, Linkage, NameKey, Packed, anchor};

use crate::base::Node;
use crate::below::{BYSTANDER, Below, Found, Wanted};
use crate::fold::{Folded, fold};
use crate::provided::Declaration;
use crate::{Error, Objects, common};

type UnitAndAtom = (u32, u32);

/// An index into [`Symbols::definitions`].
pub type Id = u32;
const UNRESOLVED: Id = Id::MAX;
const NO_OWNER: u32 = u32::MAX;
/// The base of an anchor whose function is gone. An object may still list it, but no code has lines in it.
pub const NO_BASE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Definition {
    pub unit: u32,
    pub atom: u32,
    /// The program's object that it comes and goes with. Generated code lies in another unit than that.
    pub owner: u32,
    /// Its index in the owner.
    pub declared: u32,
    /// 0 until it is placed.
    pub address: u32,
    pub reached: bool,
    /// If the base holds it.
    node: Option<Node>,
}

impl Definition {
    fn unplaced(unit: u32, atom: u32) -> Definition {
        Definition { unit, atom, owner: unit, declared: atom, address: 0, reached: false, node: None }
    }
}

/// An object, and what its symbols stand for.
pub struct Unit<'a> {
    pub object: Packed<'a>,
    /// By symbol; known for the targets of reached atoms.
    pub targets: Vec<Id>,
    bases: OnceLock<Vec<u32>>,
}

pub struct Symbols<'a> {
    objects: &'a dyn Objects,
    pub below: Option<Below<'a>>,
    /// The program's objects, once opened, and then those that the link adds.
    units: Vec<Option<Unit<'a>>>,
    pub definitions: Vec<Definition>,
    pub ids: Map<NameKey, Id>,
    /// The variables that stand for something in C. Each is placed, but references from atoms go to this address.
    pub in_host: Map<NameKey, u64>,
    pub folded: Folded,
    /// What the link or the base names.
    pinned: Set<Id>,
    pending: Vec<Id>,
}

impl<'a> Symbols<'a> {
    /// Enters the definitions of the objects in `added`, of `count` in all.
    pub fn new(
        objects: &'a dyn Objects,
        count: usize,
        added: &[u32],
        below: Option<Below<'a>>,
    ) -> Result<Symbols<'a>, Error> {
        let units = (0..count).map(|_| None).collect();
        let mut symbols = Symbols {
            objects,
            below,
            units,
            definitions: Vec::new(),
            ids: Map::default(),
            in_host: Map::default(),
            folded: Folded::default(),
            pinned: Set::default(),
            pending: Vec::new(),
        };
        let atoms = added.iter().map(|&unit| Ok(symbols.open(unit)?.atoms().len())).sum::<Result<usize, Error>>()?;
        symbols.ids.reserve(atoms);
        symbols.definitions.reserve(atoms);
        added.iter().try_for_each(|&unit| symbols.enter(unit))?;
        Ok(symbols)
    }

    fn open(&mut self, unit: u32) -> Result<Packed<'a>, Error> {
        if self.units[unit as usize].is_none() {
            self.units[unit as usize] = Some(Unit::of(self.objects.open(unit as usize)?));
        }
        Ok(self.unit(unit).object)
    }

    fn unit(&self, unit: u32) -> &Unit<'a> {
        self.units[unit as usize].as_ref().expect("the object of an atom to place is open")
    }

    fn targets(&mut self, unit: u32) -> &mut [Id] {
        &mut self.units[unit as usize].as_mut().expect("the object of an atom to place is open").targets
    }

    fn push_unit(&mut self, object: Packed<'a>) -> u32 {
        self.units.push(Some(Unit::of(object)));
        self.units.len() as u32 - 1
    }

    fn enter(&mut self, unit: u32) -> Result<(), Error> {
        let (object, objects) = (self.unit(unit).object, self.objects);
        let withdrawn = Set::from_iter(objects.withdrawn(unit as usize)?);
        for ((atom, &key), index) in object.atoms().iter().zip(object.keys()).zip(0..) {
            if withdrawn.contains(&key) {
                continue;
            }
            let definition = Definition::unplaced(unit, index);
            let known = if self.below.is_some() { self.lookup(key) } else { None };
            let fresh = self.definitions.len() as Id;
            let id = known.unwrap_or_else(|| *self.ids.entry(key).or_insert(fresh));
            self.targets(unit)[index as usize] = id;
            if id == fresh {
                self.definitions.push(definition);
            } else if self.definitions[id as usize].owner == common::OWNER {
                let found = self.below.as_ref().and_then(|below| below.find(key));
                if found.is_none_or(|found| { found.entry.digest } != common::digest(&object, atom)) {
                    return Err(Error::Duplicate(object.name(index)));
                }
            } else if atom.linkage() != Linkage::Mergeable {
                let Definition { unit, address, .. } = self.definitions[id as usize];
                if unit == BYSTANDER {
                    return Err(Error::Duplicate(object.name(index)));
                }
                self.open(unit)?;
                let earlier = self.atom(id).1;
                let replaces = match atom.linkage() {
                    Linkage::Tentative => earlier.linkage() == Linkage::Tentative && atom.size > earlier.size,
                    _ => true,
                };
                // What the base image holds cannot give way either.
                if replaces && (earlier.linkage() == Linkage::Unique || address != 0) {
                    return Err(Error::Duplicate(object.name(index)));
                } else if replaces {
                    self.definitions[id as usize] = definition;
                }
            }
        }
        Ok(())
    }

    /// Adds atoms that replace whatever has their names, and last as long as that would have.
    pub fn override_with(&mut self, object: Packed<'a>) {
        let unit = self.push_unit(object);
        for (&key, atom) in object.keys()[..object.atoms().len()].iter().zip(0..) {
            let id = *self.ids.entry(key).or_insert(self.definitions.len() as Id);
            let definition = Definition { owner: NO_OWNER, declared: 0, ..Definition::unplaced(unit, atom) };
            match self.definitions.get_mut(id as usize) {
                Some(earlier) => {
                    *earlier = Definition { owner: earlier.owner, declared: earlier.declared, ..definition }
                }
                None => self.definitions.push(definition),
            }
        }
    }

    fn lookup(&mut self, key: NameKey) -> Option<Id> {
        if let Some(&id) = self.ids.get(&key) {
            return Some(id);
        }
        let Found { entry, owner, node } = self.below.as_ref()?.find(key)?;
        let address = if node.is_some() { entry.address } else { 0 };
        Some(self.define(key, Definition { address, node, ..Definition::unplaced(owner, entry.atom) }))
    }

    fn define(&mut self, key: NameKey, definition: Definition) -> Id {
        let id = self.definitions.len() as Id;
        self.definitions.push(definition);
        self.ids.insert(key, id);
        id
    }

    pub fn atom(&self, id: Id) -> (&Unit<'a>, &'a AtomRecord) {
        let definition = &self.definitions[id as usize];
        let unit = self.unit(definition.unit);
        (unit, &unit.object.atoms()[definition.atom as usize])
    }

    /// What a reached atom refers to.
    pub fn targets_of(&self, id: Id) -> impl Iterator<Item = Id> {
        let (unit, atom) = self.atom(id);
        unit.object.relocs(atom).iter().map(|reloc| unit.targets[reloc.target as usize])
    }

    /// What the outline of a reached function listed. That is in the program, whether or not the code refers to it.
    pub fn targets_of_outline(&self, id: Id) -> impl Iterator<Item = Id> {
        let Definition { owner, declared, .. } = self.definitions[id as usize];
        let owner = self.units.get(owner as usize).and_then(Option::as_ref);
        owner.into_iter().flat_map(move |unit| {
            let atom = &unit.object.atoms()[declared as usize];
            let relocs = if atom.class() == Class::Outline { unit.object.relocs(atom) } else { &[] };
            relocs.iter().map(|reloc| unit.targets[reloc.target as usize])
        })
    }

    /// For each file of the atom's object, what to add to its lines. Empty if none is an anchor.
    pub fn bases(&self, id: Id) -> &[u32] {
        self.bases_of(self.definitions[id as usize].unit)
    }

    pub fn bases_of(&self, unit: u32) -> &[u32] {
        let unit = self.unit(unit);
        unit.bases.get_or_init(|| {
            let is_anchor = |name: &[u8]| anchor::file(name).len() < name.len();
            let base = |name: &[u8]| match is_anchor(name) {
                true => self.objects.anchor_base(&String::from_utf8_lossy(name)).unwrap_or(NO_BASE),
                false => 0,
            };
            if unit.object.files().any(is_anchor) { unit.object.files().map(base).collect() } else { Vec::new() }
        })
    }

    pub fn name(&self, id: Id) -> &'a [u8] {
        self.atom(id).0.object.name_bytes(self.definitions[id as usize].atom)
    }

    pub fn address(&self, id: Id) -> u64 {
        self.definitions[id as usize].address.into()
    }

    /// Where a reference of a reached atom to this symbol of its unit leads.
    pub fn target_address(&self, unit: &Unit, symbol: u32) -> u64 {
        let in_host =
            if self.in_host.is_empty() { None } else { self.in_host.get(&unit.object.keys()[symbol as usize]) };
        in_host.copied().unwrap_or_else(|| self.address(unit.targets[symbol as usize]))
    }

    /// The address of a symbol, if the marked and placed program holds it.
    pub fn address_of(&self, key: NameKey) -> Option<u64> {
        if let Some(&id) = self.ids.get(&key).filter(|&&id| self.definitions[id as usize].reached) {
            return Some(self.address(id));
        }
        let below = self.below.as_ref()?;
        let Found { entry, node, .. } = below.find(key)?;
        below.is_reached(node?).then_some(entry.address.into())
    }

    /// One of the program's objects, if this link has had to read it.
    pub fn opened(&self, object: u32) -> Option<Packed<'a>> {
        Some(self.units.get(object as usize)?.as_ref()?.object)
    }

    /// What the symbol is, if this link may place it.
    pub fn declaration(&mut self, name: &str) -> Result<Option<Declaration<'a>>, Error> {
        let Some(id) = self.lookup(NameKey::of(name)).filter(|&id| self.address(id) == 0) else { return Ok(None) };
        let object = self.open(self.definitions[id as usize].unit)?;
        let atom = self.atom(id).1;
        Ok(Some(match atom.class() {
            Class::Variable => Declaration::Variable { size: atom.size, pointers: object.detail(atom) },
            _ => Declaration::Other,
        }))
    }

    /// The symbol, if this link has made it a root or followed a relocation to it.
    pub fn reached(&self, name: &str) -> Option<Id> {
        self.ids.get(&NameKey::of(name)).copied().filter(|&id| self.definitions[id as usize].reached)
    }

    /// Makes a root of a symbol that the program must define.
    pub fn keep(&mut self, name: &str) -> Result<Id, Error> {
        self.keep_if_defined(NameKey::of(name)).ok_or_else(|| Error::missing(name))
    }

    pub fn keep_if_defined(&mut self, key: NameKey) -> Option<Id> {
        let id = self.lookup(key)?;
        self.pinned.insert(id);
        self.reach(id);
        Some(id)
    }

    /// Says that a node of the base, which was to be replaced, is this definition.
    pub fn find_in_base(&mut self, id: Id, node: Node) {
        let below = self.below.as_mut().expect("only an overlay has nodes");
        below.spare(node);
        let definition = &mut self.definitions[id as usize];
        (definition.node, definition.address) = (Some(node), below.base.entries[node as usize].address);
    }

    /// Finds another definition for an atom of the base, which referred to one that is replaced.
    fn supply(&mut self, Wanted { user, key }: Wanted) -> Result<(), Error> {
        let mut id = self.lookup(key);
        if let (None, Some(user)) = (id, user) {
            let symbol = self.open(user)?.keys().iter().position(|&other| other == key);
            id = symbol.and_then(|symbol| self.adopt(user, symbol as u32));
        }
        // A full link follows, and names the symbol.
        let id = id.ok_or(Error::Undefined(Vec::new()))?;
        self.pinned.insert(id);
        self.reach(id);
        Ok(())
    }

    /// Defines a symbol by an object's own copy, after the one that the base image chose has gone.
    fn adopt(&mut self, unit: u32, atom: u32) -> Option<Id> {
        let object = self.unit(unit).object;
        object.atoms().get(atom as usize)?;
        Some(self.define(object.keys()[atom as usize], Definition::unplaced(unit, atom)))
    }

    fn reach(&mut self, id: Id) {
        if !std::mem::replace(&mut self.definitions[id as usize].reached, true) {
            self.pending.push(id);
        }
    }

    /// Follows every relocation from the roots, and has the code of what it reaches generated.
    pub fn mark(&mut self, folds: bool) -> Result<(), Error> {
        // A program without the runtime has none.
        if let Some(zero_base) = self.lookup(NameKey::of(gantry_contract::Variable::ZeroBase.name())) {
            self.reach(zero_base);
        }
        let mut outlines = self.follow()?;
        if outlines.is_empty() {
            return Ok(());
        }
        if folds {
            self.fold(&mut outlines);
        }
        outlines.sort_unstable();
        let generated = self.objects.generate(&outlines.iter().map(|outline| outline.0).collect::<Vec<_>>())?;
        let units: Vec<u32> = generated.objects.into_iter().map(|object| self.push_unit(object)).collect();
        for (&(_, id), (object, atom)) in outlines.iter().zip(generated.atoms) {
            let definition = &mut self.definitions[id as usize];
            (definition.unit, definition.atom) = (units[object as usize], atom);
            self.pending.push(id);
        }
        match self.follow()?.first() {
            None => Ok(()),
            Some(&(_, id)) => {
                let name = String::from_utf8_lossy(self.name(id));
                Err(Error::Generate(format!("code refers to {name}, which its outline did not list")))
            }
        }
    }

    fn fold(&mut self, outlines: &mut Vec<(UnitAndAtom, Id)>) {
        self.folded = fold(self, outlines.iter().map(|outline| outline.1), &self.pinned);
        let stand_ins = &self.folded.stand_ins;
        outlines.retain(|(_, id)| !stand_ins.contains_key(id));
        stand_ins.keys().for_each(|&id| self.definitions[id as usize].reached = false);
        let owners = (0..).zip(&mut self.units).filter(|(owner, _)| self.folded.has_owner(*owner));
        for target in owners.flat_map(|(_, unit)| unit).flat_map(|unit| &mut unit.targets) {
            *target = stand_ins.get(target).copied().unwrap_or(*target);
        }
    }

    /// Returns the outlines on the way.
    fn follow(&mut self) -> Result<Vec<(UnitAndAtom, Id)>, Error> {
        let mut undefined: Map<Symbol, Symbol> = Map::default();
        let mut outlines = Vec::new();
        while let Some(id) = self.pending.pop() {
            let Definition { unit, atom, node, .. } = self.definitions[id as usize];
            if let (Some(node), Some(below)) = (node, &mut self.below) {
                below.reach(node).into_iter().try_for_each(|wanted| self.supply(wanted))?;
                continue;
            }
            let object = self.open(unit)?;
            let record = &object.atoms()[atom as usize];
            if record.class() == Class::Outline {
                outlines.push(((unit, atom), id));
            }
            for reloc in object.relocs(record) {
                let mut target = self.targets(unit)[reloc.target as usize];
                if target == UNRESOLVED {
                    let found = self.lookup(object.keys()[reloc.target as usize]);
                    let Some(found) = found.or_else(|| self.adopt(unit, reloc.target)) else {
                        undefined.entry(object.name(reloc.target)).or_insert_with(|| object.name(atom));
                        continue;
                    };
                    target = self.folded.stand_ins.get(&found).copied().unwrap_or(found);
                    self.targets(unit)[reloc.target as usize] = target;
                }
                self.reach(target);
            }
        }
        let mut undefined: Vec<_> = undefined.into_iter().collect();
        undefined.sort_unstable();
        if undefined.is_empty() { Ok(outlines) } else { Err(Error::Undefined(undefined)) }
    }
}

impl<'a> Unit<'a> {
    fn of(object: Packed<'a>) -> Unit<'a> {
        Unit { object, targets: vec![UNRESOLVED; object.keys().len()], bases: OnceLock::new() }
    }
}
