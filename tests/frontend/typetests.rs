//! The suite in `GOROOT/src/internal/types/testdata`.

use std::path::PathBuf;

use gantry_check::Config;
use regex_lite::Regex;

use crate::goroot::{Goroot, config, sorted_entries};
use crate::marks::Marks;
use crate::tally::{Outcome, Tally};

pub fn run(goroot: &'static Goroot, tally: &mut Tally) {
    let root = goroot.path.join("src/internal/types/testdata");
    for test in sorted_entries(&root).iter().flat_map(|group| sorted_entries(group)) {
        let files = if test.is_dir() { sorted_entries(&test) } else { vec![test.clone()] };
        let name = test.strip_prefix(&root).expect("the test is under the root");
        tally.run(&name.to_string_lossy(), || run_one(goroot, &files));
    }
}

fn run_one(goroot: &'static Goroot, files: &[PathBuf]) -> Outcome {
    let sources: Vec<_> =
        files.iter().map(|file| std::fs::read_to_string(file).expect("the test is readable")).collect();
    let flags = sources[0].lines().take(1).flat_map(str::split_whitespace);
    let config = Config { predeclare_assert: true, language_only: true, ..config("p", goroot.release, flags) };
    let mut marks = Marks::default();
    for (file, source) in files.iter().zip(&sources) {
        read_marks(&file.to_string_lossy(), source, &mut marks);
    }
    marks.compare(&goroot.check_files(files, config, &[]).errors)
}

/// A mark is a comment `ERROR "text"` or `ERRORx "pattern"`, and belongs to the token before it.
fn read_marks(path: &str, source: &str, marks: &mut Marks) {
    let tokens =
        Regex::new(r#"//.*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|\w+|\S"#).expect("valid");
    let (mut line, mut counted, mut token_line) = (1, 0, 1);
    for token in tokens.find_iter(source) {
        line += source[counted..token.start()].matches('\n').count() as u32;
        counted = token.start();
        let text = token.as_str();
        let Some(comment) = text.strip_prefix("//").or_else(|| text.strip_prefix("/*")?.strip_suffix("*/")) else {
            token_line = line;
            continue;
        };
        if let Some(quoted) = comment.strip_prefix(" ERROR ") {
            marks.add(path, token_line, regex_lite::escape(&unquote(quoted.trim())));
        } else if let Some(quoted) = comment.strip_prefix(" ERRORx ") {
            marks.add(path, token_line, unquote(quoted.trim()));
        }
    }
}

fn unquote(quoted: &str) -> String {
    let inner = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    if quoted.starts_with('`') {
        return inner.to_string();
    }
    let unescape = |part: &str| part.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
    inner.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\")
}
