//! What is particular to linux/amd64.

use std::sync::Once;

pub use gantry_contract::amd64::MACHINE;
pub use gantry_object::x86::prologue_layout;
use inkwell::OptimizationLevel;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};

use crate::raw;

const LEVELS: [&str; 4] = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"];
pub const DATA_LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// See [`crate::copies`].
const NO_BYTE_STRING_COPIES: &str = ",-ermsb,-fsrm";

/// Addresses in this space are relative to `%fs`.
pub const THREAD_ADDRESS_SPACE: u16 = 257;

/// Whatever generates machine code from our modules must be given these.
pub const CODE_GENERATOR_OPTIONS: [&str; 13] = [
    // The stack check counts the frame, and not arguments that are pushed below it.
    "-no-x86-call-frame-opt",
    // A live pointer may stay in a callee-saved register, since the collector scans those.
    "-use-registers-for-deopt-values",
    // Otherwise each constant among them is given a register, and a long list runs out.
    "-restrict-statepoint-remat",
    // A frame map gives each variable one place for the whole function.
    "-no-stack-coloring",
    // A store of a part of a word, racing with another store, would leave a value that neither wrote.
    "-combiner-reduce-load-op-store-width=false",
    "-combiner-shrink-load-replace-store-with-store=false",
    "-trap-unreachable",
    "-no-trap-after-noreturn",
    // Small functions are inlined already. Past this, LLVM adds size and build time, and little speed.
    "-inlinedefault-threshold=250",
    // For what a profile shows to be worth it.
    "-inlinehint-threshold=1000",
    // A select that LLVM turns back into a branch is mostly one on data, such as a minimum, and mispredicts.
    "-x86-cmov-converter=false",
    // Saving a register costs each call a push and a pop, so a rare path spills instead. One call weighs 16,384.
    "-regalloc-csr-first-time-cost=20000",
    "-enable-ext-tsp-block-placement",
];

/// A processor in LLVM's terms.
#[derive(Hash)]
pub struct Cpu {
    pub(crate) name: String,
    pub(crate) features: String,
}

impl Cpu {
    pub fn of(target: gantry_contract::Target, native: bool) -> Cpu {
        if !native {
            return Cpu { name: LEVELS[usize::from(target.level)].into(), features: String::new() };
        }
        let [name, features] = [TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features()];
        Cpu { name: name.to_string(), features: features.to_string() + NO_BYTE_STRING_COPIES }
    }
}

pub fn machine(level: OptimizationLevel) -> TargetMachine {
    static INITIALIZE: Once = Once::new();
    INITIALIZE.call_once(|| {
        Target::initialize_x86(&InitializationConfig::default());
        raw::set_options(&CODE_GENERATOR_OPTIONS);
    });
    let triple = TargetTriple::create(MACHINE.triple);
    let target = Target::from_triple(&triple).expect("LLVM is built for the target");
    (target.create_target_machine(&triple, LEVELS[0], "", level, RelocMode::Static, CodeModel::Small))
        .expect("the target has this processor")
}
