//! Binary searches whose comparison follows pointers.
//!
//! LLVM chooses the next half without a branch, which is best while the keys are in the cache. Behind pointers they
//! often are not, and a branch lets the processor start on the next key meanwhile.

use cranelift_entity::SecondaryMap;
use gantry_lir::{Binary, Block, Exit, Function, Op, Value};

/// A comparison with this many loads in a row, or with a call, follows pointers.
const FAR: u8 = 2;

/// One target of each such branch.
pub fn guessed_blocks(function: &Function) -> Vec<Block> {
    let mut definitions = SecondaryMap::<Value, Option<(Op, &[Value])>>::new();
    // For what follows from a midpoint: how many loads lie in between.
    let mut loads = SecondaryMap::<Value, Option<u8>>::new();
    let mut guessed = Vec::new();
    for data in function.order.iter().map(|&block| &function.blocks[block]) {
        for inst in &data.insts {
            let is_of_bounds = |sum: Value| match definitions[sum] {
                Some((Op::Binary(Binary::Add), bounds)) => bounds.iter().all(|&bound| definitions[bound].is_none()),
                _ => false,
            };
            let before = inst.args.iter().filter_map(|&arg| loads[arg]).max();
            let after = match inst.op {
                Op::Binary(Binary::UnsignedShiftRight | Binary::SignedShiftRight)
                    if is_of_bounds(inst.args[0]) && matches!(definitions[inst.args[1]], Some((Op::Const(1), _))) =>
                {
                    Some(0)
                }
                Op::Load { .. } => before.map(|count| FAR.min(count + 1)),
                Op::Call(..) | Op::CallIndirect(_) => before.map(|_| FAR),
                _ => before,
            };
            for &result in &inst.results {
                (definitions[result], loads[result]) = (Some((inst.op, &inst.args[..])), after);
            }
        }
        if let Exit::Branch(condition, yes, no) = &data.exit
            && loads[*condition] == Some(FAR)
            && [yes, no].iter().all(|edge| !function.blocks[edge.to].cold)
        {
            guessed.push(yes.to);
        }
    }
    guessed
}
