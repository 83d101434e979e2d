//! What a package's artifact depends on in other packages, fact by fact.
//!
//! A *fact* is one thing that an importer can learn: a declaration, or a function's summary. Its digest covers all
//! that can be reached from it, in any package. So an artifact stays right as long as its sources, and the digests of
//! the facts that it used, are unchanged. Within an artifact that is not, *near* digests tell which functions still are.

use gantry_base::{Digest, Map, Symbol};
use gantry_check::CheckedPackage;
use gantry_object::{NameKey, Packed, anchor};
use gantry_syntax::ast::File;
use serde::{Deserialize, Serialize};

use crate::import::Imports;
use crate::{Input, Sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fact<'a> {
    /// The package's own name.
    Name,
    /// All declarations, as a dot import sees them.
    Scope,
    Declaration(&'a str),
    Summary(&'a str),
    /// The summary's near digest, if that is another. No artifact lists it as used: it changes only with the summary.
    Near(&'a str),
    /// Where an anchor is. A change of it takes a new link, and no new code.
    Line(&'a str),
}

pub(crate) type FactKey = [u8; 16];

impl Fact<'_> {
    pub(crate) fn key(self) -> FactKey {
        let (kind, name) = match self {
            Fact::Name => (0, ""),
            Fact::Scope => (1, ""),
            Fact::Declaration(name) => (2, name),
            Fact::Summary(name) => (3, name),
            Fact::Line(anchor) => (4, anchor),
            Fact::Near(name) => (5, name),
        };
        (NameKey::of(name).0 ^ kind).to_le_bytes()
    }
}

impl std::fmt::Display for Fact<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Fact::Name => f.write_str("the package"),
            Fact::Scope => f.write_str("a declaration"),
            Fact::Declaration(name) => write!(f, "the declaration of {name}"),
            Fact::Summary(name) | Fact::Near(name) => write!(f, "the inlined body or the escape summary of {name}"),
            Fact::Line(_) => f.write_str("a line"),
        }
    }
}

/// A package's facts: rows of a key and a digest, sorted. A package of the standard library has no rows.
#[derive(Clone, Copy)]
pub struct Facts<'a>(pub &'a [u8]);

/// The digest of a [`Fact::Line`]. No hash is so small.
pub(crate) fn base_as_digest(base: u32) -> Digest {
    Digest(u128::from(base + 1).to_le_bytes())
}

fn digest_as_base(digest: Digest) -> Option<u32> {
    u32::try_from(u128::from_le_bytes(digest.0)).ok()?.checked_sub(1)
}

impl<'a> Facts<'a> {
    fn rows(self) -> &'a [[[u8; 16]; 2]] {
        self.0.as_chunks().0.as_chunks().0
    }

    fn find(self, key: FactKey) -> Option<usize> {
        self.rows().binary_search_by_key(&key, |row| row[0]).ok()
    }

    /// A fact that the package does not have has the default digest.
    pub fn digest(self, fact: Fact) -> Digest {
        self.find(fact.key()).map(|row| Digest(self.rows()[row][1])).unwrap_or_default()
    }

    /// How many lines precede one of the package's anchors.
    pub fn base_of(self, anchor: &str) -> Option<u32> {
        digest_as_base(self.digest(Fact::Line(anchor)))
    }

    /// Of the bases of all anchors.
    pub(crate) fn lines(self) -> Digest {
        let rows = Vec::from_iter(self.rows().iter().copied().filter(|row| digest_as_base(Digest(row[1])).is_some()));
        Digest::quick(rows.as_flattened().as_flattened())
    }

    pub(crate) fn with_bases(self, bases: impl Iterator<Item = (FactKey, u32)>) -> Vec<u8> {
        let mut rows = self.rows().to_vec();
        for (key, base) in bases {
            rows[self.find(key).expect("each anchor has a fact")][1] = base_as_digest(base).0;
        }
        rows.into_flattened().into_flattened()
    }
}

/// What a package used of one other package.
#[derive(Serialize, Deserialize)]
pub struct Uses<'a> {
    pub package: &'a str,
    /// Of all the other package's facts. While that is unchanged, so is everything here.
    pub all: Digest,
    /// Of the bases of the anchors that the code has.
    pub lines: Digest,
    /// Encodes [`Particulars`]. Empty if any change matters.
    particulars: &'a [u8],
}

#[derive(Default, Serialize, Deserialize)]
struct Particulars<'a> {
    #[serde(borrow)]
    facts: Vec<(Fact<'a>, Digest)>,
    anchors: Vec<&'a str>,
}

