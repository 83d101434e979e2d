//! Each file must give the same instructions and data as it does with `go tool asm`.

use std::path::{Path, PathBuf};

use gantry_base::{Map, Set};
use gantry_contract::Target;

use crate::{AMD64, ARM64, GOROOT, GoSide, cases, files_in, go, listing};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_·".contains(c)).filter(|word| !word.is_empty())
}

/// Makes up a value for each name in the directory's assembly that `go_asm.h` would define.
pub fn invent_go_macros(path: &Path) -> Map<String, String> {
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

/// What has been compared.
#[derive(Debug, Default)]
struct Counts {
    files: usize,
    functions: usize,
    instructions: usize,
}

/// On arm64, reflect's largest calls reach their arguments in two steps, which the listing does not follow.
fn has_far_arguments(target: Target, name: &str) -> bool {
    let size = name.strip_prefix("runtime.call").and_then(|size| size.parse::<u32>().ok());
    target == ARM64 && size.is_some_and(|size| size >= 1 << 14)
}

fn differences(target: Target, path: &Path, counts: &mut Counts) -> Vec<String> {
    let side = GoSide { target, macros: invent_go_macros(path), ..GoSide::default() };
    let ours = match side.assemble_file(path) {
        Ok(atoms) => listing::of_atoms(atoms),
        Err(errors) => return errors.iter().map(ToString::to_string).collect(),
    };

    let scratch = tempfile::tempdir().unwrap();
    let header: String = side.macros.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    std::fs::write(scratch.path().join("go_asm.h"), header).unwrap();
    // gc lets only the runtime select an ABI.
    let flags = "tool asm -S -p runtime -D GOOS_linux -I . -I";
    let macros: &[&str] = if target == AMD64 { &["-D=GOARCH_amd64", "-D=GOAMD64_v1"] } else { &["-D=GOARCH_arm64"] };
    let (include, source) = (GOROOT.join("pkg/include"), path.to_str().unwrap());
    let arguments: Vec<&str> =
        flags.split(' ').chain([include.to_str().unwrap()]).chain(macros.iter().copied()).chain([source]).collect();
    let theirs = listing::of_gc(&go(target, scratch.path(), &arguments));

    let mut found = Vec::new();
    counts.files += 1;
    for (name, expected) in theirs.iter().filter(|(name, _)| !is_stack_map(name) && !has_far_arguments(target, name)) {
        let Some(actual) = ours.get(name) else {
            found.push(format!("{source}: {name} is missing"));
            continue;
        };
        let is_code = usize::from(expected.code);
        let (expected, actual) = (expected.lines(target), actual.lines(target));
        counts.functions += is_code;
        counts.instructions += is_code * expected.len();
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

fn compare(target: Target, paths: &[PathBuf]) {
    assert!(!paths.is_empty());
    let mut counts = Counts::default();
    let found: Vec<String> = paths.iter().flat_map(|path| differences(target, path, &mut counts)).collect();
    println!("{target}: {counts:?}");
    assert!(found.is_empty(), "{}", found.join("\n"));
}

/// The assembly of the packages that `go list` finds with these arguments.
pub fn listed(target: Target, directory: &Path, arguments: &[&str]) -> Vec<PathBuf> {
    let format = "{{range .SFiles}}{{$.Dir}}/{{.}}\n{{end}}";
    let list = go(target, directory, &[&["list", "-f", format], arguments].concat());
    list.lines().filter(|line| line.ends_with(".s")).map(PathBuf::from).collect()
}

pub fn standard_files(target: Target) -> Vec<PathBuf> {
    listed(target, &GOROOT.join("src"), &["std", "cmd/vendor/golang.org/x/sys/unix"])
}

pub fn pinned_files(target: Target) -> Vec<PathBuf> {
    let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/modules/pinned");
    let lists = ["packages.txt", "applications.txt"].map(|name| std::fs::read_to_string(pinned.join(name)).unwrap());
    let lines = lists.iter().flat_map(|list| list.lines());
    let patterns = lines.filter_map(|line| line.split('#').next()?.split_whitespace().next());
    let mut files = listed(target, &pinned, &["-e", "-deps"].into_iter().chain(patterns).collect::<Vec<_>>());
    files.retain(|path| !path.starts_with(&*GOROOT));
    files
}

#[test]
fn standard_library_on_amd64() {
    compare(AMD64, &standard_files(AMD64));
}

#[test]
fn standard_library_on_arm64() {
    let mut files = standard_files(ARM64);
    // gc takes the offset of a TLSBSS variable for its value. Our runtime has no such variable.
    let tls = files.iter().position(|path| path.ends_with("runtime/tls_arm64.s")).unwrap();
    GoSide { target: ARM64, ..GoSide::default() }.assemble_file(&files.remove(tls)).unwrap();
    compare(ARM64, &files);
}

#[test]
#[ignore = "downloads the pinned modules"]
fn pinned_modules_on_arm64() {
    compare(ARM64, &pinned_files(ARM64));
}

#[test]
fn every_encoding_on_amd64() {
    let directory = GOROOT.join("src/cmd/asm/internal/asm/testdata");
    let mut paths = files_in(&directory.join("avx512enc"), "s");
    paths.extend(["amd64enc.s", "amd64enc_extra.s"].map(|name| directory.join(name)));
    compare(AMD64, &paths);
}

#[test]
fn every_encoding_on_arm64() {
    // Most of their operands are of use only to a kernel. gc misplaces `ADR n(PC)`, and ADRP of a label.
    const PARTLY_KNOWN: [&str; 6] = ["MRS", "MSR", "TLBI", "ADR", "ADRP", "RPRFM"];
    let scratch = tempfile::tempdir().unwrap();
    for name in ["arm64enc.s", "arm64.s"] {
        let text = std::fs::read_to_string(GOROOT.join("src/cmd/asm/internal/asm/testdata").join(name)).unwrap();
        let (text, path) = (text.replace("../../../../../runtime/", ""), scratch.path().join(name));
        std::fs::write(&path, &text).unwrap();
        let refused = GoSide { target: ARM64, ..GoSide::default() }.assemble_file(&path).err().unwrap_or_default();
        let mut lines: Vec<&str> = text.lines().collect();
        for error in &refused {
            let line = &mut lines[error.position.line as usize - 1];
            if PARTLY_KNOWN.contains(&words(line).next().unwrap()) {
                *line = "NOP";
            }
        }
        println!("{name}: {} lines are refused", refused.len());
        std::fs::write(&path, lines.join("\n") + "\n").unwrap();
        compare(ARM64, &[path]);
    }
}

#[test]
fn own_cases() {
    compare(AMD64, &cases("x86/like_gc"));
    compare(ARM64, &cases("arm64/like_gc"));
}

/// Constants and offsets at the edges of each of gc's expansions, and branches at the edge of their reach.
#[test]
fn expansions_on_arm64() {
    let mut text = String::new();
    let halfwords = [0u64, 0xffff, 0x0ff0, 0x5555, 0x1234];
    let mixed =
        (0..625).map(|index| (0..4).map(|at| halfwords[index / 5usize.pow(at) % 5] << (16 * at)).sum::<u64>() as i64);
    let edges = |top| {
        (0..top).flat_map(|bit| [-16, -8, -1, 0, 1, 8].map(|near| (1i64 << bit) + near)).flat_map(|edge| [edge, -edge])
    };
    text += "TEXT constants(SB),4,$0\n";
    for value in mixed.chain(edges(63)) {
        for name in ["MOVD", "MOVW", "ADD", "SUBW", "ADDS", "CMP", "CMNW", "AND", "BICW", "EOR", "TST", "ANDSW"] {
            text += &format!("{name} ${value}, R1\n");
        }
    }
    text += "RET\nTEXT offsets(SB),4,$0\n";
    for offset in edges(27) {
        for (name, register) in
            [("MOVB", "R2"), ("MOVHU", "R2"), ("MOVW", "R2"), ("MOVD", "R2"), ("FMOVD", "F2"), ("FMOVQ", "F2")]
        {
            text += &format!("{name} {offset}(R1), {register}; {name} {register}, {offset}(RSP)\n");
        }
        text += &format!("LDP {offset}(R1), (R2, R3); STPW (R2, R3), {offset}(RSP); FLDPQ {offset}(R1), (F2, F3)\n");
        text += &format!("MOVD ${offset}(R1), R2\n");
    }
    text += "RET\nTEXT far(SB),4,$0\nstart:\n";
    text += &"TBZ $3, R1, end\n".repeat(8);
    text += &"ADD R1, R2\n".repeat(8180);
    text += &"TBNZ $35, R1, start\n".repeat(4);
    text += "end: RET\n";
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("expansions.s");
    std::fs::write(&path, text).unwrap();
    compare(ARM64, &[path]);
}
