#![no_main]

use gantry_robustness::targets::{assembler, on_compiler_stack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| assembler(bytes)));
