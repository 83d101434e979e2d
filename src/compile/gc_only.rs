//! Finds third-party code that counts on gc's registers or tables, and so would run wrongly here.

use gantry_asm::Hazard;
use gantry_base::{Digest, Position, Set};
use gantry_contract::instrumentation::{RACE_LIBRARY_DIGEST, RACE_LIBRARY_PACKAGE};
use gantry_contract::package::PUREGO_RUNTIME;
use gantry_patch::Patched;

use crate::{Input, Source};

/// Modules that rewrite Go functions or generate new ones, in ways that their text need not show.
const GENERATORS: [&str; 12] = [
    "bou.ke/monkey",
    "github.com/agiledragon/gomonkey",
    "github.com/bouk/monkey",
    "github.com/brahma-adshonor/gohook",
    "github.com/bytedance/mockey",
    "github.com/bytedance/sonic/loader",
    "github.com/cch123/supermonkey",
    "github.com/cloudwego/frugal",
    "github.com/go-kiss/monkey",
    "github.com/pkujhd/goloader",
    "github.com/tencent/goom",
    "github.com/undefinedlabs/go-mpatch",
];

/// These run machine code that calls compiled Go only as C would. The one exception has a patch: wazero's `memmove`.
const SELF_CONTAINED: [&str; 4] = [
    "github.com/ebitengine/purego",
    "github.com/tetratelabs/wazero/internal/engine/wazevo",
    "github.com/tetratelabs/wazero/internal/platform",
    "modernc.org/libc",
];

/// Code names this to add functions of its own to the runtime's tables.
const MODULE_LIST: &str = gantry_contract::Variable::LastModule.name();

fn is_within(path: &str, roots: &[&str]) -> bool {
    roots.iter().any(|root| path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
}

fn is_suspect(input: &Input) -> bool {
    !input.standard && !is_within(&input.path, &SELF_CONTAINED)
}

/// Each reason continues the sentence "package `path`…".
pub fn in_sources(input: &Input) -> Option<String> {
    let is_unknown = |object: &Source| Digest::of_bytes(&object.bytes).to_string() != RACE_LIBRARY_DIGEST;
    if input.path == RACE_LIBRARY_PACKAGE && input.instrumentation.races && input.sources.objects.iter().any(is_unknown)
    {
        return Some("has a race library that gantry's runtime was not written for".into());
    }
    if !is_suspect(input) {
        return None;
    }
    if is_within(&input.path, &GENERATORS) {
        return Some("writes machine code for gc's calling convention".into());
    }
    input.sources.go.iter().find_map(|source| {
        let maps_code = |line: &str| line.contains(".PROT_READ") || line.contains(".PROT_WRITE");
        if lines_with(source, ".PROT_EXEC").any(maps_code) {
            return Some(format!(
                "makes memory executable in {}, for code that may expect gc's registers",
                source.name
            ));
        }
        if lines_with(source, "//go:cgo_import_dynamic").next().is_some() {
            return Some(format!("imports from a shared library in {}", source.name));
        }
        let links = lines_with(source, MODULE_LIST).any(|line| line.starts_with("//go:linkname"));
        links.then(|| format!("reaches {MODULE_LIST}, whose tables differ from gc's"))
    })
}

/// The lines that have the text outside a comment, or in a directive.
fn lines_with<'a>(source: &'a Source, text: &'a str) -> impl Iterator<Item = &'a str> {
    let bytes = &source.bytes[..];
    let line_at = |at: usize| {
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        std::str::from_utf8(&bytes[start..end]).ok().map(str::trim)
    };
    let lines = memchr::memmem::find_iter(bytes, text).filter_map(line_at);
    lines.filter(|line| !line.starts_with("//") || line.starts_with("//go:"))
}

pub fn in_assembly(input: &Input, hazard: Option<(Hazard, Position)>) -> Option<String> {
    let (hazard, Position { file, line, .. }) = hazard?;
    is_suspect(input).then(|| match hazard {
        Hazard::UnknownBranch => format!("calls through a pointer at {file}:{line}, which may expect gc's registers"),
        Hazard::UncheckedRecursion => format!("has recursive assembly without a Go declaration at {file}:{line}"),
        Hazard::FixedAddress => format!("has assembly at {file}:{line} that runs only at a fixed address"),
        Hazard::HiddenCaller => format!("has assembly at {file}:{line} that reads its return address and is no leaf"),
    })
}

/// A patch that gantry ships for another module applies only to the texts that its record lists.
pub fn in_patches(input: &Input, patched: &Patched) -> Option<String> {
    let record = input.sources.shipped_record.as_ref().filter(|_| input.path != PUREGO_RUNTIME);
    let record = String::from_utf8_lossy(record?);
    let present: Set<String> = patched.fingerprints.iter().map(|fingerprint| fingerprint.line(&input.path)).collect();
    let name = |line: &'_ str| line.split(' ').nth(1).map(String::from);
    let lines = || record.lines().filter(|line| line.split(' ').next() == Some(&input.path));
    let suited: Set<_> = lines().filter(|&line| present.contains(line)).map(name).collect();
    let suits = !suited.is_empty() && lines().all(|line| suited.contains(&name(line)));
    (!suits).then(|| "counts on gc's registers, and gantry's patch was written for another version".into())
}
