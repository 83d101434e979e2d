//! The in-process linker of debug builds, and the tables that the runtime reads.

mod elf;
mod image;
mod layout;
mod output;
mod provided;
mod resolve;
pub mod tables;

use std::fmt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gantry_base::Symbol;
use gantry_object::Packed;

use crate::elf::{Elf, IMAGE_BASE};
use crate::layout::{Layout, PAGE, Section};
use crate::resolve::{Id, Symbols};

pub const ENTRY: &str = "_rt0_amd64_linux";

/// Everything that goes into one executable.
#[derive(Clone, Copy, Default)]
pub struct Program<'a> {
    /// Dependencies first. Of several mergeable copies the first is kept.
    pub objects: &'a [Packed<'a>],
    /// The prefix of each package's symbols (`main` for the main package), in the order of initialisation.
    pub packages: &'a [Symbol],
    /// Package runtime and what it imports, in the order of initialisation.
    pub runtime_packages: &'a [Symbol],
    /// Values for string variables, by symbol. A name that nothing defines is ignored. `runtime.buildVersion` and
    /// `runtime.modinfo` are also what `go version -m` prints.
    pub strings: &'a [(Symbol, Vec<u8>)],
}

#[derive(Debug)]
pub enum Error {
    /// Each reachable symbol that nothing defines, and one that refers to it.
    Undefined(Vec<(Symbol, Symbol)>),
    Duplicate(Symbol),
    /// `-X` names something else than a string variable.
    NotAString(Symbol),
    /// The image does not fit below 2 GiB.
    TooLarge,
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
            Error::NotAString(symbol) => write!(f, "{symbol}: cannot set with -X: not a var of type string"),
            Error::TooLarge => f.write_str("too much code and data: the program does not fit in 2 GiB"),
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
    let mut symbols = Symbols::of(program.objects)?;
    let provided = provided::object(&symbols, program.strings)?;
    symbols.add(Packed::new(&provided).expect("what was just packed can be read"), true)?;
    let entry = symbols.keep(ENTRY).ok_or_else(|| Error::Undefined(vec![(ENTRY.into(), "the entry point".into())]))?;
    let [init_tasks, runtime_init_tasks] = [program.packages, program.runtime_packages].map(|packages| {
        packages.iter().filter_map(|path| symbols.keep(&format!("{path}..inittask"))).collect::<Vec<Id>>()
    });
    let variables = [tables::MODULE_DATA, tables::LAST_MODULE_DATA, tables::RUNTIME_INIT_TASKS]
        .map(|name| symbols.keep(name).expect("the linker provides it"));
    symbols.mark()?;
    let layout = Layout::new(&mut symbols, IMAGE_BASE + PAGE)?;

    let temporary = output::temporary_for(output)?;
    let file = temporary.as_file();
    image::write_atoms(&symbols, &layout, file, IMAGE_BASE)?;

    let mut tables = image::tables(&symbols, &layout);
    tables.init_tasks = init_tasks.iter().map(|&id| symbols.address(id)).collect();
    tables.runtime_init_tasks = runtime_init_tasks.iter().map(|&id| symbols.address(id)).collect();
    let address = layout.range(Section::NoptrBss).end.next_multiple_of(PAGE);
    let offset = (layout.range(Section::Data).end - IMAGE_BASE).next_multiple_of(PAGE);
    let mut built = tables.build(address);
    let build_info = tables::build_info(program.strings);
    built.bytes.resize(built.bytes.len().next_multiple_of(16), 0);
    built.bytes.extend_from_slice(&build_info);
    file.write_all_at(&built.bytes, offset)?;
    let values = [&built.module_data[..], &symbols.address(variables[0]).to_le_bytes(), &built.runtime_init_tasks];
    for (variable, value) in variables.into_iter().zip(values) {
        file.write_all_at(value, symbols.address(variable) - IMAGE_BASE)?;
    }

    let mut elf = Elf::new();
    let length = built.bytes.len() as u64;
    elf.add_atoms(&symbols, &layout, IMAGE_BASE);
    elf.add_tables(address..address + length, offset, built.pclntab_length as u64, build_info.len() as u64);
    elf.write(file, symbols.address(entry), offset + length)?;
    Ok(output::install(temporary, output)?)
}
