//! Runs lld, which also optimises the bitcode and generates its code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::{Map, parallel, parallel_map, topic};
use gantry_cache::Cache;
use gantry_link::Error;
use gantry_link::placed::{Section, TEXT_ADDRESS};
use gantry_lir::link_time::Lto;
use gantry_object::elf::{EMPTY_SECTION, POINTER_BSS_SECTION, POINTER_DATA_SECTION, ZERO_BASE_SECTION, link_name};
use memmap2::Mmap;

use crate::frames::{self, InFile};
use crate::generated::Generated;
use crate::modules::Modules;
use crate::{Options, Planned, distribute, failure};

/// Only this version reads the bitcode that we write and has the options that we pass.
const PROGRAM: &str = "ld.lld-22";
const OVERRIDE: &str = "GANTRY_LLD";
pub const OUTPUT: &str = "linked";

/// The address in DWARF of a function that lld drops. With lld's default of 0, all such functions would overlap.
pub const DROPPED: u64 = u64::MAX;

pub fn find() -> Result<PathBuf, Error> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let candidates: Vec<PathBuf> = match std::env::var_os(OVERRIDE).filter(|named| !named.is_empty()) {
        Some(named) => vec![named.into()],
        None => std::env::split_paths(&path).chain(["/usr/bin".into()]).map(|place| place.join(PROGRAM)).collect(),
    };
    let missing = format!(
        "a release build needs lld 22: install it (on Debian, `apt install lld-22`), or set {OVERRIDE} to its ld.lld"
    );
    // lld goes by the name that it is called by, so links are not followed.
    Ok(std::path::absolute(candidates.into_iter().find(|file| file.is_file()).ok_or_else(|| failure(missing))?)?)
}

/// The layout of [`gantry_link::placed`]. Each section ends with padding, so that none is empty.
fn script(stack_maps: &str, keeps_stack_maps: bool, page: u64) -> String {
    let [text, rodata, noptrdata, data, bss, noptrbss] = Section::ALL.map(Section::name);
    let end = ". = ALIGN(. + 1, 8);";
    let others = |kind| format!("*({kind} {kind}.[!.]*)");
    let (other_data, other_bss) = (others(".data"), others(".bss"));
    let kept =
        if keeps_stack_maps { format!("{stack_maps} 0 (INFO) : {{ KEEP(*({stack_maps})) }}") } else { String::new() };
    format!(
        "SECTIONS {{
  . = {TEXT_ADDRESS};
  {text} : {{ *(.text.hot .text.hot.*) *(.text .text.*) {end} }}
  {rodata} : ALIGN({page}) {{ *(.rodata .rodata.* .data.rel.ro .data.rel.ro.*) *(.got) {end} }}
  {noptrdata} : ALIGN({page}) {{ {other_data} {end} }}
  {data} : ALIGN(64) {{ *({POINTER_DATA_SECTION}) {end} }}
  {bss} : ALIGN(64) {{ *({POINTER_BSS_SECTION}) {end} }}
  {noptrbss} : ALIGN(64) {{ *({EMPTY_SECTION}) *({ZERO_BASE_SECTION}) {other_bss} {end} }}
  {kept}
  /DISCARD/ : {{ *({stack_maps} __patchable_function_entries .eh_frame .comment) }}
}}
"
    )
}

/// As the first object it keeps its offsets.
fn with_dwarf_of_c(planned: &Planned, options: &Options) -> Result<Option<Vec<u8>>, Error> {
    let sections = planned.program.form.debug_sections();
    if sections.is_empty() {
        return Ok(None);
    }
    let architecture = options.target.machine().object_architecture;
    let mut file = object::write::Object::new(object::BinaryFormat::Elf, architecture, object::Endianness::Little);
    for (name, bytes) in sections {
        let section = file.add_section(Vec::new(), name.into(), object::SectionKind::Debug);
        file.set_section_data(section, bytes, 1);
    }
    file.write().map(Some).map_err(failure)
}

pub struct Linked {
    /// With its symbols and DWARF. After full LTO, it has stack maps too.
    pub file: Mmap,
    /// Otherwise they come from each module's object. One in the link would keep a function that nothing calls.
    pub frames: Vec<InFile<'static>>,
}

/// lld chooses modules by a part of their names, so none holds another.
pub fn module_file(index: usize) -> String {
    format!("m{index}.o")
}

/// A directory with all that lld reads.
pub struct Link<'a> {
    pub linker: &'a Path,
    directory: tempfile::TempDir,
    pub files: Vec<String>,
}

