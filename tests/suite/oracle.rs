//! Says which tests gc passes, and remembers the answers between runs.

use std::collections::BTreeMap;
use std::io::Result;
use std::path::PathBuf;
use std::process::Command;

use crate::packages::Package;
use crate::run::{Compiler, Settings, Verdict};

const GC: &str = "go";

pub struct Oracle {
    /// Holds a file for each package's directory, whose name includes the version of a module.
    memory: PathBuf,
}

impl Oracle {
    /// Keeps its answers beside this program, apart for each version of Go.
    pub fn new() -> Result<Oracle> {
        let version = Command::new(GC).args(["env", "GOVERSION"]).output()?.stdout;
        let memory = std::env::current_exe()?.with_file_name("gc-verdicts");
        let memory = memory.join(String::from_utf8_lossy(&version).trim());
        std::fs::create_dir_all(&memory)?;
        Ok(Oracle { memory })
    }

    /// Whether gc passes each of `tests`. One that gc did not finish has no answer.
    pub fn passes(&self, package: &Package, tests: &[String], settings: &Settings) -> Result<BTreeMap<String, bool>> {
        let length = if settings.short { "short" } else { "long" };
        let file = self.memory.join(format!("{length}{}", package.directory.to_string_lossy().replace('/', "_")));
        let mut known = decode(&std::fs::read_to_string(&file).unwrap_or_default());
        let unknown: Vec<String> = tests.iter().filter(|test| !known.contains_key(*test)).cloned().collect();
        if !unknown.is_empty() {
            let gc = Compiler { program: GC.into(), flags: vec!["-vet=off".into()], as_go: false };
            let verdicts = gc.test(package, Some(&unknown), settings)?.verdicts.into_iter();
            let finished = verdicts.filter(|(_, verdict)| *verdict != Verdict::Unfinished);
            known.extend(finished.map(|(test, verdict)| (test, verdict == Verdict::Passed)));
            std::fs::write(file, encode(&known))?;
        }
        Ok(known)
    }
}

fn encode(answers: &BTreeMap<String, bool>) -> String {
    answers.iter().map(|(test, passes)| format!("{test} {passes}\n")).collect()
}

fn decode(text: &str) -> BTreeMap<String, bool> {
    let answer = |(test, passes): (&str, &str)| Some((test.to_string(), passes.parse().ok()?));
    text.lines().filter_map(|line| answer(line.split_once(' ')?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_is_forgotten() {
        let answers = BTreeMap::from([("TestA".to_string(), true), ("TestB".to_string(), false)]);
        assert_eq!(decode(&(encode(&answers) + "TestC tr")), answers);
    }
}
