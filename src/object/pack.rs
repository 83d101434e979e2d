//! Writes the form that [`Packed`](crate::Packed) reads.

use std::borrow::Cow;

use bytemuck::{bytes_of, cast_slice};
use gantry_base::{Digest, Map, Symbol};

use crate::packed::{MAGIC, ObjectHeader, Span};
use crate::pcdata::{Encoder, FunctionHeader, FunctionTables, InlinedCall, Numbering};
use crate::{Atom, AtomKind, AtomRecord, Class, Linkage, NameKey, Packed, RelocRecord};

/// Packs one package's atoms. Of several with one name, those that a link would drop are left out.
pub fn pack(atoms: &[Atom]) -> Vec<u8> {
    pack_after(atoms, Vec::new())
}

/// As [`pack`], and copies the atoms of an earlier object that have these indices, unless a new one has the name.
pub fn pack_with(atoms: &[Atom], earlier: Packed, carried: &[u32]) -> Vec<u8> {
    // The files keep their numbers, which are part of the tables.
    let new = pack_after(atoms, earlier.file_symbols());
    let new = Packed::new(&new).expect("what was just packed can be read");
    let mut names = JointNames::new([new, earlier]);
    let all = (0..new.atoms().len() as u32).map(|index| (NEW, index)).chain(carried.iter().map(|&it| (EARLIER, it)));
    let mut atoms = Vec::new();
    for (side, index) in all {
        if names.number(side, index) as usize == atoms.len() {
            atoms.push((side, index));
        }
    }
    let mut object = Object::with_room(new.heap_size() + earlier.heap_size());
    for (side, index) in atoms {
        object.copy(names.objects[side], index, |symbol| names.number(side, symbol));
    }
    object.finish(names.list.into_iter(), new.files())
}

/// An object that is being written.
struct Object {
    /// Starts with room for the header.
    heap: Vec<u8>,
    records: Vec<AtomRecord>,
    relocs: Vec<RelocRecord>,
}

fn pack_after(atoms: &[Atom], files: Vec<Symbol>) -> Vec<u8> {
    let atoms = merge(atoms);
    let mut encoder = Encoder {
        names: Numbering::starting_with(atoms.iter().map(|atom| atom.name)),
        files: Numbering::starting_with(files.into_iter()),
        ..Encoder::default()
    };
    let mut object = Object::with_room(atoms.iter().map(|atom| atom.bytes.len() + 256).sum());
    let Object { heap, records, relocs } = &mut object;
    for atom in &atoms {
        let first_reloc = relocs.len() as u32;
        relocs.extend(atom.relocs.iter().map(|reloc| RelocRecord {
            offset: reloc.offset,
            target: encoder.names.number(reloc.target),
            addend: reloc.addend,
            kind: reloc.kind as u8,
        }));
        let bytes = append(heap, &atom.bytes);
        let mut size = atom.size;
        let (class, detail) = match &atom.kind {
            AtomKind::Code(info) | AtomKind::Outline(info) => {
                let start = heap.len() as u32;
                size += u64::from(encoder.encode(atom.name, info, size as u32, size as u32, heap));
                let class = if matches!(atom.kind, AtomKind::Code(_)) { Class::Code } else { Class::Outline };
                (class, Span { start, len: heap.len() as u32 - start })
            }
            AtomKind::Constant => (Class::Constant, Span::default()),
            AtomKind::TypeLink(text) => (Class::TypeLink, append(heap, text.as_bytes())),
            AtomKind::Itab => (Class::Itab, Span::default()),
            AtomKind::Variable(mask) => (Class::Variable, append(heap, &mask.0)),
        };
        records.push(AtomRecord {
            size,
            align: atom.align.max(1),
            bytes,
            relocs: Span { start: first_reloc, len: atom.relocs.len() as u32 },
            detail,
            class: class as u8,
            linkage: atom.linkage as u8,
        });
    }
    let names = encoder.names.list().iter().map(|name| (NameKey::of(name), name.as_bytes()));
    object.finish(names, encoder.files.list().iter().map(|file| file.as_bytes()))
}

impl Object {
    /// Room that stays untouched costs nothing, but growing touches every page again.
    fn with_room(bytes: usize) -> Object {
        let mut heap = Vec::with_capacity(2 * bytes);
        heap.resize(size_of::<ObjectHeader>(), 0);
        Object { heap, records: Vec::new(), relocs: Vec::new() }
    }

    /// Takes an atom of another object without decoding it.
    fn copy(&mut self, from: Packed, index: u32, mut renumber: impl FnMut(u32) -> u32) {
        let (Object { heap, records, relocs }, atom) = (self, &from.atoms()[index as usize]);
        let start = relocs.len() as u32;
        relocs.extend(from.relocs(atom).iter().map(|&reloc| RelocRecord { target: renumber(reloc.target), ..reloc }));
        let (bytes, detail) = (append(heap, from.bytes(atom)), append(heap, from.detail(atom)));
        if matches!(atom.class(), Class::Code | Class::Outline) {
            rename_functions(&mut heap[detail.start as usize..], from.function_tables(atom), renumber);
        }
        records.push(AtomRecord { bytes, detail, relocs: Span { start, ..atom.relocs }, ..*atom });
    }

