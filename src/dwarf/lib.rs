//! DWARF 4 for assembly and for what Cranelift compiles, in the form that gdb and Delve expect of Go.
//!
//! A package's [`Types`] are encoded when it is compiled, and travel as an atom that nothing refers to. The rest is
//! made when functions are placed, in one pass over the tables that they carry anyway.

mod abbreviations;
mod arm64;
mod atom;
mod blank;
mod buffer;
mod code_unit;
mod data_unit;
mod frames;
mod lines;
mod location;
mod names;
mod tree;
mod type_entries;
mod types;
mod x86;

use std::ops::Range;

pub use atom::TypeReference;
pub use blank::{Extent, blank};
use gantry_contract::Target;
use gantry_object::pcdata::FunctionTables;
use gantry_object::{NameKey, Packed};
pub use types::{Compilation, Types, may_outlive_its_use};

use crate::atom::Encoded;
use crate::buffer::Buffer;
use crate::frames::Processor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Abbrev,
    Info,
    Line,
    Ranges,
    Loc,
    Frame,
}

const SECTIONS: usize = Section::ALL.len();

impl Section {
    pub const ALL: [Section; 6] =
        [Section::Abbrev, Section::Info, Section::Line, Section::Ranges, Section::Loc, Section::Frame];

    pub fn name(self) -> &'static str {
        [".debug_abbrev", ".debug_info", ".debug_line", ".debug_ranges", ".debug_loc", ".debug_frame"][self as usize]
    }
}

/// A placed function.
#[derive(Clone, Copy)]
pub struct PlacedFunction<'a> {
    pub address: u64,
    /// Where the next function starts.
    pub limit: u64,
    pub code: &'a [u8],
    pub tables: FunctionTables<'a>,
    /// What the tables' names and files are numbered in.
    pub object: &'a Packed<'a>,
    /// What to add to the lines of each of its files. Empty if none is an anchor.
    pub bases: &'a [u32],
}

/// What one link places of a package.
#[derive(Default)]
pub struct Package<'a> {
    /// By rising address.
    pub functions: Vec<PlacedFunction<'a>>,
    /// The bytes of its atom of types.
    pub types: Option<&'a [u8]>,
    /// Whether an earlier link has written its types, and they stay.
    pub is_described: bool,
    /// Whether these are only further functions, and an earlier [`Package`] has the types and the variables.
    pub is_sequel: bool,
}

impl<'a> Package<'a> {
    /// Parts with at most so many functions, which can be described side by side.
    pub fn split(self, most: usize) -> impl Iterator<Item = Package<'a>> {
        let parts = self.functions.len().div_ceil(most).max(1);
        (0..parts).map(move |part| {
            let functions = self.functions.chunks(most).nth(part).unwrap_or_default().to_vec();
            Package { functions, is_sequel: part > 0, ..self }
        })
    }
}

/// What one link knows of all its packages.
pub struct Program<'a> {
    pub target: Target,
    pub addresses: &'a Addresses<'a>,
    /// Where the runtime says that the descriptors start. Without it no type is tied to its descriptor.
    pub descriptors_start: Option<u64>,
    /// The addresses at which this link places variables.
    pub new_variables: &'a [Range<u64>],
}

/// The address of a symbol, if the program holds it.
pub type Addresses<'a> = dyn Fn(NameKey) -> Option<u64> + Sync + 'a;

/// Some bytes of each section.
pub type Ranges = [Range<u32>; SECTIONS];

/// Eight bytes in the locations that hold the address of a symbol, plus the addend.
#[derive(Clone, Copy)]
pub struct Reference {
    /// The address of the function whose variable it describes.
    pub function: u64,
    pub place: u32,
    pub symbol: NameKey,
    pub addend: i32,
}

/// Bytes to append to each section.
#[derive(Default)]
pub struct Contribution {
    sections: [Buffer; SECTIONS],
    /// The places in the info that hold an offset from this contribution's start in some section.
    offsets: Vec<(u32, Section)>,
    /// What describes each function and variable, by its address.
    atoms: Vec<(u64, Ranges)>,
    references: Vec<Reference>,
    /// The key of each type that it describes, and where in the info. Sorted.
    types: Vec<(u64, u32)>,
    /// The types that others describe.
    wanted_types: Vec<TypeReference>,
    /// Where it goes in each section. The places above count from there.
    starts: [u32; SECTIONS],
}

impl Contribution {
    /// What must come first in the sections, and serves all packages.
    pub fn preamble(target: Target) -> Contribution {
        let mut preamble = Contribution::default();
        abbreviations::write_table(preamble.section(Section::Abbrev));
        Processor::of(target).write_common_entry(preamble.section(Section::Frame));
        preamble
    }

