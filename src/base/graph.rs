//! Searches in graphs whose nodes are numbered from 0.

use std::collections::VecDeque;

/// Labels each node with a member of its strongly connected component.
pub fn components(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut labels = vec![0; successors.len()];
    for members in component_members(successors) {
        members.iter().for_each(|&member| labels[member] = members[0]);
    }
    labels
}

/// The strongly connected components. No edge leads to an earlier one.
pub fn component_members(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(node));
    }
    let (mut components, mut seen, mut pending) = (Vec::new(), vec![false; successors.len()], Vec::new());
    for leader in postorder(successors).into_iter().rev() {
        let mut members = Vec::new();
        pending.push(leader);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                members.push(node);
                pending.extend(&predecessors[node]);
            }
        }
        components.extend((!members.is_empty()).then_some(members));
    }
    components
}

fn postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(successors.len());
    let mut seen = vec![false; successors.len()];
    let mut stack = Vec::new();
    for root in 0..successors.len() {
        if !std::mem::replace(&mut seen[root], true) {
            stack.push((root, successors[root].iter()));
        }
        while let Some((node, remaining)) = stack.last_mut() {
            match remaining.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
                Some(&next) => stack.push((next, successors[next].iter())),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// The nodes of a shortest way from `start` back to itself, beginning with `start`.
pub fn shortest_cycle(successors: &[Vec<usize>], start: usize) -> Option<Vec<usize>> {
    let mut came_from = vec![None; successors.len()];
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for &next in &successors[node] {
            if next == start {
                let mut cycle: Vec<_> = std::iter::successors(Some(node), |&node| came_from[node]).collect();
                cycle.reverse();
                return Some(cycle);
            }
            if came_from[next].is_none() {
                came_from[next] = Some(node);
                queue.push_back(next);
            }
        }
    }
    None
}

/// The immediate dominator of each node. Node 0 is the entry and its own, and every other node has an earlier
/// predecessor.
pub fn dominators<Sources: Iterator<Item = u32>>(count: usize, predecessors: impl Fn(usize) -> Sources) -> Vec<u32> {
    const UNKNOWN: u32 = u32::MAX;
    let mut parents = vec![UNKNOWN; count];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for node in 1..count {
            let known = predecessors(node).filter(|&from| parents[from as usize] != UNKNOWN);
            let common = known.reduce(|a, b| common_ancestor(&parents, a, b)).expect("an earlier node leads here");
            changed |= std::mem::replace(&mut parents[node], common) != common;
        }
    }
    parents
}

fn common_ancestor(parents: &[u32], mut a: u32, mut b: u32) -> u32 {
    while a != b {
        let later = if a > b { &mut a } else { &mut b };
        *later = parents[*later as usize];
    }
    a
}
