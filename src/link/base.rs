//! What a full link leaves in the cache, from which later links add overlays without opening the objects that stay.
//!
//! The file has the [`Inputs`] and the arrays of [`Base`], each after its length in bytes. It never changes.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use bytemuck::{Pod, Zeroable, cast_slice, try_cast_slice};
use gantry_base::Digest;
use gantry_object::{Class, Linkage, NameKey, RelocKind};
use serde::{Deserialize, Serialize};

use crate::debug::{self, Described};
use crate::debug_types::{Crossing, PlacedType};
use crate::elf::IMAGE_BASE;
use crate::layout::{Layout, Section};
use crate::output::{Draft, Stamp};
use crate::resolve::{Id, Symbols};
use crate::revision::{Digests, rests_on_folding};
use crate::{Change, ObjectId, common};

const EMPTY: u32 = u32::MAX;

/// The index of an [`BaseAtom`] that the full link placed.
pub type Node = u32;

#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub objects: Vec<ObjectId>,
    /// For each that can be [revised](crate::revision), the digest of its types.
    pub types: Vec<Option<u64>>,
    /// The [`Program::fixed_digest`](crate::Program::fixed_digest).
    pub fixed: Digest,
}

impl Inputs {
    fn may_go(&self, owner: u32) -> bool {
        ObjectId::may_be(&self.objects, owner, Change::Replaced)
    }

    fn may_be_revised(&self, owner: u32) -> bool {
        matches!(self.types.get(owner as usize), Some(Some(_)))
    }
}

/// The chosen definition of a name, reached or not.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct BaseAtom {
    pub key: NameKey,
    pub owner: u32,
    /// Its index in the owner.
    pub atom: u32,
    /// Of a common constant, or of a placed atom that can stay when its owner is revised.
    pub digest: u64,
    /// Of the bases of the latter's anchors.
    pub lines: u64,
    pub is_mergeable: u8,
    pub address: u32,
    /// How many addresses are its own.
    pub size: u32,
}

/// A place in the file that refers to an atom of another object that may go, or of one that can be revised.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Fixup {
    target_owner: u32,
    pub target: Node,
    pub user: Node,
    pub offset: u64,
    pub addend: i64,
    kind: u8,
    /// DWARF may name an atom that the program does not need.
    is_weak: u8,
}

impl Fixup {
    pub fn kind(&self) -> RelocKind {
        RelocKind::ALL[self.kind as usize]
    }

    pub fn is_weak(&self) -> bool {
        self.is_weak != 0
    }
}

/// An atom that the runtime's tables list: a type, an itab, or a variable with pointers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Listed {
    node: Node,
    address: u32,
    /// Where its detail ends, and the next one's starts.
    detail_end: u32,
    class: u8,
}

pub struct Base<'a> {
    pub inputs: Inputs,
    /// First those that are placed, by rising address, but for variables of size zero.
    pub entries: &'a [BaseAtom],
    /// An open-addressed table of indices into the entries.
    index: &'a [[u8; 4]],
    /// For each node and one more, where its references start.
    reference_starts: &'a [[u8; 4]],
    references: &'a [[u8; 4]],
    /// Sorted by the target's owner.
    fixups: &'a [Fixup],
    listed: &'a [Listed],
    details: &'a [u8],
    pub described: &'a [Described],
    pub types: &'a [PlacedType],
    pub type_crossings: &'a [Crossing],
}

fn home(key: NameKey, slots: usize) -> usize {
    ((u64::from(key.0 as u32) * slots as u64) >> 32) as usize
}

impl<'a> Base<'a> {
    pub fn read(mut bytes: &'a [u8]) -> Option<Base<'a>> {
        let mut part = || {
            let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
            bytes.split_off(..length as usize)
        };
        Some(Base {
            inputs: postcard::from_bytes(part()?).ok()?,
            entries: try_cast_slice(part()?).ok()?,
            index: try_cast_slice(part()?).ok()?,
            reference_starts: try_cast_slice(part()?).ok()?,
            references: try_cast_slice(part()?).ok()?,
            fixups: try_cast_slice(part()?).ok()?,
            listed: try_cast_slice(part()?).ok()?,
            details: part()?,
            described: try_cast_slice(part()?).ok()?,
            types: try_cast_slice(part()?).ok()?,
            type_crossings: try_cast_slice(part()?).ok()?,
        })
    }

    /// The entries that are nodes.
    pub fn placed(&self) -> &'a [BaseAtom] {
        &self.entries[..self.reference_starts.len() - 1]
    }

