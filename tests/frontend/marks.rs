//! Matches reported errors against the ones that a test marks in its source.

use std::collections::BTreeMap;

use gantry_base::Diagnostic;
use regex_lite::Regex;

use crate::tally::Outcome;

/// A file's name without its directory, and a line in it.
pub type Line = (String, u32);

/// The patterns that the errors on each line must match.
#[derive(Default)]
pub struct Marks(BTreeMap<Line, Vec<String>>);

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Marks {
    pub fn add(&mut self, path: &str, line: u32, pattern: String) {
        self.0.entry((base_name(path).to_string(), line)).or_default().push(pattern);
    }

    pub fn compare(&self, errors: &[Diagnostic]) -> Outcome {
        let mut reported: BTreeMap<Line, Vec<&str>> = BTreeMap::new();
        for error in errors {
            let line = (base_name(&error.position.file).to_string(), error.position.line);
            reported.entry(line).or_default().push(&error.message);
        }
        let unmarked = reported.iter().filter(|(line, _)| !self.0.contains_key(line));
        let missing = self.0.iter().filter(|(line, _)| !reported.contains_key(line));
        let misplaced: Vec<_> = unmarked
            .map(|((file, line), messages)| format!("{file}:{line}: unexpected {messages:?}"))
            .chain(missing.map(|((file, line), patterns)| format!("{file}:{line}: missing {patterns:?}")))
            .collect();
        if !misplaced.is_empty() {
            return Outcome::Failed(misplaced);
        }
        let reworded: Vec<_> = std::iter::zip(&self.0, reported.values())
            .filter(|((_, patterns), messages)| !agree(patterns, messages))
            .map(|(((file, line), patterns), messages)| format!("{file}:{line}: {messages:?} is not {patterns:?}"))
            .collect();
        if reworded.is_empty() { Outcome::Passed } else { Outcome::OtherWords(reworded) }
    }
}

/// Whether every pattern matches a message, and every message a pattern.
fn agree(patterns: &[String], messages: &[&str]) -> bool {
    let Ok(patterns) = patterns.iter().map(|pattern| compile(pattern)).collect::<Result<Vec<_>, _>>() else {
        return false;
    };
    patterns.iter().all(|pattern| messages.iter().any(|message| pattern.is_match(message)))
        && messages.iter().all(|message| patterns.iter().any(|pattern| pattern.is_match(message)))
}

/// Go's regular expressions take a brace that starts no repetition literally; Rust's do not.
fn compile(pattern: &str) -> Result<Regex, regex_lite::Error> {
    Regex::new(pattern).or_else(|_| Regex::new(&pattern.replace("\\{", "{").replace('{', "\\{")))
}
