//! DWARF 4 for assembly and for what Cranelift compiles.
//!
//! A package's [`Types`] are encoded when it is compiled, and travel as an atom that nothing refers to. The rest is
//! made when functions are placed, in one pass over the tables that they carry anyway.

mod abbreviations;
mod buffer;
mod lines;
mod location;
mod tree;
mod types;
mod unit;
mod x86;

use gantry_object::pcdata::FunctionTables;
use gantry_object::{NameKey, Packed};
pub use types::{TYPES_ATOM, Types};

use crate::buffer::Buffer;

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
pub struct Function<'a> {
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
    pub functions: Vec<Function<'a>>,
    /// The bytes of its [`TYPES_ATOM`].
    pub types: Option<&'a [u8]>,
}

/// The address of a symbol, if the program holds it.
pub type Addresses<'a> = dyn Fn(NameKey) -> Option<u64> + Sync + 'a;

/// Bytes to append to each section.
#[derive(Default)]
pub struct Contribution {
    sections: [Buffer; SECTIONS],
    /// The places in the info that hold an offset from this contribution's start in some section.
    offsets: Vec<(u32, Section)>,
    /// Where the first entry of each unit is in the info.
    roots: Vec<u32>,
}

impl Contribution {
    /// What must come first in the sections, and serves all packages.
    pub fn preamble() -> Contribution {
        let mut preamble = Contribution::default();
        abbreviations::write_table(preamble.section(Section::Abbrev));
        x86::write_common_entry(preamble.section(Section::Frame));
        preamble
    }

    pub fn of(package: &Package<'_>, addresses: &Addresses<'_>) -> Contribution {
        unit::describe(package, addresses)
    }

    /// Makes it fit for sections that already have these sizes.
    pub fn move_to(&mut self, sizes: [u64; SECTIONS]) {
        for &(place, section) in &self.offsets {
            self.sections[Section::Info as usize].add_to_u32(place as usize, sizes[section as usize] as u32);
        }
        self.roots.iter_mut().for_each(|root| *root += sizes[Section::Info as usize] as u32);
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

    /// Offsets in the info. A zero byte at each makes debuggers pass over the package.
    pub fn roots(&self) -> &[u32] {
        &self.roots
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

    /// Writes to the info the offset of what is next written to the section.
    fn refer_to_next(&mut self, section: Section) {
        let offset = self.section(section).len();
        self.refer(section, offset);
    }
}
