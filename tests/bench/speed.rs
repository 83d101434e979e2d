//! How fast the programs run that the two compilers build. gantry builds them with `--release`, unless told otherwise.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tool::{Result, Tool, run};
use crate::{Bench, geometric_mean, median, workload};

const LIBRARY_BENCHMARKS: &str = include_str!("library-benchmarks.txt");

/// Each compiler's samples of a cost, by the name of what was measured.
#[derive(Default)]
pub struct Samples(BTreeMap<String, [Vec<f64>; 2]>);

impl Samples {
    pub fn add(&mut self, name: &str, side: usize, cost: f64) {
        self.0.entry(name.into()).or_default()[side].push(cost);
    }

    pub fn print(self, title: &str, unit: &str, with_mean: bool) {
        println!("| {title} | gc | gantry | gc over gantry |\n|---|--:|--:|--:|");
        let mut ratios = Vec::new();
        for (name, samples) in self.0 {
            let [gc, ours] = samples.map(median);
            println!("| {name} | {gc:.1}{unit} | {ours:.1}{unit} | {:.2}x |", gc / ours);
            ratios.push(gc / ours);
        }
        if with_mean {
            println!("| **Geometric mean** | | | **{:.2}x** |", geometric_mean(&ratios));
        }
        println!();
    }
}

