//! Orders a finished function's blocks, and drops the blocks, values and slots that nothing needs.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use gantry_lir::{Access, Block, BlockData, Edge, Exit, Function, Op, Slot, Value};
use gantry_object::variables::{Base, Place};
use smallvec::SmallVec;

pub fn prune(function: &mut Function) {
    function.order = reverse_postorder(function);
    let live = live_values(function);
    sweep(function, &live);
    drop_unused_slots(function);
}

/// The reachable blocks, each after its dominators. A block's first successor follows it where it can.
fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut visited = EntitySet::with_capacity(function.blocks.len());
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut stack = vec![(Block::new(0), false)];
    while let Some((block, finished)) = stack.pop() {
        if finished {
            order.push(block);
        } else if visited.insert(block) {
            stack.push((block, true));
            stack.extend(function.blocks[block].exit.successors().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}

fn has_effect(op: Op) -> bool {
    match op {
        Op::Load { access, .. } => access == Access::Volatile,
        Op::Store { .. } | Op::Copy { .. } | Op::Clear { .. } | Op::Atomic(_) => true,
        Op::Note(_) | Op::StoreFence | Op::Call(..) | Op::CallIndirect(_) | Op::KeepAlive | Op::Prefetch => true,
        _ => false,
    }
}

/// What a value needs, if it is needed.
#[derive(Clone, Copy, Default)]
enum Source<'a> {
    #[default]
    Nothing,
    Args(&'a [Value]),
    Param(Block, usize),
}

fn live_values(function: &Function) -> EntitySet<Value> {
    let mut sources = vec![Source::Nothing; function.values.len()];
    let mut incoming = SecondaryMap::<Block, SmallVec<[&Edge; 2]>>::new();
    let mut pending = function.params().to_vec();
    for &block in &function.order {
        let data = &function.blocks[block];
        for (index, param) in data.params.iter().enumerate() {
            sources[param.index()] = Source::Param(block, index);
        }
        for inst in &data.insts {
            match has_effect(inst.op) {
                true => pending.extend_from_slice(&inst.args),
                false => inst.results.iter().for_each(|result| sources[result.index()] = Source::Args(&inst.args)),
            }
        }
        match &data.exit {
            Exit::Branch(value, ..) | Exit::Switch { value, .. } => pending.push(*value),
            Exit::Return(results) => pending.extend_from_slice(results),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
        data.exit.edges().filter(|edge| !edge.args.is_empty()).for_each(|edge| incoming[edge.to].push(edge));
    }
    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            match sources[value.index()] {
                Source::Nothing => {}
                Source::Args(args) => pending.extend_from_slice(args),
                Source::Param(block, index) => pending.extend(incoming[block].iter().map(|edge| edge.args[index])),
            }
        }
    }
    live
}

fn sweep(function: &mut Function, live: &EntitySet<Value>) {
    let mut reachable = EntitySet::with_capacity(function.blocks.len());
    for &block in &function.order {
        reachable.insert(block);
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        let trim = |edge: &mut Edge| {
            let mut params = function.blocks[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
        };
        match &mut exit {
            Exit::Jump(edge) => trim(edge),
            Exit::Branch(_, yes, no) => [yes, no].into_iter().for_each(trim),
            _ => {}
        }
        function.blocks[block].exit = exit;
    }
    for (block, data) in function.blocks.iter_mut() {
        if !reachable.contains(block) {
            *data = BlockData::default();
        }
        data.params.retain(|param| live.contains(*param));
        data.insts.retain(|inst| has_effect(inst.op) || inst.results.iter().any(|&result| live.contains(result)));
    }
}

fn drop_unused_slots(function: &mut Function) {
    if function.slots.is_empty() {
        return;
    }
    let all = std::mem::replace(&mut function.slots, PrimaryMap::new());
    let mut renamed = SecondaryMap::<Slot, Option<Slot>>::new();
    for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let Op::SlotAddress(slot) = &mut inst.op {
            *slot = *renamed[*slot].get_or_insert_with(|| function.slots.push(all[*slot].clone()));
        }
    }
    let rename = |place: Place| match place.base {
        Base::Slot(slot) => Some(Place { base: Base::Slot(renamed[Slot::from_u32(slot)]?.as_u32()), ..place }),
        _ => Some(place),
    };
    for (_, location) in &mut function.debug.notes {
        *location = location.as_ref().and_then(|location| location.map(rename));
    }
}
