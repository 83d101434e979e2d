//! Finds the C functions that Go may call directly and inline. That takes clang, whose IR a backend can examine.

use gantry_base::{Digest, Set};
use gantry_stdmod::File;

use crate::bindings::go_symbol;
use crate::tools::{Program, run};
use crate::tracked::Inputs;
use crate::{Translated, Unit, Workshop};

/// Compiling a larger file a second time would cost more than it gives.
const LARGEST_FILE: usize = 128 << 10;
/// Signed overflow then wraps as it does in a call, also where Go's constants would show it.
const FLAGS: [&str; 6] = ["-emit-llvm", "-Xclang", "-disable-llvm-passes", "-g0", "-w", "-fwrapv"];

/// Takes modules of bitcode, and the name of each candidate in C and in Go. Gives a verdict for each, and one module.
pub type Prover<'a> = &'a (dyn Fn(&[&[u8]], &[(&str, &str)]) -> Option<(Vec<bool>, Vec<u8>)> + Sync);

/// The translator's C wrappers that are leaves, together with what they wrap.
#[derive(Default)]
pub struct Leaves {
    pub names: Set<&'static str>,
    pub bitcode: &'static [u8],
}

impl Workshop<'_> {
    fn has_clang(self) -> bool {
        let Ok(compiler) = self.tools.find(Program::C) else { return false };
        let key = Digest::of(&("version", compiler.identity));
        let ask = || run(compiler.command().arg("--version")).map(|output| output.stdout).unwrap_or_default();
        let answer =
            self.recall(key, &[]).map_or_else(|| self.remember(key, Some(&Inputs::new()), ask()), |found| found.1);
        String::from_utf8_lossy(answer).contains("clang version")
    }

    /// Any failure means that there are none: the usual compilation reports it.
    pub(crate) fn find_leaves(self, package: &Translated, wrappers: &[&'static str], prover: Prover) -> Option<Leaves> {
        if wrappers.is_empty() || !self.has_clang() {
            return None;
        }
        let is_small =
            |file: File| file.name().ends_with(".c") && file.contents().is_ok_and(|text| text.len() <= LARGEST_FILE);
        let small = package.units.iter().filter(|Unit(file)| is_small(*file) || file.name().ends_with(".cgo2.c"));
        let units = small.map(|&unit| self.compile_with(package, unit, &FLAGS).ok()).collect::<Option<Vec<_>>>()?;
        let digests = Vec::from_iter(units.iter().map(|unit| unit.digest));
        let key = Digest::of(&("leaves", gantry_cache::compiler_identity(), digests, wrappers));
        let prove = || {
            let symbols = Vec::from_iter(wrappers.iter().map(|name| go_symbol(name)));
            let candidates = Vec::from_iter(wrappers.iter().copied().zip(symbols.iter().map(String::as_str)));
            let proved = prover(&Vec::from_iter(units.iter().map(|unit| unit.bytes)), &candidates).unwrap_or_default();
            self.remember(key, Some(&Inputs::new()), postcard::to_stdvec(&proved).expect("bytes can be encoded"))
        };
        let encoded = self.recall(key, &[]).map_or_else(prove, |found| found.1);
        let (verdicts, bitcode): (Vec<bool>, &[u8]) = postcard::from_bytes(encoded).ok()?;
        let names: Set<&str> =
            wrappers.iter().zip(verdicts).filter_map(|(name, is_leaf)| is_leaf.then_some(*name)).collect();
        (!names.is_empty()).then_some(Leaves { names, bitcode })
    }
}
