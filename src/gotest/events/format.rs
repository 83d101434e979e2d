//! The lines of JSON that `go doc cmd/test2json` and `go help buildjson` describe. Fields are in the order of go's.

use std::time::{Duration, SystemTime};

use serde_json::Value;

/// An event, apart from when and where it happened.
pub(super) enum Action {
    Start,
    Run,
    Pause,
    Continue,
    Output(Output),
    Attribute {
        key: Option<String>,
        value: Option<String>,
    },
    Artifacts {
        path: Option<String>,
    },
    /// A benchmark has logged something, and has not failed.
    Bench,
    End {
        verdict: Verdict,
        seconds: Option<f64>,
        failed_build: Option<String>,
    },
}

pub(super) struct Output {
    pub text: String,
    pub kind: Option<OutputType>,
}

impl Output {
    pub fn empty(kind: Option<OutputType>) -> Output {
        Output { text: String::new(), kind }
    }
}

#[derive(Clone, Copy)]
pub(super) enum OutputType {
    /// A line such as `=== RUN` or `--- FAIL`.
    Frame,
    /// The first line that `Error` or `Fatal` has logged.
    Error,
    ErrorContinuation,
}

impl OutputType {
    fn name(self) -> &'static str {
        match self {
            OutputType::Frame => "frame",
            OutputType::Error => "error",
            OutputType::ErrorContinuation => "error-continue",
        }
    }
}

/// How a test or a package has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
    Skip,
}

/// A JSON object that keeps its order, and leaves out what is absent.
struct Object(String);

impl Object {
    fn new() -> Object {
        Object(String::new())
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Object {
        let value = value.into();
        if !value.is_null() {
            self.0 += &format!("{}\"{key}\":{value}", if self.0.is_empty() { "" } else { "," });
        }
        self
    }

    fn line(self) -> String {
        format!("{{{}}}\n", self.0)
    }
}

impl Action {
    fn name(&self) -> &'static str {
        match self {
            Action::Start => "start",
            Action::Run => "run",
            Action::Pause => "pause",
            Action::Continue => "cont",
            Action::Output(_) => "output",
            Action::Attribute { .. } => "attr",
            Action::Artifacts { .. } => "artifacts",
            Action::Bench => "bench",
            Action::End { verdict: Verdict::Pass, .. } => "pass",
            Action::End { verdict: Verdict::Fail, .. } => "fail",
            Action::End { verdict: Verdict::Skip, .. } => "skip",
        }
    }

    /// The line that says it has just happened.
    pub fn line(self, package: &str, test: Option<&str>) -> String {
        let now = timestamp(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let event = Object::new().with("Time", now).with("Action", self.name());
        let event = event.with("Package", package).with("Test", test);
        let event = match self {
            Action::Start | Action::Run | Action::Pause | Action::Continue | Action::Bench => event,
            Action::Output(Output { text, kind }) => {
                event.with("Output", text).with("OutputType", kind.map(OutputType::name))
            }
            Action::Attribute { key, value } => event.with("Key", key).with("Value", value),
            Action::Artifacts { path } => event.with("Path", path),
            Action::End { seconds, failed_build, .. } => {
                event.with("Elapsed", seconds.map(number)).with("FailedBuild", failed_build)
            }
        };
        event.line()
    }
}

/// The events for the errors of one package's build.
pub fn build_events(package: &str, errors: &str) -> String {
    output_events(package, errors) + &build_event(package, "build-fail").line()
}

/// What a build says that is no failure.
pub fn output_events(package: &str, text: &str) -> String {
    text.split_inclusive('\n').map(|line| build_event(package, "build-output").with("Output", line).line()).collect()
}

fn build_event(package: &str, action: &str) -> Object {
    Object::new().with("ImportPath", package).with("Action", action)
}

/// Go writes `0`, and not `0.0`.
fn number(value: f64) -> Value {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps() {
        assert_eq!(timestamp(Duration::new(1709210096, 5)), "2024-02-29T12:34:56.000000005Z");
    }
}
