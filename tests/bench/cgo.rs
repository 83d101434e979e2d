//! Edits in a program with go-sqlite3, and the cost of calls between Go and C.

use std::process::Command;

use crate::edits::{Edit, Further};
use crate::tool::{self, OUTPUT, Result};
use crate::{Bench, median, workload};

const WORKLOAD: &str = "sqlite";
const EDITS: [Edit; 2] = [
    Edit {
        name: "A plain Go file",
        workload: WORKLOAD,
        file: "main.go",
        function: "func main(",
        further: Further::Nothing,
    },
    Edit {
        name: "A file that imports `C`",
        workload: WORKLOAD,
        file: "calls.go",
        function: "func answer(",
        further: Further::Nothing,
    },
];

impl Bench<'_> {
    pub fn cgo(&mut self) -> Result<()> {
        self.tools.iter_mut().for_each(|tool| tool.has_cgo = true);
        let outcome = self.cgo_edits().and_then(|()| self.cgo_calls());
        self.tools.iter_mut().for_each(|tool| tool.has_cgo = false);
        outcome
    }

    fn cgo_edits(&mut self) -> Result<()> {
        self.table("Edit, build and run with cgo", |bench| {
            EDITS
                .iter()
                .try_for_each(|edit| bench.compare(edit.name, WORKLOAD, true, |tool, root| edit.measure(tool, root)))
        })
    }

    fn cgo_calls(&self) -> Result<()> {
        let directory = tempfile::tempdir_in(self.scratch)?;
        let roots = ["gc", "gantry"].map(|side| directory.path().join(side));
        for ((tool, root), flags) in self.tools.iter().zip(&roots).zip([&[][..], &["--release"]]) {
            workload::lay_out(WORKLOAD, root)?;
            tool.run(root, &[&["build", "-o", OUTPUT], flags, &["./calls"]].concat())?;
        }
        println!("| Call | gc | gantry | Speed-up |\n|---|--:|--:|--:|");
        for (name, argument) in [("A trivial C function", "call"), ("A callback", "callback")] {
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..self.options.rounds {
                for (root, times) in roots.iter().zip(&mut times) {
                    times.push(tool::run(Command::new(root.join(OUTPUT)).arg(argument))?.1.trim().parse()?);
                }
            }
            let [gc, ours] = times.map(median);
            println!("| {name} | {gc:.1} ns | {ours:.1} ns | {:.1}x |", gc / ours);
        }
        println!();
        Ok(())
    }
}
