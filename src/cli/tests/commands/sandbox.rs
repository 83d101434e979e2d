//! A scratch directory whose commands see none of the user's Go settings, and no proxy.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub const GANTRY: &str = env!("CARGO_BIN_EXE_gantry");

/// The GOROOT of Go 1.27, which `go` fetches with the user's own settings.
static NEXT_GOROOT: LazyLock<String> = LazyLock::new(|| {
    let output = Command::new("go").args(["env", "GOROOT"]).env("GOTOOLCHAIN", "go1.27.3").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_string()
});

pub struct Sandbox {
    pub root: PathBuf,
    _directory: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap().join("work");
        fs::create_dir(&root).unwrap();
        Sandbox { root, _directory: directory }
    }

    pub fn write(&self, name: &str, contents: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let path = format!("{}:{}", Path::new(GANTRY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root).stdin(Stdio::null());
        command.env("HOME", self.root.with_file_name("home")).env("GANTRY", GANTRY);
        command.env("CHECKOUT", Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.envs([("PATH", path.as_str()), ("GOPROXY", "off"), ("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw")]);
        command.envs([("GANTRY_HANDOVER", "off"), ("CGO_ENABLED", "0"), ("GOTOOLCHAIN", "local")]);
        command
    }

    /// The output of a shell command, and its status if that is not 0, without what varies from run to run.
    pub fn run(&self, line: &str) -> String {
        let mut shell = self.command("sh");
        if line.contains("NEXT_GOROOT") {
            shell.env("NEXT_GOROOT", &*NEXT_GOROOT);
        }
        let output = shell.args(["-c", &format!("exec 2>&1; {line}")]).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).replace(self.root.to_str().unwrap(), "WORK");
        let text = text
            .replace(gantry_stdmod::embedded::GOROOT, "GOROOT")
            .replace(&gantry_stdmod::embedded::GO_VERSION[2..], "1.26.N");
        let is_time = |word: &str| {
            word.trim_matches(['(', ')', ' ', '\t', '\n'])
                .strip_suffix('s')
                .is_some_and(|number| number.parse::<f64>().is_ok())
        };
        let word = |word: &str| {
            if is_time(word) {
                word.replace(|c: char| c.is_ascii_digit() || c == '.', "").replace('s', "TIME")
            } else {
                word.into()
            }
        };
        let status = output.status.code().filter(|&code| code != 0).map(|code| format!("[exit {code}]\n"));
        text.split_inclusive([' ', '\t', '\n']).map(word).chain(status).collect()
    }
}
