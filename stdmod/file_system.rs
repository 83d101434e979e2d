//! One view of the standard library, the disk and the overlay.

use std::path::{Path, PathBuf};

use gantry_base::{Digest, Symbol};
use gantry_contract::Release;

use crate::archive::{Archive, Encoding, Snapshot};
use crate::index::PackedFile;
use crate::pack::{self, VENDOR_IN_ZIP};
use crate::{File, Overlay, describe, embedded};

/// The standard library in use.
#[derive(Clone, Debug)]
pub struct Std {
    /// What `runtime.GOROOT` reports, and where file names start.
    pub root: PathBuf,
    /// Such as `go1.26.3`.
    pub go_version: String,
    pub release: Release,
    /// `module@version`, or the directory.
    pub name: String,
    pub is_embedded: bool,
    /// For cache keys. Beside the compiler's identity, it says what the digests of an archive's files mean.
    pub identity: Digest,
    /// Serves the sources in place of the disk.
    archive: Option<&'static Archive>,
    /// The directory under `root` that holds std's own dependencies.
    vendor: &'static str,
}

impl Std {
    pub fn embedded() -> Std {
        let name = format!("{}@{}", embedded::MODULE, embedded::VERSION);
        Std {
            root: embedded::GOROOT.into(),
            go_version: embedded::GO_VERSION.into(),
            release: Release::of_version(embedded::GO_VERSION).expect("the build script packs no other release"),
            identity: Digest::of(&name),
            name,
            archive: Some(&embedded::ARCHIVE),
            is_embedded: true,
            vendor: "src/vendor",
        }
    }

    /// A Go distribution, or an unpacked std module.
    pub fn in_directory(root: PathBuf, name: String) -> Result<Std, String> {
        let (Ok(version_file), true) = (std::fs::read(root.join("VERSION")), root.join("src/runtime").is_dir()) else {
            return Err(format!("{} lacks VERSION or src/runtime, so it is no std", root.display()));
        };
        let go_version = pack::go_version(&version_file).to_string();
        let release = pack::supported_release(&go_version)?;
        let vendor = if root.join(VENDOR_IN_ZIP).is_dir() { VENDOR_IN_ZIP } else { "src/vendor" };
        Ok(Std {
            root,
            go_version,
            release,
            identity: Digest::of(&name),
            name,
            is_embedded: false,
            archive: None,
            vendor,
        })
    }

    /// The distribution at `root`, as it was when the snapshot with this `digest` was taken.
    pub fn of_snapshot(root: PathBuf, go_version: &str, snapshot: Snapshot, digest: Digest) -> Result<Std, String> {
        Ok(Std {
            name: root.display().to_string(),
            root,
            go_version: go_version.to_string(),
            release: pack::supported_release(go_version)?,
            is_embedded: false,
            identity: digest,
            archive: Some(Box::leak(Box::new(Archive::new(snapshot.index, snapshot.data, Encoding::Plain)))),
            vendor: "src/vendor",
        })
    }

    /// Where the package is that std calls `import_path`.
    pub fn directory(&self, import_path: &str) -> PathBuf {
        match import_path.strip_prefix("vendor/") {
            Some(rest) => self.root.join(self.vendor).join(rest),
            None => self.root.join("src").join(import_path),
        }
    }

    /// The inverse of [`Std::directory`]. The commands under `cmd` are not part of std.
    pub fn import_path(&self, directory: &Path) -> Option<String> {
        let rest = directory.strip_prefix(&self.root).ok()?;
        match rest.strip_prefix(self.vendor) {
            Ok(vendored) => Some(format!("vendor/{}", vendored.display())),
            Err(_) if rest.starts_with("src/cmd") => None,
            Err(_) => Some(rest.strip_prefix("src").ok()?.to_string_lossy().into_owned()),
        }
    }
}

/// The files and subdirectories of a directory, in the order of their names.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<File>,
    pub directories: Vec<String>,
    /// The names of symbolic links and other irregular files. Links that lead to a file are in `files` too.
    pub links: Vec<String>,
}

pub struct FileSystem {
    pub std: Std,
    pub overlay: Overlay,
}

impl FileSystem {
    /// Whether all of std comes from an archive, and so cannot change.
    pub fn is_std_packed(&self) -> bool {
        self.std.archive.is_some() && self.overlay.below(&self.std.root).next().is_none()
    }

