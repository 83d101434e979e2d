//! Makes deferred calls directly, at each return where it is certain which are pending. They can then be inlined.

use cranelift_entity::SecondaryMap;
use gantry_contract::Routine;
use gantry_ssa::{Block, Function, Inst, Op, Placement, Value, Values};
use gantry_types::Type;
use smallvec::smallvec;

/// More calls than this, over all returns, would cost more code than they save time.
const MAX_CALLS: usize = 15;

/// The functions that are deferred so far, oldest first, unless that depends on the path.
type Pending = Option<Values>;

pub fn expand(function: &mut Function) {
    let entry = &function.blocks[Block::entry()].insts;
    if !entry.iter().any(|&value| matches!(function.values[value].op, Op::DeferFrame { .. })) {
        return;
    }
    let returns = pending_at_returns(function);
    if returns.iter().map(|(_, _, pending)| pending.len()).sum::<usize>() > MAX_CALLS {
        return;
    }
    for (block, run, pending) in returns {
        let site = function.values[run].site;
        let calls = pending
            .iter()
            .rev()
            .flat_map(|&func| [(Op::CallRuntime(Routine::DeferPop), smallvec![]), (Op::CallValue, smallvec![func])]);
        let calls: Vec<_> =
            calls.map(|(op, args)| function.values.push(Inst { op, args, ty: Type::void(), site })).collect();
        let insts = &mut function.blocks[block].insts;
        let at = insts.iter().position(|&value| value == run).expect("it was found in this block");
        insts.splice(at..=at, calls);
    }
}

fn pending_at_returns(function: &Function) -> Vec<(Block, Value, Values)> {
    let mut at_start = SecondaryMap::<Block, Option<Pending>>::new();
    at_start[Block::entry()] = Some(Some(Values::new()));
    let mut returns = Vec::new();
    let mut is_decided = SecondaryMap::<Block, bool>::new();
    for block in function.reverse_postorder() {
        is_decided[block] = true;
        let mut pending = at_start[block].clone().flatten();
        for &value in &function.blocks[block].insts {
            let inst = &function.values[value];
            match (&inst.op, &mut pending) {
                (Op::Defer(Placement::Open | Placement::Heap) | Op::DeferToken, _) => return Vec::new(),
                (Op::Defer(_), Some(known)) if known.len() <= MAX_CALLS => known.push(inst.args[0]),
                (Op::Defer(_), _) => pending = None,
                (Op::RunDefers, Some(known)) => returns.push((block, value, std::mem::take(known))),
                _ => {}
            }
        }
        for next in function.blocks[block].exit.successors() {
            let agrees = at_start[next].as_ref().is_none_or(|earlier| *earlier == pending);
            // A defer in a loop has its record on the heap, but a `goto` into a loop can bring other calls along.
            if is_decided[next] && !agrees && at_start[next] != Some(None) {
                return Vec::new();
            }
            at_start[next] = Some(pending.clone().filter(|_| agrees));
        }
    }
    returns
}
