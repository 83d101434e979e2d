//! The paths on which a function deals with an error. LLVM keeps them out of line, and inlines little into them.

use cranelift_entity::EntitySet;
use gantry_base::sym;
use gantry_ssa::{Block, Compare, Exit, Function, Op};
use gantry_types::Type;

use super::flow::Flow;

/// The blocks from which every path makes an error, follows a test that found one, or panics. No loop comes first.
pub fn failing_blocks(function: &Function, flow: &Flow) -> EntitySet<Block> {
    let mut failing = EntitySet::with_capacity(function.blocks.len());
    for &block in flow.order.iter().rev() {
        let data = &function.blocks[block];
        let fails_next = |next| !flow.is_back_edge(block, next) && failing.contains(next);
        if data.insts.iter().any(|&value| makes_error(&function.values[value]))
            || flow.only_predecessor(block).is_some_and(|test| edge_with_error(function, test) == Some(block))
            || !matches!(data.exit, Exit::Return(_)) && data.exit.successors().into_iter().all(fails_next)
        {
            failing.insert(block);
        }
    }
    failing
}

fn makes_error(inst: &gantry_ssa::Inst) -> bool {
    match inst.op {
        Op::MakeInterface(_) => inst.ty == Type::error(),
        Op::Call(callee) => callee.symbol() == sym!("fmt.Errorf"),
        _ => false,
    }
}

/// Where a block that compares an error with nil goes if there is one.
fn edge_with_error(function: &Function, block: Block) -> Option<Block> {
    let Exit::Branch(condition, yes, no) = &function.blocks[block].exit else { return None };
    let test = &function.values[*condition];
    let target = match test.op {
        Op::Compare(Compare::Ne) => yes.to,
        Op::Compare(Compare::Eq) => no.to,
        _ => return None,
    };
    let other = &function.values[test.args[1]];
    (other.op == Op::Zero && other.ty == Type::error()).then_some(target)
}
