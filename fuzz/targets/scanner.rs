#![no_main]

use gantry_robustness::targets::{scanner, on_compiler_stack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| scanner(bytes)));
