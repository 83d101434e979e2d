//! Decides which functions of a package's previous artifact still hold, and records those of the new one.
//!
//! A declared function is kept if its [key](crate::keys) and the summaries that it consulted are unchanged. The others
//! are optimised again, callees first, so a summary that comes out the same stops the change from spreading. A cycle of
//! calls is kept or rebuilt as a whole. With a function come the mergeable atoms that it refers to.

use std::collections::VecDeque;
use std::sync::Arc;

use gantry_base::parallel::parallel_map_large;
use gantry_base::{Digest, Map, Set, Symbol, graph};
use gantry_check::{Declarations, Function, Mentions};
use gantry_object::{Linkage, NameKey, Packed};
use gantry_opt::{Summary, SummaryTable, write_func_ref};
use gantry_ssa::FuncRef;
use gantry_types::{Fingerprint, Func, Resolver};

use crate::facts::{Digests, Fact, Facts};
use crate::keys::{Keys, basis_digest, quick_digest};
use crate::optimize::{Optimized, Unit};
use crate::records::{self, Basis, Callee, Details, Head, Noted, Stored};
use crate::{Cause, Input, Previous, Rebuilt};

/// So many functions are worth a thread.
const KEYS_IN_JOB: usize = 128;

pub struct Reuse<'a> {
    digests: &'a Digests<'a>,
    /// At first that of the earlier artifact.
    noted: Noted,
    /// Of each function that could be kept, by name.
    keys: Map<Symbol, (Func, Digest)>,
    pub basis: Basis,
    has_same_basis: bool,
    earlier: Option<Earlier>,
    records: Vec<(Head, Details)>,
}

struct Earlier {
    records: Vec<Stored>,
    by_name: Map<Symbol, usize>,
    facts: Facts<'static>,
    summaries: &'static SummaryTable,
    /// By record: whether its callers must be rebuilt.
    has_changed: Vec<bool>,
    object: Packed<'static>,
    atoms: Map<NameKey, u32>,
    /// The record of each atom that is a shared function.
    shared: Map<u32, usize>,
    is_visited: Vec<bool>,
    carried: Vec<u32>,
    rebuilt: Rebuilt,
}

