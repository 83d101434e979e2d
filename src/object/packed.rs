//! The packed form of a package's atoms, read in place from a mapped file.
//!
//! The header starts the heap that [`Span`]s point into, and the arrays that it counts follow that in its order. The
//! first symbols are the names of the atoms, index for index. Records have no alignment.

use bytemuck::{Pod, Zeroable};
use gantry_base::{Digest, Symbol};

use crate::pcdata::FunctionTables;
use crate::{Atom, AtomKind, Linkage, PointerMask, Reloc, RelocKind};

pub(crate) const MAGIC: [u8; 8] = *b"gantryo1";

/// The hash of a symbol's name, wide enough to stand for the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, packed)]
pub struct NameKey(pub u128);

impl NameKey {
    pub fn of(name: &str) -> NameKey {
        NameKey(xxhash_rust::xxh3::xxh3_128(name.as_bytes()))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct ObjectHeader {
    pub magic: [u8; 8],
    /// Of all that follows the header.
    pub digest: [u8; 16],
    /// Counts the keys, and then the names.
    pub symbols: u32,
    pub atoms: u32,
    pub relocs: u32,
    pub files: u32,
    pub heap: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.start as usize..][..self.len as usize]
    }
}

/// [`AtomKind`] without its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Code,
    Constant,
    TypeLink,
    Itab,
    Variable,
    Outline,
}

impl Class {
    /// The inverse of `as u8`.
    pub fn from_byte(byte: u8) -> Class {
        [Class::Code, Class::Constant, Class::TypeLink, Class::Itab, Class::Variable, Class::Outline][byte as usize]
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct AtomRecord {
    /// For code this includes the marks of inlined calls, which follow the instructions.
    pub size: u64,
    pub align: u32,
    pub(crate) bytes: Span,
    pub(crate) relocs: Span,
    pub(crate) detail: Span,
    pub(crate) class: u8,
    pub(crate) linkage: u8,
}

impl AtomRecord {
    pub fn class(&self) -> Class {
        Class::from_byte(self.class)
    }

    pub fn linkage(&self) -> Linkage {
        [Linkage::Unique, Linkage::Mergeable, Linkage::Tentative][self.linkage as usize]
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct RelocRecord {
    pub offset: u32,
    /// An index into the object's symbols.
    pub target: u32,
    pub addend: i64,
    pub(crate) kind: u8,
}

impl RelocRecord {
    pub fn kind(&self) -> RelocKind {
        RelocKind::ALL[self.kind as usize]
    }
}

/// A view of what [`pack`](crate::pack) wrote.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    digest: Digest,
    keys: &'a [NameKey],
    names: &'a [Span],
    atoms: &'a [AtomRecord],
    relocs: &'a [RelocRecord],
    files: &'a [Span],
    heap: &'a [u8],
}

/// Splits `count` records off the front of `bytes`.
pub(crate) fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: u32) -> Option<&'a [T]> {
    bytes.split_off(..count as usize * size_of::<T>()).map(bytemuck::cast_slice)
}

impl<'a> Packed<'a> {
    /// Reads only the header. `None` if the bytes are cut short or of another format.
    pub fn new(mut bytes: &'a [u8]) -> Option<Packed<'a>> {
        let header = take::<ObjectHeader>(&mut { bytes }, 1)?.first().filter(|header| header.magic == MAGIC)?;
        let bytes = &mut bytes;
        Some(Packed {
            heap: take(bytes, header.heap)?,
            digest: Digest(header.digest),
            keys: take(bytes, header.symbols)?,
            names: take(bytes, header.symbols)?,
            atoms: take(bytes, header.atoms)?,
            relocs: take(bytes, header.relocs)?,
            files: take(bytes, header.files)?,
        })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub(crate) fn heap_size(&self) -> usize {
        self.heap.len()
    }

    /// One for each symbol.
    pub fn keys(&self) -> &'a [NameKey] {
        self.keys
    }

    pub fn name_bytes(&self, symbol: u32) -> &'a [u8] {
        self.names[symbol as usize].of(self.heap)
    }

