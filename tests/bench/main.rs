//! Measures gantry's builds beside gc's, in one run, and prints the tables of `docs/performance.md`.

mod applications;
mod cgo;
mod delve;
mod edits;
mod generated;
mod large;
mod libraries;
mod links;
mod speed;
mod testing;
mod tool;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use tool::{Cost, Result, Tool};

#[derive(Parser)]
struct Options {
    /// What to measure; everything by default.
    measures: Vec<Measure>,
    #[arg(long, default_value = "target/release/gantry")]
    gantry: PathBuf,
    /// Each figure is the median of this many runs, which alternate between the two compilers.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Compare processor time instead of elapsed time, which is steadier on a busy machine.
    #[arg(long)]
    cpu: bool,
    /// Keep both compilers' caches here, so that a later run need not build the programs that it times.
    #[arg(long, value_name = "DIRECTORY")]
    caches: Option<PathBuf>,
    #[arg(long, default_value_t = 600)]
    soak_seconds: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Measure {
    /// Edit, build and run.
    Edit,
    /// From an edit to the first breakpoint under `dlv debug`.
    Delve,
    /// A build with nothing to do.
    Unchanged,
    /// A build from an empty cache.
    Cold,
    /// gantry alone, on generated modules of 100,000 and 1,000,000 lines.
    Scale,
    /// Edits, commits and tests in nats-server.
    Large,
    /// Release builds of nats-server.
    LargeRelease,
    /// The run time of debug builds of ordinary programs.
    Debug,
    /// The same for release builds.
    Programs,
    /// Release builds of programs that drive third-party libraries.
    Libraries,
    /// The same in debug builds.
    LibrariesDebug,
    /// One mechanism of the language or of std at a time, in release builds.
    Mechanisms,
    /// Tests and programs under the race detector.
    Race,
    /// How many inputs a fuzzer tries, and whether it gets past constants.
    Fuzz,
    /// Edits and calls in programs with cgo. It needs SQLite's library and header.
    Cgo,
    /// What vet adds to an edit and its test.
    Vet,
    /// The standard library's own benchmarks, in release builds.
    Library,
    /// Goroutines, channels, locks, defer, interface calls, allocation and maps, in release builds.
    Primitives,
    /// A release build of a JSON service under load.
    Service,
    /// The same service under bursts of a thousand connections, for ten minutes.
    Soak,
    /// The time and the memory of many goroutines, in release builds.
    Goroutines,
    /// Release builds of Go's compiler and of esbuild at work.
    Applications,
    /// The size of release builds of nats-server and esbuild.
    Sizes,
    /// The size and the build time under each kind of release link.
    Links,
}

struct Bench<'a> {
    options: &'a Options,
    scratch: &'a Path,
    tools: [Tool; 2],
    ratios: Vec<f64>,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

impl Bench<'_> {
    fn milliseconds(&self, costs: &[Cost]) -> f64 {
        median(
            costs
                .iter()
                .map(|cost| if self.options.cpu { cost.cpu } else { cost.elapsed }.as_secs_f64() * 1e3)
                .collect(),
        )
    }

    /// Prints one row. Each compiler has its own copy of the workload.
    fn compare(
        &mut self,
        name: &str,
        workload: &str,
        warm: bool,
        measure: impl Fn(&Tool, &Path) -> Result<Cost>,
    ) -> Result<()> {
        let directory = tempfile::tempdir_in(self.scratch)?;
        let roots = ["gc", "gantry"].map(|side| directory.path().join(side));
        let mut costs = [Vec::new(), Vec::new()];
        for (tool, root) in self.tools.iter().zip(&roots) {
            workload::lay_out(workload, root)?;
            if warm {
                measure(tool, root)?;
            }
        }
        for _ in 0..if warm { self.options.rounds } else { self.options.rounds.min(3) } {
            for ((tool, root), costs) in self.tools.iter().zip(&roots).zip(&mut costs) {
                costs.push(measure(tool, root)?);
            }
        }
        let [gc, ours] = costs.each_ref().map(|costs| self.milliseconds(costs));
        let memory = costs[1].iter().map(|cost| cost.peak_bytes >> 20).max().unwrap_or(0);
        println!("| {name} | {gc:.0} ms | {ours:.0} ms | {:.1}x | {memory} MB |", gc / ours);
        self.ratios.push(gc / ours);
        Ok(())
    }

