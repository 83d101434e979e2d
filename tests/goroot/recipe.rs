//! Finds the tests, and reads from the first comment of each what to do with it.

use std::io::Result;
use std::path::{Path, PathBuf};

use gantry_header::{Tags, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The file, with any others among the arguments, is a program.
    Run,
    /// The program prints another one.
    RunOutput,
    Build,
    /// The file is a package, which need not be complete.
    Compile,
    /// The files of `name.dir` are packages that import each other by relative paths.
    CompileDir,
    RunDir,
    /// `name.dir` is a module.
    BuildModule,
    RunModule,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Test {
    /// The path within `GOROOT/test`.
    pub name: String,
    pub action: Action,
    /// Those of gc, of which few have a meaning for gantry.
    pub flags: Vec<String>,
    pub args: Vec<String>,
    /// Whether gc runs it on this target, with its default settings.
    pub applies: bool,
    pub needs_cgo: bool,
}

/// The flags whose value may be the next word.
const FLAGS_WITH_VALUES: [&str; 6] = ["-gcflags", "-ldflags", "-goexperiment", "-godebug", "-gomodversion", "-t"];

pub fn sorted_entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = std::fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// The tests, sorted by name.
pub fn find(root: &Path) -> Result<Vec<Test>> {
    let (mut tests, mut directories) = (Vec::new(), vec![root.to_path_buf()]);
    while let Some(directory) = directories.pop() {
        for path in sorted_entries(&directory)? {
            if path.is_dir() && !has_extension(&path, "dir") {
                directories.push(path);
            } else if has_extension(&path, "go") {
                let name = path.strip_prefix(root).expect("it was found there").to_string_lossy();
                tests.extend(Test::read(&name, &String::from_utf8_lossy(&std::fs::read(&path)?)));
            }
        }
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tests)
}

impl Test {
    fn read(name: &str, text: &str) -> Option<Test> {
        let is_constraint = |line: &str| line.starts_with("//go:build") || line.starts_with("// +build");
        let recipe = text.lines().find(|line| !line.is_empty() && !is_constraint(line))?.strip_prefix("//")?;
        let mut words = recipe.split_whitespace().map(|word| word.replace(['"', '\''], "")).peekable();
        let action = match words.next()?.as_str() {
            "run" | "buildrun" => Action::Run,
            "runoutput" => Action::RunOutput,
            "build" => Action::Build,
            "compile" => Action::Compile,
            "compiledir" => Action::CompileDir,
            "rundir" | "errorcheckandrundir" => Action::RunDir,
            "builddir" => Action::BuildModule,
            "runindir" | "buildrundir" => Action::RunModule,
            _ => return None,
        };
        let mut flags = Vec::new();
        while let Some(flag) = words.next_if(|word| word.starts_with('-')) {
            let value = words.next_if(|_| FLAGS_WITH_VALUES.contains(&flag.as_str()));
            flags.push(value.map(|value| format!("{flag}={value}")).unwrap_or(flag));
        }
        // gc has cgo by default, so the tests that need it count.
        let holds = |tags: &[&str]| {
            let extra = tags.iter().map(|&tag| tag.into()).collect();
            scan(text.as_bytes()).is_active(&Tags { target: gantry_suite::target(), extra, ..Tags::default() })
                != Ok(false)
        };
        // cgo is off in a cross build.
        let applies = holds(&[]) || holds(&["cgo"]) && gantry_suite::emulator().is_none();
        let needs_cgo = applies && !holds(&[]);
        Some(Test { name: name.into(), action, flags, args: words.collect(), applies, needs_cgo })
    }

    /// What follows `prefix` in a flag.
    pub fn flag(&self, prefix: &str) -> Option<&str> {
        self.flags.iter().find_map(|flag| flag.strip_prefix(prefix))
    }

    /// Those of gc's flags that gantry has too.
    pub fn compiler_flags(&self) -> Vec<&'static str> {
        let is_given = |known: &&str| self.flags.iter().any(|flag| flag.trim_start_matches("-gcflags=") == *known);
        ["-N", "-l"].into_iter().filter(is_given).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_action_its_flags_and_its_arguments() {
        let test = Test::read("a.go", "//go:build linux\n\n// run -gcflags -l x.go y\n\npackage main\n").unwrap();
        assert_eq!((test.action, test.compiler_flags()), (Action::Run, vec!["-l"]));
        assert_eq!(test.args, ["x.go", "y"]);
    }

    #[test]
    fn leaves_out_other_actions_and_other_targets() {
        assert_eq!(Test::read("a.go", "// errorcheck\n\npackage p\n"), None);
        assert!(!Test::read("a.go", "// run\n\n//go:build wasm\n\npackage main\n").unwrap().applies);
        assert!(Test::read("a.go", "// run\n\n//go:build cgo\n\npackage main\n").unwrap().applies);
    }
}
