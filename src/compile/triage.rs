//! Goes through the declared functions of a previous artifact, callees first, and keeps or rebuilds each.
//!
//! So a summary that comes out the same stops a change from spreading. A cycle of calls is kept or rebuilt as a whole.

use gantry_base::{Map, Symbol, graph};
use gantry_ssa::FuncRef;
use gantry_types::Func;

use crate::Cause;
use crate::digests::Digests;
use crate::earlier::Earlier;
use crate::optimize::Optimized;

/// Knows each function by the index of its record.
pub struct Triage<'a, 'o> {
    pub earlier: &'a mut Earlier,
    pub optimized: &'a mut Optimized<'o>,
    /// Those that are still declared.
    pub funcs: &'a Map<Symbol, Func>,
    /// Why each must be rebuilt, whatever becomes of its callees in the package. [`Cause::Shared`] is only a doubt.
    pub own_causes: Vec<Option<Cause>>,
    pub digests: &'a Digests<'a>,
    pub rebuilt: &'a mut Vec<(Symbol, Cause)>,
}

impl Triage<'_, '_> {
    pub fn run(mut self) {
        for cycle in self.keep_what_no_change_reaches() {
            self.settle(&cycle);
        }
    }

    /// This comes first, since a rebuilt function may have come to call any of them. Returns the other cycles of
    /// declared functions, callees first.
    fn keep_what_no_change_reaches(&mut self) -> Vec<Vec<usize>> {
        let mut is_doubtful = vec![false; self.own_causes.len()];
        let mut doubtful = Vec::new();
        for cycle in graph::component_members(&self.earlier.callees).into_iter().rev() {
            if self.earlier.head(cycle[0]).is_shared {
                continue;
            }
            let calls_doubtful = |member: usize| self.earlier.callees[member].iter().any(|&callee| is_doubtful[callee]);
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
        if cycle.iter().all(|&member| self.cause(member).is_none_or(|cause| cause == Cause::Shared)) {
            cycle.iter().for_each(|&member| self.examine_shared(member));
        }
        let causes: Vec<Option<Cause>> = cycle.iter().map(|&member| self.cause(member)).collect();
        if causes.iter().all(Option::is_none) {
            return self.keep(cycle);
        }
        for (&member, cause) in cycle.iter().zip(causes) {
            self.rebuild(member, cause.unwrap_or(Cause::Cycle));
        }
    }

    /// Builds the instances and wrappers that a function calls, and drops the doubt if their summaries are the same.
    fn examine_shared(&mut self, record: usize) {
        if self.own_causes[record] != Some(Cause::Shared) {
            return;
        }
        let stored = &mut self.earlier.records.stored[record];
        let unchanged =
            stored.shared().map(|(func, digest)| (self.optimized.interface_of(func) == digest).then_some(func));
        let Some(shared) = unchanged.collect::<Option<Vec<_>>>() else { return };
        let head = &mut stored.head;
        self.optimized.calls().add_sources_of(&shared, &mut head.sources);
        head.outside = self.digests.outside(&head.sources);
        head.shared = self.digests.of_declarations(&head.sources.of_shared);
        self.own_causes[record] = None;
    }

    fn func(&self, record: usize) -> Option<Func> {
        self.funcs.get(&self.earlier.head(record).name).copied()
    }

    fn cause(&self, record: usize) -> Option<Cause> {
        let of_callee = || Some(Cause::Callee(self.earlier.head(self.earlier.changed_callee(record)?).name));
        let of_caller = || self.optimized.is_built(self.func(record)?).then_some(Cause::Cycle);
        let own = self.own_causes[record];
        own.filter(|&cause| cause != Cause::Shared).or_else(of_callee).or_else(of_caller).or(own)
    }

    fn keep(&mut self, cycle: &[usize]) {
        for &member in cycle {
            self.optimized.keep(self.func(member).expect("what is gone has a cause"));
            self.earlier.keep(member);
        }
    }

    fn rebuild(&mut self, record: usize, cause: Cause) {
        let Some(func) = self.func(record) else {
            self.earlier.has_changed[record] = true;
            return;
        };
        let interface = self.optimized.optimize(FuncRef::declared(func, &[])).interface();
        self.earlier.has_changed[record] = interface != self.earlier.head(record).interface;
        self.rebuilt.push((self.earlier.head(record).name, cause));
    }
}
