//! A std whose files lie in one run of bytes, with an index: the embedded zip, or a snapshot of an installed Go.

use std::fmt;
use std::io;
use std::path::Path;

use flate2::{Decompress, FlushDecompress};

use crate::index::{self, Directories, Extent, PackedFile};
use crate::pack;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Deflated,
    Plain,
}

pub(crate) struct Archive {
    directories: Directories<'static>,
    data: &'static [u8],
    encoding: Encoding,
}

const INTACT: &str = "gantry itself wrote the archive";

impl Archive {
    pub fn new(index: &'static [u8], data: &'static [u8], encoding: Encoding) -> Archive {
        Archive { directories: postcard::from_bytes(index).expect(INTACT), data, encoding }
    }

    /// The directories that hold files, as paths under GOROOT.
    pub fn directories(&self) -> impl Iterator<Item = &'static str> {
        self.directories.iter().map(|&(path, _)| path)
    }

    /// Each is decoded when it is asked for.
    pub fn entries(&self, directory: &str) -> impl Iterator<Item = PackedFile<'static>> + use<> {
        let found = self.directories.binary_search_by_key(&directory, |&(path, _)| path).ok();
        let encoded = found.map(|found| postcard::take_from_bytes::<usize>(self.directories[found].1).expect(INTACT));
        let (count, mut rest) = encoded.unwrap_or_default();
        (0..count).map(move |_| {
            let entry;
            (entry, rest) = postcard::take_from_bytes(rest).expect(INTACT);
            entry
        })
    }

    pub fn contents(&self, extent: Extent) -> &'static [u8] {
        let packed = &self.data[extent.offset as usize..][..extent.packed_size as usize];
        if self.encoding == Encoding::Plain {
            return packed;
        }
        let mut contents = Vec::with_capacity(extent.size as usize);
        Decompress::new(false).decompress_vec(packed, &mut contents, FlushDecompress::Finish).expect(INTACT);
        contents.leak()
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an archive of {} directories", self.directories.len())
    }
}

/// The std of an installed Go, in a form for the cache. It is not compressed, since the first build waits for it.
#[derive(Clone, Copy)]
pub struct Snapshot {
    pub index: &'static [u8],
    pub data: &'static [u8],
}

impl Snapshot {
    pub fn take(goroot: &Path) -> io::Result<Snapshot> {
        let files = pack::collect(goroot, pack::Footprint::Buildable)?;
        let mut data = Vec::with_capacity(files.values().map(Vec::len).sum());
        let mut extents = Vec::new();
        for contents in files.values() {
            extents.push(Extent::new(data.len() as u64, contents.len() as u64, contents.len() as u64)?);
            data.extend_from_slice(contents);
        }
        Ok(Snapshot { index: index::write(&files, &extents)?.leak(), data: data.leak() })
    }
}
