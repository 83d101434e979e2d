//! Writes the form that [`Packed`](crate::Packed) reads.

use std::borrow::Cow;

use bytemuck::{bytes_of, cast_slice};
use gantry_base::{Map, Symbol};

use crate::packed::{MAGIC, ObjectHeader, Span};
use crate::pcdata::{Encoder, FunctionHeader, FunctionTables, InlinedCall, Numbering};
use crate::{Atom, AtomKind, AtomRecord, Class, Linkage, NameKey, Packed, RelocRecord};

/// Packs one package's atoms. Of several with one name, those that a link would drop are left out.
pub fn pack(atoms: &[Atom]) -> Vec<u8> {
    pack_with(atoms, None)
}

/// As [`pack`], and copies the atoms of an earlier object that have these indices, unless a new one has the name.
pub fn pack_with(atoms: &[Atom], carried: Option<(Packed, &[u32])>) -> Vec<u8> {
    let atoms = merge(atoms);
    let mut encoder =
        Encoder { names: Numbering::starting_with(atoms.iter().map(|atom| atom.name)), ..Encoder::default() };
    let carried = carried.map(|(earlier, indices)| Carried::new(earlier, indices, &mut encoder));
    // Room that stays untouched costs nothing, but growing touches every page again.
    let carried_bytes = carried.as_ref().map_or(0, |carried| carried.earlier.heap_size());
    let mut heap =
        Vec::with_capacity(2 * (carried_bytes + atoms.iter().map(|atom| atom.bytes.len() + 256).sum::<usize>()));
    let mut relocs = Vec::with_capacity(atoms.iter().map(|atom| atom.relocs.len()).sum());
    let mut records = Vec::with_capacity(atoms.len());
    for atom in &atoms {
        let first_reloc = relocs.len() as u32;
        relocs.extend(atom.relocs.iter().map(|reloc| RelocRecord {
            offset: reloc.offset,
            target: encoder.names.number(reloc.target),
            addend: reloc.addend,
            kind: reloc.kind as u8,
        }));
        let bytes = append(&mut heap, &atom.bytes);
        let mut size = atom.size;
        let (class, detail) = match &atom.kind {
            AtomKind::Code(info) | AtomKind::Outline(info) => {
                let start = heap.len() as u32;
                size += u64::from(encoder.encode(atom.name, info, size as u32, size as u32, &mut heap));
                let class = if matches!(atom.kind, AtomKind::Code(_)) { Class::Code } else { Class::Outline };
                (class, Span { start, len: heap.len() as u32 - start })
            }
            AtomKind::Constant => (Class::Constant, Span::default()),
            AtomKind::TypeLink(text) => (Class::TypeLink, append(&mut heap, text.as_bytes())),
            AtomKind::Itab => (Class::Itab, Span::default()),
            AtomKind::Variable(mask) => (Class::Variable, append(&mut heap, &mask.0)),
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
    if let Some(carried) = carried {
        carried.copy(&mut encoder.names, &mut records, &mut relocs, &mut heap);
    }

    let keys: Vec<NameKey> = encoder.names.list().iter().map(|name| NameKey::of(name)).collect();
    let mut spans = |list: &[Symbol]| list.iter().map(|text| append(&mut heap, text.as_bytes())).collect::<Vec<_>>();
    let (names, files) = (spans(encoder.names.list()), spans(encoder.files.list()));
    let mut header = ObjectHeader {
        magic: MAGIC,
        digest: [0; 16],
        symbols: keys.len() as u32,
        atoms: records.len() as u32,
        relocs: relocs.len() as u32,
        files: files.len() as u32,
        heap: heap.len() as u32,
    };
    let (keys, names, files) = (cast_slice(&keys), cast_slice(&names), cast_slice(&files));
    let mut packed = prepend(&[bytes_of(&header), keys, names, cast_slice(&records), cast_slice(&relocs), files], heap);
    let (front, body) = packed.split_at_mut(size_of::<ObjectHeader>());
    header.digest = xxhash_rust::xxh3::xxh3_128(body).to_le_bytes();
    front.copy_from_slice(bytes_of(&header));
    packed
}

/// Atoms that pass from one object to the next without being decoded.
struct Carried<'a> {
    earlier: Packed<'a>,
    atoms: Vec<u32>,
    /// The new number of each of the earlier symbols, once it has one.
    numbers: Vec<Option<u32>>,
}

impl<'a> Carried<'a> {
    /// The encoder has numbered the new atoms, and nothing else.
    fn new(earlier: Packed<'a>, indices: &[u32], encoder: &mut Encoder) -> Carried<'a> {
        // The files keep their numbers, which are part of the tables.
        encoder.files = Numbering::starting_with(earlier.file_symbols().into_iter());
        let mut carried = Carried { earlier, atoms: Vec::new(), numbers: vec![None; earlier.keys().len()] };
        for &index in indices {
            let next = encoder.names.list().len() as u32;
            if encoder.names.number(earlier.name(index)) == next {
                carried.atoms.push(index);
                carried.numbers[index as usize] = Some(next);
            }
        }
        carried
    }

    fn copy(
        self,
        names: &mut Numbering,
        records: &mut Vec<AtomRecord>,
        relocs: &mut Vec<RelocRecord>,
        heap: &mut Vec<u8>,
    ) {
        let Carried { earlier, atoms, mut numbers } = self;
        let mut renumber =
            |symbol: u32| *numbers[symbol as usize].get_or_insert_with(|| names.number(earlier.name(symbol)));
        let atoms = atoms.iter().map(|&index| &earlier.atoms()[index as usize]);
        for atom in atoms {
            let start = relocs.len() as u32;
            relocs.extend(
                earlier.relocs(atom).iter().map(|&reloc| RelocRecord { target: renumber(reloc.target), ..reloc }),
            );
            let (bytes, detail) = (append(heap, earlier.bytes(atom)), append(heap, earlier.detail(atom)));
            if matches!(atom.class(), Class::Code | Class::Outline) {
                rename_functions(&mut heap[detail.start as usize..], earlier.function_tables(atom), &mut renumber);
            }
            records.push(AtomRecord { bytes, detail, relocs: Span { start, ..atom.relocs }, ..*atom });
        }
    }
}

/// Replaces the numbers of names in `copy`, which starts with the bytes of `tables`.
pub(crate) fn rename_functions(copy: &mut [u8], tables: FunctionTables, mut renumber: impl FnMut(u32) -> u32) {
    let (header, rest) = copy.split_at_mut(size_of::<FunctionHeader>());
    bytemuck::from_bytes_mut::<FunctionHeader>(header).name = renumber(tables.header.name);
    let calls: &mut [InlinedCall] = bytemuck::cast_slice_mut(&mut rest[..size_of_val(tables.inlined_calls)]);
    calls.iter_mut().for_each(|call| call.name = renumber(call.name));
}

/// Within the capacity of `rest`, if that suffices.
fn prepend(parts: &[&[u8]], mut rest: Vec<u8>) -> Vec<u8> {
    let added = parts.iter().map(|part| part.len()).sum();
    parts.iter().for_each(|part| rest.extend_from_slice(part));
    rest.rotate_right(added);
    rest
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
