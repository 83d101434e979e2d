//! What an artifact remembers of each function, so that the next compilation of the package can keep it.
//!
//! There are two blobs and the length of the first. The first holds details, which name types and functions that may be
//! gone, so they are read only once a record is known to hold. While no declaration changes it only grows, and what it
//! has is not read at all. The second holds the heads and all else, and is always written anew.

use gantry_base::{Digest, Map, Symbol};
use gantry_check::Mentions;
use gantry_lower::Described;
use gantry_object::NameKey;
use gantry_opt::{read_func_ref, write_func_ref};
use gantry_ssa::FuncRef;
use gantry_types::{Blob, Import, Reader, Resolver, Type, Writer};

/// A declaration, or a function that is not shared. An own literal counts as the function around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Qualified {
    pub package: Symbol,
    pub name: Symbol,
}

/// What the code of a function rests on beside its own body. A declaration counts here with all that it leads to.
#[derive(Default)]
pub struct Sources {
    /// The functions whose summaries were consulted, also by the instances and wrappers that it calls.
    pub callees: Vec<Qualified>,
    /// The types in which it looked for methods.
    pub searched: Vec<Qualified>,
    /// What those instances are of, and the types in which they looked for methods.
    pub of_shared: Vec<Qualified>,
}

impl Sources {
    /// The records of the callees in this package. One without a record has no body, and its declaration is in the meaning.
    pub fn own_callees(&self, by_name: &Map<Symbol, usize>, package: Symbol) -> impl Iterator<Item = usize> {
        let own = self.callees.iter().filter(move |callee| callee.package == package);
        own.filter_map(|callee| by_name.get(&callee.name).copied())
    }
}

/// Describes a declared function with its literals, or one shared function.
pub struct Head {
    pub name: Symbol,
    pub is_shared: bool,
    pub key: Digest,
    /// Of a declared function's checked body.
    pub meaning: Digest,
    /// Of its summaries.
    pub interface: Digest,
    /// Of the callees in other packages, and of the searched types.
    pub outside: Digest,
    /// Of [`Sources::of_shared`].
    pub shared: Digest,
    pub sources: Sources,
    /// The names of a declared function's summaries, and of its atoms that are not mergeable.
    pub summaries: Vec<Symbol>,
    pub atoms: Vec<Symbol>,
}

pub struct Details {
    pub shown_types: Vec<Type>,
    pub mentions: Mentions,
    pub functions: Vec<FuncRef>,
    /// The instances that it calls and the wrappers that lead to one, each with the near digest of its summary, in the
    /// order in which it came to them.
    pub shared: Vec<(FuncRef, Digest)>,
}

pub struct Stored {
    pub head: Head,
    details: Reader,
}

impl Stored {
    pub fn shown_types(&self) -> Vec<Type> {
        Reader::types(&mut { self.details })
    }

    /// Needs only that the key is unchanged.
    pub fn mentions(&self) -> Mentions {
        read_mentions(&mut past_shown_types(self.details))
    }

    pub fn functions(&self) -> Vec<FuncRef> {
        self.up_to_shared().1
    }

    /// Each can be read only if the summaries of those before it, and of the other callees, are unchanged.
    pub fn shared(&self) -> impl Iterator<Item = (FuncRef, Digest)> + use<> {
        read_shared(self.up_to_shared().2)
    }

    pub fn details(&self) -> Details {
        let (mentions, functions, rest) = self.up_to_shared();
        Details { shown_types: self.shown_types(), mentions, functions, shared: read_shared(rest).collect() }
    }

    fn up_to_shared(&self) -> (Mentions, Vec<FuncRef>, Reader) {
        let mut reader = past_shown_types(self.details);
        (read_mentions(&mut reader), reader.list(read_func_ref), reader)
    }
}

fn read_shared(mut reader: Reader) -> impl Iterator<Item = (FuncRef, Digest)> {
    (0..reader.uint()).map(move |_| (read_func_ref(&mut reader), Digest(read_array(&mut reader))))
}

fn past_shown_types(mut reader: Reader) -> Reader {
    (0..reader.uint()).for_each(|_| _ = reader.uint());
    reader
}

fn read_mentions(reader: &mut Reader) -> Mentions {
    let objects = reader.list(Reader::object);
    Mentions { objects, imports: reader.list(|reader| Import { name: reader.symbol(), package: reader.package() }) }
}

fn read_array<const N: usize>(reader: &mut Reader) -> [u8; N] {
    reader.raw(N).try_into().expect("that many bytes were read")
}

fn read_qualified(reader: &mut Reader) -> Vec<Qualified> {
    reader.list(|reader| Qualified { package: reader.symbol(), name: reader.symbol() })
}

fn write_qualified(writer: &mut Writer, list: &[Qualified]) {
    writer.list(list, |writer, it| [it.package, it.name].into_iter().for_each(|text| writer.symbol(text)));
}

/// What vet found of the package's wrappers, with each function by its name.
#[derive(Default)]
pub struct Noted {
    pub digest: Digest,
    pub informants: Vec<Symbol>,
    pub has_interfaces: bool,
}

/// What the keys of the functions rest on, beside each one's own text.
#[derive(Default)]
pub struct Basis {
    /// Of all declarations that they may name, and of all facts of other packages.
    pub digest: Digest,
    /// See [`surroundings`](crate::keys::surroundings).
    pub surroundings: Digest,
    /// What they may name in other packages, sorted.
    pub qualified: Vec<Qualified>,
}

