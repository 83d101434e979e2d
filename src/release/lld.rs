//! Runs lld, which also optimises the bitcode and generates its code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_cache::Cache;
use gantry_link::placed::{Section, TEXT_ADDRESS};
use gantry_link::{ENTRY, Error};
use gantry_llvm::stack_maps::SECTION as STACK_MAPS;
use gantry_llvm::{
    CODE_GENERATOR_OPTIONS, EMPTY_SECTION, POINTER_BSS_SECTION, POINTER_DATA_SECTION, ZERO_BASE_SECTION, link_name,
};
use gantry_plan::{Level, Lto};

use crate::{Options, Planned, failure};

/// Only this version reads the bitcode that we write and has the options that we pass.
const PROGRAM: &str = "ld.lld-22";
const OVERRIDE: &str = "GANTRY_LLD";
const CACHE_POLICY: &str = "prune_interval=20m:prune_after=120h:cache_size_bytes=2g";
/// Order blocks for few jumps, and save a register rather than spill. These override the general options.
const SIZE_OPTIONS: [&str; 2] = ["-apply-ext-tsp-for-size", "-regalloc-csr-first-time-cost=0"];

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
fn script(keeps_stack_maps: bool) -> String {
    let [text, rodata, noptrdata, data, bss, noptrbss] = Section::ALL.map(Section::name);
    let end = ". = ALIGN(. + 1, 8);";
    let others = |kind| format!("*({kind} {kind}.[!.]*)");
    let (other_data, other_bss) = (others(".data"), others(".bss"));
    let kept =
        if keeps_stack_maps { format!("{STACK_MAPS} 0 (INFO) : {{ KEEP(*({STACK_MAPS})) }}") } else { String::new() };
    format!(
        "SECTIONS {{
  . = {TEXT_ADDRESS};
  {text} : {{ *(.text.hot .text.hot.*) *(.text .text.*) {end} }}
  {rodata} : ALIGN(4096) {{ *(.rodata .rodata.*) *(.got) {end} }}
  {noptrdata} : ALIGN(4096) {{ {other_data} {end} }}
  {data} : ALIGN(64) {{ *({POINTER_DATA_SECTION}) {end} }}
  {bss} : ALIGN(64) {{ *({POINTER_BSS_SECTION}) {end} }}
  {noptrbss} : ALIGN(64) {{ *({EMPTY_SECTION}) *({ZERO_BASE_SECTION}) {other_bss} {end} }}
  {kept}
  /DISCARD/ : {{ *({STACK_MAPS} __patchable_function_entries .eh_frame .comment) }}
}}
"
    )
}

fn optimisation_arguments(options: &Options) -> Vec<String> {
    let mut arguments = vec![
        format!("--lto-O{}", if options.level == Level::O3 { 3 } else { 2 }),
        format!("--lto-newpm-passes={}", gantry_llvm::pipeline(options.level)),
        format!("--threads={}", options.jobs.max(1)),
    ];
    if !gantry_llvm::is_verifying() {
        arguments.push("--disable-verify".to_string());
    }
    let for_size = if matches!(options.level, Level::Small | Level::Smallest) { &SIZE_OPTIONS[..] } else { &[] };
    arguments.extend(CODE_GENERATOR_OPTIONS.iter().chain(for_size).map(|option| format!("--mllvm={option}")));
    arguments
}

/// LLVM can inline a function of another package only if it imports it, which it does up to so many instructions.
fn import_limit(level: Level, is_profiled: bool) -> u32 {
    match level {
        Level::Small | Level::Smallest => 100,
        _ if is_profiled => 300,
        _ => 150,
    }
}

/// LLVM takes a `%` in the cache's path for a random digit, so it gets a link in its own directory.
fn link_to_cache(cache: &Cache, link: &Path) -> std::io::Result<()> {
    let directory = std::path::absolute(cache.root().join(gantry_cache::THIN_LTO))?;
    fs::create_dir_all(&directory)?;
    tempfile::tempfile_in(&directory)?;
    std::os::unix::fs::symlink(directory, link)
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
    let mut arguments = optimisation_arguments(options);
    arguments
        .extend(["-o", "linked", "--script=layout", "--static", "--gc-sections", "--entry", ENTRY].map(String::from));
    arguments.push(format!("--mllvm=-import-instr-limit={}", import_limit(options.level, planned.is_profiled)));
    arguments.push(format!("-zdead-reloc-in-nonalloc=.debug_info={DROPPED:#x}"));
    if options.lto == Lto::Thin {
        // Without the link, lld makes a cache that lasts for this build.
        let _ = link_to_cache(cache, &directory.path().join("cache"));
        arguments.extend(["--thinlto-cache-dir=cache/".into(), format!("--thinlto-cache-policy={CACHE_POLICY}")]);
    }
    arguments.extend(planned.program.init_tasks.all.iter().map(|root| format!("--undefined={}", link_name(root))));
    for (index, bytes) in modules.iter().chain([&native]).enumerate() {
        let name = format!("{index}.o");
        fs::write(directory.path().join(&name), bytes)?;
        arguments.push(name);
    }
    let link = |keeps_stack_maps: bool, more_arguments: &[&str]| {
        fs::write(directory.path().join("layout"), script(keeps_stack_maps))?;
        let mut command = Command::new(linker);
        command.current_dir(directory.path()).args(&arguments).args(more_arguments);
        if options.trace {
            eprintln!("{command:?}");
        }
        let output = command.output().map_err(|error| failure(format!("{}: {error}", linker.display())))?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            return Err(failure(format!("{} failed ({})\n{}", linker.display(), output.status, messages.trim_end())));
        }
        Ok(fs::read(directory.path().join("linked"))?)
    };
    // A stack map keeps its function in the link, even one that is inlined everywhere, and lld does not hand out the
    // objects of its cache. So ThinLTO links twice, the second time from that cache.
    let with_stack_maps = (options.lto == Lto::Thin).then(|| link(true, &["--strip-debug"])).transpose()?;
    Ok(Linked { file: link(options.lto == Lto::Full, &[])?, with_stack_maps })
}
