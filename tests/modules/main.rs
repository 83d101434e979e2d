//! Checks gantry on large real programs: the tests of pinned modules, and Go's own formatter and compiler.

mod large;
mod vet;

use std::collections::BTreeSet;
use std::io::{Error, Result};
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::Parser;
use gantry_suite::{Gantry, Package, Suite};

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
        #[command(flatten)]
        choice: Choice,
    },
    /// Check that vet finds nothing in the pinned modules that `go test` does not
    Vet {
        #[command(flatten)]
        gantry: Gantry,
        #[command(flatten)]
        choice: Choice,
    },
    /// Check that vet reports what `go test` does in the testdata of x/tools' analysers
    VetTestdata(Gantry),
    /// Build cmd/gofmt, and format net/http as gc's build of it does
    Gofmt(Gantry),
    /// Build cmd/compile, and compile net/http as the installed compiler does
    Compile(Gantry),
}

#[derive(clap::Args)]
struct Choice {
    /// Take every module that the applications in pinned/applications.txt link
    #[arg(long)]
    ecosystem: bool,
    /// Patterns as `go list` takes them, or @FILE for those in a file. By default, pinned/packages.txt
    packages: Vec<String>,
}

fn main() -> ExitCode {
    gantry_suite::exit_code(match Arguments::parse() {
        Arguments::Test { options, short, choice } => {
            options.apply();
            choice.packages().and_then(|packages| {
                Suite { module: Path::new(PINNED), packages, expected: include_str!("expected.txt"), short }
                    .run(&options)
            })
        }
        Arguments::Vet { gantry, choice } => choice.packages().and_then(|packages| {
            vet::check_packages(&gantry, &Vec::from_iter(packages.into_iter().map(|package| package.path)))
        }),
        Arguments::VetTestdata(gantry) => vet::check_testdata(&gantry),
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

impl Choice {
    fn packages(&self) -> Result<Vec<Package>> {
        let module = Path::new(PINNED);
        let mut patterns = if self.ecosystem { linked_modules()? } else { BTreeSet::new() };
        for word in &self.packages {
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
        gantry_suite::list(module, &Vec::from_iter(patterns))
    }
}

/// What a command prints, provided that it succeeds.
fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.env("CGO_ENABLED", gantry_suite::cgo_setting()).output()?;
    if !output.status.success() {
        let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let program = command.get_program().display();
        return Err(Error::other(format!("{program} ended with {}:\n{printed}{errors}", output.status)));
    }
    Ok(output.stdout)
}