    /// Another linker's output, which must follow the preamble at once. Only its abbreviations can then move.
    pub fn foreign(sections: &[(&str, &[u8])]) -> Contribution {
        let mut out = Contribution::default();
        for section in Section::ALL {
            let bytes = sections.iter().find(|(name, _)| *name == section.name()).map_or(&[][..], |found| found.1);
            out.section(section).raw(bytes);
        }
        let mut start = 0;
        while let Some(&[a, b, c, d, version]) = out.bytes(Section::Info).get(start..).and_then(<[u8]>::first_chunk) {
            out.offsets.push((start as u32 + if version < 5 { 6 } else { 8 }, Section::Abbrev));
            start += 4 + u32::from_le_bytes([a, b, c, d]) as usize;
        }
        out
    }

    pub fn of(package: &Package<'_>, program: &Program<'_>) -> Contribution {
        let mut out = Contribution::default();
        let types = package.types.map(|bytes| postcard::from_bytes::<Encoded>(bytes).expect("the types are whole"));
        types
            .iter()
            .filter(|_| !package.is_sequel)
            .for_each(|types| out.data_unit(types, package.is_described, program));
        let with_code: Vec<_> = package.functions.iter().copied().filter(|it| !it.code.is_empty()).collect();
        code_unit::write(&mut out, types.map(|types| types.unit), &with_code, program);
        out
    }

    /// Makes it fit for sections that already have these sizes, and returns their sizes with it.
    pub fn move_to(&mut self, sizes: [u64; SECTIONS]) -> [u64; SECTIONS] {
        for &(place, section) in &self.offsets {
            self.sections[Section::Info as usize].add_to_u32(place as usize, sizes[section as usize] as u32);
        }
        self.starts = sizes.map(|size| size as u32);
        self.ranges().map(|range| range.end.into())
    }

    /// For sections in which the preamble comes after these many bytes of another producer.
    pub fn follow_preamble_at(&mut self, sizes: [u64; SECTIONS]) {
        // Every unit and every frame entry starts with its length, and names its part of the preamble soon after.
        for (section, field, target) in [(Section::Info, 6, Section::Abbrev), (Section::Frame, 4, Section::Frame)] {
            let (out, mut start) = (self.section(section), 0);
            while let Some(&length) = out.bytes()[start..].first_chunk() {
                out.add_to_u32(start + field, sizes[target as usize] as u32);
                start += 4 + u32::from_le_bytes(length) as usize;
            }
        }
    }

    pub fn bytes(&self, section: Section) -> &[u8] {
        self.sections[section as usize].bytes()
    }

    /// Where it lies in the sections.
    pub fn ranges(&self) -> Ranges {
        self.moved(&self.since([0; SECTIONS]))
    }

    /// The address of each function and variable, and where the sections describe it. [`blank`] can fill either.
    pub fn atoms(&self) -> impl Iterator<Item = (u64, Ranges)> {
        self.atoms.iter().map(|(address, ranges)| (*address, self.moved(ranges)))
    }

    pub fn references(&self) -> impl Iterator<Item = Reference> {
        let start = self.starts[Section::Loc as usize];
        self.references.iter().map(move |reference| Reference { place: start + reference.place, ..*reference })
    }

    /// The key of each type that it describes, and the offset of that entry in the section.
    pub fn types(&self) -> impl Iterator<Item = (u64, u32)> {
        self.types.iter().map(|&(key, offset)| (key, self.starts[Section::Info as usize] + offset))
    }

    /// Asks for the offset of each type that others describe. It must have been moved already.
    pub fn resolve_types(&mut self, mut find: impl FnMut(TypeReference) -> Option<u32>) {
        let start = self.starts[Section::Info as usize];
        for TypeReference { key, place } in std::mem::take(&mut self.wanted_types) {
            if let Some(offset) = find(TypeReference { key, place: start + place }) {
                self.info().overwrite(place as usize, &offset.to_le_bytes());
            }
        }
    }

    fn moved(&self, ranges: &Ranges) -> Ranges {
        std::array::from_fn(|at| self.starts[at] + ranges[at].start..self.starts[at] + ranges[at].end)
    }

    fn lengths(&self) -> [u32; SECTIONS] {
        self.sections.each_ref().map(|section| section.len() as u32)
    }

    /// What was written since it had these lengths.
    fn since(&self, lengths: [u32; SECTIONS]) -> Ranges {
        std::array::from_fn(|at| lengths[at]..self.sections[at].len() as u32)
    }

    fn section(&mut self, section: Section) -> &mut Buffer {
        &mut self.sections[section as usize]
    }

    fn info(&mut self) -> &mut Buffer {
        self.section(Section::Info)
    }

    /// Writes to the info an offset within this contribution.
    fn refer(&mut self, section: Section, offset: usize) {
        let place = self.info().len() as u32;
        self.offsets.push((place, section));
        self.info().u32(offset as u32);
    }

    fn refer_to_type(&mut self, key: u64) {
        let own = self.types.binary_search_by_key(&key, |ty| ty.0).map(|index| self.types[index].1);
        if own.is_err() {
            let place = self.info().len() as u32;
            self.wanted_types.push(TypeReference { key, place });
        }
        self.refer(Section::Info, own.unwrap_or(0) as usize);
    }

    /// Writes to the info the offset of what is next written to the section.
    fn refer_to_next(&mut self, section: Section) {
        let offset = self.section(section).len();
        self.refer(section, offset);
    }
}
