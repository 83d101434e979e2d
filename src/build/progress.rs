//! What a build says while it runs: the bar on a terminal, `-v`, `-x`, `-explain` and `-timings`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use gantry_base::topic::{PACKAGES, REASONS, STEPS, TIMINGS, timing};
use gantry_compile::Artifact;
use gantry_load::Package;
use indicatif::{ProgressBar, ProgressStyle};
use tracing::{Level, enabled, info};

use crate::rebuild::Errors;

/// A shorter build shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

type Phases = Vec<(&'static str, Duration)>;

pub(crate) struct Progress {
    start: Instant,
    total: u64,
    done: AtomicU64,
    bar: OnceLock<Option<ProgressBar>>,
    times: Mutex<Vec<(Duration, String, Phases)>>,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let (done, bar, times) = Default::default();
        Progress { start: Instant::now(), total: total as u64, done, bar, times }
    }

    fn bar(&self) -> Option<&ProgressBar> {
        let create = || {
            let is_wanted = std::io::stderr().is_terminal()
                && !enabled!(target: PACKAGES, Level::INFO)
                && !enabled!(target: STEPS, Level::INFO)
                && !enabled!(target: REASONS, Level::INFO);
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
        info!(target: REASONS, "compile {}: {reason}", package.description());
        if enabled!(target: STEPS, Level::INFO) {
            let sources = package.go_files.iter().chain(&package.assembly).map(|file| file.name());
            let embedded = package.embeds.iter().flat_map(|embed| &embed.files).map(|(name, _)| name.as_str());
            let names: Vec<&str> = sources.chain(embedded).collect();
            info!(target: STEPS, "compile {} -o {} {}", package.description(), entry.display(), names.join(" "));
        } else {
            info!(target: PACKAGES, "{}", package.description());
        }
        if let Some(bar) = self.bar() {
            bar.set_message(package.description());
        }
        let start = Instant::now();
        let outcome = compile();
        if enabled!(target: TIMINGS, Level::INFO)
            && let Ok(mut times) = self.times.lock()
        {
            let phases = outcome.as_ref().map(|artifact| artifact.phases.times.clone()).unwrap_or_default();
            times.push((start.elapsed(), package.description(), phases));
        }
        if let Ok(Artifact { rebuilt: Some(rebuilt), .. }) = &outcome {
            let lines = rebuilt.functions.iter().map(|(function, cause)| format!("rebuild {function}: {cause}\n"));
            let (kept, all) = (rebuilt.kept, rebuilt.kept + rebuilt.functions.len());
            let besides = if rebuilt.keeps_declarations { ", and its declarations" } else { "" };
            // One event, so that the lines of two packages do not mix.
            info!(target: REASONS, "{}keep {kept} of the {all} functions of {}{besides}", String::from_iter(lines), package.description());
        }
        outcome
    }

    pub fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.bar().inspect(|bar| bar.set_position(done));
    }

    pub fn finish(&self) {
        self.bar.get().into_iter().flatten().for_each(ProgressBar::finish_and_clear);
        if enabled!(target: TIMINGS, Level::INFO) {
            let mut times = self.times.lock().map(|times| times.clone()).unwrap_or_default();
            times.sort_by(|left, right| right.cmp(left));
            timing(self.start.elapsed(), format_args!("compile {} of {} packages", times.len(), self.total));
            let mut totals = Phases::new();
            for &(phase, time) in times.iter().flat_map(|(_, _, phases)| phases) {
                match totals.iter_mut().find(|total| total.0 == phase) {
                    Some(total) => total.1 += time,
                    None => totals.push((phase, time)),
                }
            }
            totals.iter().for_each(|(phase, time)| timing(*time, format_args!("  {phase}, on all threads")));
            times.iter().take(15).for_each(|(time, package, _)| timing(*time, format_args!("  package {package}")));
        }
    }
}
