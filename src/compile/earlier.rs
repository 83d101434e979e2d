//! A package's previous artifact, and which of its functions and atoms pass to the next.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use gantry_base::{Map, Symbol};
use gantry_lower::Described;
use gantry_object::{Linkage, NameKey, Packed};
use gantry_opt::SummaryTable;
use gantry_ssa::FuncRef;
use gantry_types::{Package, Resolver};

use crate::Previous;
use crate::facts::Facts;
use crate::import::Imports;
use crate::records::{Head, Records};

/// Details and summaries may grow to twice their size and this many bytes before they are written whole again.
const SPARE_BYTES: usize = 16 << 10;

/// Knows each function by the index of its record.
pub struct Earlier {
    pub records: Records,
    pub by_name: Map<Symbol, usize>,
    /// For each record, those of its callees.
    pub callees: Vec<Vec<usize>>,
    pub facts: Facts<'static>,
    pub summaries: &'static SummaryTable,
    pub is_bloated: bool,
    /// Whether its callers must be rebuilt.
    pub has_changed: Vec<bool>,
    pub kept: Vec<usize>,
    is_kept: Vec<bool>,
    /// No declaration and no fact of another package has changed.
    pub is_steady: bool,
    package: Arc<OnceLock<Package>>,
    pub object: Packed<'static>,
    atoms: Map<NameKey, u32>,
    /// The record of each atom that is a shared function.
    shared: Map<u32, usize>,
    /// For each atom that is a mergeable descriptor or an itab, where the records say of what.
    described: Map<u32, usize>,
    is_visited: Vec<bool>,
    pub carried: Vec<u32>,
}

/// What atoms that were carried refer to, and must be made anew unless it is found to hold.
#[derive(Default)]
pub struct Needs {
    pub functions: VecDeque<FuncRef>,
    pub descriptors: Vec<Described>,
}

impl Earlier {
    /// Reads nothing that needs the package's declarations.
    pub fn read(previous: Previous, path: Symbol, imports: &Imports) -> Option<Earlier> {
        let (package, imports) = (Arc::new(OnceLock::new()), imports.clone());
        let own = Arc::clone(&package);
        let resolver: Resolver = Arc::new(move |wanted| match wanted == path {
            true => *own.get().expect("the declarations come first"),
            false => imports.find(wanted).unwrap_or_else(|| panic!("what is kept needs {wanted}")).package(),
        });
        let (records, object) = (Records::read(previous.records, resolver.clone())?, Packed::new(previous.object)?);
        let summaries = Box::leak(Box::new(SummaryTable::new(previous.summaries, resolver)?));
        let atoms: Map<NameKey, u32> = object.keys().iter().copied().zip(0..object.atoms().len() as u32).collect();
        let heads = || records.stored.iter().map(|stored| &stored.head);
        let by_name = records.by_name();
        let shared = heads().zip(0..).filter(|(head, _)| head.is_shared);
        Some(Earlier {
            callees: records.callees(&by_name, path),
            shared: shared.filter_map(|(head, index)| Some((*atoms.get(&NameKey::of(&head.name))?, index))).collect(),
            described: records.described.iter().filter_map(|(key, offset)| Some((*atoms.get(key)?, *offset))).collect(),
            is_bloated: records.details.size() + previous.summaries.len() > 2 * records.whole_size + SPARE_BYTES,
            has_changed: vec![false; records.stored.len()],
            is_kept: vec![false; records.stored.len()],
            is_visited: vec![false; object.atoms().len()],
            facts: Facts(previous.facts),
            is_steady: false,
            kept: Vec::new(),
            carried: Vec::new(),
            by_name,
            records,
            summaries,
            package,
            object,
            atoms,
        })
    }

    /// From now on details can be read.
    pub fn declare(&self, package: Package) {
        self.package.get_or_init(|| package);
    }

    pub fn head(&self, record: usize) -> &Head {
        &self.records.stored[record].head
    }

    pub fn keep(&mut self, record: usize) {
        if !std::mem::replace(&mut self.is_kept[record], true) {
            self.kept.push(record);
        }
    }

    pub fn changed_callee(&self, record: usize) -> Option<usize> {
        self.callees[record].iter().copied().find(|&callee| self.has_changed[callee])
    }

    pub fn has_atom(&self, name: Symbol) -> bool {
        self.atoms.contains_key(&NameKey::of(&name))
    }

    /// The atom, the first time that it is asked for.
    pub fn visit(&mut self, name: Symbol) -> Option<u32> {
        let atom = *self.atoms.get(&NameKey::of(&name))?;
        (!std::mem::replace(&mut self.is_visited[atom as usize], true)).then_some(atom)
    }

    /// Follows mergeable atoms as far as those that depend on more than their names, if that may have changed.
    pub fn carry(&mut self, name: Symbol, needs: &mut Needs) {
        let (object, mut pending) = (self.object, Vec::from_iter(self.visit(name)));
        while let Some(atom) = pending.pop() {
            self.carried.push(atom);
            for target in object.relocs(&object.atoms()[atom as usize]).iter().map(|reloc| reloc.target) {
                let is_mergeable =
                    object.atoms().get(target as usize).is_some_and(|it| it.linkage() == Linkage::Mergeable);
                if !is_mergeable || self.is_visited[target as usize] {
                    continue;
                }
                if let Some(&record) = self.shared.get(&target) {
                    if !self.is_steady || self.changed_callee(record).is_some() {
                        needs.functions.push_back(self.records.stored[record].functions()[0]);
                        continue;
                    }
                    self.keep(record);
                }
                self.is_visited[target as usize] = true;
                match self.described.get(&target).filter(|_| !self.is_steady) {
                    Some(&offset) => needs.descriptors.push(self.records.described_at(offset)),
                    None => pending.push(target),
                }
            }
        }
    }
}
