//! Inlines a small function into itself, once. Half the calls of a walk over a tree only find that they are at its end,
//! and those are then a test in the caller.

use gantry_ssa::{Function, Inst, Op, Placement, Values, Watch};

use crate::expand::{Target, expand_chosen};
use crate::{compact, cost, promote};

/// In values. The function grows by this much for each call of itself.
const LARGEST: usize = 64;
const MOST_CALLS: usize = 3;

/// Takes a function whose allocations are placed.
pub fn unroll_recursion(function: &mut Function) {
    let (own, attributes) = (Op::Call(function.id), function.attributes);
    let insts = || function.blocks.values().flat_map(|block| &block.insts).map(|&value| &function.values[value]);
    // Each copy would have its own variables in the frame, at every depth.
    let takes_room = |op: &Op| op.placement() == Some(Placement::Stack);
    let pays = insts().count() <= LARGEST
        && (1..=MOST_CALLS).contains(&insts().filter(|inst| inst.op == own).count())
        && !attributes.no_polls
        && attributes.watch == Watch::Off
        && !cost::keeps_own_frame(function)
        && !insts().any(|inst| takes_room(&inst.op))
        && function.id.signature().results.iter().all(|&ty| promote::is_flat(ty));
    if pays {
        let body = &compact::copy(function);
        expand_chosen(function, |function, call| {
            let Inst { op, args, .. } = &function.values[call];
            (*op == own).then(|| Target { body, args: args.clone(), free_vars: Values::new() })
        });
    }
}
