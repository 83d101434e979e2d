#![no_main]

use gantry_robustness::targets::{checker, on_compiler_stack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| checker(bytes)));
