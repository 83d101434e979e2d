//! What makes a program faster and cannot change what it does: likely targets of interface calls, and hot functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gantry_base::{Map, Symbol};
use gantry_lir::link_time::{Advice, Guess};
use gantry_object::Linkage;

use crate::graph::{Id, Node};
use crate::profile::{Profile, plain_name};
use crate::reach::Reach;
use crate::{Claim, Kind, Name, Need, Role};

/// Each guess costs a comparison and a call at every place where the method is called.
const MOST_GUESSES: usize = 3;
/// A hint makes LLVM inline the function into all its callers, the cold ones too.
const MOST_USERS_OF_INLINED: usize = 8;

/// The calls of one method of one interface in one package.
struct Dispatch {
    /// The live code of the method in each type that has all the interface's methods.
    targets: Vec<Node>,
    callers: Vec<Node>,
}

/// By package. It lends each guessed target, since the callers may be in any package.
pub(crate) fn advise(reach: &mut Reach, profile: &Profile) -> Vec<Advice> {
    let mut advice = vec![Advice::default(); reach.graph.packages];
    let hot = hot_functions(reach, profile);
    for ((package, name), Dispatch { mut targets, callers }) in dispatches(reach) {
        let all = targets.len();
        let samples = |target: &Node| -> u64 {
            let calls = callers.iter().filter_map(|caller| profile.hot_call(*hot.get(caller)?, *hot.get(target)?));
            calls.fold(0, u64::saturating_add)
        };
        let is_short =
            |&node: &Node| reach.graph.definition(node).claims.iter().any(|claim| matches!(claim, Claim::IsShort));
        targets.retain(|target| samples(target) > 0 || all <= MOST_GUESSES && is_short(target));
        targets.sort_by_cached_key(|target| (Reverse(samples(target)), reach.graph.text(*target)));
        targets.truncate(MOST_GUESSES);
        for &target in &targets {
            reach.lent[target] |= reach.graph.definition(target).linkage == Linkage::Mergeable;
        }
        let targets: Vec<Symbol> = targets.iter().map(|&target| reach.graph.text(target).into()).collect();
        if !targets.is_empty() {
            advice[package].guesses.push(Guess { dispatch: name.into(), is_complete: targets.len() == all, targets });
        }
    }
    if hot.is_empty() {
        return advice;
    }
    let (graph, mut users) = (&reach.graph, Map::<Id, usize>::default());
    for node in reach.live_nodes() {
        graph.definition(node).references.iter().for_each(|&name| *users.entry(graph.id(node, name)).or_default() += 1);
    }
    for &node in hot.keys() {
        let (advice, symbol) = (&mut advice[graph.nodes[node].0], Symbol::new(graph.text(node)));
        advice.hot.push(symbol);
        let has_few_users = users.get(&graph.own_id(node)).is_none_or(|&count| count <= MOST_USERS_OF_INLINED);
        advice.inlined.extend(has_few_users.then_some(symbol));
    }
    advice
}

/// Each with its name in the profile.
fn hot_functions(reach: &Reach, profile: &Profile) -> BTreeMap<Node, Symbol> {
    let is_candidate = |&node: &Node| !profile.is_empty() && reach.graph.definition(node).kind == Kind::Function;
    let named = reach.live_nodes().filter(is_candidate).map(|node| (node, plain_name(reach.graph.text(node))));
    named.filter(|&(_, name)| profile.is_hot(name)).collect()
}

fn dispatches<'a>(reach: &Reach<'a>) -> BTreeMap<(usize, &'a str), Dispatch> {
    let (graph, mut found, mut targets) = (&reach.graph, BTreeMap::new(), Map::default());
    for node in reach.live_nodes() {
        for claim in &graph.definition(node).claims {
            let Claim::Dispatches { dispatch, method, ref interface } = *claim else { continue };
            let dispatch = graph.id(node, dispatch);
            let new = || {
                let targets =
                    targets.entry(dispatch).or_insert_with(|| implementations(reach, node, method, interface));
                Dispatch { targets: targets.clone(), callers: Vec::new() }
            };
            found.entry((graph.nodes[node].0, graph.texts[dispatch])).or_insert_with(new).callers.push(node);
        }
    }
    found
}

/// The names are those of `caller`.
fn implementations(reach: &Reach, caller: Node, method: Name, interface: &[Name]) -> Vec<Node> {
    let graph = &reach.graph;
    let slots_of = |id: Id| reach.states[id].slots.iter().map(|&slot| &reach.slots[slot]);
    let implements =
        |ty: Id| interface.iter().all(|&method| slots_of(ty).any(|slot| slot.method == graph.id(caller, method)));
    let slots = slots_of(graph.id(caller, method)).filter(|slot| slot.need >= Need::Called && implements(slot.owner));
    let code = slots.filter_map(|slot| {
        graph.resolve(slot.table, slot.entries.iter().find(|entry| entry.role == Role::Interface)?.target)
    });
    let mut code: Vec<Node> = code.collect();
    code.sort_by_key(|&node| graph.own_id(node));
    code.dedup_by_key(|node| graph.own_id(*node));
    code
}
