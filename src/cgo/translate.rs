//! Runs upstream's cmd/cgo, which turns the files that import "C" into Go and C.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::{Digest, Symbol, topic};
use gantry_load::{Context, Package, RUNTIME_CGO};
use gantry_stdmod::File;

use crate::bindings::{Bindings, calling_directly, wrappers};
use crate::flags::Flags;
use crate::leaves::{Leaves, Prover};
use crate::tools::{Program, run, show_warnings};
use crate::tracked::{Inputs, Scratch, contents_digest};
use crate::{Fault, Surroundings, Translated, Unit, Workshop};

pub const TRANSLATOR_PATCH: &[u8] = include_bytes!("remember.go");

const DECLARATIONS: &str = "_cgo_gotypes.go";
const EXPORTS: &str = "_cgo_export.c";
const EXPORTS_HEADER: &str = "_cgo_export.h";
/// The translator writes it only if the package exports something.
const LIBRARY_HEADER: &str = "_cgo_install.h";

pub struct Translator<'a> {
    pub identity: Digest,
    /// Builds it, unless the cache has it.
    pub executable: &'a (dyn Fn() -> Result<PathBuf, String> + Sync),
    /// Is there if leaves are to be inlined.
    pub prover: Option<Prover<'a>>,
}

/// The name and the text of each file that the translator writes.
type Outputs<'a> = Vec<(&'a str, &'a str)>;

fn output_name(source: File, suffix: &str) -> String {
    format!("{}.{suffix}", source.name().strip_suffix(".go").unwrap_or(source.name()))
}

impl Surroundings {
    fn of(package: &Package) -> Surroundings {
        let headers = &package.c.headers;
        let supplied: Vec<File> = headers.iter().copied().filter(|file| file.location().is_none()).collect();
        let names: Vec<&str> = headers.iter().map(|file| file.name()).collect();
        Surroundings {
            directory: supplied.is_empty().then(|| package.directory.clone()),
            trimmed: format!("/_/{}", package.path),
            supplied,
            identity: Digest::of(&(&package.directory, names)),
        }
    }
}

/// One package's run of the translator.
struct Job<'a> {
    workshop: Workshop<'a>,
    translator: &'a Translator<'a>,
    package: &'a Package,
    sources: &'a [File],
    surroundings: &'a Surroundings,
    flags: &'a [String],
}

impl Job<'_> {
    fn outputs(&self) -> Result<Outputs<'static>, Fault> {
        let (compiler, path) = (self.workshop.tools.find(Program::C)?.identity, self.package.path.as_str());
        let probes_key =
            Digest::of(&("probes", self.translator.identity, compiler, path, self.surroundings.identity, self.flags));
        let sources: Vec<_> = self.sources.iter().map(|&file| (file.name(), contents_digest(file))).collect();
        let key = Digest::of(&(probes_key, sources));
        let encoded = match self.workshop.recall(key, &self.surroundings.supplied) {
            Some((_, encoded)) => encoded,
            None => self.run(key, probes_key)?,
        };
        Ok(postcard::from_bytes(encoded).expect("an entry has a checksum"))
    }

    fn run(&self, key: Digest, probes_key: Digest) -> Result<&'static [u8], Fault> {
        let mut command = Command::new((self.translator.executable)()?);
        let (workshop, path) = (self.workshop, self.package.path);
        tracing::info!(target: topic::REASONS, "translate {path}: its files that import \"C\", their headers or its flags are new");
        let scratch = Scratch::new(&self.surroundings.supplied)?;
        let (sources, written) = (scratch.path().join("in"), scratch.path().join("out/"));
        [&sources, &written].into_iter().try_for_each(fs::create_dir)?;
        for file in self.sources {
            fs::write(sources.join(file.name()), file.contents()?)?;
        }
        let (earlier_inputs, probes) = workshop.recall(probes_key, &self.surroundings.supplied).unwrap_or_default();
        fs::write(written.join("known.probes"), probes)?;

        let directory = self.surroundings.directory.as_deref().unwrap_or(scratch.path());
        command.current_dir(directory).env("CC", workshop.tools.find(Program::C)?.quoted());
        // These are meant for the user's program.
        command.env_remove("GODEBUG").env_remove("GOMEMLIMIT").env_remove("CGO_LDFLAGS").env("GOGC", "800");
        command.arg("-objdir").arg(&written).args(["-importpath", &path]);
        fs::write(written.join(LIBRARY_HEADER), "")?;
        command.arg("-exportheader").arg(written.join(LIBRARY_HEADER));
        command.arg(format!("-trimpath={}=>{}", sources.display(), self.package.directory.display()));
        if path == RUNTIME_CGO {
            command.args(["-import_runtime_cgo=false", "-import_syscall=false"]);
        }
        command.arg("--").args(self.flags).args(self.sources.iter().map(|file| sources.join(file.name())));
        show_warnings(&path, &run(&mut command)?);

        let new_inputs = self.headers_read(&scratch, &written, directory)?;
        let has_probed = new_inputs.as_ref().is_none_or(|inputs| !inputs.is_empty());
        let inputs = new_inputs.map(|new| merged(earlier_inputs, new));
        let used = fs::read(written.join("used.probes"))?;
        if has_probed || used.len() != probes.len() {
            workshop.remember(probes_key, inputs.as_ref(), used);
        }
        let of_sources =
            self.sources.iter().flat_map(|&file| ["cgo1.go", "cgo2.c"].map(|suffix| output_name(file, suffix)));
        let names = of_sources.chain([DECLARATIONS, EXPORTS, EXPORTS_HEADER, LIBRARY_HEADER].map(String::from));
        let outputs = names.map(|name| {
            let text = fs::read_to_string(written.join(&name))?;
            let text = if name.ends_with(".c") { with_fixed_stacks(&text) } else { text };
            Ok((name, text))
        });
        let outputs = outputs.collect::<std::io::Result<Vec<_>>>()?;
        Ok(workshop.remember(key, inputs.as_ref(), postcard::to_stdvec(&outputs).expect("texts can be encoded")))
    }

    /// By the probes that were not known.
    fn headers_read(&self, scratch: &Scratch, written: &Path, directory: &Path) -> Result<Option<Inputs>, Fault> {
        let mut all = Some(Inputs::new());
        for entry in fs::read_dir(written)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "d") {
                let inputs = scratch.inputs(&fs::read_to_string(path)?, directory, self.workshop);
                all = all.zip(inputs).map(|(all, inputs)| merged(all, inputs));
            }
        }
        Ok(all)
    }
}