    /// An index into the entries.
    pub fn find(&self, key: NameKey) -> Option<u32> {
        let (before, from) = self.index.split_at(home(key, self.index.len()));
        let probes = from.iter().chain(before).map(|&slot| u32::from_le_bytes(slot));
        probes.take_while(|&index| index != EMPTY).find(|&index| self.entries[index as usize].key == key)
    }

    /// What the atom keeps in the program.
    pub fn references(&self, node: Node) -> impl Iterator<Item = Node> + use<'a> {
        let start = |node: Node| u32::from_le_bytes(self.reference_starts[node as usize]) as usize;
        self.references[start(node)..start(node + 1)].iter().map(|&target| u32::from_le_bytes(target))
    }

    /// Marking jumps about in the references, and would wait for memory at each node.
    pub fn prefetch_references(&self) {
        const IN_CACHE_LINE: usize = 16;
        let words =
            [self.reference_starts, self.references].into_iter().flat_map(|it| it.iter().step_by(IN_CACHE_LINE));
        std::hint::black_box(words.fold(0, |sum, word| sum ^ word[0]));
    }

    pub fn fixups_into(&self, object: u32) -> &'a [Fixup] {
        let start = |object: u32| self.fixups.partition_point(|fixup| fixup.target_owner < object);
        &self.fixups[start(object)..start(object + 1)]
    }

    /// Each with its class, address and detail.
    pub fn listed(&self) -> impl Iterator<Item = (Node, Class, u64, &'a [u8])> + use<'a> {
        let (details, mut start) = (self.details, 0);
        self.listed.iter().map(move |listed| {
            let end = listed.detail_end as usize;
            let detail = &details[std::mem::replace(&mut start, end)..end];
            (listed.node, Class::from_byte(listed.class), listed.address.into(), detail)
        })
    }
}

/// The definitions of a full link, numbered as entries.
struct Numbered<'a> {
    symbols: &'a Symbols<'a>,
    /// By node.
    placed: Vec<Id>,
    /// By definition.
    indices: Vec<u32>,
    entries: Vec<BaseAtom>,
}

