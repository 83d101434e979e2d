//! Programs that drive third-party libraries, at the versions that the ecosystem suite pins.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::tool::{Cost, Result, run};
use crate::{Bench, geometric_mean, median};

const TUNED: [&str; 8] = ["lua", "markdown", "cbor", "decimal", "image", "routes", "heap", "maps"];
/// No change is chosen by its effect on these.
const HELD_OUT: [&str; 4] = ["jq", "yaml", "zstd", "store"];

/// gc's processor time and elapsed time over gantry's, and gantry's peak memory over gc's.
type Ratios = [f64; 3];

fn ratios(costs: [Vec<Cost>; 2]) -> Ratios {
    let compare = |figure: fn(&Cost) -> f64| {
        let [gc, ours] = costs.each_ref().map(|costs| median(costs.iter().map(figure).collect()));
        gc / ours
    };
    let memory = compare(|cost| cost.peak_bytes as f64).recip();
    [compare(|cost| cost.cpu.as_secs_f64()), compare(|cost| cost.elapsed.as_secs_f64()), memory]
}

fn print_row(name: &str, [cpu, elapsed, memory]: Ratios) {
    println!("| {name} | {cpu:.2}x | {elapsed:.2}x | {memory:.2} |");
}

fn mean(rows: &[Ratios]) -> Ratios {
    std::array::from_fn(|column| geometric_mean(&Vec::from_iter(rows.iter().map(|row| row[column]))))
}

impl Bench<'_> {
    pub fn libraries(&self, title: &str, flags: &[&str]) -> Result<()> {
        let (root, pinned) =
            (self.workload("libraries")?, Path::new(env!("CARGO_MANIFEST_DIR")).join("../modules/pinned"));
        for file in ["go.mod", "go.sum"] {
            fs::copy(pinned.join(file), root.join(file))?;
        }
        println!("| {title} | Processor time | Elapsed | Peak memory, as a share of gc's |\n|---|--:|--:|--:|");
        let mut rows = Vec::new();
        for name in TUNED.into_iter().chain(HELD_OUT) {
            let (mut costs, mut first_output) = ([Vec::new(), Vec::new()], None);
            let executables = self.executables_with(&root, &["build"], flags, &format!("./{name}"))?;
            for (side, executable) in self.alternate(&executables) {
                let (cost, output) = run(&mut Command::new(executable))?;
                if *first_output.get_or_insert_with(|| output.clone()) != output {
                    return Err(format!("{name}: the two builds give different results").into());
                }
                costs[side].push(cost);
            }
            let row = ratios(costs);
            print_row(name, row);
            rows.push(row);
        }
        print_row("Mean of the four that are held out", mean(&rows[TUNED.len()..]));
        print_row("**Geometric mean**", mean(&rows));
        println!();
        Ok(())
    }
}
