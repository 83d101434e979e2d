//! A source file, wherever its bytes are.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gantry_base::{Digest, Symbol};
use gantry_header::Header;

use crate::archive::Archive;
use crate::index::PackedFile;
use crate::stamps::{self, Known, Stamp};

/// For sources and embedded files. It is also the most that one symbol may hold.
const MAX_FILE_BYTES: u64 = 2_000_000_000;

/// A handle to a file that is read at most once, so that its digest, header and contents always agree.
#[derive(Clone, Copy)]
pub struct File(&'static Data);

struct Data {
    path: Symbol,
    name: &'static str,
    origin: Origin,
    contents: OnceLock<Result<&'static [u8], String>>,
    /// What an earlier build found, if the file is as it was then.
    known: OnceLock<Option<Known<'static>>>,
    /// Set when it is read, if it may be remembered.
    stamp: OnceLock<Stamp>,
    digest: OnceLock<Digest>,
    header: OnceLock<Header<'static>>,
}

enum Origin {
    Packed(&'static Archive, PackedFile<'static>),
    Disk(PathBuf),
    Memory(&'static [u8]),
}

impl File {
    fn new(path: Symbol, origin: Origin) -> File {
        let (contents, known, stamp, digest, header) = Default::default();
        let name = match &origin {
            Origin::Packed(_, entry) => entry.name,
            _ => path.as_str().rsplit('/').next().unwrap_or_default(),
        };
        File(Box::leak(Box::new(Data { path, name, origin, contents, known, stamp, digest, header })))
    }

    pub(crate) fn packed(path: Symbol, archive: &'static Archive, entry: PackedFile<'static>) -> File {
        File::new(path, Origin::Packed(archive, entry))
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
        self.0.name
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
            Origin::Packed(archive, entry) => Ok(archive.contents(entry.extent)),
            Origin::Memory(contents) => Ok(*contents),
            Origin::Disk(location) => self.read(location),
        };
        self.0.contents.get_or_init(read).clone()
    }

    fn read(self, location: &Path) -> Result<&'static [u8], String> {
        let mut contents = Vec::new();
        let read = std::fs::File::open(location).and_then(|mut file| {
            let metadata = file.metadata()?;
            if metadata.len() > MAX_FILE_BYTES {
                return Err(std::io::Error::other(format!("file is larger than {MAX_FILE_BYTES} bytes")));
            }
            let stamp = Stamp::if_settled(&file, &metadata);
            file.read_to_end(&mut contents).map(|_| stamp)
        });
        let stamp = read.map_err(|cause| format!("open {}: {}", location.display(), crate::describe(&cause)))?;
        if self.0.known.get_or_init(|| None).is_some_and(|known| known.digest != Digest::of_bytes(&contents)) {
            return Err(format!("{} changed during the build", location.display()));
        }
        stamp.map(|stamp| self.0.stamp.set(stamp));
        Ok(contents.leak())
    }

    fn known(self) -> Option<Known<'static>> {
        *self.0.known.get_or_init(|| stamps::recall(Stamp::of(&self.location()?.metadata().ok()?)))
    }

    /// Identifies the contents. A file of an archive is not read: its digest is its place there, which means
    /// something only beside the identities of the compiler and the std.
    pub fn digest(self) -> Result<Digest, String> {
        if let Origin::Packed(_, entry) = &self.0.origin {
            return Ok(Digest(u128::from(entry.extent.offset).to_le_bytes()));
        }
        if let Some(digest) = self.0.digest.get().copied().or_else(|| Some(self.known()?.digest)) {
            return Ok(digest);
        }
        let contents = self.contents()?;
        let digest = *self.0.digest.get_or_init(|| Digest::of_bytes(contents));
        self.0.stamp.get().inspect(|&&stamp| stamps::remember(stamp, Known { digest, header: &[] }));
        Ok(digest)
    }

    pub fn header(self) -> Result<&'static Header<'static>, String> {
        match (self.0.header.get(), &self.0.origin) {
            (Some(header), _) => Ok(header),
            (None, Origin::Packed(_, entry)) => Ok(self.0.header.get_or_init(|| entry.header())),
            (None, _) => self.recall_or_scan().map(|header| self.0.header.get_or_init(|| header)),
        }
    }

    fn recall_or_scan(self) -> Result<Header<'static>, String> {
        if let Some(header) = self.known().and_then(|known| postcard::from_bytes(known.header).ok()) {
            return Ok(header);
        }
        let header = gantry_header::scan(self.contents()?);
        if let Some((&stamp, encoded)) =
            self.0.stamp.get().and_then(|stamp| Some((stamp, postcard::to_stdvec(&header).ok()?)))
        {
            stamps::remember(stamp, Known { digest: self.digest()?, header: encoded.leak() });
        }
        Ok(header)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.path.fmt(f)
    }
}
