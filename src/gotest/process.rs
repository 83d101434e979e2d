//! Runs a test binary, and words what became of a process as Go does.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

pub use libc::{SIGKILL, SIGQUIT};

/// How long an executable may be busy before that is an error.
const BUSY_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Limits {
    /// After this long the process is asked to print its stacks and quit.
    pub run: Duration,
    /// How long it then has to do so, and how long what it leaves behind may keep its output open.
    pub linger: Duration,
}

impl Limits {
    /// For a test binary that is to stop by itself after `timeout`.
    pub fn after(timeout: Duration) -> Limits {
        let linger = (timeout / 10).max(Duration::from_secs(5));
        Limits { run: timeout + linger.max(Duration::from_secs(60)), linger }
    }
}

pub struct Ending {
    pub status: ExitStatus,
    pub ran_too_long: bool,
    /// Whether another process still had the output open at the limit.
    pub left_output_open: bool,
}

enum Event {
    Output(Vec<u8>),
    Closed,
    Exited(io::Result<ExitStatus>),
}

/// Starts an executable that was just written.
///
/// A child of another thread holds copies of all our descriptors until it has started its own program, and a file that
/// is open for writing cannot be run. So children start one at a time, and those that start elsewhere are waited for.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    static STARTING: Mutex<()> = Mutex::new(());
    let (_turn, start) = (STARTING.lock(), Instant::now());
    loop {
        match command.spawn() {
            Err(cause) if cause.kind() == io::ErrorKind::ExecutableFileBusy && start.elapsed() < BUSY_LIMIT => {
                std::thread::sleep(Duration::from_millis(1));
            }
            outcome => return outcome,
        }
    }
}

/// A process that has already ended is no error.
pub fn signal(process: u32, signal: i32) {
    // SAFETY: the call takes two numbers, and touches no memory.
    unsafe { libc::kill(process as libc::pid_t, signal) };
}

type Receiver<'a> = &'a mut dyn FnMut(&[u8]);

/// Runs `command`, with its standard output and error as one stream. Without `receive` that is our own standard output.
pub fn run(mut command: Command, limits: Option<Limits>, mut receive: Option<Receiver<'_>>) -> io::Result<Ending> {
    let (sender, events) = mpsc::sync_channel(16);
    let mut is_open = receive.is_some();
    let output = if is_open { capture(sender.clone())?.into() } else { io::stdout().as_fd().try_clone_to_owned()? };
    let mut child = spawn(command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output))?;
    drop(command);
    let (process, exits) = (child.id(), sender.clone());
    std::thread::spawn(move || exits.send(Event::Exited(child.wait())));

    let after = |limit: fn(Limits) -> Duration| limits.map(|limits| Instant::now() + limit(limits));
    let (mut deadline, mut exit, mut ran_too_long) = (after(|limits| limits.run), None, false);
    loop {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        // Output that never pauses must not put the deadline off.
        let event = if left.is_zero() { None } else { events.recv_timeout(left).ok() };
        let is_late = event.is_none();
        match event {
            Some(Event::Output(bytes)) => receive.iter_mut().for_each(|receive| receive(&bytes)),
            Some(Event::Closed) => is_open = false,
            Some(Event::Exited(status)) => (exit, deadline) = (Some(status?), after(|limits| limits.linger)),
            None if exit.is_some() => {}
            None => {
                signal(process, if ran_too_long { SIGKILL } else { SIGQUIT });
                (ran_too_long, deadline) = (true, after(|limits| limits.linger));
            }
        }
        if let Some(status) = exit
            && (!is_open || is_late)
        {
            return Ok(Ending { status, ran_too_long, left_output_open: is_open });
        }
    }
}

/// A pipe whose bytes become events.
fn capture(events: SyncSender<Event>) -> io::Result<io::PipeWriter> {
    let (mut reader, writer) = io::pipe()?;
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = reader.read(&mut buffer)
            && events.send(Event::Output(buffer[..length].to_vec())).is_ok()
        {}
        events.send(Event::Closed)
    });
    Ok(writer)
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

/// Spells a duration as Go does: `1h0m0s`, `1.5s`, `250ms`.
pub fn format_duration(duration: Duration) -> String {
    let nanos = duration.as_nanos();
    let in_units = |nanos: u128, digits: u32, unit: &str| {
        let (scale, width) = (10u128.pow(digits), digits as usize);
        let number = format!("{}.{:0width$}", nanos / scale, nanos % scale);
        format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
    };
    let (minutes, seconds) = (duration.as_secs() / 60, in_units(nanos % 60_000_000_000, 9, "s"));
    match nanos {
        1..1_000 => format!("{nanos}ns"),
        1_000..1_000_000 => in_units(nanos, 3, "µs"),
        1_000_000..1_000_000_000 => in_units(nanos, 6, "ms"),
        _ if minutes == 0 => seconds,
        _ if minutes < 60 => format!("{minutes}m{seconds}"),
        _ => format!("{}h{}m{seconds}", minutes / 60, minutes % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        let millis = |text| parse_duration(text).map(|duration| duration.as_millis());
        assert_eq!(["0", "1m30s", "1.5h", "250ms", "-1s"].map(millis), [0, 90_000, 5_400_000, 250, 0].map(Some));
        assert_eq!(["", "10", "s", "1d"].map(millis), [None; 4]);
        let respelled = |text| format_duration(parse_duration(text).unwrap());
        let texts = ["0", "25h", "90s", "1500ms", "0.75s", "10s", "7ns"];
        assert_eq!(texts.map(respelled), ["0s", "25h0m0s", "1m30s", "1.5s", "750ms", "10s", "7ns"]);
    }

    fn run_script(script: &str, run_for: Duration) -> Ending {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run(command, Some(Limits { run: run_for, linger: Duration::from_millis(200) }), Some(&mut |_| {})).unwrap()
    }

    #[test]
    fn a_process_that_runs_too_long_is_ended() {
        let ending = run_script("trap '' QUIT; exec yes", Duration::from_millis(50));
        assert!(ending.ran_too_long && ending.status.signal().is_some());
    }

    #[test]
    fn an_orphan_that_holds_the_output_is_noticed() {
        let ending = run_script("sleep 3 &", Duration::from_secs(60));
        assert!(ending.status.success() && ending.left_output_open && !ending.ran_too_long);
    }
}
