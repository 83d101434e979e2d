//! Functions of another compiler that are safe to run as part of any caller, and their inlining.
//!
//! A *leaf* calls nothing, has no loop and no frame, names no variable, and cannot trap except on a bad pointer.

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::llvm_sys::core;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::types::AnyTypeEnum;
use inkwell::values::{
    AsValueRef, BasicValue, BasicValueEnum, FunctionValue, InstructionOpcode as Op, InstructionValue, Operand,
};

use crate::processor::Processor;
use crate::raw;
use crate::unit::flag;

type Fallible<T> = Result<T, String>;

const MOST_INSTRUCTIONS: usize = 200;
const SIMPLIFY: &str =
    "function(lower-expect,sroa),cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg))";
/// These become plain instructions on every processor, with the same results.
const PLAIN_INTRINSICS: [&str; 17] = [
    "abs",
    "smax",
    "smin",
    "umax",
    "umin",
    "scmp",
    "ucmp",
    "ctpop",
    "ctlz",
    "cttz",
    "bswap",
    "bitreverse",
    "fshl",
    "fshr",
    "fabs",
    "copysign",
    "assume",
];

fn parse<'c>(context: &'c Context, bitcode: &[u8]) -> Fallible<Module<'c>> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "foreign");
    Module::parse_bitcode_from_buffer(&buffer, context).map_err(|error| error.to_string())
}

fn run(module: &Module, passes: &str, processor: &Processor) -> Fallible<()> {
    let machine = processor.target_machine(OptimizationLevel::Default, false);
    module.run_passes(passes, &machine, PassBuilderOptions::create()).map_err(|error| error.to_string())
}

fn is_plain_type(ty: AnyTypeEnum) -> bool {
    match ty {
        AnyTypeEnum::IntType(integer) => integer.get_bit_width() <= 64,
        AnyTypeEnum::FloatType(float) => matches!(float.get_bit_width(), 32 | 64),
        AnyTypeEnum::PointerType(_) | AnyTypeEnum::VoidType(_) => true,
        _ => false,
    }
}

fn is_plain_operand(value: BasicValueEnum) -> bool {
    let raw = value.as_value_ref();
    // SAFETY: the value is alive.
    let is_symbolic = unsafe { !core::LLVMIsAGlobalValue(raw).is_null() || !core::LLVMIsAConstantExpr(raw).is_null() };
    !is_symbolic && is_plain_type(inkwell::types::AnyType::as_any_type_enum(&value.get_type()))
}

fn is_plain(instruction: InstructionValue) -> bool {
    let mut operands: Vec<BasicValueEnum> = instruction.get_operands().flatten().filter_map(Operand::value).collect();
    let is_allowed = match instruction.get_opcode() {
        Op::Call => operands.pop().is_some_and(|callee| {
            let name = callee.get_name().to_string_lossy();
            name.strip_prefix("llvm.")
                .and_then(|name| name.split('.').next())
                .is_some_and(|name| PLAIN_INTRINSICS.contains(&name))
        }),
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
            matches!(operands[1], BasicValueEnum::IntValue(divisor) if divisor.get_sign_extended_constant() > Some(0))
        }
        Op::Return | Op::Br | Op::Switch | Op::Phi | Op::Select | Op::Freeze | Op::ICmp | Op::FCmp => true,
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => true,
        Op::FNeg | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FPExt | Op::FPTrunc | Op::SIToFP | Op::UIToFP => {
            true
        }
        Op::Trunc | Op::ZExt | Op::SExt | Op::BitCast | Op::PtrToInt | Op::IntToPtr => true,
        Op::Load | Op::Store | Op::GetElementPtr => true,
        _ => false,
    };
    is_allowed && is_plain_type(instruction.get_type()) && operands.into_iter().all(is_plain_operand)
}

fn is_leaf(function: FunctionValue) -> bool {
    let blocks = function.get_basic_blocks();
    let instructions = || blocks.iter().flat_map(|block| block.get_instructions());
    let leads_forward = |(index, block): (usize, &inkwell::basic_block::BasicBlock)| {
        let mut targets =
            block.get_terminator().into_iter().flat_map(|last| Vec::from_iter(last.get_operands().flatten()));
        targets.all(|target| target.block().is_none_or(|target| blocks[index + 1..].contains(&target)))
    };
    (1..=MOST_INSTRUCTIONS).contains(&instructions().count())
        && instructions().all(is_plain)
        && blocks.iter().enumerate().all(leads_forward)
}

