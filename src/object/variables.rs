//! What a debugger must know of a function's variables.

use bytemuck::{Pod, Zeroable};
use gantry_base::Symbol;
use serde::{Deserialize, Serialize};

/// The lines of one frame on which some variables are visible. A scope comes after its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C, packed)]
pub struct Scope {
    /// [`Scope::NONE`] once nothing is left of the frame's code.
    pub frame: u32,
    /// [`Scope::NONE`] for the scope that is the whole frame.
    pub parent: u32,
    pub first_line: u32,
    pub last_line: u32,
}

impl Scope {
    pub const NONE: u32 = u32::MAX;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: Symbol,
    /// The [`type_key`].
    pub ty: u64,
    pub size: u64,
    pub scope: u32,
    pub line: u32,
    pub role: Role,
    /// They do not overlap. Outside them the variable is optimised out.
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Local,
    Parameter,
    Result,
    /// No variable of the source. In a function that is not optimised, it starts where the others are ready to be read.
    BodyMark,
}

/// Offsets count as those of the function's rows do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Location {
    /// The scalars that are known, by rising offset.
    Parts(Vec<Part>),
    /// At this address.
    Memory(Place),
    /// At the address that lies at this one.
    Indirect(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub offset: u32,
    pub size: u8,
    pub place: Place,
}

/// A scalar: what `base` gives, plus a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub base: Base,
    pub addend: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Base {
    Const(u64),
    Address(Symbol),
    /// Before code generation: a value of the low-level IR.
    Value(u32),
    /// Before code generation: the address of a slot.
    Slot(u32),
    /// By its number in DWARF.
    Register(u16),
    /// The canonical frame address: the stack pointer before the call.
    Frame,
    /// What lies this far from the canonical frame address.
    Spilled(i32),
}

impl Location {
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let (parts, address) = match self {
            Location::Parts(parts) => (&parts[..], None),
            Location::Memory(address) | Location::Indirect(address) => (&[][..], Some(*address)),
        };
        parts.iter().map(|part| part.place).chain(address)
    }

    /// Replaces each place, or forgets it. Gives nothing if none is left.
    pub fn map(&self, mut replace: impl FnMut(Place) -> Option<Place>) -> Option<Location> {
        match self {
            Location::Parts(parts) => {
                let known = parts.iter().filter_map(|&part| Some(Part { place: replace(part.place)?, ..part }));
                Some(known.collect::<Vec<_>>()).filter(|parts| !parts.is_empty()).map(Location::Parts)
            }
            Location::Memory(address) => replace(*address).map(Location::Memory),
            Location::Indirect(address) => replace(*address).map(Location::Indirect),
        }
    }
}

/// Names a type, given by its link string, among those that a program describes.
pub fn type_key(link_string: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(link_string.as_bytes())
}

/// No variables take no bytes.
pub fn encode(variables: &[Variable]) -> Vec<u8> {
    if variables.is_empty() { Vec::new() } else { postcard::to_stdvec(variables).expect("variables can be encoded") }
}

pub fn decode(bytes: &[u8]) -> Vec<Variable> {
    postcard::from_bytes(bytes).unwrap_or_default()
}
