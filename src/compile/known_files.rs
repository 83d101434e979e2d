//! What an artifact remembers of its files, so that the next compilation need not parse the bodies in an unchanged one.

use gantry_base::{Digest, Map, Set, Symbol};
use gantry_syntax::KnownBody;
use gantry_syntax::ast::File;

use crate::Source;

#[derive(Default)]
pub struct KnownFiles {
    /// Of each source now, in order.
    digests: Vec<Digest>,
    /// By the digest of a file's name and bytes.
    earlier: Map<Digest, Vec<KnownBody>>,
    pub unchanged: Set<Symbol>,
}

impl KnownFiles {
    pub fn new(sources: &[Source], encoded: &[u8]) -> KnownFiles {
        let digest = |source: &Source| Digest::of(&(source.name.as_str(), Digest::quick(&source.bytes)));
        let digests = Vec::from_iter(sources.iter().map(digest));
        let earlier = Map::from_iter(postcard::from_bytes::<Vec<(Digest, _)>>(encoded).unwrap_or_default());
        let unchanged = sources.iter().zip(&digests).filter(|(_, digest)| earlier.contains_key(digest));
        KnownFiles { unchanged: unchanged.map(|(source, _)| source.name).collect(), digests, earlier }
    }

    pub fn bodies(&self, source: usize) -> &[KnownBody] {
        self.digests.get(source).and_then(|digest| self.earlier.get(digest)).map_or(&[], Vec::as_slice)
    }

    /// Takes the trees of the same sources, which have no errors.
    pub fn encode(&self, files: &[File]) -> Vec<u8> {
        let known = Vec::from_iter(self.digests.iter().zip(files.iter().map(gantry_syntax::known_bodies)));
        postcard::to_stdvec(&known).expect("files can be encoded")
    }
}
