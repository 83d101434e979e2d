//! What is particular to linux/amd64.

use gantry_contract::amd64::MACHINE;
use gantry_contract::{Routine, Scalar};
use inkwell::attributes::AttributeLoc;
use inkwell::targets::Target;
use inkwell::values::{BasicValueEnum, FloatValue, InstructionValue, IntValue};

use crate::processor::{Cpu, Instruction, Processor};
use crate::translate::{Built, Translator};

const LEVELS: [&str; 4] = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"];
/// Addresses in this space are relative to `%fs`.
const THREAD_ADDRESS_SPACE: u16 = 257;

pub static PROCESSOR: Processor = Processor {
    machine: &MACHINE,
    triple: MACHINE.triple,
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    cpu: |target| Cpu { name: LEVELS[usize::from(target.level)].into(), features: String::new() },
    // No copies by byte strings: see `copies.rs`.
    native_features: ",-ermsb,-fsrm",
    options: &[
        // The stack check counts the frame, and not arguments that are pushed below it.
        "-no-x86-call-frame-opt",
        // A select that LLVM turns back into a branch is mostly one on data, such as a minimum, and mispredicts.
        "-x86-cmov-converter=false",
        // These processors reorder by themselves, and code in the order of its lines has smaller tables.
        "-enable-misched=false",
        // Only a function with a loop is padded to 16 bytes.
        "-align-all-functions=1",
    ],
    instructions: &[
        Instruction { function: "math.roundToEvenByInstruction", text: "roundsd $$0, $0, $0", operands: "=x,0" },
        Instruction { function: "math.floorByInstruction", text: "roundsd $$1, $0, $0", operands: "=x,0" },
        Instruction { function: "math.ceilByInstruction", text: "roundsd $$2, $0, $0", operands: "=x,0" },
        Instruction { function: "math.truncByInstruction", text: "roundsd $$3, $0, $0", operands: "=x,0" },
        Instruction { function: "math.hardwareFMA", text: "vfmadd213sd $3, $2, $0", operands: "=x,0,x,x" },
        Instruction { function: "math/bits.divide", text: "divq $4", operands: "={ax},={dx},1,0,r,~{flags}" },
        Instruction { function: Routine::CountOnes.name(), text: "popcntq $0, $0", operands: "=r,0,~{flags}" },
    ],
    nops_before_function: "2",
    initialize: Target::initialize_x86,
    add_check: |unit, function, _| {
        function.add_attribute(AttributeLoc::Function, unit.context.create_string_attribute("split-stack", ""))
    },
    complete_check: None,
    // An ordinary load: the runtime changes the goroutine only in calls, and those may write any memory.
    current_g: |translator| Ok(translator.read_thread(Scalar::Ptr, MACHINE.thread.goroutine)?.0),
    truncate_float,
    with_carry,
    store_barrier: None,
    misjoins_negation: false,
    packs_arguments: false,
    link_words_in_frame: 1,
    prologue_layout: gantry_object::x86::prologue_layout,
};

/// `fptosi` is poison out of range, so this names the instruction itself.
fn truncate_float<'c>(translator: &Translator<'c, '_>, x: FloatValue<'c>, to: Scalar) -> Built<BasicValueEnum<'c>> {
    let (name, lanes) = match (x.get_type() == translator.unit.context.f32_type(), to) {
        (true, Scalar::I32) => ("llvm.x86.sse.cvttss2si", 4),
        (true, _) => ("llvm.x86.sse.cvttss2si64", 4),
        (_, Scalar::I32) => ("llvm.x86.sse2.cvttsd2si", 2),
        _ => ("llvm.x86.sse2.cvttsd2si64", 2),
    };
    let empty = x.get_type().vec_type(lanes).get_poison();
    let vector = translator.builder.build_insert_element(empty, x, translator.word(0), "")?;
    translator.call_intrinsic(name, &[], &[vector.into()])
}

fn with_carry<'c>(
    translator: &Translator<'c, '_>,
    subtracts: bool,
    [x, y, carry]: [IntValue<'c>; 3],
) -> Built<[IntValue<'c>; 2]> {
    let name = if subtracts { "llvm.x86.subborrow.64" } else { "llvm.x86.addcarry.64" };
    let carry = translator.builder.build_int_truncate(carry, translator.unit.context.i8_type(), "")?;
    let [carry, result] = translator.call_for_pair(name, &[], &[carry.into(), x.into(), y.into()])?;
    Ok([result, carry])
}

impl<'c> Translator<'c, '_> {
    fn read_thread(&self, scalar: Scalar, offset: i32) -> Built<(BasicValueEnum<'c>, InstructionValue<'c>)> {
        let space = self.unit.context.ptr_type(THREAD_ADDRESS_SPACE.into());
        self.read(self.unit.scalar_type(scalar), self.word(i64::from(offset) as u64).const_to_pointer(space))
    }

    pub fn read_thread_anew(&self, offset: i32) -> Built<BasicValueEnum<'c>> {
        let (word, load) = self.read_thread(Scalar::I64, offset)?;
        load.set_volatile(true)?;
        Ok(word)
    }
}
