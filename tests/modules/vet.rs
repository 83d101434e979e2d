//! Compares what `gantry test` and `go test` report of vet's checks. No test runs.

use std::collections::BTreeSet;
use std::fs;
use std::io::Result;
use std::path::Path;
use std::process::Command;

use gantry_suite::{Gantry, go_env};

use crate::{PINNED, output};

const ANALYSERS: [&str; 11] = [
    "atomic",
    "bools",
    "buildtag",
    "directive",
    "errorsas",
    "ifaceassert",
    "nilfunc",
    "printf",
    "slog",
    "stringintconv",
    "tests",
];

/// Packages in one command, which holds them all in memory.
const BATCH: usize = 200;

/// The lines that `test` prints about sources.
fn findings(program: &Path, directory: &Path, patterns: &[String]) -> Result<BTreeSet<String>> {
    let mut test = Command::new(program);
    test.args(["test", "-exec=true", "-ldflags=-w"]).args(patterns).current_dir(directory);
    let printed = test.env("CGO_ENABLED", "0").env("GANTRY_HANDOVER", "off").output()?.stderr;
    Ok(String::from_utf8_lossy(&printed).lines().map(String::from).collect())
}

/// Prints the lines that only one of the two has, and counts them.
fn differences(ours: &BTreeSet<String>, theirs: &BTreeSet<String>) -> usize {
    let only = |side: &str, lines: &BTreeSet<String>, others| {
        lines.difference(others).inspect(|line| println!("only {side}: {line}")).count()
    };
    only("gantry", ours, theirs) + only("go", theirs, ours)
}

/// Makes a workspace of a GOPATH tree.
fn lay_out(sources: &Path, workspace: &Path) -> Result<()> {
    let version = go_env("GOVERSION")?.replace("go", "go ");
    let mut names = Vec::new();
    for package in fs::read_dir(sources)? {
        let package = package?;
        let directory = workspace.join(package.file_name());
        fs::create_dir_all(&directory)?;
        for file in fs::read_dir(package.path())? {
            let file = file?;
            // vet overlooks its own tests' expectations, which quote the constraints that they are about.
            fs::write(directory.join(file.file_name()), fs::read_to_string(file.path())?.replace(r"\+build", "build"))?;
        }
        let name = package.file_name().display().to_string();
        fs::write(directory.join("go.mod"), format!("module {name}\n{version}\n"))?;
        names.push(name);
    }
    let uses: String = names.iter().map(|name| format!("use ./{name}\n")).collect();
    fs::write(workspace.join("go.work"), format!("{version}\n{uses}"))
}

pub fn check_testdata(gantry: &Gantry) -> Result<bool> {
    let mut download = Command::new("go");
    output(download.args(["mod", "download", "golang.org/x/tools"]).current_dir(PINNED))?;
    let mut list = Command::new("go");
    let tools = output(list.args(["list", "-m", "-f", "{{.Dir}}", "golang.org/x/tools"]).current_dir(PINNED))?;
    let passes = Path::new(String::from_utf8_lossy(&tools).trim()).join("go/analysis/passes");
    let mut wrong = 0;
    for analyser in ANALYSERS {
        let sources = passes.join(analyser).join("testdata/src");
        for package in fs::read_dir(&sources)? {
            // Each has its own copy: what `go` says of a package depends on whether it has vetted the importers.
            let (package, workspace) = (package?.file_name().display().to_string(), tempfile::tempdir()?);
            lay_out(&sources, workspace.path())?;
            let directory = workspace.path().join(&package);
            // It does not assemble, and the Go files beside it are worth checking.
            let _ = fs::remove_file(directory.join("misplaced.s"));
            if output(Command::new("go").args(["list", "-export"]).current_dir(&directory)).is_err() {
                println!("{analyser}/{package}: does not compile");
                continue;
            }
            let theirs = findings(Path::new("go"), &directory, &[])?;
            let differing = differences(&findings(&gantry.program()?, &directory, &[])?, &theirs);
            println!("{analyser}/{package}: go prints {} lines, and {differing} differ", theirs.len());
            wrong += differing;
        }
    }
    Ok(wrong == 0)
}

/// `go` is asked only about the packages that compile and in which gantry finds something, since it takes far longer.
pub fn check_packages(gantry: &Gantry, packages: &[String]) -> Result<bool> {
    let check = |flags: &[&str], packages: &[String]| {
        // Showing a function that does not exist saves all code generation.
        let flags = ["-emit=ssa:nothing.here"].iter().chain(flags).map(|flag| flag.to_string());
        findings(&gantry.program()?, Path::new(PINNED), &Vec::from_iter(flags.chain(packages.iter().cloned())))
    };
    let mut flawed = Vec::new();
    for batch in packages.chunks(BATCH) {
        let printed = check(&[], batch)?;
        let is_named =
            |package: &&String| ["", "_test"].iter().any(|variant| printed.contains(&format!("# {package}{variant}")));
        for package in batch.iter().filter(is_named) {
            flawed.extend(check(&["-vet=off"], std::slice::from_ref(package))?.is_empty().then(|| package.clone()));
        }
    }
    let (ours, theirs) = match flawed.is_empty() {
        true => Default::default(),
        false => (check(&[], &flawed)?, findings(Path::new("go"), Path::new(PINNED), &flawed)?),
    };
    let differing = differences(&ours, &theirs);
    println!(
        "{} packages, {} with findings: go prints {} lines, and {differing} differ",
        packages.len(),
        flawed.len(),
        theirs.len()
    );
    Ok(differing == 0)
}
