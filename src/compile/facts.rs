//! What a package's artifact depends on in other packages, fact by fact.
//!
//! A *fact* is one thing that an importer can learn: a declaration, or a function's summary. Its digest covers all
//! that can be reached from it, in any package. So an artifact stays right as long as its sources, and the digests of
//! the facts that it used, are unchanged. Within an artifact that is not, *near* digests tell which functions still are.

use std::hash::Hash;

use gantry_base::parallel::parallel_map;
use gantry_base::{Digest, Hasher, Map, Position, Set, Symbol, graph};
use gantry_check::CheckedPackage;
use gantry_object::NameKey;
use gantry_opt::{Summary, referenced_functions, write_func_ref};
use gantry_ssa::{FuncKind, FuncRef};
use gantry_syntax::ast::File;
use gantry_types::{Fingerprint, Func, Object, Package};
use serde::{Deserialize, Serialize};

use crate::anchors::Anchors;
use crate::import::Imports;
use crate::records::{Qualified, Sources as CodeSources};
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

impl Fact<'_> {
    fn key(self) -> [u8; 16] {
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

impl Facts<'_> {
    /// A fact that the package does not have has the default digest.
    pub fn digest(self, fact: Fact) -> Digest {
        let (rows, key) = (self.0.as_chunks::<16>().0.as_chunks::<2>().0, fact.key());
        rows.binary_search_by_key(&key, |row| row[0]).map(|index| Digest(rows[index][1])).unwrap_or_default()
    }

    /// How many lines precede one of the package's anchors.
    pub fn base_of(self, anchor: &str) -> Option<u32> {
        (u128::from_le_bytes(self.digest(Fact::Line(anchor)).0) as u32).checked_sub(1)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SummaryDigests {
    /// Of all that can be reached from the summary.
    pub deep: Digest,
    /// Of what the code of a caller can rest on.
    pub near: Digest,
}

impl SummaryDigests {
    pub fn of(name: &str, fact: impl Fn(Fact) -> Digest) -> SummaryDigests {
        let (deep, near) = (fact(Fact::Summary(name)), fact(Fact::Near(name)));
        SummaryDigests { deep, near: if near == Digest::default() { deep } else { near } }
    }
}

/// Of an instance or a literal in one. A wrapper has no text, and its near digest says all.
pub(crate) fn fingerprint_of(func: FuncRef) -> Option<Fingerprint> {
    matches!(func.outermost().kind(), FuncKind::Declared { .. })
        .then(|| Fingerprint::of(|writer| write_func_ref(writer, func)))
}

fn hash_if_wrapper(func: FuncRef, hasher: &mut Hasher) {
    if let FuncKind::Method { receiver, name } | FuncKind::Bound { receiver, name } = func.kind() {
        gantry_types::hash_method(receiver, name, hasher);
    }
}

/// A method counts as part of its receiver's type, which is mentioned with it.
pub(crate) fn declaration_of(object: Object) -> Option<Qualified> {
    let is_method = matches!(object, Object::Func(func) if func.receiver().is_some());
    Some(Qualified { package: object.package().filter(|_| !is_method)?.path(), name: object.name() })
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

#[derive(Serialize, Deserialize)]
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

/// `used` are the facts that the checker does not know of, each with its package.
pub(crate) fn uses(
    input: &Input,
    imports: &Imports,
    files: &[File],
    checked: &CheckedPackage,
    used: impl Iterator<Item = (Symbol, Fact<'static>)>,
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

/// The digests of a package's own declarations, each of all that can be reached from it.
pub(crate) struct Digests<'a> {
    pub imports: &'a Imports,
    anchors: &'a Anchors,
    pub package: Package,
    declarations: Map<Symbol, Digest>,
}

impl<'a> Digests<'a> {
    pub fn new(imports: &'a Imports, anchors: &'a Anchors, package: Package) -> Digests<'a> {
        let mut this = Digests { imports, anchors, package, declarations: Map::default() };
        let objects: Vec<Object> = package.names().into_iter().filter_map(|name| package.lookup(name)).collect();
        let indices: Map<Symbol, usize> = objects.iter().map(|object| object.name()).zip(0..).collect();
        let resolve = |&object: &Object| {
            let (digests, own) = this.resolve(this.fingerprint(object));
            (digests, own.iter().filter_map(|name| indices.get(name).copied()).collect())
        };
        let (shallow, edges): (Vec<Vec<Digest>>, Vec<Vec<usize>>) = parallel_map(&objects, resolve).into_iter().unzip();

        // Declarations that mention each other share a digest. While it is computed, theirs are the default.
        let mut deep = vec![Digest::default(); objects.len()];
        for mut members in graph::component_members(&edges).into_iter().rev() {
            members.sort_unstable();
            let mut parts: Vec<Digest> = Vec::new();
            for &member in &members {
                parts.extend(shallow[member].iter().chain(edges[member].iter().map(|&other| &deep[other])));
            }
            let names: Vec<&str> = members.iter().map(|&member| objects[member].name().as_str()).collect();
            let digest = Digest::of(&(package.name().as_str(), names, parts));
            members.iter().for_each(|&member| deep[member] = digest);
        }
        this.declarations = objects.iter().map(|object| object.name()).zip(deep).collect();
        this
    }

    pub fn declaration(&self, name: Symbol) -> Option<Digest> {
        self.declarations.get(&name).copied()
    }

    /// Of all own declarations.
    pub fn scope(&self) -> Digest {
        let mut all = Vec::from_iter(self.declarations.iter().map(|(name, &digest)| (name.as_str(), digest)));
        all.sort_unstable();
        Digest::of(&all)
    }

    pub fn imported(&self, package: Symbol, fact: Fact) -> Digest {
        self.imports.find(package).map(|import| import.fact(fact)).unwrap_or_default()
    }

    /// The file and the first line that the code of an own function has, given where its declaration starts.
    pub fn origin(&self, func: Func, start: Position) -> (Symbol, u32) {
        self.anchors.own(func).map_or((start.file, start.line), |anchor| (anchor.name, 1))
    }

    /// Folds in the declarations that the fingerprint mentions.
    pub fn of(&self, fingerprint: Fingerprint) -> Digest {
        let (mut digests, own) = self.resolve(fingerprint);
        digests.extend(own.into_iter().filter_map(|name| self.declaration(name)));
        Digest::of(&digests)
    }

    fn of_declaration(&self, Qualified { package, name }: Qualified) -> Digest {
        match package == self.package.path() {
            true => self.declaration(name).unwrap_or_default(),
            false => self.imported(package, Fact::Declaration(&name)),
        }
    }

    pub fn of_summary(&self, summary: &Summary) -> SummaryDigests {
        let fingerprint = Fingerprint::of(|writer| summary.encode(writer));
        // Only an editable package has anchors, and its importers seldom see a change in any other.
        let near = (!fingerprint.mentions.is_empty() && !self.anchors.is_empty()).then(|| {
            let hasher = &mut Hasher::default();
            fingerprint.digest.hash(hasher);
            for &object in &fingerprint.mentions {
                object.hash_near(hasher);
                if matches!(object, Object::TypeName(name) if !name.type_params().is_empty()) {
                    declaration_of(object).map(|generic| self.of_declaration(generic)).hash(hasher);
                }
            }
            let callees = summary.inlinable_body().into_iter().flat_map(referenced_functions);
            callees.for_each(|callee| hash_if_wrapper(callee, hasher));
            hasher.quick_digest()
        });
        let deep = self.of(fingerprint);
        SummaryDigests { deep, near: near.unwrap_or(deep) }
    }

    /// Decides its code, apart from its sources.
    pub fn of_shared(&self, func: FuncRef) -> Digest {
        fingerprint_of(func).map(|fingerprint| self.of(fingerprint)).unwrap_or_else(|| {
            let hasher = &mut Hasher::default();
            hash_if_wrapper(func, hasher);
            hasher.quick_digest()
        })
    }

    /// Of the callees in other packages, and of the searched types.
    pub fn outside(&self, sources: &CodeSources) -> Digest {
        let hasher = &mut Hasher::default();
        for callee in sources.callees.iter().filter(|callee| callee.package != self.package.path()) {
            SummaryDigests::of(&callee.name, |fact| self.imported(callee.package, fact)).near.hash(hasher);
        }
        self.of_declarations(&sources.searched).hash(hasher);
        hasher.quick_digest()
    }

    pub fn of_declarations(&self, declarations: &[Qualified]) -> Digest {
        Digest::quick(Vec::from_iter(declarations.iter().map(|&it| self.of_declaration(it).0)).as_flattened())
    }

    /// The digests of the fingerprint and of what it mentions in other packages, and the names that it mentions here.
    fn resolve(&self, Fingerprint { digest, mentions }: Fingerprint) -> (Vec<Digest>, Vec<Symbol>) {
        let (mut digests, mut own) = (vec![digest], Vec::new());
        for Qualified { package, name } in mentions.into_iter().filter_map(declaration_of) {
            match package == self.package.path() {
                true => own.push(name),
                false => digests.push(self.imported(package, Fact::Declaration(&name))),
            }
        }
        (digests, own)
    }

    /// Importers check generic bodies from their text, so every word in one may be a mention.
    fn fingerprint(&self, object: Object) -> Fingerprint {
        let mut fingerprint = Fingerprint::of_declaration(object);
        let funcs: &[Func] = match &object {
            Object::Func(func) => std::slice::from_ref(func),
            Object::TypeName(name) => name.methods(),
            _ => &[],
        };
        for (&func, body) in funcs.iter().filter_map(|func| Some((func, func.generic_body()?))) {
            let (file, line) = self.origin(func, body.start);
            fingerprint.digest = Digest::of(&(fingerprint.digest, file.as_str(), line));
            let mut seen = Set::default();
            let words =
                body.text.split(|letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric() && letter != '_');
            for word in words.filter(|word| !word.is_empty() && seen.insert(*word)).map(Symbol::new) {
                let scopes = body.imports.iter().map(|import| import.package).chain([func.package()]);
                fingerprint.mentions.extend(scopes.filter_map(|scope| scope.lookup(word)));
            }
        }
        fingerprint
    }

    /// Encodes the package's [`Facts`]. Vet's `notes` come after these digests, and count as part of each declaration.
    pub fn table(&self, summaries: &[(Symbol, SummaryDigests)], notes: Digest) -> Vec<u8> {
        let (name, mut rows) = (self.package.name().as_str(), Vec::new());
        let mut add = |fact: Fact, digest: Digest| rows.push([fact.key(), digest.0]);
        let with_notes = |digest: Digest| Digest::quick([digest.0, notes.0].as_flattened());
        let mut scope: Vec<_> = self.declarations.iter().map(|(name, &it)| (name.as_str(), with_notes(it))).collect();
        scope.sort_unstable();
        add(Fact::Name, Digest::of(&name));
        add(Fact::Scope, Digest::of(&(name, &scope)));
        scope.iter().for_each(|&(name, digest)| add(Fact::Declaration(name), digest));
        for &(name, SummaryDigests { deep, near }) in summaries {
            add(Fact::Summary(&name), deep);
            if near != deep {
                add(Fact::Near(&name), near);
            }
        }
        for anchor in self.anchors.all() {
            add(Fact::Line(&anchor.name), Digest(u128::from(anchor.base + 1).to_le_bytes()));
        }
        rows.sort_unstable();
        rows.into_flattened().into_flattened()
    }
}
