//! Runs `go` to download modules. It knows every transport, every source of credentials and the checksum database, and
//! when it is given the command's own packages it sends exactly the requests that `go build` would.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::distribution::BEING_ASKED;
use crate::{Demand, Error, GoVersion, ModuleVersion, Options, find_go};

/// The first release whose `go list -json` takes the names of fields.
const OLDEST_USABLE_MINOR: u32 = 19;

pub(crate) struct Go(PathBuf);

/// What `go install package@version` would link.
#[derive(Default)]
pub struct Installation {
    /// The import paths of the programs.
    pub(crate) programs: Vec<String>,
    /// The module that holds them.
    pub(crate) root: ModuleVersion,
    /// The modules that provide packages, each with its verified hash.
    pub(crate) hashes: BTreeMap<ModuleVersion, String>,
    /// The `go` line that made `go` switch, and the toolchain that it chose.
    pub(crate) switch: Option<(GoVersion, String)>,
}

struct Output {
    stdout: Vec<u8>,
    stderr: Vec<String>,
}

impl Go {
    pub fn find() -> Option<Go> {
        find_go().map(Go)
    }

    pub fn at(path: PathBuf) -> Go {
        Go(path)
    }

    /// GOROOT and GOVERSION, a line each, under that value of GOTOOLCHAIN.
    pub fn locate(&self, toolchain: &str, directory: &Path) -> Result<Vec<u8>, Error> {
        let mut command = self.command(directory, &["env", "GOROOT", "GOVERSION"]);
        command.envs([("GOTOOLCHAIN", toolchain), ("GOWORK", "off"), (BEING_ASKED, "1")]);
        // The installed Go may not know an experiment of the one that it switches to.
        command.env("GOEXPERIMENT", ",");
        Ok(run(command)?.stdout)
    }

    /// The installed `go`, unless it is too old to load the main modules around `directory`.
    pub fn able_to_load(directory: &Path, go_line: Option<GoVersion>) -> Option<Go> {
        let go = Go::find()?;
        let version = GoVersion::of_toolchain(&go.setting(directory, "GOVERSION").ok()?);
        if version.is_some_and(|version| version.minor < OLDEST_USABLE_MINOR || Some(version) < go_line) {
            return None;
        }
        Some(go)
    }

    fn setting(&self, directory: &Path, name: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&run(self.command(directory, &["env", name]))?.stdout).trim().to_string())
    }

    /// The `go` of the distribution behind this one, which may be a dispatcher that gives building to gantry.
    fn of_distribution(&self, directory: &Path) -> Result<Go, Error> {
        let path = Path::new(&self.setting(directory, "GOROOT")?).join("bin/go");
        Ok(Go(if path.is_absolute() && path.is_file() { path } else { self.0.clone() }))
    }

    fn command(&self, directory: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(arguments).current_dir(directory).env("PWD", directory).stdin(Stdio::null());
        // GOFLAGS may hold flags of gantry's own, and an empty value would let the file of settings supply them.
        command.env("GOFLAGS", "-buildvcs=false");
        command
    }

    /// Loads packages with all that they import, which downloads and verifies their modules and brings `go.work.sum`
    /// up to date. Returns the errors by import path.
    pub fn load(
        &self,
        directory: &Path,
        patterns: &[String],
        with_tests: bool,
        options: &Options,
    ) -> Result<BTreeMap<String, String>, Error> {
        let listing = run(self.list(directory, &["-mod=readonly", "-e"], patterns, with_tests, options))?.stdout;
        let packages = serde_json::Deserializer::from_slice(&listing).into_iter::<serde_json::Value>();
        let error = |package: serde_json::Value| {
            Some((package["ImportPath"].as_str()?.to_string(), package["Error"]["Err"].as_str()?.to_string()))
        };
        Ok(packages.map_while(Result::ok).filter_map(error).collect())
    }

    fn list(
        &self,
        directory: &Path,
        flags: &[&str],
        patterns: &[String],
        with_tests: bool,
        options: &Options,
    ) -> Command {
        let mut command = self.command(directory, &["list", "-deps", "-json=ImportPath,Error"]);
        command.args(flags);
        command.args(with_tests.then_some("-test")).args(options.modfile.as_deref().map(|path| flag("modfile", path)));
        command.args(build_flags(options)).arg("--").args(patterns);
        command
    }

    /// Resolves arguments of the form `package@query`, and downloads and verifies all that they need.
    pub fn plan_install(&self, arguments: &[String], options: &Options) -> Result<Installation, Error> {
        let scratch = tempfile::tempdir().map_err(|cause| gantry_stdmod::describe(&cause))?;
        let mut command = self.of_distribution(scratch.path())?.command(scratch.path(), &["install", "-n"]);
        // In an empty GOBIN no program is up to date, so the link of each is shown, with its build information.
        command.env("GOBIN", scratch.path()).args(build_flags(options)).arg("--").args(arguments);
        let mut plan = Installation::default();
        for line in run(command)?.stderr {
            if let Some(notice) = line.strip_prefix("go: ") {
                gantry_base::say(notice);
                plan.switch = announced_switch(notice).or(plan.switch);
            } else if let Some(quoted) = line.strip_prefix("modinfo \"") {
                plan.add_build_information(quoted);
            }
        }
        Ok(plan)
    }

    /// Downloads one module, outside any other.
    pub fn download(&self, module: &ModuleVersion, options: &Options) -> Result<(), Error> {
        let mut command = self.command(Path::new("/"), &["mod", "download"]);
        command.env("GOWORK", "off").args(options.writable_cache.then_some("-modcacherw")).arg(module.to_string());
        run(command).map(drop)
    }
}

