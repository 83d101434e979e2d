//! Lets instances of a generic function share their code where it is the same, as it is for most pointer types.
//!
//! Only instances that nothing outside their object names are folded, so they come and go with all their users.

use std::hash::{Hash, Hasher};

use gantry_base::{Map, Set};
use gantry_object::{Class, Linkage};
use xxhash_rust::xxh3::Xxh3Default;

use crate::resolve::{Id, Symbols};

/// Fewer are not worth the variables that a debugger loses.
const FEWEST_ALIKE: usize = 4;

#[derive(Default)]
pub struct Folded {
    /// For each instance that has gone, the one that serves for it.
    pub stand_ins: Map<Id, Id>,
    shared: Set<Id>,
    owners: Set<u32>,
}

impl Folded {
    pub fn is_shared(&self, id: Id) -> bool {
        self.shared.contains(&id)
    }

    pub fn has_owner(&self, owner: u32) -> bool {
        self.owners.contains(&owner)
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What comes before and after the type arguments, which is all that a traceback shows.
fn without_arguments(name: &[u8]) -> Option<[&[u8]; 2]> {
    Some([&name[..memchr::memchr(b'[', name)?], &name[memchr::memrchr(b']', name)?..]])
}

/// Of all but what it refers to.
fn own_digest(symbols: &Symbols, id: Id) -> u64 {
    let (unit, atom) = symbols.atom(id);
    let (object, tables) = (&unit.object, unit.object.function_tables(atom));
    let shown = |name: u32| without_arguments(object.name_bytes(name)).unwrap_or([object.name_bytes(name), &[]]);
    let inlined: Vec<_> = tables.inlined_calls.iter().map(|call| (shown(call.name), call.parent_pc)).collect();
    let rows = (tables.files, tables.lines, tables.inline_indices);
    digest((symbols.definitions[id as usize].owner, shown(tables.header.name), object.bytes(atom), rows, inlined))
}

/// Takes the outlines that the link has reached and must place. Those that are `pinned` keep their names.
pub fn fold(symbols: &Symbols, outlines: impl Iterator<Item = Id>, pinned: &Set<Id>) -> Folded {
    let is_instance =
        |&id: &Id| symbols.atom(id).1.linkage() == Linkage::Mergeable && without_arguments(symbols.name(id)).is_some();
    let mut members: Vec<(u64, Id)> = outlines.filter(is_instance).map(|id| (own_digest(symbols, id), id)).collect();
    // Each round splits the classes whose members refer to different ones.
    let mut count = 0;
    loop {
        members.sort_unstable();
        let classes = || members.chunk_by(|a, b| a.0 == b.0);
        let alike: Vec<(u64, Id)> = classes().filter(|class| class.len() > 1).flatten().copied().collect();
        let (class_of, new_count) = (Map::from_iter(alike.iter().map(|&(class, id)| (id, class))), classes().count());
        if alike.is_empty() || alike.len() == members.len() && new_count == count {
            members = alike;
            break;
        }
        count = alike.chunk_by(|a, b| a.0 == b.0).count();
        let refine = |&(class, id): &(u64, Id)| {
            let targets = symbols.targets_of(id).map(|target| class_of.get(&target).copied().unwrap_or(target.into()));
            (digest((class, targets.collect::<Vec<_>>())), id)
        };
        members = alike.iter().map(refine).collect();
    }
    let classes: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).filter(|class| class.len() >= FEWEST_ALIKE).collect();
    let mut folded = Folded::default();
    if classes.is_empty() {
        return folded;
    }

    let owner = |id: Id| symbols.definitions[id as usize].owner;
    let mut is_named_outside = vec![false; symbols.definitions.len()];
    for (user, _) in (0..).zip(&symbols.definitions).filter(|(_, known)| known.reached && known.address == 0) {
        let outside = symbols.targets_of(user).filter(|&target| owner(target) != owner(user));
        outside.for_each(|target| is_named_outside[target as usize] = true);
    }
    for class in classes {
        let mut free: Vec<Id> = class.iter().map(|member| member.1).collect();
        free.retain(|id| !is_named_outside[*id as usize] && !pinned.contains(id));
        // By name, since the order of definitions follows the history of the cache.
        let Some(&kept) = free.iter().min_by_key(|&&id| symbols.name(id)).filter(|_| free.len() > 1) else { continue };
        debug_assert_eq!(symbols.atom(kept).1.class(), Class::Outline);
        folded.stand_ins.extend(free.iter().filter(|&&id| id != kept).map(|&id| (id, kept)));
        folded.shared.insert(kept);
        folded.owners.insert(owner(kept));
    }
    folded
}
