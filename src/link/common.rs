//! Constants that outlive the object that they came from.
//!
//! The first object with a copy of a string or a descriptor owns it. If an overlay replaced that with its owner, it
//! would have to redirect every other user, however little the edit has to do with them. So a constant that several
//! objects use, and that leads to nothing which can be replaced, is *common*: it stays in the base image for
//! as long as the program reaches it. So does a large one, such as an embedded file, which would be slow to place again.

use gantry_object::{AtomRecord, Class, Linkage, Packed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::resolve::{Id, Symbols};

/// The owner of the common constants.
pub const OWNER: u32 = u32::MAX - 1;

const LARGE_BYTES: u64 = 256 << 10;

/// An overlay has no room set aside for such a constant.
pub fn is_large(atom: &AtomRecord) -> bool {
    atom.size >= LARGE_BYTES && atom.class() == Class::Constant && atom.linkage() == Linkage::Mergeable
}

/// A later copy must have the same, or else it takes a full link. Only the descriptors of local and generic types
/// can change without their names.
pub fn digest(object: &Packed, atom: &AtomRecord) -> u64 {
    object.relocs(atom).iter().fold(xxh3_64_with_seed(object.bytes(atom), atom.size), |digest, reloc| {
        let place = u128::from(reloc.offset) << 72 | (reloc.kind() as u128) << 64 | u128::from(reloc.addend as u64);
        xxh3_64_with_seed(bytemuck::cast_slice(&[object.keys()[reloc.target as usize].0, place]), digest)
    })
}

/// Says by definition whether it is common. `placed` are all the atoms of the image.
pub fn find(symbols: &Symbols, placed: &[Id], is_editable: impl Fn(u32) -> bool) -> Vec<bool> {
    let owner = |id: Id| symbols.definitions[id as usize].owner;
    let is_candidate = |id: Id| {
        let atom = symbols.atom(id).1;
        is_editable(owner(id))
            && atom.linkage() == Linkage::Mergeable
            && matches!(atom.class(), Class::Constant | Class::TypeLink | Class::Itab)
    };
    let mut candidates: Vec<Id> = placed.iter().copied().filter(|&id| is_candidate(id)).collect();
    let mut is_closed = vec![false; symbols.definitions.len()];
    candidates.iter().for_each(|&id| is_closed[id as usize] = true);
    loop {
        let count = candidates.len();
        candidates.retain(|&id| {
            let stays = symbols.targets_of(id).all(|target| is_closed[target as usize] || !is_editable(owner(target)));
            is_closed[id as usize] = stays;
            stays
        });
        if candidates.len() == count {
            break;
        }
    }

    let mut is_common = vec![false; is_closed.len()];
    if candidates.is_empty() {
        return is_common;
    }
    let mut pending: Vec<Id> = candidates.into_iter().filter(|&id| is_large(symbols.atom(id).1)).collect();
    for &user in placed {
        pending.extend(symbols.targets_of(user).filter(|&id| is_closed[id as usize] && owner(id) != owner(user)));
    }
    while let Some(id) = pending.pop() {
        if is_closed[id as usize] && !std::mem::replace(&mut is_common[id as usize], true) {
            pending.extend(symbols.targets_of(id));
        }
    }
    is_common
}
