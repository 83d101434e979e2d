//! The standard library as a module, and the file system that serves it beside the disk and overlays.

mod archive;
pub mod embedded;
mod file;
mod file_system;
mod index;
mod overlay;
pub mod pack;
pub mod stamps;

use std::path::{Component, Path, PathBuf};

pub use archive::Snapshot;
pub use file::File;
pub use file_system::{FileSystem, Listing, Std};
pub use overlay::Overlay;

/// Joins `path` to `base` and removes `.` and `..` without consulting the disk, as Go does.
pub fn absolute(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::ParentDir => drop(clean.pop()),
            Component::CurDir => {}
            _ => clean.push(component),
        }
    }
    clean
}

/// An operating system's error as Go words it: `no such file or directory`.
pub fn describe(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map_or(text.clone(), |(message, _)| message.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_agrees_with_the_packed_sources() {
        let files = FileSystem { std: Std::embedded(), overlay: Overlay::default() };
        let sources = files.files(&files.std.directory("fmt"), &|_| true).unwrap();
        assert!(sources.iter().any(|file| file.name() == "print.go"));
        for file in sources {
            assert!(!file.name().ends_with("_test.go"));
            assert_eq!(file.header().unwrap(), &gantry_header::scan(file.contents().unwrap()));
        }
        assert!(files.file(&files.std.root.join("pkg/include/textflag.h")).unwrap().location().is_none());
    }

    #[test]
    fn a_snapshot_serves_what_the_embedded_zip_does() {
        let snapshot = Snapshot::take(Path::new(embedded::GOROOT)).unwrap();
        let digest = gantry_base::Digest::of_bytes(snapshot.data);
        let moved = Std::of_snapshot("/elsewhere".into(), embedded::GO_VERSION, snapshot, digest).unwrap();
        let read = |std: Std| {
            let directory = std.directory("unicode");
            let listing = FileSystem { std, overlay: Overlay::default() }.list(&directory, &|_| true).unwrap();
            let describe = |file: &File| (file.name(), file.header().unwrap(), file.contents().unwrap());
            (listing.files.iter().map(describe).collect::<Vec<_>>(), listing.directories)
        };
        let served = read(moved);
        assert_eq!(served.1, ["utf16", "utf8"]);
        assert!(served == read(Std::embedded()));
    }

    #[test]
    fn the_core_holds_its_imports_and_no_more() {
        let files = pack::collect(Path::new(embedded::GOROOT), pack::Footprint::Core).unwrap();
        let has = |path: &str| files.contains_key(path);
        assert!(
            ["go.mod", "pkg/include/textflag.h", "src/fmt/print.go", "src/syscall/syscall.go"].into_iter().all(has)
        );
        assert!(!["src/net/net.go", "src/crypto/tls/conn.go", "src/fmt/fmt_test.go"].into_iter().any(has));
    }

    #[test]
    fn other_minor_releases_are_refused() {
        let release = |file: &[u8]| pack::supported_release(pack::go_version(file));
        assert_eq!(release(b"go1.26.3\ntime x\n"), Ok(gantry_contract::Release::Go126));
        assert_eq!(release(b"go1.26rc1"), Ok(gantry_contract::Release::Go126));
        assert_eq!(release(b"go1.27.0"), Ok(gantry_contract::Release::Go127));
        assert!(release(b"go1.28.0").unwrap_err().contains("support only go1.26, go1.27"));
        assert!(release(b"go1.260.0").is_err());
    }
}
