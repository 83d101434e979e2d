//! Measures how the cost of a debug build grows from a tenth of each shape's size to all of it.

use std::io::{Error, Result};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use gantry_robustness::shapes::SHAPES;

const USAGE: &str = "usage: scaling GANTRY DIRECTORY [SHAPE...]";
const TIMEOUT_SECONDS: &str = "20";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [gantry, directory, names @ ..] = &arguments[..] else { return Err(Error::other(USAGE)) };
    let (gantry, directory) = (fs::canonicalize(gantry)?, Path::new(directory));
    fs::create_dir_all(directory)?;
    measure(&gantry, directory, "package main\nfunc main() {}")?;
    println!("| Shape | Size | Seconds | MB | Time, to a tenth | Memory, to a tenth |\n|---|--:|--:|--:|--:|--:|");
    for shape in SHAPES.iter().filter(|shape| names.is_empty() || names.iter().any(|name| name == shape.name)) {
        let measured = [shape.size / 10, shape.size].map(|size| measure(&gantry, directory, &shape.program(size)));
        print!("| {} | {} | ", shape.name, shape.size);
        match measured {
            [Ok(small), Ok((seconds, megabytes))] => {
                println!("{seconds:.2} | {megabytes:.0} | {:.1} | {:.1} |", seconds / small.0, megabytes / small.1);
            }
            [Err(error), _] | [_, Err(error)] => println!("{error} |"),
        }
    }
    Ok(())
}

/// The processor seconds and the peak megabytes of one build.
fn measure(gantry: &Path, directory: &Path, program: &str) -> Result<(f64, f64)> {
    // The line keeps an earlier run's package from being found in the cache.
    fs::write(directory.join("main.go"), format!("{program}\nvar Run = {}\n", std::process::id()))?;
    let mut command = Command::new("time");
    command.args(["-f", "%U %S %M", "timeout", TIMEOUT_SECONDS]).arg(gantry).args(["build", "-o", "main", "main.go"]);
    let output = command.current_dir(directory).output()?;
    let report = String::from_utf8_lossy(&output.stderr);
    match report.split_whitespace().map(str::parse).collect::<std::result::Result<Vec<f64>, _>>().as_deref() {
        Ok([user, system, kilobytes]) => Ok((user + system, kilobytes / 1024.0)),
        _ => Err(Error::other(report.split_whitespace().take(30).collect::<Vec<_>>().join(" "))),
    }
}
