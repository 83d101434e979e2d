//! Long copies of pointers, which stay calls until the level is known.
//!
//! The collector may read a word while it is copied. In a function that it makes as small as possible, or for a processor
//! with ERMS, LLVM copies with `rep movsb`, which may tear the word. Elsewhere its own copy is better than a call: it
//! can be expanded in line, or narrowed to the fields that are read.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{AnyValueEnum, BasicValue, CallSiteValue, FunctionValue, InstructionValue};

use crate::translate::Built;
use crate::unit::flag;

/// LLVM never makes a shorter copy with `rep movsb`.
pub const LONGEST_PLAIN_COPY: u64 = 64;
/// The attribute of a call of `memmove` that copies more.
pub const LONG_COPY: &str = "go-long-copy";
/// When LLVM drops the start of a copy that is overwritten, it keeps this alignment, and so whole pointers.
pub const POINTER_ALIGNMENT: u32 = 8;

fn is_smallest(function: FunctionValue) -> bool {
    function.get_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id("minsize")).is_some()
}

fn long_copy(user: AnyValueEnum) -> Option<InstructionValue> {
    let AnyValueEnum::InstructionValue(inst) = user else { return None };
    CallSiteValue::try_from(inst).ok()?.get_string_attribute(AttributeLoc::Function, LONG_COPY)?;
    (!is_smallest(inst.get_parent()?.get_parent()?)).then_some(inst)
}

/// Such a function would otherwise take in the long copies of its callees.
fn stop_inlining_into_smallest(context: &Context, module: &Module) {
    let no_inline = flag(context, "noinline");
    let smallest = module.get_functions().filter(|&function| is_smallest(function));
    for block in smallest.flat_map(|function| function.get_basic_blocks()) {
        let calls = block.get_instructions().filter_map(|inst| CallSiteValue::try_from(inst).ok());
        calls.for_each(|call| call.add_attribute(AttributeLoc::Function, no_inline));
    }
}

/// Only for the levels that favour speed.
pub fn expose<'c>(context: &'c Context, module: &Module<'c>) -> Built {
    stop_inlining_into_smallest(context, module);
    let routine = module.get_function("memmove").map(FunctionValue::as_global_value).or(module.get_global("memmove"));
    let first_use = routine.and_then(|routine| routine.as_pointer_value().get_first_use());
    let uses = std::iter::successors(first_use, |each| each.get_next_use());
    let builder = context.create_builder();
    for call in uses.filter_map(|each| long_copy(each.get_user())).collect::<Vec<_>>() {
        let operand = |index| call.get_operand(index).and_then(|it| it.value()).ok_or(BuilderError::UnsetPosition);
        let (to, from) = (operand(0)?.into_pointer_value(), operand(1)?.into_pointer_value());
        // The new call takes the old one's line.
        builder.position_before(&call);
        builder.build_memmove(to, POINTER_ALIGNMENT, from, POINTER_ALIGNMENT, operand(2)?.into_int_value())?;
        call.erase_from_basic_block();
    }
    Ok(())
}
