//! A file in `cases/` is a transcript, then the files that it runs on, each under `-- name --`.
//!
//! In the transcript `$ ` starts a shell command and `## ` a remark; the rest is expected output.
//! `GANTRY_BLESS=1` rewrites that output, and `GANTRY_CASE=name` runs one file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

fn replay(path: &Path) -> Option<String> {
    let (text, sandbox) = (fs::read_to_string(path).unwrap(), Sandbox::new());
    let (expected, files) = text.split_at(text.find("\n-- ").map_or(text.len(), |at| at + 1));
    for file in format!("\n{files}").split("\n-- ").skip(1) {
        let (name, contents) = file.split_once(" --").unwrap();
        sandbox.write(name, &format!("{}\n", contents.trim_matches('\n')));
    }
    let mut actual = String::new();
    for line in expected.lines().filter(|line| line.starts_with("$ ") || line.starts_with("## ")) {
        actual +=
            &format!("{line}\n{}", line.strip_prefix("$ ").map(|command| sandbox.run(command)).unwrap_or_default());
    }
    if std::env::var_os("GANTRY_BLESS").is_some() {
        fs::write(path, actual + files).unwrap();
        return None;
    }
    let same = actual.lines().zip(expected.lines()).take_while(|(actual, expected)| actual == expected).count();
    let rest = actual.lines().skip(same).take(12).collect::<Vec<_>>().join("\n");
    (actual != expected).then(|| format!("{}:{}: from here the output is\n{rest}\n", path.display(), same + 1))
}

#[test]
fn transcripts() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/commands/cases");
    let mut cases: Vec<PathBuf> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.retain(|case| std::env::var_os("GANTRY_CASE").is_none_or(|name| case.file_stem() == Some(&name)));
    assert!(!cases.is_empty());
    let failures: String = gantry_base::parallel_map(&cases, |case| replay(case)).into_iter().flatten().collect();
    assert!(failures.is_empty(), "{failures}");
}
