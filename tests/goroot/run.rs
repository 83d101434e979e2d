//! Builds and runs one test.

use std::fs::{self, File, Permissions};
use std::io::{Error, Result};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gantry_contract::Release;
use gantry_header::scan;
use gantry_suite::{confined, emulator, target};

use crate::reach::Functions;
use crate::recipe::{Action, Test, has_extension, sorted_entries};

pub struct Runner {
    pub gantry: PathBuf,
    pub flags: Vec<String>,
    /// `GOROOT/test`, where programs run.
    pub root: PathBuf,
    pub timeout: u64,
}

/// One test, with a directory of its own.
struct Attempt<'a> {
    runner: &'a Runner,
    test: &'a Test,
    scratch: &'a Path,
}

struct Package {
    name: String,
    /// Within the module.
    directory: String,
    functions: Functions,
}

impl Runner {
    /// The error says why the test failed.
    pub fn run(&self, test: &Test) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        write_go_command(&scratch.path().join("go"))?;
        let output = Attempt { runner: self, test, scratch: scratch.path() }.perform()?;
        let want = fs::read(self.root.join(&test.name).with_extension("out")).unwrap_or_default();
        match output {
            _ if scratch.path().join("go.tool").exists() => Err(Error::other("it runs gc's own tools")),
            Some(got) if got != want => Err(Error::other(first_difference(&got, &want))),
            _ => Ok(()),
        }
    }
}

