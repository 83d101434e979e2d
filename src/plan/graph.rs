//! Every package's Meta under one numbering, and the definition that each name stands for.

use gantry_base::Map;
use gantry_object::Linkage;

use crate::{Definition, Error, Kind, Meta, Name};

/// A name, numbered across the program.
pub type Id = usize;
/// A definition, numbered across the program.
pub type Node = usize;

pub struct Graph<'a> {
    pub texts: Vec<&'a str>,
    pub nodes: Vec<(usize, &'a Definition)>,
    pub packages: usize,
    ids: Map<&'a str, Id>,
    /// For each package and each of its names, the name's id and the package's own definition of it.
    locals: Vec<Vec<(Id, Option<Node>)>>,
    /// By id.
    chosen: Vec<Option<Node>>,
}

fn size(definition: &Definition) -> u64 {
    if let Kind::Variable { size, .. } = definition.kind { size } else { 0 }
}

impl<'a> Graph<'a> {
    pub fn new(packages: &'a [Meta<'a>], provided: &'a Meta<'a>) -> Result<Graph<'a>, Error> {
        let (texts, nodes, ids, locals, chosen) = Default::default();
        let mut graph = Graph { texts, nodes, packages: packages.len() + 1, ids, locals, chosen };
        graph.ids.reserve(packages.iter().map(|meta| meta.definitions.len()).sum());
        packages.iter().try_for_each(|meta| graph.add(meta, false))?;
        graph.add(provided, true)?;
        Ok(graph)
    }

    fn add(&mut self, meta: &'a Meta<'a>, overrides: bool) -> Result<(), Error> {
        let number = |&text: &&'a str| {
            let id = *self.ids.entry(text).or_insert_with(|| {
                self.texts.push(text);
                self.texts.len() - 1
            });
            (id, None)
        };
        let mut locals: Vec<(Id, Option<Node>)> = meta.names.iter().map(number).collect();
        self.chosen.resize(self.texts.len(), None);
        for definition in &meta.definitions {
            let (node, (id, own)) = (self.nodes.len(), &mut locals[definition.name as usize]);
            self.nodes.push((self.locals.len(), definition));
            *own = Some(node);
            let replaces = match self.chosen[*id].filter(|_| !overrides).map(|earlier| self.nodes[earlier].1) {
                None => true,
                Some(earlier) => match (earlier.linkage, definition.linkage) {
                    (Linkage::Unique, Linkage::Unique) => return Err(Error::Duplicate(self.texts[*id].into())),
                    (Linkage::Tentative, Linkage::Tentative) => size(definition) > size(earlier),
                    (_, linkage) => linkage == Linkage::Unique,
                },
            };
            if replaces {
                self.chosen[*id] = Some(node);
            }
        }
        self.locals.push(locals);
        Ok(())
    }

    pub fn definition(&self, node: Node) -> &'a Definition {
        self.nodes[node].1
    }

    /// The id of a name that the node uses.
    pub fn id(&self, node: Node, name: Name) -> Id {
        self.locals[self.nodes[node].0][name as usize].0
    }

    pub fn own_id(&self, node: Node) -> Id {
        self.id(node, self.definition(node).name)
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.texts[self.own_id(node)]
    }

    pub fn find(&self, text: &str) -> Option<Id> {
        self.ids.get(text).copied()
    }

    pub fn chosen(&self, id: Id) -> Option<Node> {
        self.chosen[id]
    }

    /// A package uses its own copy of what is mergeable.
    pub fn resolve(&self, from: Node, name: Name) -> Option<Node> {
        let (id, own) = self.locals[self.nodes[from].0][name as usize];
        let chosen = self.chosen[id]?;
        let is_mergeable = |node: &Node| self.definition(*node).linkage == Linkage::Mergeable;
        Some(own.filter(|own| is_mergeable(own) && is_mergeable(&chosen)).unwrap_or(chosen))
    }
}
