//! Statement coverage: counters are written into the source, on the lines that it has.

mod blocks;
mod layout;
mod paragraphs;
mod registration;

use blocks::{Division, Insertion, Name};
use gantry_base::{Digest, Map, Symbol};
use gantry_contract::Release;
use gantry_load::{Loader, PackageId};
use gantry_stdmod::File;
pub use registration::{Linked, program_file, test_file};

use crate::go_source::parse;

/// The words before a function's counters, which say whose they are. Upstream's writer of coverage data reads them.
const HEADER_WORDS: usize = 3;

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
    name: Symbol,
    module: String,
    /// The exported list of each function's counters. No two packages have the same name for it, which dot imports need.
    counters: String,
    functions: Vec<Function>,
}

#[derive(Clone)]
struct Function {
    name: String,
    file: String,
    is_literal: bool,
    /// Its own array, under a name that outlasts edits. So an edit changes the text of no other function.
    counters: String,
    /// The first line and column of each, the last, and the number of statements.
    blocks: Vec<[u32; 5]>,
}

/// Replaces a package's files by ones that count. A file with a syntax error is left for the compiler to report.
pub fn instrument(loader: &mut Loader, id: PackageId, mode: Mode) -> Covered {
    let release = loader.context.release;
    let package = &mut loader.graph[id];
    let counters = format!("Coverage_{:.8}", Digest::of_bytes(package.path.as_bytes()).to_string());
    let module = package.module.as_ref().map(|module| module.path.clone()).unwrap_or_default();
    let mut covered = Covered { path: package.path, name: package.name, module, counters, functions: Vec::new() };
    for file in package.go_files.iter_mut().filter(|file| !file.name().ends_with("_test.go")) {
        let is_loose = package.path == "command-line-arguments";
        let name = if is_loose { file.path().to_string() } else { format!("{}/{}", package.path, file.name()) };
        *file = covered.rewrite(*file, &name, mode, release).unwrap_or(*file);
    }
    let Covered { counters, functions, .. } = &covered;
    let (import, qualifier) =
        if package.path == "sync/atomic" { ("", "") } else { ("import sync_atomic \"sync/atomic\"", "sync_atomic.") };
    let mut text = format!("package {}\n", package.name);
    if mode == Mode::Atomic {
        text += &format!("{import}\nfunc add{counters}(counter *uint32) {{ {qualifier}AddUint32(counter, 1) }}\n");
    }
    let array = |it: &Function| format!("{} [{}]uint32\n", it.counters, HEADER_WORDS + it.blocks.len());
    text += &format!("var (\n{})\n", String::from_iter(functions.iter().map(array)));
    let slices = String::from_iter(functions.iter().map(|function| format!("{}[:],", function.counters)));
    text += &format!("var {counters} = [][]uint32{{{slices}}}\n");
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
        let mut insertions = division.insertions.iter().peekable();
        let mut namesakes = Map::default();
        for function in &division.functions {
            let declared = if let Name::Declared(declared) = &function.name { declared.as_str() } else { "" };
            let ordinal = *namesakes.entry(declared).and_modify(|count| *count += 1).or_insert(0u32);
            let array = format!("counters_{:.16}", Digest::of(&(name, declared, ordinal)).to_string());
            let mut blocks = Vec::new();
            while let Some((pos, insertion)) = insertions.next_if(|(pos, _)| *pos <= function.end) {
                text += &source[std::mem::replace(&mut copied, *pos as usize)..*pos as usize];
                let counter = format!("{array}[{}]", HEADER_WORDS + blocks.len());
                text += &match (insertion, mode) {
                    (Insertion::Text(piece), _) => piece.to_string(),
                    (_, Mode::Set) => format!("{counter} = 1;"),
                    (_, Mode::Count) => format!("{counter}++;"),
                    (_, Mode::Atomic) => format!("add{counters}(&{counter});"),
                };
                if let Insertion::Counter(block) = insertion {
                    let [start, end] =
                        [block.source.start, block.source.end].map(|pos| tree.source.physical_position(pos));
                    blocks.push([start.line, start.column, end.line, end.column, block.statements.len() as u32]);
                }
            }
            let (own_name, is_literal) = match function.name {
                Name::Declared(ref declared) => (declared.clone(), false),
                Name::Literal(pos) => {
                    let start = tree.source.position(pos);
                    (format!("func.L{}.C{}", start.line, start.column), true)
                }
            };
            self.functions.push(Function {
                name: own_name,
                file: name.to_string(),
                is_literal,
                counters: array,
                blocks,
            });
        }
        text += &source[copied..];
        Some(File::in_memory(file.path(), text.into_bytes().leak()))
    }

    fn blocks(&self) -> impl Iterator<Item = (&str, [u32; 5])> {
        self.functions.iter().flat_map(|function| function.blocks.iter().map(|&block| (function.file.as_str(), block)))
    }

    pub fn has_statements(&self) -> bool {
        self.blocks().any(|(_, [.., statements])| statements > 0)
    }

    /// The lines of a profile in which nothing ran.
    pub fn empty_profile(&self) -> String {
        let line = |(file, [line, column, end_line, end_column, statements]): (&str, [u32; 5])| {
            format!("{file}:{line}.{column},{end_line}.{end_column} {statements} 0\n")
        };
        self.blocks().map(line).collect()
    }
}
