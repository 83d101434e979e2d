//! The digests of a package's own [facts](crate::facts), and of what its functions rest on.

use std::hash::Hash;

use gantry_base::parallel::parallel_map;
use gantry_base::{Digest, Hasher, Map, Position, Set, Symbol, graph};
use gantry_opt::{Summary, referenced_functions, write_func_ref};
use gantry_ssa::{FuncKind, FuncRef, Function, Op};
use gantry_types::{Fingerprint, Func, Object, Package, implements_at_run_time};

use crate::anchors::Anchors;
use crate::facts::{Fact, base_as_digest};
use crate::import::Imports;
use crate::records::{Qualified, Sources};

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
    func.is_instance().then(|| Fingerprint::of(|writer| write_func_ref(writer, func)))
}

fn hash_if_wrapper(func: FuncRef, hasher: &mut Hasher) {
    if let FuncKind::Method { receiver, name } | FuncKind::Bound { receiver, name } = func.kind() {
        gantry_types::hash_method(receiver, name, hasher);
    }
}

/// Of what the code of a caller that inlines the body learns from sets of methods.
fn hash_methods(body: &Function, hasher: &mut Hasher) {
    referenced_functions(body).for_each(|callee| hash_if_wrapper(callee, hasher));
    // In an instance, the asserted type need not have the interface's methods.
    for inst in body.values.values().filter(|inst| matches!(inst.op, Op::TypeAssert { .. })) {
        implements_at_run_time(inst.ty.members()[0], body.values[inst.args[0]].ty).hash(hasher);
    }
}

/// A method counts as part of its receiver's type, which is mentioned with it.
pub(crate) fn declaration_of(object: Object) -> Option<Qualified> {
    let is_method = matches!(object, Object::Func(func) if func.receiver().is_some());
    Some(Qualified { package: object.package().filter(|_| !is_method)?.path(), name: object.name() })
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
            summary.inlinable_body().into_iter().for_each(|body| hash_methods(body, hasher));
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
    pub fn outside(&self, sources: &Sources) -> Digest {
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
            add(Fact::Line(&anchor.name), base_as_digest(anchor.base));
        }
        rows.sort_unstable();
        rows.into_flattened().into_flattened()
    }
}
