//! Runs the script tests of cmd/go with gantry as `go`.

mod run;
mod select;

use std::collections::BTreeMap;
use std::io::{Error, Result};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use gantry_suite::{Expected, Gantry, Tally, exit_code, parse_slice};
use run::{Ending, Runner};
use select::Script;

#[derive(Parser)]
#[command(about = "Runs the scripts of GOROOT/src/cmd/go/testdata/script, with loopback as the only network")]
struct Options {
    #[command(flatten)]
    gantry: Gantry,
    /// Take every Nth script of those that are run, starting with the Ith, as in 1/8
    #[arg(long, value_name = "I/N", value_parser = parse_slice)]
    slice: Option<(usize, usize)>,
    /// Scripts to run at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Seconds that one script may take
    #[arg(long, default_value_t = 600)]
    timeout: u64,
    /// Which scripts gc runs too. One that it does not pass is left out
    #[arg(long, value_enum, default_value = "unlisted")]
    gc: Control,
    /// Take only the scripts of these names, and show expected failures too
    names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Control {
    None,
    /// Those that gantry fails, unless they are expected failures
    Unlisted,
    All,
}

/// How much of the end of a failure's log is shown.
const SHOWN_LINES: usize = 25;

fn main() -> ExitCode {
    exit_code(run_suite(&Options::parse()))
}

#[derive(Default)]
struct Counts {
    tally: Tally,
    left_out: BTreeMap<&'static str, usize>,
    /// By whether the script is mixed, and then by its ending.
    endings: BTreeMap<bool, BTreeMap<Ending, usize>>,
}

impl Counts {
    fn leave_out(&mut self, reason: &'static str) {
        *self.left_out.entry(reason).or_default() += 1;
    }

    fn print(&self) {
        for (reason, count) in &self.left_out {
            println!("left out: {count} that {reason}");
        }
        for (&mixed, endings) in &self.endings {
            let kind = if mixed { "that also use commands of go's" } else { "that use gantry's commands alone" };
            let parts: Vec<_> = endings.iter().map(|(ending, count)| format!("{count} {}", ending.text())).collect();
            println!("{} {kind}: {}", endings.values().sum::<usize>(), parts.join(", "));
        }
        println!("in all: {}\n{}", self.tally, self.tally.closing_line());
    }
}

struct Suite<'a> {
    options: &'a Options,
    runner: Runner,
    expected: Expected,
    counts: Mutex<Counts>,
}

fn run_suite(options: &Options) -> Result<bool> {
    if !options.gantry.flags().is_empty() {
        return Err(Error::other("scripts have their own command lines, so this suite takes no flags for gantry"));
    }
    let runner = Runner::new(options.gantry.program()?, options.timeout)?;
    let mut scripts = select::find(&runner.scripts())?;
    if let Some(unknown) = options.names.iter().find(|&name| scripts.iter().all(|script| script.name != *name)) {
        return Err(Error::other(format!("there is no script {unknown}")));
    }
    scripts.retain(|script| options.names.is_empty() || options.names.contains(&script.name));
    let mut counts = Counts::default();
    scripts.iter().filter_map(|script| script.left_out).for_each(|reason| counts.leave_out(reason));
    scripts.retain(|script| script.left_out.is_none());

    let expected = Expected::read(include_str!("expected.txt"))?;
    let suite = Suite { options, runner, expected, counts: Mutex::new(counts) };
    let (first, step) = options.slice.unwrap_or((1, 1));
    let queue = Mutex::new(scripts.iter().skip(first - 1).step_by(step));
    let work = || {
        let next = || queue.lock().expect("no worker panics").next();
        std::iter::from_fn(next).try_for_each(|script| suite.judge(script))
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    let counts = suite.counts.into_inner().expect("no worker panics");
    counts.print();
    Ok(counts.tally.is_as_expected())
}

impl Suite<'_> {
    fn judge(&self, script: &Script) -> Result<()> {
        let counts = || self.counts.lock().expect("no worker panics");
        let outcome = self.runner.with_gantry(script)?;
        if outcome.ending == Ending::Skipped {
            counts().leave_out("skip themselves here");
            return Ok(());
        }
        let passed = outcome.ending == Ending::Passed;
        let reason = self.expected.reason(&script.name);
        let asks_gc = match self.options.gc {
            Control::None => false,
            Control::Unlisted => !passed && reason.is_none(),
            Control::All => true,
        };
        if asks_gc && !self.runner.gc_passes(script)? {
            println!("gc does not pass {}", script.name);
            counts().leave_out("gc does not pass here");
            return Ok(());
        }

        let mut counts = counts();
        *counts.endings.entry(script.mixed).or_default().entry(outcome.ending).or_default() += 1;
        let surprise = counts.tally.count(passed, reason);
        let is_named = !self.options.names.is_empty();
        if passed {
            surprise.inspect(|surprise| println!("FAIL {}: {surprise}", script.name));
        } else if surprise.is_some() || is_named {
            println!("FAIL {}: {}", script.name, outcome.ending.text());
            let lines: Vec<&str> = outcome.log.lines().collect();
            lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().for_each(|line| println!("\t{line:.200}"));
        }
        Ok(())
    }
}
