//! A source file, wherever its bytes are.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gantry_base::{Digest, Symbol};
use gantry_header::Header;

use crate::embedded;
use crate::index::Entry;

/// A handle to a file that is read at most once, so that its digest, header and contents always agree.
#[derive(Clone, Copy)]
pub struct File(&'static Data);

struct Data {
    path: Symbol,
    origin: Origin,
    contents: OnceLock<Result<&'static [u8], String>>,
    digest: OnceLock<Digest>,
    header: OnceLock<Header<'static>>,
}

enum Origin {
    Packed(Entry<'static>),
    Disk(PathBuf),
    Memory(&'static [u8]),
}

impl File {
    fn new(path: Symbol, origin: Origin) -> File {
        let (contents, digest, header) = Default::default();
        File(Box::leak(Box::new(Data { path, origin, contents, digest, header })))
    }

    pub(crate) fn packed(path: Symbol, entry: Entry<'static>) -> File {
        File::new(path, Origin::Packed(entry))
    }

    /// The file that positions call `path` and whose bytes are at `location`.
    pub fn on_disk(path: Symbol, location: PathBuf) -> File {
        File::new(path, Origin::Disk(location))
    }

    pub fn in_memory(path: Symbol, contents: &'static [u8]) -> File {
        File::new(path, Origin::Memory(contents))
    }

    /// The absolute name that positions use.
    pub fn path(self) -> Symbol {
        self.0.path
    }

    /// The last element of the path.
    pub fn name(self) -> &'static str {
        self.0.path.as_str().rsplit('/').next().unwrap_or_default()
    }

    /// Where the bytes are, if they can change between runs.
    pub fn location(self) -> Option<&'static Path> {
        match &self.0.origin {
            Origin::Disk(location) => Some(location),
            _ => None,
        }
    }

    pub fn contents(self) -> Result<&'static [u8], String> {
        let read = || match &self.0.origin {
            Origin::Packed(entry) => Ok(&*embedded::inflate(entry).leak()),
            Origin::Memory(contents) => Ok(*contents),
            Origin::Disk(location) => match std::fs::read(location) {
                Ok(contents) => Ok(&*contents.leak()),
                Err(cause) => Err(format!("open {}: {}", location.display(), crate::describe(&cause))),
            },
        };
        self.0.contents.get_or_init(read).clone()
    }

    /// Identifies the contents. A file of the embedded std is not read: its digest is its place in the zip, which
    /// means something only beside the identity of the compiler.
    pub fn digest(self) -> Result<Digest, String> {
        if let Origin::Packed(entry) = &self.0.origin {
            return Ok(Digest(u128::from(entry.offset).to_le_bytes()));
        }
        if let Some(&digest) = self.0.digest.get() {
            return Ok(digest);
        }
        let contents = self.contents()?;
        Ok(*self.0.digest.get_or_init(|| Digest::of_bytes(contents)))
    }

    pub fn header(self) -> Result<&'static Header<'static>, String> {
        match (self.0.header.get(), &self.0.origin) {
            (Some(header), _) => Ok(header),
            (None, Origin::Packed(entry)) => Ok(self.0.header.get_or_init(|| entry.header())),
            (None, _) => self.contents().map(|contents| self.0.header.get_or_init(|| gantry_header::scan(contents))),
        }
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.path.fmt(f)
    }
}
