//! The `replace` lines of all the main modules and of `go.work`, as one ranked table.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use gantry_base::Map;
use gantry_stdmod::absolute;

use crate::modfile::ModFile;
use crate::workspace::MainModule;
use crate::{ModuleVersion, path, relative_path};

/// The right side of a line.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// As messages and the build info spell it. In a workspace, a relative directory starts at `go.work`.
    pub module: ModuleVersion,
    /// The absolute path, if it is a directory.
    pub directory: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReplaceError {
    #[error(
        "workspace module {0} is replaced at all versions in the go.work file. To fix, remove the replacement from the \
         go.work file or specify the version at which to replace the module."
    )]
    OfMember(ModuleVersion),
    #[error("conflicting replacements for {old}:\n\t{first}\n\t{second}")]
    WithinFile { old: String, first: String, second: String },
    #[error(
        "conflicting replacements for {old}:\n\t{first}\n\t{second}\n\
         use \"go work edit -replace {old}=[override]\" to resolve"
    )]
    BetweenFiles { old: String, first: String, second: String },
    /// One module replaces a version, and an earlier one all versions.
    #[error("conflicting replacements found for {old}:\n\t{first}\n\t{second}")]
    Overlapping { old: String, first: String, second: String },
}

/// The file of a line. A later one outranks an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rank {
    Main(usize),
    Work,
}

struct Rule {
    rank: Rank,
    /// Without a version it stands for all.
    old: ModuleVersion,
    /// Whether `old` has the path of a main module.
    is_of_main: bool,
    written: ModuleVersion,
    new: Replacement,
}

impl Rule {
    fn is_general(&self) -> bool {
        self.old.version.is_empty()
    }

    /// A main module has no version, and nothing replaces it.
    fn covers(&self, module: &ModuleVersion) -> bool {
        let is_main = self.is_of_main && module.version.is_empty();
        self.old.path == module.path && (self.is_general() || self.old.version == module.version) && !is_main
    }

    /// The same for all the ways to write the right side.
    fn destination(&self) -> String {
        self.new.directory.as_ref().map_or_else(|| self.written.to_string(), |path| path.display().to_string())
    }
}

/// The rules by rank, and then by line.
#[derive(Default)]
pub struct Replacements(Vec<Rule>);

impl Replacements {
    pub(crate) fn new(work: Option<&(PathBuf, ModFile)>, mains: &[MainModule]) -> Replacements {
        let work = work.map(|(path, file)| (path.parent().unwrap_or(path), file));
        let of_mains = mains.iter().enumerate().map(|(index, main)| (Rank::Main(index), &*main.directory, &main.file));
        let mut rules = Vec::new();
        for (rank, base, file) in of_mains.chain(work.map(|(root, file)| (Rank::Work, root, file))) {
            for (old, written) in file.replaces.iter().cloned() {
                let directory = written.version.is_empty().then(|| absolute(base, &written.path));
                let module = match (work, &directory) {
                    (Some((root, _)), Some(directory)) if rank != Rank::Work && path::is_relative(&written.path) => {
                        spell_from(root, directory)
                    }
                    _ => written.clone(),
                };
                let is_of_main = mains.iter().any(|main| main.file.module == old.path);
                rules.push(Rule { rank, old, is_of_main, written, new: Replacement { module, directory } });
            }
        }
        Replacements(rules)
    }

    /// The left sides of all lines.
    pub(crate) fn replaced(&self) -> impl Iterator<Item = &ModuleVersion> {
        self.0.iter().map(|rule| &rule.old)
    }

    fn of_work_file(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(|rule| rule.rank == Rank::Work)
    }

    pub(crate) fn is_in_work_file(&self, old: &ModuleVersion) -> bool {
        self.of_work_file().any(|rule| rule.old == *old)
    }

    /// What replaces `module`. Each file offers its most specific line, and the offer of the highest rank wins.
    pub fn of(&self, module: &ModuleVersion) -> Result<Option<&Replacement>, ReplaceError> {
        let mut offers: Vec<&Rule> = self.0.iter().filter(|rule| rule.covers(module)).collect();
        offers.sort_by_key(|rule| (rule.rank, rule.is_general()));
        offers.dedup_by_key(|rule| rule.rank);
        let Some(winner) = offers.last() else { return Ok(None) };
        // As in `go`, only `go.work` or a line for all versions may contradict the offer before it.
        let contradicts = |pair: &&[&Rule]| !pair[1].is_general() && pair[0].new.module != pair[1].new.module;
        match offers.windows(2).find(contradicts) {
            Some([first, second]) if winner.rank != Rank::Work => Err(ReplaceError::Overlapping {
                old: module.to_string(),
                first: first.new.module.to_string(),
                second: second.new.module.to_string(),
            }),
            _ => Ok(Some(&winner.new)),
        }
    }