impl<'a> Link<'a> {
    fn new(
        linker: &'a Path,
        modules: &Modules,
        native: &[u8],
        planned: &Planned,
        options: &Options,
    ) -> Result<Self, Error> {
        let of_c = with_dwarf_of_c(planned, options)?;
        let mut files = Vec::from_iter(of_c.as_deref().map(|bytes| ("c.o".to_string(), bytes)));
        files.extend(modules.common.iter().enumerate().map(|(index, &object)| (format!("common-{index}.o"), object)));
        files.extend(modules.planned.iter().enumerate().map(|(index, module)| (module_file(index), module.bytes)));
        files.push(("native.o".into(), native));

        let mut arguments = options.backend.linker_arguments(&options.settings, planned.is_profiled);
        arguments.extend(["-o", OUTPUT, "--script=layout", "--static", "--gc-sections"].map(String::from));
        arguments.push(format!("--entry={}", options.target.machine().entry));
        arguments.push(format!("-zdead-reloc-in-nonalloc=.debug_info={DROPPED:#x}"));
        arguments.extend(planned.program.form.moves().then(|| "--emit-relocs".to_string()));
        arguments.extend(planned.program.kept().map(|root| format!("--undefined={}", link_name(&root))));
        arguments.extend(files.iter().map(|(name, _)| name.clone()));
        let quote = |argument: &String| format!("\"{}\"\n", argument.replace('\\', "\\\\").replace('"', "\\\""));
        let arguments: String = arguments.iter().map(quote).collect();
        let keeps_stack_maps = options.settings.lto == Lto::Full;
        let layout = script(options.backend.frames_section(), keeps_stack_maps, options.target.machine().page_bytes);
        files.extend([("arguments".into(), arguments.as_bytes()), ("layout".into(), layout.as_bytes())]);

        let directory = tempfile::Builder::new().prefix("gantry-link").tempdir()?;
        let write = |(name, bytes): &(String, &[u8])| fs::write(directory.path().join(name), bytes);
        parallel_map(&files, write).into_iter().collect::<std::io::Result<()>>()?;
        Ok(Link { linker, directory, files: files.into_iter().map(|(name, _)| name).collect() })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.directory.path().join(file)
    }

    /// Returns the executable.
    fn run(&self, more_arguments: &[String]) -> Result<Mmap, Error> {
        let (mut command, linker) = (Command::new(self.linker), self.linker.display());
        command.current_dir(&self.directory).arg("@arguments").arg(format!("--threads={}", parallel::limit()));
        command.args(more_arguments);
        tracing::info!(target: topic::STEPS, "{command:?}");
        let output = command.output().map_err(|error| failure(format!("{linker}: {error}")))?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            return Err(failure(format!("{linker} failed ({})\n{}", output.status, messages.trim_end())));
        }
        // SAFETY: the directory is this link's own, and lld replaces its output by renaming.
        Ok(unsafe { Mmap::map(&fs::File::open(self.path(OUTPUT))?) }?)
    }
}

pub fn run(
    linker: &Path,
    modules: &Modules,
    native: &[u8],
    planned: &Planned,
    options: &Options,
    cache: &Cache,
) -> Result<Linked, Error> {
    let link = Link::new(linker, modules, native, planned, options)?;
    let read = |object| frames::read(options.backend, object);
    match options.settings.lto {
        Lto::Thin => {}
        Lto::Full => return Ok(Linked { file: link.run(&[])?, frames: Vec::new() }),
        Lto::Off => {
            let frames = parallel_map(&modules.planned, |module| read(module.bytes));
            return Ok(Linked { file: link.run(&[])?, frames: frames.into_iter().collect::<Result<_, _>>()? });
        }
    }
    let main = planned.program.inputs.last().map(|package| package.path).unwrap_or_default();
    let generated = Generated::new(cache, &modules.planned, main, link.directory.path())?;
    let offers = generated.offer_known();
    let lacking = Vec::from_iter((0..offers.len()).filter(|&module| offers[module].is_empty()));
    if let Some(distributor) = options.distributor.filter(|_| !lacking.is_empty()) {
        distribute::run(distributor, &link, &modules.planned, &lacking, &generated);
    }
    let offered = generated.offered();
    // lld starts on one thread. A module's only object is likely to be the one that it takes.
    let read_ahead = || {
        let likely = offers.iter().filter(|names| names.len() == 1).flatten();
        let early = likely.filter_map(|name| Some((name, read(generated.open(name).ok()?).ok()?)));
        (Map::from_iter(early), Vec::from_iter(modules.common.iter().map(|&object| read(object))))
    };
    let (file, (mut early, common)) = parallel::both(true, || link.run(&Generated::arguments()), read_ahead);
    let file = file?;
    let mut used = generated.settle(&file, &offered)?;
    let mut frames = Vec::new();
    used.retain(|name| early.remove(name).map(|found| frames.push(Ok(found))).is_none());
    frames.extend(parallel_map(&used, |name| read(generated.open(name)?)).into_iter().chain(common));
    Ok(Linked { file, frames: frames.into_iter().collect::<Result<_, _>>()? })
}
