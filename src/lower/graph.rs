//! The order in which to visit a control-flow graph.

use cranelift_entity::EntityRef;

/// The blocks that block 0 reaches, each after its dominators. A block's first successor follows it where it can.
pub fn reverse_postorder<B: EntityRef>(count: usize, mut successors: impl FnMut(B, &mut Vec<B>)) -> Vec<B> {
    let mut visited = vec![false; count];
    let mut order = Vec::with_capacity(count);
    let mut found = Vec::new();
    let mut stack = vec![(B::new(0), false)];
    while let Some((block, finished)) = stack.pop() {
        if finished {
            order.push(block);
        } else if !std::mem::replace(&mut visited[block.index()], true) {
            stack.push((block, true));
            successors(block, &mut found);
            stack.extend(found.drain(..).filter(|next| !visited[next.index()]).map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}
