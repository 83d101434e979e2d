//! Finds what is live. Everything only grows: live definitions, types in interfaces, and the need for each method.

use std::collections::VecDeque;

use gantry_base::{Map, Symbol};
use gantry_contract::Routine;
use gantry_contract::symbol::{METHOD_BY_INDEX, METHOD_BY_NAME, TYPE_LISTS, TYPE_MAKERS};
use gantry_object::Linkage;

use crate::graph::{Graph, Id, Node};
use crate::meta::exported_name;
use crate::names::method_names;
use crate::{Claim, Error, Kind, Name, Need, STRUCTURE, SlotAddress};

/// What first made a definition live.
#[derive(Clone, Copy)]
pub enum Reason {
    Root,
    Reference(Node),
    Slot { table: Node, owner: Id, method: Id },
}

#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub table: Node,
    pub owner: Id,
    pub method: Id,
    pub entries: &'a [SlotAddress],
    pub need: Need,
}

/// What is known of a name, as a type and as a method.
#[derive(Clone, Default)]
pub struct State {
    /// The definition that puts the type in an interface, or the descriptor from which reflection reaches it.
    pub converted_by: Option<Node>,
    /// The need for the method on every type in an interface, and the definition that causes it.
    pub need: Need,
    pub needed_by: Option<Node>,
    /// A method of the type may be found by name. That is a binary search, so its other exported methods need theirs.
    is_searched: bool,
    /// The live slots of the type or the method.
    pub slots: Vec<usize>,
    /// The live copies of the descriptor.
    descriptors: Vec<Node>,
}

enum Work {
    Visit(Node),
    Convert(Id, Node),
    Update(usize),
}

pub struct Reach<'a> {
    pub graph: Graph<'a>,
    /// By node.
    pub reasons: Vec<Option<Reason>>,
    /// By node: a mergeable definition that is used from outside its package.
    pub lent: Vec<bool>,
    /// By id.
    pub states: Vec<State>,
    pub slots: Vec<Slot<'a>>,
    /// What makes reflection able to find every exported method.
    pub reflected_by: Option<Node>,
    /// The entries of init tasks whose variables are dead, as `(task, variable, offset, function)`.
    pub initializers: Vec<(Node, Name, u32, Name)>,
    /// Of every slot.
    least: Need,
    by_index: [Option<Id>; 2],
    by_name: [Option<Id>; 2],
    type_lists: [Option<Id>; 2],
    /// What reads those from outside package reflect.
    lister: Option<Node>,
    work: VecDeque<Work>,
    undefined: Map<Id, Node>,
}

