//! Links a program's C, its libraries and the *bridge* into the [`Host`].
//!
//! The bridge has `main`, a jump through a slot for each Go function that C names, the addresses of all that Go names,
//! and the runtime's two words below the thread pointer.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use gantry_base::{Digest, Symbol, topic};
use gantry_contract::amd64::MACHINE;
use gantry_contract::symbol::START_FROM_C;
use gantry_link::host::{HOST_BASE, Host, IMPORTS_SECTION, SLOTS_SECTION};

use crate::flags::refuse_unsupported;
use crate::tools::{Found, Program, run, show_warnings};
use crate::tracked::{Scratch, contents_digest};
use crate::{Fault, Object, Translated, Workshop};

/// The words must be as aligned as the whole block of thread-local variables, which seldom asks for more.
const USUAL_THREAD_ALIGNMENT: u64 = 64;
/// C asks for this to follow a stack that moves. Ours do not, so the bridge answers.
const TOP_OF_STACK: &str = "_cgo_topofstack";

/// What `-ldflags` says of the C side.
#[derive(Clone, Debug, Default)]
pub struct LinkOptions {
    /// `-extld`.
    pub linker: Option<String>,
    pub flags: Vec<String>,
}

struct Bridge {
    imports: Vec<(Symbol, String)>,
    /// The first is `main`.
    exports: Vec<Symbol>,
}

impl Bridge {
    fn of(packages: &[(&Translated, &[Object])]) -> Bridge {
        let bindings = || packages.iter().map(|(package, _)| &package.bindings);
        let mut imports: Vec<_> = bindings().flat_map(|bindings| bindings.imports.iter().cloned()).collect();
        imports.sort_unstable_by_key(|(symbol, _)| symbol.as_str());
        imports.dedup();
        let exports = bindings().flat_map(|bindings| &bindings.exports).copied().filter(|name| *name != TOP_OF_STACK);
        Bridge { imports, exports: [START_FROM_C.into()].into_iter().chain(exports).collect() }
    }

    fn assembly(&self, thread_alignment: u64) -> String {
        let function = |name: &str, body: &str| {
            format!(".globl {name}\n.type {name}, @function\n{name}: {body}\n.size {name}, . - {name}\n")
        };
        let mut text = format!(".file \"bridge\"\n.text\n{}", function(TOP_OF_STACK, "xorl %eax, %eax; ret"));
        // The reference keeps the table where unused sections are dropped.
        text += &function("main", "leaq .Limports(%rip), %rax; jmp *.Lslots(%rip)");
        for (index, name) in self.exports.iter().enumerate().skip(1) {
            text += &function(name, &format!("jmp *.Lslots+{}(%rip)", 8 * index));
        }
        let _ =
            writeln!(text, ".section {SLOTS_SECTION}, \"aw\"\n.balign 8\n.Lslots: .zero {}", 8 * self.exports.len());
        // A narrow address in a constant makes the linker give even what is in a shared library a fixed one.
        let _ = writeln!(text, ".section {IMPORTS_SECTION}, \"a\"\n.balign 4\n.Limports: .long runtime.tlsg@tpoff");
        for (_, name) in &self.imports {
            let _ = writeln!(text, ".long {name}");
        }
        let _ = writeln!(
            text,
            ".section .tcommon, \"awT\", @nobits\n.balign {thread_alignment}\n.zero {}",
            thread_alignment - 8
        );
        text + ".globl runtime.tlsg\n.type runtime.tlsg, @object\nruntime.tlsg: .zero 8\n.section .note.GNU-stack, \"\", @progbits\n"
    }

    fn host(&self, linked: Object) -> Result<Host, Fault> {
        let imports: Vec<Symbol> = self.imports.iter().map(|&(symbol, _)| symbol).collect();
        Host::read(linked.bytes, linked.digest, &imports, self.exports.clone())
            .ok_or_else(|| Fault::NeedsGo("has flags for the linker that do not give a plain executable".to_string()))
    }
}

/// One program's run of the linker.
struct Job<'a> {
    workshop: Workshop<'a>,
    program: &'a str,
    linker: Found,
    objects: Vec<Object>,
    flags: Vec<&'a String>,
    directory: &'a Path,
}

