//! Embeds `patches/` and `runtime/`. They are here, in the last crate, so that editing one rebuilds little.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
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
