//! Puts direct calls, which LLVM can inline, beside the calls through interfaces whose targets the plan guesses.

use gantry_base::{Map, Set, Symbol};
use gantry_lir::link_time::Guess;
use gantry_object::elf::link_name;
use inkwell::GlobalVisibility;
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{AnyValue, AnyValueEnum, BasicValue, CallSiteValue, GlobalValue, InstructionValue, PointerValue};
use inkwell::{IntPredicate, types::FunctionType};

use crate::bundle::Preamble;
use crate::translate::Built;
use crate::unit::flag;

/// The attribute that names what a call dispatches. Such a call is alone in its block, between two jumps.
pub const DISPATCH: &str = "go-dispatch";
/// Far enough that a copy's number is not that of another call in the function.
const COPY_DISTANCE: u16 = 4099;

/// `live` holds the module's live definitions.
pub fn apply<'c>(context: &'c Context, module: &Module<'c>, guesses: &[Guess], live: &Set<GlobalValue<'c>>) -> Built {
    if guesses.is_empty() {
        return Ok(());
    }
    let guesses: Map<&[u8], &Guess> = guesses.iter().map(|guess| (guess.dispatch.as_bytes(), guess)).collect();
    let functions = module.get_functions().filter(|function| live.contains(&function.as_global_value()));
    for block in functions.flat_map(|function| function.get_basic_blocks()).collect::<Vec<_>>() {
        let Some(inst) = block.get_first_instruction() else { continue };
        let Ok(call) = CallSiteValue::try_from(inst) else { continue };
        let Some(dispatch) = call.get_string_attribute(AttributeLoc::Function, DISPATCH) else { continue };
        let Some(guess) = guesses.get(dispatch.get_string_value().to_bytes()) else { continue };
        let ty = crate::raw::called_type(call);
        let targets: Vec<_> = guess.targets.iter().map(|&target| callee(module, target, ty, live)).collect();
        guard(context, block, inst, &targets)?;
        if guess.is_complete {
            call.add_attribute(AttributeLoc::Function, flag(context, "cold"));
        }
    }
    Ok(())
}

/// ThinLTO imports only what is declared as a function, and a dead copy here must give way to the live one elsewhere.
fn callee<'c>(
    module: &Module<'c>,
    name: Symbol,
    ty: FunctionType<'c>,
    live: &Set<GlobalValue<'c>>,
) -> PointerValue<'c> {
    let name = link_name(&name);
    let function = module.get_function(&name).map(|function| function.as_global_value());
    if let Some(usable) = function.filter(|function| function.is_declaration() || live.contains(function)) {
        return usable.as_pointer_value();
    }
    let replaced = function.or_else(|| module.get_global(&name));
    replaced.inspect(|old| old.set_name(&format!("{name}.replaced")));
    let declared = module.add_function(&name, ty, None).as_global_value();
    declared.set_visibility(GlobalVisibility::Hidden);
    replaced.inspect(|old| old.as_pointer_value().replace_all_uses_with(declared.as_pointer_value()));
    declared.as_pointer_value()
}

/// Gives a copy of a call a number of its own, or the calls that two targets make would be merged once inlined.
fn renumber<'c>(context: &'c Context, copy: InstructionValue<'c>, ordinal: u16) -> Option<()> {
    let header_index = CallSiteValue::try_from(copy).ok()?.count_arguments();
    let header =
        Preamble::from_bits(copy.get_operand(header_index)?.value()?.into_int_value().get_zero_extended_constant()?);
    let number = header.number.wrapping_sub(ordinal.wrapping_mul(COPY_DISTANCE));
    copy.set_operand(header_index, context.i64_type().const_int(Preamble { number, ..header }.to_bits(), false));
    Some(())
}

/// The call stays for any other target, so a wrong guess costs only time.
fn guard<'c>(
    context: &'c Context,
    block: BasicBlock<'c>,
    call: InstructionValue<'c>,
    targets: &[PointerValue<'c>],
) -> Built {
    let misplaced = || BuilderError::UnsetPosition;
    let (mut test, after) = block.get_previous_basic_block().zip(block.get_next_basic_block()).ok_or_else(misplaced)?;
    let callee_index = call.get_num_operands() - 1;
    let code = call.get_operand(callee_index).and_then(|operand| operand.value()).ok_or_else(misplaced)?;
    let builder = context.create_builder();
    test.get_terminator().ok_or_else(misplaced)?.erase_from_basic_block();
    let mut calls = vec![(call, block)];
    for (&target, ordinal) in targets.iter().zip(1..) {
        let (direct, next) = (context.prepend_basic_block(block, ""), context.prepend_basic_block(block, ""));
        builder.position_at_end(test);
        let is_target = builder.build_int_compare(IntPredicate::EQ, code.into_pointer_value(), target, "")?;
        builder.build_conditional_branch(is_target, direct, next)?;
        let copy = call.explicit_clone();
        copy.set_operand(callee_index, target);
        renumber(context, copy, ordinal).ok_or_else(misplaced)?;
        builder.position_at_end(direct);
        builder.insert_instruction(&copy, None);
        builder.build_unconditional_branch(after)?;
        calls.push((copy, direct));
        test = next;
    }
    builder.position_at_end(test);
    builder.build_unconditional_branch(block)?;

    let result = |call: InstructionValue<'c>| match call.as_any_value_enum() {
        AnyValueEnum::InstructionValue(_) => None,
        value => inkwell::values::BasicValueEnum::try_from(value).ok(),
    };
    let Some(original) = result(call) else { return Ok(()) };
    builder.position_before(&after.get_first_instruction().ok_or_else(misplaced)?);
    let merged = builder.build_phi(original.get_type(), "")?;
    call.replace_all_uses_with(&merged.as_instruction());
    for (call, from) in calls {
        merged.add_incoming(&[(&result(call).ok_or_else(misplaced)? as &dyn BasicValue, from)]);
    }
    Ok(())
}
