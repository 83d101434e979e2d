//! The base as an overlay sees it: which of its atoms stay, and which of those the program still reaches.

use std::ops::Range;

use gantry_object::NameKey;

use crate::base::{Base, BaseAtom, Node};
use crate::common;
use crate::state::History;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unreached,
    Reached,
    /// It goes with its owner, in this link.
    Replaced,
    /// An earlier link has removed it from the file.
    Erased,
}

pub struct Below<'a> {
    pub base: &'a Base<'a>,
    /// For each of its objects, the index in the program, unless it is replaced.
    kept: &'a [Option<u32>],
    /// By node.
    marks: Vec<Mark>,
}

/// A definition that is not replaced.
pub struct Found<'a> {
    pub entry: &'a BaseAtom,
    /// The index in the program, or [`common::OWNER`].
    pub owner: u32,
    /// If the file holds it.
    pub node: Option<Node>,
}

/// What a reached atom refers to, and the file will not hold where it did.
pub struct Wanted {
    /// The program's object that wants it.
    pub user: Option<u32>,
    pub key: NameKey,
}

/// The addresses of the atoms that a link removes from the base.
#[derive(Default)]
pub struct Erased(Vec<Range<u64>>);

impl Erased {
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    pub fn contains(&self, address: u64) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= address)).is_some_and(|range| range.contains(&address))
    }
}

impl<'a> Below<'a> {
    pub fn new(base: &'a Base<'a>, kept: &'a [Option<u32>], history: &History) -> Below<'a> {
        let mut marks = vec![Mark::Unreached; base.placed().len()];
        if kept.iter().zip(&history.replaced).any(|(index, &was_replaced)| index.is_none() && !was_replaced) {
            for (entry, mark) in base.placed().iter().zip(&mut marks) {
                if kept.get(entry.owner as usize) == Some(&None) {
                    *mark = Mark::Replaced;
                }
            }
        }
        for nodes in &history.erased {
            marks[nodes.start as usize..nodes.end as usize].fill(Mark::Erased);
        }
        Below { base, kept, marks }
    }

    fn owner_in_program(&self, entry: &BaseAtom) -> Option<u32> {
        *self.kept.get(entry.owner as usize)?
    }

    pub fn find(&self, key: NameKey) -> Option<Found<'a>> {
        let index = self.base.find(key)?;
        let entry = &self.base.entries[index as usize];
        let node = matches!(self.marks.get(index as usize), Some(Mark::Unreached | Mark::Reached)).then_some(index);
        let owner =
            if entry.owner == common::OWNER { node.map(|_| common::OWNER) } else { self.owner_in_program(entry) };
        Some(Found { entry, owner: owner?, node })
    }

    pub fn is_reached(&self, node: Node) -> bool {
        self.marks[node as usize] == Mark::Reached
    }

    /// Marks all that the atom leads to within the base.
    pub fn reach(&mut self, node: Node) -> Vec<Wanted> {
        let mut wanted = Vec::new();
        if std::mem::replace(&mut self.marks[node as usize], Mark::Reached) == Mark::Reached {
            return wanted;
        }
        let mut pending = vec![node];
        while let Some(user) = pending.pop() {
            for target in self.base.references(user) {
                match self.marks[target as usize] {
                    Mark::Reached => {}
                    Mark::Unreached => {
                        self.marks[target as usize] = Mark::Reached;
                        pending.push(target);
                    }
                    Mark::Replaced | Mark::Erased => wanted.push(Wanted {
                        user: self.owner_in_program(&self.base.entries[user as usize]),
                        key: self.base.entries[target as usize].key,
                    }),
                }
            }
        }
        wanted
    }

    /// The runs of nodes whose marks pass a test.
    fn runs(&self, holds: impl Fn(Mark) -> bool) -> Vec<Range<Node>> {
        let mut runs: Vec<Range<Node>> = Vec::new();
        for (node, _) in (0..).zip(&self.marks).filter(|&(_, &mark)| holds(mark)) {
            match runs.last_mut() {
                Some(run) if run.end == node => run.end += 1,
                _ => runs.push(node..node + 1),
            }
        }
        runs
    }

    /// Once the program is marked: all that this link and earlier ones remove.
    pub fn all_erased(&self) -> Vec<Range<Node>> {
        self.runs(|mark| mark != Mark::Reached)
    }

    /// Once the program is marked: what this link removes.
    pub fn newly_erased(&self) -> Erased {
        let nodes = self.runs(|mark| matches!(mark, Mark::Unreached | Mark::Replaced)).into_iter().flatten();
        let entries = nodes.map(|node| self.base.entries[node as usize]).filter(|entry| entry.size != 0);
        Erased(entries.map(|entry| entry.address.into()..u64::from(entry.address + entry.size)).collect())
    }
}
