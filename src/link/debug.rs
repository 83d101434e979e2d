//! The DWARF sections of a debug build, to which each object contributes.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use gantry_contract::{Target, symbol};
use gantry_dwarf::{Contribution, Extent, Package, PlacedFunction, Program, Section as DwarfSection};
use gantry_object::NameKey;
use gantry_object::variables::type_key;

use crate::base::Base;
use crate::below::Erased;
use crate::debug_types::{Crossing, PlacedType, TypeIndex};
use crate::image::{DebugSection, Image};
use crate::layout::{Layout, Section};
use crate::output::{Draft, Patches};
use crate::region::{Region, Room};
use crate::resolve::Symbols;
use crate::{Change, Error, Form, ObjectId};

const SECTIONS: usize = DwarfSection::ALL.len();
/// So many are worth a thread.
const FUNCTIONS_WORTH_THREADS: usize = 64;
const MOST_FUNCTIONS_IN_UNIT: usize = 256;
/// An overlay may hold the functions of a single file, and its threads must share those evenly.
const FEWEST_UNITS: usize = 16;
const BUFFER_BYTES: usize = 128 << 10;
const VARIABLES: [Section; 4] = [Section::NoptrData, Section::Data, Section::Bss, Section::NoptrBss];
/// The owner of what serves all objects.
const NO_OWNER: u32 = u32::MAX;
/// No atom has this address.
const WHOLE_OBJECT: u32 = 0;

/// What one link has to say of each object.
struct Parts(Vec<(u32, Contribution)>);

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
    pub types: Vec<PlacedType>,
    pub crossings: Vec<Crossing>,
}

/// What an overlay takes from the base's DWARF.
#[derive(Clone, Copy)]
pub struct Underlay<'a> {
    pub base: &'a Base<'a>,
    /// By the base's objects.
    pub replaced: &'a [bool],
    /// The program's objects whose types the base lacks, sorted.
    pub added: &'a [u32],
}

impl Parts {
    /// `added` has the objects whose types this link must describe.
    fn new(symbols: &Symbols, layout: &Layout, image: &Image, added: &[u32], target: Target) -> Parts {
        let mut packages: BTreeMap<u32, Package> = added.iter().map(|&owner| (owner, Package::default())).collect();
        let text = layout.atoms(Section::Text);
        let limits = text.iter().skip(1).map(|&id| symbols.address(id)).chain([layout.range(Section::Text).end]);
        for (&id, limit) in text.iter().zip(limits) {
            let (unit, atom) = symbols.atom(id);
            let (object, address) = (&unit.object, symbols.address(id));
            let (mut tables, bases) = (object.function_tables(atom), symbols.bases(id));
            // They have the types of only one instance.
            if symbols.folded.is_shared(id) {
                tables.variables = &[];
            }
            let function = PlacedFunction { address, limit, code: object.bytes(atom), tables, object, bases };
            packages.entry(symbols.definitions[id as usize].owner).or_default().functions.push(function);
        }
        for section in VARIABLES {
            let owners = layout.atoms(section).iter().map(|&id| symbols.definitions[id as usize].owner);
            owners.for_each(|owner| _ = packages.entry(owner).or_default());
        }
        for (&owner, package) in &mut packages {
            package.is_described = added.binary_search(&owner).is_err();
            package.types = symbols.opened(owner).as_ref().and_then(crate::revision::debug_types);
        }
        let in_unit = (text.len() / FEWEST_UNITS).clamp(FUNCTIONS_WORTH_THREADS / 2, MOST_FUNCTIONS_IN_UNIT);
        let packages = Vec::from_iter(
            packages.into_iter().flat_map(|(owner, package)| package.split(in_unit).map(move |part| (owner, part))),
        );
        let program = Program {
            target,
            addresses: &|key| symbols.address_of(key),
            descriptors_start: Some(image.range(Section::Rodata).start),
            new_variables: &VARIABLES.map(|section| layout.range(section)),
        };
        let describe = |(owner, package): &(u32, Package)| (*owner, Contribution::of(package, &program));
        Parts(match text.len() > FUNCTIONS_WORTH_THREADS {
            true => gantry_base::parallel::parallel_map_large(&packages, describe),
            false => packages.iter().map(describe).collect(),
        })
    }