    /// The archive that serves `directory`, if one does, and the path in it. Test data and commands are on disk.
    fn packed_path<'a>(&self, directory: &'a Path) -> Option<(&'static Archive, &'a str)> {
        let archive = self.std.archive?;
        let path = directory.to_str()?.strip_prefix(self.std.root.to_str()?)?.strip_prefix('/')?;
        let is_below = |top: &str| path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let is_packed = is_below("pkg/include") || is_below("src") && !is_below("src/cmd");
        (is_packed && !path.contains("/testdata") && !path.contains("/_")).then_some((archive, path))
    }

    /// Lists the files of `directory` whose names `wanted` accepts. A missing directory is empty.
    pub fn files(&self, directory: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<File>, String> {
        let listing = match self.packed_path(directory) {
            Some((archive, path)) => Listing { files: self.packed_files(archive, path, wanted), ..Listing::default() },
            None => list_disk(directory, wanted)?,
        };
        Ok(self.apply_overlay(directory, listing, wanted).files)
    }

    /// As [`FileSystem::files`], with the subdirectories.
    pub fn list(&self, directory: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Listing, String> {
        let Some((archive, path)) = self.packed_path(directory) else { return self.list_installed(directory, wanted) };
        let child = |other: &'static str| other.strip_prefix(path)?.strip_prefix('/')?.split('/').next();
        let mut directories: Vec<String> = archive.directories().filter_map(child).map(String::from).collect();
        directories.sort();
        directories.dedup();
        let listing = Listing { files: self.packed_files(archive, path, wanted), directories, links: Vec::new() };
        Ok(self.apply_overlay(directory, listing, wanted))
    }

    /// As [`FileSystem::list`], but passes the archive by: its tests are only in an installed Go.
    pub fn list_installed(&self, directory: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Listing, String> {
        Ok(self.apply_overlay(directory, list_disk(directory, wanted)?, wanted))
    }

    /// The Go files of one of the [`pack::TRANSLATOR`] packages. A std module that was packed without them has none.
    pub fn translator_files(&self, path: &str) -> Vec<File> {
        let wanted = &|name: &str| name.ends_with(".go") && !name.ends_with("_test.go");
        if let Some(archive) = self.std.archive {
            return self.packed_files(archive, path, wanted);
        }
        let places = [self.std.root.join(path), self.std.directory(path)];
        places.iter().flat_map(|directory| list_disk(directory, wanted).unwrap_or_default().files).collect()
    }

    /// See [`pack::ALLOWED_FLAGS`]. It is empty for a std module that was packed without them.
    pub fn allowed_flags(&self) -> String {
        let text = |name| Some(String::from_utf8_lossy(self.file(&self.std.root.join(name))?.contents().ok()?));
        let extracted = || text(pack::FLAG_LISTS).map(|source| pack::allowed_flags(&source));
        text(pack::ALLOWED_FLAGS).map(String::from).or_else(extracted).unwrap_or_default()
    }

    /// Whether `directory` has a file whose name `wanted` accepts.
    pub fn has_file(&self, directory: &Path, wanted: &dyn Fn(&str) -> bool) -> bool {
        if self.overlay.below(directory).next().is_some() {
            return self.files(directory, wanted).is_ok_and(|files| !files.is_empty());
        }
        if let Some((archive, path)) = self.packed_path(directory) {
            return archive.entries(path).any(|entry| wanted(entry.name));
        }
        let mut entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
        entries.any(|entry| wanted(&entry.file_name().to_string_lossy()) && entry.path().is_file())
    }

    pub fn file(&self, path: &Path) -> Option<File> {
        let name = || Symbol::new(&path.to_string_lossy());
        if let Some(replacement) = self.overlay.get(path) {
            return replacement.map(|location| File::on_disk(name(), location.into()));
        }
        let packed = self.packed_path(path.parent()?).and_then(|(archive, directory)| {
            self.packed_files(archive, directory, &|candidate| path.file_name().is_some_and(|name| name == candidate))
                .pop()
        });
        packed.or_else(|| path.is_file().then(|| File::on_disk(name(), path.into())))
    }

    fn apply_overlay(&self, directory: &Path, mut listing: Listing, wanted: &dyn Fn(&str) -> bool) -> Listing {
        for (path, replacement) in self.overlay.below(directory) {
            let mut elements = path.iter().map(|element| element.to_string_lossy());
            let Some(name) = elements.next() else { continue };
            if elements.next().is_some() {
                if let (Some(_), Err(place)) = (replacement, listing.directories.binary_search(&name.to_string())) {
                    listing.directories.insert(place, name.into_owned());
                }
                continue;
            }
            listing.files.retain(|file| file.name() != name);
            listing.directories.retain(|other| *other != name);
            listing.links.retain(|other| *other != name);
            if let Some(location) = replacement.filter(|_| wanted(&name)) {
                let place = listing.files.partition_point(|file| file.name() < &*name);
                let path = Symbol::new(&directory.join(path).to_string_lossy());
                listing.files.insert(place, File::on_disk(path, location.into()));
            }
        }
        listing
    }

    fn packed_files(&self, archive: &'static Archive, directory: &str, wanted: &dyn Fn(&str) -> bool) -> Vec<File> {
        let entries = archive.entries(directory).filter(|entry| wanted(entry.name));
        let mut path = [&self.std.root.to_string_lossy(), "/", directory, "/"].concat();
        let start = path.len();
        let file = |entry: PackedFile<'static>| {
            path.replace_range(start.., entry.name);
            File::packed(Symbol::new(&path), archive, entry)
        };
        entries.map(file).collect()
    }
}

fn list_disk(directory: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Listing, String> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let failure = |cause: std::io::Error| format!("open {}: {}", directory.display(), describe(&cause));
    let mut listing = Listing::default();
    let entries = match std::fs::read_dir(directory) {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => return Ok(listing),
        entries => entries.map_err(failure)?,
    };
    for entry in entries {
        let entry = entry.map_err(failure)?;
        let (kind, name) = (entry.file_type().map_err(failure)?, entry.file_name().to_string_lossy().into_owned());
        if kind.is_dir() {
            listing.directories.push(name);
        } else if wanted(&name) {
            let path = entry.path();
            if kind.is_file() || kind.is_symlink() && path.is_file() {
                listing.files.push(File::on_disk(Symbol::new(&path.to_string_lossy()), path));
            }
            listing.links.extend((!kind.is_file()).then_some(name));
        }
    }
    listing.files.sort_by_key(|file| file.path());
    listing.directories.sort();
    Ok(listing)
}
