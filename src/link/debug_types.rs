//! Finds the DWARF entry of a type for the units that refer to it, in one link and across overlays.

use bytemuck::{Pod, Zeroable};
use gantry_dwarf::{Contribution, TypeReference};
use gantry_object::variables::type_key;

/// The entry of a type in one object's unit.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct PlacedType {
    key: u64,
    owner: u32,
    offset: u32,
}

/// A reference from the unit of one object to a type of another, which an edit may replace.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Crossing {
    reference: TypeReference,
    user: u32,
    owner: u32,
}

#[derive(Default)]
pub struct TypeIndex<'a> {
    /// What this link describes, sorted by key.
    pub own: Vec<PlacedType>,
    /// The same of the base, and which of its objects are replaced.
    below: &'a [PlacedType],
    replaced: &'a [bool],
}

fn with_key(types: &[PlacedType], key: u64) -> impl Iterator<Item = PlacedType> {
    types[types.partition_point(|ty| ty.key < key)..].iter().copied().take_while(move |ty| ty.key == key)
}

impl<'a> TypeIndex<'a> {
    /// The parts have their places.
    pub fn new(parts: &[(u32, Contribution)], below: &'a [PlacedType], replaced: &'a [bool]) -> TypeIndex<'a> {
        let mut own = Vec::new();
        for &(owner, ref part) in parts {
            own.extend(part.types().map(|(key, offset)| PlacedType { key, owner, offset }));
        }
        own.sort_unstable_by_key(|ty| (ty.key, ty.offset));
        TypeIndex { own, below, replaced }
    }

    fn is_kept(&self, owner: u32) -> bool {
        self.replaced.get(owner as usize) != Some(&true)
    }

    fn find_exactly(&self, key: u64) -> Option<PlacedType> {
        with_key(&self.own, key).next().or_else(|| with_key(self.below, key).find(|ty| self.is_kept(ty.owner)))
    }

    /// The program may lack the package of a type, as one without the runtime lacks the header of a channel.
    fn find(&self, key: u64) -> Option<PlacedType> {
        self.find_exactly(key).or_else(|| self.find_exactly(type_key("unsafe.Pointer")))
    }

    pub fn is_only_in_base(&self, key: u64) -> bool {
        with_key(&self.own, key).next().is_none() && self.find_exactly(key).is_some()
    }

    /// Fills in the part's references, and notes those into objects that pass the test.
    pub fn resolve(&self, user: u32, part: &mut Contribution, may_change: impl Fn(u32) -> bool) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        part.resolve_types(|reference| {
            let PlacedType { owner, offset, .. } = self.find(reference.key)?;
            crossings.extend(may_change(owner).then_some(Crossing { reference, user, owner }));
            Some(offset)
        });
        crossings
    }

    /// The places in the base whose types are replaced, each with the new offset.
    pub fn redirect(&self, crossings: &[Crossing]) -> impl Iterator<Item = (u32, u32)> {
        let broken = crossings.iter().filter(|crossing| self.is_kept(crossing.user) && !self.is_kept(crossing.owner));
        broken.filter_map(|&Crossing { reference, .. }| Some((reference.place, self.find(reference.key)?.offset)))
    }
}
