//! A short run of the differential tester, and proof that it notices a miscompile.

use std::path::{Path, PathBuf};

use gantry_differential::{Compiler, Difference, Family, MISCOMPILES, compare, unsettled_cases};
use tempfile::TempDir;

use crate::project::GANTRY;

/// gantry, with the tests' cache.
fn gantry(compiler: fn(&Path) -> Compiler) -> Compiler {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    Compiler { cache: Some(cache), ..compiler(Path::new(GANTRY)) }
}

fn write(family: Family, seed: u64, cases: usize) -> TempDir {
    let module = tempfile::tempdir().unwrap();
    family.write_batch(module.path(), gantry_contract::Release::Go126, seed, 0..cases).unwrap();
    module
}

/// Builds a batch of functions with gc and with `compiler`.
fn build(seed: u64, cases: usize, compiler: fn(&Path) -> Compiler) -> (TempDir, PathBuf, PathBuf) {
    let module = write(Family::Functions, seed, cases);
    let [reference, candidate] =
        [Compiler::plain_gc(), gantry(compiler)].map(|compiler| compiler.build(module.path()).unwrap());
    (module, reference, candidate)
}

fn differences_from_gc(module: &Path, compiler: fn(&Path) -> Compiler) -> Vec<Difference> {
    let [reference, candidate] = [Compiler::gc(), gantry(compiler)].map(|compiler| compiler.build(module).unwrap());
    compare(&reference, &candidate).unwrap()
}

#[test]
fn operands_are_read_when_gc_reads_them() {
    let module = write(Family::Operands, 1, 604);
    let unsettled = unsettled_cases(module.path()).unwrap();
    assert!(unsettled.len() < 20, "too many cases are left out: {unsettled:?}");
    let mut differences = differences_from_gc(module.path(), Compiler::debug);
    differences.retain(|difference| !unsettled.contains(&difference.case));
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn packages_start_in_the_order_of_gc() {
    let module = write(Family::Packages, 1, 40);
    let check = |compiler: fn(&Path) -> Compiler| {
        let differences = differences_from_gc(module.path(), compiler);
        assert!(differences.is_empty(), "{differences:#?}");
    };
    check(Compiler::debug);
    #[cfg(feature = "llvm")]
    check(Compiler::release);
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
