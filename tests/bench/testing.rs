//! What the race detector, the fuzzer and vet cost.

use std::fs;
use std::path::Path;

use crate::edits::{self, Edit, Further};
use crate::tool::{Result, Tool};
use crate::{Bench, median};

const SUBJECT: &str = "./store";
const LARGE: &str = "github.com/google/pprof/profile";

/// The last count of inputs that a fuzzer's log has.
fn inputs_tried(log: &str) -> Option<f64> {
    log.rsplit_once("execs: ")?.1.split(' ').next()?.parse().ok()
}

impl Bench<'_> {
    pub fn race(&mut self) -> Result<()> {
        let (edit, scratch) = (edits::store("Edit, then the test", Further::Tested(&["-race", SUBJECT])), self.scratch);
        self.table("With -race", |bench| {
            bench.compare(edit.name, edit.workload, true, |tool, root| edit.measure(tool, root))?;
            bench.compare("The first test, from an empty cache", edit.workload, false, |tool, root| {
                Ok(tool.with_cache(tempfile::tempdir_in(scratch)?.path()).run(root, &["test", "-race", SUBJECT])?.0)
            })
        })?;
        self.programs_with("Program with -race, in a debug build", &["build", "-race"], &[])?;
        self.programs_with("Program with -race", &["build", "-race"], &["--release"])
    }

    pub fn fuzz(&self) -> Result<()> {
        let root = self.workload("fuzzing")?;
        // Each run starts from the seed alone.
        let fuzz = |tool: &Tool, name: &str, limit: &str| {
            for corpus in [tool.corpus(), root.join("testdata")] {
                let _ = fs::remove_dir_all(corpus);
            }
            tool.attempt(&root, &["test", "-run=^$", "-fuzz", name, "-fuzztime", limit])
        };
        let mut rates = [Vec::new(), Vec::new()];
        for _ in 0..self.options.rounds {
            for (tool, rates) in self.tools.iter().zip(&mut rates) {
                let log = fuzz(tool, "JSON", "10s")?.1;
                rates.push(inputs_tried(&log).ok_or_else(|| format!("the fuzzer printed\n{log}"))? / 10.0);
            }
        }
        let [gc, ours] = rates.map(median);
        println!("| Fuzzing | gc | gantry | |\n|---|--:|--:|--:|");
        println!("| Inputs a second to a JSON decoder | {gc:.0} | {ours:.0} | {:.1}x |", ours / gc);
        let search = |tool| -> Result<String> {
            let (cost, log) = fuzz(tool, "Header", "1000000x")?;
            let outcome = if log.contains("reached") { "found" } else { "not found in a million inputs," };
            Ok(format!("{outcome} in {:.1} s", cost.elapsed.as_secs_f64()))
        };
        let (gc, ours) = (search(&self.tools[0])?, search(&self.tools[1])?);
        println!("| A failure behind a 4-byte and an 8-byte constant | {gc} | {ours} | |\n");
        Ok(())
    }

    /// gantry alone.
    pub fn vet(&self) -> Result<()> {
        println!("| Edit, then the test | With -vet=off | With vet | Cost |\n|---|--:|--:|--:|");
        let small = |arguments| edits::store("A small package", Further::Tested(arguments));
        self.cost_of_vet(&self.workload("service")?, [small(&["-vet=off", SUBJECT]), small(&[SUBJECT])])?;
        let root = self.workload("profiler")?;
        let test = "package profile\n\nimport \"testing\"\n\nfunc TestParse(*testing.T) { ParseData(nil) }\n";
        fs::write(root.join("deps").join(LARGE).join("parse_test.go"), test)?;
        let large = |arguments| edits::profile("pprof's profile", Further::Tested(arguments));
        self.cost_of_vet(&root, [large(&["-vet=off", LARGE]), large(&[LARGE])])
    }

    fn cost_of_vet(&self, root: &Path, edits: [Edit; 2]) -> Result<()> {
        let mut costs = [Vec::new(), Vec::new()];
        for _ in 0..self.options.rounds {
            for (edit, costs) in edits.iter().zip(&mut costs) {
                // The first edit after a change of flags finds nothing to build on.
                edit.measure(&self.tools[1], root)?;
                (0..5).try_for_each(|_| edit.measure(&self.tools[1], root).map(|cost| costs.push(cost)))?;
            }
        }
        let [without, with] = costs.map(|costs| self.milliseconds(&costs));
        println!("| {} | {without:.1} ms | {with:.1} ms | {:+.0}% |", edits[0].name, (with / without - 1.0) * 100.0);
        Ok(())
    }
}
