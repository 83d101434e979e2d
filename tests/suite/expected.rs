//! The list of expected failures, and the counts that it sorts outcomes into.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Gap,
    NotApplicable,
}

pub struct Expected(BTreeMap<&'static str, Reason>);

impl Expected {
    /// The entries that hold for the Go and the processor in use.
    pub fn read(list: &'static str) -> std::io::Result<Expected> {
        Expected::parse(list, &[&crate::go_env("GOVERSION")?, crate::target().machine().name])
            .map_err(std::io::Error::other)
    }

    /// A name that ends as in `TestX@go1.27` or `TestX@arm64` is listed only for that release or processor.
    fn parse(list: &'static str, build: &[&str]) -> Result<Expected, String> {
        let entry = |line: &'static str| match line.split_once(' ').map(|(name, reason)| (name, reason.trim())) {
            Some((name, reason)) if reason.starts_with("gap: ") => Ok((name, Reason::Gap)),
            Some((name, reason)) if reason.starts_with("not applicable: ") => Ok((name, Reason::NotApplicable)),
            _ => Err(format!("an expected failure has no reason: {line}")),
        };
        let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut entries = BTreeMap::new();
        for line in lines {
            let (name, reason) = entry(line)?;
            match name.split_once('@') {
                None => entries.insert(name, reason),
                Some((name, only)) if build.iter().any(|part| part.starts_with(only)) => entries.insert(name, reason),
                Some(_) => None,
            };
        }
        Ok(Expected(entries))
    }

    pub fn reason(&self, test: &str) -> Option<Reason> {
        self.0.get(test).copied()
    }
}

#[derive(Default)]
pub struct Tally {
    passed: usize,
    gaps: usize,
    not_applicable: usize,
    surprises: usize,
    /// Tests that the cap on a package's time cut off, with gc too.
    pub unfinished: usize,
    /// Tests that gc fails or skips too, or cannot build.
    pub without_oracle: usize,
}

impl Tally {
    /// Says what is wrong if the outcome is not the expected one.
    pub fn count(&mut self, passed: bool, reason: Option<Reason>) -> Option<&'static str> {
        let (counter, surprise) = match (passed, reason) {
            (true, None) => (&mut self.passed, None),
            (true, Some(_)) => (&mut self.surprises, Some("passes, but is listed as an expected failure")),
            (false, None) => (&mut self.surprises, Some("fails")),
            (false, Some(Reason::Gap)) => (&mut self.gaps, None),
            (false, Some(Reason::NotApplicable)) => (&mut self.not_applicable, None),
        };
        *counter += 1;
        surprise
    }

    pub fn add(&mut self, other: &Tally) {
        self.passed += other.passed;
        self.gaps += other.gaps;
        self.not_applicable += other.not_applicable;
        self.surprises += other.surprises;
        self.unfinished += other.unfinished;
        self.without_oracle += other.without_oracle;
    }

    pub fn is_clean(&self) -> bool {
        self.is_as_expected() && self.gaps == 0
    }

    /// The line that closes a run. Known gaps count as failures.
    pub fn closing_line(&self) -> String {
        format!("{} passed, {} failed", self.passed, self.gaps + self.surprises)
    }

    pub fn is_as_expected(&self) -> bool {
        self.surprises == 0 && self.passed > 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { passed, gaps, not_applicable, surprises, unfinished, without_oracle } = self;
        write!(f, "{passed} passed, {} failed ({gaps} known gaps); {not_applicable} not applicable", gaps + surprises)?;
        let others = [(unfinished, "cut off with gc too"), (without_oracle, "that gc does not pass")];
        others.iter().filter(|(count, _)| **count > 0).try_for_each(|(count, kind)| write!(f, "; {count} {kind}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_needs_a_reason() {
        assert!(Expected::parse("# Comment\nfmt.TestX gap: is slow", &["go1.26.8"]).is_ok());
        assert!(Expected::parse("fmt.TestX is slow", &["go1.26.8"]).is_err());
    }

    #[test]
    fn an_entry_may_be_for_one_release() {
        let reason = |version| {
            Expected::parse("fmt.TestX@go1.27 gap: is slow", &[version, "arm64"]).unwrap().reason("fmt.TestX")
        };
        assert_eq!([reason("go1.26.8"), reason("go1.27.3")], [None, Some(Reason::Gap)]);
    }

    #[test]
    fn a_listed_test_that_passes_fails_the_run() {
        let mut tally = Tally::default();
        assert_eq!(tally.count(true, None), None);
        assert_eq!(tally.count(false, Some(Reason::Gap)), None);
        assert!(tally.is_as_expected());
        assert!(tally.count(true, Some(Reason::Gap)).is_some());
        assert!(!tally.is_as_expected());
    }
}
