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
    /// It is a bystander's own, which the program must not reach.
    Foreign,
}

/// The owner of a mergeable atom of an object that the program lacks, and that stays in a shared base all the same.
pub const BYSTANDER: u32 = common::OWNER - 1;

pub struct Below<'a> {
    pub base: &'a Base<'a>,
    /// For each of its objects, the index in the program, unless it is replaced.
    kept: &'a [Option<u32>],
    /// By object. Empty unless the base is shared, and then what is not reached stays too.
    is_bystander: &'a [bool],
    /// By node.
    marks: Vec<Mark>,
    /// Whether the program has come to need a bystander's own atom.
    pub is_misled: bool,
}

/// A definition that is not replaced.
pub struct Found<'a> {
    pub entry: &'a BaseAtom,
    /// The index in the program, or [`common::OWNER`] or [`BYSTANDER`].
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
    pub fn new(base: &'a Base<'a>, kept: &'a [Option<u32>], is_bystander: &'a [bool], history: &History) -> Below<'a> {
        let mut marks = vec![Mark::Unreached; base.placed().len()];
        if kept.iter().zip(&history.replaced).any(|(index, &was_replaced)| index.is_none() && !was_replaced) {
            for (entry, mark) in base.placed().iter().zip(&mut marks) {
                if is_bystander.get(entry.owner as usize) == Some(&true) {
                    *mark = if entry.is_mergeable != 0 { Mark::Unreached } else { Mark::Foreign };
                } else if kept.get(entry.owner as usize) == Some(&None) {
                    *mark = Mark::Replaced;
                }
            }
        }
        for nodes in &history.erased {
            marks[nodes.start as usize..nodes.end as usize].fill(Mark::Erased);
        }
        Below { base, kept, is_bystander, marks, is_misled: false }
    }

    /// Whether no earlier link has erased it.
    pub fn holds(&self, node: Node) -> bool {
        self.marks[node as usize] != Mark::Erased
    }

    /// Lets a node stay that was to go with its owner.
    pub fn spare(&mut self, node: Node) {
        self.marks[node as usize] = Mark::Unreached;
    }

    /// Makes the symbol go from the base, if that holds it.
    pub fn replace(&mut self, key: NameKey) {
        if let Some(mark) = self.base.find(key).and_then(|index| self.marks.get_mut(index as usize)) {
            *mark = if *mark == Mark::Erased { Mark::Erased } else { Mark::Replaced };
        }
    }

    fn owner_in_program(&self, entry: &BaseAtom) -> Option<u32> {
        *self.kept.get(entry.owner as usize)?
    }

    pub fn find(&self, key: NameKey) -> Option<Found<'a>> {
        let index = self.base.find(key)?;
        let entry = &self.base.entries[index as usize];
        let node = matches!(self.marks.get(index as usize), Some(Mark::Unreached | Mark::Reached)).then_some(index);
        let in_base = entry.owner;
        let owner = match in_base {
            common::OWNER => node.map(|_| common::OWNER),
            owner if self.is_bystander.get(owner as usize) == Some(&true) => node.map(|_| BYSTANDER),
            _ => self.owner_in_program(entry),
        };
        Some(Found { entry, owner: owner?, node })
    }

    pub fn is_reached(&self, node: Node) -> bool {
        self.marks.get(node as usize) == Some(&Mark::Reached)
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
                    Mark::Foreign => self.is_misled = true,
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
        let goes = |mark| mark == Mark::Replaced || mark == Mark::Unreached && self.is_bystander.is_empty();
        let nodes = self.runs(goes).into_iter().flatten();
        let entries = nodes.map(|node| self.base.entries[node as usize]).filter(|entry| entry.size != 0);
        Erased(entries.map(|entry| entry.address.into()..u64::from(entry.address + entry.size)).collect())
    }
}
