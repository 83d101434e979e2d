//! Content hashes, which name everything in the cache.

use std::fmt;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

/// The first 128 bits of a BLAKE3 hash, unless it is a quick one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Digest {
        Digest(std::array::from_fn({
            let hash = blake3::hash(bytes);
            move |index| hash.as_bytes()[index]
        }))
    }

    /// Quicker than [`Digest::of_bytes`], for what only tells one version of something from the next.
    pub fn quick(bytes: &[u8]) -> Digest {
        Digest(xxhash_rust::xxh3::xxh3_128(bytes).to_le_bytes())
    }

    /// Hashes a value that holds no addresses. A `Symbol` contributes only its 64-bit table hash,
    /// so pass the text of a name that must be told apart from every other.
    pub fn of(value: &impl Hash) -> Digest {
        let mut hasher = Hasher::default();
        value.hash(&mut hasher);
        hasher.digest()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Collects many small writes and hashes them at once.
#[derive(Default)]
pub struct Hasher(Vec<u8>);

impl Hasher {
    pub fn digest(&self) -> Digest {
        Digest::of_bytes(&self.0)
    }

    pub fn quick_digest(&self) -> Digest {
        Digest::quick(&self.0)
    }
}

impl std::hash::Hasher for Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        u128::from_le_bytes(self.digest().0) as u64
    }
}
