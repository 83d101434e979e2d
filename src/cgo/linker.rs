//! What both ways of running the system's linker share: its inputs, and the names that pass between Go and C.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::Symbol;
use gantry_link::Boundary;

use crate::flags::refuse_unsupported;
use crate::tools::{Found, Program};
use crate::tracked::contents_digest;
use crate::{Fault, Object, Translated, Workshop};

/// C asks for this to follow a stack that moves. Ours do not, so the bridge answers.
const TOP_OF_STACK: &str = "_cgo_topofstack";

/// What `-ldflags` says of the C side.
#[derive(Clone, Debug, Default)]
pub struct LinkOptions {
    /// `-extld`.
    pub linker: Option<String>,
    /// `-extar`.
    pub archiver: Option<String>,
    pub flags: Vec<String>,
}

/// A program's packages with the objects of their units, dependencies first.
pub type Packages<'a> = [(&'a Translated, &'a [Object])];

/// `own` are the first exports, which only the bridge names.
pub fn boundary(packages: &Packages, own: &[&str]) -> Boundary {
    let bindings = || packages.iter().map(|(package, _)| &package.bindings);
    let mut imports: Vec<_> = bindings().flat_map(|bindings| bindings.imports.iter().cloned()).collect();
    imports.sort_unstable_by_key(|(symbol, _)| symbol.as_str());
    imports.dedup();
    let exports = bindings().flat_map(|bindings| &bindings.exports).copied().filter(|name| *name != TOP_OF_STACK);
    Boundary::new(imports, own.iter().copied().map(Symbol::new).chain(exports).collect())
}

/// As assembly.
pub fn function(name: &str, body: &str) -> String {
    format!(".globl {name}\n.type {name}, @function\n{name}: {body}\n.size {name}, . - {name}\n")
}

/// The assembly of a bridge. It starts in the section of code.
pub fn bridge(middle: &str) -> String {
    let answer = function(TOP_OF_STACK, "xorl %eax, %eax; ret");
    format!(".file \"bridge\"\n.text\n{answer}{middle}.section .note.GNU-stack, \"\", @progbits\n")
}

pub struct Linker {
    pub program: Found,
    pub objects: Vec<Object>,
    pub flags: Vec<String>,
    /// The working directory.
    pub directory: PathBuf,
}

impl Linker {
    pub fn new(
        workshop: Workshop,
        packages: &Packages,
        options: &LinkOptions,
        directory: &Path,
    ) -> Result<Linker, Fault> {
        refuse_unsupported(options.flags.iter())?;
        let mut units = packages.iter().flat_map(|(package, _)| &package.units);
        let program = match &options.linker {
            Some(text) => Found::of(text, "linker")?,
            None if units.any(|unit| unit.compiler() == Program::Cxx) => workshop.tools.find(Program::Cxx)?,
            None => workshop.tools.find(Program::C)?,
        };
        let (mut objects, mut flags) = (Vec::new(), Vec::new());
        // A static library comes after its users.
        for (package, compiled) in packages.iter().rev() {
            objects.extend_from_slice(compiled);
            for &file in &package.objects {
                objects.push(Object { bytes: file.contents()?, digest: contents_digest(file).unwrap_or_default() });
            }
            flags.extend_from_slice(&package.flags.linker);
        }
        flags.extend_from_slice(&options.flags);
        Ok(Linker { program, objects, flags, directory: directory.into() })
    }

    /// Writes the objects, and the bridge as the last file.
    pub fn write_inputs(&self, bridge: &str, directory: &Path) -> std::io::Result<Vec<PathBuf>> {
        let named = self.objects.iter().enumerate().map(|(index, object)| (format!("{index:06}.o"), object.bytes));
        let mut files = Vec::new();
        for (name, bytes) in named.chain([("bridge.s".to_string(), bridge.as_bytes())]) {
            fs::write(files.push_mut(directory.join(name)), bytes)?;
        }
        Ok(files)
    }

    /// The user's flags may override `kind`, as `-static` does `-pie`.
    pub fn command(&self, files: &[PathBuf], output: &Path, kind: &[&str]) -> Command {
        let mut command = self.program.command();
        command.current_dir(&self.directory).args(["-m64", "-rdynamic", "-o"]).arg(output).args(files);
        // The bridge's debug information would name a temporary directory.
        command.args(kind).args(&self.flags).args(["-pthread", "-g0"]);
        command
    }
}
