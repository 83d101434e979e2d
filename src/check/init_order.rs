//! The order in which package-level variables are initialised.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gantry_base::Diagnostic;
use gantry_types::{Object, VarInit};

use crate::collect::Site;
use crate::resolve::initialization_cycle;
use crate::{Body, Declarations};
use gantry_base::graph::{components, shortest_cycle};

#[derive(Default)]
pub struct InitOrder<'a> {
    pub initializers: Vec<VarInit<'a>>,
    /// For each function, whether what its body mentions has a part in that order.
    pub rests_on_function: Vec<bool>,
}

impl<'a> Declarations<'a> {
    /// The initialisers in order. Those that depend on themselves are reported instead.
    pub(crate) fn initializers(&self, bodies: &[Body], errors: &mut Vec<Diagnostic>) -> InitOrder<'a> {
        let (entries, needs) = (&self.outline.entries, self.dependencies(bodies));
        let rests_on_function = self.functions.iter().map(|function| needs[function.entry].is_some()).collect();
        let needs = Vec::from_iter(needs.into_iter().map(Option::unwrap_or_default));
        let component = components(&needs);
        let is_value = |entry: usize| matches!(entries[entry].object, Object::Var(_) | Object::Const(_));

        // Functions that call each other count as one node, which is ready when all that they need is.
        let mut waiting = vec![0; entries.len()];
        let mut dependents = vec![Vec::new(); entries.len()];
        let mut is_reported = vec![false; entries.len()];
        for (entry, needed) in needs.iter().enumerate() {
            for &needed in needed {
                if component[needed] != component[entry] {
                    waiting[component[entry]] += 1;
                    dependents[component[needed]].push(component[entry]);
                } else if is_value(entry) && !std::mem::replace(&mut is_reported[component[entry]], true) {
                    let cycle = shortest_cycle(&needs, entry).expect("the entry shares a component with its successor");
                    errors.push(initialization_cycle(
                        &cycle.iter().map(|&entry| entries[entry].object).collect::<Vec<_>>(),
                    ));
                }
            }
        }

        let priority = |node: usize| Reverse((matches!(entries[node].object, Object::Var(_)), node));
        let mut ready: BinaryHeap<_> =
            (0..entries.len()).filter(|&node| component[node] == node && waiting[node] == 0).map(priority).collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, node))) = ready.pop() {
            order.extend(self.initializer(node));
            for &dependent in &dependents[node] {
                waiting[dependent] -= 1;
                if waiting[dependent] == 0 {
                    ready.push(priority(dependent));
                }
            }
        }
        InitOrder { initializers: order, rests_on_function }
    }

    /// For each entry that a variable or constant leads to, the entries that it mentions.
    fn dependencies(&self, bodies: &[Body]) -> Vec<Option<Vec<usize>>> {
        let entries = &self.outline.entries;
        let mut in_body: Vec<&[Object]> = vec![&[]; entries.len()];
        bodies.iter().for_each(|body| in_body[body.entry] = &body.checked.info.references);
        let mut needs = vec![None; entries.len()];
        let mut pending: Vec<_> = (0..entries.len())
            .filter(|&entry| matches!(entries[entry].site, Site::Var(..) | Site::Const(..)))
            .collect();
        while let Some(entry) = pending.pop() {
            if needs[entry].is_some() {
                continue;
            }
            let mentioned = self.resolved.references[entry].iter().chain(in_body[entry]);
            // A cycle among the types of declarations has been reported, and has left them invalid.
            let mentioned = mentioned.filter(|object| !object.ty().is_invalid());
            let mut needed: Vec<_> = mentioned.filter_map(|&object| self.outline.entry_of(object)).collect();
            if let Site::Var(_, spec, index @ 1..) = entries[entry].site
                && spec.values.len() == 1
            {
                needed.push(entry - index);
            }
            pending.extend(&needed);
            needs[entry] = Some(needed);
        }
        needs
    }

    fn initializer(&self, entry: usize) -> Option<VarInit<'a>> {
        let entries = &self.outline.entries;
        let Site::Var(_, spec, index) = entries[entry].site else { return None };
        let value = spec.values.get(index)?;
        let count = if spec.values.len() == 1 { spec.names.len() } else { 1 };
        let vars = entries[entry..entry + count].iter().filter_map(|entry| match entry.site {
            Site::Var(var, ..) => Some(var),
            _ => None,
        });
        let scope = self.outline.scope_of(entry);
        let info = self.resolved.infos[entries[entry].decl].clone()?;
        Some(VarInit { vars: vars.collect(), value, source: scope.source, info, language: scope.language })
    }
}
