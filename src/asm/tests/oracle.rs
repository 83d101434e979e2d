//! Each file must give the same instructions and data as it does with `go tool asm`.

use std::path::{Path, PathBuf};

use gantry_base::{Map, Set};

use crate::{GOROOT, GoSide, cases, files_in, go, listing};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_·".contains(c)).filter(|word| !word.is_empty())
}

/// Makes up a value for each name in the directory's assembly that `go_asm.h` would define.
fn invent_go_macros(path: &Path) -> Map<String, String> {
    let read = |path: &PathBuf| std::fs::read_to_string(path).unwrap();
    let mut text = read(&path.into());
    if !text.contains("go_asm.h") {
        return Map::default();
    }
    let directory = path.parent().unwrap();
    text.extend(files_in(directory, "h").iter().map(read));
    let go_text: String = files_in(directory, "go").iter().map(read).collect();
    let structs = go_text.lines().filter_map(|line| line.strip_prefix("type ")?.strip_suffix(" struct {"));
    let owners: Set<&str> = structs.chain(["const"]).collect();
    let names = words(&text).filter(|word| word.match_indices('_').any(|(at, _)| owners.contains(&word[..at])));
    names.map(|name| (name.into(), (8 + 8 * (name.bytes().map(usize::from).sum::<usize>() % 15)).to_string())).collect()
}

fn is_stack_map(name: &str) -> bool {
    ["arginfo", "args_stackmap", "gclocals"].iter().any(|part| name.contains(part))
}

fn differences(path: &Path) -> Vec<String> {
    let side = GoSide { macros: invent_go_macros(path), ..GoSide::default() };
    let ours = match side.assemble_file(path) {
        Ok(atoms) => listing::of_atoms(atoms),
        Err(errors) => return errors.iter().map(ToString::to_string).collect(),
    };

    let scratch = tempfile::tempdir().unwrap();
    let header: String = side.macros.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    std::fs::write(scratch.path().join("go_asm.h"), header).unwrap();
    // gc lets only the runtime select an ABI.
    let flags = "tool asm -S -p runtime -D GOOS_linux -D GOARCH_amd64 -D GOAMD64_v1 -I . -I";
    let (include, source) = (GOROOT.join("pkg/include"), path.to_str().unwrap());
    let arguments: Vec<&str> = flags.split(' ').chain([include.to_str().unwrap(), source]).collect();
    let theirs = listing::of_gc(&go(scratch.path(), &arguments));

    let mut found = Vec::new();
    for (name, expected) in theirs.iter().filter(|(name, _)| !is_stack_map(name)) {
        let Some(actual) = ours.get(name) else {
            found.push(format!("{source}: {name} is missing"));
            continue;
        };
        let (expected, actual) = (expected.lines(), actual.lines());
        let unequal = expected.iter().zip(&actual).filter(|(expected, actual)| expected != actual);
        let unequal = unequal.take(if expected.len() == actual.len() { 20 } else { 1 });
        found.extend(
            unequal.map(|(expected, actual)| format!("{source}: {name}:\n\tgc:   {expected}\n\tours: {actual}")),
        );
        if expected.len() != actual.len() {
            found.push(format!("{source}: {name} has {} lines, and {} with gc", actual.len(), expected.len()));
        }
    }
    found
}

fn compare(paths: &[PathBuf]) {
    assert!(!paths.is_empty());
    let found: Vec<String> = paths.iter().flat_map(|path| differences(path)).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn standard_library() {
    let format = "{{range .SFiles}}{{$.Dir}}/{{.}}\n{{end}}";
    let list = go(&GOROOT.join("src"), &["list", "-f", format, "std", "cmd/vendor/golang.org/x/sys/unix"]);
    compare(&list.lines().filter(|line| line.ends_with(".s")).map(PathBuf::from).collect::<Vec<_>>());
}

#[test]
fn every_encoding() {
    let directory = GOROOT.join("src/cmd/asm/internal/asm/testdata");
    let mut paths = files_in(&directory.join("avx512enc"), "s");
    paths.extend(["amd64enc.s", "amd64enc_extra.s"].map(|name| directory.join(name)));
    compare(&paths);
}

#[test]
fn own_cases() {
    compare(&cases("like_gc"));
}
