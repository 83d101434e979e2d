//! The standard library inside the executable.

use std::sync::LazyLock;

use flate2::{Decompress, FlushDecompress};

use crate::index::{Directories, PackedFile};

/// The distribution that was packed. File names in positions start with it, whether or not it still exists.
pub const GOROOT: &str = env!("STD_GOROOT");
/// Such as `go1.26.3`.
pub const GO_VERSION: &str = env!("STD_GO_VERSION");
pub const MODULE: &str = env!("STD_MODULE");
/// That of [`MODULE`].
pub const VERSION: &str = env!("STD_VERSION");
pub const GO_ENV: &str = include_str!(concat!(env!("OUT_DIR"), "/go.env"));
/// Whether packages were left out by the `std-core` feature.
pub const IS_PARTIAL: bool = cfg!(feature = "std-core");

static ZIP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/std.zip"));
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/std.index"));
static DIRECTORIES: LazyLock<Directories<'static>> =
    LazyLock::new(|| postcard::from_bytes(INDEX).expect("the build script writes the index"));

/// The directories that hold files, as paths under GOROOT.
pub(crate) fn directories() -> impl Iterator<Item = &'static str> {
    DIRECTORIES.iter().map(|&(path, _)| path)
}

pub(crate) fn entries(directory: &str) -> Vec<PackedFile<'static>> {
    match DIRECTORIES.binary_search_by_key(&directory, |&(path, _)| path) {
        Ok(found) => postcard::from_bytes(DIRECTORIES[found].1).expect("the build script writes the index"),
        Err(_) => Vec::new(),
    }
}

pub(crate) fn inflate(entry: &PackedFile) -> Vec<u8> {
    let mut contents = Vec::with_capacity(entry.size as usize);
    let packed = &ZIP[entry.offset as usize..][..entry.packed_size as usize];
    Decompress::new(false)
        .decompress_vec(packed, &mut contents, FlushDecompress::Finish)
        .expect("the build script writes the zip");
    contents
}
