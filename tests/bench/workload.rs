//! The modules in `workloads/`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::tool::{Result, run};

pub const ALL: [&str; 3] = ["hello", "service", "profiler"];

/// Copies a workload, and fills each module that it replaces from the installed Go's `cmd/vendor`.
pub fn lay_out(name: &str, root: &Path) -> Result<()> {
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads").join(name), root)?;
    let goroot = run(Command::new("go").args(["env", "GOROOT"]))?.1;
    for line in fs::read_to_string(root.join("go.mod")).unwrap_or_default().lines() {
        if let ["replace", module, "=>", directory] = line.split(' ').collect::<Vec<_>>()[..] {
            copy(&Path::new(goroot.trim()).join("src/cmd/vendor").join(module), &root.join(directory))?;
            fs::write(root.join(directory).join("go.mod"), format!("module {module}\n\ngo 1.26\n"))?;
        }
    }
    Ok(())
}

/// The copies are writable, whatever the originals are.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        return Ok(fs::write(to, fs::read(from)?)?);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}
