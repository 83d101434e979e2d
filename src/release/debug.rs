//! The executable's DWARF: what lld linked of LLVM's, then ours for assembly and Cranelift's code, compressed.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use gantry_base::{Map, Symbol, parallel_map};
use gantry_contract::Target;
use gantry_dwarf::{Contribution, Package, PlacedFunction, Program, Section};
use gantry_link::Error;
use gantry_object::{Class, NameKey, Packed};
use object::{LittleEndian, Object, ObjectSection, U32, U64, elf};

use crate::{Planned, failure, native};

/// The address of a symbol, if the program holds it.
type Addresses<'a> = &'a (dyn Fn(&str) -> Option<u64> + Sync);

/// Each section by its name.
pub fn sections<'a>(
    file: &object::File<'a>,
    planned: &Planned,
    (native, native_start): (&native::Object, u64),
    addresses: Addresses,
    target: Target,
) -> Result<Vec<(&'a str, Vec<u8>)>, Error> {
    let mut sections = BTreeMap::new();
    for section in file.sections() {
        if let Some(name) = section.name().ok().filter(|name| name.starts_with(".debug_")) {
            sections.insert(name, section.data().map_err(failure)?.to_vec());
        }
    }
    let sizes = |sections: &BTreeMap<&str, Vec<u8>>| {
        Section::ALL.map(|section| sections.get(section.name()).map_or(0, |bytes| bytes.len() as u64))
    };
    let append = |sections: &mut BTreeMap<&str, Vec<u8>>, part: Contribution| {
        Section::ALL.into_iter().for_each(|at| sections.entry(at.name()).or_default().extend(part.bytes(at)))
    };
    let preamble = sizes(&sections);
    append(&mut sections, Contribution::preamble(target));
    let placed: Map<Symbol, u64> = native.functions.iter().map(|&(name, at, ..)| (name, native_start + at)).collect();
    for (index, package) in planned.program.inputs.iter().enumerate() {
        if !package.object.atoms().is_empty() {
            let place = |name| placed.get(&name).copied().filter(|_| native.owners[&name] == index);
            let mut part = describe(&package.object, place, addresses, target);
            part.follow_preamble_at(preamble);
            part.move_to(sizes(&sections));
            append(&mut sections, part);
        }
    }
    Ok(sections.into_iter().filter(|(_, bytes)| !bytes.is_empty()).collect())
}

pub fn compressed<'a>(sections: &[(&'a str, Vec<u8>)]) -> Result<Vec<(&'a str, Vec<u8>)>, Error> {
    parallel_map(sections, |(name, bytes)| Ok((*name, compress(bytes)?))).into_iter().collect()
}

/// `place` gives the address of a function, if the program holds this object's copy of it.
fn describe(
    object: &Packed,
    place: impl Fn(Symbol) -> Option<u64>,
    addresses: Addresses,
    target: Target,
) -> Contribution {
    let mut package = Package::default();
    for (atom, index) in object.atoms().iter().zip(0..) {
        let name = object.name(index);
        if name == gantry_contract::symbol::DEBUG_TYPES {
            package.types = Some(object.bytes(atom));
        } else if atom.class() == Class::Code
            && let Some(address) = place(name)
        {
            let (limit, code, tables) = (address + atom.size, object.bytes(atom), object.function_tables(atom));
            package.functions.push(PlacedFunction { address, limit, code, tables, object, bases: &[] });
        }
    }
    package.functions.sort_by_key(|function| function.address);
    let names: Map<NameKey, u32> = object.keys().iter().copied().zip(0..).collect();
    let addresses = &|key| addresses(&object.name(*names.get(&key)?));
    Contribution::of(&package, &Program { target, addresses, descriptors_start: None, new_variables: &[] })
}

/// The contents of a section with the flag `SHF_COMPRESSED`.
fn compress(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let header = elf::CompressionHeader64 {
        ch_type: U32::new(LittleEndian, elf::ELFCOMPRESS_ZLIB),
        ch_reserved: U32::default(),
        ch_size: U64::new(LittleEndian, bytes.len() as u64),
        ch_addralign: U64::new(LittleEndian, 1),
    };
    let mut encoder = ZlibEncoder::new(object::bytes_of(&header).to_vec(), Compression::new(2));
    encoder.write_all(bytes)?;
    encoder.finish()
}
