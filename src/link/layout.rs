//! Gives each reached atom its section and address.

use std::ops::Range;

use gantry_object::{AtomRecord, Class, Packed};

use crate::Error;
use crate::resolve::{Id, Symbols};

pub const PAGE: u64 = 4096;
/// Addresses are used as signed 32-bit numbers.
const ADDRESS_LIMIT: u64 = 1 << 31;

/// In the order of their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Text,
    Rodata,
    NoptrData,
    Data,
    Bss,
    NoptrBss,
}

impl Section {
    pub const ALL: [Section; 6] =
        [Section::Text, Section::Rodata, Section::NoptrData, Section::Data, Section::Bss, Section::NoptrBss];

    fn of(object: &Packed, atom: &AtomRecord) -> Section {
        let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
        match atom.class() {
            Class::Code | Class::Outline => Section::Text,
            Class::Constant | Class::TypeLink | Class::Itab => Section::Rodata,
            Class::Variable => {
                let has_value = !object.relocs(atom).is_empty() || !is_zero(object.bytes(atom));
                match (has_value, is_zero(object.detail(atom))) {
                    (true, true) => Section::NoptrData,
                    (true, false) => Section::Data,
                    (false, false) => Section::Bss,
                    (false, true) => Section::NoptrBss,
                }
            }
        }
    }

    pub fn is_in_file(self) -> bool {
        !matches!(self, Section::Bss | Section::NoptrBss)
    }

    fn starts_segment(self) -> bool {
        matches!(self, Section::Text | Section::Rodata | Section::NoptrData)
    }
}

pub struct Layout {
    /// By section, in the order of their addresses.
    atoms: [Vec<Id>; 6],
    ranges: [Range<u64>; 6],
}

impl Layout {
    /// Places what is reached and has no address yet, from the page at `start` on.
    pub fn new(symbols: &mut Symbols, start: u64) -> Result<Layout, Error> {
        let mut atoms: [Vec<Id>; 6] = Default::default();
        let (zero_base, mut empty) = (symbols.reached(gantry_object::ZERO_BASE), Vec::new());
        for (id, _) in (0..).zip(&symbols.definitions).filter(|(_, known)| known.reached && known.address == 0) {
            let (unit, atom) = symbols.atom(id);
            match zero_base {
                Some(base) if atom.size == 0 && atom.class() == Class::Variable => empty.push((id, base)),
                _ => atoms[Section::of(&unit.object, atom) as usize].push(id),
            }
        }
        let mut next = start;
        let ranges = Section::ALL.map(|section| {
            let start = next.next_multiple_of(if section.starts_segment() { PAGE } else { 64 });
            next = start;
            for &id in &atoms[section as usize] {
                let atom = symbols.atom(id).1;
                next = next.next_multiple_of(atom.align.into());
                symbols.definitions[id as usize].address = next as u32;
                // Distinct functions and variables have distinct addresses.
                next += atom.size.clamp(u64::from(section != Section::Rodata), ADDRESS_LIMIT);
            }
            // A pointer to an empty atom at the end must still lie inside.
            next = (next + 1).next_multiple_of(8);
            start..next
        });
        for (id, base) in empty {
            symbols.definitions[id as usize].address = symbols.definitions[base as usize].address;
        }
        if next >= ADDRESS_LIMIT { Err(Error::TooLarge) } else { Ok(Layout { atoms, ranges }) }
    }

    pub fn atoms(&self, section: Section) -> &[Id] {
        &self.atoms[section as usize]
    }

    pub fn range(&self, section: Section) -> Range<u64> {
        self.ranges[section as usize].clone()
    }
}
