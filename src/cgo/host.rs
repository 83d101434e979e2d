//! Links a program's C, its libraries and the *bridge* into the [`Host`].
//!
//! The bridge has `main`, a jump through a slot for each Go function that C names, the addresses of all that Go names,
//! and the runtime's two words below the thread pointer.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use gantry_base::{Digest, topic};
use gantry_contract::amd64::MACHINE;
use gantry_contract::symbol::START_FROM_C;
use gantry_link::Boundary;
use gantry_link::host::{HOST_BASE, Host, IMPORTS_SECTION, SLOTS_SECTION};

use crate::linker::{self, LinkOptions, Linker, Packages, function};
use crate::tools::{run, show_warnings};
use crate::tracked::Scratch;
use crate::{Fault, Object, Workshop};

/// The words must be as aligned as the whole block of thread-local variables, which seldom asks for more.
const USUAL_THREAD_ALIGNMENT: u64 = 64;

/// The first export is what `main` leads to.
fn bridge(boundary: &Boundary, thread_alignment: u64) -> String {
    // The reference keeps the table where unused sections are dropped.
    let mut text = function("main", "leaq .Limports(%rip), %rax; jmp *.Lslots(%rip)");
    for (index, name) in boundary.exports.iter().enumerate().skip(1) {
        text += &function(name, &format!("jmp *.Lslots+{}(%rip)", 8 * index));
    }
    let _ =
        writeln!(text, ".section {SLOTS_SECTION}, \"aw\"\n.balign 8\n.Lslots: .zero {}", 8 * boundary.exports.len());
    // A narrow address in a constant makes the linker give even what is in a shared library a fixed one.
    let _ = writeln!(text, ".section {IMPORTS_SECTION}, \"a\"\n.balign 4\n.Limports: .long runtime.tlsg@tpoff");
    for name in boundary.names_in_c() {
        let _ = writeln!(text, ".long {name}");
    }
    let _ = writeln!(
        text,
        ".section .tcommon, \"awT\", @nobits\n.balign {thread_alignment}\n.zero {}",
        thread_alignment - 8
    );
    linker::bridge(&(text + ".globl runtime.tlsg\n.type runtime.tlsg, @object\nruntime.tlsg: .zero 8\n"))
}

/// One program's run of the linker.
struct Job<'a> {
    workshop: Workshop<'a>,
    program: &'a str,
    linker: Linker,
    boundary: Boundary,
}

impl Job<'_> {
    fn host(&self, thread_alignment: u64) -> Result<Host, Fault> {
        let linked = self.link(&bridge(&self.boundary, thread_alignment))?;
        Host::read(linked.bytes, linked.digest, &self.boundary)
            .ok_or_else(|| Fault::NeedsGo("has flags for the linker that do not give a plain executable".to_string()))
    }

    fn link(&self, bridge: &str) -> Result<Object, Fault> {
        let Linker { program, objects, flags, directory } = &self.linker;
        let inputs = (bridge, Vec::from_iter(objects.iter().map(|object| object.digest)), flags, directory);
        let key = Digest::of(&("host", gantry_cache::compiler_identity(), program.identity, inputs));
        if let Some((_, entry)) = self.workshop.recall(key, &[]) {
            return Ok(Object::of_entry(entry));
        }
        tracing::info!(target: topic::REASONS, "link the C of {}: its objects, libraries or flags are new", self.program);
        let scratch = Scratch::new(&[])?;
        let (output, rule) = (scratch.path().join("host"), scratch.path().join("host.d"));
        let files = self.linker.write_inputs(bridge, scratch.path())?;

        // Linkers differ in how the first is spelled, and old ones lack the second.
        let mut placing = format!("-Wl,-Ttext-segment={HOST_BASE:#x}");
        let mut listing = Some(format!("-Wl,--dependency-file={}", rule.display()));
        let said = loop {
            let mut command = self.linker.command(&files, &output, &[]);
            command
                .args(["-no-pie", "-Wl,--compress-debug-sections=none", "-Wl,--build-id=none", &placing])
                .args(&listing);
            match run(&mut command) {
                Err(cause) if cause.contains("-Ttext-segment") && placing.contains("-Ttext-segment") => {
                    placing = format!("-Wl,--image-base={HOST_BASE:#x}");
                }
                Err(cause) if cause.contains("--dependency-file") && listing.is_some() => listing = None,
                outcome => break outcome?,
            }
        };
        show_warnings(self.program, &said);
        let inputs =
            fs::read_to_string(rule).ok().and_then(|rule| scratch.inputs(&escaped(&rule), directory, self.workshop));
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
    /// `directory` is the working directory.
    pub fn link_host(
        self,
        program: &str,
        packages: &Packages,
        options: &LinkOptions,
        directory: &Path,
    ) -> Result<Host, Fault> {
        let (linker, boundary) =
            (Linker::new(self, packages, options, directory)?, linker::boundary(packages, &[START_FROM_C]));
        let job = Job { workshop: self, program, linker, boundary };
        let mut host = job.host(USUAL_THREAD_ALIGNMENT)?;
        if host.thread_alignment() > USUAL_THREAD_ALIGNMENT {
            host = job.host(host.thread_alignment())?;
        }
        // As `go` does, since such a name can only be meant to slip text into a tool's input.
        if let Some(name) = host.dynamic_names().into_iter().find(|name| name.iter().any(|&byte| byte <= b' ')) {
            return Err(format!("dynamic symbol \"{}\" contains unsupported character", name.escape_ascii()).into());
        }
        if i64::from(host.goroutine_offset) != i64::from(MACHINE.thread.goroutine) {
            return Err(Fault::NeedsGo("has thread-local variables where the runtime keeps its own".to_string()));
        }
        Ok(host)
    }
}
