//! Cached test results. One is valid while the files and variables that the test read are as they were.

use std::ffi::OsString;
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use gantry_base::{Digest, Hasher, Set};
use gantry_cache::Cache;
use gantry_stdmod::stamps;

/// A file this young may change again without a trace in its times.
const TICK: Duration = Duration::from_millis(40);
/// The same, on a file system that keeps no fractions of a second.
const COARSE_TICK: Duration = Duration::from_secs(3);

/// Every key includes the contents of this file.
fn generation_file(cache_root: &Path) -> PathBuf {
    cache_root.join("test-generation")
}

/// Makes every earlier result stale.
pub fn expire(cache_root: &Path) -> io::Result<()> {
    if cache_root.is_dir() {
        fs::write(generation_file(cache_root), format!("{:?}\n", SystemTime::now()))
    } else {
        Ok(())
    }
}

/// One test binary with one list of arguments.
pub struct Slot<'a> {
    cache: &'a Cache,
    key: Digest,
    directory: &'a Path,
    /// Files outside it, such as temporary ones, are not followed.
    root: &'a Path,
}

impl<'a> Slot<'a> {
    pub fn new(cache: &'a Cache, program: Digest, arguments: &[OsString], directory: &'a Path, root: &'a Path) -> Self {
        let generation = fs::read(generation_file(cache.root())).ok();
        Slot { cache, key: Digest::of(&("test", program, arguments, directory, generation)), directory, root }
    }

    /// The output and the coverage profile of a run that passed.
    pub fn get(&self) -> Option<[&'static [u8]; 2]> {
        let [log] = self.cache.get(self.key)?;
        self.cache.get(self.inputs(log, SystemTime::now())?)
    }

    /// `log` is what the binary wrote to `-test.testlogfile`. A result that cannot be kept costs only time.
    pub fn put(&self, log: &[u8], started: SystemTime, output: &[u8], profile: &[u8]) {
        if let Some(inputs) = self.inputs(log, started) {
            let _ = self.cache.put(self.key, [log]).and_then(|_| self.cache.put(inputs, [output, profile]));
        }
    }

    /// Hashes the present state of all that the log names. Every file that it opened must have settled before `started`.
    fn inputs(&self, log: &[u8], started: SystemTime) -> Option<Digest> {
        let (mut hasher, mut directory) = (Hasher::default(), self.directory.to_path_buf());
        let real_root = self.root.canonicalize().ok()?;
        // Either name may go through a symbolic link: after `os.Chdir` the log has the real directory.
        let is_followed = |path: &Path| {
            gantry_stdmod::absolute(path, "").starts_with(self.root)
                || path
                    .ancestors()
                    .find_map(|above| above.canonicalize().ok())
                    .is_some_and(|real| real.starts_with(&real_root))
        };
        (self.key, std::env::var_os("GODEBUG")).hash(&mut hasher);
        let mut seen = Set::default();
        for line in std::str::from_utf8(log).ok()?.strip_prefix("# test log\n")?.split_inclusive('\n') {
            let (action, name) = line.strip_suffix('\n')?.split_once(' ')?;
            // Not cleaned, since `..` after a link leads where the system says.
            let path = directory.join(name);
            line.hash(&mut hasher);
            match action {
                "getenv" => std::env::vars_os().find(|(key, _)| key == name).hash(&mut hasher),
                "chdir" => {
                    path.is_dir().hash(&mut hasher);
                    directory = path;
                }
                "stat" | "open" if !seen.insert((action, path.clone())) || !is_followed(&path) => {}
                "stat" => (status(path.metadata()), status(path.symlink_metadata())).hash(&mut hasher),
                "open" => hash_opened(&path, started, &mut hasher)?,
                _ => return None,
            }
        }
        Some(hasher.digest())
    }
}

fn status(metadata: io::Result<fs::Metadata>) -> Option<impl Hash + Ord> {
    metadata
        .ok()
        .map(|file| (file.size(), file.mode(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()))
}

fn hash_opened(path: &Path, started: SystemTime, hasher: &mut Hasher) -> Option<()> {
    status(path.metadata()).hash(hasher);
    let Ok(metadata) = path.metadata() else { return Some(()) };
    if metadata.is_dir() {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.map(|entry| (entry.file_name(), status(entry.metadata()))).collect();
        entries.sort();
        entries.hash(hasher);
        return Some(());
    }
    let tick = if metadata.mtime_nsec() == 0 { COARSE_TICK } else { TICK };
    let age = started.duration_since(metadata.modified().ok()?).ok()?;
    // A file that was replaced while the test ran may have been given an old time of modification.
    if age <= tick || stamps::status_changed(&metadata).is_some_and(|changed| changed > started) {
        return None;
    }
    if metadata.is_file()
        && let Ok(file) = fs::File::open(path)
        && !stamps::shows_changes(&file, &metadata)
    {
        Digest::of_bytes(&fs::read(path).ok()?).hash(hasher);
    }
    Some(())
}
