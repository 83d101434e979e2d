//! Runs a test binary, and words what became of a process as Go does.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long a process that a test left behind may keep the test's output open.
const LINGER: Duration = Duration::from_secs(5);

pub struct Ending {
    pub status: ExitStatus,
    pub ran_too_long: bool,
}

/// Runs `command` for at most `limit`, and passes on its standard output and error as one stream.
pub fn run(mut command: Command, limit: Option<Duration>, mut receive: impl FnMut(&[u8])) -> io::Result<Ending> {
    let (mut reader, writer) = io::pipe()?;
    let mut child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    drop(command);
    let (sender, chunks) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = reader.read(&mut buffer)
            && sender.send(buffer[..length].to_vec()).is_ok()
        {}
    });
    let (start, mut exited, mut ran_too_long, mut pause) = (Instant::now(), None, false, Duration::from_micros(50));
    loop {
        let chunk = chunks.recv_timeout(Duration::from_millis(100));
        chunk.iter().for_each(|chunk| receive(chunk));
        let is_closed = chunk == Err(RecvTimeoutError::Disconnected);
        match child.try_wait()? {
            Some(status) if is_closed || exited.get_or_insert_with(Instant::now).elapsed() > LINGER => {
                return Ok(Ending { status, ran_too_long });
            }
            None if !ran_too_long && limit.is_some_and(|limit| start.elapsed() > limit) => {
                ran_too_long = true;
                child.kill()?;
            }
            None if is_closed => {
                std::thread::sleep(pause);
                pause = (pause * 5 / 4).min(Duration::from_millis(100));
            }
            _ => {}
        }
    }
}

/// `exit status 3`, or `signal: killed`.
pub fn describe(status: ExitStatus) -> String {
    const SIGNALS: &str = "hangup,interrupt,quit,illegal instruction,trace/breakpoint trap,aborted,bus error,\
        floating point exception,killed,user defined signal 1,segmentation fault,user defined signal 2,broken pipe,\
        alarm clock,terminated";
    let Some(signal) = status.signal() else { return format!("exit status {}", status.code().unwrap_or(0)) };
    let name = SIGNALS.split(',').nth(signal as usize - 1).map_or(format!("signal {signal}"), String::from);
    format!("signal: {name}{}", if status.core_dumped() { " (core dumped)" } else { "" })
}

/// Parses a duration such as `1m30s`. A negative one is zero.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut total = 0.0;
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    while rest != "0" {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let units = [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
        total += number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
        rest = if after.is_empty() { "0" } else { after };
    }
    Duration::try_from_secs_f64(if text.starts_with('-') { 0.0 } else { total }).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        let millis = |text| parse_duration(text).map(|duration| duration.as_millis());
        assert_eq!(["0", "1m30s", "1.5h", "250ms", "-1s"].map(millis), [0, 90_000, 5_400_000, 250, 0].map(Some));
        assert_eq!(["", "10", "s", "1d"].map(millis), [None; 4]);
    }

    #[test]
    fn a_process_that_runs_too_long_is_killed() {
        let (mut command, mut output) = (Command::new("sh"), Vec::new());
        command.args(["-c", "exec sleep 1000"]);
        let ending = run(command, Some(Duration::ZERO), |chunk| output.extend_from_slice(chunk)).unwrap();
        assert_eq!((ending.ran_too_long, describe(ending.status).as_str()), (true, "signal: killed"));
    }
}