    fn size(&self, section: DwarfSection, counts: impl Fn(u32) -> bool) -> u64 {
        self.0.iter().filter(|part| counts(part.0)).map(|part| part.1.bytes(section).len() as u64).sum()
    }

    /// Adds empty sections to a new image, in which these parts fit.
    fn place(&mut self, image: &mut Image, room: Room, is_editable: impl Fn(u32) -> bool) {
        for section in DwarfSection::ALL {
            let size = self.size(section, |_| true);
            let region = Region::place(&mut image.end, 1, size + room.after(size, self.size(section, &is_editable)));
            image.debug.push(DebugSection { name: section.name().to_string(), region, is_compressed: false });
        }
    }

    /// Puts them after what the base has in each section, and gives the sizes with them.
    fn arrange(&mut self, image: &Image) -> [u64; SECTIONS] {
        let sizes = std::array::from_fn(|section| image.debug[section].region.base);
        self.0.iter_mut().fold(sizes, |sizes, (_, part)| part.move_to(sizes))
    }

    fn write(&self, draft: &Draft, image: &mut Image, sizes: [u64; SECTIONS]) -> Result<(), Error> {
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
    fn index(&self, image: &Image) -> Index {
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

/// Adds the sections to a new image.
pub fn write_whole(
    draft: &Draft,
    image: &mut Image,
    (symbols, layout): (&Symbols, &Layout),
    objects: &[ObjectId],
    (target, form): (Target, Form),
    room: Room,
) -> Result<Index, Error> {
    let [may_go, is_editable] =
        [Change::Replaced, Change::Edited].map(|it| move |owner| ObjectId::may_be(objects, owner, it));
    let mut parts = Parts::new(symbols, layout, image, &Vec::from_iter(0..objects.len() as u32), target);
    let of_c = form.debug_sections();
    parts.0.splice(..0, [Contribution::preamble(target), Contribution::foreign(&of_c)].map(|part| (NO_OWNER, part)));
    parts.place(image, room, is_editable);
    for (name, bytes) in of_c.into_iter().filter(|(name, _)| DwarfSection::ALL.iter().all(|own| own.name() != *name)) {
        let mut region = Region::place(&mut image.end, 1, bytes.len() as u64);
        region.write_after_base(draft, bytes)?;
        image.debug.push(DebugSection { name: name.to_string(), region, is_compressed: false });
    }
    let sizes = parts.arrange(image);
    let types = TypeIndex::new(&parts.0, &[], &[]);
    let crossings = parts.0.iter_mut().flat_map(|(owner, part)| types.resolve(*owner, part, may_go)).collect();
    parts.write(draft, image, sizes)?;
    Ok(if room == Room::ForOverlays {
        Index { types: types.own, crossings, ..parts.index(image) }
    } else {
        Index::default()
    })
}

/// Describes what an overlay places, and points the base's units to the types that it replaces.
pub fn write_overlay(
    draft: &Draft,
    image: &mut Image,
    (symbols, layout): (&Symbols, &Layout),
    Underlay { base, replaced, added }: Underlay,
    target: Target,
) -> Result<(), Error> {
    let mut parts = Parts::new(symbols, layout, image, added, target);
    let mut sizes = parts.arrange(image);
    let types = TypeIndex::new(&parts.0, base.types, replaced);

    let first = image.range(Section::Rodata).start;
    let descriptors = layout.atoms(Section::Rodata).iter().filter_map(|&id| {
        let name = str::from_utf8(symbols.name(id).strip_prefix(symbol::DESCRIPTOR.as_bytes())?).ok()?;
        types.is_only_in_base(type_key(name)).then(|| (name, symbols.address(id) - first))
    });
    let descriptors: Vec<_> = descriptors.collect();
    if !descriptors.is_empty() {
        sizes = parts.0.push_mut((NO_OWNER, Contribution::of_descriptors(&descriptors))).1.move_to(sizes);
    }
    parts.0.iter_mut().for_each(|(owner, part)| _ = types.resolve(*owner, part, |_| false));
    parts.write(draft, image, sizes)?;

    let (info, mut patches) = (image.debug[DwarfSection::Info as usize].region.offset, Patches::default());
    for (place, offset) in types.redirect(base.type_crossings) {
        patches.put(info + u64::from(place), offset.to_le_bytes().into());
    }
    Ok(draft.patch(patches)?)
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
