//! Nests a function's inlined calls and scopes, and finds the code of each.

use std::ops::Range;

use gantry_object::variables::Scope;

use crate::lines::Row;

/// The nodes are the frames, followed by the scopes. A scope that is a whole frame leaves its own node unused.
#[derive(Default)]
pub struct Tree {
    frames: usize,
    parents: Vec<u32>,
    /// Where each node's latest range is in `ranges`.
    latest: Vec<u32>,
    /// With their nodes, and sorted by those once the tree is built.
    ranges: Vec<(u32, Range<u32>)>,
    /// `(parent, child)`, sorted, for the nodes that have code.
    edges: Vec<(u32, u32)>,
    /// `(frame, first line, index)` of the scopes, sorted.
    starts: Vec<(u32, u32, u32)>,
}

const NONE: u32 = u32::MAX;

/// The part of a list sorted by node that belongs to one.
pub fn of_node<T>(list: &[(u32, T)], node: u32) -> &[(u32, T)] {
    let rest = &list[list.partition_point(|item| item.0 < node)..];
    &rest[..rest.iter().take_while(|item| item.0 == node).count()]
}

impl Tree {
    /// `calls` has the site of each frame but the first.
    pub fn build(&mut self, rows: &[Row], size: u32, calls: &[Row], scopes: &[Scope]) {
        self.frames = calls.len() + 1;
        self.starts.clear();
        self.starts.extend(scopes.iter().zip(0..).map(|(scope, index)| (scope.frame, scope.first_line, index)));
        self.starts.sort_unstable();
        let mut parents = std::mem::take(&mut self.parents);
        parents.clear();
        parents.push(NONE);
        parents.extend(calls.iter().map(|call| self.node_at(call, scopes)));
        parents.extend(scopes.iter().map(|scope| self.node_of(scope.parent, scopes)));
        self.parents = parents;

        self.latest.clear();
        self.latest.resize(self.parents.len(), NONE);
        self.ranges.clear();
        self.edges.clear();
        for (index, row) in rows.iter().enumerate() {
            let code = row.offset..rows.get(index + 1).map_or(size, |next| next.offset);
            let mut node = self.node_at(row, scopes);
            while node != 0 {
                self.extend(node, code.clone());
                node = self.parents[node as usize];
            }
        }
        self.ranges.sort_unstable_by_key(|(node, code)| (*node, code.start));
        self.edges.sort_unstable();
    }

    fn extend(&mut self, node: u32, code: Range<u32>) {
        match self.ranges.get_mut(self.latest[node as usize] as usize) {
            Some((_, latest)) if latest.end == code.start => return latest.end = code.end,
            Some(_) => {}
            None => self.edges.push((self.parents[node as usize], node)),
        }
        self.latest[node as usize] = self.ranges.len() as u32;
        self.ranges.push((node, code));
    }

    pub fn node_of(&self, scope: u32, scopes: &[Scope]) -> u32 {
        match scopes.get(scope as usize) {
            None => NONE,
            Some(whole) if whole.parent == Scope::NONE => whole.frame,
            Some(_) => self.frames as u32 + scope,
        }
    }

    /// The innermost node that holds a line of a frame.
    fn node_at(&self, row: &Row, scopes: &[Scope]) -> u32 {
        let started = &self.starts[..self.starts.partition_point(|start| (start.0, start.1) <= (row.frame, row.line))];
        let Some(&(_, _, mut scope)) = started.last().filter(|start| start.0 == row.frame) else { return row.frame };
        while scopes[scope as usize].last_line < row.line {
            scope = scopes[scope as usize].parent;
        }
        self.node_of(scope, scopes)
    }

    pub fn children(&self, node: u32) -> impl Iterator<Item = u32> {
        of_node(&self.edges, node).iter().map(|edge| edge.1)
    }

    pub fn ranges(&self, node: u32) -> &[(u32, Range<u32>)] {
        of_node(&self.ranges, node)
    }
}
