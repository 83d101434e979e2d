//! Gives each reached atom its section and address.

use std::ops::Range;

use gantry_contract::{Machine, Variable};
use gantry_object::{AtomRecord, Class, Packed};

use crate::elf::IMAGE_BASE;
use crate::region::{Region, Room};
use crate::resolve::{Id, Symbols};
use crate::{Error, common};

/// The smallest page of any machine. The headers take one.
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

    pub fn name(self) -> &'static str {
        [".text", ".rodata", ".noptrdata", ".data", ".bss", ".noptrbss"][self as usize]
    }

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

    /// How many addresses an atom takes here. Distinct functions and variables have distinct addresses.
    pub fn extent(self, atom: &AtomRecord) -> u64 {
        atom.size.clamp(u64::from(self != Section::Rodata), ADDRESS_LIMIT)
    }

    /// Of its start. The text may share a page with the headers, but other segments need their own rights.
    pub fn alignment(self, machine: &Machine) -> u64 {
        match self {
            Section::Text => PAGE,
            Section::Rodata | Section::NoptrData => machine.page_bytes,
            _ => 64,
        }
    }
}

/// What one link places: the atoms that are reached and had no address.
#[derive(Default)]
pub struct Layout {
    /// By section, in the order of their addresses.
    atoms: [Vec<Id>; 6],
    ranges: [Range<u64>; 6],
    /// They all have the address of [`Variable::ZeroBase`].
    empty_variables: Vec<Id>,
}

impl Layout {
    /// The layout of a full link, and the regions for it.
    pub fn whole(
        symbols: &mut Symbols,
        (room, machine): (Room, &Machine),
        is_editable: impl Fn(u32) -> bool,
    ) -> Result<(Layout, [Region; 6]), Error> {
        let (mut layout, mut next) = (Layout::unplaced(symbols), PAGE);
        let regions = Section::ALL.map(|section| {
            let start = IMAGE_BASE + next.next_multiple_of(section.alignment(machine));
            let size = layout.place(symbols, section, start) - start;
            let (mut small, mut editable) = (0, 0);
            for &id in layout.atoms(section) {
                let atom = symbols.atom(id).1;
                if !common::is_large(atom) {
                    small += atom.size;
                    editable += if is_editable(symbols.definitions[id as usize].owner) { atom.size } else { 0 };
                }
            }
            Region::place(&mut next, section.alignment(machine), size + room.after(small, editable))
        });
        layout.place_empty_variables(symbols);
        if IMAGE_BASE + next >= ADDRESS_LIMIT { Err(Error::TooLarge) } else { Ok((layout, regions)) }
    }

    /// The layout of an overlay, which follows the base in each region.
    pub fn after_base(symbols: &mut Symbols, regions: &[Region; 6]) -> Result<Layout, Error> {
        let mut layout = Layout::unplaced(symbols);
        for (section, region) in Section::ALL.into_iter().zip(regions) {
            if layout.place(symbols, section, IMAGE_BASE + region.offset + region.base) > IMAGE_BASE + region.limit() {
                return Err(Error::TooLarge);
            }
        }
        layout.place_empty_variables(symbols);
        Ok(layout)
    }

    fn unplaced(symbols: &Symbols) -> Layout {
        let (mut layout, has_zero_base) = (Layout::default(), symbols.reached(Variable::ZeroBase.name()).is_some());
        for (id, _) in (0..).zip(&symbols.definitions).filter(|(_, known)| known.reached && known.address == 0) {
            let (unit, atom) = symbols.atom(id);
            if has_zero_base && atom.size == 0 && atom.class() == Class::Variable {
                layout.empty_variables.push(id);
            } else {
                layout.atoms[Section::of(&unit.object, atom) as usize].push(id);
            }
        }
        layout
    }

    /// Returns where the section ends.
    fn place(&mut self, symbols: &mut Symbols, section: Section, start: u64) -> u64 {
        let mut next = start;
        for &id in &self.atoms[section as usize] {
            let atom = symbols.atom(id).1;
            next = next.next_multiple_of(atom.align.into());
            symbols.definitions[id as usize].address = next as u32;
            next += section.extent(atom);
        }
        // A pointer to an empty atom at the end must still lie inside.
        let end = (next + 1).next_multiple_of(8);
        self.ranges[section as usize] = start..end;
        end
    }

    fn place_empty_variables(&self, symbols: &mut Symbols) {
        let Some(zero_base) = symbols.reached(Variable::ZeroBase.name()) else { return };
        for &id in &self.empty_variables {
            symbols.definitions[id as usize].address = symbols.definitions[zero_base as usize].address;
        }
    }

    pub fn atoms(&self, section: Section) -> &[Id] {
        &self.atoms[section as usize]
    }

    /// The bytes of code whose owners pass a test.
    pub fn code_size(&self, symbols: &Symbols, counts: impl Fn(u32) -> bool) -> u64 {
        let functions = self.atoms(Section::Text).iter().filter(|&&id| counts(symbols.definitions[id as usize].owner));
        functions.map(|&id| symbols.atom(id).1.size).sum()
    }

    pub fn empty_variables(&self) -> &[Id] {
        &self.empty_variables
    }

    pub fn range(&self, section: Section) -> Range<u64> {
        self.ranges[section as usize].clone()
    }
}
