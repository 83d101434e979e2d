//! Measures how the cost of a debug build grows from a tenth of each shape's size to all of it.

use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gantry_robustness::shapes::SHAPES;

const USAGE: &str = "usage: scaling GANTRY DIRECTORY [SHAPE...]";
/// A short build is mostly noise, so it is repeated more often.
const RUNS: [u32; 2] = [6, 2];

/// Builds with a fresh copy of the warm cache, and prints the peak kilobytes and the user seconds. System time is left
/// out: it is mostly the clearing of pages, which the memory already shows.
const BUILD: &str = r#"rm -rf cache main && cp -a warm cache && TIMEFORMAT=%3U &&
    time GANTRY_CACHE=$PWD/cache command time -f %M timeout 120 "$0" build -o main main.go"#;

struct Bench {
    gantry: PathBuf,
    directory: PathBuf,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [gantry, directory, names @ ..] = &arguments[..] else { return Err(Error::other(USAGE)) };
    let bench = Bench::new(Path::new(gantry), Path::new(directory))?;
    println!("| Shape | Size | Seconds | MB | Time, to a tenth | Memory, to a tenth |\n|---|--:|--:|--:|--:|--:|");
    for shape in SHAPES.iter().filter(|shape| names.is_empty() || names.iter().any(|name| name == shape.name)) {
        let small = bench.measure(&shape.program(shape.size / 10), RUNS[0])?;
        let (seconds, megabytes) = bench.measure(&shape.program(shape.size), RUNS[1])?;
        let (time, memory) = (seconds / small.0, megabytes / small.1);
        println!("| {} | {} | {seconds:.2} | {megabytes:.0} | {time:.1} | {memory:.1} |", shape.name, shape.size);
    }
    Ok(())
}

impl Bench {
    /// Leaves the runtime in the warm cache.
    fn new(gantry: &Path, directory: &Path) -> Result<Bench> {
        fs::create_dir_all(directory.join("warm"))?;
        let bench = Bench { gantry: fs::canonicalize(gantry)?, directory: directory.into() };
        bench.measure("package main\nfunc main() {}", 1)?;
        fs::remove_dir_all(directory.join("warm"))?;
        fs::rename(directory.join("cache"), directory.join("warm"))?;
        Ok(bench)
    }

    /// The mean user seconds and peak megabytes of a build.
    fn measure(&self, program: &str, runs: u32) -> Result<(f64, f64)> {
        fs::write(self.directory.join("main.go"), program)?;
        let mut total = (0.0, 0.0);
        for _ in 0..runs {
            let mut command = Command::new("bash");
            let output = command.args(["-c", BUILD]).arg(&self.gantry).current_dir(&self.directory).output()?;
            let report = String::from_utf8_lossy(&output.stderr);
            let numbers: std::result::Result<Vec<f64>, _> = report.split_whitespace().map(str::parse).collect();
            let Ok(&[kilobytes, seconds]) = numbers.as_deref() else { return Err(Error::other(report)) };
            total = (total.0 + seconds, total.1 + kilobytes / 1024.0);
        }
        Ok((total.0 / f64::from(runs), total.1 / f64::from(runs)))
    }
}
