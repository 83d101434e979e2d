//! What a build says while it runs: the bar on a terminal, `-v`, `-x`, `-explain` and `-timings`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use gantry_compile::Artifact;
use gantry_load::Package;
use indicatif::{ProgressBar, ProgressStyle};

use crate::Options;
use crate::rebuild::Errors;

/// A shorter build shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

type Phases = Vec<(&'static str, Duration)>;

pub(crate) struct Progress<'a> {
    options: &'a Options,
    start: Instant,
    total: u64,
    done: AtomicU64,
    bar: OnceLock<Option<ProgressBar>>,
    times: Mutex<Vec<(Duration, String, Phases)>>,
}

impl<'a> Progress<'a> {
    pub fn new(total: usize, options: &'a Options) -> Self {
        let (done, bar, times) = Default::default();
        Progress { options, start: Instant::now(), total: total as u64, done, bar, times }
    }

    fn bar(&self) -> Option<&ProgressBar> {
        let create = || {
            let is_wanted = std::io::stderr().is_terminal()
                && !self.options.verbose
                && !self.options.trace
                && !self.options.explain;
            let style = ProgressStyle::with_template("compiling [{bar:30}] {pos}/{len} {wide_msg}").ok()?;
            is_wanted.then(|| ProgressBar::new(self.total).with_style(style.progress_chars("=> ")))
        };
        (self.start.elapsed() > PATIENCE).then(|| self.bar.get_or_init(create).as_ref())?
    }

    /// Runs `compile`, which is to fill the cache entry at `entry`.
    pub fn compiling(
        &self,
        package: &Package,
        entry: &Path,
        reason: &str,
        compile: impl FnOnce() -> Result<Artifact, Errors>,
    ) -> Result<Artifact, Errors> {
        if self.options.explain {
            eprintln!("compile {}: {reason}", package.description());
        }
        if self.options.trace {
            let sources = package.go_files.iter().chain(&package.assembly).map(|file| file.name());
            let embedded = package.embeds.iter().flat_map(|embed| &embed.files).map(|(name, _)| name.as_str());
            let names: Vec<&str> = sources.chain(embedded).collect();
            eprintln!("compile {} -o {} {}", package.description(), entry.display(), names.join(" "));
        } else if self.options.verbose {
            eprintln!("{}", package.description());
        } else if let Some(bar) = self.bar() {
            bar.set_message(package.description());
        }
        let (start, outcome) = (Instant::now(), compile());
        if let (true, Ok(mut times)) = (self.options.timings, self.times.lock()) {
            let phases = outcome.as_ref().map(|artifact| artifact.phases.times.clone()).unwrap_or_default();
            times.push((start.elapsed(), package.description(), phases));
        }
        if let (true, Ok(Artifact { rebuilt: Some(rebuilt), .. })) = (self.options.explain, &outcome) {
            let lines = rebuilt.functions.iter().map(|(function, cause)| format!("rebuild {function}: {cause}\n"));
            let (kept, name) = (rebuilt.kept, package.description());
            eprintln!(
                "{}keep {kept} of the {} functions of {name}",
                String::from_iter(lines),
                kept + rebuilt.functions.len()
            );
        }
        outcome
    }

    pub fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.bar().inspect(|bar| bar.set_position(done));
    }

    pub fn finish(&self) {
        self.bar.get().into_iter().flatten().for_each(ProgressBar::finish_and_clear);
        if self.options.timings {
            let mut times = self.times.lock().map(|times| times.clone()).unwrap_or_default();
            times.sort_by(|left, right| right.cmp(left));
            eprintln!("{:10.1?}  compile {} of {} packages", self.start.elapsed(), times.len(), self.total);
            let mut totals = Phases::new();
            for &(phase, time) in times.iter().flat_map(|(_, _, phases)| phases) {
                match totals.iter_mut().find(|total| total.0 == phase) {
                    Some(total) => total.1 += time,
                    None => totals.push((phase, time)),
                }
            }
            totals.iter().for_each(|(phase, time)| eprintln!("{time:10.1?}    {phase}, on all threads"));
            times.iter().take(15).for_each(|(time, package, _)| eprintln!("{time:10.1?}    package {package}"));
        }
    }
}