    /// Finds the lines that are wrong whatever versions are selected.
    pub(crate) fn check(&self) -> Result<(), ReplaceError> {
        if let Some(rule) = self.of_work_file().find(|rule| rule.is_of_main && rule.is_general()) {
            return Err(ReplaceError::OfMember(rule.old.clone()));
        }
        if let Some([old, first, second]) = disagreement(&self.0, |rule| rule.rank, |rule| rule.written.to_string()) {
            return Err(ReplaceError::WithinFile { old, first, second });
        }
        let is_unsettled = |rule: &&Rule| self.of_work_file().all(|settling| settling.old.path != rule.old.path);
        match disagreement(self.0.iter().filter(is_unsettled), |_| (), Rule::destination) {
            Some([old, first, second]) => Err(ReplaceError::BetweenFiles { old, first, second }),
            None => Ok(()),
        }
    }
}

/// The first left side to which rules of one `group` give two `answer`s, and those.
fn disagreement<'a, G: Hash + Eq>(
    rules: impl IntoIterator<Item = &'a Rule>,
    group: fn(&Rule) -> G,
    answer: fn(&Rule) -> String,
) -> Option<[String; 3]> {
    let mut answers = Map::default();
    rules.into_iter().find_map(|rule| {
        let own = answer(rule);
        let first = answers.entry((group(rule), &rule.old)).or_insert_with(|| own.clone());
        (*first != own).then(|| [rule.old.to_string(), first.clone(), own])
    })
}

fn spell_from(root: &Path, directory: &Path) -> ModuleVersion {
    let relative = relative_path(directory, root).unwrap_or_else(|| directory.display().to_string());
    ModuleVersion::new(&if path::is_relative(&relative) { relative } else { format!("./{relative}") }, "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::modfile::Kind;

    /// What replaces `x.test/d@v1.0.0`, given the lines of the modules `/w/a` and `/w/b` and of `/w/go.work`.
    fn replacement(a: &str, b: &str, work: &str) -> Result<String, ReplaceError> {
        let parse = |lines: &str, kind| {
            let text: String = lines.split_terminator(';').map(|line| format!("replace x.test/d {line}\n")).collect();
            ModFile::parse("file", text.as_bytes(), kind).unwrap()
        };
        let main = |directory: &str, lines| MainModule {
            directory: directory.into(),
            file_path: PathBuf::new(),
            file: parse(lines, Kind::Main),
        };
        let work = ("/w/go.work".into(), parse(work, Kind::Work));
        let table = Replacements::new(Some(&work), &[main("/w/a", a), main("/w/b", b)]);
        table.check()?;
        Ok(table.of(&ModuleVersion::new("x.test/d", "v1.0.0"))?.map(|new| new.module.to_string()).unwrap_or_default())
    }

    #[test]
    fn ranks() {
        assert_eq!(replacement("v1.1.0 => ./d", "", "").unwrap(), "");
        assert_eq!(replacement("=> ./all;v1.0.0 => ./one", "", "").unwrap(), "./a/one");
        assert_eq!(replacement("=> ./d", "=> ../a/d", "").unwrap(), "./a/d");
        assert_eq!(replacement("v1.0.0 => ./d", "=> ./d", "").unwrap(), "./b/d");
        assert_eq!(replacement("=> ./d", "v1.0.0 => ./d", "=> ./d").unwrap(), "./d");
    }

    #[test]
    fn conflicts() {
        assert!(matches!(replacement("=> ./d;=> ./e", "", "=> ./d"), Err(ReplaceError::WithinFile { .. })));
        assert!(matches!(replacement("=> ./d", "=> ./d", ""), Err(ReplaceError::BetweenFiles { .. })));
        assert!(matches!(replacement("=> ./d", "v1.0.0 => ./d", ""), Err(ReplaceError::Overlapping { .. })));
    }
}
