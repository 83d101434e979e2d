//! Statement coverage: counters are written into the source, on the lines that it has.

mod blocks;
mod layout;
mod paragraphs;

use blocks::{Division, Insertion};
use gantry_base::{Digest, Symbol, sym};
use gantry_contract::Release;
use gantry_load::{Loader, PackageId};
use gantry_stdmod::File;

use crate::go_source::{parse, quote};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Set,
    Count,
    Atomic,
}

impl Mode {
    pub const ALL: [Mode; 3] = [Mode::Set, Mode::Count, Mode::Atomic];

    pub fn name(self) -> &'static str {
        match self {
            Mode::Set => "set",
            Mode::Count => "count",
            Mode::Atomic => "atomic",
        }
    }
}

/// A package whose statements are counted.
#[derive(Clone)]
pub struct Covered {
    pub path: Symbol,
    /// The exported array of counters. No two packages have the same name for it, which dot imports need.
    counters: String,
    /// Each block's place as a profile spells it, and its number of statements.
    blocks: Vec<(String, usize)>,
}

/// Replaces a package's files by ones that count. A file with a syntax error is left for the compiler to report.
pub fn instrument(loader: &mut Loader, id: PackageId, mode: Mode) -> Covered {
    let release = loader.context.release;
    let package = &mut loader.graph[id];
    let counters = format!("Coverage_{:.8}", Digest::of_bytes(package.path.as_bytes()).to_string());
    let mut covered = Covered { path: package.path, counters, blocks: Vec::new() };
    for file in package.go_files.iter_mut().filter(|file| !file.name().ends_with("_test.go")) {
        let is_loose = package.path == "command-line-arguments";
        let name = if is_loose { file.path().to_string() } else { format!("{}/{}", package.path, file.name()) };
        *file = covered.rewrite(*file, &name, mode, release).unwrap_or(*file);
    }
    let Covered { counters, blocks, .. } = &covered;
    let (import, qualifier) =
        if package.path == "sync/atomic" { ("", "") } else { ("import sync_atomic \"sync/atomic\"", "sync_atomic.") };
    let mut text = format!("package {}\n", package.name);
    if mode == Mode::Atomic {
        text += &format!("{import}\nfunc add{counters}(counter *uint32) {{ {qualifier}AddUint32(counter, 1) }}\n");
    }
    text += &format!("var {counters} [{}]uint32\n", blocks.len());
    // Under gc a covered package has something to initialise, which gives it a place in the order of packages.
    text += &format!("var ready{counters} bool\nfunc init() {{ ready{counters} = true }}\n");
    if !package.go_files.is_empty() && !package.name.is_empty() {
        let path = Symbol::new(&package.directory.join("_counters.go").to_string_lossy());
        loader.add_generated(id, File::in_memory(path, text.into_bytes().leak()));
    }
    covered
}

impl Covered {
    fn rewrite(&mut self, file: File, name: &str, mode: Mode, release: Release) -> Option<File> {
        let tree = parse(file, release).ok()?;
        let source = tree.source.text.as_str();
        let (division, counters) = (Division::of(&tree, source, release), &self.counters);
        let (mut text, mut copied) = (String::new(), 0);
        for (pos, insertion) in &division.insertions {
            text += &source[std::mem::replace(&mut copied, *pos as usize)..*pos as usize];
            let counter = format!("{counters}[{}]", self.blocks.len());
            text += &match (insertion, mode) {
                (Insertion::Text(piece), _) => piece.to_string(),
                (_, Mode::Set) => format!("{counter} = 1;"),
                (_, Mode::Count) => format!("{counter}++;"),
                (_, Mode::Atomic) => format!("add{counters}(&{counter});"),
            };
            if let Insertion::Counter(block) = insertion {
                let [start, end] = [block.source.start, block.source.end].map(|pos| tree.source.physical_position(pos));
                let place = format!("{name}:{}.{},{}.{}", start.line, start.column, end.line, end.column);
                self.blocks.push((place, block.statements.len()));
            }
        }
        text += &source[copied..];
        Some(File::in_memory(file.path(), text.into_bytes().leak()))
    }

    pub fn has_statements(&self) -> bool {
        self.blocks.iter().any(|&(_, statements)| statements > 0)
    }

    /// The lines of a profile in which nothing ran.
    pub fn empty_profile(&self) -> String {
        self.blocks.iter().map(|(place, statements)| format!("{place} {statements} 0\n")).collect()
    }
}

/// The file of a test's main package that reports on `packages`. Those that are not linked count as not run.
pub fn report_file(packages: &[(&Covered, bool)], mode: Mode, description: &str) -> File {
    let (mut imports, mut rows) = (String::new(), String::new());
    for (index, &(covered, is_linked)) in packages.iter().enumerate() {
        let counters = if is_linked {
            imports += &format!("\tcovered{index} {}\n", quote(&covered.path));
            format!("covered{index}.{}[:]", covered.counters)
        } else {
            format!("make([]uint32, {})", covered.blocks.len())
        };
        let block = |(place, statements): &(String, usize)| format!("\t\t{{{}, {statements}}},\n", quote(place));
        rows +=
            &format!("\t{{{counters}, []block{{\n{}\t}}}},\n", covered.blocks.iter().map(block).collect::<String>());
    }
    let (mode, description) = (quote(mode.name()), quote(description));
    let text = include_str!("report.go.in").replace("$MODE", &mode).replace("$DESCRIPTION", &description);
    File::in_memory(
        sym!("_testcover.go"),
        text.replace("$IMPORTS", &imports).replace("$PACKAGES", &rows).into_bytes().leak(),
    )
}
