//! Runs the short tests of the standard library with gantry, and compares each top-level test with gc.

use std::process::ExitCode;

use clap::Parser;
use gantry_suite::Suite;

#[derive(Parser)]
#[command(about = "Runs the standard library's short tests with gantry, with loopback as the only network")]
struct Arguments {
    #[command(flatten)]
    options: gantry_suite::Options,
    /// Leave out `-short`, under which many tests of cgo are skipped
    #[arg(long)]
    long: bool,
    /// Take only the tests of the files that have this in their names
    #[arg(long, value_name = "TEXT")]
    files: Option<String>,
    /// Patterns as `go list` takes them. By default, the public packages other than the runtime's
    packages: Vec<String>,
}

fn main() -> ExitCode {
    gantry_suite::exit_code(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> std::io::Result<bool> {
    arguments.options.apply();
    let empty = tempfile::tempdir()?;
    let module = empty.path();
    let tags = if arguments.options.gantry.flags().contains(&"-race".into()) { "-tags=race" } else { "-tags=" };
    let mut packages: Vec<gantry_suite::Package> = if arguments.packages.is_empty() {
        gantry_suite::list(module, &[tags, "std"])?.into_iter().filter(|package| is_public(&package.path)).collect()
    } else {
        gantry_suite::list(module, &[&[tags.to_string()], &arguments.packages[..]].concat())?
    };
    if let Some(part) = &arguments.files {
        packages.iter_mut().try_for_each(|package| package.narrow(part))?;
    }
    let expected = match arguments.options.gantry.release {
        false => include_str!("expected.txt"),
        true => concat!(include_str!("expected.txt"), include_str!("expected-release.txt")),
    };
    Suite { module, packages, expected, short: !arguments.long }.run(&arguments.options)
}

fn is_public(path: &str) -> bool {
    !path.starts_with("runtime") && path.split('/').all(|element| element != "internal" && element != "vendor")
}
