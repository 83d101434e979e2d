//! Runs one script through cmd/go's own test executable, which `driver/` extends.

use std::fs::File;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gantry_suite::{confined, prepare_confinement};

use crate::select::Script;

const HERE: &str = env!("CARGO_MANIFEST_DIR");
/// gantry names this setting when it refuses a command that it would otherwise hand to `go`.
const REFUSAL: &str = "GANTRY_HANDOVER=off";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Passed,
    Skipped,
    /// A command succeeded where it should fail, or the reverse, or the script ran out of time.
    WrongStatus,
    /// A check of a stream or a file failed.
    OtherOutput,
    Refused,
}

impl Ending {
    pub fn text(self) -> &'static str {
        match self {
            Ending::Passed => "pass",
            Ending::Skipped => "skipped",
            Ending::WrongStatus => "wrong exit status",
            Ending::OtherOutput => "other output",
            Ending::Refused => "needs hand-over",
        }
    }
}

pub struct Outcome {
    pub ending: Ending,
    pub log: String,
}

pub struct Runner {
    goroot: PathBuf,
    /// Holds the driver, the caches and the latest logs, apart for each version of Go.
    state: PathBuf,
    gantry: PathBuf,
    gantry_cache: PathBuf,
    timeout: u64,
}

impl Runner {
    pub fn new(gantry: PathBuf, timeout: u64) -> Result<Runner> {
        prepare_confinement(&gantry)?;
        let state = std::env::current_exe()?.with_file_name("script-state").join(gantry_suite::go_env("GOVERSION")?);
        let gantry_cache = std::env::var_os("GANTRY_CACHE").map_or(Ok(state.join("cache")), std::path::absolute)?;
        for directory in [&gantry_cache, &state.join("gc"), &state.join("gantry")] {
            std::fs::create_dir_all(directory)?;
        }
        let runner = Runner { goroot: gantry_suite::go_env("GOROOT")?.into(), state, gantry, gantry_cache, timeout };
        runner.build_driver()?;
        Ok(runner)
    }

    pub fn scripts(&self) -> PathBuf {
        self.goroot.join("src/cmd/go/testdata/script")
    }

    fn build_driver(&self) -> Result<()> {
        let added = self.goroot.join("src/cmd/go/driver_test.go");
        let overlay =
            serde_json::json!({ "Replace": { added.to_string_lossy(): format!("{HERE}/driver/driver_test.go") } });
        std::fs::write(self.state.join("overlay.json"), overlay.to_string())?;
        let mut build = Command::new("go");
        build.args(["test", "-c", "-vet=off", "-overlay=overlay.json", "-o=go.test", "cmd/go"]);
        if build.current_dir(&self.state).env("CGO_ENABLED", "0").status()?.success() {
            Ok(())
        } else {
            Err(Error::other("cannot build the tests of cmd/go"))
        }
    }

    pub fn with_gantry(&self, script: &Script) -> Result<Outcome> {
        self.run(script, Some(&self.gantry), &self.state.join("gantry").join(&script.name))
    }

    /// A pass is remembered between runs. A failure is not, since a busy machine may have caused it.
    pub fn gc_passes(&self, script: &Script) -> Result<bool> {
        let log = self.state.join("gc").join(&script.name);
        let remembered = std::fs::read(&log).unwrap_or_default();
        let passed_before = ending(&String::from_utf8_lossy(&remembered)) == Some(Ending::Passed);
        Ok(passed_before || self.run(script, None, &log)?.ending == Ending::Passed)
    }

    fn run(&self, script: &Script, gantry: Option<&Path>, log: &Path) -> Result<Outcome> {
        let mut command = confined(&[&self.state, &self.gantry_cache]);
        // Scripts about permissions need a user without privileges.
        command.args(["unshare", "--map-user=1", "--map-group=1"]);
        command.arg(self.state.join("go.test")).arg("-test.run=^TestOneScript$");
        // The proxy finds its modules from here.
        command.current_dir(self.goroot.join("src/cmd/go"));
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("CGO_ENABLED", "0").env("GOCACHE", self.state.join("go-cache"));
        command.env("GANTRY_HANDOVER", "off").env("GANTRY_CACHE", &self.gantry_cache);
        command.env("SUITE_SCRIPT", &script.file).env("SUITE_TIMEOUT", format!("{}s", self.timeout));
        command.envs(gantry.map(|program| ("SUITE_GANTRY", program)));
        let file = File::create(log)?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).status()?;
        let log = String::from_utf8_lossy(&std::fs::read(log)?).into_owned();
        let ending = ending(&log).ok_or_else(|| Error::other(format!("cannot run {}:\n{log}", script.name)))?;
        Ok(Outcome { ending, log })
    }
}

fn ending(log: &str) -> Option<Ending> {
    let ending = match log.lines().rev().find_map(|line| line.strip_prefix("script ending: "))? {
        "passed" => Ending::Passed,
        "skipped" => Ending::Skipped,
        "status" => Ending::WrongStatus,
        "output" => Ending::OtherOutput,
        _ => return None,
    };
    // A refusal may satisfy `! go build`, which is no pass. Lines of `go env` that show the setting are no refusal.
    let refused = log.lines().any(|line| line.contains(REFUSAL) && !line.starts_with(REFUSAL));
    Some(if refused { Ending::Refused } else { ending })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_never_a_pass() {
        assert_eq!(ending("> go build\n\nscript ending: passed\nPASS\n"), Some(Ending::Passed));
        let refusal = "> ! go build -n\ngantry: no -n, and GANTRY_HANDOVER=off\n\nscript ending: passed\n";
        assert_eq!(ending(refusal), Some(Ending::Refused));
        assert_eq!(ending("panic: in the driver\n"), None);
    }
}