/// Reads `M requires go >= 1.27; switching to go1.27.3`.
fn announced_switch(notice: &str) -> Option<(GoVersion, String)> {
    let (required, toolchain) = notice.split_once(" requires go >= ")?.1.split_once("; switching to ")?;
    Some((GoVersion::parse(required)?, toolchain.to_string()))
}

impl Installation {
    /// Reads the text behind `debug.ReadBuildInfo`, as a Go string literal spells it.
    fn add_build_information(&mut self, quoted: &str) {
        let Some((_, text)) = quoted.split_once(r"path\t") else { return };
        let mut lines = text.split(r"\n");
        self.programs.extend(lines.next().map(String::from));
        for line in lines {
            if let [word @ ("mod" | "dep"), path, version, hash] = line.split(r"\t").collect::<Vec<_>>()[..] {
                let module = ModuleVersion::new(path, version);
                if word == "mod" {
                    self.root = module.clone();
                }
                self.hashes.insert(module, hash.to_string());
            }
        }
    }
}

/// Brings `go.mod` and `go.sum` up to date, as `-mod=mod` allows.
pub fn update_go_mod(directory: &Path, options: &Options) -> Result<(), Error> {
    let missing = "-mod=mod: updating go.mod needs the go command, which is not installed";
    let go = Go::find().ok_or_else(|| missing.to_string())?;
    let Demand { patterns, with_tests, .. } = &options.demand;
    // A build ends with what `go` could not mend. Of tests, those that are unharmed still run.
    let flags: &[&str] = if *with_tests { &["-mod=mod", "-e"] } else { &["-mod=mod"] };
    run(go.list(directory, flags, patterns, *with_tests, options)).map(drop)
}

fn flag(name: &str, path: &Path) -> OsString {
    OsString::from_iter([format!("-{name}=").as_ref(), path.as_os_str()])
}

fn build_flags(options: &Options) -> Vec<OsString> {
    let tags: Vec<&str> = options.demand.tags.iter().map(String::as_str).chain(["gantry"]).collect();
    let mut flags = vec![format!("-tags={}", tags.join(",")).into()];
    flags.extend(options.demand.overlay.as_deref().map(|path| flag("overlay", path)));
    flags.extend(options.writable_cache.then(|| "-modcacherw".into()));
    flags
}

/// Shows the progress of downloads as it comes. If `go` fails, the error is all else that it said.
fn run(mut command: Command) -> Result<Output, Error> {
    let mut execute = || {
        let mut stdout_file = tempfile::tempfile()?;
        let mut child = command.stdout(stdout_file.try_clone()?).stderr(Stdio::piped()).spawn()?;
        let mut output = Output { stdout: Vec::new(), stderr: Vec::new() };
        for line in child.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
            let line = String::from_utf8_lossy(&line?).into_owned();
            let is_progress =
                |text: &&str| ["downloading ", "finding ", "found "].iter().any(|verb| text.starts_with(verb));
            match line.strip_prefix("go: ").filter(is_progress) {
                Some(progress) => gantry_base::say(progress),
                None => output.stderr.push(line),
            }
        }
        let status = child.wait()?;
        stdout_file.rewind()?;
        stdout_file.read_to_end(&mut output.stdout)?;
        io::Result::Ok((status, output))
    };
    let (status, output) = execute().map_err(|cause| format!("running go: {}", gantry_stdmod::describe(&cause)))?;
    if status.success() {
        return Ok(output);
    }
    let said = output.stderr.join("\n").trim_end().to_string();
    Err(match said.strip_prefix("go: ") {
        Some(message) => Error::Refused(message.to_string()),
        None if said.is_empty() => Error::Refused(format!("running go: {status}")),
        None => Error::Verbatim(said),
    })
}
