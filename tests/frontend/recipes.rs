//! The tests in `GOROOT/test`, whose first comment says what gc must do with them.

use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_check::Config;
use regex_lite::{Captures, Regex};

use crate::goroot::{Goroot, config, sorted_entries};
use crate::marks::{Marks, base_name};
use crate::tally::{Outcome, Tally};

/// How many errors are printed without `-e`.
const DEFAULT_ERROR_LIMIT: usize = 10;

pub fn run_errorcheck(goroot: &'static Goroot, tally: &mut Tally) {
    run(
        goroot,
        tally,
        &["errorcheck", "errorcheckdir", "errorcheckandrundir", "errorcheckoutput", "errorcheckwithauto"],
    );
}

/// The tests that gc compiles, which must have no errors.
pub fn run_valid(goroot: &'static Goroot, tally: &mut Tally) {
    run(goroot, tally, &["run", "runoutput", "rundir", "compile", "compiledir", "build"]);
}

fn run(goroot: &'static Goroot, tally: &mut Tally, actions: &[&str]) {
    let root = goroot.path.join("test");
    let is_group = |path: &PathBuf| path.is_dir() && path.extension().is_none();
    let mut directories = vec![root.clone()];
    while let Some(directory) = directories.pop() {
        let (groups, files): (Vec<_>, Vec<_>) = sorted_entries(&directory).into_iter().partition(is_group);
        directories.extend(groups);
        for file in files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "go")) {
            let source = read_lossy(file);
            let recipe = source.lines().find(|line| !line.is_empty() && !line.starts_with("//go:build"));
            let words: Vec<_> = recipe.unwrap_or_default().trim_start_matches("//").split_whitespace().collect();
            if let [action, flags @ ..] = words.as_slice()
                && actions.contains(action)
            {
                let name = file.strip_prefix(&root).expect("the test is under the root");
                let siblings = flags.iter().filter(|word| word.ends_with(".go")).map(|word| directory.join(word));
                let files: Vec<_> = std::iter::once(file.clone()).chain(siblings).collect();
                let is_marked = action.starts_with("errorcheck");
                tally.run(&name.to_string_lossy(), || match *action {
                    "errorcheckoutput" => check_output(goroot, &files),
                    _ if action.ends_with("dir") => run_one(
                        goroot,
                        &packages_in(&file.with_extension("dir"), flags.contains(&"-s")),
                        flags,
                        is_marked,
                    ),
                    _ => run_one(goroot, &[("p".to_string(), files)], flags, is_marked),
                });
            }
        }
    }
}

/// The files are a program that prints the test.
fn check_output(goroot: &'static Goroot, files: &[PathBuf]) -> Outcome {
    let output = Command::new("go").arg("run").args(files).output().expect("go is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let test = tempfile::Builder::new().suffix(".go").tempfile().expect("a temporary file can be made");
    std::fs::write(&test, output.stdout).expect("a temporary file can be written");
    run_one(goroot, &[("p".to_string(), vec![test.path().into()])], &[], true)
}

fn read_lossy(file: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(file).expect("the test is readable")).into_owned()
}

/// Groups the files by package clause. A package's path is `test/` and the name of its first file.
fn packages_in(directory: &Path, one_file_each: bool) -> Vec<(String, Vec<PathBuf>)> {
    let clause = Regex::new(r"(?m)^package (\S+)").expect("valid");
    let mut groups: Vec<(String, Vec<PathBuf>)> = Vec::new();
    for file in sorted_entries(directory).into_iter().filter(|file| file.extension().is_some_and(|end| end == "go")) {
        let name = clause.captures(&read_lossy(&file)).map(|found| found[1].to_string()).unwrap_or_default();
        match groups.iter_mut().find(|(known, _)| *known == name && !one_file_each) {
            Some((_, files)) => files.push(file),
            None => groups.push((name, vec![file])),
        }
    }
    for (name, files) in &mut groups {
        *name = format!("test/{}", files[0].file_stem().unwrap_or_default().display());
    }
    groups
}

fn run_one(goroot: &'static Goroot, packages: &[(String, Vec<PathBuf>)], flags: &[&str], is_marked: bool) -> Outcome {
    let (mut marks, mut errors, mut earlier) = (Marks::default(), Vec::new(), Vec::new());
    for (path, files) in packages {
        if is_marked {
            files.iter().for_each(|file| read_marks(&file.to_string_lossy(), &read_lossy(file), &mut marks));
        }
        let config = Config {
            allow_missing_bodies: !flags.contains(&"-complete"),
            standard: flags.contains(&"-std") || flags.contains(&"-+"),
            ..config(path, goroot.release, flags.iter().copied())
        };
        let checked = goroot.check_files(files, config, &earlier);
        errors.extend(checked.errors);
        earlier.extend(checked.package);
    }
    if flags.contains(&"-e=0") {
        errors.truncate(DEFAULT_ERROR_LIMIT);
    }
    let directory =
        packages.first().and_then(|(_, files)| files[0].parent()).map(|path| format!("{}/", path.display()));
    for error in &mut errors {
        error.message = error.message.replace(directory.as_deref().unwrap_or_default(), "");
    }
    marks.compare(&errors)
}

/// A mark is a comment `// ERROR "pattern" "pattern"`, in which `LINE-1` names the line above.
fn read_marks(path: &str, source: &str, marks: &mut Marks) {
    let line_reference = Regex::new(r"LINE([+-]\d+)?").expect("valid");
    for (text, line) in source.lines().zip(1u32..).filter(|(text, _)| !text.contains("////")) {
        let Some((_, quoted)) = text.split_once("// ERROR ").or_else(|| text.split_once("// GC_ERROR ")) else {
            continue;
        };
        let pieces: Vec<_> = quoted.split('"').collect();
        for pattern in pieces[..pieces.len() - 1].iter().skip(1).step_by(2) {
            let pattern = line_reference.replace_all(pattern, |found: &Captures| {
                let distance = found.get(1).and_then(|distance| distance.as_str().parse().ok()).unwrap_or(0);
                format!("{}:{}", base_name(path), line.saturating_add_signed(distance))
            });
            marks.add(path, line, pattern.into_owned());
        }
    }
}
