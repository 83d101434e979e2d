//! The packages that have tests, as `go list` finds them.

use std::ffi::OsStr;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Package {
    pub path: String,
    pub module: String,
    pub directory: PathBuf,
    /// The `Test` functions in its files, found without the compiler under test.
    pub declared_tests: Vec<String>,
}

/// `module` is the directory in which the patterns have their meaning.
pub fn list(module: &Path, patterns: &[impl AsRef<OsStr>]) -> Result<Vec<Package>> {
    let format = r#"{{.ImportPath}}|{{with .Module}}{{.Path}}{{end}}|{{.Dir}}|{{join .TestGoFiles " "}} {{join .XTestGoFiles " "}}"#;
    let mut command = Command::new("go");
    command.args(["list", "-e", "-find", "-f", format]).args(patterns).current_dir(module);
    let output = command.env("CGO_ENABLED", "0").output()?;
    if !output.status.success() {
        return Err(Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    let mut packages = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let [path, module, directory, files] = line.split('|').collect::<Vec<_>>()[..] else {
            return Err(Error::other(format!("go list printed {line}")));
        };
        if !files.trim().is_empty() {
            let mut declared_tests = Vec::new();
            for file in files.split_whitespace() {
                declared_tests
                    .extend(std::fs::read_to_string(Path::new(directory).join(file))?.lines().filter_map(test_name));
            }
            packages.push(Package {
                path: path.into(),
                module: module.into(),
                directory: directory.into(),
                declared_tests,
            });
        }
    }
    Ok(packages)
}

fn test_name(line: &str) -> Option<String> {
    let (name, params) = line.strip_prefix("func ")?.split_once('(')?;
    (name.starts_with("Test") && params.contains("*testing.T)")).then(|| name.to_string())
}
