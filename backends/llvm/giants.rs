//! The functions that would take LLVM too long: its time grows faster than a function's size.

use gantry_lir::{Function, Op};

/// About twice the main loop of SQLite's virtual machine, the largest function among the pinned modules.
const MOST_IN_FUNCTION: usize = 40_000;
/// The field arithmetic of P-521 has fewer than 2,500.
const MOST_IN_BLOCK: usize = 4_000;
/// A block costs as much as this many instructions.
const BLOCK_COST: usize = 2;
/// With more in its long functions, a package leaves out all of those. Amazon's generated EC2 client has 1.3 million.
const MOST_IN_PACKAGE: usize = 2_000_000;
const LONG: usize = 500;

pub fn size(function: &Function) -> Option<usize> {
    let is_work = |op| !matches!(op, Op::Const(_) | Op::Address(_) | Op::SlotAddress(_) | Op::Note(_));
    let mut blocks =
        function.order.iter().map(|&block| function.blocks[block].insts.iter().filter(|inst| is_work(inst.op)).count());
    blocks.try_fold(0, |total, size| {
        Some(total + size + BLOCK_COST).filter(|&total| size <= MOST_IN_BLOCK && total <= MOST_IN_FUNCTION)
    })
}

/// For each function of a package.
pub fn are_giants(functions: &[Function]) -> Vec<bool> {
    let sizes = Vec::from_iter(functions.iter().map(size));
    let is_crowded = sizes.iter().flatten().filter(|&&size| size >= LONG).sum::<usize>() > MOST_IN_PACKAGE;
    sizes.into_iter().map(|size| size.is_none_or(|size| is_crowded && size >= LONG)).collect()
}