    fn table(&mut self, title: &str, rows: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        println!("| {title} | gc | gantry | Speed-up | gantry's peak memory |\n|---|--:|--:|--:|--:|");
        rows(self)?;
        let mean = geometric_mean(&std::mem::take(&mut self.ratios));
        println!("| **Geometric mean** | | | **{mean:.1}x** | |\n");
        Ok(())
    }

    fn scale(&self) -> Result<()> {
        println!(
            "| Generated module | Cold build | Its peak memory | Body edit | Nothing changed |\n|---|--:|--:|--:|--:|"
        );
        for lines in [100_000, 1_000_000] {
            let directory = tempfile::tempdir_in(self.scratch)?;
            let (root, tool) = (directory.path().join("module"), self.tools[1].with_cache(directory.path()));
            generated::write(&root, lines)?;
            let cold = tool.build(&root)?;
            let repeat = |measure: &dyn Fn() -> Result<Cost>| -> Result<f64> {
                Ok(self.milliseconds(&(0..self.options.rounds).map(|_| measure()).collect::<Result<Vec<_>>>()?))
            };
            let (edit, unchanged) =
                (repeat(&|| generated::EDIT.measure(&tool, &root))?, repeat(&|| tool.build(&root))?);
            let (time, memory) = (self.milliseconds(&[cold]), cold.peak_bytes >> 20);
            println!("| {lines} lines | {time:.0} ms | {memory} MB | {edit:.0} ms | {unchanged:.0} ms |");
        }
        println!();
        Ok(())
    }

    fn run(&mut self, measure: Measure) -> Result<()> {
        match measure {
            Measure::Edit => self.table("Edit, build and run", |bench| {
                edits::ALL.iter().filter(|edit| edit.can_be_measured()).try_for_each(|edit| {
                    bench.compare(edit.name, edit.workload, true, |tool, root| edit.measure(tool, root))
                })
            }),
            Measure::Delve => self.delve(),
            Measure::Unchanged => self.table("Nothing changed", |bench| {
                workload::ALL.iter().try_for_each(|name| bench.compare(name, name, true, Tool::build))
            }),
            Measure::Cold => self.table("Empty cache", |bench| {
                let scratch = bench.scratch;
                let cold = |tool: &Tool, root: &Path| {
                    let _ = fs::remove_file(root.join(tool::OUTPUT));
                    tool.with_cache(tempfile::tempdir_in(scratch)?.path()).build(root)
                };
                workload::ALL.iter().try_for_each(|name| bench.compare(name, name, false, cold))
            }),
            Measure::Scale => self.scale(),
            Measure::Large => self.large(),
            Measure::LargeRelease => self.large_release(),
            Measure::Debug => self.programs_with("Program, in a debug build", &["build"], &[]),
            Measure::Programs => self.programs_with("Program", &["build"], &["--release"]),
            Measure::Libraries => self.libraries("Workload", &["--release"]),
            Measure::LibrariesDebug => self.libraries("Workload, in a debug build", &[]),
            Measure::Mechanisms => self.operations("mechanisms"),
            Measure::Race => self.race(),
            Measure::Fuzz => self.fuzz(),
            Measure::Cgo => self.cgo(),
            Measure::Vet => self.vet(),
            Measure::Library => self.library(),
            Measure::Primitives => self.operations("primitives"),
            Measure::Service => self.service(),
            Measure::Soak => self.soak(),
            Measure::Goroutines => self.goroutines(),
            Measure::Applications => self.applications(),
            Measure::Sizes => self.sizes(),
            Measure::Links => self.links(),
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let gantry = fs::canonicalize(&options.gantry).map_err(|error| format!("{}: {error}", options.gantry.display()))?;
    let caches = std::path::absolute(options.caches.as_deref().unwrap_or(scratch.path()))?;
    let tools = [Tool::new("go".into(), &caches), Tool::new(gantry, &caches)];
    let mut bench = Bench { options, scratch: scratch.path(), tools, ratios: Vec::new() };
    let measures = if options.measures.is_empty() { Measure::value_variants() } else { &options.measures };
    measures.iter().try_for_each(|&measure| bench.run(measure))
}

fn main() -> ExitCode {
    run(&Options::parse()).map_or_else(
        |error| {
            eprintln!("gantry-bench: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
