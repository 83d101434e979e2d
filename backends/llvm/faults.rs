//! Keeps stores in their places among the loads, for a program that can recover from a fault in any of them.

use inkwell::AtomicOrdering;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{CallSiteValue, InstructionOpcode, InstructionValue};

use crate::translate::Built;

fn is_store(inst: InstructionValue) -> bool {
    let callee = || CallSiteValue::try_from(inst).ok()?.get_called_fn_value();
    inst.get_opcode() == InstructionOpcode::Store
        || callee().is_some_and(|callee| callee.get_name().to_bytes().starts_with(b"llvm.mem"))
}

/// A fence for one thread emits no code, and no access moves across it.
pub fn order_stores<'c>(context: &'c Context, module: &Module<'c>) -> Built {
    let builder = context.create_builder();
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let insts = blocks.flat_map(|block| block.get_instructions());
    for store in insts.filter(|&inst| is_store(inst)).collect::<Vec<_>>() {
        for next in [store].into_iter().chain(store.get_next_instruction()) {
            builder.position_before(&next);
            let single_thread = true;
            builder.build_fence(AtomicOrdering::SequentiallyConsistent, single_thread, "")?;
        }
    }
    Ok(())
}
