//! Compiles one file of C, C++ or the system's assembly.

use std::fs;

use gantry_base::{Digest, topic};
use gantry_stdmod::File;

use crate::tools::{Program, run, show_warnings};
use crate::tracked::{Scratch, contents_digest};
use crate::{Fault, Translated, Workshop};

const COMMON_FLAGS: [&str; 5] = ["-fPIC", "-m64", "-pthread", "-fmessage-length=0", "-gno-record-gcc-switches"];

#[derive(Clone, Copy)]
pub struct Unit(pub(crate) File);

#[derive(Clone, Copy)]
pub struct Object {
    pub(crate) digest: Digest,
    pub(crate) bytes: &'static [u8],
}

impl Unit {
    pub(crate) fn compiler(self) -> Program {
        let is_cxx = matches!(self.0.name().rsplit('.').next(), Some("cc" | "cpp" | "cxx"));
        if is_cxx { Program::Cxx } else { Program::C }
    }
}

impl Object {
    /// From an entry that starts with the digest, which saves hashing it in each build.
    pub(crate) fn of_entry(entry: &'static [u8]) -> Object {
        let (digest, bytes) = entry.split_first_chunk().expect("an entry has a checksum");
        Object { digest: Digest(*digest), bytes }
    }

    pub(crate) fn entry(bytes: &[u8]) -> Vec<u8> {
        [&Digest::of_bytes(bytes).0, bytes].concat()
    }
}

impl Workshop<'_> {
    pub fn compile(self, package: &Translated, unit: Unit) -> Result<Object, Fault> {
        self.compile_with(package, unit, &[])
    }

    pub(crate) fn compile_with(self, package: &Translated, unit: Unit, last_flags: &[&str]) -> Result<Object, Fault> {
        let (Unit(file), surroundings) = (unit, &package.surroundings);
        let compiler = self.tools.find(unit.compiler())?;
        let flags = if unit.compiler() == Program::Cxx { &package.flags.cxx } else { &package.flags.c };
        let source = (file.name(), contents_digest(file), surroundings.identity);
        let settings = (COMMON_FLAGS, flags, last_flags, self.trimpath.then_some(&surroundings.trimmed));
        let key = Digest::of(&("object", gantry_cache::compiler_identity(), compiler.identity, settings, source));
        if let Some((_, entry)) = self.recall(key, &surroundings.supplied) {
            return Ok(Object::of_entry(entry));
        }
        tracing::info!(target: topic::REASONS, "compile {} of {}: it, its headers or its flags are new", file.name(), package.path);

        let scratch = Scratch::new(&surroundings.supplied)?;
        let (object, rule) = (scratch.path().join("unit.o"), scratch.path().join("unit.d"));
        let of_package = surroundings.directory.as_deref().unwrap_or(scratch.path());
        let mut directory = of_package;
        if file.location().is_none() {
            directory = scratch.path();
            fs::write(directory.join(file.name()), file.contents()?)?;
        }
        let mut command = compiler.command();
        command.current_dir(directory).env("PWD", directory).arg("-I").arg(of_package).args(COMMON_FLAGS);
        command.arg(format!("-ffile-prefix-map={}=/tmp/go-build", scratch.path().display()));
        if self.trimpath {
            command.arg(format!("-ffile-prefix-map={}={}", of_package.display(), surroundings.trimmed));
        }
        command
            .arg(format!("-frandom-seed={}/{}", package.path, file.name()))
            .arg("-I")
            .arg(scratch.path())
            .args(flags)
            .args(last_flags);
        // Plain assembly is not preprocessed, so only the assembler knows what it includes.
        let is_preprocessed = !file.name().ends_with(".s");
        if is_preprocessed {
            command.args(["-MD", "-MT", "unit", "-MF"]).arg(&rule);
        }
        show_warnings(&package.path, &run(command.arg("-o").arg(&object).args(["-c", file.name()]))?);

        let text = String::from_utf8_lossy(if file.name().ends_with(['s', 'S', 'x']) { file.contents()? } else { &[] });
        let has_hidden_inputs = text.contains(".incbin") || text.contains(".include");
        let rule = if is_preprocessed { fs::read_to_string(rule)? } else { format!("unit: {}", file.name()) };
        let inputs = scratch.inputs(&rule, directory, self).filter(|_| !has_hidden_inputs);
        Ok(Object::of_entry(self.remember(key, inputs.as_ref(), Object::entry(&fs::read(object)?))))
    }
}
