//! Finds the one machine instruction that a mnemonic and its operands stand for.

use std::sync::LazyLock;

use gantry_base::Map;

use super::field::{Context, Field};
use super::operand::{Arrangement, Operand};
use super::{scalar, system, vector};

/// Endings of a mnemonic, each with the bits that it flips.
pub type Suffixes = &'static [(&'static str, u32)];
pub type Forms = &'static [&'static [Field]];

/// Instructions that take the same operands.
pub struct Family {
    /// Each mnemonic, followed by its opcode in hexadecimal.
    pub opcodes: &'static str,
    /// A mnemonic takes one of each.
    pub suffixes: &'static [Suffixes],
    pub lanes: Lanes,
    /// With the operands in Go's order.
    pub forms: Forms,
}

/// The arrangements that a family allows, and where it says which is meant.
#[derive(Clone, Copy)]
pub struct Lanes {
    /// Two bits for each size of lane from a byte up: for half a register, and for a full one.
    pub allowed: u8,
    pub encoding: LaneEncoding,
}

#[derive(Clone, Copy)]
pub enum LaneEncoding {
    /// The opcode implies it.
    Implied,
    /// Bit 30 tells a full register, here and below. Bits 22 and 23 hold the size.
    Integer,
    /// Bit 22 tells doubles.
    Float,
    /// Bit 22 tells that the wider operand holds doubles.
    NarrowFloat,
    /// One bit from this one up tells the size.
    Marker(u32),
}

pub const fn family(opcodes: &'static str, suffixes: &'static [Suffixes], forms: Forms) -> Family {
    Family { opcodes, suffixes, lanes: Lanes { allowed: 0, encoding: LaneEncoding::Implied }, forms }
}

/// Each mnemonic's opcodes, in the order in which they are tried.
static MNEMONICS: LazyLock<Map<String, Vec<(u32, &Family)>>> = LazyLock::new(|| {
    let mut mnemonics = Map::<_, Vec<_>>::default();
    for family in [scalar::FAMILIES, vector::FAMILIES, system::FAMILIES].into_iter().flatten() {
        let mut members: Vec<(String, u32)> =
            entries(family.opcodes).map(|(name, opcode)| (name.into(), opcode)).collect();
        for &suffixes in family.suffixes {
            let extend = |(name, opcode): (String, u32)| {
                suffixes.iter().map(move |(suffix, bits)| (format!("{name}{suffix}"), opcode ^ bits))
            };
            members = members.into_iter().flat_map(extend).collect();
        }
        for (name, opcode) in members {
            mnemonics.entry(name).or_default().push((opcode, family));
        }
    }
    mnemonics
});

/// Reads a list in which each name is followed by a hexadecimal number.
pub fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, u32)> {
    let mut words = list.split_ascii_whitespace();
    std::iter::from_fn(move || Some((words.next()?, u32::from_str_radix(words.next()?, 16).expect("it is a number"))))
}

pub fn lookup(list: &'static str, name: &str) -> Option<u32> {
    entries(list).find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn forms(name: &str) -> impl Iterator<Item = (u32, Lanes, &'static [Field])> {
    let families = MNEMONICS.get(name).into_iter().flatten();
    families.flat_map(|&(opcode, family)| family.forms.iter().map(move |&fields| (opcode, family.lanes, fields)))
}

pub fn is_known(name: &str) -> bool {
    MNEMONICS.contains_key(name)
}

/// The width in bits of an arithmetic or logical instruction that may start with a constant.
pub fn constant_width(name: &str) -> Option<u32> {
    let (opcode, ..) = forms(name).find(|(.., fields)| matches!(fields, [Field::AddImmediate | Field::Bitmask, ..]))?;
    Some(32 << (opcode >> 31))
}

pub fn encode(name: &str, operands: &[Operand]) -> Option<u32> {
    forms(name).filter(|(.., fields)| fields.len() == operands.len()).find_map(|(opcode, lanes, fields)| {
        let context = Context { opcode, arrangement: arrangement(fields, operands), operands };
        let start = opcode | context.arrangement.map_or(Some(0), |arrangement| lanes.encode(arrangement))?;
        fields
            .iter()
            .zip(operands)
            .try_fold(start, |word, (field, &operand)| Some(word ^ field.encode(operand, &context)?))
    })
}

/// That of the last operand which has the form's own.
fn arrangement(fields: &[Field], operands: &[Operand]) -> Option<Arrangement> {
    fields.iter().zip(operands).rev().find_map(|pair| match pair {
        (Field::T(_) | Field::MaybeT(_), &Operand::Vector(_, arrangement)) => Some(arrangement),
        (Field::Lane(_), &Operand::Lane { size, .. }) => Some(Arrangement { size, full: size == 3 }),
        _ => None,
    })
}

impl Lanes {
    fn encode(self, Arrangement { size, full }: Arrangement) -> Option<u32> {
        if u32::from(self.allowed) >> (2 * size + u32::from(full)) & 1 == 0 {
            return None;
        }
        let size = match self.encoding {
            LaneEncoding::Implied => return Some(0),
            LaneEncoding::Integer => size << 22,
            LaneEncoding::Float => (size - 2) << 22,
            LaneEncoding::NarrowFloat => (size - 1) << 22,
            LaneEncoding::Marker(at) => 1 << (at + size),
        };
        Some(u32::from(full) << 30 | size)
    }
}
