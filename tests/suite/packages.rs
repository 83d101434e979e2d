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
    /// Whether only those run.
    pub is_narrowed: bool,
}

impl Package {
    /// Keeps the tests of the files that have this in their names.
    pub fn narrow(&mut self, part: &str) -> Result<()> {
        let mut kept = Vec::new();
        for entry in self.directory.read_dir()? {
            let path = entry?.path();
            if path
                .file_name()
                .and_then(OsStr::to_str)
                .is_some_and(|name| name.contains(part) && name.ends_with("_test.go"))
            {
                kept.extend(test_names(&std::fs::read_to_string(path)?));
            }
        }
        self.declared_tests.retain(|name| kept.contains(name));
        self.is_narrowed = true;
        Ok(())
    }
}

/// `module` is the directory in which the patterns have their meaning.
pub fn list(module: &Path, patterns: &[impl AsRef<OsStr>]) -> Result<Vec<Package>> {
    let format = r#"{{.ImportPath}}|{{with .Module}}{{.Path}}{{end}}|{{.Dir}}|{{join .TestGoFiles " "}} {{join .XTestGoFiles " "}}"#;
    let mut command = Command::new("go");
    command.args(["list", "-e", "-find", "-f", format]).args(patterns).current_dir(module);
    let output = command.env("CGO_ENABLED", crate::cgo_setting()).output()?;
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
                declared_tests.extend(test_names(&std::fs::read_to_string(Path::new(directory).join(file))?));
            }
            packages.push(Package {
                path: path.into(),
                module: module.into(),
                directory: directory.into(),
                declared_tests,
                is_narrowed: false,
            });
        }
    }
    Ok(packages)
}

/// One in a raw string or a comment is no test.
fn test_names(source: &str) -> Vec<String> {
    let (mut code, mut rest) = (String::new(), source);
    while let Some(start) = rest.find(['`', '"', '\'', '/']) {
        code += &rest[..start];
        let (opening, closing) = [("//", "\n"), ("/*", "*/"), ("`", "`"), ("\"", "\""), ("'", "'"), ("/", "")]
            .into_iter()
            .find(|(opening, _)| rest[start..].starts_with(opening))
            .expect("each character opens something");
        rest = &rest[start + opening.len()..];
        while !rest.starts_with(closing) && !rest.is_empty() {
            let is_escape = matches!(opening, "\"" | "'") && rest.starts_with('\\');
            rest = &rest[rest.ceil_char_boundary(1 + usize::from(is_escape))..];
        }
        rest = if closing == "\n" { rest } else { rest.strip_prefix(closing).unwrap_or(rest) };
    }
    (code + rest).lines().filter_map(test_name).collect()
}

fn test_name(line: &str) -> Option<String> {
    let (name, params) = line.strip_prefix("func ")?.split_once('(')?;
    (name.starts_with("Test") && params.contains("*testing.T)")).then(|| name.to_string())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_code_declares_tests() {
        let source = "var a = '`' // \"\nfunc TestA(t *testing.T) { f(\"\\\"`\", 1/2, `\n`, `\nfunc TestB(t *testing.T) {\n`) }\n\
                      /*\nfunc TestC(t *testing.T)\n*/\nfunc TestD(t *testing.T) {}";
        assert_eq!(super::test_names(source), ["TestA", "TestD"]);
    }
}
