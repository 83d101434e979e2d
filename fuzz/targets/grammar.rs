#![no_main]

use gantry_robustness::targets::{grammar, on_compiler_stack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| grammar(bytes)));
