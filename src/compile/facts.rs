//! What a package's artifact depends on in other packages, fact by fact.
//!
//! A *fact* is one thing that an importer can learn: a declaration, or a function's summary. Its digest covers all
//! that can be reached from it, in any package. So an artifact stays right as long as its sources, and the digests of
//! the facts that it used, are unchanged.

use gantry_base::{Digest, Map, Set, Symbol, graph};
use gantry_check::CheckedPackage;
use gantry_object::NameKey;
use gantry_opt::Summary;
use gantry_ssa::FuncRef;
use gantry_syntax::ast::File;
use gantry_types::{Fingerprint, Func, Object, Package};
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
}

impl Fact<'_> {
    fn key(self) -> [u8; 16] {
        let (kind, name) = match self {
            Fact::Name => (0, ""),
            Fact::Scope => (1, ""),
            Fact::Declaration(name) => (2, name),
            Fact::Summary(name) => (3, name),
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
            Fact::Summary(name) => write!(f, "the inlined body or the escape summary of {name}"),
        }
    }
}

/// A package's facts: rows of a key and a digest, sorted. The standard library is seldom edited, so each of its
/// packages has only one digest, which stands for every fact.
#[derive(Clone, Copy)]
pub struct Facts<'a>(pub &'a [u8]);

impl Facts<'_> {
    fn whole(self) -> Option<Digest> {
        self.0.try_into().ok().map(Digest)
    }

    /// A fact that the package does not have has the default digest.
    pub fn digest(self, fact: Fact) -> Digest {
        self.whole().unwrap_or_else(|| {
            let (rows, key) = (self.0.as_chunks::<16>().0.as_chunks::<2>().0, fact.key());
            rows.binary_search_by_key(&key, |row| row[0]).map(|index| Digest(rows[index][1])).unwrap_or_default()
        })
    }
}

/// The facts that a package used of one other package.
#[derive(Serialize, Deserialize)]
pub struct Uses<'a> {
    pub package: &'a str,
    #[serde(borrow)]
    pub facts: Vec<(Fact<'a>, Digest)>,
}

/// Decodes [`Artifact::uses`](crate::Artifact::uses).
pub fn read_uses(bytes: &[u8]) -> Option<Vec<Uses<'_>>> {
    postcard::from_bytes(bytes).ok()
}

