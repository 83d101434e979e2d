//! Cached test results.
//!
//! Each test binary has a history of the runs that passed. A run lists what it read and the state in which it found
//! that, and it stands for a new run as long as every item is still so.

mod inputs;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use gantry_base::Digest;
use gantry_cache::Cache;
use inputs::{Input, Scope};
use serde::{Deserialize, Serialize};

/// More than one, since a user goes back and forth between the values of a variable.
const MOST_RUNS: usize = 16;

/// Every key includes the contents of this file.
fn generation_file(cache_root: &Path) -> PathBuf {
    cache_root.join("test-generation")
}

/// Makes every earlier result stale.
pub fn expire(cache_root: &Path) -> io::Result<()> {
    if !cache_root.is_dir() {
        return Ok(());
    }
    fs::write(generation_file(cache_root), format!("{:?}\n", SystemTime::now()))
}

/// What a run has produced.
#[derive(Hash)]
pub struct Products<'a> {
    pub output: &'a [u8],
    /// The lines of the coverage profile.
    pub profile: &'a [u8],
}

#[derive(Serialize, Deserialize)]
struct Run {
    observed: Vec<(Input, Digest)>,
    /// The key of its [`Products`].
    products: Digest,
}

/// The runs of one test binary with one list of arguments.
pub struct History<'a> {
    cache: &'a Cache,
    key: Digest,
    directory: &'a Path,
    root: &'a Path,
}

impl<'a> History<'a> {
    /// The binary runs in `directory`, and only the files under `root` count as its inputs.
    pub fn new(cache: &'a Cache, binary: Digest, arguments: &[OsString], directory: &'a Path, root: &'a Path) -> Self {
        let generation = fs::read(generation_file(cache.root())).ok();
        // The runtime reads it before the log begins.
        let godebug = std::env::var_os("GODEBUG");
        let key = Digest::of(&("test runs", binary, arguments, directory, godebug, generation));
        History { cache, key, directory, root }
    }

    /// The latest first.
    fn runs(&self) -> Vec<Run> {
        self.cache.get(self.key).and_then(|[bytes]| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    /// What the binary would produce now, if an earlier run tells.
    pub fn recall(&self) -> Option<Products<'static>> {
        let scope = Scope::new(self.root)?;
        let still_holds = |run: &Run| run.observed.iter().all(|(input, state)| scope.state(input) == Some(*state));
        let [output, profile] = self.cache.get(self.runs().into_iter().find(still_holds)?.products)?;
        Some(Products { output, profile })
    }

    /// Adds a run that passed. `log` is what it wrote to `-test.testlogfile`. A failure costs only time.
    pub fn record(&self, log: &[u8], started: SystemTime, products: &Products) {
        let Some(observed) = self.observe(log, started) else { return };
        let run = Run { observed, products: Digest::of(&("test products", products)) };
        let _ = self.cache.put(run.products, [products.output, products.profile]);
        let runs: Vec<Run> = std::iter::once(run).chain(self.runs()).take(MOST_RUNS).collect();
        if let Ok(bytes) = postcard::to_stdvec(&runs) {
            let _ = self.cache.put(self.key, [&bytes]);
        }
    }

    fn observe(&self, log: &[u8], started: SystemTime) -> Option<Vec<(Input, Digest)>> {
        let scope = Scope::new(self.root)?;
        let observe = |input: Input| {
            // In this order, no change can slip in between the two.
            let state = scope.state(&input)?;
            (!scope.is_in_flux(&input, started)).then_some((input, state))
        };
        inputs::from_log(log, self.directory)?.into_iter().map(observe).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_run_stands_while_what_it_read_is_unchanged() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache::new(scratch.path().join("cache"));
        let root = scratch.path().join("module");
        fs::create_dir(&root).unwrap();
        let history = History::new(&cache, Digest::default(), &[], &root, &root);
        let record = |log: &str, started, output: &str| {
            let products = Products { output: output.as_bytes(), profile: &[] };
            history.record(format!("# test log\n{log}").as_bytes(), started, &products);
        };
        let recalled = || history.recall().map(|products| std::str::from_utf8(products.output).unwrap());
        let later = SystemTime::now() + Duration::from_secs(60);

        record("open data\nopen ../outside\n", later, "without");
        fs::write(scratch.path().join("outside"), "").unwrap();
        assert_eq!(recalled(), Some("without"));

        fs::write(root.join("data"), "1").unwrap();
        record("open data\n", SystemTime::UNIX_EPOCH, "written meanwhile");
        record("open da", later, "cut short");
        assert_eq!(recalled(), None);
        record("open data\n", later, "with");
        assert_eq!(recalled(), Some("with"));

        fs::remove_file(root.join("data")).unwrap();
        assert_eq!(recalled(), Some("without"));
    }
}
