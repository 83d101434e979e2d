//! The atom in which a package's types, constants and variables wait for a link.

use bytemuck::{Pod, Zeroable};
use gantry_object::NameKey;
use serde::{Deserialize, Serialize};

/// Places and offsets count from the start of `entries`. The tables are bytes, so that a link reads them in place.
#[derive(Serialize, Deserialize)]
pub struct Encoded<'a> {
    pub unit: UnitName<'a>,
    /// They start with `unsafe.Pointer`, which stands in for any type that a link cannot find.
    pub entries: &'a [u8],
    /// A [`Place`] for each offset of another entry.
    pub own_references: &'a [u8],
    /// A [`TypeReference`] for each type that another package describes.
    pub foreign_references: &'a [u8],
    /// A [`TypeEntry`] for each type, sorted by key.
    pub types: &'a [u8],
    /// The symbol of each variable, and the key of its type.
    pub globals: Vec<(&'a str, u64)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct UnitName<'a> {
    pub producer: &'a str,
    pub path: &'a str,
    pub package_name: &'a str,
}

pub type Place = [u8; 4];

/// Four bytes that are to hold the offset of a type's entry.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct TypeReference {
    pub key: u64,
    pub place: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct TypeEntry {
    pub key: u64,
    pub descriptor: NameKey,
    pub offset: u32,
}
