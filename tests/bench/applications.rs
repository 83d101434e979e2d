//! Two large programs, built by each compiler: Go's compiler on `net/http`, and esbuild on a generated input.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Bench;
use crate::speed::Samples;
use crate::tool::{Result, run};

const SUBJECT: &str = "net/http";
const ESBUILD: &str = "github.com/evanw/esbuild/cmd/esbuild";
const MODULES: usize = 3000;

fn go_list(flags: &[&str], template: &str) -> Result<String> {
    let mut command = Command::new("go");
    command.arg("list").args(flags).args(["-f", template, SUBJECT]).env("CGO_ENABLED", "0");
    Ok(run(&mut command)?.1.trim().to_string())
}

/// Each module uses two others, and the first reaches all.
fn write_script_modules(directory: &Path) -> Result<()> {
    for index in 0..MODULES {
        let (mut text, imported) = (String::new(), [2 * index + 1, 2 * index + 2].map(|other| other % MODULES));
        writeln!(text, "import * as left from './m{}';\nimport * as right from './m{}';", imported[0], imported[1])?;
        for item in 0..20 {
            writeln!(
                text,
                "export class Item{item}<T> {{ constructor(private values: T[], readonly label = `item {index}`) {{}}\n  \
                 async total({{ start = {item}, ...rest }}: any) {{ let sum = start; for (const value of this.values) \
                 sum += Number(value) * {index}; return rest?.other ?? [sum, await left.Item{item}, right]; }} }}"
            )?;
        }
        fs::write(directory.join(format!("m{index}.ts")), text)?;
    }
    Ok(())
}

impl Bench<'_> {
    pub fn sizes(&self) -> Result<()> {
        let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../modules/pinned");
        println!("| Stripped | gc | gantry | Share |\n|---|--:|--:|--:|");
        for (name, package) in [("nats-server", crate::large::MODULE), ("esbuild", ESBUILD)] {
            let [gc, ours] = self.executables(&pinned, &["build", "-ldflags=-s -w"], package)?;
            let [gc, ours] = [gc.metadata()?.len() >> 10, ours.metadata()?.len() >> 10];
            println!("| {name} | {gc} KiB | {ours} KiB | {:.3} |", ours as f64 / gc as f64);
        }
        println!();
        Ok(())
    }

    pub fn applications(&self) -> Result<()> {
        let (mut samples, output) = (Samples::default(), self.scratch.join("output"));
        let mut time = |name: &str, (root, package): (&Path, &str), arguments: &dyn Fn(&mut Command)| -> Result<()> {
            let mut first_result = None;
            for (side, executable) in self.alternate(&self.executables(root, &["build"], package)?) {
                let mut command = Command::new(executable);
                arguments(&mut command);
                samples.add(name, side, self.milliseconds(&[run(&mut command)?.0]));
                let result = fs::read(&output)?;
                if *first_result.get_or_insert_with(|| result.clone()) != result {
                    return Err(format!("{name}: the two builds give different results").into());
                }
            }
            Ok(())
        };

        let scripts = tempfile::tempdir_in(self.scratch)?;
        write_script_modules(scripts.path())?;
        let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../modules/pinned");
        time("esbuild", (&pinned, ESBUILD), &|command| {
            command.args(["m0.ts", "--bundle", "--minify", "--target=es2017", "--log-level=error"]);
            command.arg(format!("--outfile={}", output.display())).current_dir(&scripts);
        })?;

        let imports = self.scratch.join("importcfg");
        let files = go_list(&["-export", "-deps"], "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}")?;
        let vendored = go_list(&[], "{{range $from, $to := .ImportMap}}importmap {{$from}}={{$to}}\n{{end}}")?;
        fs::write(&imports, format!("{files}\n{vendored}\n"))?;
        let (directory, sources) = (go_list(&[], "{{.Dir}}")?, go_list(&[], r#"{{join .GoFiles "\n"}}"#)?);
        time("Go's compiler", (&Path::new(&directory).join("../../cmd/compile"), "."), &|command| {
            command.args(["-p", SUBJECT, "-std", "-complete", "-pack", "-importcfg"]).arg(&imports);
            command.arg("-o").arg(&output).args(sources.lines()).current_dir(&directory);
        })?;
        samples.print("Application", " ms", false);
        Ok(())
    }
}
