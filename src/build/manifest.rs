//! What the last build of the same packages found, so that this one need not open an artifact to know it again.

use gantry_base::{Digest, Map};
use gantry_cache::Cache;
use serde::{Deserialize, Serialize};

/// All that a build needs of an artifact until it compiles an importer or links the code.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub facts: Digest,
    pub object: Digest,
    /// Of the bases of its own anchors.
    pub lines: Digest,
    pub amended: Option<Amended>,
    /// Of every part that a link reads.
    pub code: Digest,
    /// Whether vet has something to say.
    pub has_findings: bool,
    pub has_init_task: bool,
}

/// The artifact that an amendment belongs to.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Amended {
    pub key: Digest,
    pub facts: Digest,
    pub object: Digest,
}

/// A package whose artifact was found to be right.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Of the artifact in the cache.
    pub key: Digest,
    /// Only an artifact with the same may lend its functions.
    pub settings: Digest,
    /// Of the facts of all that the package imports, directly or not.
    pub context: Digest,
    pub label: Label,
    /// Of the bases of all the anchors in its code, also those of other packages.
    pub lines: Digest,
    /// A digest of each file's name and contents, for `-explain`. Empty in the standard library.
    pub files: Vec<Digest>,
}

pub(crate) struct Manifest {
    key: Digest,
    /// By the digest of the package's description.
    records: Map<Digest, Record>,
}

impl Manifest {
    pub fn load(cache: &Cache, key: Digest) -> Manifest {
        let records = cache.get(key).and_then(|[bytes]| postcard::from_bytes::<Vec<(Digest, Record)>>(bytes).ok());
        Manifest { key, records: records.into_iter().flatten().collect() }
    }

    pub fn get(&self, package: Digest) -> Option<&Record> {
        self.records.get(&package)
    }

    /// Keeps the earlier record of a package that has none now because of an error.
    pub fn save(&self, cache: &Cache, packages: &[(Digest, Option<Record>)]) {
        let is_news =
            |(package, record): &(Digest, Option<Record>)| record.is_some() && record.as_ref() != self.get(*package);
        if packages.iter().any(is_news) {
            let records = packages
                .iter()
                .filter_map(|(package, record)| Some((package, record.as_ref().or(self.get(*package))?)));
            // Without a manifest the next build is only slower.
            if let Ok(bytes) = postcard::to_stdvec(&records.collect::<Vec<_>>()) {
                let _ = cache.put(self.key, [&bytes]);
            }
        }
    }
}
