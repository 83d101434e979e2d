//! Embeds `patches/` and `runtime/`. They are here, in the last crate, so that editing one rebuilds little.
//! Also sets how gantry itself is linked.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    shorten_start()?;
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in src/cli");
    let mut code = String::new();
    for (constant, name) in [("SOURCE_PATCHES", "patches"), ("ALT_PATCHES", "runtime")] {
        let (root, mut files) = (checkout.join(name), Vec::new());
        println!("cargo::rerun-if-changed={}", root.display());
        collect(&root, "", &mut files)?;
        files.sort();
        let _ = writeln!(code, "static {constant}: &[(&str, &[u8])] = &[");
        for file in files {
            let _ = writeln!(code, "    ({file:?}, include_bytes!({:?})),", root.join(&file));
        }
        code += "];\n";
    }
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("trees.rs"), code)
}

/// Every build waits for gantry to start. Relocating LLVM, constructing its globals and loading the libraries that it
/// needs would take most of a small rebuild.
fn shorten_start() -> io::Result<()> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("constructors.ld");
    println!("cargo::rerun-if-changed={}", script.display());
    // Without LLVM the section is empty, and would then part those that are read-only after relocation.
    for argument in ["-no-pie", "-Wl,-z,norelro", "-T", &script.to_string_lossy()] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    // The linker finds these scripts before the shared libraries, and takes the archives that they name.
    let directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("static");
    let _ = fs::remove_dir_all(&directory);
    fs::create_dir(&directory)?;
    let linker = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    for library in ["libstdc++", "libz", "libzstd", "libffi"] {
        let found = Command::new(&linker).arg(format!("-print-file-name={library}.a")).output();
        let archive = found.map(|found| String::from_utf8_lossy(&found.stdout).trim().to_owned()).unwrap_or_default();
        if Path::new(&archive).is_absolute() {
            fs::write(directory.join(format!("{library}.so")), format!("INPUT(\"{archive}\")\n"))?;
        }
    }
    println!("cargo::rustc-link-search={}", directory.display());
    Ok(())
}

fn collect(directory: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        match name.starts_with('.') {
            true => {}
            false if entry.path().is_dir() => collect(&entry.path(), &format!("{prefix}{name}/"), files)?,
            false => files.push(format!("{prefix}{name}")),
        }
    }
    Ok(())
}
