//! What the optimiser consulted for each function that it built.

use gantry_base::{Map, Set};
use gantry_ssa::FuncRef;
use gantry_types::{Fingerprint, Func, Object, Package, Type};

use crate::digests::{declaration_of, fingerprint_of};
use crate::records::{Qualified, Sources};

pub struct Calls {
    package: Package,
    /// By caller, each with the number of those that were noted before it.
    callees: Map<FuncRef, Vec<(u32, FuncRef)>>,
    count: u32,
    searched: Map<FuncRef, Vec<Type>>,
}

fn declarations(mentions: Vec<Object>) -> Vec<Qualified> {
    let mut declarations = Vec::from_iter(mentions.into_iter().filter_map(declaration_of));
    declarations.sort_unstable();
    declarations.dedup();
    declarations
}

impl Calls {
    pub fn new(package: Package) -> Calls {
        Calls { package, callees: Map::default(), count: 0, searched: Map::default() }
    }

    pub fn note(&mut self, caller: FuncRef, callee: FuncRef) {
        self.callees.entry(caller).or_default().push((self.count, callee));
        self.count += 1;
    }

    pub fn note_search(&mut self, func: FuncRef, types: Vec<Type>) {
        if !types.is_empty() {
            self.searched.insert(func, types);
        }
    }

    /// Goes from `pending` through the functions that `enters` accepts. Returns the other callees, in the order in which
    /// they were noted, and what the searched types mention.
    fn walk(&self, mut pending: Vec<FuncRef>, mut enters: impl FnMut(FuncRef) -> bool) -> (Vec<FuncRef>, Vec<Object>) {
        let (mut seen, mut others, mut mentions) = (Set::from_iter(pending.iter().copied()), Vec::new(), Vec::new());
        while let Some(caller) = pending.pop() {
            if let Some(types) = self.searched.get(&caller) {
                mentions.extend(Fingerprint::of(|writer| writer.types(types)).mentions);
            }
            for &(number, callee) in self.callees.get(&caller).into_iter().flatten() {
                match enters(callee) {
                    true => pending.extend(seen.insert(callee).then_some(callee)),
                    false => others.push((number, callee)),
                }
            }
        }
        others.sort_unstable_by_key(|&(number, _)| number);
        (others.into_iter().map(|(_, callee)| callee).filter(|&callee| seen.insert(callee)).collect(), mentions)
    }

    fn qualified(&self, callee: FuncRef) -> Option<Qualified> {
        let package = callee.outermost().func().map(Func::package)?;
        let name = if package == self.package { callee.outermost() } else { callee }.source_name();
        Some(Qualified { package: package.path(), name })
    }

    /// Of `functions`, which are `owner` and its literals. Also returns the shared functions that they call themselves.
    pub fn sources(&self, owner: FuncRef, functions: Vec<FuncRef>) -> (Sources, Vec<FuncRef>) {
        let (callees, searched) = self.walk(functions, |callee| callee.outermost() == owner);
        let (shared, declared): (Vec<_>, Vec<_>) = callees.into_iter().partition(|callee| callee.is_shared());
        let callees = declared.into_iter().filter_map(|callee| self.qualified(callee)).collect();
        let mut sources = Sources { callees, searched: declarations(searched), of_shared: Vec::new() };
        self.add_sources_of(&shared, &mut sources);
        (sources, shared)
    }

    pub fn leads_to_instance(&self, shared: FuncRef) -> bool {
        let behind_wrappers = || self.walk(vec![shared], |it| it.is_shared() && !it.is_instance()).0;
        shared.is_instance() || behind_wrappers().into_iter().any(FuncRef::is_instance)
    }

    /// Takes at least those shared functions of one caller that lead to an instance.
    pub fn add_sources_of(&self, shared: &[FuncRef], sources: &mut Sources) {
        if shared.is_empty() {
            return;
        }
        let mut all = Set::from_iter(shared.iter().copied());
        let (callees, mut mentions) = self.walk(shared.into(), |callee| {
            all.extend(callee.is_shared().then_some(callee));
            callee.is_shared()
        });
        mentions.extend(all.into_iter().filter_map(fingerprint_of).flat_map(|fingerprint| fingerprint.mentions));
        sources.of_shared = declarations(mentions);
        let mut known = Set::from_iter(sources.callees.iter().copied());
        sources.callees.extend(callees.into_iter().filter_map(|it| self.qualified(it)).filter(|&it| known.insert(it)));
    }
}
