#![no_main]

use gantry_robustness::targets::{on_compiler_stack, parser};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| parser(bytes)));
