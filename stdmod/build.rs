//! Packs the installed Go's standard library, and indexes it so that start-up reads nothing.

#[allow(dead_code)]
#[path = "index.rs"]
mod index;
#[path = "pack.rs"]
mod pack;

use std::error::Error;
use std::io::Cursor;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};

fn main() -> ExitCode {
    match embed() {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("cannot pack Go's standard library: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn find_goroot() -> Result<PathBuf, String> {
    println!("cargo::rerun-if-env-changed=GOROOT");
    let ask = |go| Command::new(go).args(["env", "GOROOT"]).env("GOTOOLCHAIN", "local").output().ok();
    let answer = || String::from_utf8(ask("go").or_else(|| ask("/usr/local/go/bin/go"))?.stdout).ok();
    let goroot = env::var("GOROOT").ok().filter(|path| !path.is_empty()).or_else(answer);
    let releases = gantry_contract::Release::ALL.map(|release| release.to_string()).join(" or ");
    goroot.map(|path| path.trim().into()).ok_or(format!("install {releases}, and put it on PATH or set GOROOT"))
}

fn embed() -> Result<(), Box<dyn Error>> {
    let goroot = find_goroot()?;
    println!("cargo::rerun-if-changed={}", goroot.join("VERSION").display());
    let is_core = env::var_os("CARGO_FEATURE_STD_CORE").is_some();
    let files = pack::collect(&goroot, if is_core { pack::Footprint::Core } else { pack::Footprint::Whole })?;
    let go_version = pack::go_version(&files["VERSION"]);
    let go_mod = String::from_utf8_lossy(&files["go.mod"]);
    let module = go_mod.lines().find_map(|line| line.strip_prefix("module ")).ok_or("src/go.mod names no module")?;
    let version = match go_version[2..].split_once("rc") {
        Some((minor, candidate)) => format!("v{minor}.0-rc.{candidate}"),
        None => format!("v{}", &go_version[2..]),
    };
    let zip = pack::write_zip(&files, module, &version)?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("std.index"), write_index(&files, &zip)?)?;
    fs::write(out.join("std.zip"), zip)?;
    fs::write(out.join("go.env"), files.get("go.env").map_or(&[][..], Vec::as_slice))?;
    println!("cargo::rustc-env=STD_GOROOT={}", goroot.display());
    println!("cargo::rustc-env=STD_GO_VERSION={go_version}");
    println!("cargo::rustc-env=STD_MODULE={module}");
    println!("cargo::rustc-env=STD_VERSION={version}");
    Ok(())
}

fn write_index(files: &pack::Files, zip: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(zip))?;
    let mut extents = Vec::new();
    for number in 0..archive.len() {
        let packed = archive.by_index_raw(number)?;
        extents.push(index::Extent::new(packed.data_start(), packed.compressed_size(), packed.size())?);
    }
    Ok(index::write(files, &extents)?)
}
