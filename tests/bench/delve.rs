//! The time from saving an edit until `dlv debug` stops at a breakpoint on it.

use std::hash::BuildHasher;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::Bench;
use crate::edits::{self, Edit, Further};
use crate::tool::{Cost, Result, Tool, run};

impl Bench<'_> {
    pub fn delve(&mut self) -> Result<()> {
        let (dlv, module) = (self.scratch.join("dlv"), Path::new(env!("CARGO_MANIFEST_DIR")).join("../delve"));
        let mut build = Command::new("go");
        build.args(["build", "-o"]).arg(&dlv).arg("github.com/go-delve/delve/cmd/dlv");
        run(build.env("CGO_ENABLED", "0").current_dir(module))?;
        self.table("Edit to the first breakpoint under `dlv debug`", |bench| {
            let mut of_bodies = edits::ALL.iter().filter(|edit| matches!(edit.further, Further::Nothing));
            of_bodies.try_for_each(|edit| {
                bench.compare(edit.name, edit.workload, true, |tool, root| measure(&dlv, edit, tool, root))
            })
        })
    }
}

fn measure(dlv: &Path, edit: &Edit, tool: &Tool, root: &Path) -> Result<Cost> {
    let mark = std::hash::RandomState::new().hash_one(()) >> 24;
    edit.apply(root, mark)?;
    let (file, mark) = (root.join(edit.file), mark.to_string());
    let line = fs::read_to_string(&file)?.lines().position(|line| line.contains(&mark)).ok_or("the edit is lost")? + 1;

    let own = tempfile::tempdir()?;
    let script = own.path().join("script");
    fs::write(&script, format!("break {}:{line}\ncontinue\nexit\n", file.display()))?;
    // Delve builds with the `go` on its path.
    if tool.program.is_absolute() {
        std::os::unix::fs::symlink(&tool.program, own.path().join("go"))?;
    }
    let mut command = tool.command_of(dlv, root, &["debug", "--allow-non-terminal-interactive", "--init"]);
    command.arg(script);
    command.env("PATH", format!("{}:{}", own.path().display(), env::var("PATH")?)).env("XDG_CONFIG_HOME", own.path());
    let (cost, output) = run(&mut command)?;
    match output.contains("[Breakpoint 1]") && output.contains(&mark) {
        true => Ok(cost),
        false => Err(format!("{}: Delve did not stop at the edit\n{output}", edit.name).into()),
    }
}