/// `go` for the tests that call it. gantry would hand `go tool` to gc, and a pass would then say nothing.
fn write_go_command(path: &Path) -> Result<()> {
    let script = r#"#!/bin/sh
        [ "$1" != tool ] || { touch "$0.tool"; exit 2; }
        PATH=${PATH#*:} exec "$GANTRY" "$@"
    "#;
    fs::write(path, script)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

fn first_difference(got: &[u8], want: &[u8]) -> String {
    let (got, want) = (String::from_utf8_lossy(got), String::from_utf8_lossy(want));
    let same = got.lines().zip(want.lines()).take_while(|(a, b)| a == b).count();
    let rest: Vec<&str> = got.lines().skip(same).collect();
    format!("line {}: want {:?}, got:\n{}", same + 1, want.lines().nth(same).unwrap_or_default(), rest.join("\n"))
}

impl Attempt<'_> {
    /// Gives the output, if the test runs a program.
    fn perform(&self) -> Result<Option<Vec<u8>>> {
        let root = &self.runner.root;
        let (file, module) = (root.join(&self.test.name), self.scratch.join("module"));
        let directory = file.with_extension("dir");
        let (sources, args): (Vec<&str>, Vec<&str>) =
            self.test.args.iter().map(String::as_str).partition(|arg| arg.ends_with(".go"));
        let files = [&[self.test.name.as_str()], &sources[..]].concat();
        let mut working_directory = root;
        match self.test.action {
            Action::Build if scan(&fs::read(&file)?).package != "main" => {
                self.build_packages(&module, &files.iter().map(|file| root.join(file)).collect::<Vec<_>>())?
            }
            Action::Run | Action::Build => self.build(root, &files)?,
            Action::RunOutput => {
                self.build(root, &files)?;
                fs::write(self.scratch.join("printed.go"), self.execute(root, &args)?)?;
                self.build(self.scratch, &["printed.go"])?;
            }
            Action::Compile => self.build_packages(&module, &[file])?,
            Action::CompileDir | Action::RunDir => self.build_packages(&module, &sorted_entries(&directory)?)?,
            Action::BuildModule | Action::RunModule => {
                self.output(Command::new("cp").arg("-R").arg("--no-preserve=mode").arg(&directory).arg(&module))?;
                let name = directory.file_name().expect("it has a name").to_string_lossy();
                write_module_file(&module, &name, self.test.flag("-gomodversion=").unwrap_or("1.14"))?;
                self.build(&module, &["."])?;
                working_directory = &module;
            }
        }
        let runs = matches!(self.test.action, Action::Run | Action::RunOutput | Action::RunDir | Action::RunModule);
        runs.then(|| self.execute(working_directory, &args)).transpose()
    }

    /// Makes a module `test` in which each package has a directory named after its first file, and links them all.
    fn build_packages(&self, module: &Path, files: &[PathBuf]) -> Result<()> {
        let mut packages: Vec<Package> = Vec::new();
        let has_command = self.test.action == Action::RunDir;
        for file in files.iter().filter(|file| has_extension(file, "go")) {
            let mut text = fs::read_to_string(file)?.replace("\"./", "\"test/");
            if !has_command && scan(text.as_bytes()).package == "main" {
                rename_command(&mut text);
            }
            let name = scan(text.as_bytes()).package.into_owned();
            let known = packages.iter().position(|package| package.name == name && self.test.flag("-s") != Some(""));
            let index = known.unwrap_or_else(|| {
                let directory = file.file_stem().expect("it has a name").to_string_lossy().into_owned();
                packages.push(Package { name, directory, functions: Functions::default() });
                packages.len() - 1
            });
            packages[index].functions.add_file(&mut text);
            let directory = module.join(&packages[index].directory);
            fs::create_dir_all(&directory)?;
            let file_name = file.file_name().expect("it has a name").to_string_lossy().replace("_test.go", "_test_.go");
            fs::write(directory.join(file_name), text)?;
        }
        let version = self.test.flag("-lang=go").map_or_else(|| format!("1.{}", Release::ALL[0].minor()), String::from);
        write_module_file(module, "test", &version)?;
        let mut command = "package main\n".to_string();
        for Package { name, directory, functions } in &packages {
            fs::write(module.join(directory).join("bodies_.s"), &functions.assembly)?;
            if !has_command {
                fs::write(module.join(directory).join("reached_.go"), functions.source(name))?;
                command += &format!("import _ \"test/{directory}\"\n");
            }
        }
        if let Some(main) = packages.last().filter(|_| has_command) {
            return self.build(module, &[&format!("./{}", main.directory)]);
        }
        fs::write(module.join("main.go"), command + "func main() {}\n")?;
        self.build(module, &["."])
    }

    fn build(&self, directory: &Path, targets: &[&str]) -> Result<()> {
        let mut command = self.limited();
        command.arg(&self.runner.gantry).arg("build").args(&self.runner.flags).current_dir(directory);
        let flags = self.test.compiler_flags();
        command.args((!flags.is_empty()).then(|| format!("-gcflags={}", flags.join(" "))));
        command.envs(self.test.flag("-goexperiment=").map(|list| ("GOEXPERIMENT", list)));
        self.output(command.arg("-o").arg(self.scratch.join("test.exe")).args(targets)).map(drop)
    }

    /// Runs what was built. If it calls `go`, it gets gantry.
    fn execute(&self, directory: &Path, args: &[&str]) -> Result<Vec<u8>> {
        let mut command = self.limited();
        command
            .args(emulator())
            .arg(self.scratch.join("test.exe"))
            .args(args)
            .current_dir(directory)
            .env("PWD", directory);
        let path = format!("{}:{}", self.scratch.display(), std::env::var("PATH").unwrap_or_default());
        command.env("PATH", path).env("GANTRY", &self.runner.gantry).env("GOFLAGS", self.runner.flags.join(" "));
        self.output(command.env("GOOS", target().system.name()).env("GOARCH", target().machine().name))
    }

    /// The start of a command that has only loopback as its network, and limited time.
    fn limited(&self) -> Command {
        let mut command = confined(&[self.scratch]);
        command.env("CGO_ENABLED", if self.test.needs_cgo { "1" } else { "0" });
        command.args(["timeout", "-s", "KILL", &self.runner.timeout.to_string()]);
        command
    }

    /// Both streams, through a file, so that a process that is left behind holds nothing up.
    fn output(&self, command: &mut Command) -> Result<Vec<u8>> {
        let path = self.scratch.join("output");
        let file = File::create(&path)?;
        let status = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).status()?;
        let output = fs::read(path)?;
        if status.success() {
            Ok(output)
        } else {
            Err(Error::other(format!("{status}\n{}", String::from_utf8_lossy(&output))))
        }
    }
}

fn write_module_file(module: &Path, path: &str, version: &str) -> Result<()> {
    fs::write(module.join("go.mod"), format!("module {path}\n\ngo {version}\n"))
}

/// Gives package `main` another name, so that it can be imported and need not have a function `main`.
fn rename_command(text: &mut String) {
    let clause = text.find("\npackage").unwrap_or_default();
    if let Some(name) = text[clause..].find("main") {
        text.insert_str(clause + name, "not_");
    }
}