impl Bench<'_> {
    /// Runs `build` or `test -c` with each compiler, and returns the two executables.
    pub fn executables(&self, root: &Path, command: &[&str], target: &str) -> Result<[PathBuf; 2]> {
        self.executables_with(root, command, &["--release"], target)
    }

    /// `ours` are gantry's own flags.
    pub fn executables_with(&self, root: &Path, command: &[&str], ours: &[&str], target: &str) -> Result<[PathBuf; 2]> {
        let build = |tool: &Tool, name: &str, flags: &[&str]| -> Result<PathBuf> {
            let output = self.scratch.join(name);
            tool.run(root, &[command, flags, &["-o", &output.to_string_lossy(), target]].concat())?;
            Ok(output)
        };
        Ok([build(&self.tools[0], "by-gc", &[])?, build(&self.tools[1], "by-gantry", ours)?])
    }

    /// The executables in turn, for each round.
    pub fn alternate<'e>(&self, executables: &'e [PathBuf; 2]) -> impl Iterator<Item = (usize, &'e PathBuf)> {
        (0..self.options.rounds).flat_map(|_| executables.iter().enumerate())
    }

    pub fn workload(&self, name: &str) -> Result<PathBuf> {
        let root = self.scratch.join(name);
        workload::lay_out(name, &root).map(|()| root)
    }

    pub fn programs_with(&self, title: &str, command: &[&str], flags: &[&str]) -> Result<()> {
        let mut samples = Samples::default();
        for program in fs::read_dir(self.workload("programs")?)? {
            let program = program?;
            let (name, root) = (program.file_name().to_string_lossy().into_owned(), program.path());
            for (side, executable) in self.alternate(&self.executables_with(&root, command, flags, "main.go")?) {
                let (cost, output) = run(Command::new(executable).env("GORACE", "atexit_sleep_ms=0"))?;
                if output != fs::read_to_string(root.join("want.txt"))? {
                    return Err(format!("{name} printed\n{output}").into());
                }
                samples.add(&name, side, self.milliseconds(&[cost]));
            }
        }
        samples.print(title, " ms", true);
        Ok(())
    }

    fn go_benchmarks(&self, root: &Path, package: &str, patterns: &[String], samples: &mut Samples) -> Result<()> {
        let executables = self.executables(root, &["test", "-c"], package)?;
        for pattern in patterns {
            for (side, executable) in self.alternate(&executables) {
                let flags = ["-test.run=^$", "-test.benchtime=100ms", "-test.bench", pattern];
                let output = run(Command::new(executable).args(flags).current_dir(root))?.1;
                let mut found = false;
                for line in output.lines() {
                    if let [name, _, time, "ns/op", ..] = line.split_whitespace().collect::<Vec<_>>()[..] {
                        let name = name.trim_start_matches("Benchmark");
                        let name = name.rsplit_once('-').map_or(name, |(name, _processors)| name);
                        samples.add(format!("{package} {name}").trim_start_matches(". "), side, time.parse()?);
                        found = true;
                    }
                }
                if !found {
                    return Err(format!("{package} has no benchmark {pattern}").into());
                }
            }
        }
        Ok(())
    }

    pub fn library(&self) -> Result<()> {
        let goroot = run(Command::new("go").args(["env", "GOROOT"]))?.1;
        let mut samples = Samples::default();
        for line in LIBRARY_BENCHMARKS.lines().filter(|line| !line.starts_with('#')) {
            let (package, names) = line.split_once(' ').ok_or("a package without benchmarks")?;
            let patterns: Vec<_> = names.split(' ').map(|name| format!("^{}$", name.replace('/', "$/^"))).collect();
            self.go_benchmarks(&Path::new(goroot.trim()).join("src").join(package), package, &patterns, &mut samples)?;
        }
        samples.print("Library benchmark", " ns", true);
        Ok(())
    }

    pub fn operations(&self, workload: &str) -> Result<()> {
        let mut samples = Samples::default();
        self.go_benchmarks(&self.workload(workload)?, ".", &[".".into()], &mut samples)?;
        samples.print("Operation", " ns", false);
        Ok(())
    }

    pub fn soak(&self) -> Result<()> {
        let executables = self.executables(&self.workload("load")?, &["build"], ".")?;
        let length = format!("{}s", self.options.soak_seconds);
        let output = run(Command::new(&executables[0]).args(["soak", &length]).args(&executables))?.1;
        let measures = [
            ("Resident memory at rest, MB", 1024.0),
            ("Peak memory, MB", 1024.0),
            ("99.9th percentile, ms", 1e3),
            ("Longest pause, ms", 1e3),
        ];
        let mut samples = Samples::default();
        for (side, line) in output.lines().enumerate() {
            for ((name, unit), figure) in measures.into_iter().zip(line.split(' ')) {
                samples.add(name, side, figure.parse::<f64>()? / unit);
            }
        }
        samples.print("JSON service in bursts", "", false);
        Ok(())
    }

    /// Many goroutines: their time, and their memory with the page tables.
    pub fn goroutines(&self) -> Result<()> {
        let executables = self.executables(&self.workload("goroutines")?, &["build"], ".")?;
        let mut samples = Samples::default();
        for scenario in ["parked", "waiting", "waves", "idle", "stall"] {
            for (side, executable) in self.alternate(&executables) {
                for line in run(Command::new(executable).arg(scenario))?.1.lines() {
                    let (name, figure) = line.rsplit_once(": ").ok_or("a figure without a name")?;
                    samples.add(name, side, figure.parse()?);
                }
            }
        }
        samples.print("Goroutines", "", false);
        Ok(())
    }

    /// gc's build is the client of both servers.
    pub fn service(&self) -> Result<()> {
        let executables = self.executables(&self.workload("load")?, &["build"], ".")?;
        let mut samples = Samples::default();
        for (side, server) in self.alternate(&executables) {
            let output = run(Command::new(&executables[0]).arg(server))?.1;
            let figures: Vec<f64> = output.split_whitespace().map(str::parse).collect::<std::result::Result<_, _>>()?;
            let [rate, percentile, peak] = figures[..] else {
                return Err(format!("the client printed {output}").into());
            };
            samples.add("Time per request, µs", side, 1e6 / rate);
            samples.add("99th percentile, µs", side, percentile);
            samples.add("Peak memory, MB", side, peak / 1024.0);
        }
        samples.print("JSON service", "", false);
        Ok(())
    }
}
