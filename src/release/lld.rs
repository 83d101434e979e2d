//! Runs lld, which also optimises the bitcode and generates its code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::{parallel, topic};
use gantry_cache::Cache;
use gantry_link::Error;
use gantry_link::placed::{Section, TEXT_ADDRESS};
use gantry_lir::link_time::Lto;
use gantry_object::elf::{EMPTY_SECTION, POINTER_BSS_SECTION, POINTER_DATA_SECTION, ZERO_BASE_SECTION, link_name};

use crate::{Options, Planned, failure};

/// Only this version reads the bitcode that we write and has the options that we pass.
const PROGRAM: &str = "ld.lld-22";
const OVERRIDE: &str = "GANTRY_LLD";
const CACHE_POLICY: &str = "prune_interval=20m:prune_after=120h:cache_size_bytes=2g";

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

/// LLVM takes a `%` in the cache's path for a random digit, so it gets a link in its own directory.
fn link_to_cache(cache: &Cache, link: &Path) -> std::io::Result<()> {
    let directory = std::path::absolute(cache.root().join(gantry_cache::THIN_LTO))?;
    fs::create_dir_all(&directory)?;
    tempfile::tempfile_in(&directory)?;
    std::os::unix::fs::symlink(directory, link)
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
    pub file: Vec<u8>,
    /// After ThinLTO, the same code linked with its stack maps.
    pub with_stack_maps: Option<Vec<u8>>,
}

pub fn run(
    linker: &Path,
    modules: &[&[u8]],
    native: &[u8],
    planned: &Planned,
    options: &Options,
    cache: &Cache,
) -> Result<Linked, Error> {
    let directory = tempfile::Builder::new().prefix("gantry-link").tempdir()?;
    let lto = options.settings.lto;
    let mut arguments = options.backend.linker_arguments(&options.settings, planned.is_profiled);
    arguments.push(format!("--threads={}", parallel::limit()));
    arguments.extend(["-o", "linked", "--script=layout", "--static", "--gc-sections"].map(String::from));
    arguments.push(format!("--entry={}", options.target.machine().entry));
    arguments.push(format!("-zdead-reloc-in-nonalloc=.debug_info={DROPPED:#x}"));
    if lto == Lto::Thin {
        // Without the link, lld makes a cache that lasts for this build.
        let _ = link_to_cache(cache, &directory.path().join("cache"));
        arguments.extend(["--thinlto-cache-dir=cache/".into(), format!("--thinlto-cache-policy={CACHE_POLICY}")]);
    }
    arguments.extend(planned.program.kept().map(|root| format!("--undefined={}", link_name(&root))));
    let of_c = with_dwarf_of_c(planned, options)?;
    for (index, bytes) in of_c.as_deref().iter().chain(modules).chain([&native]).enumerate() {
        let name = format!("{index}.o");
        fs::write(directory.path().join(&name), bytes)?;
        arguments.push(name);
    }
    let link = |keeps_stack_maps: bool, more_arguments: &[&str]| {
        let layout = script(options.backend.frames_section(), keeps_stack_maps, options.target.machine().page_bytes);
        fs::write(directory.path().join("layout"), layout)?;
        let mut command = Command::new(linker);
        command.current_dir(directory.path()).args(&arguments).args(more_arguments);
        tracing::info!(target: topic::STEPS, "{command:?}");
        let output = command.output().map_err(|error| failure(format!("{}: {error}", linker.display())))?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            return Err(failure(format!("{} failed ({})\n{}", linker.display(), output.status, messages.trim_end())));
        }
        Ok(fs::read(directory.path().join("linked"))?)
    };
    // A stack map keeps its function in the link, even one that is inlined everywhere, and lld does not hand out the
    // objects of its cache. So ThinLTO links twice, the second time from that cache.
    let with_stack_maps = (lto == Lto::Thin).then(|| link(true, &["--strip-debug"])).transpose()?;
    let for_fixups = if planned.program.form.moves() { &["--emit-relocs"][..] } else { &[] };
    Ok(Linked { file: link(lto == Lto::Full, for_fixups)?, with_stack_maps })
}
