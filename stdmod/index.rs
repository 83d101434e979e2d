//! The index of an archive of std, which the compiler reads in place. The build script shares this file.

use std::collections::BTreeMap;
use std::io;

use gantry_header::Header;
use serde::{Deserialize, Serialize};

use crate::pack::Files;

/// Where a file's bytes are in the archive.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u32,
    pub packed_size: u32,
    pub size: u32,
}

impl Extent {
    pub fn new(offset: u64, packed_size: u64, size: u64) -> io::Result<Extent> {
        let narrow = |number: u64| u32::try_from(number).map_err(io::Error::other);
        Ok(Extent { offset: narrow(offset)?, packed_size: narrow(packed_size)?, size: narrow(size)? })
    }
}

/// One file of a directory. A directory's files are encoded together, in the order of their names.
#[derive(Serialize, Deserialize)]
pub struct PackedFile<'a> {
    pub name: &'a str,
    pub extent: Extent,
    /// The encoded [`Header`] of a source file, decoded only if its name suits the target.
    pub header: &'a [u8],
}

impl<'a> PackedFile<'a> {
    pub fn header(&self) -> Header<'a> {
        postcard::from_bytes(self.header).unwrap_or_default()
    }
}

/// Each directory's path under GOROOT with its encoded files, in the order of the paths.
pub type Directories<'a> = Vec<(&'a str, &'a [u8])>;

/// Encodes the [`Directories`] of `files`, which lie at `extents` in their order.
pub fn write(files: &Files, extents: &[Extent]) -> io::Result<Vec<u8>> {
    let encode_header = |&(path, contents): &(&String, &Vec<u8>)| match has_header(path) {
        true => encode(&gantry_header::scan(contents)),
        false => Ok(Vec::new()),
    };
    let headers =
        gantry_base::parallel_map(&Vec::from_iter(files), encode_header).into_iter().collect::<io::Result<Vec<_>>>()?;
    let mut directories = BTreeMap::<&str, Vec<PackedFile>>::new();
    for ((path, header), &extent) in files.keys().zip(&headers).zip(extents) {
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        directories.entry(directory).or_default().push(PackedFile { name, extent, header });
    }
    let encoded = directories.values().map(encode).collect::<io::Result<Vec<_>>>()?;
    let table: Directories = directories.keys().copied().zip(encoded.iter().map(Vec::as_slice)).collect();
    encode(&table)
}

fn has_header(path: &str) -> bool {
    matches!(path.rsplit_once('.'), Some((_, "go" | "s" | "c" | "S")))
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|cause| io::Error::other(cause.to_string()))
}