impl<'a> Reuse<'a> {
    pub fn new(
        input: &Input,
        declarations: &Declarations,
        digests: &'a Digests<'a>,
        unchanged_files: &Set<Symbol>,
    ) -> Reuse<'a> {
        let candidates = declarations.functions.iter().filter(|function| {
            let is_init = function.decl.receiver.is_none() && function.decl.name.name == "init";
            function.decl.body.is_some() && !function.func.is_generic() && !function.decl.name.is_blank() && !is_init
        });
        let candidates = Vec::from_iter(candidates);
        let (earlier, rest) = input.previous.and_then(|previous| Earlier::read(previous, digests)).unzip();
        let (noted, earlier_basis) = rest.unwrap_or_default();
        let digest = basis_digest(input, declarations, digests);
        // On the same basis the same text has the same key, which saves parsing it.
        let keyed = earlier.as_ref().filter(|_| digest == earlier_basis.digest);
        let earlier_key = |function: &Function, name: Symbol| {
            let keyed = keyed.filter(|_| unchanged_files.contains(&function.source.path))?;
            Some(keyed.records[*keyed.by_name.get(&name)?].head.key).filter(|&key| key != Digest::default())
        };
        let keys_of = |functions: &&[&Function]| {
            let mut hasher = Keys::new(digests);
            let key = |function: &&Function| {
                let name = FuncRef::declared(function.func, &[]).source_name();
                (
                    name,
                    (function.func, earlier_key(function, name).unwrap_or_else(|| hasher.of(declarations, function))),
                )
            };
            (Vec::from_iter(functions.iter().map(key)), hasher.qualified)
        };
        let found = parallel_map_large(&Vec::from_iter(candidates.chunks(KEYS_IN_JOB)), keys_of);
        let (keys, qualified): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let kept = earlier_basis.qualified.iter().copied().filter(|_| keyed.is_some());
        let mut qualified = Vec::from_iter(Set::from_iter(qualified.into_iter().flatten().chain(kept)));
        qualified.sort_unstable_by_key(|&(package, name)| (package.as_str(), name.as_str()));
        let has_same_basis = keyed.is_some();
        let (keys, basis) = (keys.into_iter().flatten().collect(), Basis { digest, qualified });
        Reuse { digests, noted, keys, basis, has_same_basis, earlier, records: Vec::new() }
    }

    /// What a function's body mentioned, if checking it again would find the same.
    pub fn mentions(&self, func: Func) -> Option<Mentions> {
        let earlier = self.earlier.as_ref().filter(|_| !func.is_generic())?;
        let name = FuncRef::declared(func, &[]).source_name();
        let stored = &earlier.records[*earlier.by_name.get(&name)?];
        (self.keys.get(&name) == Some(&(func, stored.head.key))).then(|| stored.mentions())
    }

    pub fn was_informant(&self, func: Func) -> bool {
        let is_its_name =
            |name: &Symbol| name.ends_with(func.name().as_str()) && self.keys.get(name).is_some_and(|it| it.0 == func);
        self.noted.informants.iter().any(is_its_name)
    }

    /// Returns whether they differ from the earlier ones.
    pub fn replace_notes(&mut self, notes: &gantry_vet::Notes) -> bool {
        let informants = notes.informants.iter().filter(|func| !func.is_generic());
        let informants = informants.map(|&func| FuncRef::declared(func, &[]).source_name()).collect();
        std::mem::replace(&mut self.noted, Noted { digest: notes.digest, informants }).digest != notes.digest
    }

    /// Gives these functions a key that none has, so that the next compilation checks them again.
    pub fn forget(&mut self, funcs: &[Func]) {
        for &func in funcs {
            self.keys.entry(FuncRef::declared(func, &[]).source_name()).and_modify(|(_, key)| *key = Digest::default());
        }
    }

    /// Tells the optimiser what is kept, and has it rebuild the rest of the earlier functions.
    pub fn decide(&mut self, optimized: &mut Optimized) {
        let Reuse { digests, keys, earlier: Some(earlier), records, .. } = self else { return };
        optimized.keep_summaries_of(earlier.summaries);
        let callees =
            earlier.records.iter().map(|stored| earlier.own_callees(&stored.head, digests).collect()).collect();
        let own_causes = earlier.records.iter().map(|stored| own_cause(&stored.head, keys, digests)).collect();
        let mut decision = Decision { earlier, keys, optimized, kept: records, callees, own_causes };
        for cycle in decision.keep_what_no_change_reaches() {
            decision.settle(&cycle);
        }
        let mut new: Vec<Symbol> = keys.keys().copied().filter(|name| !earlier.by_name.contains_key(name)).collect();
        new.sort_unstable();
        earlier.rebuilt.functions.extend(new.into_iter().map(|name| (name, Cause::New)));
        earlier.rebuilt.kept = records.len();
    }

    /// The summaries of the declared functions that are kept, and of their literals, each with its digest.
    pub fn kept_summaries(&self) -> impl Iterator<Item = (FuncRef, &'static Summary, Digest)> {
        self.records.iter().flat_map(|(_, details)| &details.functions).filter_map(|&func| {
            let earlier = self.earlier.as_ref()?;
            Some((func, earlier.summaries.get(func)?, earlier.facts.digest(Fact::Summary(&func.source_name()))))
        })
    }

    /// Takes over the atoms of the declared functions that are kept. Adds the shared functions that they need.
    pub fn carry_kept(&mut self, rebuilt: &[Unit], needed: &mut VecDeque<FuncRef>) {
        let Some(earlier) = &mut self.earlier else { return };
        // A rebuilt function's data may have the name of something else that it had before.
        for global in rebuilt.iter().flat_map(|unit| &unit.globals) {
            earlier.visit(global.global.symbol);
        }
        for (_, details) in &self.records {
            let names = details.functions.iter().map(|func| func.symbol()).chain(details.data.iter().copied());
            names.for_each(|name| earlier.carry(name, needed));
        }
    }

    /// Takes over that of a package-level type, if no declaration has changed.
    pub fn carry_descriptor(&mut self, name: Symbol, needed: &mut VecDeque<FuncRef>) -> bool {
        let earlier =
            self.earlier.as_mut().filter(|it| self.has_same_basis && it.atoms.contains_key(&NameKey::of(&name)));
        earlier.map(|earlier| earlier.carry(name, needed)).is_some()
    }

    /// Takes over a shared function, if the earlier one still holds.
    pub fn carry_shared(&mut self, func: FuncRef, needed: &mut VecDeque<FuncRef>) -> bool {
        let Reuse { digests, earlier: Some(earlier), records, .. } = self else { return false };
        let Some(stored) = earlier.by_name.get(&func.symbol()).map(|&index| &earlier.records[index]) else {
            return false;
        };
        let holds = stored.head.key == shared_key(func, digests)
            && stored.head.foreign == foreign_digest(&stored.head.callees, digests)
            && !earlier.own_callees(&stored.head, digests).any(|callee| earlier.has_changed[callee]);
        if holds {
            records.push((stored.head.clone(), stored.details()));
            earlier.carry(func.symbol(), needed);
        }
        holds
    }

    /// Remembers a declared function or a shared one that was built.
    pub fn record(&mut self, unit: &Unit, optimized: &Optimized) {
        let (func, functions) = (unit.func, || unit.functions.iter().map(|(function, _)| function));
        let (name, key) = match self.keys.get(&func.source_name()) {
            _ if func.is_shared() => (func.symbol(), shared_key(func, self.digests)),
            Some(&(_, key)) => (func.source_name(), key),
            None => return,
        };
        let callees = optimized.callees(func, functions().map(|function| function.id));
        let (foreign, interface) = (foreign_digest(&callees, self.digests), interface_digest(unit));
        let in_data = unit.globals.iter().flat_map(|global| global.shown_types());
        let (types, mut seen) =
            (functions().flat_map(|function| function.shown_types()).chain(in_data), Set::default());
        let details = Details {
            mentions: optimized.mentions(func),
            functions: functions().map(|function| function.id).collect(),
            data: unit.globals.iter().map(|global| global.global.symbol).collect(),
            shown_types: types.filter(|&ty| seen.insert(ty)).collect(),
        };
        self.records.push((Head { name, is_shared: func.is_shared(), key, interface, foreign, callees }, details));
    }

    pub fn records(&self) -> &[(Head, Details)] {
        &self.records
    }

    pub fn encode(&self) -> Vec<u8> {
        records::write(&self.records, &self.noted, &self.basis)
    }

    /// The earlier object, and those of its atoms that pass to the new one.
    pub fn carried(&self) -> Option<(Packed<'static>, &[u32])> {
        self.earlier.as_ref().map(|earlier| (earlier.object, &earlier.carried[..]))
    }

    pub fn take_report(&mut self) -> Option<Rebuilt> {
        self.earlier.as_mut().map(|earlier| std::mem::take(&mut earlier.rebuilt))
    }
}

