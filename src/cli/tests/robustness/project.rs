//! A module in a temporary directory, and the commands that build it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

pub const GANTRY: &str = env!("CARGO_BIN_EXE_gantry");

/// Holds the runtime and nothing else, so that it is quick to copy.
static WARM_CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtime-cache");
    let _ = fs::remove_dir_all(&cache);
    let project = Project { cache: cache.clone(), ..Project::cold("warm") };
    project.write_version(0);
    project.expect_version(0);
    cache
});

pub struct Project {
    pub root: PathBuf,
    pub cache: PathBuf,
    pub directory: TempDir,
}

impl Project {
    fn cold(name: &str) -> Project {
        let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Project { root: directory.path().join(name), cache: directory.path().join(format!("{name} cache")), directory }
    }

    /// With a cache of its own.
    pub fn new(name: &str) -> Project {
        let project = Project::cold(name);
        succeed(Command::new("cp").arg("-a").arg(&*WARM_CACHE).arg(&project.cache));
        project
    }

    /// Replaces the file at once, as an editor does.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let (path, temporary) = (self.root.join(name), self.directory.path().join("saving"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&temporary, contents).unwrap();
        fs::rename(temporary, path).unwrap();
    }

    /// The program prints its version three times: from inlined code, from a call and from data.
    pub fn write_version(&self, version: u32) {
        if !self.root.exists() {
            self.write("go.mod", "module example.com/m\n\ngo 1.26\n");
            let main = "func main() { println(part.Inlined(), part.Called(), part.Data) }";
            self.write("main.go", format!("package main\nimport \"example.com/m/part\"\n{main}\n"));
        }
        // In most versions only a body changes.
        let extra = if version.is_multiple_of(3) { format!("type Extra{version} int") } else { String::new() };
        let part = format!(
            "package part\nfunc Inlined() int {{ return {version} }}\n\
             //go:noinline\nfunc Called() int {{ return {version} }}\nvar Data = {version}\n{extra}\n"
        );
        self.write("part/part.go", part);
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("GANTRY_CACHE", &self.cache).env("GANTRY", GANTRY);
        command
    }

    pub fn build(&self) -> Command {
        let mut command = self.command(GANTRY);
        command.args(["build", "-buildvcs=false", "-o", "program"]);
        command
    }

    /// The version of the executable, or `None` if there is none that the kernel will start.
    pub fn built_version(&self) -> Option<u32> {
        let output = Command::new(self.root.join("program")).output().ok()?;
        let text = errors(&output);
        let versions: Vec<u32> = text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        assert!(output.status.success() && versions == [versions[0]; 3], "a wrong executable: {output:?}");
        Some(versions[0])
    }

    pub fn expect_version(&self, version: u32) {
        succeed(&mut self.build());
        assert_eq!(self.built_version(), Some(version));
    }
}

pub fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Gives the standard error, which is where `println` writes.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, errors(&output));
    errors(&output)
}

/// Gives the message.
pub fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{command:?}: {}", errors(&output));
    errors(&output)
}
