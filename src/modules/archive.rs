//! Module zips: their limits, their hash and their unpacking.

use std::fs;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use gantry_base::Map;

use crate::{ModuleVersion, path, sums};

/// The most bytes in a zip, packed or unpacked.
pub const MAX_ZIP: u64 = 500 << 20;
/// The most bytes in a `go.mod` or a `LICENSE`.
pub const MAX_GO_MOD: u64 = 16 << 20;

/// The contents of a zip that keeps the rules.
pub struct Archive {
    prefix_length: usize,
    entries: Vec<(String, Vec<u8>)>,
}

impl Archive {
    pub fn read(module: &ModuleVersion, zip: &[u8]) -> Result<Archive, String> {
        Archive::read_entries(&format!("{module}/"), zip).map_err(|cause| format!("zip for {module}: {cause}"))
    }

    fn read_entries(prefix: &str, zip: &[u8]) -> Result<Archive, String> {
        let mut zip = zip::ZipArchive::new(Cursor::new(zip)).map_err(|cause| cause.to_string())?;
        let (mut entries, mut spellings, mut room) = (Vec::new(), Map::default(), MAX_ZIP);
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(|cause| cause.to_string())?;
            let name = String::from_utf8(entry.name_raw().to_vec()).map_err(|_| "a file name is not UTF-8")?;
            let relative = name.strip_prefix(prefix).ok_or(format!("{name} is outside {prefix}"))?;
            if !relative.is_empty() {
                check_name(relative, &mut spellings)?;
            }
            let limit = if matches!(relative, "go.mod" | "LICENSE") { MAX_GO_MOD.min(room) } else { room };
            let mut contents = Vec::new();
            let declared = entry.size();
            if declared <= limit {
                entry.take(declared + 1).read_to_end(&mut contents).map_err(|cause| format!("{name}: {cause}"))?;
            }
            if declared > limit || contents.len() as u64 > declared {
                return Err(format!("{name} makes the module too large"));
            }
            room -= contents.len() as u64;
            entries.push((name, contents));
        }
        Ok(Archive { prefix_length: prefix.len(), entries })
    }

    pub fn hash(&self) -> String {
        sums::hash_files(self.entries.iter().map(|(name, contents)| (name.as_str(), contents.as_slice())))
    }

    /// Writes the files, read-only, into a directory that does not exist yet.
    pub fn unpack(&self, directory: &Path, writable_directories: bool) -> io::Result<()> {
        fs::create_dir_all(directory)?;
        for (name, contents) in self.entries.iter().filter(|(name, _)| !name.ends_with('/')) {
            let path = directory.join(&name[self.prefix_length..]);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(&path, contents)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o444))?;
        }
        if writable_directories { Ok(()) } else { set_directory_modes(directory, 0o555) }
    }
}

/// `spellings` maps each lower-cased path so far to its spelling and to whether it is a directory.
fn check_name(name: &str, spellings: &mut Map<String, (String, bool)>) -> Result<(), String> {
    let file = name.strip_suffix('/').unwrap_or(name);
    path::check_file_path(file)?;
    if name != "go.mod" && name.rsplit('/').next().is_some_and(|base| base.eq_ignore_ascii_case("go.mod")) {
        return Err(format!("{name}: go.mod file not in module root directory"));
    }
    for prefix in path::prefixes(file) {
        let is_directory = prefix != name;
        match spellings.insert(prefix.to_lowercase(), (prefix.to_string(), is_directory)) {
            Some((other, true)) if other == prefix && is_directory => break,
            Some((other, _)) => return Err(format!("file name collision: {other:?} and {prefix:?}")),
            None => {}
        }
    }
    Ok(())
}

/// Removes a tree whose directories may be read-only.
pub fn remove_tree(directory: &Path) -> io::Result<()> {
    set_directory_modes(directory, 0o755).and_then(|()| fs::remove_dir_all(directory))
}

fn set_directory_modes(directory: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(directory, fs::Permissions::from_mode(mode))?;
    fs::read_dir(directory)?.try_for_each(|entry| {
        let entry = entry?;
        if entry.file_type()?.is_dir() { set_directory_modes(&entry.path(), mode) } else { Ok(()) }
    })
}
