//! What an artifact remembers of each function, so that the next compilation of the package can keep it.
//!
//! The blob holds the details of each record, then the [`Noted`], what the keys rest on and the heads, then the offset of those. Details name
//! types and functions that may be gone, so they are read only once the record is known to hold.

use gantry_base::{Digest, Symbol};
use gantry_check::Mentions;
use gantry_opt::{read_func_ref, write_func_ref};
use gantry_ssa::FuncRef;
use gantry_types::{Blob, Import, Reader, Resolver, Type, Writer};

/// A function that is not shared, and whose summary was consulted. An own literal counts as the function around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callee {
    pub package: Symbol,
    pub name: Symbol,
}

/// Describes a declared function with its literals, or one shared function.
#[derive(Clone)]
pub struct Head {
    pub name: Symbol,
    pub is_shared: bool,
    pub key: Digest,
    /// Of its summaries.
    pub interface: Digest,
    /// Of the summaries of the callees in other packages.
    pub foreign: Digest,
    /// With those of the instances and wrappers that it calls.
    pub callees: Vec<Callee>,
}

#[derive(Default)]
pub struct Details {
    pub mentions: Mentions,
    pub functions: Vec<FuncRef>,
    pub data: Vec<Symbol>,
    pub shown_types: Vec<Type>,
}

pub struct Stored {
    pub head: Head,
    details: Reader,
}

impl Stored {
    /// Needs only that the key is unchanged.
    pub fn mentions(&self) -> Mentions {
        read_mentions(&mut { self.details })
    }

    pub fn details(&self) -> Details {
        let reader = &mut { self.details };
        Details {
            mentions: read_mentions(reader),
            functions: reader.list(read_func_ref),
            data: reader.symbols(),
            shown_types: reader.types(),
        }
    }

    /// The function of a shared record.
    pub fn func(&self) -> FuncRef {
        let reader = &mut { self.details };
        read_mentions(reader);
        reader.list(read_func_ref)[0]
    }
}

fn read_mentions(reader: &mut Reader) -> Mentions {
    let objects = reader.list(Reader::object);
    Mentions { objects, imports: reader.list(|reader| Import { name: reader.symbol(), package: reader.package() }) }
}

fn read_digest(reader: &mut Reader) -> Digest {
    Digest(reader.raw(size_of::<Digest>()).try_into().expect("that many bytes were read"))
}

/// What vet found of the package's wrappers, with each function by its name.
#[derive(Default)]
pub struct Noted {
    pub digest: Digest,
    pub informants: Vec<Symbol>,
}

/// What the keys of the functions rest on, beside each one's own text.
#[derive(Default)]
pub struct Basis {
    /// Of all declarations that they may name.
    pub digest: Digest,
    /// What they may name in other packages, sorted.
    pub qualified: Vec<(Symbol, Symbol)>,
}

pub fn read(bytes: &'static [u8], resolver: Resolver) -> Option<(Vec<Stored>, Noted, Basis)> {
    let blob = Blob::new(Some(bytes).filter(|bytes| !bytes.is_empty())?, resolver);
    let heads = u32::from_le_bytes(blob.reader(blob.body_len() - 4).raw(4).try_into().ok()?);
    let reader = &mut blob.reader(heads as usize);
    let record = |reader: &mut Reader| Stored {
        head: Head {
            name: reader.symbol(),
            is_shared: reader.bool(),
            key: read_digest(reader),
            interface: read_digest(reader),
            foreign: read_digest(reader),
            callees: reader.list(|reader| Callee { package: reader.symbol(), name: reader.symbol() }),
        },
        details: blob.reader(reader.uint() as usize),
    };
    let noted = Noted { digest: read_digest(reader), informants: reader.symbols() };
    let basis = Basis { digest: read_digest(reader), qualified: reader.list(|it| (it.symbol(), it.symbol())) };
    Some((reader.list(record), noted, basis))
}

pub fn write(records: &[(Head, Details)], noted: &Noted, basis: &Basis) -> Vec<u8> {
    let mut writer = Writer::new();
    let mut offsets = Vec::with_capacity(records.len());
    for (_, details) in records {
        offsets.push(writer.offset());
        writer.list(details.mentions.objects.iter().copied(), Writer::object);
        writer.list(&details.mentions.imports, |writer, import| {
            writer.symbol(import.name);
            writer.package(import.package);
        });
        writer.list(details.functions.iter().copied(), write_func_ref);
        writer.symbols(&details.data);
        writer.types(&details.shown_types);
    }
    let heads = writer.offset() as u32;
    writer.raw(&noted.digest.0);
    writer.symbols(&noted.informants);
    writer.raw(&basis.digest.0);
    writer.list(&basis.qualified, |writer, &(package, name)| {
        [package, name].into_iter().for_each(|it| writer.symbol(it))
    });
    writer.list(records.iter().zip(offsets), |writer, ((head, _), offset)| {
        writer.symbol(head.name);
        writer.bool(head.is_shared);
        [head.key, head.interface, head.foreign].iter().for_each(|digest| writer.raw(&digest.0));
        writer.list(&head.callees, |writer, callee| {
            writer.symbol(callee.package);
            writer.symbol(callee.name);
        });
        writer.uint(offset as u64);
    });
    writer.raw(&heads.to_le_bytes());
    writer.finish()
}
