//! The DWARF sections of a debug build, to which each object contributes.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use gantry_contract::Target;
use gantry_dwarf::{Contribution, Extent, Package, PlacedFunction, Section as DwarfSection};
use gantry_object::NameKey;

use crate::Error;
use crate::below::Erased;
use crate::image::{DebugSection, Image};
use crate::layout::{Layout, Section};
use crate::output::{Draft, Patches};
use crate::region::{Region, Room};
use crate::resolve::Symbols;

const SECTIONS: usize = DwarfSection::ALL.len();
const BUFFER_BYTES: usize = 128 << 10;
/// The owner of the preamble.
const NO_OWNER: u32 = u32::MAX;
/// No atom has this address.
const WHOLE_OBJECT: u32 = 0;

/// What one link has to say of each object.
pub struct Parts(Vec<(u32, Contribution)>);

/// The bytes in each section that describe one atom, or all of an object.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Described {
    owner: u32,
    /// The atom's, or [`WHOLE_OBJECT`].
    address: u32,
    /// The start and the end.
    ranges: [[u32; 2]; SECTIONS],
}

/// A place in the file where the description of a function has the address of a symbol.
pub struct Reference {
    pub function: u64,
    pub offset: u64,
    pub symbol: NameKey,
    pub addend: i64,
}

/// What an overlay needs to keep the base's DWARF true.
#[derive(Default)]
pub struct Index {
    pub described: Vec<Described>,
    pub references: Vec<Reference>,
}

impl Parts {
    pub fn new(symbols: &Symbols, layout: &Layout, target: Target) -> Parts {
        let mut packages = BTreeMap::<u32, Package>::new();
        let text = layout.atoms(Section::Text);
        let limits = text.iter().skip(1).map(|&id| symbols.address(id)).chain([layout.range(Section::Text).end]);
        for (&id, limit) in text.iter().zip(limits) {
            let (unit, atom) = symbols.atom(id);
            let (object, address) = (&unit.object, symbols.address(id));
            let (tables, bases) = (object.function_tables(atom), symbols.bases(id));
            let function = PlacedFunction { address, limit, code: object.bytes(atom), tables, object, bases };
            packages.entry(symbols.definitions[id as usize].owner).or_default().functions.push(function);
        }
        for section in [Section::NoptrData, Section::Data, Section::Bss, Section::NoptrBss] {
            let owners = layout.atoms(section).iter().map(|&id| symbols.definitions[id as usize].owner);
            owners.for_each(|owner| _ = packages.entry(owner).or_default());
        }
        let key = NameKey::of(gantry_contract::symbol::DEBUG_TYPES);
        for (&owner, package) in &mut packages {
            package.types = symbols.opened(owner).and_then(|object| {
                let index = object.keys()[..object.atoms().len()].iter().rposition(|&name| name == key)?;
                Some(object.bytes(&object.atoms()[index]))
            });
        }
        let packages: Vec<_> = packages.into_iter().collect();
        let addresses = |key| symbols.address_of(key);
        Parts(gantry_base::parallel_map(&packages, |(owner, package)| {
            (*owner, Contribution::of(package, &addresses, target))
        }))
    }

    fn size(&self, section: DwarfSection, counts: impl Fn(u32) -> bool) -> u64 {
        self.0.iter().filter(|part| counts(part.0)).map(|part| part.1.bytes(section).len() as u64).sum()
    }

    /// Adds empty sections to a new image, in which these parts fit.
    pub fn place(&mut self, image: &mut Image, target: Target, room: Room, is_editable: impl Fn(u32) -> bool) {
        self.0.insert(0, (NO_OWNER, Contribution::preamble(target)));
        for section in DwarfSection::ALL {
            let size = self.size(section, |_| true);
            let region = Region::place(&mut image.end, 1, size + room.after(size, self.size(section, &is_editable)));
            image.debug.push(DebugSection { name: section.name().to_string(), region, is_compressed: false });
        }
    }

    /// Writes them after what the base has in each section.
    pub fn write(&mut self, draft: &Draft, image: &mut Image) -> Result<(), Error> {
        let mut sizes: [u64; SECTIONS] = std::array::from_fn(|section| image.debug[section].region.base);
        for (_, part) in &mut self.0 {
            sizes = part.move_to(sizes);
        }
        let mut buffer = Vec::new();
        for ((section, size), DebugSection { region, .. }) in
            DwarfSection::ALL.into_iter().zip(sizes).zip(&mut image.debug)
        {
            region.resize(draft, size)?;
            let mut offset = region.offset + region.base;
            for (index, (_, part)) in self.0.iter().enumerate() {
                buffer.extend_from_slice(part.bytes(section));
                if buffer.len() >= BUFFER_BYTES || index + 1 == self.0.len() {
                    draft.write(offset, &buffer)?;
                    offset += buffer.len() as u64;
                    buffer.clear();
                }
            }
        }
        Ok(())
    }

    /// For parts that are written.
    pub fn index(&self, image: &Image) -> Index {
        let mut index = Index::default();
        let locations = image.debug[DwarfSection::Loc as usize].region.offset;
        for &(owner, ref part) in &self.0 {
            let whole = (WHOLE_OBJECT.into(), part.ranges());
            index.described.extend([whole].into_iter().chain(part.atoms()).map(|(address, ranges)| Described {
                owner,
                address: address as u32,
                ranges: ranges.map(|range| [range.start, range.end]),
            }));
            index.references.extend(part.references().map(|reference| Reference {
                function: reference.function,
                offset: locations + u64::from(reference.place),
                symbol: reference.symbol,
                addend: reference.addend.into(),
            }));
        }
        index
    }
}

/// Blanks out the descriptions of the objects that are now replaced, and those of other objects' erased atoms.
pub fn erase(
    image: &Image,
    described: &[Described],
    [was_replaced, is_replaced]: [&[bool]; 2],
    erased: &Erased,
    patches: &mut Patches,
) {
    for &Described { owner, address, ranges } in described {
        let [was_replaced, is_replaced] =
            [was_replaced, is_replaced].map(|list| list.get(owner as usize) == Some(&true));
        let extent = match address {
            WHOLE_OBJECT if is_replaced && !was_replaced => Extent::Package,
            _ if !is_replaced && erased.contains(address.into()) => Extent::Atom,
            _ => continue,
        };
        for ((section, [start, end]), placed) in DwarfSection::ALL.into_iter().zip(ranges).zip(&image.debug) {
            patches.put(placed.region.offset + u64::from(start), gantry_dwarf::blank(section, extent, end - start));
        }
    }
}
