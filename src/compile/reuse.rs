//! Tells which functions of a package's previous artifact still hold, and records those of the new one.
//!
//! A declared function is checked again if its [key](crate::keys) has changed. It is rebuilt if its *meaning* then
//! differs, or one of its [sources](Sources) does. With a function come the mergeable atoms that it refers to.

use gantry_base::parallel::{parallel_map, parallel_map_large};
use gantry_base::{Digest, Map, Set, Symbol};
use gantry_check::{Declarations, Function, Mentions};
use gantry_lower::Described;
use gantry_object::Packed;
use gantry_ssa::{FuncRef, GlobalDef};
use gantry_types::{Func, Type};

use crate::digests::Digests;
use crate::earlier::{Earlier, Needs};
use crate::front::Checked;
use crate::keys::{self, Keys, basis_digest};
use crate::optimize::{Optimized, Unit};
use crate::records::{Basis, Details, Head, Noted, RecordWriter, Sources, Stored};
use crate::summaries::Kept;
use crate::triage::Triage;
use crate::{Cause, Input, Rebuilt};

/// So many functions are worth a thread.
const KEYS_IN_JOB: usize = 128;

pub struct Reuse<'a> {
    digests: &'a Digests<'a>,
    /// At first that of the earlier artifact.
    noted: Noted,
    /// The functions that could be kept.
    candidates: Map<Func, Candidate>,
    funcs: Map<Symbol, Func>,
    pub basis: Basis,
    earlier: Option<Earlier>,
    rebuilt: Rebuilt,
    built: Vec<(Head, Details)>,
    described: Vec<(Symbol, Described)>,
}

#[derive(Clone, Copy)]
struct Candidate {
    name: Symbol,
    key: Digest,
    /// At first that of its record.
    meaning: Digest,
    /// Unless its key has changed.
    record: Option<usize>,
}

