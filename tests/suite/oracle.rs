//! Says which tests gc passes, and remembers the answers between runs.

use std::io::Result;
use std::path::PathBuf;

use crate::packages::Package;
use crate::run::{Compiler, Run, Settings, Verdict, Verdicts};

const GC: &str = "go";

pub struct Oracle {
    /// Holds a file for each package's directory, whose name includes the version of a module.
    memory: PathBuf,
}

impl Oracle {
    /// Keeps its answers beside this program, apart for each version of Go and each processor.
    pub fn new() -> Result<Oracle> {
        let memory = std::env::current_exe()?.with_file_name("gc-verdicts");
        let memory = memory.join(crate::go_env("GOVERSION")?).join(crate::target().machine().name);
        std::fs::create_dir_all(&memory)?;
        Ok(Oracle { memory })
    }

    /// gc's verdicts on the tests that did not pass.
    pub fn judge(&self, package: &Package, run: &Run, settings: &Settings) -> Result<Verdicts> {
        let was_cut_off = run.verdicts.values().any(|&verdict| verdict == Verdict::Unfinished);
        let mut verdicts = if was_cut_off { self.within_cap(package, settings)? } else { Verdicts::new() };
        let doubtful = run.verdicts.iter().filter(|(_, it)| !matches!(it, Verdict::Passed | Verdict::Unfinished));
        let is_unknown = |name: &&String| matches!(verdicts.get(*name), None | Some(Verdict::Unfinished));
        let doubtful: Vec<String> = doubtful.map(|(name, _)| name).filter(is_unknown).cloned().collect();
        verdicts.extend(self.verdicts(package, &doubtful, settings)?);
        Ok(verdicts)
    }

    fn verdicts(&self, package: &Package, tests: &[String], settings: &Settings) -> Result<Verdicts> {
        let file = self.file("", package, settings);
        let mut known = decode(&std::fs::read_to_string(&file).unwrap_or_default());
        let unknown: Vec<String> = tests.iter().filter(|test| !known.contains_key(*test)).cloned().collect();
        if !unknown.is_empty() {
            known.extend(gc().test(package, Some(&unknown), settings)?.verdicts);
            std::fs::write(file, encode(&known))?;
        }
        known.retain(|test, _| tests.contains(test));
        Ok(known)
    }

    /// gc's verdicts when it runs all the tests in the same time.
    fn within_cap(&self, package: &Package, settings: &Settings) -> Result<Verdicts> {
        let file = self.file("all-", package, settings);
        if let Ok(known) = std::fs::read_to_string(&file) {
            return Ok(decode(&known));
        }
        let verdicts = gc().test(package, None, settings)?.verdicts;
        std::fs::write(file, encode(&verdicts))?;
        Ok(verdicts)
    }

    fn file(&self, prefix: &str, package: &Package, settings: &Settings) -> PathBuf {
        let length =
            [if settings.short { "short" } else { "long" }, if crate::cgo_setting() == "1" { "-cgo" } else { "" }]
                .concat();
        let cap = settings.cap.map(|cap| cap.as_secs().to_string()).unwrap_or_default();
        self.memory.join(format!("{prefix}{length}{cap}{}", package.directory.to_string_lossy().replace('/', "_")))
    }
}

fn gc() -> Compiler {
    // `go test` leaves DWARF out too, unless it is asked for the executable.
    Compiler { program: GC.into(), flags: vec!["-vet=off".into(), "-ldflags=-w".into()], as_go: false }
}

/// What is remembered of a verdict. Any other counts as the last.
const WORDS: [(Verdict, &str); 3] =
    [(Verdict::Passed, "passed"), (Verdict::Unfinished, "unfinished"), (Verdict::Failed, "failed")];

fn encode(verdicts: &Verdicts) -> String {
    let word = |verdict| WORDS.iter().find(|(known, _)| *known == verdict).unwrap_or(&WORDS[2]).1;
    verdicts.iter().map(|(test, &verdict)| format!("{test} {}\n", word(verdict))).collect()
}

fn decode(text: &str) -> Verdicts {
    let entry = |(test, word): (&str, &str)| Some((test.into(), WORDS.iter().find(|(_, known)| *known == word)?.0));
    text.lines().filter_map(|line| entry(line.split_once(' ')?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_is_forgotten() {
        let verdicts = Verdicts::from([("TestA".to_string(), Verdict::Passed), ("TestB".to_string(), Verdict::Failed)]);
        assert_eq!(decode(&(encode(&verdicts) + "TestC pass")), verdicts);
    }
}
