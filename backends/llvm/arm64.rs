//! What is particular to arm64. LLVM ignores `split-stack` here, so the link writes the stack checks.

use gantry_contract::arm64::{GOROUTINE, LSE, MACHINE};
use gantry_contract::{RelocKind, Scalar};
use gantry_object::arm64::{
    CHECK_CALL, CHECK_WORDS, SP, field, frame_layout, instructions, stack_check, stack_growth, sum_with_immediate,
};
use inkwell::targets::Target;
use inkwell::values::{BasicValueEnum, FloatValue, FunctionValue, IntValue};

use crate::processor::{Cpu, Instruction, Processor};
use crate::raw;
use crate::translate::{Built, Translator};
use crate::unit::Unit;

pub static PROCESSOR: Processor = Processor {
    machine: &MACHINE,
    // With Linux's triple the link lies anywhere in the frame. With this one it is at the top, as the runtime needs.
    triple: "arm64-apple-macosx-elf",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    // As with gc, a level adds nothing but the atomic instructions.
    cpu: |target| {
        let atomics = if target.has_option(LSE) { ",+lse" } else { "" };
        Cpu { name: "generic".into(), features: format!("+neon,+reserve-x21{atomics}") }
    },
    // A frame has a fixed size.
    native_features: ",+reserve-x21,-sve,-sme",
    options: &[
        // What it outlines would have no frame, and no entry in the pc table.
        "-enable-machine-outliner=never",
        // The collector and the symbol table need each variable by itself.
        "-aarch64-enable-global-merge=false",
    ],
    instructions: &[
        Instruction { function: "math.archFloor", text: "frintm ${0:d}, ${1:d}", operands: "=w,w" },
        Instruction { function: "math.archCeil", text: "frintp ${0:d}, ${1:d}", operands: "=w,w" },
        Instruction { function: "math.archTrunc", text: "frintz ${0:d}, ${1:d}", operands: "=w,w" },
    ],
    nops_before_function: "1",
    initialize: Target::initialize_aarch64,
    add_check,
    complete_check: Some(complete_check),
    current_g,
    truncate_float,
    with_carry,
    // ishst. A release fence would order loads too, and cost more.
    store_barrier: Some(("llvm.aarch64.dmb", 10)),
    misjoins_negation: true,
    packs_arguments: true,
    link_words_in_frame: 2,
    prologue_layout: frame_layout,
};

/// Holds the place of each instruction of a check. It traps.
const UNWRITTEN: u32 = 0x5c5c;

/// The inliner drops prologue data, so an inlined function leaves no check.
fn add_check<'c>(unit: &Unit<'c>, function: FunctionValue<'c>, argument_bytes: u32) {
    let (word, mut words) = (unit.context.i32_type(), [UNWRITTEN; CHECK_WORDS]);
    words[CHECK_WORDS - 1] = argument_bytes;
    raw::set_prologue_data(function, word.const_array(&words.map(|bits| word.const_int(bits.into(), false))));
}

fn complete_check(code: &mut [u8], address: u64, more_stack: u64) -> Result<(), &'static str> {
    if instructions(code).next() != Some(UNWRITTEN) {
        return Ok(());
    }
    let (check, body) = code.split_at_mut(4 * CHECK_WORDS);
    if instructions(body).any(moves_stack_otherwise) {
        return Err("has a frame of no fixed size");
    }
    // A function has one prologue, and nothing else in it takes stack.
    let frame = instructions(body).map(|instruction| stack_growth(instruction).max(0) as u32).sum();
    let arguments = instructions(check).last().expect("a check has words");
    for (place, word) in check.as_chunks_mut().0.iter_mut().zip(stack_check(frame, arguments)) {
        *place = word.to_le_bytes();
    }
    let is_near =
        RelocKind::Branch26.apply(&mut check[CHECK_CALL as usize..], more_stack, address + u64::from(CHECK_CALL));
    if is_near { Ok(()) } else { Err("is too far from the runtime") }
}

/// Whether it aligns the stack pointer, or takes a register from it.
fn moves_stack_otherwise(instruction: u32) -> bool {
    let is_and_or_sub = instruction & 0xff80_0000 == 0x9200_0000 || instruction & 0xffe0_0000 == 0xcb20_0000;
    field(instruction, 0, 5) == SP && is_and_or_sub && sum_with_immediate(instruction).is_none()
}

/// LLVM takes the register for a constant, and moves a read of it past calls. Only the runtime's unchecked functions
/// call those that change it.
fn current_g<'c>(translator: &Translator<'c, '_>) -> Built<BasicValueEnum<'c>> {
    let (context, name) = (translator.unit.context, format!("x{}", GOROUTINE.encoding));
    let word = context.i64_type();
    let bits = if translator.is_unchecked() {
        let (ty, has_effects) = (word.fn_type(&[], false), true);
        let read =
            context.create_inline_asm(ty, format!("mov $0, {name}"), "=r".into(), has_effects, false, None, false);
        translator.builder.build_indirect_call(ty, read, &[], "")?.try_as_basic_value().unwrap_basic()
    } else {
        let register = context.metadata_node(&[context.metadata_string(&name).into()]);
        translator.call_intrinsic("llvm.read_register", &[word.into()], &[register.into()])?
    };
    translator.reinterpret(bits.into_int_value(), Scalar::Ptr)
}

fn truncate_float<'c>(translator: &Translator<'c, '_>, x: FloatValue<'c>, to: Scalar) -> Built<BasicValueEnum<'c>> {
    translator.call_intrinsic("llvm.fptosi.sat", &[translator.unit.scalar_type(to), x.get_type().into()], &[x.into()])
}

fn with_carry<'c>(
    translator: &Translator<'c, '_>,
    subtracts: bool,
    [x, y, carry]: [IntValue<'c>; 3],
) -> Built<[IntValue<'c>; 2]> {
    let name = if subtracts { "llvm.usub.with.overflow" } else { "llvm.uadd.with.overflow" };
    let step = |x: IntValue<'c>, y: IntValue<'c>| {
        translator.call_for_pair(name, &[x.get_type().into()], &[x.into(), y.into()])
    };
    let [partial, first] = step(x, y)?;
    let [total, second] = step(partial, carry)?;
    Ok([total, translator.builder.build_or(first, second, "")?])
}
