//! Entries that other machines see too, through a cache program. Under one key they never change.

use gantry_base::Digest;

use crate::program::CacheProgram;
use crate::{Cache, entry};

impl Cache {
    /// `command` is the program's name and its arguments, or empty for none.
    pub fn with_program(mut self, command: Vec<String>) -> Cache {
        self.program = (!command.is_empty()).then(|| CacheProgram::new(command));
        self
    }

    /// Makes what was shared under `shared_key` the local entry `key`, and returns its parts.
    /// Anything but what [`Cache::share`] gave for that key is a miss.
    pub fn fetch<const N: usize>(
        &self,
        shared_key: impl FnOnce() -> Digest,
        key: Digest,
    ) -> Option<[&'static [u8]; N]> {
        let (program, shared_key) = (self.program.as_ref()?, shared_key());
        let bytes = program.get(shared_key)?;
        Some(self.put_or_keep(key, entry::verify(&bytes, shared_key)?))
    }

    /// As [`Cache::fetch`] for an entry of one part, which is not kept.
    pub fn fetch_bytes(&self, shared_key: Digest) -> Option<Vec<u8>> {
        entry::verify(&self.program.as_ref()?.get(shared_key)?, shared_key).map(|[bytes]| bytes.to_vec())
    }

    pub fn share<const N: usize>(&self, shared_key: impl FnOnce() -> Digest, parts: [&[u8]; N]) {
        if let Some(program) = &self.program {
            let shared_key = shared_key();
            program.put(shared_key, &entry::encode(shared_key, parts));
        }
    }
}
