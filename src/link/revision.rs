//! Keeps in the base those atoms of an edited object that have not changed, so that an edit costs what it touches.
//!
//! An object is *revised* in this way if a debugger's types and files for it are the same. Otherwise it is replaced whole.

use gantry_base::parallel::parallel_map_large;
use gantry_base::{Map, Set};
use gantry_contract::symbol::DEBUG_TYPES;
use gantry_object::{Class, NameKey, Packed, anchor, pcdata};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::base::BaseAtom;
use crate::resolve::{Id, Symbols};
use crate::{ObjectId, common};

/// So many atoms are worth a thread.
const ATOMS_IN_JOB: usize = 4096;

/// The object's atom of types for a debugger.
pub fn debug_types<'a>(object: &Packed<'a>) -> Option<&'a [u8]> {
    let key = NameKey::of(DEBUG_TYPES);
    let index = object.keys()[..object.atoms().len()].iter().rposition(|&name| name == key)?;
    Some(object.bytes(&object.atoms()[index]))
}

/// Of what its DWARF says outside functions. `None` if it cannot be revised.
pub fn types_digest(symbols: &Symbols, object: u32) -> Option<u64> {
    let object = symbols.opened(object)?;
    let files: Set<&[u8]> = object.files().map(anchor::file).collect();
    Some(files.into_iter().map(xxh3_64).fold(xxh3_64(debug_types(&object)?), u64::wrapping_add))
}

/// Of all that decides how an atom of an open object is placed, described and listed.
pub struct Digests<'s, 'a> {
    symbols: &'s Symbols<'a>,
    of_functions: Map<u32, Box<dyn FnMut(u32) -> gantry_base::Digest + 'a>>,
}

impl<'s, 'a> Digests<'s, 'a> {
    pub fn new(symbols: &'s Symbols<'a>) -> Self {
        Digests { symbols, of_functions: Map::default() }
    }

    pub fn of(&mut self, owner: u32, index: u32) -> u64 {
        let object = self.symbols.opened(owner).expect("the owner of an atom is open");
        let atom = &object.atoms()[index as usize];
        // The relocations of an outline only list its symbols, as the digest of a function does.
        let contents = if atom.class() == Class::Outline { atom.size } else { common::digest(&object, atom) };
        let mut parts = vec![contents, atom.align.into(), atom.class() as u64, atom.linkage() as u64];
        if matches!(atom.class(), Class::Code | Class::Outline) {
            let of_function = self.of_functions.entry(owner).or_insert_with(|| Box::new(object.function_digests()));
            parts.push(xxh3_64(&of_function(index).0));
        } else {
            parts.push(xxh3_64(object.detail(atom)));
        }
        xxh3_64(bytemuck::cast_slice(&parts))
    }

    /// Of where its lines count from.
    pub fn of_lines(&self, owner: u32, index: u32) -> u64 {
        let object = self.symbols.opened(owner).expect("the owner of an atom is open");
        let atom = &object.atoms()[index as usize];
        if !matches!(atom.class(), Class::Code | Class::Outline) {
            return 0;
        }
        let (bases, files) = (self.symbols.bases_of(owner), pcdata::runs(object.function_tables(atom).files));
        files
            .filter_map(|(file, _)| bases.get(file as usize))
            .fold(0, |digest, base| xxh3_64_with_seed(&base.to_le_bytes(), digest))
    }
}

/// Whether the atom stands for folded instances, or refers to one that does. Its own bytes then say too little.
pub fn rests_on_folding(symbols: &Symbols, id: Id) -> bool {
    let Symbols { folded, definitions, .. } = symbols;
    folded.has_owner(definitions[id as usize].owner)
        && symbols.targets_of(id).chain([id]).any(|target| folded.is_shared(target))
}

/// What may differ between a revised object and what is left in the base of its earlier version.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    Nothing,
    Lines,
    Everything,
}

impl Doubt {
    /// The last link has erased all that differs in the objects that it `compared`.
    pub fn about<'a>(now: &ObjectId, in_base: &ObjectId, compared: impl Iterator<Item = &'a ObjectId>) -> Doubt {
        let beside = |other: &ObjectId| if other.contents == now.contents { Doubt::Lines } else { Doubt::Everything };
        compared
            .map(|other| if other == now { Doubt::Nothing } else { beside(other) })
            .fold(beside(in_base), Doubt::min)
    }
}

/// Has the base's nodes stand for those atoms of the program's `object` that are as in `earlier`, an object of the base.
pub fn keep_unchanged(symbols: &mut Symbols, earlier: u32, object: u32, doubt: Doubt) {
    let below = symbols.below.as_ref().expect("an overlay has a base");
    let is_unchanged = |digests: &mut Digests, (node, entry): (u32, &BaseAtom)| {
        let id = *symbols.ids.get(&{ entry.key })?;
        let definition = symbols.definitions[id as usize];
        let is_same = definition.owner == object && below.holds(node);
        let is_same = is_same
            && (doubt < Doubt::Lines
                || entry.digest != 0 && digests.of_lines(object, definition.declared) == entry.lines)
            && (doubt < Doubt::Everything || digests.of(object, definition.declared) == entry.digest);
        is_same.then_some((id, node))
    };
    let own = Vec::from_iter((0..).zip(below.base.placed()).filter(|(_, entry)| entry.owner == earlier));
    let unchanged = parallel_map_large(&Vec::from_iter(own.chunks(ATOMS_IN_JOB)), |entries| {
        let mut digests = Digests::new(symbols);
        Vec::from_iter(entries.iter().filter_map(|&entry| is_unchanged(&mut digests, entry)))
    });
    unchanged.into_iter().flatten().for_each(|(id, node)| symbols.find_in_base(id, node));
}
