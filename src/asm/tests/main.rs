//! The assembler's tests. They need Go, whose assembler is the oracle.

mod adapters;
mod arm64;
mod diagnostics;
mod hazards;
mod listing;
mod oracle;
mod patches;
mod x86;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gantry_asm::{Environment, Package, SourceFile};
use gantry_base::{Diagnostic, Map, Set, Symbol};
use gantry_contract::{Architecture, Target};
use gantry_object::{AsmSignature, Atom, PointerMask};

const AMD64: Target = Target { architecture: Architecture::Amd64, ..Target::HOST };
const ARM64: Target = Target { architecture: Architecture::Arm64, ..Target::HOST };

static GOROOT: LazyLock<PathBuf> = LazyLock::new(|| go(AMD64, Path::new("."), &["env", "GOROOT"]).trim().into());

fn go(target: Target, directory: &Path, arguments: &[&str]) -> String {
    let variables = [("CGO_ENABLED", "0"), ("GOARCH", target.machine().name)];
    let output = Command::new("go").current_dir(directory).args(arguments).envs(variables).output().unwrap();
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
    target: Target,
    macros: Map<String, String>,
    signatures: Map<Symbol, AsmSignature>,
    masks: Map<Symbol, PointerMask>,
    dropped: Set<Symbol>,
}

impl GoSide {
    fn assemble(&self, files: &[SourceFile]) -> Result<Vec<Atom>, Vec<Diagnostic>> {
        gantry_asm::assemble(&Package { path: "runtime", files, dropped: &self.dropped, target: self.target }, self)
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