impl<'a> Reach<'a> {
    pub fn from_roots(graph: Graph<'a>, roots: &[Symbol], least: Need) -> Result<Reach<'a>, Error> {
        let mut reach = Reach {
            reasons: vec![None; graph.nodes.len()],
            lent: vec![false; graph.nodes.len()],
            states: vec![State::default(); graph.texts.len()],
            slots: Vec::new(),
            reflected_by: None,
            initializers: Vec::new(),
            least,
            by_index: METHOD_BY_INDEX.map(|name| graph.find(name)),
            by_name: METHOD_BY_NAME.map(|name| graph.find(name)),
            type_lists: TYPE_LISTS.map(|name| graph.find(name)),
            lister: None,
            work: VecDeque::new(),
            undefined: Map::default(),
            graph,
        };
        if let Some(structure) = reach.graph.find(STRUCTURE) {
            reach.states[structure].need = Need::Reflected;
        }
        for root in roots
            .iter()
            .map(|root| root.as_str())
            .chain([Routine::UnreachableMethod, Routine::DoNothing].map(Routine::name))
        {
            if let Some(node) = reach.graph.find(root).and_then(|id| reach.graph.chosen(id)) {
                reach.keep(node, None, Reason::Root);
            }
        }
        while !reach.work.is_empty() {
            while let Some(work) = reach.work.pop_front() {
                match work {
                    Work::Visit(node) => reach.visit(node),
                    Work::Convert(ty, by) => reach.convert(ty, by),
                    Work::Update(slot) => reach.update(slot),
                }
            }
            reach.look_up_names();
            reach.follow_initializers();
            reach.convert_linked_types();
        }
        let graph = &reach.graph;
        let mut undefined: Vec<(Symbol, Symbol)> =
            reach.undefined.iter().map(|(&id, &user)| (graph.texts[id].into(), graph.text(user).into())).collect();
        undefined.sort_unstable();
        if undefined.is_empty() { Ok(reach) } else { Err(Error::Undefined(undefined)) }
    }

    pub fn live_nodes(&self) -> impl Iterator<Item = Node> {
        (0..self.reasons.len()).filter(|&node| self.reasons[node].is_some())
    }

    fn keep(&mut self, node: Node, user: Option<Node>, reason: Reason) {
        let (package, definition) = self.graph.nodes[node];
        let is_foreign = user.is_none_or(|user| self.graph.nodes[user].0 != package);
        self.lent[node] |= is_foreign && definition.linkage == Linkage::Mergeable;
        if self.reasons[node].is_none() {
            self.reasons[node] = Some(reason);
            self.work.push_back(Work::Visit(node));
        }
    }

    fn follow(&mut self, from: Node, name: Name, reason: Reason) {
        let id = self.graph.id(from, name);
        match self.graph.resolve(from, name) {
            Some(node) => self.keep(node, Some(from), reason),
            None => drop(self.undefined.entry(id).or_insert(from)),
        }
        if self.type_lists.contains(&Some(id)) && !self.graph.text(from).starts_with("reflect.") {
            self.lister.get_or_insert(from);
        }
        if self.by_index.contains(&Some(id)) && !self.by_name.contains(&Some(self.graph.own_id(from))) {
            let caller = if let Reason::Slot { method, .. } = reason { self.states[method].needed_by } else { None };
            self.reflect_everything(caller.unwrap_or(from));
        }
    }

    fn visit(&mut self, node: Node) {
        let definition = self.graph.definition(node);
        definition.references.iter().for_each(|&name| self.follow(node, name, Reason::Reference(node)));
        if let Kind::Type { .. } = definition.kind {
            let state = &mut self.states[self.graph.own_id(node)];
            state.descriptors.push(node);
            if state.converted_by.is_some() {
                self.convert_children(node);
            }
        }
        for claim in &definition.claims {
            match *claim {
                Claim::Converts(ty) => self.work.push_back(Work::Convert(self.graph.id(node, ty), node)),
                Claim::Calls(method) => self.require(self.graph.id(node, method), Need::Called, node),
                Claim::Declares(method) => self.require(self.graph.id(node, method), Need::Described, node),
                Claim::Slot { owner, method, ref entries } => {
                    let (owner, method) = (self.graph.id(node, owner), self.graph.id(node, method));
                    [owner, method].into_iter().for_each(|id| self.states[id].slots.push(self.slots.len()));
                    self.work.push_back(Work::Update(self.slots.len()));
                    self.slots.push(Slot { table: node, owner, method, entries, need: Need::Dead });
                }
                Claim::Initializes { variable, offset, function } => {
                    self.initializers.push((node, variable, offset, function))
                }
                Claim::Passes { .. } | Claim::Dispatches { .. } | Claim::IsShort => {}
            }
        }
    }

    fn convert(&mut self, ty: Id, by: Node) {
        let state = &mut self.states[ty];
        if state.converted_by.is_none() {
            state.converted_by = Some(by);
            self.work.extend(state.slots.iter().map(|&slot| Work::Update(slot)));
            state.descriptors.clone().into_iter().for_each(|descriptor| self.convert_children(descriptor));
        }
    }

    /// Reflection can make a value of any type that it can reach, and put that in an interface.
    fn convert_children(&mut self, descriptor: Node) {
        let children = self.graph.definition(descriptor).references.iter();
        self.work.extend(children.map(|&child| Work::Convert(self.graph.id(descriptor, child), descriptor)));
    }

    fn require(&mut self, method: Id, need: Need, by: Node) {
        let state = &mut self.states[method];
        if need > state.need {
            (state.need, state.needed_by) = (need, Some(by));
            self.work.extend(state.slots.iter().map(|&slot| Work::Update(slot)));
        }
    }

    fn reflect_everything(&mut self, by: Node) {
        if self.reflected_by.is_none() {
            self.reflected_by = Some(by);
            self.work.extend((0..self.slots.len()).map(Work::Update));
        }
    }

    pub fn is_reflected_blindly(&self, method: Id) -> bool {
        self.reflected_by.is_some() && exported_name(self.graph.texts[method]).is_some()
    }

    fn update(&mut self, index: usize) {
        let Slot { table, owner, method, entries, need: before } = self.slots[index];
        let need = match self.states[owner].converted_by {
            None => Need::Dead,
            Some(_) if self.is_reflected_blindly(method) => Need::Reflected,
            Some(_) if self.states[owner].is_searched && exported_name(self.graph.texts[method]).is_some() => {
                self.states[method].need.max(Need::Described)
            }
            Some(_) => self.states[method].need,
        }
        .max(self.least);
        if need == before {
            return;
        }
        self.slots[index].need = need;
        for entry in entries.iter().filter(|entry| need.includes(entry.role)) {
            self.follow(table, entry.target, Reason::Slot { table, owner, method });
            if need == Need::Reflected {
                self.work.push_back(Work::Convert(self.graph.id(table, entry.target), table));
            }
        }
    }

    fn follow_initializers(&mut self) {
        for entry @ (task, variable, _, function) in std::mem::take(&mut self.initializers) {
            match self.graph.resolve(task, variable).filter(|&node| self.reasons[node].is_some()) {
                Some(variable) => self.follow(task, function, Reason::Reference(variable)),
                None if self.least == Need::Reflected => self.follow(task, function, Reason::Reference(task)),
                None => self.initializers.push(entry),
            }
        }
    }

    fn convert_linked_types(&mut self) {
        let makers =
            TYPE_MAKERS.map(|(maker, start)| (self.graph.find(maker).and_then(|id| self.graph.chosen(id)), start));
        for (maker, start) in makers.into_iter().chain([(self.lister, "")]) {
            let Some(maker) = maker.filter(|&node| self.reasons[node].is_some()) else { continue };
            let is_candidate = |&node: &Node| match self.graph.definition(node).kind {
                Kind::Type { link: Some(link) } => self.graph.texts[self.graph.id(node, link)].starts_with(start),
                _ => false,
            };
            let types = self.live_nodes().filter(is_candidate).map(|node| self.graph.own_id(node));
            let new: Vec<Id> = types.filter(|&ty| self.states[ty].converted_by.is_none()).collect();
            self.work.extend(new.into_iter().map(|ty| Work::Convert(ty, maker)));
        }
    }

    /// Adds the methods that `MethodByName` can find, as far as what is live so far shows.
    fn look_up_names(&mut self) {
        let Some(lookup) = self.by_name[0].and_then(|id| self.graph.chosen(id)) else { return };
        if self.reasons[lookup].is_none() || self.reflected_by.is_some() {
            return;
        }
        let names = match method_names(self, self.graph.own_id(lookup)) {
            Ok(names) => names,
            Err(source) => return self.reflect_everything(source),
        };
        for index in 0..self.slots.len() {
            let Slot { owner, method, .. } = self.slots[index];
            match exported_name(self.graph.texts[method]) {
                Some(name) if names.contains(name) => {
                    self.require(method, Need::Reflected, lookup);
                    let state = &mut self.states[owner];
                    if !std::mem::replace(&mut state.is_searched, true) {
                        self.work.extend(state.slots.iter().map(|&slot| Work::Update(slot)));
                    }
                }
                // A slot that has lost its name would match the empty one.
                Some(_) if names.contains("") => self.require(method, Need::Described, lookup),
                _ => {}
            }
        }
    }
}
