//! Interned strings: identifiers, import paths, file names and link names.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash};

use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

/// A string that is one word wide, lives as long as the process and compares by address.
///
/// Its hash and its order follow the text, so neither depends on which thread interned it first.
#[derive(Clone, Copy)]
pub struct Symbol(&'static Interned);

struct Interned {
    hash: u64,
    text: Box<str>,
}

const SHARDS: usize = 64;
static TABLE: [Mutex<hashbrown::HashTable<Symbol>>; SHARDS] =
    [const { Mutex::new(hashbrown::HashTable::new()) }; SHARDS];

impl Symbol {
    pub fn new(text: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(text);
        let mut shard = TABLE[(hash >> 32) as usize % SHARDS].lock();
        *shard
            .entry(hash, |known| known.as_str() == text, |known| known.0.hash)
            .or_insert_with(|| Symbol(Box::leak(Box::new(Interned { hash, text: text.into() }))))
            .get()
    }

    pub fn as_str(self) -> &'static str {
        &self.0.text
    }
}

/// The [`Symbol`] of a string literal, interned once.
#[macro_export]
macro_rules! sym {
    ($text:expr) => {{
        static SYMBOL: std::sync::OnceLock<$crate::Symbol> = std::sync::OnceLock::new();
        *SYMBOL.get_or_init(|| $crate::Symbol::new($text))
    }};
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Symbol {}

impl PartialEq<&str> for Symbol {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Hash for Symbol {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Default for Symbol {
    fn default() -> Self {
        sym!("")
    }
}

impl std::ops::Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Self {
        Symbol::new(text)
    }
}

impl From<String> for Symbol {
    fn from(text: String) -> Self {
        Symbol::new(&text)
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl serde::Serialize for Symbol {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Symbol {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer).map(Symbol::new)
    }
}
