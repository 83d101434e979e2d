//! Joins a movable program's C with its Go, which is then one relocatable object.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use gantry_base::{Digest, Symbol};
use gantry_contract::Variable;
use gantry_contract::symbol::{START_FROM_C, START_LIBRARY};
use gantry_link::Boundary;

use crate::bindings::pointer_to;
use crate::linker::{self, LinkOptions, Linker, Packages, function};
use crate::tools::{Found, Program, run, show_warnings};
use crate::tracked::Scratch;
use crate::{Fault, Workshop};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Product {
    #[default]
    Executable,
    Archive,
    SharedLibrary,
}

/// All that is needed besides the Go.
pub struct External {
    pub boundary: Boundary,
    program: Symbol,
    product: Product,
    linker: Linker,
    archiver: Result<Found, String>,
    bridge: String,
}

/// It tells the runtime where its two thread words are, and then starts it.
fn bridge(packages: &Packages, product: Product) -> String {
    let shift = Variable::ThreadWordsShift.name();
    let first = format!("movq runtime.tlsg@gottpoff(%rip), %rax; addq $8, %rax; movq %rax, {shift}(%rip)");
    let mut text = format!(".hidden {shift}\n");
    let is_shared = u8::from(product == Product::SharedLibrary);
    text += &match product {
        Product::Executable => function("main", &format!("{first}; jmp {START_FROM_C}")),
        _ => format!(
            ".hidden {START_LIBRARY}\n.Lconstruct: {first}; movl ${is_shared}, %edx; jmp {START_LIBRARY}\n\
             .section .init_array, \"aw\"\n.balign 8\n.quad .Lconstruct\n"
        ),
    };
    text +=
        ".section .tbss, \"awT\", @nobits\n.balign 8\n.zero 8\n.type runtime.tlsg, @object\nruntime.tlsg: .zero 8\n";
    text += ".section .data.rel.ro, \"aw\"\n.balign 8\n";
    let names = packages.iter().flat_map(|(package, _)| &package.bindings.indirect);
    for name in std::collections::BTreeSet::from_iter(names) {
        let _ = writeln!(text, ".globl {0}\n.hidden {0}\n{0}: .quad {name}", pointer_to(name));
    }
    linker::bridge(&text)
}

impl Workshop<'_> {
    /// `directory` is the working directory.
    pub fn prepare_external(
        self,
        (program, product): (Symbol, Product),
        packages: &Packages,
        options: &LinkOptions,
        directory: &Path,
    ) -> Result<External, Fault> {
        let start = if product == Product::Executable { START_FROM_C } else { START_LIBRARY };
        let named = options.archiver.as_deref().map(|text| Found::of(text, "archiver"));
        Ok(External {
            boundary: linker::boundary(packages, &[start, Variable::ThreadWordsShift.name()]),
            program,
            product,
            linker: Linker::new(self, packages, options, directory)?,
            archiver: named.unwrap_or_else(|| self.tools.find(Program::Archiver)),
            bridge: bridge(packages, product),
        })
    }
}

impl External {
    /// Of the objects and the flags.
    pub fn identity(&self) -> Digest {
        let Linker { program, objects, flags, .. } = &self.linker;
        Digest::of(&(program.identity, Vec::from_iter(objects.iter().map(|object| object.digest)), flags))
    }

    /// Replaces `output` in one step. `flags` are more for the linker.
    pub fn finish(&self, go: &Path, flags: &[&str], output: &Path) -> Result<(), Fault> {
        let scratch = Scratch::new(&[])?;
        let mut files = self.linker.write_inputs(&self.bridge, scratch.path())?;
        let name = scratch.path().join("go.o");
        fs::hard_link(go, &name).or_else(|_| fs::copy(go, &name).map(drop))?;
        files.insert(0, name);
        let beside = tempfile::Builder::new().prefix(".gantry-link").tempdir_in(output.parent().unwrap_or(output))?;
        let draft = std::path::absolute(beside.path().join("output"))?;
        let of_product: &[&str] = match self.product {
            Product::Archive => return self.archive(files, &draft).and_then(|()| Ok(fs::rename(draft, output)?)),
            Product::Executable => &["-pie"],
            // The runtime's threads never end, so the library must stay.
            Product::SharedLibrary => &["-shared", "-Wl,-Bsymbolic", "-Wl,-z,nodelete", "-Wl,-z,now"],
        };
        let mut command = self.linker.command(&files, &draft, of_product);
        show_warnings(&self.program, &run(command.args(["-Wl,-z,relro", "-Wl,--build-id"]).args(flags))?);
        Ok(fs::rename(draft, output)?)
    }

    /// Nothing names the constructor, so a linker takes it only if it is in one member with the Go.
    fn archive(&self, mut files: Vec<PathBuf>, draft: &Path) -> Result<(), Fault> {
        let (bridge, go) = (files.pop().expect("the bridge is the last"), &files[0]);
        let joined = go.with_extension("joined");
        run(self.linker.program.command().args(["-m64", "-nostdlib", "-r", "-o"]).args([&joined, go, &bridge]))?;
        fs::rename(joined, go)?;
        Ok(run(self.archiver.clone()?.command().args(["-q", "-c", "-s", "-D"]).arg(draft).args(files)).map(drop)?)
    }
}
