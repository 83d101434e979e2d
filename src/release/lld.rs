//! Runs lld, which also optimises the bitcode and generates its code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::Symbol;
use gantry_cache::Cache;
use gantry_link::Error;
use gantry_link::placed::{SECTION_NAMES, TEXT_ADDRESS};
use gantry_llvm::{CODE_GENERATOR_OPTIONS, POINTER_BSS_SECTION, POINTER_DATA_SECTION, link_name};
use gantry_plan::{Level, Lto};

use crate::{Options, failure};

/// Only this version reads the bitcode that we write and has the options that we pass.
const PROGRAM: &str = "ld.lld-22";
const OVERRIDE: &str = "GANTRY_LLD";
const CACHE_POLICY: &str = "prune_interval=20m:prune_after=120h:cache_size_bytes=2g";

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
fn script() -> String {
    let [text, rodata, noptrdata, data, bss, noptrbss] = SECTION_NAMES;
    let end = ". = ALIGN(. + 1, 8);";
    let others = |kind| format!("*({kind} {kind}.[!.]*)");
    let (other_data, other_bss) = (others(".data"), others(".bss"));
    format!(
        "SECTIONS {{
  . = {TEXT_ADDRESS};
  {text} : {{ *(.text .text.*) {end} }}
  {rodata} : ALIGN(4096) {{ *(.rodata .rodata.*) *(.got) {end} }}
  {noptrdata} : ALIGN(4096) {{ {other_data} {end} }}
  {data} : ALIGN(64) {{ *({POINTER_DATA_SECTION}) {end} }}
  {bss} : ALIGN(64) {{ *({POINTER_BSS_SECTION}) {end} }}
  {noptrbss} : ALIGN(64) {{ {other_bss} {end} }}
  /DISCARD/ : {{ *(.llvm_stackmaps __patchable_function_entries .eh_frame .comment) }}
}}
"
    )
}

fn optimisation_arguments(options: &Options) -> Vec<String> {
    let mut arguments = vec![
        format!("--lto-O{}", if options.level == Level::O3 { 3 } else { 2 }),
        format!("--lto-newpm-passes={}", gantry_llvm::pipeline(options.level)),
        format!("--threads={}", options.jobs.max(1)),
        "--disable-verify".to_string(),
    ];
    arguments.extend(CODE_GENERATOR_OPTIONS.map(|option| format!("--mllvm={option}")));
    arguments
}

/// LLVM takes a `%` in the cache's path for a random digit, so it gets a link in its own directory.
fn link_to_cache(cache: &Cache, link: &Path) -> std::io::Result<()> {
    let directory = std::path::absolute(cache.root().join(gantry_cache::THIN_LTO))?;
    fs::create_dir_all(&directory)?;
    tempfile::tempfile_in(&directory)?;
    std::os::unix::fs::symlink(directory, link)
}

/// Returns the linked file, with its symbols and DWARF.
pub fn run(
    linker: &Path,
    modules: &[&[u8]],
    native: &[u8],
    roots: &[Symbol],
    options: &Options,
    cache: &Cache,
) -> Result<Vec<u8>, Error> {
    let directory = tempfile::Builder::new().prefix("gantry-link").tempdir()?;
    let mut command = Command::new(linker);
    command.current_dir(directory.path());
    command.args(["-o", "linked", "--script=layout", "--static", "--gc-sections", "--entry", gantry_link::ENTRY]);
    command.args(optimisation_arguments(options));
    if options.lto == Lto::Thin && link_to_cache(cache, &directory.path().join("cache")).is_ok() {
        command.args(["--thinlto-cache-dir=cache/", &format!("--thinlto-cache-policy={CACHE_POLICY}")]);
    }
    command.args(roots.iter().map(|root| format!("--undefined={}", link_name(root))));
    fs::write(directory.path().join("layout"), script())?;
    for (index, bytes) in modules.iter().chain([&native]).enumerate() {
        let name = format!("{index}.o");
        fs::write(directory.path().join(&name), bytes)?;
        command.arg(name);
    }
    if options.trace {
        eprintln!("{command:?}");
    }
    let output = command.output().map_err(|error| failure(format!("{}: {error}", linker.display())))?;
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        return Err(failure(format!("{} failed ({})\n{}", linker.display(), output.status, messages.trim_end())));
    }
    Ok(fs::read(directory.path().join("linked"))?)
}