/// `consulted` are the functions whose summaries were asked for, each with its package.
pub(crate) fn uses(
    input: &Input,
    imports: &Imports,
    files: &[File],
    checked: &CheckedPackage,
    consulted: &[(Symbol, FuncRef)],
) -> Vec<u8> {
    let path_of = |spelling| input.imports.get(&spelling).map(|import| import.path());
    // Assembly may name any function of an import.
    let Sources { assembly, alt_assembly, .. } = &input.sources;
    let general = if assembly.is_empty() && alt_assembly.is_empty() { Fact::Name } else { Fact::Scope };
    let mut used: Vec<(Symbol, Fact)> = input.imports.values().map(|import| (import.path(), general)).collect();
    let dot_imports =
        files.iter().flat_map(|file| &file.imports).filter(|import| import.name.is_some_and(|name| name == "."));
    used.extend(dot_imports.filter_map(|import| Some((path_of(import.path)?, Fact::Scope))));
    let objects: Set<Object> = checked.declarations.qualified_objects(&checked.bodies).into_iter().collect();
    used.extend(
        objects.iter().filter_map(|object| Some((object.package()?.path(), Fact::Declaration(object.name().as_str())))),
    );
    used.extend(consulted.iter().map(|&(path, func)| (path, Fact::Summary(func.source_name().as_str()))));
    used.sort_unstable();
    used.dedup();

    let of_package = |used: &[(Symbol, Fact<'static>)]| {
        let facts = imports.find(used[0].0)?.facts();
        let list = match facts.whole() {
            Some(digest) => vec![(Fact::Name, digest)],
            None => used.iter().map(|&(_, fact)| (fact, facts.digest(fact))).collect(),
        };
        Some(Uses { package: used[0].0.as_str(), facts: list })
    };
    let uses: Vec<Uses> = used.chunk_by(|a, b| a.0 == b.0).filter_map(of_package).collect();
    postcard::to_stdvec(&uses).expect("uses can be encoded")
}

/// The facts of a package of the standard library.
pub(crate) fn whole(input: &Input, declarations: &[u8], summaries: &[u8]) -> Vec<u8> {
    let mut parts: Vec<Digest> = input.imports.values().map(|import| Digest::of_bytes(import.facts().0)).collect();
    parts.sort_unstable();
    parts.extend([declarations, summaries].map(Digest::of_bytes));
    Digest::of(&parts).0.to_vec()
}

pub(crate) fn table(imports: &Imports, package: Package, summaries: &[(FuncRef, &Summary)]) -> Vec<u8> {
    let objects: Vec<Object> = package.names().into_iter().filter_map(|name| package.lookup(name)).collect();
    let indices: Map<Symbol, usize> = objects.iter().map(|object| object.name()).zip(0..).collect();
    // Folds in the digests of what other packages declare, and lists what this one does.
    let resolve = |Fingerprint { digest, mentions }| {
        let (mut digests, mut own) = (vec![digest], Vec::new());
        for object in mentions {
            match object.package() {
                Some(owner) if owner == package => own.extend(indices.get(&object.name())),
                owner => {
                    let facts = owner.and_then(|owner| imports.find(owner.path())).map(|import| import.facts());
                    digests.extend(facts.map(|facts| facts.digest(Fact::Declaration(&object.name()))));
                }
            }
        }
        (digests, own)
    };
    let declarations: Vec<(Vec<Digest>, Vec<usize>)> =
        objects.iter().map(|&object| resolve(fingerprint(object))).collect();
    let edges: Vec<Vec<usize>> = declarations.iter().map(|declaration| declaration.1.clone()).collect();

    // Declarations that mention each other share a digest. While it is computed, theirs are the default.
    let mut deep = vec![Digest::default(); objects.len()];
    for mut members in graph::component_members(&edges).into_iter().rev() {
        members.sort_unstable();
        let mut parts: Vec<Digest> = Vec::new();
        for &member in &members {
            parts.extend(declarations[member].0.iter().chain(edges[member].iter().map(|&other| &deep[other])));
        }
        let digest = Digest::of(&(package.name().as_str(), parts));
        members.iter().for_each(|&member| deep[member] = digest);
    }

    let names: Vec<&str> = objects.iter().map(|object| object.name().as_str()).collect();
    let name = package.name().as_str();
    let mut rows = vec![(Fact::Name, Digest::of(&name)), (Fact::Scope, Digest::of(&(name, &names, &deep)))];
    rows.extend(names.iter().map(|name| Fact::Declaration(name)).zip(deep.iter().copied()));
    for (func, summary) in summaries {
        let (mut digests, own) = resolve(Fingerprint::of(|writer| summary.encode(writer)));
        digests.extend(own.into_iter().map(|index| deep[index]));
        rows.push((Fact::Summary(func.source_name().as_str()), Digest::of(&digests)));
    }
    let mut rows: Vec<[[u8; 16]; 2]> = rows.into_iter().map(|(fact, digest)| [fact.key(), digest.0]).collect();
    rows.sort_unstable();
    rows.into_flattened().into_flattened()
}

/// Importers check generic bodies from their text, so every word in one may be a mention.
fn fingerprint(object: Object) -> Fingerprint {
    let mut fingerprint = Fingerprint::of_declaration(object);
    let funcs: &[Func] = match &object {
        Object::Func(func) => std::slice::from_ref(func),
        Object::TypeName(name) => name.methods(),
        _ => &[],
    };
    for (func, body) in funcs.iter().filter_map(|func| Some((func, func.generic_body()?))) {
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
