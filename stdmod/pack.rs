//! Packs a Go distribution's standard library as a module zip. The build script and `gantry std pack` share this file.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Write};
use std::mem::take;
use std::path::Path;
use std::{fs, str};

use gantry_base::parallel::parallel_map_large;
use gantry_contract::instrumentation::RACE_LIBRARY_PACKAGE;
use gantry_contract::{Release, Target};
use gantry_header::Tags;
use zip::write::SimpleFileOptions;

/// Where the zip keeps `src/vendor`, since the module zip format leaves out directories of that name.
pub const VENDOR_IN_ZIP: &str = "src/vendored";

/// What each recent release has added to std, as lines of a minor version, a package and a name. Vet reads it.
pub const ADDITIONS: &str = "additions.txt";
/// A distribution has that knowledge only in the sources of its own vet.
const MANIFEST: &str = "src/cmd/vendor/golang.org/x/tools/internal/stdlib/manifest.go";

/// The flags that a package may ask of the tools for C: lines of a list's name in `go`, a space and an entry.
pub const ALLOWED_FLAGS: &str = "allowed-flags.txt";
/// Where a distribution has those lists.
pub const FLAG_LISTS: &str = "src/cmd/go/internal/work/security.go";

/// The packages of cmd/cgo, dependencies first. They are packed under their import paths, outside `src`.
pub const TRANSLATOR: [&str; 8] = [
    "cmd/internal/edit",
    "cmd/internal/hash",
    "cmd/internal/objabi",
    "cmd/internal/par",
    "cmd/internal/pkgpath",
    "cmd/internal/quoted",
    "cmd/internal/telemetry/counter",
    "cmd/cgo",
];

/// The packages of the `std-core` footprint, to which their imports are added.
const CORE: &str = "bufio bytes cmp container/heap container/list container/ring context embed encoding/base64 \
    encoding/binary encoding/hex encoding/json errors fmt hash/crc32 hash/fnv hash/maphash io iter maps math math/big \
    math/bits math/cmplx math/rand math/rand/v2 reflect regexp runtime slices sort strconv strings sync sync/atomic \
    time unicode unicode/utf16 unicode/utf8 unique weak";

/// Files by their path under GOROOT.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The version, such as `go1.26.3`, that a `VERSION` file names.
pub fn go_version(version_file: &[u8]) -> &str {
    str::from_utf8(version_file).ok().and_then(|text| text.split_whitespace().next()).unwrap_or("")
}

/// The release of that version, if the patches support it.
pub fn supported_release(go_version: &str) -> Result<Release, String> {
    Release::of_version(go_version).ok_or_else(|| {
        let supported = Release::ALL.map(|release| release.to_string()).join(", ");
        format!("this is the standard library of {go_version:?}, and gantry's patches support only {supported}")
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Footprint {
    Whole,
    /// Only the packages of `std-core`.
    Core,
    /// Sources whose names are for other targets are there, but empty.
    Buildable,
}

/// Reads what the zip holds: sources, assembly, headers, embedded files, the race library and what cgo needs, without tests.
pub fn collect(goroot: &Path, footprint: Footprint) -> io::Result<Files> {
    let mut files = Files::new();
    files.insert("VERSION".to_string(), read(&goroot.join("VERSION"))?);
    let release = supported_release(go_version(&files["VERSION"]))
        .map_err(|cause| io::Error::other(format!("{}: {cause}", goroot.display())))?;
    let builds: Vec<Tags> = Target::all().map(|target| Tags { target, release, ..Tags::default() }).collect();
    // Linux distributions move the licence elsewhere.
    for name in ["LICENSE", "PATENTS", "go.env"].into_iter().filter(|name| goroot.join(name).exists()) {
        files.insert(name.to_string(), read(&goroot.join(name))?);
    }
    files.insert("go.mod".to_string(), read(&goroot.join("src/go.mod"))?);
    if let Ok(manifest) = fs::read_to_string(goroot.join(MANIFEST)) {
        files.insert(ADDITIONS.to_string(), additions(&manifest).into_bytes());
    }
    if let Ok(source) = fs::read_to_string(goroot.join(FLAG_LISTS)) {
        files.insert(ALLOWED_FLAGS.to_string(), allowed_flags(&source).into_bytes());
    }
    let mut directories = vec!["pkg/include".to_string(), "src".to_string()];
    while !directories.is_empty() {
        for found in parallel_map_large(&take(&mut directories), |directory| {
            read_directory(goroot, directory, &builds, footprint)
        }) {
            let (sources, below) = found?;
            files.extend(sources);
            directories.extend(below);
        }
    }
    for path in TRANSLATOR.into_iter().filter(|path| goroot.join("src").join(path).is_dir()) {
        let (sources, _) = read_directory(goroot, &format!("src/{path}"), &builds, footprint)?;
        files.extend(sources.into_iter().map(|(path, source)| (path["src/".len()..].to_string(), source)));
    }
    if footprint == Footprint::Core {
        keep_core(&builds, &mut files);
    }
    Ok(files)
}

/// The manifest has a line `"path": {` for each package, and then lines such as `{"(*T).M", Method, 23, ""},`.
fn additions(manifest: &str) -> String {
    const OLDEST_THAT_MATTERS: u32 = 22;
    let (mut package, mut list) = ("", String::new());
    for line in manifest.lines().map(str::trim_start) {
        let mut pieces = line.split('"');
        let (Some(start), Some(name), Some(rest)) = (pieces.next(), pieces.next(), pieces.next()) else { continue };
        match rest.split(", ").nth(2).and_then(|minor| minor.parse::<u32>().ok()) {
            _ if start.is_empty() => package = name,
            Some(minor @ OLDEST_THAT_MATTERS..) => {
                list += &format!("{minor} {package} {}\n", name.replace(['(', '*', ')'], ""))
            }
            _ => {}
        }
    }
    list
}

/// Each list is a variable, with one raw pattern or one quoted flag on each line.
pub fn allowed_flags(source: &str) -> String {
    let (mut list, mut lines) = (None, String::new());
    for line in source.lines() {
        if !line.starts_with('\t') && !line.is_empty() {
            list = line.strip_prefix("var ").and_then(|rest| rest.split(' ').next());
        }
        let enclosed = |start, end| Some(line.strip_prefix(start)?.split_once(end)?.0);
        if let Some((list, entry)) = list.zip(enclosed("\tre(`", '`').or_else(|| enclosed("\t\"", '"'))) {
            lines += &format!("{list} {entry}\n");
        }
    }
    lines
}

/// Whether a `//go:embed` pattern of std leads into a directory that is not packed.
pub fn embeds_test_data(pattern: &str) -> bool {
    pattern.starts_with('_')
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path).map_err(|cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display())))
}

