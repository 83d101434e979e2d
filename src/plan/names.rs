//! The strings that can reach `MethodByName`, traced back through the live program.

use std::collections::BTreeSet;

use gantry_base::Map;

use crate::graph::{Id, Node};
use crate::reach::Reach;
use crate::{Claim, Kind, Need, Strings};

pub type Names = BTreeSet<String>;

/// Past these a set counts as unknown. Only a concatenation in a cycle grows so far.
const MOST_NAMES: usize = 4096;
const LONGEST_NAME: usize = 256;
/// The receiver comes first.
const NAME_PARAMETER: u32 = 1;

/// A parameter of a function or a method, or a variable.
type Place = (Id, u32);

struct Tracer<'r, 'a> {
    reach: &'r Reach<'a>,
    /// By id: the live definitions that refer to the symbol or call the method.
    users: Vec<Vec<Node>>,
    /// For a function, the live slots that hold it.
    holders: Map<Id, Vec<usize>>,
    /// In the order in which they were asked for.
    places: Vec<Place>,
    known: Map<Place, Names>,
}

/// The error is the definition that supplies an unknown string.
pub fn method_names(reach: &Reach, lookup: Id) -> Result<Names, Node> {
    let mut tracer = Tracer::new(reach);
    tracer.names_at((lookup, NAME_PARAMETER));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut next = 0;
        while let Some(&place) = tracer.places.get(next) {
            let names = tracer.gather(place)?;
            changed |= tracer.known.insert(place, names.clone()) != Some(names);
            next += 1;
        }
    }
    Ok(tracer.names_at((lookup, NAME_PARAMETER)))
}

impl<'r, 'a> Tracer<'r, 'a> {
    fn new(reach: &'r Reach<'a>) -> Tracer<'r, 'a> {
        let graph = &reach.graph;
        let mut users = vec![Vec::new(); graph.texts.len()];
        for node in reach.live_nodes() {
            let definition = graph.definition(node);
            let called = definition.claims.iter().filter_map(|claim| match claim {
                Claim::Calls(method) => Some(method),
                _ => None,
            });
            // Data gives itself its first value.
            let own = Some(&definition.name).filter(|_| definition.kind != Kind::Function);
            for &name in definition.references.iter().chain(called).chain(own) {
                users[graph.id(node, name)].push(node);
            }
        }
        let mut holders = Map::<Id, Vec<usize>>::default();
        for (index, slot) in reach.slots.iter().enumerate() {
            let code = slot.entries.iter().filter(|entry| entry.role.is_code());
            for entry in code.filter(|entry| slot.need.includes(entry.role)) {
                holders.entry(graph.id(slot.table, entry.target)).or_default().push(index);
            }
        }
        Tracer { reach, users, holders, places: Vec::new(), known: Map::default() }
    }

    /// What is known so far.
    fn names_at(&mut self, place: Place) -> Names {
        let first_time = || {
            self.places.push(place);
            Names::new()
        };
        self.known.entry(place).or_insert_with(first_time).clone()
    }

    fn gather(&mut self, (id, index): Place) -> Result<Names, Node> {
        let (reach, mut names) = (self.reach, Names::new());
        for user in self.users[id].clone() {
            let passed = reach.graph.definition(user).claims.iter().find_map(|claim| match claim {
                Claim::Passes { to, index: at, strings } if (reach.graph.id(user, *to), *at) == (id, index) => {
                    Some(strings)
                }
                _ => None,
            });
            names.append(&mut passed.and_then(|strings| self.evaluate(user, strings)).ok_or(user)?);
        }
        for slot in self.holders.get(&id).cloned().into_iter().flatten().map(|slot| reach.slots[slot]) {
            if slot.need == Need::Reflected {
                return Err(slot.table);
            }
            names.append(&mut self.names_at((slot.method, index)));
        }
        Ok(names)
    }

    fn evaluate(&mut self, node: Node, strings: &Strings) -> Option<Names> {
        let graph = &self.reach.graph;
        match strings {
            Strings::Text(text) => Some([graph.texts[graph.id(node, *text)].to_owned()].into()),
            Strings::Parameter(index) => Some(self.names_at((graph.own_id(node), *index))),
            Strings::Variable(variable) => Some(self.names_at((graph.id(node, *variable), 0))),
            Strings::Union(members) => members.iter().try_fold(Names::new(), |mut names, member| {
                names.append(&mut self.evaluate(node, member)?);
                Some(names)
            }),
            Strings::Concatenation(pieces) => pieces.iter().try_fold([String::new()].into(), |starts: Names, piece| {
                let ends = self.evaluate(node, piece).filter(|ends| starts.len() * ends.len() <= MOST_NAMES)?;
                let joined = starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
                joined.map(|name| (name.len() <= LONGEST_NAME).then_some(name)).collect()
            }),
        }
    }
}
