//! What an artifact remembers of its files. The next compilation need not parse the bodies in an unchanged one, and can
//! tell whether only bodies have changed in another.

use std::hash::Hash;

use gantry_base::{Digest, Hasher, Map, Set, Symbol};
use gantry_check::CheckedPackage;
use gantry_syntax::ast::{Decl, DeclKind, File, Span};
use gantry_syntax::{KnownBody, known_bodies};
use serde::{Deserialize, Serialize};

use crate::anchors::{Anchor, Anchors, initializes};
use crate::facts::{Fact, FactKey};
use crate::{Source, Sources};

#[derive(Default)]
pub struct KnownFiles {
    /// Of each source now, in order.
    digests: Vec<Digest>,
    earlier: Vec<KnownFile>,
    by_digest: Map<Digest, usize>,
    pub unchanged: Set<Symbol>,
}

#[derive(Serialize, Deserialize)]
struct KnownFile {
    /// Of its name and bytes.
    digest: Digest,
    bodies: Vec<KnownBody>,
    /// Of its name, and of the text around those bodies.
    frame: Digest,
    decls: Vec<KnownDecl>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct KnownDecl {
    /// The default, unless the body is a known one.
    body: Digest,
    pub lines: Lines,
    /// Whether what it mentions decides the order in which variables are initialised.
    pub orders_variables: bool,
}

/// How the code of a declaration counts its lines.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Lines {
    WithoutCode,
    Anchored(FactKey),
    /// From the top of the file, where the declaration starts on this one.
    Fixed(u32),
}

pub fn first_line(file: &File, decl: &Decl) -> u32 {
    file.source.position(decl.span.start).line
}

impl KnownFile {
    /// Takes a tree without errors, and all but `body` for each declaration.
    fn new(digest: Digest, file: &File, mut decls: Vec<KnownDecl>) -> KnownFile {
        let (bodies, frame, mut start) = (known_bodies(file), &mut Hasher::default(), 0);
        let mut spans = bodies.iter().map(|body| body.span()).peekable();
        for (known, decl) in decls.iter_mut().zip(&file.decls) {
            if let Some(body) = spans.next_if(|body| body.end == decl.span.end) {
                file.source.slice(Span { start, end: body.start }).hash(frame);
                (known.body, start) = (Digest::quick(file.source.slice(body).as_bytes()), body.end);
            }
        }
        (&file.source.text[start as usize..], file.source.path.as_str()).hash(frame);
        KnownFile { digest, frame: frame.quick_digest(), bodies, decls }
    }
}

impl KnownFiles {
    pub fn new(sources: &Sources, encoded: &[u8]) -> KnownFiles {
        let digest = |source: &Source| Digest::of(&(source.name.as_str(), Digest::quick(&source.bytes)));
        let digests = Vec::from_iter(sources.go.iter().map(digest));
        let earlier: Vec<KnownFile> = postcard::from_bytes(encoded).unwrap_or_default();
        let by_digest: Map<Digest, usize> = earlier.iter().map(|file| file.digest).zip(0..).collect();
        let unchanged = sources.go.iter().zip(&digests).filter(|(_, digest)| by_digest.contains_key(digest));
        KnownFiles { unchanged: unchanged.map(|(source, _)| source.name).collect(), digests, earlier, by_digest }
    }

    pub fn bodies(&self, source: usize) -> &[KnownBody] {
        let earlier = self.digests.get(source).and_then(|digest| self.by_digest.get(digest));
        earlier.map_or(&[], |&file| &self.earlier[file].bodies)
    }

    /// The sources that differ from the earlier ones in their places, if there are as many.
    pub fn edited(&self) -> Option<Vec<usize>> {
        let differs = |&source: &usize| self.earlier[source].digest != self.digests[source];
        (self.earlier.len() == self.digests.len()).then(|| (0..self.digests.len()).filter(differs).collect())
    }

    /// Each declaration of an edited source as it was, and whether its body differs. `None` if anything else does.
    pub fn compare_bodies(&self, source: usize, file: &File) -> Option<Vec<(KnownDecl, bool)>> {
        let earlier = &self.earlier[source];
        let now = KnownFile::new(self.digests[source], file, earlier.decls.clone());
        let has_moved = |(known, decl): (&KnownDecl, &Decl)| match known.lines {
            Lines::Fixed(line) => line != first_line(file, decl),
            _ => false,
        };
        let is_comparable = now.frame == earlier.frame && !now.decls.iter().zip(&file.decls).any(has_moved);
        is_comparable
            .then(|| earlier.decls.iter().zip(now.decls).map(|(&was, is)| (was, was.body != is.body)).collect())
    }

    /// Takes the trees of the same sources.
    pub fn encode(&self, files: &[File], checked: &CheckedPackage, anchors: &Anchors) -> Vec<u8> {
        let mut functions = checked.declarations.functions.iter().zip(checked.orders_variables.iter().copied());
        let mut describe = |file: &File, decl: &Decl| {
            let line = first_line(file, decl);
            let counted = |anchor: Option<Anchor>| {
                anchor.map_or(Lines::Fixed(line), |it| Lines::Anchored(Fact::Line(&it.name).key()))
            };
            let (lines, orders_variables) = match decl.kind {
                DeclKind::Func(_) => {
                    let (function, orders_variables) = functions.next().expect("each function is declared");
                    (counted(anchors.own(function.func)), orders_variables)
                }
                _ if initializes(decl) => (counted(anchors.of_initializer(file.source.path, line)), false),
                _ => (Lines::WithoutCode, false),
            };
            KnownDecl { body: Digest::default(), lines, orders_variables }
        };
        let known = self.digests.iter().zip(files).map(|(&digest, file)| {
            let decls = file.decls.iter().map(|decl| describe(file, decl));
            match self.by_digest.get(&digest).map(|&index| &self.earlier[index]) {
                Some(same) => {
                    let decls = decls.zip(&same.decls).map(|(now, was)| KnownDecl { body: was.body, ..now }).collect();
                    KnownFile { decls, bodies: same.bodies.clone(), ..*same }
                }
                None => KnownFile::new(digest, file, decls.collect()),
            }
        });
        postcard::to_stdvec(&Vec::from_iter(known)).expect("files can be encoded")
    }
}
