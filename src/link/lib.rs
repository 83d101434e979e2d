//! The in-process linker of debug builds, and the tables that the runtime reads.
//!
//! A full link writes a *base* image. A later link to the same output takes a copy, erases what is replaced or no
//! longer reached, and adds an *overlay* with what changed: see [`relink`].

mod atoms;
mod bare_host;
mod base;
mod below;
mod common;
mod debug;
mod debug_types;
mod elf;
mod fold;
mod form;
mod full;
pub mod host;
mod image;
mod layout;
mod movable;
mod output;
mod overlay;
pub mod placed;
pub mod provided;
mod reason;
mod region;
mod resolve;
mod revision;
mod roots;
mod shared;
pub mod sizes;
mod spare;
mod state;
mod symbol_table;
pub mod tables;

use std::fmt;
use std::path::Path;

use gantry_base::{Digest, Symbol};
use gantry_contract::{Release, Target};
use gantry_object::Packed;

pub use crate::bare_host::DynamicImport;
pub use crate::form::{Boundary, Entries, Form};
pub use crate::movable::Fixup;
use crate::output::Stamp;
pub use crate::reason::Reason;
pub use crate::shared::{Borrowed, SharedBase};
use crate::state::{Latest, State};

/// A program's objects, dependencies first. Of several mergeable copies the first is kept.
pub trait Objects: Sync {
    fn list(&self) -> Vec<ObjectId>;

    /// An incremental link opens only the objects that it needs.
    fn open(&self, object: usize) -> Result<Packed<'_>, Error>;

    /// Supplies the code for these outlines, each given by its object and its index there, in rising order.
    fn generate(&self, outlines: &[(u32, u32)]) -> Result<Generated<'_>, Error>;

    /// How many lines precede this [`anchor`](gantry_object::anchor) in its file, if its function exists.
    fn anchor_base(&self, _anchor: &str) -> Option<u32> {
        None
    }

    /// The atoms of an object that do not count. Another object may have their names.
    fn withdrawn(&self, _object: usize) -> Result<&[gantry_object::NameKey], Error> {
        Ok(&[])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ObjectId {
    /// Changes with the object, with the atoms that are withdrawn from it, and with the bases of its anchors.
    pub digest: Digest,
    /// Of the object alone.
    pub contents: Digest,
    /// The same for every version of it.
    pub package: u64,
    pub change: Change,
}

/// How an object may differ in a later link, which then need not start over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Change {
    Never,
    /// Another may take its place.
    Replaced,
    /// Some of its atoms may change, and the image has room for all of them.
    Edited,
}

impl ObjectId {
    /// `owner` is an index into `objects`, or stands for none of them.
    fn may_be(objects: &[ObjectId], owner: u32, change: Change) -> bool {
        objects.get(owner as usize).is_some_and(|object| object.change >= change)
    }
}

/// The init tasks of a program in the order of initialisation, as symbols or as addresses. Each must be defined.
#[derive(Clone, Default, Hash)]
pub struct InitTasks<T> {
    pub all: Vec<T>,
    /// Those of package runtime and what it imports. Only a program without the runtime has none.
    pub runtime: Vec<T>,
}

impl<T> InitTasks<T> {
    pub fn try_map<U>(&self, mut map: impl FnMut(&T) -> Result<U, Error>) -> Result<InitTasks<U>, Error> {
        let all = self.all.iter().map(&mut map).collect::<Result<_, _>>()?;
        Ok(InitTasks { all, runtime: self.runtime.iter().map(map).collect::<Result<_, _>>()? })
    }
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
        let id = |(object, package): (&Packed, u64)| ObjectId {
            digest: object.digest(),
            contents: object.digest(),
            package,
            change: Change::Edited,
        };
        self.iter().zip(0..).map(id).collect()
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
    pub target: Target,
    pub release: Release,
    pub objects: &'a dyn Objects,
    pub init_tasks: &'a InitTasks<Symbol>,
    /// Values for string variables, by symbol. A name that nothing defines is ignored. `runtime.buildVersion` and
    /// `runtime.modinfo` are also what `go version -m` prints.
    pub strings: &'a [(Symbol, Vec<u8>)],
    pub form: Form<'a>,
    pub strip_dwarf: bool,
    pub strip_symbols: bool,
    /// Tells apart the build ids of different compilers.
    pub compiler: Digest,
    /// The file's bytes may not depend on earlier links, so it takes no overlays and has no room for them.
    pub reproducible: bool,
    /// Whether instances with the same code may share it, which hides their variables from a debugger.
    pub folds: bool,
}

impl Program<'_> {
    /// Of what an overlay cannot change.
    fn fixed_digest(&self) -> Digest {
        let strings: Vec<_> = self.strings.iter().map(|(name, _)| name.as_str()).collect();
        Digest::of(&(
            self.compiler,
            self.target,
            self.release,
            strings,
            self.strip_dwarf,
            self.strip_symbols,
            self.reproducible,
            self.folds,
        ))
    }

