//! The plan: each package's part of it, its printed form, and the reason for each live symbol.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use gantry_base::Symbol;
use gantry_contract::Routine;
use gantry_contract::symbol::SET_PANIC_ON_FAULT;
use gantry_lir::link_time::{Advice, Guess, Part, Rewrite};

use crate::graph::{Id, Node};
use crate::reach::{Reach, Reason};
use crate::{Definition, Need, Role, STRUCTURE};

pub struct Plan<'a> {
    pub parts: Vec<Part>,
    reach: Reach<'a>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(reach: Reach<'a>, advice: Vec<Advice>) -> Plan<'a> {
        let graph = &reach.graph;
        let mut parts = vec![Part::default(); graph.packages];
        parts.iter_mut().zip(advice).for_each(|(part, advice)| part.advice = advice);
        for node in reach.live_nodes() {
            let (part, symbol) = (&mut parts[graph.nodes[node].0], Symbol::new(graph.text(node)));
            part.live.push(symbol);
            part.lent.extend(reach.lent[node].then_some(symbol));
        }
        let mut dead: Vec<(Node, u32, Role)> = Vec::new();
        for slot in &reach.slots {
            let entries = slot.entries.iter().filter(|entry| !slot.need.includes(entry.role));
            dead.extend(entries.map(|entry| (slot.table, entry.offset, entry.role)));
        }
        dead.sort_unstable_by_key(|&(table, offset, _)| (table, offset));
        let unreachable = Routine::UnreachableMethod.symbol();
        for (table, offset, role) in dead {
            let target = role.is_code().then_some(unreachable);
            parts[graph.nodes[table].0].rewrites.push(Rewrite { symbol: graph.text(table).into(), offset, target });
        }
        for &(task, _, offset, _) in &reach.initializers {
            let rewrite =
                Rewrite { symbol: graph.text(task).into(), offset, target: Some(Routine::DoNothing.symbol()) };
            parts[graph.nodes[task].0].rewrites.push(rewrite);
        }
        let mut plan = Plan { parts, reach };
        if plan.is_live(SET_PANIC_ON_FAULT) {
            // The runtime never goes on after a fault of its own.
            let graph = &plan.reach.graph;
            let runtime =
                graph.find(Routine::DoNothing.name()).and_then(|id| graph.chosen(id)).map(|node| graph.nodes[node].0);
            for (package, part) in plan.parts.iter_mut().enumerate() {
                part.keeps_store_order = Some(package) != runtime;
            }
        }
        plan
    }

    /// A part that keeps all that the package defines, unless something overrides it, and so serves many programs.
    pub fn whole_part(&self, package: usize) -> Part {
        let graph = &self.reach.graph;
        let first = graph.nodes.partition_point(|&(owner, _)| owner < package);
        let own = (first..graph.nodes.len()).take_while(|&node| graph.nodes[node].0 == package);
        let in_force = own.filter(|&node| graph.resolve(node, graph.definition(node).name) == Some(node));
        Part { live: in_force.map(|node| graph.text(node).into()).collect(), ..self.parts[package].clone() }
    }

    /// Each live definition, after the index of its package. A mergeable one may come once for each package.
    pub fn live(&self) -> impl Iterator<Item = (usize, &'a Definition)> {
        self.reach.live_nodes().map(|node| self.reach.graph.nodes[node])
    }

    pub fn is_live(&self, symbol: &str) -> bool {
        let graph = &self.reach.graph;
        graph.find(symbol).and_then(|id| graph.chosen(id)).is_some_and(|node| self.reach.reasons[node].is_some())
    }

    /// The chain from a symbol back to a root, one link on each line. `None` if the symbol is not live.
    pub fn why(&self, symbol: &str) -> Option<String> {
        let (reach, graph) = (&self.reach, &self.reach.graph);
        let id = graph.find(symbol)?;
        let mut node = reach.live_nodes().find(|&node| graph.own_id(node) == id)?;
        let mut chain = format!("{symbol}\n");
        loop {
            let (line, next) = match reach.reasons[node]? {
                Reason::Root => return Some(chain + "  is a root\n"),
                Reason::Reference(user) => (format!("is used by {}", graph.text(user)), user),
                Reason::Slot { table, owner, method } => (self.explain_slot(table, owner, method), table),
            };
            writeln!(chain, "  {line}").ok()?;
            node = next;
        }
    }

    fn explain_slot(&self, table: Node, owner: Id, method: Id) -> String {
        let (reach, graph) = (&self.reach, &self.reach.graph);
        if graph.texts[method] == STRUCTURE {
            let converter = reach.states[owner].converted_by.map_or("unsafe or -deadcode=false", |by| graph.text(by));
            return format!("is part of {}, which reflection can reach through {converter}", graph.text(table));
        }
        let mut lines = format!("is in {}, for the method {}", graph.text(table), graph.texts[method]);
        if let Some(converter) = reach.states[owner].converted_by {
            lines += &format!("\n    {} reaches an interface through {}", graph.texts[owner], graph.text(converter));
        }
        let state = &reach.states[method];
        let cause = match (state.need, reach.reflected_by) {
            (Need::Called, _) => state.needed_by.map(|by| ("is called through an interface by", by)),
            (_, Some(by)) if reach.is_reflected_blindly(method) => {
                Some(("is exported, and reflection may ask for any method in", by))
            }
            (Need::Reflected, _) => state.needed_by.map(|by| ("has a name that is passed to", by)),
            _ => state.needed_by.map(|by| ("may be looked for because of", by)),
        };
        lines.extend(cause.map(|(cause, by)| format!("\n    the method {cause} {}", graph.text(by))));
        lines
    }
}

/// The slots of each live type, the advice, and the live symbols.
impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (reach, graph) = (&self.reach, &self.reach.graph);
        if let Some(by) = reach.reflected_by {
            writeln!(f, "reflection may ask for any method in {}", graph.text(by))?;
        }
        let mut types = BTreeMap::new();
        for slots in reach.slots.chunk_by(|a, b| a.table == b.table) {
            if graph.own_id(slots[0].table) == slots[0].owner {
                types.insert(graph.texts[slots[0].owner], slots);
            }
        }
        for (ty, slots) in types {
            writeln!(f, "{ty}")?;
            for (number, slot) in slots.iter().filter(|slot| graph.texts[slot.method] != STRUCTURE).enumerate() {
                let need = ["dead", "outlined", "described", "called", "reflected"][slot.need as usize];
                writeln!(f, "  slot {number} {need} {}", graph.texts[slot.method])?;
            }
        }
        let mut lines = BTreeSet::new();
        for Advice { guesses, hot, .. } in self.parts.iter().map(|part| &part.advice) {
            for Guess { dispatch, targets, .. } in guesses {
                lines.extend(targets.iter().map(|target| format!("guess {dispatch} is {target}")));
            }
            lines.extend(hot.iter().map(|symbol| format!("hot {symbol}")));
        }
        lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let live: BTreeSet<&str> = reach.live_nodes().map(|node| graph.text(node)).collect();
        live.iter().try_for_each(|symbol| writeln!(f, "live {symbol}"))
    }
}
