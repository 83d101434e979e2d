//! The functions on which LLVM's time grows faster than their size.

use gantry_lir::{Function, Op};

/// About twice the main loop of SQLite's virtual machine, the largest function among the pinned modules.
const MOST_IN_FUNCTION: usize = 40_000;
/// The field arithmetic of P-521 has fewer than 2,500.
const MOST_IN_BLOCK: usize = 4_000;
/// A block costs as much as this many instructions.
const BLOCK_COST: usize = 2;

pub fn is_giant(function: &Function) -> bool {
    let is_work = |op| !matches!(op, Op::Const(_) | Op::Address(_) | Op::SlotAddress(_) | Op::Note(_));
    let mut total = 0;
    function.order.iter().any(|&block| {
        let size = function.blocks[block].insts.iter().filter(|inst| is_work(inst.op)).count();
        total += size + BLOCK_COST;
        size > MOST_IN_BLOCK || total > MOST_IN_FUNCTION
    })
}