/// The files to pack of one directory, and its subdirectories. `builds` holds the tags of each target.
fn read_directory(
    goroot: &Path,
    directory: &str,
    builds: &[Tags],
    footprint: Footprint,
) -> io::Result<(Files, Vec<String>)> {
    let (mut files, mut below) = (Files::new(), Vec::new());
    for entry in fs::read_dir(goroot.join(directory))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = format!("{directory}/{name}");
        if name.starts_with(['.', '_']) || name == "testdata" || name.ends_with("_test.go") {
            continue;
        }
        let is_foreign = || {
            (name.ends_with(".go") || name.ends_with(".s")) && !builds.iter().any(|tags| tags.allows_file_name(&name))
        };
        if footprint == Footprint::Buildable && is_foreign() {
            files.insert(path, Vec::new());
        } else if [".go", ".s", ".h"].iter().any(|extension| name.ends_with(extension)) {
            let source = read(&entry.path())?;
            let header = gantry_header::scan(&source);
            if builds.iter().any(|tags| header.is_active(tags) == Ok(true)) {
                // But for test data, the standard library's patterns are plain file names.
                let names = header.embeds.iter().filter(|pattern| !embeds_test_data(&pattern.text));
                for embedded in names.map(|pattern| format!("{directory}/{}", pattern.text)) {
                    files.insert(embedded.clone(), read(&goroot.join(embedded))?);
                }
            }
            files.insert(path, source);
        } else if name.ends_with(".c") || name.ends_with(".S") {
            if directory == "src/runtime/cgo" && builds.iter().any(|tags| tags.allows_file_name(&name)) {
                files.insert(path, read(&entry.path())?);
            }
        } else if name.ends_with(".syso") {
            let is_race_library = directory.strip_prefix("src/") == Some(RACE_LIBRARY_PACKAGE);
            if is_race_library && builds.iter().any(|tags| tags.allows_file_name(&name)) {
                files.insert(path, read(&entry.path())?);
            }
        } else if entry.path().is_dir() && !entry.path().join("go.mod").exists() {
            below.push(path);
        }
    }
    Ok((files, below))
}

fn keep_core(builds: &[Tags], files: &mut Files) {
    let directory_of = |path: &str| path.rsplit_once('/').map_or("", |(directory, _)| directory).to_string();
    let mut pending: Vec<String> = CORE.split_whitespace().map(|path| format!("src/{path}")).collect();
    let mut kept = BTreeSet::from([String::new(), "pkg/include".to_string()]);
    while let Some(directory) = pending.pop() {
        if !kept.insert(directory.clone()) {
            continue;
        }
        for (path, source) in files.range(format!("{directory}/")..format!("{directory}0")) {
            let header = gantry_header::scan(source);
            let name = &path[directory.len() + 1..];
            let is_built = |tags: &Tags| tags.allows_file_name(name) && header.is_active(tags) == Ok(true);
            if !name.contains('/') && builds.iter().any(is_built) {
                let places = |path: &str| [format!("src/{path}"), format!("src/vendor/{path}")];
                pending.extend(header.imports.iter().flat_map(|import| places(&import.text)));
            }
        }
    }
    files.retain(|path, _| kept.contains(&directory_of(path)));
}

/// Writes the zip of `module@version`, whose entries are in the order of `files`.
pub fn write_zip(files: &Files, module: &str, version: &str) -> io::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        let path = path.strip_prefix("src/vendor/").map_or(path.clone(), |rest| format!("{VENDOR_IN_ZIP}/{rest}"));
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
        zip.start_file(format!("{module}@{version}/{path}"), options)?;
        zip.write_all(contents)?;
    }
    Ok(zip.finish()?.into_inner())
}
