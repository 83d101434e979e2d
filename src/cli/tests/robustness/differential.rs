//! A short run of the differential tester, and proof that it notices a miscompile.

use std::path::{Path, PathBuf};

use gantry_differential::{Compiler, Family, MISCOMPILES, compare};
use tempfile::TempDir;

use crate::project::GANTRY;

/// Builds a batch with gc and with `compiler`.
fn build(seed: u64, cases: usize, compiler: fn(&Path) -> Compiler) -> (TempDir, PathBuf, PathBuf) {
    let module = tempfile::tempdir().unwrap();
    Family::Functions.write_batch(module.path(), seed, 0..cases).unwrap();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    let compiler = Compiler { cache: Some(cache), ..compiler(Path::new(GANTRY)) };
    let [reference, candidate] =
        [Compiler::plain_gc(), compiler].map(|compiler| compiler.build(module.path()).unwrap());
    (module, reference, candidate)
}

#[test]
fn debug_agrees_with_gc_until_a_miscompile_is_planted() {
    let (module, reference, candidate) = build(1, 150, Compiler::debug);
    let differences = compare(&reference, &candidate).unwrap();
    assert!(differences.is_empty(), "{differences:#?}");
    for miscompile in MISCOMPILES {
        let planted = module.path().join("planted");
        let instructions = miscompile.plant(&candidate, &planted).unwrap();
        let cases = compare(&reference, &planted).unwrap().len();
        println!("{}: {instructions} instructions changed, {cases} cases differ", miscompile.name);
        assert!(cases > 0, "unnoticed: {}", miscompile.name);
    }
}

#[test]
#[cfg(feature = "llvm")]
fn release_agrees_with_gc() {
    let (_module, reference, candidate) = build(2, 20, Compiler::release);
    let differences = compare(&reference, &candidate).unwrap();
    assert!(differences.is_empty(), "{differences:#?}");
}
