//! Compares the outcomes of a suite with its list of expected failures.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How far the reported errors agree with the marked ones.
pub enum Outcome {
    Passed,
    /// The errors are on the marked lines, but these messages do not match their patterns.
    OtherWords(Vec<String>),
    Failed(Vec<String>),
}

pub struct Tally {
    /// Reasons by test name.
    expected: BTreeMap<&'static str, &'static str>,
    filter: Option<String>,
    passed: usize,
    same_words: usize,
    gaps: usize,
    not_applicable: usize,
    surprises: usize,
}

impl Tally {
    /// `list` has a name and a reason on each line. With a `filter`, only the tests whose names
    /// contain it run, and every difference is printed.
    pub fn new(list: &'static str, filter: Option<String>) -> Tally {
        let entries = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
            let (name, reason) = line.split_once(' ').unwrap_or((line, ""));
            let reason = reason.trim();
            assert!(reason.starts_with("gap: ") || reason.starts_with("not applicable: "), "no reason given: {line}");
            (name, reason)
        });
        Tally {
            expected: entries.collect(),
            filter,
            passed: 0,
            same_words: 0,
            gaps: 0,
            not_applicable: 0,
            surprises: 0,
        }
    }

    pub fn run(&mut self, name: &str, test: impl FnOnce() -> Outcome) {
        if self.filter.as_ref().is_some_and(|filter| !name.contains(filter)) {
            return;
        }
        let outcome = catch_unwind(AssertUnwindSafe(test))
            .unwrap_or_else(|_| Outcome::Failed(vec!["the checker panicked".to_string()]));
        let reason = self.expected.get(name).copied();
        match (&outcome, reason) {
            (Outcome::Failed(_), Some(reason)) if reason.starts_with("gap") => self.gaps += 1,
            (Outcome::Failed(_), Some(_)) => self.not_applicable += 1,
            (Outcome::Failed(_), None) => self.surprises += 1,
            (_, Some(_)) => {
                println!("FAIL {name}: passes, but is listed as an expected failure");
                self.surprises += 1;
            }
            (_, None) => {
                self.passed += 1;
                self.same_words += usize::from(matches!(outcome, Outcome::Passed));
            }
        }
        let (heading, differences) = match &outcome {
            Outcome::Failed(differences) if reason.is_none() || self.filter.is_some() => ("FAIL", differences),
            Outcome::OtherWords(differences) if self.filter.is_some() => ("WORDS", differences),
            _ => return,
        };
        println!("{heading} {name}");
        differences.iter().take(8).for_each(|difference| println!("\t{difference}"));
    }

    /// Prints the counts, and returns whether the list of expected failures is exact.
    pub fn report(self) -> bool {
        println!(
            "{} passed, {} failed ({} known gaps); {} also match the messages; {} not applicable",
            self.passed,
            self.gaps + self.surprises,
            self.gaps,
            self.same_words,
            self.not_applicable
        );
        self.surprises == 0 && self.passed > 0
    }
}
