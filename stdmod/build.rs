//! Packs the installed Go's standard library, and indexes it so that start-up reads nothing.

#[allow(dead_code)]
#[path = "index.rs"]
mod index;
#[path = "pack.rs"]
mod pack;

use std::collections::BTreeMap;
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
    let minor = gantry_contract::Release::NEWEST.minor();
    goroot.map(|path| path.trim().into()).ok_or(format!("install Go 1.{minor}, and put it on PATH or set GOROOT"))
}

fn embed() -> Result<(), Box<dyn Error>> {
    let goroot = find_goroot()?;
    println!("cargo::rerun-if-changed={}", goroot.join("VERSION").display());
    let files = pack::collect(&goroot, env::var_os("CARGO_FEATURE_STD_CORE").is_some())?;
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
    let encode_header = |(path, contents): (&String, &Vec<u8>)| match path.ends_with(".go") || path.ends_with(".s") {
        true => postcard::to_stdvec(&gantry_header::scan(contents)),
        false => Ok(Vec::new()),
    };
    let headers = files.iter().map(encode_header).collect::<Result<Vec<_>, _>>()?;
    let mut directories = BTreeMap::<&str, Vec<index::PackedFile>>::new();
    for (number, (path, header)) in files.keys().zip(&headers).enumerate() {
        let packed = archive.by_index_raw(number)?;
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (offset, packed_size) = (packed.data_start().try_into()?, packed.compressed_size().try_into()?);
        let entry = index::PackedFile { name, offset, packed_size, size: packed.size().try_into()?, header };
        directories.entry(directory).or_default().push(entry);
    }
    let encoded = directories.values().map(postcard::to_stdvec).collect::<Result<Vec<_>, _>>()?;
    let table: index::Directories = directories.keys().copied().zip(encoded.iter().map(Vec::as_slice)).collect();
    Ok(postcard::to_stdvec(&table)?)
}