impl<'a> Numbered<'a> {
    fn new(inputs: &Inputs, symbols: &'a Symbols<'a>, layout: &Layout) -> Numbered<'a> {
        let laid_out = Section::ALL.into_iter().flat_map(|section| layout.atoms(section));
        let placed: Vec<Id> = laid_out.chain(layout.empty_variables()).copied().collect();
        let unplaced = (0..).zip(&symbols.definitions).filter(|(_, known)| known.address == 0).map(|(id, _)| id);
        let mut indices = vec![0; symbols.definitions.len()];
        let mut entries = Vec::with_capacity(indices.len());
        for id in placed.iter().copied().chain(unplaced) {
            let known = &symbols.definitions[id as usize];
            indices[id as usize] = entries.len() as u32;
            let (owner, address) = (known.owner, known.address);
            entries.push(BaseAtom {
                lines: 0,
                key: NameKey(0),
                owner,
                atom: known.declared,
                digest: 0,
                is_mergeable: 0,
                address,
                size: 0,
            });
        }
        for (&key, &id) in &symbols.ids {
            entries[indices[id as usize] as usize].key = key;
        }
        for section in Section::ALL {
            for &id in layout.atoms(section) {
                entries[indices[id as usize] as usize].size = section.extent(symbols.atom(id).1) as u32;
            }
        }
        let is_common = common::find(symbols, &placed, |owner| inputs.may_go(owner));
        let mut digests = Digests::new(symbols);
        for (&id, entry) in placed.iter().zip(&mut entries) {
            let (unit, atom) = symbols.atom(id);
            entry.is_mergeable = (atom.linkage() == Linkage::Mergeable).into();
            if is_common[id as usize] {
                (entry.owner, entry.digest) = (common::OWNER, common::digest(&unit.object, atom));
            } else if inputs.may_be_revised(entry.owner) && !rests_on_folding(symbols, id) {
                (entry.digest, entry.lines) =
                    (digests.of(entry.owner, entry.atom), digests.of_lines(entry.owner, entry.atom));
            }
        }
        Numbered { symbols, placed, indices, entries }
    }

    fn index(&self) -> Vec<u32> {
        let mut index = vec![EMPTY; self.entries.len() * 3 / 2 + 1];
        for (entry, number) in self.entries.iter().zip(0..) {
            let mut slot = home(entry.key, index.len());
            while index[slot] != EMPTY {
                slot = if slot + 1 == index.len() { 0 } else { slot + 1 };
            }
            index[slot] = number;
        }
        index
    }

    /// The starts, and the references of all nodes.
    fn references(&self) -> (Vec<u32>, Vec<Node>) {
        let (mut starts, mut references) = (vec![0], Vec::new());
        let mut latest_user = vec![EMPTY; self.placed.len()];
        for (&id, node) in self.placed.iter().zip(0..) {
            for target in self.symbols.targets_of_outline(id).chain(self.symbols.targets_of(id)) {
                let target = self.indices[target as usize];
                if std::mem::replace(&mut latest_user[target as usize], node) != node {
                    references.push(target);
                }
            }
            starts.push(references.len() as u32);
        }
        (starts, references)
    }

    fn fixups(&self, inputs: &Inputs, in_dwarf: &[debug::Reference]) -> Vec<Fixup> {
        let mut fixups = Vec::new();
        let mut add = |user: Node, target: Id, offset, addend, kind: RelocKind, is_weak: bool| {
            let target = self.indices[target as usize];
            let target_owner = self.entries[target as usize].owner;
            let crosses = target_owner != self.entries[user as usize].owner;
            let may_move = if crosses { inputs.may_go(target_owner) } else { inputs.may_be_revised(target_owner) };
            if may_move {
                let (kind, is_weak) = (kind as u8, is_weak.into());
                fixups.push(Fixup { target_owner, target, user, offset, addend, kind, is_weak });
            }
        };
        for (&id, node) in self.placed.iter().zip(0..) {
            let (unit, atom) = self.symbols.atom(id);
            for reloc in unit.object.relocs(atom) {
                let offset = self.symbols.address(id) + u64::from(reloc.offset) - IMAGE_BASE;
                add(node, unit.targets[reloc.target as usize], offset, reloc.addend, reloc.kind(), false);
            }
        }
        let placed = &self.entries[..self.placed.len()];
        for reference in in_dwarf {
            let user = placed.partition_point(|entry| u64::from(entry.address) < reference.function) as Node;
            let target = self.symbols.ids[&reference.symbol];
            add(user, target, reference.offset, reference.addend, RelocKind::Absolute64, true);
        }
        fixups.sort_by_key(|fixup| fixup.target_owner);
        fixups
    }

    /// The atoms, and their details. Types are in their order in `typelinks`, which an overlay then only merges into.
    fn listed(&self) -> (Vec<Listed>, Vec<u8>) {
        let mut atoms = Vec::new();
        for (&id, node) in self.placed.iter().zip(0..) {
            let (unit, atom) = self.symbols.atom(id);
            let detail = unit.object.detail(atom);
            if matches!(atom.class(), Class::TypeLink | Class::Itab)
                || atom.class() == Class::Variable && !detail.is_empty()
            {
                atoms.push((atom.class() as u8, detail, node));
            }
        }
        atoms.sort_unstable();
        let mut details = Vec::new();
        let list = |(class, detail, node): (u8, &[u8], Node)| {
            details.extend_from_slice(detail);
            Listed { node, address: self.entries[node as usize].address, detail_end: details.len() as u32, class }
        };
        (atoms.into_iter().map(list).collect(), details)
    }
}

pub fn save(
    path: &Path,
    inputs: &Inputs,
    symbols: &Symbols,
    layout: &Layout,
    dwarf: &debug::Index,
) -> io::Result<Stamp> {
    let numbered = Numbered::new(inputs, symbols, layout);
    let (reference_starts, references) = numbered.references();
    let (listed, details) = numbered.listed();
    let (index, fixups) = (numbered.index(), numbered.fixups(inputs, &dwarf.references));
    let inputs = postcard::to_stdvec(inputs).map_err(io::Error::other)?;
    let parts: [&[u8]; 11] = [
        &inputs,
        cast_slice(&numbered.entries),
        cast_slice(&index),
        cast_slice(&reference_starts),
        cast_slice(&references),
        cast_slice(&fixups),
        cast_slice(&listed),
        &details,
        cast_slice(&dwarf.described),
        cast_slice(&dwarf.types),
        cast_slice(&dwarf.crossings),
    ];
    let draft = Draft::beside(path)?;
    let mut file = BufWriter::new(draft.file());
    for part in parts {
        file.write_all(&(part.len() as u64).to_le_bytes())?;
        file.write_all(part)?;
    }
    file.into_inner()?;
    draft.install(path)?.stamp.ok_or_else(|| io::Error::other("the file has changed"))
}