    /// Of all that decides what the executable does.
    fn digest(&self, objects: &[ObjectId]) -> Digest {
        let objects: Vec<Digest> = objects.iter().map(|object| object.digest).collect();
        Digest::of(&(
            self.fixed_digest(),
            objects,
            Vec::from_iter(self.strings.iter().map(|(_, value)| value)),
            self.init_tasks,
            self.form.host().map(|host| host.digest),
            self.form.boundary(),
        ))
    }
}

impl Default for Program<'_> {
    fn default() -> Self {
        Program {
            target: Target::default(),
            release: Release::NEWEST,
            objects: const { &Vec::new() },
            init_tasks: const { &InitTasks { all: Vec::new(), runtime: Vec::new() } },
            strings: &[],
            form: Form::Static,
            strip_dwarf: false,
            strip_symbols: false,
            compiler: Digest::default(),
            reproducible: true,
            folds: false,
        }
    }
}

/// What [`relink`] had to do.
#[derive(Debug)]
pub enum Outcome {
    Unchanged,
    /// These objects were placed anew.
    Overlay(Vec<u32>),
    Full(Reason),
}

/// Who else may touch an output.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Any change to the file, its names or its attributes means that it is no longer what a link wrote.
    Anyone,
    /// It lies in the cache, and gains and loses names as it is run.
    OnlyGantry,
}

pub struct Relinked {
    pub outcome: Outcome,
    /// How many bytes the state has grown by, at most.
    pub stored: u64,
}

#[derive(Debug)]
pub enum Error {
    /// Each reachable symbol that nothing defines, and one that refers to it.
    Undefined(Vec<(Symbol, Symbol)>),
    Duplicate(Symbol),
    /// `-X` names something else than a string variable.
    NotStrings(Vec<Symbol>),
    /// The image does not fit below 2 GiB, or an overlay does not fit in its room.
    TooLarge,
    /// An instruction of the first cannot name the second, which is too far or not aligned.
    OutOfReach([Symbol; 2]),
    /// The image reaches up to its host.
    TooLargeForHost,
    /// Code generation failed, which is a bug of ours.
    Generate(String),
    Io(std::io::Error),
}

impl Error {
    /// For a symbol that the link itself needs.
    pub fn missing(symbol: &str) -> Error {
        Error::Undefined(vec![(symbol.into(), "the linker".into())])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Undefined(symbols) => {
                let line =
                    |(symbol, user): &(Symbol, Symbol)| format!("{user}: relocation target {symbol} not defined");
                f.write_str(&symbols.iter().map(line).collect::<Vec<_>>().join("\n"))
            }
            Error::OutOfReach([user, target]) => write!(f, "{user}: {target} is out of reach, or not aligned"),
            Error::Duplicate(symbol) => write!(f, "duplicated definition of symbol {symbol}"),
            Error::NotStrings(symbols) => {
                let line = |symbol| format!("{symbol}: cannot set with -X: not a var of type string");
                f.write_str(&symbols.iter().map(line).collect::<Vec<_>>().join("\n"))
            }
            Error::TooLarge => f.write_str("too much code and data: the program does not fit in 2 GiB"),
            Error::TooLargeForHost => f.write_str("too much code and data: with cgo, the Go side must fit in 1 GiB"),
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

/// Writes the executable, which replaces the file at `output` in one step. On an error, that file stays as it was.
pub fn link(program: &Program, output: &Path) -> Result<(), Error> {
    full::link(program, output, None, &[]).map(drop)
}

/// As [`link`], but if the output is still what the last call wrote, the work follows the size of what changed.
/// `state` is a directory that belongs to this output.
pub fn relink(program: &Program, output: &Path, access: Access, state: Option<&Path>) -> Result<Relinked, Error> {
    let Some(mut state) = state.and_then(|state| State::lock(state).ok()) else {
        link(program, output)?;
        return Ok(Relinked { outcome: Outcome::Full(Reason::NoCache), stored: 0 });
    };
    let mut latest = state.latest();
    if let (Some(latest), Access::OnlyGantry) = (&mut latest, access) {
        latest.output = latest.output.after_rename(output).unwrap_or(latest.output);
    }
    let reason = match latest {
        None => Reason::FirstLink,
        Some(latest) if Stamp::of_path(output) != Some(latest.output) => Reason::OutputChanged,
        Some(latest) if latest.program == program.digest(&program.objects.list()) => {
            match latest.output.renew(output) {
                Ok(renewed) => {
                    state.save(&Latest { output: renewed, ..latest });
                    return Ok(Relinked { outcome: Outcome::Unchanged, stored: 0 });
                }
                Err(_) => Reason::TimeIsFixed,
            }
        }
        Some(_) if program.reproducible => Reason::Reproducible,
        Some(latest) => match overlay::link(program, output, &state, latest) {
            Ok(relinked) => return Ok(relinked),
            Err(refusal) => refusal,
        },
    };
    Ok(Relinked { outcome: Outcome::Full(reason), stored: full::link(program, output, Some(&state), &[])? })
}
