//! The files that a user asks for: what they may replace, and the archive of a package that is not a program.

use std::fs::Permissions;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use gantry_build::{Build, Program};
use gantry_load::{Graph, PackageId};
use gantry_stdmod::describe;

use crate::private_executable::PrivateExecutable;
use crate::session::Session;

/// As an output, it means that the file is not wanted.
pub const NO_OUTPUT: &str = "/dev/null";

pub fn is_unwanted(output: &Path) -> bool {
    output.as_os_str() == NO_OUTPUT
}

/// Whether the value of `-o` says where outputs go, and not what one is called.
pub fn is_directory(output: &Path) -> bool {
    output.as_os_str().as_encoded_bytes().ends_with(b"/") || output.is_dir()
}

const ARCHIVE: &[u8] = b"!<arch>\n";

/// How the outputs of gantry begin, and those of `go` for any target: the same name may be used for both.
const OUTPUT_STARTS: &[&[u8]] = &[
    b"\x7fELF",
    ARCHIVE,
    b"\xcf\xfa\xed\xfe", // Mach-O
    b"MZ\x90\x00",       // PE
    b"\0asm",            // WebAssembly
    b"\x01\xf7",         // XCOFF
    b"\0\0\x01\xeb",     // Plan 9, for each of its processors
    b"\0\0\x8a\x97",
    b"\0\0\x06\x47",
];

/// Makes the directory of the output of `root`, and refuses to overwrite what no build has written.
pub fn prepare(output: &Path, graph: &Graph, root: PackageId) -> Result<(), String> {
    let Ok(metadata) = output.metadata() else { return make_directory_for(output) };
    if metadata.is_dir() {
        return Err(format!("build output {output:?} already exists and is a directory"));
    }
    let mut start = Vec::new();
    let is_read =
        metadata.is_file() && std::fs::File::open(output).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok();
    let is_output = start.is_empty() || OUTPUT_STARTS.iter().any(|known| start.starts_with(known));
    if !is_read || !is_output {
        return Err(format!("build output {output:?} already exists and is not an object file"));
    }
    refuse_input(graph, root, output)
}

pub fn make_directory_for(output: &Path) -> Result<(), String> {
    let directory = output.parent().unwrap_or(output);
    std::fs::create_dir_all(directory).map_err(|cause| format!("mkdir {}: {}", directory.display(), describe(&cause)))
}

/// An empty source file, or an embedded executable, looks like an earlier output.
fn refuse_input(graph: &Graph, main: PackageId, output: &Path) -> Result<(), String> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    for package in graph.closure(&[main], false).into_iter().map(|id| &graph[id]) {
        let named = package.embeds.iter().flat_map(|embed| &embed.files).chain(&package.includes);
        let files = package.go_files.iter().chain(&package.assembly).chain(named.map(|(_, file)| file));
        let mut namesakes = files
            .filter(|file| file.location().is_some() && target.file_name().is_some_and(|name| name == file.name()));
        if namesakes.any(|file| Path::new(file.path().as_str()).canonicalize().is_ok_and(|path| path == target)) {
            return Err(format!("build output {output:?} is a source file of {}", package.path));
        }
    }
    Ok(())
}

/// A debugger asks for `-N` and a new name each time. Such a program is linked in the cache, where the last link can
/// be updated, and then copied.
pub fn link(session: &Session, build: &Build, program: &Program, output: &Path) -> Result<(), String> {
    let (options, main) = (&session.options, program.main);
    if !options.unoptimized.contains(&main) || options.reproducible || session.loader.context.target.movable {
        return build.link(program, output);
    }
    let linked = PrivateExecutable::link(session, build, program, session.loader.graph[main].executable_name())?;
    let copy = || -> std::io::Result<()> {
        let draft =
            tempfile::Builder::new().prefix(".gantry").tempfile_in(output.parent().unwrap_or(output))?.into_temp_path();
        std::fs::copy(&linked.path, &draft)?;
        Ok(draft.persist(output)?)
    };
    copy().map_err(|cause| format!("write {}: {}", output.display(), describe(&cause)))
}

/// Writes the header of a library, unless a file of that name is the user's own.
pub fn write_header(path: &Path, text: &str) -> Result<(), String> {
    let heading = text.lines().next().unwrap_or_default().as_bytes();
    if std::fs::read(path).is_ok_and(|old| !old.is_empty() && !old.starts_with(heading)) {
        return Err(format!("build output {path:?} already exists and was not written by cgo"));
    }
    std::fs::write(path, text).map_err(|cause| format!("write {}: {}", path.display(), describe(&cause)))
}

/// Replaces `output` by an `ar` archive.
pub fn write_archive(output: &Path, members: &[(&str, &[u8])]) -> Result<(), String> {
    let write = || -> std::io::Result<()> {
        let directory = output.parent().unwrap_or(output);
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(directory)?;
        file.write_all(ARCHIVE)?;
        for (name, contents) in members.iter().filter(|(_, contents)| !contents.is_empty()) {
            // The name, the time, the owner, the group, the mode and the size.
            let header = format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, contents.len());
            let padding = &b"\n"[..contents.len() % 2];
            [header.as_bytes(), contents, padding].into_iter().try_for_each(|bytes| file.write_all(bytes))?;
        }
        Ok(file.persist(output).map(drop)?)
    };
    write().map_err(|cause| format!("write {}: {}", output.display(), describe(&cause)))
}
