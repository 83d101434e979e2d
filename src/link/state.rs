//! What the cache remembers of an output, in a directory of its own.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use gantry_base::Digest;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::Node;
use crate::image::Image;
use crate::output::Stamp;
use crate::spare::Spare;

/// What the last link wrote.
#[derive(Serialize, Deserialize)]
pub struct Latest {
    pub output: Stamp,
    /// The [`Program::digest`](crate::Program::digest).
    pub program: Digest,
    /// A reproducible output has none, and takes no overlay.
    pub history: Option<History>,
}

/// How the output has changed since its full link.
#[derive(Serialize, Deserialize)]
pub struct History {
    /// Of the file that holds the [`Base`](crate::base::Base).
    pub base: Stamp,
    pub image: Image,
    /// For each object of the base, whether an overlay has replaced it.
    pub replaced: Vec<bool>,
    /// Whether one has replaced some of its atoms.
    pub revised: Vec<bool>,
    pub erased: Vec<Range<Node>>,
    /// The objects in the overlay.
    pub overlaid: Vec<crate::ObjectId>,
    /// The bytes of code that overlays have placed again only because an earlier overlay held them.
    pub repeated: u64,
    pub spare: Option<Spare>,
}

/// Other links to the same output wait while this exists.
pub struct State {
    /// Holds the [`Latest`] and its checksum.
    file: File,
    pub base: PathBuf,
    pub spare: PathBuf,
}

impl State {
    pub fn lock(directory: &Path) -> io::Result<State> {
        let open = || File::options().read(true).write(true).create(true).truncate(false).open(directory.join("link"));
        let file = open().or_else(|_| fs::create_dir_all(directory).and_then(|()| open()))?;
        file.lock()?;
        Ok(State { file, base: directory.join("base"), spare: directory.join("spare") })
    }

    /// `None` if there is none, or it is damaged.
    pub fn latest(&mut self) -> Option<Latest> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).ok()?;
        let (checksum, encoded): (u64, &[u8]) = postcard::from_bytes(&bytes).ok()?;
        if checksum == xxh3_64(encoded) { postcard::from_bytes(encoded).ok() } else { None }
    }

    /// If this fails, what the file holds does not fit the output, and the next link is a full one.
    pub fn save(&self, latest: &Latest) {
        let encoded = postcard::to_stdvec(latest).expect("the state can be encoded");
        let bytes = postcard::to_stdvec(&(xxh3_64(&encoded), &encoded)).expect("bytes can be encoded");
        let _ = self.file.write_all_at(&bytes, 0);
    }
}
