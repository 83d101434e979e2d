#![no_main]

use gantry_robustness::targets::{modfile, on_compiler_stack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_compiler_stack(|| modfile(bytes)));
