//! What this backend must be told of each processor, beyond the contract's `Machine`.

use std::sync::Once;

use gantry_contract::{Architecture, Machine, Scalar, Target};
use gantry_lir::link_time::Level;
use gantry_object::frame_layout::FrameLayout;
use inkwell::OptimizationLevel;
use inkwell::targets::{self, CodeModel, InitializationConfig, RelocMode, TargetMachine, TargetTriple};
use inkwell::values::{BasicValueEnum, FloatValue, FunctionValue, IntValue};

use crate::raw;
use crate::translate::{Built, Translator};
use crate::unit::Unit;

pub struct Processor {
    pub machine: &'static Machine,
    pub triple: &'static str,
    pub data_layout: &'static str,
    /// The model that a level stands for.
    pub cpu: fn(Target) -> Cpu,
    /// What is added to the features of the host, under `-cpu=native`.
    pub native_features: &'static str,
    /// Beside [`COMMON_OPTIONS`].
    pub options: &'static [&'static str],
    pub instructions: &'static [Instruction],
    /// A call that never returns may end its function. These keep its return address out of the next one, and also the
    /// byte after it, which readers of a crash report look up for a failed nil check.
    pub nops_before_function: &'static str,
    pub initialize: fn(&InitializationConfig),
    /// Gives a function its stack check. It is passed so many bytes on the stack.
    pub add_check: for<'c> fn(&Unit<'c>, FunctionValue<'c>, u32),
    /// For a check that waits for the size of its frame.
    pub complete_check: Option<CompleteCheck>,
    pub current_g: for<'c> fn(&Translator<'c, '_>) -> Built<BasicValueEnum<'c>>,
    pub truncate_float: for<'c> fn(&Translator<'c, '_>, FloatValue<'c>, Scalar) -> Built<BasicValueEnum<'c>>,
    /// The sum or, if the flag is set, the difference of two words and a carry, and the new carry in any width.
    pub with_carry: for<'c> fn(&Translator<'c, '_>, bool, [IntValue<'c>; 3]) -> Built<[IntValue<'c>; 2]>,
    /// The call that orders stores, and its argument.
    pub store_barrier: Option<(&'static str, u64)>,
    /// Whether LLVM selects one instruction for `-(x*y + z)`, which gives a zero the wrong sign.
    pub misjoins_negation: bool,
    /// Whether the convention gives a narrow argument on the stack less than a word, which ours does not.
    pub packs_arguments: bool,
    /// How many words of the link a stack map counts as part of the frame.
    pub link_words_in_frame: u32,
    pub prologue_layout: fn(&[u8]) -> Option<FrameLayout>,
}

/// A function of the runtime's assembly that is one instruction, which takes the place of its calls.
pub struct Instruction {
    pub function: &'static str,
    pub text: &'static str,
    /// LLVM's constraints.
    pub operands: &'static str,
}

/// Takes a linked function, its address and that of `__morestack`.
pub type CompleteCheck = fn(&mut [u8], u64, u64) -> Result<(), &'static str>;

const COMMON_OPTIONS: [&str; 18] = [
    // A live pointer may stay in a callee-saved register, since the collector scans those.
    "-use-registers-for-deopt-values",
    // Otherwise each constant among them is given a register, and a long list runs out.
    "-restrict-statepoint-remat",
    // A frame map gives each variable one place for the whole function.
    "-no-stack-coloring",
    // A store of a part of a word, racing with another store, would leave a value that neither wrote.
    "-combiner-reduce-load-op-store-width=false",
    "-combiner-shrink-load-replace-store-with-store=false",
    // A load of two words at once stalls if they were just stored apart, as fields and results are.
    "-combiner-store-merging=false",
    "-trap-unreachable",
    "-no-trap-after-noreturn",
    // Small functions are inlined already. More pays in size and build time only in a loop, and on a path that under a
    // fifth of the calls take, only if it adds no code.
    "-inlinedefault-threshold=75",
    "-hot-callsite-rel-freq=2",
    "-locally-hot-callsite-threshold=225",
    "-cold-callsite-rel-freq=20",
    "-inline-cold-callsite-threshold=10",
    // It verifies each module that a function is imported from, for each importer.
    "-disable-auto-upgrade-debug-info",
    // The newer way of following variables takes its time even where there are none.
    "-experimental-debug-variable-locations=false",
    // For what a profile shows to be worth it.
    "-inlinehint-threshold=1000",
    // Saving a register costs each call a push and a pop, so a rare path spills instead. One call weighs 16,384.
    "-regalloc-csr-first-time-cost=20000",
    "-enable-ext-tsp-block-placement",
];

/// Order blocks for few jumps, and save a register rather than spill. These override the general options.
const SIZE_OPTIONS: [&str; 2] = ["-apply-ext-tsp-for-size", "-regalloc-csr-first-time-cost=0"];

/// One model of a processor, in LLVM's terms.
#[derive(Hash)]
pub struct Cpu {
    pub name: String,
    pub features: String,
}

impl Cpu {
    pub fn of(target: Target, native: bool) -> Cpu {
        let processor = Processor::of(target);
        if !native {
            return (processor.cpu)(target);
        }
        let [name, features] = [TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features()];
        Cpu { name: name.to_string(), features: features.to_string() + processor.native_features }
    }
}

impl Processor {
    pub fn of(target: Target) -> &'static Processor {
        match target.architecture {
            Architecture::Amd64 => &crate::x86::PROCESSOR,
            Architecture::Arm64 => &crate::arm64::PROCESSOR,
        }
    }

    /// Whatever generates machine code from our modules must be given these.
    pub fn code_generator_options(&self, level: Level) -> Vec<&'static str> {
        let for_size = if level.is_for_size() { &SIZE_OPTIONS[..] } else { &[] };
        [&COMMON_OPTIONS, self.options, for_size].concat()
    }

    /// A process builds for one processor at one level, since LLVM's options are global.
    pub fn set_options(&self, level: Level) {
        static SET: Once = Once::new();
        SET.call_once(|| raw::set_options(&self.code_generator_options(level)));
    }

    pub fn target_machine(&self, level: OptimizationLevel, movable: bool) -> TargetMachine {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| (self.initialize)(&InitializationConfig::default()));
        let mode = if movable { RelocMode::PIC } else { RelocMode::Static };
        let triple = TargetTriple::create(self.triple);
        let target = targets::Target::from_triple(&triple).expect("LLVM is built for the target");
        (target.create_target_machine(&triple, &(self.cpu)(Target::default()).name, "", level, mode, CodeModel::Small))
            .expect("the target has this processor")
    }
}
