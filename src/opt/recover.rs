//! Which deferred calls can recover. A function that defers none of them needs no point to resume at.

use gantry_ssa::{Block, FuncRef, Function, Op, Value};

use crate::Summary;
use crate::simplify::origin;

type Summaries<'a> = dyn Fn(FuncRef) -> Option<&'static Summary> + 'a;

/// Clears the function's own mark where it can, and returns whether deferring the function can end a panic.
pub fn refine(function: &mut Function, summaries: &Summaries<'_>) -> bool {
    let summary_of = |func: Value| match function.values[origin(function, func)].op {
        Op::Closure(callee, _) => summaries(callee),
        _ => None,
    };
    let (mut recovers, mut is_recovered) = (false, false);
    for inst in function.blocks.values().flat_map(|block| &block.insts).map(|&value| &function.values[value]) {
        // `recover` works through any number of wrappers, but no other function.
        let only_wrappers = || {
            std::iter::successors(Some(inst.site), |site| function.frames[site.frame as usize].caller)
                .all(|site| function.frames[site.frame as usize].wrapper)
        };
        match inst.op {
            Op::Recover => recovers = true,
            Op::Call(callee) => recovers |= only_wrappers() && summaries(callee).is_none_or(|known| known.may_recover),
            Op::CallValue | Op::CallMethod(_) => recovers |= only_wrappers(),
            // The body of the loop may `defer recover()`, which acts for this function.
            Op::DeferToken => (recovers, is_recovered) = (true, true),
            Op::Defer(_) => {
                let deferred = summary_of(inst.args[0]);
                is_recovered |= deferred.is_none_or(|known| known.may_recover);
                // `defer recover()` acts for the function that it is in.
                recovers |= deferred.is_some_and(|known| known.wrapper && known.may_recover);
            }
            _ => {}
        }
    }
    for &value in &function.blocks[Block::entry()].insts {
        if let Op::DeferFrame { may_recover } = &mut function.values[value].op {
            *may_recover &= is_recovered;
        }
    }
    recovers
}
