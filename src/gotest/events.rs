//! `-json`: turns the output of a test binary into the events that `go doc cmd/test2json` describes.

use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

/// Under `-test.v=test2json`, this byte starts each line that the testing package itself writes.
const FRAME: u8 = 0x16;

type Fields = Vec<(&'static str, Value)>;

/// The fields keep their order, as in go's output.
fn line(fields: &Fields) -> String {
    format!("{{{}}}\n", fields.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(","))
}

/// The events for the errors of one package's build.
pub fn build_event(package: &str, errors: &str) -> String {
    let event = |action: &str, output: Option<&str>| {
        let fields =
            [("ImportPath", package), ("Action", action)].into_iter().chain(output.map(|text| ("Output", text)));
        line(&fields.map(|(key, text)| (key, text.into())).collect())
    };
    errors
        .split_inclusive('\n')
        .map(|text| event("build-output", Some(text)))
        .chain([event("build-fail", None)])
        .collect()
}

fn seconds(value: f64) -> Value {
    if value.fract() == 0.0 { (value as u64).into() } else { value.into() }
}

/// RFC 3339, in UTC.
fn timestamp(since_epoch: Duration) -> String {
    let (mut day, second) = (since_epoch.as_secs() / 86400, since_epoch.as_secs() % 86400);
    let (mut year, mut month) = (1970u64, 0);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length {
            break;
        }
        (day, year, month) = (day - length, year + u64::from(month == 11), (month + 1) % 12);
    }
    let (hour, minute, second, nanos) = (second / 3600, second / 60 % 60, second % 60, since_epoch.subsec_nanos());
    format!("{year}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}.{nanos:09}Z", month + 1, day + 1)
}

pub struct Events<W: Write> {
    out: W,
    package: String,
    start: Instant,
    unfinished_line: Vec<u8>,
    /// The test that output belongs to.
    test: String,
    /// Results are held back until the output that goes with them has passed, outermost first.
    results: Vec<(String, String, Fields)>,
}

impl<W: Write> Events<W> {
    pub fn new(out: W, package: &str) -> Self {
        let (unfinished_line, test, results) = Default::default();
        let mut events =
            Events { out, package: package.to_string(), start: Instant::now(), unfinished_line, test, results };
        events.emit("start", "", Vec::new());
        events
    }

    fn emit(&mut self, action: &str, test: &str, more: Fields) {
        let now = timestamp(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let mut fields: Fields =
            vec![("Time", now.into()), ("Action", action.into()), ("Package", self.package.as_str().into())];
        fields.extend((!test.is_empty()).then(|| ("Test", test.into())).into_iter().chain(more));
        let _ = self.out.write_all(line(&fields).as_bytes());
    }

    fn output(&mut self, text: &str) {
        self.emit("output", &self.test.clone(), vec![("Output", text.into())]);
    }

    fn release_results(&mut self, depth: usize) {
        self.test.clear();
        for (action, test, fields) in self.results.split_off(depth.min(self.results.len())).into_iter().rev() {
            self.emit(&action, &test, fields);
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == FRAME {
                self.end_line();
            }
            self.unfinished_line.push(byte);
            if byte == b'\n' {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        match std::mem::take(&mut self.unfinished_line).as_slice() {
            [] => {}
            [FRAME, framed @ ..] => self.framed_line(&String::from_utf8_lossy(framed)),
            plain => self.output(&String::from_utf8_lossy(plain)),
        }
    }

    fn framed_line(&mut self, line: &str) {
        let text = line.trim_matches([' ', '\r', '\n']);
        let depth = (line.len() - line.trim_start_matches(' ').len()) / 4;
        if let Some((word, rest)) = text.strip_prefix("--- ").and_then(|rest| rest.split_once(": ")) {
            let timed = rest.strip_suffix("s)").and_then(|rest| rest.rsplit_once(" ("));
            let timed = timed.and_then(|(test, time)| Some((test, time.parse().ok()?)));
            let test = timed.map_or(rest, |(test, _)| test).to_string();
            self.release_results(depth);
            self.results.push((
                word.to_lowercase(),
                test.clone(),
                Vec::from_iter(timed.map(|(_, time)| ("Elapsed", seconds(time)))),
            ));
            self.test = test;
        } else if let Some(rest) = text.strip_prefix("=== ") {
            let (word, rest) = rest.split_once(' ').unwrap_or((rest, ""));
            let keys: &[&'static str] = match word {
                "ATTR" => &["Key", "Value"],
                "ARTIFACTS" => &["Path"],
                _ => &[],
            };
            let mut words = rest.trim_start().splitn(keys.len() + 1, ' ');
            let test = words.next().unwrap_or_default();
            self.release_results(0);
            self.test = test.to_string();
            match word {
                "NAME" => return,
                "PAUSE" => {
                    self.output(line);
                    return self.emit("pause", test, Vec::new());
                }
                _ => self.emit(&word.to_lowercase(), test, keys.iter().copied().zip(words.map(Value::from)).collect()),
            }
        } else if matches!(text, "PASS" | "FAIL") {
            self.release_results(0);
        }
        self.output(line);
    }

    /// Ends with gantry's own summary, and the package's result: `pass`, `fail` or `skip`.
    pub fn finish(mut self, summary: &str, action: &str, failed_build: Option<&str>) {
        // As in go, `ok` continues a line that the binary left unfinished.
        let is_continued = action == "pass" && self.unfinished_line.first() != Some(&FRAME);
        let start = if is_continued { std::mem::take(&mut self.unfinished_line) } else { Vec::new() };
        let summary = String::from_utf8_lossy(&start) + summary;
        self.end_line();
        self.release_results(0);
        summary.split_inclusive('\n').for_each(|line| self.output(line));
        let elapsed = ("Elapsed", seconds(self.start.elapsed().as_millis() as f64 / 1000.0));
        self.emit(
            action,
            "",
            [elapsed].into_iter().chain(failed_build.map(|package| ("FailedBuild", package.into()))).collect(),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_belongs_to_the_named_test_and_cannot_forge_results() {
        let mut out = Vec::new();
        let mut events = Events::new(&mut out, "p");
        events.write(b"\x16=== RUN   TestA\n--- PASS: Forged (0.00s)\npartial\x16--- FAIL: TestA (1.50s)\n\x16=== NAME  \n\x16FA");
        events.write(b"IL\n");
        events.finish("FAIL\tp\n", "fail", None);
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

    #[test]
    fn timestamps() {
        assert_eq!(timestamp(Duration::new(1709210096, 5)), "2024-02-29T12:34:56.000000005Z");
    }
}