impl Job<'_> {
    fn link(&self, bridge: &str) -> Result<Object, Fault> {
        let objects: Vec<Digest> = self.objects.iter().map(|object| object.digest).collect();
        let inputs = (bridge, objects, &self.flags, self.directory);
        let key = Digest::of(&("host", gantry_cache::compiler_identity(), self.linker.identity, inputs));
        if let Some((_, entry)) = self.workshop.recall(key, &[]) {
            return Ok(Object::of_entry(entry));
        }
        tracing::info!(target: topic::REASONS, "link the C of {}: its objects, libraries or flags are new", self.program);
        let scratch = Scratch::new(&[])?;
        let (output, rule) = (scratch.path().join("host"), scratch.path().join("host.d"));
        let named = self.objects.iter().enumerate().map(|(index, object)| (format!("{index:06}.o"), object.bytes));
        let mut files = Vec::new();
        for (name, bytes) in named.chain([("bridge.s".to_string(), bridge.as_bytes())]) {
            fs::write(files.push_mut(scratch.path().join(name)), bytes)?;
        }

        // Linkers differ in how the first is spelled, and old ones lack the second.
        let mut placing = format!("-Wl,-Ttext-segment={HOST_BASE:#x}");
        let mut listing = Some(format!("-Wl,--dependency-file={}", rule.display()));
        let said = loop {
            let mut command = self.linker.command();
            command
                .current_dir(self.directory)
                .args(["-m64", "-rdynamic", "-o"])
                .arg(&output)
                .args(&files)
                .args(&self.flags);
            command.args(["-pthread", "-no-pie", "-Wl,--strip-debug", "-Wl,--build-id=none", &placing]).args(&listing);
            match run(&mut command) {
                Err(cause) if cause.contains("-Ttext-segment") && placing.contains("-Ttext-segment") => {
                    placing = format!("-Wl,--image-base={HOST_BASE:#x}");
                }
                Err(cause) if cause.contains("--dependency-file") && listing.is_some() => listing = None,
                outcome => break outcome?,
            }
        };
        show_warnings(self.program, &said);
        let inputs = fs::read_to_string(rule)
            .ok()
            .and_then(|rule| scratch.inputs(&escaped(&rule), self.directory, self.workshop));
        Ok(Object::of_entry(self.workshop.remember(key, inputs.as_ref(), Object::entry(&fs::read(output)?))))
    }
}

/// A linker's rule has a file on each line, and not every linker escapes the spaces in its name.
fn escaped(rule: &str) -> String {
    let lines = rule.split("\n\n").next().unwrap_or_default().lines().skip(1);
    let names = lines.map(|line| line.trim_end_matches('\\').trim().replace("\\ ", " ").replace(' ', "\\ "));
    format!("host: {}", names.collect::<Vec<_>>().join(" "))
}

impl Workshop<'_> {
    /// The packages come with the objects of their units, dependencies first. `directory` is the working directory.
    pub fn link(
        self,
        program: &str,
        packages: &[(&Translated, &[Object])],
        options: &LinkOptions,
        directory: &Path,
    ) -> Result<Host, Fault> {
        refuse_unsupported(options.flags.iter())?;
        let mut units = packages.iter().flat_map(|(package, _)| &package.units);
        let linker = match &options.linker {
            Some(text) => Found::of(text, "linker")?,
            None if units.any(|unit| unit.compiler() == Program::Cxx) => self.tools.find(Program::Cxx)?,
            None => self.tools.find(Program::C)?,
        };
        let (mut objects, mut flags) = (Vec::new(), Vec::new());
        // A static library comes after its users.
        for (package, compiled) in packages.iter().rev() {
            objects.extend_from_slice(compiled);
            for &file in &package.objects {
                objects.push(Object { bytes: file.contents()?, digest: contents_digest(file).unwrap_or_default() });
            }
            flags.extend(&package.flags.linker);
        }
        flags.extend(&options.flags);
        let (job, bridge) = (Job { workshop: self, program, linker, objects, flags, directory }, Bridge::of(packages));
        let mut host = bridge.host(job.link(&bridge.assembly(USUAL_THREAD_ALIGNMENT))?)?;
        if host.thread_alignment() > USUAL_THREAD_ALIGNMENT {
            host = bridge.host(job.link(&bridge.assembly(host.thread_alignment()))?)?;
        }
        if i64::from(host.goroutine_offset) != i64::from(MACHINE.thread.goroutine) {
            return Err(Fault::NeedsGo("has thread-local variables where the runtime keeps its own".to_string()));
        }
        Ok(host)
    }
}