fn merged(mut all: Inputs, more: Inputs) -> Inputs {
    all.extend(more);
    all.sort_unstable();
    all.dedup();
    all
}

/// Around each call the translator's C asks twice where the goroutine's stack is, and ours do not move.
fn with_fixed_stacks(text: &str) -> String {
    let answer = "static __inline__ __attribute__((unused)) char* _cgo_fixed_stack(void) { return 0; }";
    match text.rsplit_once("\nextern char* _cgo_topofstack(void);\n") {
        Some((before, after)) if after.contains("_cgo_stktop") => {
            format!("{before}\n{answer}\n{}", after.replace("_cgo_topofstack()", "_cgo_fixed_stack()"))
        }
        _ => text.to_string(),
    }
}

/// What follows the translator's heading has the lines of the source, so the file can keep its name.
fn without_heading(text: &str) -> &str {
    text.split_once("\n//line ").and_then(|(_, rest)| rest.split_once('\n')).map_or(text, |(_, rest)| rest)
}

impl Workshop<'_> {
    pub fn translate(self, package: &Package, context: &Context, translator: &Translator) -> Result<Translated, Fault> {
        let flags = Flags::of(package, &context.tags_with_cgo(), self.tools)?;
        let (sources, mut surroundings) = (Vec::from_iter(package.files_importing_c()), Surroundings::of(package));
        let job = Job {
            workshop: self,
            translator,
            package,
            sources: &sources,
            surroundings: &surroundings,
            flags: &flags.c,
        };
        let outputs = job.outputs()?;
        let text = |name: &str| outputs.iter().find(|output| output.0 == name).expect("each output is stored").1;
        let beside = |name: &str| Symbol::new(&package.directory.join(name).to_string_lossy());
        let generated = |name: &str| File::in_memory(beside(name), text(name).as_bytes());

        let mut bindings = Bindings::default();
        for file in package.go_files.iter().filter(|_| package.path == RUNTIME_CGO) {
            bindings.add_from_std(&String::from_utf8_lossy(file.contents()?));
        }
        let rewritten = |&file: &File| {
            File::in_memory(file.path(), without_heading(text(&output_name(file, "cgo1.go"))).as_bytes())
        };
        surroundings.supplied.push(generated(EXPORTS_HEADER));
        let of_sources = sources.iter().map(|&file| generated(&output_name(file, "cgo2.c")));
        let c_files = [generated(EXPORTS)].into_iter().chain(of_sources).chain(package.c.sources.iter().copied());
        let mut translated = Translated {
            go_files: sources.iter().map(rewritten).collect(),
            library_header: text(LIBRARY_HEADER),
            leaves: None,
            units: c_files.map(Unit).collect(),
            path: package.path,
            objects: package.c.objects.clone(),
            surroundings,
            flags,
            bindings,
        };
        let find = |prover| self.find_leaves(&translated, &wrappers(text(DECLARATIONS)), prover);
        let Leaves { names, bitcode } = translator.prover.and_then(find).unwrap_or_default();
        translated.leaves = (!names.is_empty()).then(|| File::in_memory(beside("_cgo_leaves.bc"), bitcode));
        let declarations = translated.bindings.take_from_generated(text(DECLARATIONS), context.target.movable);
        let declarations = calling_directly(&declarations, &names);
        translated.go_files.push(File::in_memory(beside(DECLARATIONS), declarations.leak().as_bytes()));
        Ok(translated)
    }
}
