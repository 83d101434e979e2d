//! Runs each fuzz target on its seeds, and on every input that once made it fail.

use std::path::Path;

use gantry_contract::Release;
use gantry_robustness::targets::{TARGETS, compile, on_compiler_stack};

#[test]
fn seeds_and_findings_pass() {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz");
    for (name, target) in TARGETS {
        let directories = ["seeds", "findings"].map(|kind| fuzz.join(kind).join(name));
        let entries: Vec<_> = directories.iter().flat_map(std::fs::read_dir).flatten().flatten().collect();
        assert!(!entries.is_empty(), "{name} has no seeds");
        for entry in entries {
            println!("{}", entry.path().display());
            let bytes = std::fs::read(entry.path()).unwrap();
            on_compiler_stack(|| target(&bytes));
        }
    }
}

#[test]
fn the_grammar_reaches_the_backend() {
    let programs = (0..=255).map(|choice| gantry_robustness::grammar::program(&[1, 1, 2, choice], Release::NEWEST));
    let valid = on_compiler_stack(|| programs.filter(|program| compile(program.as_bytes()).is_ok()).count());
    assert!(valid > 64, "only {valid} of 256 expressions compile");
}
