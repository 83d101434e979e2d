//! The file of a main package that hands the counters to upstream's code, which writes and reports coverage.

use gantry_base::sym;
use gantry_stdmod::File;

use super::{Covered, Function, Mode};
use crate::go_source::quote;

/// How the main package reaches a covered package's counters.
#[derive(Clone, Copy, PartialEq)]
pub enum Linked {
    /// It is the main package.
    Itself,
    Imported,
    /// It counts as not run.
    Not,
}

pub fn program_file(packages: &[(&Covered, Linked)], mode: Mode) -> File {
    file(packages, "", &format!("_cover.Program({}, packages)", quote(mode.name())))
}

/// `description` follows the share of statements in the report.
pub fn test_file(packages: &[(&Covered, Linked)], mode: Mode, description: &str) -> File {
    let call = format!("_covertest.Start({}, {}, packages)", quote(mode.name()), quote(description));
    file(packages, "import _covertest \"internal/coverage/counted/intest\"\n", &call)
}

fn file(packages: &[(&Covered, Linked)], import: &str, call: &str) -> File {
    let mut text = format!("package main\nimport _cover \"internal/coverage/counted\"\n{import}");
    let mut rows = String::new();
    for (index, &(covered, linked)) in packages.iter().enumerate() {
        let counters = match linked {
            Linked::Itself => covered.counters.clone(),
            Linked::Imported => {
                text += &format!("import _covered{index} {}\n", quote(&covered.path));
                format!("_covered{index}.{}", covered.counters)
            }
            Linked::Not => "nil".to_string(),
        };
        let [path, name, module] = [&covered.path, &covered.name, &covered.module[..]].map(quote);
        let functions: String = covered.functions.iter().map(line).collect();
        rows += &format!("{{{path}, {name}, {module}, {}, {counters}}},\n", quote(&functions));
    }
    text += &format!("func init() {{\npackages := []_cover.Package{{\n{rows}}}\n{call}\n}}\n");
    File::in_memory(sym!("_cover.go"), text.into_bytes().leak())
}

/// As `runtime/internal/coverage/counted` reads it. One string compiles far quicker than a table.
fn line(Function { name, file, is_literal, blocks, .. }: &Function) -> String {
    let numbers: Vec<String> = blocks.as_flattened().iter().map(u32::to_string).collect();
    format!("{name}\t{file}\t{is_literal}\t{}\n", numbers.join(" "))
}
