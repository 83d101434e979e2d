//! The state that a full link leaves, from which later links add overlays without reading the image or its objects.
//!
//! The file starts with [`Latest`] and a byte for each object that is set once an overlay has replaced it; each link
//! rewrites those. Then come the [`Header`] and the arrays of [`Base`], each after its length in bytes.
//! The last array has no length, and each link rewrites it too.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, try_cast_slice};
use gantry_base::{Digest, Map};
use gantry_object::{Class, NameKey, RelocKind};
use serde::{Deserialize, Serialize};

use crate::elf::Elf;
use crate::layout::{Layout, Section};
use crate::output::Stamp;
use crate::resolve::{Id, Symbols};
use crate::{ObjectId, Program, common};

const EMPTY: u32 = u32::MAX;

/// What the last link wrote.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Latest {
    pub stamp: Stamp,
    /// The [`program_digest`].
    pub program: [u8; 16],
    /// The bytes of code that overlays have placed again only because an earlier overlay held them.
    pub repeated: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub objects: Vec<ObjectId>,
    /// The [`fixed_digest`].
    pub fixed: Digest,
    pub elf: Elf,
    pub debug: Option<crate::debug::Sections>,
    pub text_size: u64,
    /// The first address that is free.
    pub end: u64,
    pub module_address: u64,
    /// Of the variable that points to the last module.
    pub last_module_address: u64,
    pub module_data: Vec<u8>,
    /// An address in the runtime's tables, less this, is its offset in the file.
    pub tables_bias: u64,
}

/// The chosen definition of a name, reached or not.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Entry {
    pub key: NameKey,
    pub owner: u32,
    /// Its index in the owner, or the [`common::digest`] of a common constant.
    pub atom: u64,
    pub address: u32,
}

/// A place in the image that refers to an atom of another object, an editable one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Fixup {
    pub target_owner: u32,
    /// An index into the entries.
    pub target: u32,
    pub owner: u32,
    pub place: u32,
    pub addend: i64,
    kind: u8,
}

impl Fixup {
    pub fn kind(&self) -> RelocKind {
        [RelocKind::Absolute64, RelocKind::Absolute32, RelocKind::Relative32][self.kind as usize]
    }
}

/// An element of `typelinks` or `itablinks`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Listed {
    pub address: u32,
    pub owner: u32,
}

pub struct Base<'a> {
    pub latest: Latest,
    pub replaced: &'a [u8],
    pub header: Header,
    pub entries: &'a [Entry],
    /// An open-addressed table of indices into the entries.
    index: &'a [[u8; 4]],
    /// Sorted by the target's owner.
    fixups: &'a [Fixup],
    pub type_links: &'a [Listed],
    pub itabs: &'a [Listed],
    /// The digests of the objects in the overlay.
    pub overlaid: &'a [[u8; 16]],
}

/// Of what an overlay cannot change.
pub fn fixed_digest(program: &Program) -> Digest {
    let strings: Vec<_> = program.strings.iter().map(|(name, value)| (name.as_str(), value)).collect();
    Digest::of(&(strings, program.strip_dwarf, program.strip_symbols, program.runtime_packages))
}

pub fn program_digest(program: &Program, objects: &[ObjectId]) -> [u8; 16] {
    let objects: Vec<Digest> = objects.iter().map(|object| object.digest).collect();
    Digest::of(&(objects, program.packages)).0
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
        let (latest, replaced) = part()?.split_at_checked(size_of::<Latest>())?;
        Some(Base {
            latest: *bytemuck::from_bytes(latest),
            replaced,
            header: postcard::from_bytes(part()?).ok()?,
            entries: try_cast_slice(part()?).ok()?,
            index: try_cast_slice(part()?).ok()?,
            fixups: try_cast_slice(part()?).ok()?,
            type_links: try_cast_slice(part()?).ok()?,
            itabs: try_cast_slice(part()?).ok()?,
            overlaid: bytes.as_chunks().0,
        })
    }

    pub fn find(&self, key: NameKey) -> Option<&'a Entry> {
        let (before, from) = self.index.split_at(home(key, self.index.len()));
        let mut probes =
            from.iter().chain(before).map_while(|&slot| self.entries.get(u32::from_le_bytes(slot) as usize));
        probes.find(|entry| entry.key == key)
    }

    pub fn fixups_into(&self, object: u32) -> &'a [Fixup] {
        let start = |object: u32| self.fixups.partition_point(|fixup| fixup.target_owner < object);
        &self.fixups[start(object)..start(object + 1)]
    }
}