/// Which candidates are leaves, and a module with only those, each under the second name of its pair.
pub fn extract(units: &[&[u8]], candidates: &[(&str, &str)], processor: &Processor) -> Fallible<(Vec<bool>, Vec<u8>)> {
    let context = Context::create();
    raw::ignore_diagnostics(&context);
    let module = context.create_module("leaves");
    units
        .iter()
        .try_for_each(|unit| module.link_in_module(parse(&context, unit)?).map_err(|error| error.to_string()))?;
    run(&module, SIMPLIFY, processor)?;
    let leaves = Vec::from_iter(candidates.iter().map(|(name, _)| module.get_function(name).filter(|&it| is_leaf(it))));
    for function in module.get_functions().filter(|function| function.count_basic_blocks() != 0) {
        raw::leave_comdat(function.as_global_value());
        function.set_linkage(Linkage::Internal);
    }
    for variable in Vec::from_iter(module.get_globals()) {
        // SAFETY: no leaf names it, and the rest is about to go.
        unsafe {
            variable.as_pointer_value().replace_all_uses_with(variable.as_pointer_value().get_type().get_poison());
            variable.delete();
        }
    }
    for (leaf, (_, name)) in leaves.iter().zip(candidates) {
        let Some(leaf) = leaf else { continue };
        leaf.attributes(AttributeLoc::Function).into_iter().for_each(|attribute| remove(*leaf, attribute));
        leaf.add_attribute(AttributeLoc::Function, flag(&context, "alwaysinline"));
        leaf.set_linkage(Linkage::External);
        leaf.as_global_value().set_name(&gantry_object::elf::link_name(name));
    }
    module.set_inline_assembly("");
    module.strip_debug_info();
    run(&module, "globaldce", processor)?;
    // Its flags, such as those for position-independent code, must not reach the caller's module.
    let text: String = module.to_string().split_inclusive('\n').filter(|line| !line.starts_with("!llvm.")).collect();
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "leaves");
    let bare = context.create_module_from_ir(buffer).map_err(|error| error.to_string())?;
    Ok((leaves.iter().map(Option::is_some).collect(), raw::bitcode(&bare)))
}

fn remove(function: FunctionValue, attribute: Attribute) {
    match attribute.is_string() {
        true => {
            function.remove_string_attribute(AttributeLoc::Function, &attribute.get_string_kind_id().to_string_lossy())
        }
        false => function.remove_enum_attribute(AttributeLoc::Function, attribute.get_enum_kind_id()),
    }
}

/// `leaves` is what [`extract`] has made. Their callers become fit for inlining too.
pub fn inline(bitcode: &[u8], leaves: &[u8], processor: &Processor) -> Fallible<Vec<u8>> {
    let context = Context::create();
    let (module, leaves) = (parse(&context, bitcode)?, parse(&context, leaves)?);
    let defined = leaves.get_functions().filter(|function| function.count_basic_blocks() != 0);
    let names = Vec::from_iter(defined.map(|function| function.get_name().to_string_lossy().into_owned()));
    leaves.set_triple(&module.get_triple());
    leaves.set_data_layout(&module.get_data_layout());
    module.link_in_module(leaves).map_err(|error| error.to_string())?;
    for leaf in names.iter().filter_map(|name| module.get_function(name)) {
        leaf.as_global_value().set_visibility(inkwell::GlobalVisibility::Default);
        leaf.set_linkage(Linkage::Internal);
        let first = leaf.as_global_value().as_pointer_value().get_first_use();
        for call in std::iter::successors(first, |used| used.get_next_use())
            .filter_map(|used| InstructionValue::try_from(used.get_user()).ok())
        {
            let caller = call.get_parent().and_then(|block| block.get_parent());
            caller.into_iter().for_each(|caller| remove(caller, flag(&context, "noinline")));
        }
    }
    run(&module, "always-inline", processor)?;
    Ok(raw::bitcode(&module))
}