    fn finish<'a>(
        self,
        symbols: impl Iterator<Item = (NameKey, &'a [u8])>,
        files: impl Iterator<Item = &'a [u8]>,
    ) -> Vec<u8> {
        let Object { heap: mut bytes, records, relocs } = self;
        let (keys, names): (Vec<_>, Vec<_>) = symbols.map(|(key, name)| (key, append(&mut bytes, name))).unzip();
        let files = Vec::from_iter(files.map(|file| append(&mut bytes, file)));
        let heap = bytes.len() as u32;
        let arrays =
            [cast_slice(&keys), cast_slice(&names), cast_slice(&records), cast_slice(&relocs), cast_slice(&files)];
        arrays.into_iter().for_each(|array| bytes.extend_from_slice(array));
        let (front, body) = bytes.split_at_mut(size_of::<ObjectHeader>());
        front.copy_from_slice(bytes_of(&ObjectHeader {
            magic: MAGIC,
            digest: Digest::quick(body).0,
            symbols: keys.len() as u32,
            atoms: records.len() as u32,
            relocs: relocs.len() as u32,
            files: files.len() as u32,
            heap,
        }));
        bytes
    }
}

const NEW: usize = 0;
const EARLIER: usize = 1;

/// Numbers the symbols of a new and an earlier object in the order of their first use.
struct JointNames<'a> {
    objects: [Packed<'a>; 2],
    new_by_key: Map<NameKey, u32>,
    numbers: [Vec<Option<u32>>; 2],
    list: Vec<(NameKey, &'a [u8])>,
}

impl<'a> JointNames<'a> {
    fn new(objects: [Packed<'a>; 2]) -> JointNames<'a> {
        JointNames {
            objects,
            new_by_key: objects[NEW].keys().iter().copied().zip(0..).collect(),
            numbers: objects.map(|object| vec![None; object.keys().len()]),
            list: Vec::with_capacity(objects[EARLIER].keys().len()),
        }
    }

    fn number(&mut self, side: usize, symbol: u32) -> u32 {
        self.numbers[side][symbol as usize].unwrap_or_else(|| {
            let key = self.objects[side].keys()[symbol as usize];
            let number = match self.new_by_key.get(&key).filter(|_| side == EARLIER) {
                Some(&twin) => self.number(NEW, twin),
                None => {
                    self.list.push((key, self.objects[side].name_bytes(symbol)));
                    self.list.len() as u32 - 1
                }
            };
            *self.numbers[side][symbol as usize].insert(number)
        })
    }
}

/// Replaces the numbers of names in `copy`, which starts with the bytes of `tables`.
pub(crate) fn rename_functions(copy: &mut [u8], tables: FunctionTables, mut renumber: impl FnMut(u32) -> u32) {
    let (header, rest) = copy.split_at_mut(size_of::<FunctionHeader>());
    bytemuck::from_bytes_mut::<FunctionHeader>(header).name = renumber(tables.header.name);
    let calls: &mut [InlinedCall] = bytemuck::cast_slice_mut(&mut rest[..size_of_val(tables.inlined_calls)]);
    calls.iter_mut().for_each(|call| call.name = renumber(call.name));
}

fn append(heap: &mut Vec<u8>, bytes: &[u8]) -> Span {
    heap.extend_from_slice(bytes);
    Span { start: (heap.len() - bytes.len()) as u32, len: bytes.len() as u32 }
}

/// Keeps one atom of each name, but both of two `Unique` ones, which the link reports.
fn merge(atoms: &[Atom]) -> Vec<Cow<'_, Atom>> {
    let mut kept: Vec<Cow<Atom>> = Vec::with_capacity(atoms.len());
    let mut indices = Map::with_capacity_and_hasher(atoms.len(), Default::default());
    for atom in atoms {
        let index = *indices.entry(atom.name).or_insert(kept.len());
        let Some(earlier) = kept.get_mut(index) else {
            kept.push(Cow::Borrowed(atom));
            continue;
        };
        match (earlier.linkage, atom.linkage) {
            (Linkage::Unique, Linkage::Unique) => kept.push(Cow::Borrowed(atom)),
            (Linkage::Tentative, Linkage::Tentative) if atom.size > earlier.size => *earlier = Cow::Borrowed(atom),
            (Linkage::Tentative, Linkage::Unique) => *earlier = Cow::Owned(declared_as(atom, earlier)),
            (Linkage::Unique, Linkage::Tentative) => *earlier = Cow::Owned(declared_as(earlier, atom)),
            (Linkage::Mergeable, Linkage::Unique) => *earlier = Cow::Borrowed(atom),
            _ => {}
        }
    }
    kept
}

/// Assembly gives a variable its value, but only the declaration in Go knows where its pointers are.
fn declared_as(definition: &Atom, declaration: &Atom) -> Atom {
    let mut atom = definition.clone();
    atom.size = atom.size.max(declaration.size);
    atom.align = atom.align.max(declaration.align);
    if matches!(&atom.kind, AtomKind::Variable(mask) if mask.0.is_empty()) {
        atom.kind = declaration.kind.clone();
    }
    atom
}