impl<'a> Uses<'a> {
    /// Given facts other than [`Uses::all`], gives what [`Uses::lines`] would be now, or a fact that has changed.
    pub fn compare(&self, now: Facts) -> Result<Digest, Fact<'a>> {
        let Particulars { facts, anchors } = postcard::from_bytes(self.particulars).map_err(|_| Fact::Name)?;
        match facts.into_iter().find(|&(fact, digest)| now.digest(fact) != digest) {
            Some((fact, _)) => Err(fact),
            None => Ok(lines_digest(&anchors, |anchor| now.base_of(anchor))),
        }
    }
}

fn lines_digest(anchors: &[&str], base_of: impl Fn(&str) -> Option<u32>) -> Digest {
    let bases: Vec<_> = anchors.iter().map(|anchor| base_of(anchor)).collect();
    if bases.is_empty() { Digest::default() } else { Digest::of(&bases) }
}

/// Decodes [`Artifact::uses`](crate::Artifact::uses).
pub fn read_uses(bytes: &[u8]) -> Option<Vec<Uses<'_>>> {
    postcard::from_bytes(bytes).ok()
}

/// A fact, and the package that has it.
pub(crate) type Used = (Symbol, Fact<'static>);

/// The anchors that the code of an object has.
pub(crate) fn lines_in(object: &[u8]) -> impl Iterator<Item = Used> {
    let files = Packed::new(object).map(|object| object.file_symbols()).unwrap_or_default();
    files.into_iter().filter_map(|file| Some((anchor::package(&file)?.into(), Fact::Line(file.as_str()))))
}

/// All that an artifact lists in its uses.
pub(crate) fn used_before(uses: &'static [u8]) -> impl Iterator<Item = Used> {
    read_uses(uses).into_iter().flatten().flat_map(|uses| {
        let Particulars { facts, anchors } = postcard::from_bytes(uses.particulars).unwrap_or_default();
        let (package, facts) = (Symbol::new(uses.package), facts.into_iter().map(|(fact, _)| fact));
        facts
            .chain(anchors.into_iter().map(Fact::Line))
            .chain(uses.particulars.is_empty().then_some(Fact::Name))
            .map(move |fact| (package, fact))
    })
}

/// `used` are the facts that the checker does not know of, each with its package.
pub(crate) fn uses(
    input: &Input,
    imports: &Imports,
    files: &[File],
    checked: &CheckedPackage,
    used: impl Iterator<Item = Used>,
) -> Vec<u8> {
    let path_of = |spelling| input.imports.get(&spelling).map(|import| import.path());
    // Assembly may name any function of an import.
    let Sources { assembly, alt_assembly, .. } = &input.sources;
    let general = if assembly.is_empty() && alt_assembly.is_empty() { Fact::Name } else { Fact::Scope };
    let dot_imports =
        files.iter().flat_map(|file| &file.imports).filter(|import| import.name.is_some_and(|name| name == "."));
    let objects = checked.declarations.qualified_objects(&checked.bodies).into_iter();
    let used = used
        .chain(input.imports.values().map(|import| (import.path(), general)))
        .chain(dot_imports.filter_map(|import| Some((path_of(import.path)?, Fact::Scope))))
        .chain(
            objects.filter_map(|object| Some((object.package()?.path(), Fact::Declaration(object.name().as_str())))),
        );
    let mut by_package: Map<Symbol, Vec<Fact>> = Map::default();
    used.for_each(|(package, fact)| by_package.entry(package).or_default().push(fact));

    let of_package = |(path, mut used): (Symbol, Vec<Fact<'static>>)| {
        let import = imports.find(path)?;
        if import.is_standard() {
            return Some((import, Digest::default(), Vec::new()));
        }
        used.sort_unstable();
        used.dedup();
        let mut particulars = Particulars { facts: Vec::new(), anchors: Vec::new() };
        for fact in used {
            match fact {
                Fact::Line(anchor) => particulars.anchors.push(anchor),
                _ => particulars.facts.push((fact, import.fact(fact))),
            }
        }
        let lines = lines_digest(&particulars.anchors, |anchor| import.base_of(anchor));
        Some((import, lines, postcard::to_stdvec(&particulars).expect("facts can be encoded")))
    };
    let found: Vec<_> = by_package.into_iter().filter_map(of_package).collect();
    let mut uses: Vec<Uses> = Vec::new();
    for (import, lines, particulars) in &found {
        uses.push(Uses { package: import.path().as_str(), all: import.facts_digest(), lines: *lines, particulars });
    }
    uses.sort_unstable_by_key(|uses| uses.package);
    postcard::to_stdvec(&uses).expect("uses can be encoded")
}

/// The facts of a package of the standard library: a digest of all that importers can see.
pub(crate) fn whole(input: &Input, declarations: &[u8], summaries: &[u8]) -> Vec<u8> {
    let mut parts: Vec<Digest> = input.imports.values().map(|import| import.facts_digest()).collect();
    parts.sort_unstable();
    parts.extend([declarations, summaries].map(Digest::of_bytes));
    Digest::of(&parts).0.to_vec()
}