/// Why a function must be rebuilt, whatever becomes of its callees in the package.
fn own_cause(head: &Head, keys: &Map<Symbol, (Func, Digest)>, digests: &Digests) -> Option<Cause> {
    if head.is_shared {
        None
    } else if keys.get(&head.name).is_none_or(|&(_, key)| key != head.key || key == Digest::default()) {
        Some(Cause::Source)
    } else if foreign_digest(&head.callees, digests) != head.foreign {
        Some(Cause::Import)
    } else {
        None
    }
}

/// Goes through the earlier functions, each of which it knows by the index of its record.
struct Decision<'a, 'o> {
    earlier: &'a mut Earlier,
    keys: &'a Map<Symbol, (Func, Digest)>,
    optimized: &'a mut Optimized<'o>,
    kept: &'a mut Vec<(Head, Details)>,
    callees: Vec<Vec<usize>>,
    own_causes: Vec<Option<Cause>>,
}

impl Decision<'_, '_> {
    /// This comes first, since a rebuilt function may have come to call any of them. Returns the other cycles of
    /// declared functions, callees first.
    fn keep_what_no_change_reaches(&mut self) -> Vec<Vec<usize>> {
        let mut is_doubtful = vec![false; self.callees.len()];
        let mut doubtful = Vec::new();
        for cycle in graph::component_members(&self.callees).into_iter().rev() {
            if self.earlier.records[cycle[0]].head.is_shared {
                continue;
            }
            let calls_doubtful = |member: usize| self.callees[member].iter().any(|&callee| is_doubtful[callee]);
            if cycle.iter().any(|&member| self.own_causes[member].is_some() || calls_doubtful(member)) {
                cycle.iter().for_each(|&member| is_doubtful[member] = true);
                doubtful.push(cycle);
            } else {
                self.keep(&cycle);
            }
        }
        doubtful
    }

    fn settle(&mut self, cycle: &[usize]) {
        let causes: Vec<Option<Cause>> = cycle.iter().map(|&member| self.cause(member)).collect();
        if causes.iter().all(Option::is_none) {
            return self.keep(cycle);
        }
        for (&member, cause) in cycle.iter().zip(causes) {
            self.rebuild(member, cause.unwrap_or(Cause::Cycle));
        }
    }

    fn name(&self, index: usize) -> Symbol {
        self.earlier.records[index].head.name
    }

    /// `None` if it is no longer declared.
    fn func(&self, index: usize) -> Option<Func> {
        self.keys.get(&self.name(index)).map(|&(func, _)| func)
    }

    fn cause(&self, index: usize) -> Option<Cause> {
        if let Some(own) = self.own_causes[index] {
            return Some(own);
        }
        if let Some(&callee) = self.callees[index].iter().find(|&&callee| self.earlier.has_changed[callee]) {
            return Some(Cause::Callee(self.name(callee)));
        }
        self.func(index).is_some_and(|func| self.optimized.is_built(func)).then_some(Cause::Cycle)
    }

