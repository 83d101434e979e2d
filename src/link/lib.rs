//! The in-process linker of debug builds, and the tables that the runtime reads.
//!
//! A full link writes a *base* image. A later link to the same output keeps that image, and adds an *overlay* with
//! the objects that changed: see [`relink`].

mod base;
mod common;
mod debug;
mod elf;
mod full;
mod image;
mod layout;
mod output;
mod overlay;
pub mod placed;
mod provided;
mod resolve;
pub mod sizes;
pub mod tables;

use std::fmt;
use std::path::Path;

use gantry_base::{Digest, Symbol};
use gantry_object::Packed;

pub const ENTRY: &str = "_rt0_amd64_linux";

/// A program's objects, dependencies first. Of several mergeable copies the first is kept.
pub trait Objects: Sync {
    fn list(&self) -> Vec<ObjectId>;

    /// An incremental link opens only the objects that it needs.
    fn open(&self, object: usize) -> Result<Packed<'_>, Error>;

    /// Supplies the code for these outlines, each given by its object and its index there, in rising order.
    fn generate(&self, outlines: &[(u32, u32)]) -> Result<Generated<'_>, Error>;

    /// How many lines precede this [`anchor`](gantry_object::anchor) in its file.
    fn anchor_base(&self, _anchor: &str) -> u32 {
        0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ObjectId {
    /// Changes with the object, and with the bases of its anchors.
    pub digest: Digest,
    /// Whether a later link can replace it without starting over.
    pub editable: bool,
}

#[derive(Default)]
pub struct Generated<'a> {
    pub objects: Vec<Packed<'a>>,
    /// For each outline, one of those objects and the index of its atom.
    pub atoms: Vec<(u32, u32)>,
}

/// Objects without outlines.
impl Objects for Vec<Packed<'_>> {
    fn list(&self) -> Vec<ObjectId> {
        self.iter().map(|object| ObjectId { digest: object.digest(), editable: true }).collect()
    }

    fn open(&self, object: usize) -> Result<Packed<'_>, Error> {
        Ok(self[object])
    }

    fn generate(&self, outlines: &[(u32, u32)]) -> Result<Generated<'_>, Error> {
        Err(Error::Generate(format!("{} functions have no code", outlines.len())))
    }
}

/// Everything that goes into one executable.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub objects: &'a dyn Objects,
    /// The prefix of each package's symbols (`main` for the main package), in the order of initialisation.
    pub packages: &'a [Symbol],
    /// Package runtime and what it imports, in the order of initialisation.
    pub runtime_packages: &'a [Symbol],
    /// Values for string variables, by symbol. A name that nothing defines is ignored. `runtime.buildVersion` and
    /// `runtime.modinfo` are also what `go version -m` prints.
    pub strings: &'a [(Symbol, Vec<u8>)],
    pub strip_dwarf: bool,
    pub strip_symbols: bool,
    /// Tells apart the build ids of different compilers.
    pub compiler: Digest,
}

impl Default for Program<'_> {
    fn default() -> Self {
        Program {
            objects: const { &Vec::new() },
            packages: &[],
            runtime_packages: &[],
            strings: &[],
            strip_dwarf: false,
            strip_symbols: false,
            compiler: Digest::default(),
        }
    }
}

/// What [`relink`] had to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Unchanged,
    /// This many objects were placed anew.
    Overlay(usize),
    /// For this reason.
    Full(&'static str),
}

#[derive(Debug)]
pub enum Error {
    /// Each reachable symbol that nothing defines, and one that refers to it.
    Undefined(Vec<(Symbol, Symbol)>),
    Duplicate(Symbol),
    /// `-X` names something else than a string variable.
    NotStrings(Vec<Symbol>),
    /// The image does not fit below 2 GiB.
    TooLarge,
    /// Code generation failed, which is a bug of ours.
    Generate(String),
    Io(std::io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Undefined(symbols) => {
                let line =
                    |(symbol, user): &(Symbol, Symbol)| format!("{user}: relocation target {symbol} not defined");
                f.write_str(&symbols.iter().map(line).collect::<Vec<_>>().join("\n"))
            }
            Error::Duplicate(symbol) => write!(f, "duplicated definition of symbol {symbol}"),
            Error::NotStrings(symbols) => {
                let line = |symbol| format!("{symbol}: cannot set with -X: not a var of type string");
                f.write_str(&symbols.iter().map(line).collect::<Vec<_>>().join("\n"))
            }
            Error::TooLarge => f.write_str("too much code and data: the program does not fit in 2 GiB"),
            Error::Generate(message) => write!(f, "internal compiler error: {message}"),
            Error::Io(error) => error.fmt(f),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Io(error)
    }
}

/// Writes the executable. On an error, an earlier file at `output` stays as it was.
pub fn link(program: &Program, output: &Path) -> Result<(), Error> {
    full::link(program, output, None)
}

/// As [`link`], but if the output is still what the last call wrote, the work follows the size of what changed.
/// `state` is a file that belongs to this output. A running executable, or one with a second name, is never altered.
pub fn relink(program: &Program, output: &Path, state: &Path) -> Result<Outcome, Error> {
    overlay::link(program, output, state).or_else(|reason| {
        full::link(program, output, Some(state))?;
        Ok(Outcome::Full(reason.0))
    })
}
