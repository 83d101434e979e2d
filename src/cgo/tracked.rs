//! Entries of the cache that hold only while the files that a tool has read stay the same.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use gantry_base::Digest;
use gantry_stdmod::File;
use tempfile::TempDir;

use crate::Workshop;

/// The times of files lag behind the clock by up to this much.
const CLOCK_LAG: Duration = Duration::from_millis(10);

/// Each file with its digest: one on disk by its absolute path, and a supplied one by its name.
pub type Inputs = Vec<(String, Digest)>;

/// A directory for one run of a tool.
pub struct Scratch<'a> {
    directory: TempDir,
    supplied: &'a [File],
}

impl<'a> Scratch<'a> {
    pub fn new(supplied: &'a [File]) -> Result<Scratch<'a>, crate::Fault> {
        let directory =
            tempfile::Builder::new().prefix("gantry-cgo").tempdir_in(std::path::absolute(std::env::temp_dir())?)?;
        for file in supplied {
            std::fs::write(directory.path().join(file.name()), file.contents()?)?;
        }
        Ok(Scratch { directory, supplied })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// What a rule for `make` lists, from a tool that ran in `directory`. `None` if a file has changed during the build.
    pub fn inputs(&self, rule: &str, directory: &Path, workshop: Workshop) -> Option<Inputs> {
        let mut inputs = Inputs::new();
        for path in prerequisites(rule).into_iter().map(|name| directory.join(name)) {
            if let Ok(name) = path.strip_prefix(self.path()) {
                let supplied =
                    self.supplied.iter().find(|file| name.file_name().is_some_and(|name| name == file.name()));
                inputs.extend(supplied.and_then(|file| Some((file.name().to_string(), contents_digest(*file)?))));
            } else if let Ok(status) = path.metadata() {
                let changed = UNIX_EPOCH + Duration::new(status.ctime() as u64, status.ctime_nsec() as u32);
                if changed + CLOCK_LAG > workshop.tools.start {
                    return None;
                }
                let path = path.to_str()?;
                inputs.push((path.to_string(), workshop.tools.digest(path)?));
            } else if !path.starts_with(std::env::temp_dir()) {
                // Only a tool's own temporary files may be gone.
                return None;
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        Some(inputs)
    }
}

/// That of a packed file means something only within its std.
pub fn contents_digest(file: File) -> Option<Digest> {
    if file.location().is_some() { file.digest().ok() } else { file.contents().ok().map(Digest::of_bytes) }
}

/// Those of the first rule.
fn prerequisites(rule: &str) -> Vec<String> {
    let joined = rule.replace("\\\n", " ");
    let line = joined.lines().next().and_then(|line| line.split_once(": ")).map_or("", |(_, line)| line);
    let hidden = line.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    hidden.split(' ').filter(|name| !name.is_empty()).map(|name| name.replace('\0', " ")).collect()
}

impl Workshop<'_> {
    pub(crate) fn recall(self, key: Digest, supplied: &[File]) -> Option<(Inputs, &'static [u8])> {
        let [inputs, result] = self.cache.get(key).filter(|_| !self.force)?;
        let inputs: Inputs = postcard::from_bytes(inputs).ok()?;
        let present = |name: &str| match name.starts_with('/') {
            true => self.tools.digest(name),
            false => contents_digest(*supplied.iter().find(|file| file.name() == name)?),
        };
        inputs.iter().all(|(name, digest)| present(name) == Some(*digest)).then_some((inputs, result))
    }

    /// Without its inputs, the result serves only this build.
    pub(crate) fn remember(self, key: Digest, inputs: Option<&Inputs>, result: Vec<u8>) -> &'static [u8] {
        match inputs.and_then(|inputs| postcard::to_stdvec(inputs).ok()) {
            Some(inputs) => self.cache.put_or_keep(key, [&inputs, &result])[1],
            None => result.leak(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rules() {
        assert_eq!(super::prerequisites("x.o: x.c \\\n /a\\ b/$$\\#.h\n\nx.c:\n"), ["x.c", "/a b/$#.h"]);
    }
}