    fn keep(&mut self, cycle: &[usize]) {
        for stored in cycle.iter().map(|&member| &self.earlier.records[member]) {
            self.optimized.keep(self.keys[&stored.head.name].0);
            self.kept.push((stored.head.clone(), stored.details()));
        }
    }

    fn rebuild(&mut self, index: usize, cause: Cause) {
        let Some(func) = self.func(index) else {
            self.earlier.has_changed[index] = true;
            return;
        };
        let interface = interface_digest(self.optimized.optimize(FuncRef::declared(func, &[])));
        let head = &self.earlier.records[index].head;
        self.earlier.has_changed[index] = interface != head.interface;
        self.earlier.rebuilt.functions.push((head.name, cause));
    }
}

impl Earlier {
    fn read(previous: Previous, digests: &Digests) -> Option<(Earlier, (Noted, Basis))> {
        let (package, imports) = (digests.package, digests.imports.clone());
        let resolver: Resolver = Arc::new(move |path| match path == package.path() {
            true => package,
            false => imports.find(path).unwrap_or_else(|| panic!("what is kept needs {path}")).package(),
        });
        let ((records, noted, basis), object) =
            (records::read(previous.records, resolver.clone())?, Packed::new(previous.object)?);
        let summaries = Box::leak(Box::new(SummaryTable::new(previous.summaries, resolver)?));
        Some((Earlier::new(records, Facts(previous.facts), summaries, object), (noted, basis)))
    }

    fn new(
        records: Vec<Stored>,
        facts: Facts<'static>,
        summaries: &'static SummaryTable,
        object: Packed<'static>,
    ) -> Earlier {
        let atoms: Map<NameKey, u32> = object.keys().iter().copied().zip(0..object.atoms().len() as u32).collect();
        let heads = || records.iter().map(|stored| &stored.head).zip(0..);
        let shared = heads().filter(|(head, _)| head.is_shared);
        Earlier {
            by_name: heads().map(|(head, index)| (head.name, index)).collect(),
            shared: shared.filter_map(|(head, index)| Some((*atoms.get(&NameKey::of(&head.name))?, index))).collect(),
            has_changed: vec![false; records.len()],
            is_visited: vec![false; object.atoms().len()],
            records,
            facts,
            summaries,
            object,
            atoms,
            carried: Vec::new(),
            rebuilt: Rebuilt::default(),
        }
    }

    /// A callee without a record has no body, and its declaration is part of the key.
    fn own_callees(&self, head: &Head, digests: &Digests) -> impl Iterator<Item = usize> {
        let package = digests.package.path();
        let own = head.callees.iter().filter(move |callee| callee.package == package);
        own.filter_map(|callee| self.by_name.get(&callee.name).copied())
    }

    /// The atom, the first time that it is asked for.
    fn visit(&mut self, name: Symbol) -> Option<u32> {
        let atom = *self.atoms.get(&NameKey::of(&name))?;
        (!std::mem::replace(&mut self.is_visited[atom as usize], true)).then_some(atom)
    }

    /// Follows mergeable atoms as far as shared functions, which depend on more than their names.
    fn carry(&mut self, name: Symbol, needed: &mut VecDeque<FuncRef>) {
        let mut pending = Vec::from_iter(self.visit(name));
        while let Some(atom) = pending.pop() {
            self.carried.push(atom);
            for target in self.object.relocs(&self.object.atoms()[atom as usize]).iter().map(|reloc| reloc.target) {
                let Some(record) = self.object.atoms().get(target as usize) else { continue };
                if record.linkage() != Linkage::Mergeable || self.is_visited[target as usize] {
                    continue;
                }
                match self.shared.get(&target) {
                    Some(&shared) => needed.push_back(self.records[shared].func()),
                    None => {
                        self.is_visited[target as usize] = true;
                        pending.push(target);
                    }
                }
            }
        }
    }
}

fn shared_key(func: FuncRef, digests: &Digests) -> Digest {
    digests.of(Fingerprint::of(|writer| write_func_ref(writer, func)))
}

fn foreign_digest(callees: &[Callee], digests: &Digests) -> Digest {
    let foreign = callees.iter().filter(|callee| callee.package != digests.package.path());
    let parts: Vec<_> = foreign.map(|callee| digests.imported(callee.package, Fact::Summary(&callee.name)).0).collect();
    quick_digest(parts.as_flattened())
}

fn interface_digest(unit: &Unit) -> Digest {
    quick_digest(unit.summary_digests.iter().map(|digest| digest.0).collect::<Vec<_>>().as_flattened())
}
