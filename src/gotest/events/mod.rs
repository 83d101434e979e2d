//! `-json`: turns the output of a test binary into events.
//!
//! Under `-test.v=test2json` the output is a flat series of sections, each under a [`Heading`]. A subtest's is not
//! nested in its parent's, so only the present section is remembered.

mod format;
mod heading;
mod markup;

use std::io::Write;
use std::mem::take;
use std::time::Instant;

use format::{Action, Output, OutputType};
pub use format::{Verdict, build_events, output_events};
use gantry_contract::Release;
use heading::Heading;
use markup::Markup;

/// Starts each line that the testing package itself writes, also where a test has left a line unfinished.
const MARK: u8 = 0x16;

pub struct Events<W: Write> {
    out: W,
    package: String,
    start: Instant,
    /// What has come of the present line, without its mark.
    line: Vec<u8>,
    is_marked: bool,
    /// Before Go 1.27 there is none, and output has no types.
    markup: Option<Markup>,
    /// The [`Heading::test`] and the [`Heading::closing`] of the present section.
    test: Option<String>,
    closing: Option<Action>,
}

impl<W: Write> Events<W> {
    pub fn new(out: W, package: &str, release: Release) -> Self {
        let mut events = Events {
            out,
            package: package.to_string(),
            start: Instant::now(),
            line: Vec::new(),
            is_marked: false,
            markup: (release >= Release::Go127).then(Markup::default),
            test: None,
            closing: None,
        };
        events.emit(Action::Start);
        events
    }

    pub fn write(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n' || byte == MARK) {
            self.line.extend_from_slice(piece);
            match self.line.split_last() {
                Some((b'\n', _)) => self.end_line(),
                Some((&MARK, before)) if self.markup.is_none() || !markup::escapes_next(before) => {
                    self.line.pop();
                    self.end_line();
                    self.is_marked = true;
                }
                _ => {}
            }
        }
    }

    /// Ends with gantry's own summary. `failed_build` is the package that kept the tests from being built.
    pub fn finish(mut self, summary: &str, verdict: Verdict, failed_build: Option<&str>) {
        // As in go, `ok` continues a line that the binary left unfinished.
        if verdict != Verdict::Pass || self.is_marked {
            self.end_line();
        }
        self.close_section();
        for line in summary.split_inclusive('\n') {
            if line.starts_with("FAIL\t") {
                self.emit(Action::Output(Output { text: line.to_string(), kind: Some(OutputType::Frame) }));
            } else {
                self.write(line.as_bytes());
            }
        }
        self.end_line();
        let seconds = self.start.elapsed().as_millis() as f64 / 1000.0;
        self.emit(Action::End { verdict, seconds: Some(seconds), failed_build: failed_build.map(String::from) });
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&take(&mut self.line)).into_owned();
        if take(&mut self.is_marked)
            && let Some(Heading { test, opening, closing }) = Heading::parse(&line)
        {
            self.close_section();
            (self.test, self.closing) = (test, closing);
            opening.into_iter().for_each(|action| self.emit(action));
        } else if !line.is_empty() {
            self.emit(Action::Output(Output { text: line, kind: None }));
        }
    }

    fn close_section(&mut self) {
        if let Some(closing) = self.closing.take() {
            self.emit(closing);
        }
        self.test = None;
    }

    fn emit(&mut self, action: Action) {
        match (action, &mut self.markup) {
            (Action::Output(line), Some(markup)) => {
                markup.read(line).into_iter().for_each(|piece| self.print(Action::Output(piece)))
            }
            (Action::Output(line), None) => self.print(Action::Output(Output { kind: None, ..line })),
            (action, _) => self.print(action),
        }
    }

    fn print(&mut self, action: Action) {
        // A reader may stop early.
        let _ = self.out.write_all(action.line(&self.package, self.test.as_deref()).as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// The type and the text of each output event. The bytes come one by one, as a pipe may deliver them.
    fn typed_output(release: Release, printed: &[u8]) -> Vec<String> {
        let mut out = Vec::new();
        let mut events = Events::new(&mut out, "p", release);
        printed.chunks(1).for_each(|byte| events.write(byte));
        events.finish("exit status 1\nFAIL\tp\n", Verdict::Fail, None);
        let brief = |line: &str| {
            let event: Value = serde_json::from_str(line).unwrap();
            Some(format!("{}|{}", event["OutputType"].as_str().unwrap_or(""), event["Output"].as_str()?))
        };
        String::from_utf8(out).unwrap().lines().filter_map(brief).collect()
    }

    #[test]
    fn output_has_types_since_go127() {
        let printed = b"\x16=== RUN   T\nopen\x0fone\ntwo\x0e\n\x1b\x16FAIL\x1b\x0f\x1b\x1b\x16PASS\n";
        let typed = [
            "frame|=== RUN   T\n",
            "|open",
            "error|one\n",
            "error-continue|two\n",
            "|\x16FAIL\x0f\x1b",
            "frame|PASS\n",
            "|exit status 1\n",
            "frame|FAIL\tp\n",
        ];
        assert_eq!(typed_output(Release::Go127, printed), typed);
        let plain = [
            "|=== RUN   T\n",
            "|open\x0fone\n",
            "|two\x0e\n",
            "|\x1b",
            "|FAIL\x1b\x0f\x1b\x1b",
            "|PASS\n",
            "|exit status 1\n",
            "|FAIL\tp\n",
        ];
        assert_eq!(typed_output(Release::Go126, printed), plain);
    }

    #[test]
    fn output_belongs_to_the_named_test_and_cannot_forge_results() {
        let mut out = Vec::new();
        let mut events = Events::new(&mut out, "p", Release::Go126);
        events.write(b"\x16=== RUN   TestA\n--- PASS: Forged (0.00s)\npartial\x16--- FAIL: TestA (1.50s)\n\x16=== NAME  \n\x16FA");
        events.write(b"IL\n");
        events.finish("FAIL\tp\n", Verdict::Fail, None);
        let brief = |line: &str| {
            let event: Value = serde_json::from_str(line).unwrap();
            ["Action", "Test", "Output"].map(|key| event[key].as_str().unwrap_or("").trim_end().to_string()).join("|")
        };
        let expected = [
            "start||",
            "run|TestA|",
            "output|TestA|=== RUN   TestA",
            "output|TestA|--- PASS: Forged (0.00s)",
            "output|TestA|partial",
            "output|TestA|--- FAIL: TestA (1.50s)",
            "fail|TestA|",
            "output||FAIL",
            "output||FAIL\tp",
            "fail||",
        ];
        assert_eq!(String::from_utf8(out).unwrap().lines().map(brief).collect::<Vec<_>>(), expected);
    }
}
