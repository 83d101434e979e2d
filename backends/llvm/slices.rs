//! Divides a large package into several modules, since one processor does all of a module.

use gantry_contract::package::RUNTIME;
use gantry_lir::Module;

use crate::giants::size;

/// In instructions. Smaller slices would lose more inlining.
const SLICE: usize = 150_000;

/// Takes the functions of a package that is large, and leaves its data. Those of one file mostly stay together.
pub fn take(module: &mut Module) -> Vec<Module> {
    let weights = Vec::from_iter(module.functions.iter().map(|function| size(function).unwrap_or(0)));
    // A link divides the runtime in its own way.
    if module.name == RUNTIME || weights.iter().sum::<usize>() < 2 * SLICE {
        return Vec::new();
    }
    let mut functions = Vec::from_iter(module.functions.drain(..).zip(weights));
    functions.sort_by_key(|(function, _)| function.position().file.as_str());
    let (mut slices, mut filled, mut file) = (Vec::<Module>::new(), 0, None);
    for (function, weight) in functions {
        let starts_file = file.replace(function.position().file) != Some(function.position().file);
        if slices.is_empty() || filled >= if starts_file { SLICE } else { 2 * SLICE } {
            slices.push(Module { name: module.name, functions: Vec::new(), data: Vec::new() });
            filled = 0;
        }
        filled += weight;
        slices.last_mut().expect("one has been started").functions.push(function);
    }
    slices
}
