//! Checks gantry on large real programs: the tests of pinned modules, and Go's own formatter and compiler.

mod large;

use std::io::{Error, Result};
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::Parser;
use gantry_suite::{Gantry, Suite};

/// The module that requires the others.
const PINNED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pinned");

#[derive(Parser)]
#[command(about = "Compares gantry with gc on large real programs")]
enum Arguments {
    /// Run the tests of the pinned modules, with loopback as the only network
    Test {
        #[command(flatten)]
        options: gantry_suite::Options,
        /// Tell long tests to shorten their run
        #[arg(long)]
        short: bool,
        /// Patterns as `go list` takes them. By default, those in pinned/packages.txt
        packages: Vec<String>,
    },
    /// Build cmd/gofmt, and format net/http as gc's build of it does
    Gofmt(Gantry),
    /// Build cmd/compile, and compile net/http as the installed compiler does
    Compile(Gantry),
}

fn main() -> ExitCode {
    gantry_suite::exit_code(match Arguments::parse() {
        Arguments::Test { options, short, packages } => test_modules(&options, short, &packages),
        Arguments::Gofmt(gantry) => large::check_gofmt(&gantry),
        Arguments::Compile(gantry) => large::check_compiler(&gantry),
    })
}

fn test_modules(options: &gantry_suite::Options, short: bool, patterns: &[String]) -> Result<bool> {
    let module = Path::new(PINNED);
    output(Command::new("go").args(["mod", "download"]).current_dir(module))?;
    let packages = if patterns.is_empty() {
        let listed = include_str!("pinned/packages.txt").lines().filter(|line| !line.starts_with('#'));
        gantry_suite::list(module, &listed.collect::<Vec<_>>())?
    } else {
        gantry_suite::list(module, patterns)?
    };
    Suite { module, packages, expected: include_str!("expected.txt"), short }.run(options)
}

/// What a command prints, provided that it succeeds.
fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.env("CGO_ENABLED", "0").output()?;
    if !output.status.success() {
        let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let program = command.get_program().display();
        return Err(Error::other(format!("{program} ended with {}:\n{printed}{errors}", output.status)));
    }
    Ok(output.stdout)
}
