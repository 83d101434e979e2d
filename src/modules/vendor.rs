//! `vendor/modules.txt`, and whether it agrees with `go.mod`.

use std::path::{Path, PathBuf};

use gantry_base::Map;
use gantry_stdmod::FileSystem;

use crate::version::GoVersion;
use crate::{ModuleVersion, Workspace};

#[derive(Default)]
pub struct Vendored {
    pub module: ModuleVersion,
    pub replacement: Option<ModuleVersion>,
    pub go: Option<GoVersion>,
    is_explicit: bool,
}

pub struct Vendor {
    pub directory: PathBuf,
    pub is_for_workspace: bool,
    modules: Vec<Vendored>,
    /// Maps an import path to its place in `modules`.
    packages: Map<String, usize>,
}

impl Vendor {
    pub fn read(files: &FileSystem, directory: &Path) -> Result<Vendor, String> {
        let text = files.file(&directory.join("modules.txt")).map_or(Ok(&[][..]), |file| file.contents())?;
        let text = String::from_utf8_lossy(text);
        let (mut modules, mut packages) = (Vec::<Vendored>::new(), Map::default());
        let named = |text: &str| {
            let (path, version) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
            ModuleVersion::new(path, version)
        };
        for line in text.lines().map(str::trim) {
            if let Some(heading) = line.strip_prefix("# ") {
                let mut sides = heading.split("=>").map(named);
                let (module, replacement) = (sides.next().unwrap_or_default(), sides.next());
                modules.push(Vendored { module, replacement, ..Vendored::default() });
            } else if let (Some(notes), Some(last)) = (line.strip_prefix("## "), modules.last_mut()) {
                for note in notes.split(';').map(str::trim) {
                    last.is_explicit |= note == "explicit";
                    last.go = note.strip_prefix("go ").and_then(GoVersion::parse).or(last.go);
                }
            } else if !modules.is_empty() && !line.is_empty() {
                packages.insert(line.to_string(), modules.len() - 1);
            }
        }
        Ok(Vendor {
            directory: directory.into(),
            is_for_workspace: text.starts_with("## workspace"),
            modules,
            packages,
        })
    }

    pub fn provider(&self, import_path: &str) -> Option<&Vendored> {
        self.packages.get(import_path).map(|&index| &self.modules[index])
    }

    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.packages.keys().map(String::as_str)
    }

    pub fn check(&self, workspace: &Workspace) -> Result<(), String> {
        if workspace.governing_file().is_some_and(|file| file.go.is_none_or(|go| go.minor < 14)) {
            return Ok(());
        }
        let mut problems = Vec::new();
        let listed = |module: &ModuleVersion| self.modules.iter().find(|vendored| vendored.module == *module);
        for module in workspace.requirements().filter(|module| !listed(module).is_some_and(|found| found.is_explicit)) {
            problems.push(format!(
                "{module}: is explicitly required in go.mod, but not marked as explicit in vendor/modules.txt"
            ));
        }
        for (old, _) in workspace.mains.iter().flat_map(|main| &main.file.replaces) {
            let Some((new, directory)) = workspace.replacement(old)? else { continue };
            // A workspace's vendor directory spells directories from its own root.
            let is_respelled = directory.is_some() && workspace.work.is_some();
            match listed(old).and_then(|vendored| vendored.replacement.as_ref()) {
                _ if workspace.is_main(&old.path) => {}
                None => problems
                    .push(format!("{old}: is replaced in go.mod, but not marked as replaced in vendor/modules.txt")),
                Some(marked) if marked != new && !is_respelled => problems.push(format!(
                    "{old}: is replaced by {new} in go.mod, but marked as replaced by {marked} in vendor/modules.txt"
                )),
                Some(_) => {}
            }
        }
        for Vendored { module, replacement, is_explicit, .. } in &self.modules {
            if *is_explicit && !workspace.requirements().any(|required| required == module) {
                problems.push(format!(
                    "{module}: is marked as explicit in vendor/modules.txt, but not explicitly required in go.mod"
                ));
            }
            if replacement.is_some() && workspace.replacement(module)?.is_none() {
                problems
                    .push(format!("{module}: is marked as replaced in vendor/modules.txt, but not replaced in go.mod"));
            }
        }
        if problems.is_empty() {
            return Ok(());
        }
        Err(format!(
            "inconsistent vendoring in {}:\n\t{}\n\n\tTo ignore the vendor directory, use -mod=readonly or -mod=mod.\n\
             \tTo sync the vendor directory, run:\n\t\tgo {} vendor",
            self.directory.parent().unwrap_or(&self.directory).display(),
            problems.join("\n\t"),
            if workspace.work.is_some() { "work" } else { "mod" }
        ))
    }
}
