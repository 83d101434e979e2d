//! Builds Go's own formatter and compiler with gantry, and compares what they make of `net/http` with gc's builds.

use std::io::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_suite::Gantry;

use crate::output;

const SUBJECT: &str = "net/http";

pub fn check_gofmt(gantry: &Gantry) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let ours = build(gantry, "cmd/gofmt", scratch.path())?;
    let theirs = scratch.path().join("gofmt-gc");
    output(Command::new("go").args(["build", "-o"]).arg(&theirs).arg("cmd/gofmt").current_dir(&scratch))?;
    let sources = go(&["list", "-f", "{{.Dir}}", SUBJECT])?;
    // The sources are formatted already, so a plain run could pass by copying. The rule makes gofmt change them.
    let modes: [&[&str]; 2] = [&[], &["-s", "-r", "a != b -> !(b == a)"]];
    let mut outcomes = Vec::new();
    for flags in modes {
        let format = |gofmt: &Path| output(Command::new(gofmt).args(flags).arg(&sources));
        outcomes.push(compare(&format!("gofmt {flags:?}"), &format(&ours)?, &format(&theirs)?));
    }
    Ok(close(&outcomes))
}

pub fn check_compiler(gantry: &Gantry) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let ours = build(gantry, "cmd/compile", scratch.path())?;
    let theirs = Path::new(&go(&["env", "GOTOOLDIR"])?).join("compile");
    let imports = scratch.path().join("importcfg");
    let line = "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}";
    let vendored = "{{range $from, $to := .ImportMap}}importmap {{$from}}={{$to}}\n{{end}}";
    let files = go(&["list", "-export", "-deps", "-f", line, SUBJECT])?;
    std::fs::write(&imports, format!("{files}\n{}\n", go(&["list", "-f", vendored, SUBJECT])?))?;
    let directory = go(&["list", "-f", "{{.Dir}}", SUBJECT])?;
    let sources = go(&["list", "-f", r#"{{join .GoFiles "\n"}}"#, SUBJECT])?;
    // Without -buildid the archive holds no build id.
    let compile = |compiler: &Path| {
        let archive = tempfile::NamedTempFile::new_in(&scratch)?.into_temp_path();
        let mut command = Command::new(compiler);
        command.args(["-p", SUBJECT, "-std", "-complete", "-pack", "-c=2", "-importcfg"]).arg(&imports);
        output(command.arg("-o").arg(&archive).args(sources.lines()).current_dir(&directory))?;
        std::fs::read(&archive)
    };
    Ok(close(&[compare("compile", &compile(&ours)?, &compile(&theirs)?)]))
}

fn build(gantry: &Gantry, package: &str, directory: &Path) -> Result<PathBuf> {
    let program = directory.join("built-by-gantry");
    let mut command = Command::new(gantry.program()?);
    command.arg("build").args(gantry.flags()).arg("-o").arg(&program).arg(".");
    output(command.current_dir(go(&["list", "-f", "{{.Dir}}", package])?))?;
    Ok(program)
}

fn go(arguments: &[&str]) -> Result<String> {
    let printed = output(Command::new("go").args(arguments).current_dir(std::env::temp_dir()))?;
    Ok(String::from_utf8_lossy(&printed).trim().to_string())
}

fn compare(what: &str, ours: &[u8], theirs: &[u8]) -> bool {
    let is_same = ours == theirs && !ours.is_empty();
    if is_same {
        println!("{what}: the same {} bytes for {SUBJECT}", ours.len());
    } else {
        let offset = ours.iter().zip(theirs).take_while(|(our, their)| our == their).count();
        println!("FAIL {what}: {} bytes against gc's {}, differing from offset {offset}", ours.len(), theirs.len());
    }
    is_same
}

fn close(outcomes: &[bool]) -> bool {
    let passed = outcomes.iter().filter(|&&passed| passed).count();
    println!("{passed} passed, {} failed", outcomes.len() - passed);
    passed == outcomes.len()
}
