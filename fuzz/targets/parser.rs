#![no_main]

use gantry_robustness::targets::{parser, on_compiler_stack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| parser(bytes)));
