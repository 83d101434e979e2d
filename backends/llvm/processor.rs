//! What this backend must be told of each processor, beyond the contract's `Machine`.

use std::sync::Once;

use gantry_contract::{Architecture, Machine, Target};
use gantry_object::frame_layout::FrameLayout;
use inkwell::OptimizationLevel;
use inkwell::targets::{self, CodeModel, InitializationConfig, RelocMode, TargetMachine, TargetTriple};

use crate::raw;

pub struct Processor {
    pub machine: &'static Machine,
    /// LLVM's names for the machine's levels.
    pub levels: &'static [&'static str],
    pub data_layout: &'static str,
    /// What is added to the features of the host, under `-cpu=native`.
    pub native_features: &'static str,
    /// Addresses in this space are relative to the thread pointer.
    pub thread_address_space: u16,
    /// Beside [`COMMON_OPTIONS`].
    pub options: &'static [&'static str],
    pub initialize: fn(&InitializationConfig),
    pub prologue_layout: fn(&[u8]) -> Option<FrameLayout>,
}

const COMMON_OPTIONS: [&str; 11] = [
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
    // Saving a register costs each call a push and a pop, so a rare path spills instead. One call weighs 16,384.
    "-regalloc-csr-first-time-cost=20000",
    "-enable-ext-tsp-block-placement",
];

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
            return Cpu { name: processor.levels[usize::from(target.level)].into(), features: String::new() };
        }
        let [name, features] = [TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features()];
        Cpu { name: name.to_string(), features: features.to_string() + processor.native_features }
    }
}

impl Processor {
    pub fn of(target: Target) -> &'static Processor {
        match target.architecture {
            Architecture::Amd64 => &crate::x86::PROCESSOR,
        }
    }

    /// Whatever generates machine code from our modules must be given these.
    pub fn code_generator_options(&self) -> Vec<&'static str> {
        [&COMMON_OPTIONS, self.options].concat()
    }

    /// A process builds for one processor, since LLVM's options are global.
    pub fn target_machine(&self, level: OptimizationLevel, movable: bool) -> TargetMachine {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            (self.initialize)(&InitializationConfig::default());
            raw::set_options(&self.code_generator_options());
        });
        let mode = if movable { RelocMode::PIC } else { RelocMode::Static };
        let triple = TargetTriple::create(self.machine.triple);
        let target = targets::Target::from_triple(&triple).expect("LLVM is built for the target");
        (target.create_target_machine(&triple, self.levels[0], "", level, mode, CodeModel::Small))
            .expect("the target has this processor")
    }
}
