//! `go.sum`, and the hashes that it records.

use std::path::Path;

use base64::Engine;
use gantry_base::Map;
use sha2::{Digest, Sha256};

use crate::ModuleVersion;

/// The two things of a module version that have a hash.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Zip,
    GoMod,
}

impl Part {
    pub fn suffix(self) -> &'static str {
        if self == Part::GoMod { "/go.mod" } else { "" }
    }
}

/// Maps `path version[/go.mod]` to its hash.
#[derive(Default)]
pub struct Sums(Map<String, String>);

impl Sums {
    /// Adds the lines of a file, which need not exist.
    pub fn add_file(&mut self, path: &Path) -> Result<(), String> {
        for (index, line) in std::fs::read_to_string(path).unwrap_or_default().lines().enumerate() {
            match line.split_whitespace().collect::<Vec<_>>().as_slice() {
                [module, version, hash] if hash.starts_with("h1:") => {
                    self.0.insert(format!("{module} {version}"), hash.to_string());
                }
                [] | [_, _, _] => {}
                fields => {
                    let (path, line, count) = (path.display(), index + 1, fields.len());
                    return Err(format!("malformed go.sum:\n{path}:{line}: wrong number of fields {count}"));
                }
            }
        }
        Ok(())
    }

    pub fn get(&self, module: &ModuleVersion, part: Part) -> Option<&str> {
        self.0.get(&format!("{} {}{}", module.path, module.version, part.suffix())).map(String::as_str)
    }
}

/// Checks a hash against the recorded one, if there is one.
pub fn verify(module: &ModuleVersion, part: Part, actual: &str, recorded: Option<&str>) -> Result<(), String> {
    match recorded {
        Some(recorded) if recorded != actual => Err(format!(
            "verifying {module}{}: checksum mismatch\n\tdownloaded: {actual}\n\tgo.sum:     {recorded}\n\n\
             SECURITY ERROR\nThese are not the bytes that go.sum recorded. Either the module was changed at its origin,\n\
             or someone interfered with the download.",
            part.suffix()
        )),
        _ => Ok(()),
    }
}

/// The `h1:` hash of a set of files, given as names and contents.
pub fn hash_files<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> String {
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|&(name, _)| name);
    let mut summary = Sha256::new();
    for (name, contents) in files {
        summary.update(format!("{:x}  {name}\n", Sha256::digest(contents)));
    }
    format!("h1:{}", base64::engine::general_purpose::STANDARD.encode(summary.finalize()))
}

pub fn hash_go_mod(contents: &[u8]) -> String {
    hash_files([("go.mod", contents)].into_iter())
}
