//! The assembler's tests. They need Go, whose assembler is the oracle.

mod adapters;
mod diagnostics;
mod listing;
mod oracle;
mod patches;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gantry_asm::{Environment, Package, SourceFile};
use gantry_base::{Diagnostic, Map, Set, Symbol};
use gantry_object::{AsmSignature, Atom, PointerMask};

static GOROOT: LazyLock<PathBuf> = LazyLock::new(|| go(Path::new("."), &["env", "GOROOT"]).trim().into());

fn go(directory: &Path, arguments: &[&str]) -> String {
    let output = Command::new("go").current_dir(directory).args(arguments).env("CGO_ENABLED", "0").output().unwrap();
    assert!(
        output.status.success(),
        "go {arguments:?}: {}",
        String::from_utf8_lossy(&[output.stderr, output.stdout].concat())
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn files_in(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    paths.sort();
    paths
}

fn cases(directory: &str) -> Vec<PathBuf> {
    files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(directory), "s")
}

/// The Go side of a package named `runtime`.
#[derive(Default)]
struct GoSide {
    macros: Map<String, String>,
    signatures: Map<Symbol, AsmSignature>,
    masks: Map<Symbol, PointerMask>,
    dropped: Set<Symbol>,
}

impl GoSide {
    fn assemble(&self, files: &[SourceFile]) -> Result<Vec<Atom>, Vec<Diagnostic>> {
        gantry_asm::assemble(&Package { path: "runtime", files, dropped: &self.dropped, movable: false }, self)
            .map(|it| it.atoms)
    }

    fn assemble_file(&self, path: &Path) -> Result<Vec<Atom>, Vec<Diagnostic>> {
        let text = std::fs::read_to_string(path).unwrap();
        self.assemble(&[SourceFile { name: path.to_str().unwrap().into(), text: &text, patch: false }])
    }
}

impl Environment for GoSide {
    fn include(&self, from: Symbol, name: &str) -> Option<Cow<'_, str>> {
        let paths = [Path::new(from.as_str()).with_file_name(name), GOROOT.join("src/runtime").join(name)];
        paths.iter().find_map(|path| std::fs::read_to_string(path).ok()).map(Cow::Owned)
    }

    fn go_macro(&self, name: &str) -> Option<String> {
        self.macros.get(name).cloned()
    }

    fn signature(&self, link_name: Symbol) -> Option<AsmSignature> {
        self.signatures.get(&link_name).cloned()
    }

    fn pointer_mask(&self, link_name: Symbol) -> Option<PointerMask> {
        self.masks.get(&link_name).cloned()
    }
}