    pub fn name(&self, symbol: u32) -> Symbol {
        intern(self.name_bytes(symbol))
    }

    /// Atom `i` defines symbol `i`.
    pub fn atoms(&self) -> &'a [AtomRecord] {
        self.atoms
    }

    /// The first bytes; the rest are zero.
    pub fn bytes(&self, atom: &AtomRecord) -> &'a [u8] {
        atom.bytes.of(self.heap)
    }

    pub fn relocs(&self, atom: &AtomRecord) -> &'a [RelocRecord] {
        atom.relocs.of(self.relocs)
    }

    /// The pointer mask of a variable, the string of a type link, or the encoded tables of a function.
    pub fn detail(&self, atom: &AtomRecord) -> &'a [u8] {
        atom.detail.of(self.heap)
    }

    /// The names in a function's tables are symbols of this object, and the files are [`Packed::files`].
    pub fn function_tables(&self, atom: &AtomRecord) -> FunctionTables<'a> {
        FunctionTables::new(self.detail(atom))
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let heap = self.heap;
        self.files.iter().map(move |file| file.of(heap))
    }

    pub fn file(&self, number: u32) -> Option<&'a [u8]> {
        self.files.get(number as usize).map(|file| file.of(self.heap))
    }

    /// Gives a function the same digest in every object that has it with the same files by the same numbers.
    pub fn function_digests(&self) -> impl FnMut(u32) -> Digest + use<'a> {
        let (object, mut bytes) = (*self, Vec::new());
        let files: Vec<u64> = self.files().map(xxhash_rust::xxh3::xxh3_64).collect();
        move |index| {
            let atom = &object.atoms[index as usize];
            let (tables, key) = (object.function_tables(atom), |symbol: u32| object.keys[symbol as usize].0);
            bytes.clear();
            bytes.extend_from_slice(object.detail(atom));
            crate::pack::rename_functions(&mut bytes, tables, |name| key(name) as u32);
            bytes.push(atom.linkage);
            for symbol in object.relocs(atom).iter().map(|reloc| reloc.target).chain([index]) {
                bytes.extend_from_slice(&key(symbol).to_le_bytes());
            }
            tables.file_runs().for_each(|(file, _)| bytes.extend_from_slice(&files[file as usize].to_le_bytes()));
            bytes.extend_from_slice(&Digest::quick(object.bytes(atom)).0);
            Digest::quick(&bytes)
        }
    }

    /// The atoms again. Each function has grown by its marks, with a row for each.
    pub fn unpack(&self) -> Vec<Atom> {
        let files = self.file_symbols();
        (0..self.atoms.len() as u32).map(|index| self.unpack_atom(index, &files)).collect()
    }

    pub fn file_symbols(&self) -> Vec<Symbol> {
        self.files().map(intern).collect()
    }

    /// `files` are the [`Packed::file_symbols`].
    pub fn unpack_atom(&self, index: u32, files: &[Symbol]) -> Atom {
        let atom = &self.atoms[index as usize];
        let reloc = |reloc: &RelocRecord| Reloc {
            offset: reloc.offset,
            kind: reloc.kind(),
            target: self.name(reloc.target),
            addend: reloc.addend,
        };
        let info = || Box::new(self.function_tables(atom).decode(|name| self.name(name), files));
        Atom {
            name: self.name(index),
            linkage: atom.linkage(),
            align: atom.align,
            size: atom.size,
            bytes: self.bytes(atom).to_vec(),
            relocs: self.relocs(atom).iter().map(reloc).collect(),
            kind: match atom.class() {
                Class::Code => AtomKind::Code(info()),
                Class::Outline => AtomKind::Outline(info()),
                Class::Constant => AtomKind::Constant,
                Class::TypeLink => AtomKind::TypeLink(intern(self.detail(atom))),
                Class::Itab => AtomKind::Itab,
                Class::Variable => AtomKind::Variable(PointerMask(self.detail(atom).to_vec())),
            },
        }
    }
}

fn intern(bytes: &[u8]) -> Symbol {
    Symbol::new(&String::from_utf8_lossy(bytes))
}
