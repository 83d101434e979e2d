//! Checks gantry on large real programs: the tests of pinned modules, and Go's own formatter and compiler.

mod large;

use std::collections::BTreeSet;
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
        /// Take every module that the applications in pinned/applications.txt link
        #[arg(long)]
        ecosystem: bool,
        /// Patterns as `go list` takes them, or @FILE for those in a file. By default, pinned/packages.txt
        packages: Vec<String>,
    },
    /// Build cmd/gofmt, and format net/http as gc's build of it does
    Gofmt(Gantry),
    /// Build cmd/compile, and compile net/http as the installed compiler does
    Compile(Gantry),
}

fn main() -> ExitCode {
    gantry_suite::exit_code(match Arguments::parse() {
        Arguments::Test { options, short, ecosystem, packages } => test_modules(&options, short, ecosystem, &packages),
        Arguments::Gofmt(gantry) => large::check_gofmt(&gantry),
        Arguments::Compile(gantry) => large::check_compiler(&gantry),
    })
}

fn listed(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.starts_with('#')).map(String::from)
}

/// A pattern for each module that the applications link.
fn linked_modules() -> Result<BTreeSet<String>> {
    let mut list = Command::new("go");
    list.args(["list", "-deps", "-f", "{{with .Module}}{{.Path}}/...{{end}}"]).current_dir(PINNED);
    let printed = output(list.args(listed(include_str!("pinned/applications.txt"))))?;
    Ok(listed(&String::from_utf8_lossy(&printed)).collect())
}

fn test_modules(options: &gantry_suite::Options, short: bool, ecosystem: bool, words: &[String]) -> Result<bool> {
    let module = Path::new(PINNED);
    let mut patterns = if ecosystem { linked_modules()? } else { BTreeSet::new() };
    for word in words {
        match word.strip_prefix('@') {
            Some(file) => patterns.extend(listed(&std::fs::read_to_string(file)?)),
            None => drop(patterns.insert(word.clone())),
        }
    }
    if patterns.is_empty() {
        patterns.extend(listed(include_str!("pinned/packages.txt")));
    }
    // This downloads what the tests import, so that neither compiler need.
    output(Command::new("go").args(["list", "-e", "-test", "-deps"]).args(&patterns).current_dir(module))?;
    let packages = gantry_suite::list(module, &Vec::from_iter(patterns))?;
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
