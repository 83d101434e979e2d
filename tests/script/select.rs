//! Finds the scripts, and says which of them are outside the suite and why.

use std::io::Result;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

pub struct Script {
    pub name: String,
    pub file: PathBuf,
    /// The reason, if its text alone leaves it out.
    pub left_out: Option<&'static str>,
    /// Whether it also uses a command that gantry passes to `go`, such as `go list`.
    pub mixed: bool,
}

/// A line that runs `go`, after any conditions and `!` or `?`. The group is the subcommand.
static GO_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*(?:(?:\[[^\]]*\]|[!?])\s*)*(?:exec )?go (?:-C[ =]\S+ )?(\w+)"));

const BUILDING: [&str; 4] = ["build", "run", "test", "install"];
const ALSO_OURS: [&str; 3] = ["clean", "env", "version"];

/// What leaves a script out if one of its commands has it. The first match counts.
static RULES: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (pattern(r"GO111MODULE='?off"), "use GOPATH mode"),
        (pattern(r"\[!net:[^\]]*\] *skip|vcs-test\.golang\.org"), "need a network"),
        (pattern(r"\[!(cgo|race|msan|asan)\] *skip"), "need cgo"),
        (
            pattern(r"env TESTGO_(VERSION|TOOLCHAIN_VERSION|GOROOT)"),
            "set a hook that only cmd/go's test executable has",
        ),
    ]
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

pub fn find(directory: &Path) -> Result<Vec<Script>> {
    let mut scripts = Vec::new();
    for entry in std::fs::read_dir(directory)? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "txt") {
            let archive = std::fs::read(&file)?;
            scripts.push(Script::new(file, &String::from_utf8_lossy(&archive)));
        }
    }
    scripts.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(scripts)
}

impl Script {
    fn new(file: PathBuf, archive: &str) -> Script {
        let is_file_header = |line: &str| line.starts_with("-- ") && line.ends_with(" --");
        let lines = archive.lines().take_while(|line| !is_file_header(line));
        let commands = lines.filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
        let subcommands: Vec<&str> = GO_COMMAND.captures_iter(&commands).map(|it| it.extract::<1>().1[0]).collect();
        let left_out = if subcommands.iter().any(|name| BUILDING.contains(name)) {
            RULES.iter().find(|(rule, _)| rule.is_match(&commands)).map(|&(_, reason)| reason)
        } else {
            Some("never build, run, test or install")
        };
        let mixed = subcommands.iter().any(|name| !BUILDING.contains(name) && !ALSO_OURS.contains(name));
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Script { name, file, left_out, mixed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_decide() {
        let script = |text| Script::new("a.txt".into(), text);
        let plain = script("# env GO111MODULE=off\n[!short] ! go -C x build\n-- notes --\ngo list\n");
        assert_eq!((plain.left_out, plain.mixed), (None, false));
        assert!(script("go list\ngo test\n").mixed);
        assert_eq!(script("env GO111MODULE=off\ngo run .\n").left_out, Some("use GOPATH mode"));
        assert!(script("go list\n-- notes --\ngo build\n").left_out.is_some());
    }
}
