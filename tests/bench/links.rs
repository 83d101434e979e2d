//! The size and the build time of the `service` workload under each kind of release link.

use std::fs;

use crate::tool::{OUTPUT, Result, Tool};
use crate::{Bench, edits, workload};

const STRIPPED: &str = "-trimpath '-ldflags=-s -w'";
const KINDS: [(&str, &str); 4] = [
    ("No planner, no LTO", "-lto=off -deadcode=false"),
    ("Planner, no LTO", "-lto=off"),
    ("Planner, ThinLTO `-O=2`", ""),
    ("Planner, ThinLTO `-O=z`", "-O=z"),
];

impl Bench<'_> {
    pub fn links(&self) -> Result<()> {
        println!("| `service` | Size | Empty cache | After an edit to the handler |\n|---|--:|--:|--:|");
        let gc = self.link(&self.tools[0], STRIPPED)?;
        let row = |name: &str, figures: [f64; 3]| {
            let cell = |index: usize, digits, unit| {
                format!("{:.digits$} {unit} ({:.2}x)", figures[index], figures[index] / gc[index])
            };
            println!("| {name} | {} | {} | {} |", cell(0, 0, "KiB"), cell(1, 1, "s"), cell(2, 2, "s"));
        };
        row("gc", gc);
        for (name, flags) in KINDS {
            row(name, self.link(&self.tools[1], &format!("{STRIPPED} -release {flags}"))?);
        }
        println!();
        Ok(())
    }

    fn link(&self, tool: &Tool, flags: &str) -> Result<[f64; 3]> {
        let directory = tempfile::tempdir_in(self.scratch)?;
        let (root, tool) = (directory.path().join("module"), tool.with_cache(directory.path()).with_flags(flags));
        let edit = edits::ALL.iter().find(|edit| edit.workload == "service").expect("the service has edits");
        workload::lay_out(edit.workload, &root)?;
        let cold = tool.build(&root)?;
        let size = fs::metadata(root.join(OUTPUT))?.len();
        // The first edit also brings in the code of its println.
        edit.measure(&tool, &root)?;
        let edits = (0..self.options.rounds).map(|_| edit.measure(&tool, &root)).collect::<Result<Vec<_>>>()?;
        Ok([size as f64 / 1024.0, self.milliseconds(&[cold]) / 1e3, self.milliseconds(&edits) / 1e3])
    }
}
