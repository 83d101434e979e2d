//! `go.sum` and `go.work.sum`, and the hashes that they record.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use gantry_base::Map;
use gantry_stdmod::FileSystem;
use sha2::{Digest, Sha256};

use crate::{Error, ModuleVersion, version};

/// Old releases of `go` recorded the hash of an empty `go.mod` by mistake, and such a line does not count.
const MISTAKEN_HASH: &str = "h1:G7mAYYxgmS0lVkHyy2hEOLQCFB0DlQFTMLWggykrydY=";

/// The two things of a module version that have a hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Zip,
    GoMod,
}

impl Part {
    fn suffix(self) -> &'static str {
        if self == Part::GoMod { "/go.mod" } else { "" }
    }
}

/// One file. It maps a path, a version and a part to their hashes, in the order of the lines.
#[derive(Default)]
struct SumFile {
    path: PathBuf,
    hashes: Map<(&'static str, &'static str, Part), Vec<&'static str>>,
}

impl SumFile {
    /// The file need not exist.
    fn read(files: &FileSystem, path: &Path) -> Result<SumFile, String> {
        let bytes = files.file(path).map_or(Ok(&[][..]), |file| file.contents())?;
        let text = std::str::from_utf8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned().leak());
        let mut file = SumFile { path: path.into(), hashes: Map::default() };
        for (index, line) in text.lines().enumerate() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [module, version, hash] if hash.starts_with("h1:") && hash != MISTAKEN_HASH => {
                    let (version, part) = split_part(version);
                    file.hashes.entry((module, version, part)).or_default().push(hash);
                }
                [] | [_, _, _] => {}
                ref fields => {
                    let (path, line, count) = (path.display(), index + 1, fields.len());
                    return Err(format!("malformed go.sum:\n{path}:{line}: wrong number of fields {count}"));
                }
            }
        }
        Ok(file)
    }

    fn get<'a>(&'a self, module: &'a ModuleVersion, part: Part) -> &'a [&'a str] {
        let hashes: &'a Map<(&'a str, &'a str, Part), Vec<&'a str>> = &self.hashes;
        hashes.get(&(module.path.as_str(), module.version.as_str(), part)).map_or(&[], Vec::as_slice)
    }
}

fn split_part(version: &str) -> (&str, Part) {
    version.strip_suffix(Part::GoMod.suffix()).map_or((version, Part::Zip), |version| (version, Part::GoMod))
}

/// All the hashes that a build knows.
#[derive(Default)]
pub struct Sums {
    /// The main module's `go.sum`, or the workspace's `go.work.sum`.
    own: SumFile,
    /// The `go.sum` of each module of a workspace.
    members: Vec<SumFile>,
}

impl Sums {
    pub fn read(files: &FileSystem, own: &Path, members: &[PathBuf]) -> Result<Sums, String> {
        let members = members.iter().map(|path| SumFile::read(files, path)).collect::<Result<_, _>>()?;
        Ok(Sums { own: SumFile::read(files, own)?, members })
    }

    /// The hashes that a part must match. As in `go`, the first line of the own file settles it if there is one.
    fn binding<'a>(&'a self, module: &'a ModuleVersion, part: Part) -> Vec<(&'a Path, &'a str)> {
        if let Some(&hash) = self.own.get(module, part).first() {
            return vec![(&self.own.path, hash)];
        }
        let lines = |file: &'a SumFile| file.get(module, part).iter().map(|&hash| (file.path.as_path(), hash));
        self.members.iter().flat_map(lines).collect()
    }

    pub fn has(&self, module: &ModuleVersion, part: Part) -> bool {
        !self.binding(module, part).is_empty()
    }

    /// Checks a hash against the recorded ones, if there are any.
    pub fn verify(&self, module: &ModuleVersion, part: Part, actual: &str) -> Result<(), Error> {
        let Some((file, recorded)) = self.binding(module, part).into_iter().find(|&(_, hash)| hash != actual) else {
            return Ok(());
        };
        let name = match file.file_name() {
            Some(name) if file == self.own.path => name.display().to_string(),
            _ => file.display().to_string(),
        };
        Err(Error::Verbatim(format!(
            "verifying {module}{}: checksum mismatch\n\tdownloaded: {actual}\n\t{name}:     {recorded}\n\n\
             SECURITY ERROR\nThese are not the bytes that go.sum recorded. Either the module was changed at its origin,\n\
             or someone interfered with the download.",
            part.suffix()
        )))
    }

    /// Notes a hash, and adds it to the own file if these sums were read from one.
    pub fn record(&mut self, module: &ModuleVersion, part: Part, hash: &str) -> Result<(), Error> {
        let keep = |text: &str| &*text.to_string().leak();
        self.own.hashes.insert((keep(&module.path), keep(&module.version), part), vec![keep(hash)]);
        if self.own.path.as_os_str().is_empty() {
            return Ok(());
        }
        let line = format!("{} {}{} {hash}", module.path, module.version, part.suffix());
        insert_line(&self.own.path, &line).map_err(|cause| {
            Error::Refused(format!("updating {}: {}", self.own.path.display(), gantry_stdmod::describe(&cause)))
        })
    }
}

/// Keeps the order of `go`, under the lock that it takes.
fn insert_line(path: &Path, line: &str) -> std::io::Result<()> {
    fn key(line: &str) -> impl Ord + '_ {
        let mut fields = line.split_whitespace();
        let (module, (version, part)) = (fields.next(), split_part(fields.next().unwrap_or_default()));
        (module, version::Semver::parse(version), part, line)
    }
    let (mut file, mut text) = (crate::store::lock(path)?, String::new());
    file.read_to_string(&mut text)?;
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).chain([line]).collect();
    lines.sort_by_key(|line| key(line));
    lines.dedup();
    let text = lines.join("\n") + "\n";
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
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
