//! The lines by which the testing package says whose output follows.

use super::format::{Action, Output, OutputType, Verdict};

/// It opens a section of the output, which lasts until the next heading.
pub(super) struct Heading {
    /// Whose the section is, unless it is the package's.
    pub test: Option<String>,
    /// The events that start it, among which is the heading's own text.
    pub opening: Vec<Action>,
    /// A verdict is a test's last event, so it waits for what is printed below it: a panic, or an example's output.
    pub closing: Option<Action>,
}

impl Heading {
    pub fn parse(line: &str) -> Option<Heading> {
        let text = Action::Output(Output { text: line.to_string(), kind: Some(OutputType::Frame) });
        let (sign, rest) = split_word(line.trim_matches([' ', '\r', '\n']));
        let (word, rest) = split_word(rest.unwrap_or_default());
        let subject = rest.unwrap_or_default().trim_start();
        let starts = |test: &str, opening| Some(Heading { test: non_empty(test), opening, closing: None });
        match (sign, word) {
            ("PASS" | "FAIL", "") => starts("", vec![text]),
            ("===", "NAME") => starts(subject, Vec::new()),
            ("===", "RUN") => starts(subject, vec![Action::Run, text]),
            ("===", "CONT") => starts(subject, vec![Action::Continue, text]),
            ("===", "PAUSE") => starts(subject, vec![text, Action::Pause]),
            ("===", "ARTIFACTS") => {
                let (test, path) = split_word(subject);
                starts(test, vec![Action::Artifacts { path: path.map(String::from) }, text])
            }
            ("===", "ATTR") => {
                let mut words = subject.splitn(3, ' ').map(String::from);
                let test = words.next()?;
                starts(&test, vec![Action::Attribute { key: words.next(), value: words.next() }, text])
            }
            ("---", _) => {
                let (test, seconds) = split_time(subject).map_or((subject, None), |(test, time)| (test, Some(time)));
                let end = |verdict| Action::End { verdict, seconds, failed_build: None };
                let closing = match word {
                    "PASS:" => end(Verdict::Pass),
                    "FAIL:" => end(Verdict::Fail),
                    "SKIP:" => end(Verdict::Skip),
                    "BENCH:" => Action::Bench,
                    _ => return None,
                };
                Some(Heading { test: non_empty(test), opening: vec![text], closing: Some(closing) })
            }
            _ => None,
        }
    }
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_string())
}

fn split_word(text: &str) -> (&str, Option<&str>) {
    text.split_once(' ').map_or((text, None), |(word, rest)| (word, Some(rest)))
}

/// Splits `TestA (1.50s)`.
fn split_time(text: &str) -> Option<(&str, f64)> {
    let (test, seconds) = text.strip_suffix("s)")?.rsplit_once(" (")?;
    Some((test, seconds.parse().ok()?))
}