/// `overlaid` goes at `end`, in place of the rest of the file.
pub fn update(state: &File, latest: Latest, replaced: &[u8], end: u64, overlaid: &[[u8; 16]]) -> io::Result<()> {
    state.write_all_at(overlaid.as_flattened(), end)?;
    state.set_len(end + size_of_val(overlaid) as u64)?;
    state.write_all_at(&[bytes_of(&latest), replaced].concat(), 8)?;
    state.set_modified(latest.stamp.modified())
}

/// The state is given the output's time of modification, which any later write to it, or damage, undoes.
pub fn is_intact(state: &File, output: Stamp) -> bool {
    state.metadata().and_then(|state| state.modified()).is_ok_and(|time| time == output.modified())
}

/// `lists` are the addresses in `typelinks` and in `itablinks`.
pub fn save(
    path: &Path,
    program: &Program,
    stamp: Stamp,
    header: &Header,
    symbols: &Symbols,
    layout: &Layout,
    lists: [&[u64]; 2],
) -> io::Result<()> {
    let entry = |known: &crate::resolve::Definition| Entry {
        key: NameKey(0),
        owner: known.owner,
        atom: known.declared.into(),
        address: known.address,
    };
    let mut entries: Vec<Entry> = symbols.definitions.iter().map(entry).collect();
    symbols.ids.iter().for_each(|(&key, &id)| entries[id as usize].key = key);
    let is_editable = |owner: u32| header.objects.get(owner as usize).is_some_and(|object| object.editable);
    let placed: Vec<Id> = Section::ALL.into_iter().flat_map(|section| layout.atoms(section)).copied().collect();
    for (id, _) in (0..).zip(common::find(symbols, &placed, is_editable)).filter(|&(_, is_common)| is_common) {
        let ((unit, atom), entry) = (symbols.atom(id), &mut entries[id as usize]);
        (entry.owner, entry.atom) = (common::OWNER, common::digest(&unit.object, atom));
    }
    let mut index = vec![EMPTY; entries.len() * 3 / 2 + 1];
    for (entry, id) in entries.iter().zip(0..) {
        let mut slot = home(entry.key, index.len());
        while index[slot] != EMPTY {
            slot = if slot + 1 == index.len() { 0 } else { slot + 1 };
        }
        index[slot] = id;
    }

    let (mut fixups, mut owners) = (Vec::new(), Map::default());
    for &id in &placed {
        let ((unit, atom), Entry { owner, address, .. }) = (symbols.atom(id), entries[id as usize]);
        if matches!(atom.class(), Class::TypeLink | Class::Itab) {
            owners.insert(address, owner);
        }
        for reloc in unit.object.relocs(atom) {
            let target = unit.targets[reloc.target as usize];
            let target_owner = entries[target as usize].owner;
            if target_owner != owner && is_editable(target_owner) {
                let (place, addend, kind) = (address + reloc.offset, reloc.addend, reloc.kind() as u8);
                fixups.push(Fixup { target_owner, target, owner, place, addend, kind });
            }
        }
    }
    fixups.sort_by_key(|fixup| fixup.target_owner);
    let listed = |&address: &u64| Listed { address: address as u32, owner: owners[&(address as u32)] };
    let [type_links, itabs] = lists.map(|list| list.iter().map(listed).collect::<Vec<_>>());

    let latest = Latest { stamp, program: program_digest(program, &header.objects), repeated: 0 };
    let latest = [bytes_of(&latest), &vec![0; header.objects.len()]].concat();
    let header = postcard::to_stdvec(header).map_err(io::Error::other)?;
    let parts: [&[u8]; 7] = [
        &latest,
        &header,
        cast_slice(&entries),
        cast_slice(&index),
        cast_slice(&fixups),
        cast_slice(&type_links),
        cast_slice(&itabs),
    ];
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = BufWriter::new(crate::output::temporary_for(path)?);
    for part in parts {
        file.write_all(&(part.len() as u64).to_le_bytes())?;
        file.write_all(part)?;
    }
    let file = file.into_inner()?;
    file.as_file().set_modified(stamp.modified())?;
    crate::output::install(file, path)
}