pub struct Records {
    pub stored: Vec<Stored>,
    pub noted: Noted,
    pub basis: Basis,
    /// How many bytes the details and the summaries had when they were last written whole.
    pub whole_size: usize,
    pub details: &'static Blob,
    /// For each mergeable descriptor and itab, the offset of what it describes. A later row replaces an earlier one.
    pub described: Vec<(NameKey, usize)>,
}

impl Records {
    pub fn read(bytes: &'static [u8], resolver: Resolver) -> Option<Records> {
        let (blobs, length) = bytes.split_last_chunk()?;
        let (details, heads) = blobs.split_at(u32::from_le_bytes(*length) as usize);
        let (details, reader) = (Blob::new(details, resolver.clone()), &mut Blob::new(heads, resolver).reader(0));
        let digest = |reader: &mut Reader| Digest(read_array(reader));
        let record = |reader: &mut Reader| Stored {
            head: Head {
                name: reader.symbol(),
                is_shared: reader.bool(),
                key: digest(reader),
                meaning: digest(reader),
                interface: digest(reader),
                outside: digest(reader),
                shared: digest(reader),
                sources: Sources {
                    callees: read_qualified(reader),
                    searched: read_qualified(reader),
                    of_shared: read_qualified(reader),
                },
                summaries: reader.symbols(),
                atoms: reader.symbols(),
            },
            details: details.reader(reader.uint() as usize),
        };
        Some(Records {
            stored: reader.list(record),
            described: reader.list(|it| (NameKey(u128::from_le_bytes(read_array(it))), it.uint() as usize)),
            noted: Noted { digest: digest(reader), informants: reader.symbols(), has_interfaces: reader.bool() },
            basis: Basis { digest: digest(reader), surroundings: digest(reader), qualified: read_qualified(reader) },
            whole_size: reader.uint() as usize,
            details,
        })
    }

    pub fn by_name(&self) -> Map<Symbol, usize> {
        self.stored.iter().map(|stored| stored.head.name).zip(0..).collect()
    }

    /// For each record, those of its callees.
    pub fn callees(&self, by_name: &Map<Symbol, usize>, package: Symbol) -> Vec<Vec<usize>> {
        self.stored.iter().map(|stored| stored.head.sources.own_callees(by_name, package).collect()).collect()
    }

    pub fn described_at(&self, offset: usize) -> Described {
        let reader = &mut self.details.reader(offset);
        Described { ty: reader.ty(), interface: reader.option(Reader::ty) }
    }
}

#[derive(Default)]
pub struct RecordWriter<'a> {
    details: Writer,
    /// Of the blobs that are being continued.
    whole_size: Option<usize>,
    heads: Vec<(&'a Head, usize)>,
    described: Vec<(NameKey, usize)>,
}

impl<'a> RecordWriter<'a> {
    /// Starts with all the details and descriptors of `earlier`, and with no record.
    pub fn after(earlier: &Records) -> RecordWriter<'a> {
        let (details, whole_size) = (Writer::after(earlier.details), Some(earlier.whole_size));
        RecordWriter { details, whole_size, heads: Vec::new(), described: earlier.described.clone() }
    }

    pub fn keep(&mut self, stored: &'a Stored) {
        match self.whole_size {
            Some(_) => self.heads.push((&stored.head, stored.details.offset())),
            None => self.add(&stored.head, &stored.details()),
        }
    }

    pub fn add(&mut self, head: &'a Head, details: &Details) {
        let writer = &mut self.details;
        self.heads.push((head, writer.offset()));
        writer.types(&details.shown_types);
        writer.list(details.mentions.objects.iter().copied(), Writer::object);
        writer.list(&details.mentions.imports, |writer, import| {
            writer.symbol(import.name);
            writer.package(import.package);
        });
        writer.list(details.functions.iter().copied(), write_func_ref);
        writer.list(&details.shared, |writer, &(func, digest)| {
            write_func_ref(writer, func);
            writer.raw(&digest.0);
        });
    }

    pub fn describe(&mut self, symbol: Symbol, Described { ty, interface }: Described) {
        self.described.push((NameKey::of(&symbol), self.details.offset()));
        self.details.ty(ty);
        self.details.option(interface, Writer::ty);
    }

    pub fn finish(self, noted: &Noted, basis: &Basis, size_of_summaries: usize) -> Vec<u8> {
        let (mut bytes, mut writer) = (self.details.finish(), Writer::new());
        let length = bytes.len();
        writer.list(self.heads, |writer, (head, offset)| {
            writer.symbol(head.name);
            writer.bool(head.is_shared);
            [head.key, head.meaning, head.interface, head.outside, head.shared]
                .iter()
                .for_each(|digest| writer.raw(&digest.0));
            [&head.sources.callees, &head.sources.searched, &head.sources.of_shared]
                .into_iter()
                .for_each(|it| write_qualified(writer, it));
            [&head.summaries, &head.atoms].into_iter().for_each(|names| writer.symbols(names));
            writer.uint(offset as u64);
        });
        writer.list(self.described, |writer, (NameKey(key), offset)| {
            writer.raw(&key.to_le_bytes());
            writer.uint(offset as u64);
        });
        writer.raw(&noted.digest.0);
        writer.symbols(&noted.informants);
        writer.bool(noted.has_interfaces);
        [basis.digest, basis.surroundings].iter().for_each(|digest| writer.raw(&digest.0));
        write_qualified(&mut writer, &basis.qualified);
        writer.uint(self.whole_size.unwrap_or(length + size_of_summaries) as u64);
        bytes.extend(writer.finish());
        bytes.extend((length as u32).to_le_bytes());
        bytes
    }
}