impl<'a> Reuse<'a> {
    pub fn new(
        input: &Input,
        declarations: &Declarations,
        digests: &'a Digests<'a>,
        mut earlier: Option<Earlier>,
        unchanged_files: &Set<Symbol>,
    ) -> Reuse<'a> {
        let functions = Vec::from_iter(declarations.functions.iter().filter(|function| {
            let is_init = function.decl.receiver.is_none() && function.decl.name.name == "init";
            function.decl.body.is_some() && !function.func.is_generic() && !function.decl.name.is_blank() && !is_init
        }));
        let of_imports = keys::imports_digest(input, digests.imports);
        let (digest, mut noted) = (basis_digest(of_imports, declarations, digests), Noted::default());
        if let Some(earlier) = &mut earlier {
            earlier.declare(declarations.package);
            earlier.is_steady = digest == earlier.records.basis.digest && !earlier.is_bloated;
            noted = std::mem::take(&mut earlier.records.noted);
        }
        let steady = earlier.as_ref().filter(|earlier| earlier.is_steady);
        let candidates_of = |functions: &&[&Function]| {
            let mut keys = Keys::new(digests);
            let candidate = |function: &&Function| {
                let name = Symbol::from(function.func.qualified_name(&[]));
                let record = earlier.as_ref().and_then(|earlier| earlier.by_name.get(&name).copied());
                let head = earlier.as_ref().zip(record).map(|(earlier, record)| earlier.head(record));
                let (earlier_key, meaning) = head.map(|head| (head.key, head.meaning)).unwrap_or_default();
                // On the same basis the same text has the same key, which saves parsing it.
                let is_same = steady.is_some() && unchanged_files.contains(&function.source.path);
                let is_known = is_same && earlier_key != Digest::default();
                let key = if is_known { earlier_key } else { keys.of(declarations, function) };
                (function.func, Candidate { name, key, meaning, record: record.filter(|_| key == earlier_key) })
            };
            (Vec::from_iter(functions.iter().map(candidate)), keys.qualified)
        };
        let found = parallel_map_large(&Vec::from_iter(functions.chunks(KEYS_IN_JOB)), candidates_of);
        let (candidates, qualified): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let kept = steady.iter().flat_map(|earlier| &earlier.records.basis.qualified).copied();
        let mut qualified = Vec::from_iter(Set::from_iter(qualified.into_iter().flatten().chain(kept)));
        qualified.sort_unstable();
        let candidates: Map<Func, Candidate> = candidates.into_iter().flatten().collect();
        Reuse {
            digests,
            noted,
            funcs: candidates.iter().map(|(&func, candidate)| (candidate.name, func)).collect(),
            candidates,
            basis: Basis { digest, surroundings: keys::surroundings(input, of_imports), qualified },
            earlier,
            rebuilt: Rebuilt::default(),
            built: Vec::new(),
            described: Vec::new(),
        }
    }

    /// What a function's body mentioned, if checking it again would find the same.
    pub fn mentions(&self, func: Func) -> Option<Mentions> {
        Some(self.earlier.as_ref()?.records.stored[self.candidates.get(&func)?.record?].mentions())
    }

    pub fn was_informant(&self, func: Func) -> bool {
        self.candidates.get(&func).is_some_and(|candidate| self.noted.informants.contains(&candidate.name))
    }

    /// Returns whether they differ from the earlier ones.
    pub fn replace_notes(&mut self, notes: &gantry_vet::Notes) -> bool {
        let informants = notes.informants.iter().filter(|func| !func.is_generic());
        let informants = informants.map(|func| func.qualified_name(&[]).into()).collect();
        let noted = Noted { digest: notes.digest, informants, has_interfaces: notes.has_interfaces };
        std::mem::replace(&mut self.noted, noted).digest != notes.digest
    }

    /// Gives the flawed functions a key that none has, so that the next compilation checks them again.
    pub fn note_findings(&mut self, findings: &gantry_vet::Findings) {
        for &func in &findings.flawed {
            self.candidates.entry(func).and_modify(|candidate| candidate.key = Digest::default());
        }
    }

    /// Tells the optimiser what is kept, and has it rebuild the rest of the earlier functions.
    pub fn decide(&mut self, checked: &Checked, optimized: &mut Optimized) {
        self.find_meanings(checked);
        let Reuse { digests, candidates, funcs, earlier: Some(earlier), rebuilt, .. } = self else { return };
        optimized.keep_summaries_of(earlier.summaries);
        let is_steady = earlier.is_steady;
        let own_cause = |Stored { head, .. }: &mut Stored| {
            if head.is_shared {
                return None;
            }
            let candidate = funcs.get(&head.name).map(|func| candidates[func]);
            let Some(Candidate { key, .. }) = candidate.filter(|candidate| candidate.meaning == head.meaning) else {
                return Some(Cause::Source);
            };
            head.key = key;
            match is_steady {
                false if digests.outside(&head.sources) != head.outside => Some(Cause::Outside),
                false if digests.of_declarations(&head.sources.of_shared) != head.shared => Some(Cause::Shared),
                _ => None,
            }
        };
        let own_causes = earlier.records.stored.iter_mut().map(own_cause).collect();
        Triage { earlier, optimized, funcs, own_causes, digests, rebuilt: &mut rebuilt.functions }.run();
        let mut new: Vec<Symbol> = funcs.keys().copied().filter(|name| !earlier.by_name.contains_key(name)).collect();
        new.sort_unstable();
        rebuilt.functions.extend(new.into_iter().map(|name| (name, Cause::New)));
        rebuilt.kept = earlier.kept.len();
    }

    fn find_meanings(&mut self, Checked { package, is_assumed }: &Checked) {
        let functions = package.declarations.functions.iter().zip(&package.bodies).zip(is_assumed);
        let checked =
            functions.filter(|((function, _), assumed)| !**assumed && self.candidates.contains_key(&function.func));
        let meanings = parallel_map(&Vec::from_iter(checked), |((function, body), _)| {
            (function.func, keys::meaning(self.digests, &package.declarations, function, &body.checked.info))
        });
        for (func, meaning) in meanings {
            self.candidates.entry(func).and_modify(|candidate| candidate.meaning = meaning);
        }
    }

    fn kept(&self) -> impl Iterator<Item = &Stored> {
        self.earlier.iter().flat_map(|earlier| earlier.kept.iter().map(|&record| &earlier.records.stored[record]))
    }

    /// Those of the declared functions that are kept, and of their literals.
    pub fn kept_summaries(&self) -> Option<Kept<'a>> {
        let Earlier { summaries: table, facts, is_steady, .. } = *self.earlier.as_ref()?;
        Some(match is_steady {
            true => Kept::Whole(table, facts, self.kept().flat_map(|stored| &stored.head.summaries).copied().collect()),
            false => Kept::Bodies(
                table,
                parallel_map(&Vec::from_iter(self.kept()), |it| it.functions()).concat(),
                self.digests,
            ),
        })
    }

    /// Takes over the atoms of the declared functions that are kept.
    pub fn carry_kept<'g>(&mut self, built: impl Iterator<Item = &'g GlobalDef>, needs: &mut Needs) {
        let names = Vec::from_iter(self.kept().flat_map(|stored| &stored.head.atoms).copied());
        let Some(earlier) = &mut self.earlier else { return };
        // A rebuilt function's data may have the name of something else that it had before.
        built.for_each(|global| _ = earlier.visit(global.global.symbol));
        names.into_iter().for_each(|name| earlier.carry(name, needs));
    }

    /// Takes over that of a package-level type, if no declaration has changed.
    pub fn carry_descriptor(&mut self, name: Symbol, needs: &mut Needs) -> bool {
        let earlier = self.earlier.as_mut().filter(|earlier| earlier.is_steady && earlier.has_atom(name));
        earlier.map(|earlier| earlier.carry(name, needs)).is_some()
    }

    /// Takes over a shared function, if the earlier one still holds.
    pub fn carry_shared(&mut self, func: FuncRef, needs: &mut Needs) -> bool {
        let Reuse { digests, earlier: Some(earlier), .. } = self else { return false };
        let Some(&record) = earlier.by_name.get(&func.symbol()) else { return false };
        let head = earlier.head(record);
        let holds = earlier.changed_callee(record).is_none()
            && head.key == digests.of_shared(func)
            && head.outside == digests.outside(&head.sources)
            && head.shared == digests.of_declarations(&head.sources.of_shared);
        if holds {
            earlier.keep(record);
            earlier.carry(func.symbol(), needs);
        }
        holds
    }

    /// Remembers a declared function or a shared one that was built.
    pub fn record(&mut self, unit: &Unit, optimized: &mut Optimized) {
        let (func, functions) = (unit.func, || unit.functions.iter().map(|(function, _)| function));
        let (name, key, meaning) = match func.func().and_then(|func| self.candidates.get(&func)) {
            _ if func.is_shared() => (func.symbol(), self.digests.of_shared(func), Digest::default()),
            Some(candidate) => (candidate.name, candidate.key, candidate.meaning),
            None => return,
        };
        let (ids, data) = (|| functions().map(|function| function.id), || unit.globals.iter());
        let declared = || ids().filter(|id| !id.is_shared());
        let (sources, mut shared) = optimized.calls().sources(func, ids().collect());
        // A shared function is built again on any doubt.
        shared.retain(|&callee| !func.is_shared() && optimized.calls().leads_to_instance(callee));
        let shared = shared.into_iter().map(|func| (func, optimized.interface_of(func))).collect();
        let head = Head {
            name,
            is_shared: func.is_shared(),
            key,
            meaning,
            interface: unit.interface(),
            outside: self.digests.outside(&sources),
            shared: self.digests.of_declarations(&sources.of_shared),
            sources,
            summaries: declared().take(unit.summary_digests.len()).map(FuncRef::source_name).collect(),
            atoms: declared().map(FuncRef::symbol).chain(data().map(|global| global.global.symbol)).collect(),
        };
        let shown_types = unit.shown_types();
        self.built.push((
            head,
            Details { shown_types, mentions: optimized.mentions(func), functions: ids().collect(), shared },
        ));
    }

    pub fn record_descriptors(&mut self, described: Vec<(Symbol, Described)>) {
        self.described = described;
    }

    /// For a debugger.
    pub fn types_of_kept(&self) -> impl Iterator<Item = Type> {
        self.kept().flat_map(Stored::shown_types)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Sources> {
        self.kept().map(|stored| &stored.head).chain(self.built.iter().map(|(head, _)| head)).map(|head| &head.sources)
    }

    pub fn encode(&self, size_of_summaries: usize) -> Vec<u8> {
        let steady = self.earlier.as_ref().filter(|earlier| earlier.is_steady);
        let mut writer = steady.map(|earlier| RecordWriter::after(&earlier.records)).unwrap_or_default();
        self.kept().for_each(|stored| writer.keep(stored));
        self.built.iter().for_each(|(head, details)| writer.add(head, details));
        self.described.iter().for_each(|&(symbol, described)| writer.describe(symbol, described));
        writer.finish(&self.noted, &self.basis, size_of_summaries)
    }

    /// The earlier object, and those of its atoms that pass to the new one.
    pub fn carried(&self) -> Option<(Packed<'static>, &[u32])> {
        self.earlier.as_ref().map(|earlier| (earlier.object, &earlier.carried[..]))
    }

    pub fn take_report(&mut self) -> Option<Rebuilt> {
        self.earlier.is_some().then(|| std::mem::take(&mut self.rebuilt))
    }
}
