//! The index of the embedded zip, which the build script writes and the compiler reads in place.

use gantry_header::Header;
use serde::{Deserialize, Serialize};

/// One file of a directory. A directory's files are encoded together, in the order of their names.
#[derive(Serialize, Deserialize)]
pub struct PackedFile<'a> {
    pub name: &'a str,
    /// Where the file's deflated bytes start in the zip.
    pub offset: u32,
    pub packed_size: u32,
    pub size: u32,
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
