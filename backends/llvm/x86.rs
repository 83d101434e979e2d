//! What is particular to linux/amd64.

use inkwell::targets::Target;

use crate::processor::Processor;

pub static PROCESSOR: Processor = Processor {
    machine: &gantry_contract::amd64::MACHINE,
    levels: &["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"],
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    // No copies by byte strings: see `copies.rs`.
    native_features: ",-ermsb,-fsrm",
    // `%fs`
    thread_address_space: 257,
    options: &[
        // The stack check counts the frame, and not arguments that are pushed below it.
        "-no-x86-call-frame-opt",
        // A select that LLVM turns back into a branch is mostly one on data, such as a minimum, and mispredicts.
        "-x86-cmov-converter=false",
    ],
    initialize: Target::initialize_x86,
    prologue_layout: gantry_object::x86::prologue_layout,
};
