//! `vendor/modules.txt`, and whether it agrees with `go.mod`.

use std::path::PathBuf;

use gantry_base::{Map, Set};
use gantry_stdmod::FileSystem;

use crate::replacements::{ReplaceError, Replacement};
use crate::version::{self, GoVersion};
use crate::{Error, Mode, Module, ModuleVersion, Workspace, toolchain};

/// From this Go on, `vendor` is used without `-mod=vendor`, and `modules.txt` marks requirements and replacements.
const FIRST_MINOR_WITH_MARKS: u32 = 14;
/// From this Go on, a vendored package must be listed.
const FIRST_MINOR_WITHOUT_STRAYS: u32 = 23;

#[derive(Default)]
struct Vendored {
    module: ModuleVersion,
    replacement: Option<ModuleVersion>,
    go: Option<GoVersion>,
    is_explicit: bool,
    has_packages: bool,
}

impl Vendored {
    /// Reads `path [version] [=> path [version]]`.
    fn of_heading(heading: &str) -> Option<Vendored> {
        let (module, rest) = match heading.split_whitespace().collect::<Vec<_>>()[..] {
            [path, "=>", ref rest @ ..] => (ModuleVersion::new(path, ""), rest.to_vec()),
            [path, name, ref rest @ ..] if version::canonical(name).is_some() => {
                (ModuleVersion::new(path, name), rest.strip_prefix(&["=>"]).unwrap_or_default().to_vec())
            }
            _ => return None,
        };
        let replacement = rest.first().map(|path| ModuleVersion::new(path, rest.get(1).unwrap_or(&"")));
        Some(Vendored { module, replacement, ..Vendored::default() })
    }
}

pub struct Vendor {
    pub directory: PathBuf,
    is_for_workspace: bool,
    /// Whether a package is used although `modules.txt` does not list it.
    allows_strays: bool,
    modules: Vec<Vendored>,
    /// Maps an import path to its place in `modules`.
    packages: Map<String, usize>,
}

impl Vendor {
    /// The vendor directory, if the build uses one.
    pub fn in_use(files: &FileSystem, workspace: &Workspace, mode: Option<Mode>) -> Result<Option<Vendor>, Error> {
        let Some(directory) = workspace.root().map(|root| root.join("vendor")) else { return Ok(None) };
        let minor = workspace.governing_file().and_then(|file| file.go).map_or(0, |go| go.minor);
        let is_forced = mode == Some(Mode::Vendor);
        let is_default = mode.is_none() && minor >= FIRST_MINOR_WITH_MARKS && directory.is_dir();
        if !is_forced && !is_default {
            return Ok(None);
        }
        let vendor = Vendor::read(files, directory, minor < FIRST_MINOR_WITHOUT_STRAYS)?;
        if !is_forced && vendor.is_for_workspace != workspace.work.is_some() {
            return Ok(None);
        }
        for Vendored { module, go, .. } in &vendor.modules {
            toolchain::check_go_line(&format_args!("{} in vendor/modules.txt", module.path), *go, &files.std)?;
        }
        vendor.check(workspace, minor >= FIRST_MINOR_WITH_MARKS || workspace.work.is_some())?;
        Ok(Some(vendor))
    }

    fn read(files: &FileSystem, directory: PathBuf, allows_strays: bool) -> Result<Vendor, String> {
        let text = files.file(&directory.join("modules.txt")).map_or(Ok(&[][..]), |file| file.contents())?;
        let text = String::from_utf8_lossy(text);
        let notes = |line: &'_ str| -> Option<Vec<String>> {
            Some(line.strip_prefix("## ")?.split(';').map(|note| note.trim().to_string()).collect())
        };
        let (mut modules, mut packages, mut current) = (Vec::<Vendored>::new(), Map::default(), None);
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Some(heading) = line.strip_prefix("# ") {
                let vendored = Vendored::of_heading(heading);
                current = vendored.is_some().then_some(modules.len());
                modules.extend(vendored);
            } else if let Some(index) = current {
                let vendored = &mut modules[index];
                for note in notes(line).unwrap_or_default() {
                    vendored.is_explicit |= note == "explicit";
                    vendored.go = note.strip_prefix("go ").and_then(GoVersion::parse).or(vendored.go);
                }
                if !line.starts_with('#') {
                    vendored.has_packages = true;
                    packages.insert(line.to_string(), index);
                }
            }
        }
        let first_notes = text.lines().next().and_then(notes).unwrap_or_default();
        let is_for_workspace = first_notes.iter().any(|note| note == "workspace");
        Ok(Vendor { directory, is_for_workspace, allows_strays, modules, packages })
    }

    /// The module of a package that is in the directory. One that is not listed has a module without a path.
    pub fn provider(&self, import_path: &str, files: &FileSystem) -> Option<Module> {
        let stray = Vendored { go: Some(toolchain::own_version(&files.std)), ..Vendored::default() };
        let vendored = match self.packages.get(import_path) {
            Some(&index) => &self.modules[index],
            None if self.allows_strays => &stray,
            None => {
                let subject = if self.is_for_workspace { "work" } else { "mod" };
                gantry_base::say(format_args!(
                    "ignoring package {import_path} which exists in the vendor directory but is missing from \
                     vendor/modules.txt. To sync the vendor directory run go {subject} vendor."
                ));
                return None;
            }
        };
        Some(Module {
            path: vendored.module.path.clone(),
            version: vendored.module.version.clone(),
            replacement: vendored.replacement.clone(),
            sum: String::new(),
            directory: self.directory.join(&vendored.module.path),
            go: vendored.go.unwrap_or(GoVersion::UNSTATED),
            is_main: false,
        })
    }

    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.packages.keys().map(String::as_str)
    }

    /// Without `has_marks`, only what is vendored can be compared.
    fn check(&self, workspace: &Workspace, has_marks: bool) -> Result<(), Error> {
        let required: Set<&ModuleVersion> = workspace.requirements().collect();
        let mut problems = self.unmarked_requirements(workspace, has_marks);
        problems.extend(self.unmarked_replacements(workspace, has_marks)?);
        let (article, place) = if workspace.work.is_some() { ("a ", "the workspace") } else { ("", "go.mod") };
        for Vendored { module, replacement, is_explicit, has_packages, .. } in &self.modules {
            if *is_explicit && *has_packages && !required.contains(module) {
                problems.push(format!(
                    "{module}: is marked as explicit in vendor/modules.txt, but not explicitly required in {article}go.mod"
                ));
            }
            if replacement.is_some() && workspace.replacements.of(module)?.is_none() {
                problems.push(format!(
                    "{module}: is marked as replaced in vendor/modules.txt, but not replaced in {place}"
                ));
            }
        }
        if !problems.is_empty() {
            return Err(Error::Refused(format!(
                "inconsistent vendoring in {}:\n\t{}\n\n\tTo ignore the vendor directory, use -mod=readonly or -mod=mod.\n\
                 \tTo sync the vendor directory, run:\n\t\tgo {} vendor",
                self.directory.parent().unwrap_or(&self.directory).display(),
                problems.join("\n\t"),
                if workspace.work.is_some() { "work" } else { "mod" }
            )));
        }
        let is_unlisted = |vendored: &&Vendored| vendored.has_packages && !required.contains(&vendored.module);
        match self.modules.iter().find(is_unlisted) {
            Some(Vendored { module, .. }) if workspace.lists_all_needs() => {
                Err(format!("vendored module {module} should be required explicitly in go.mod\n{}", Error::untidy())
                    .into())
            }
            _ => Ok(()),
        }
    }

    fn listed(&self, module: &ModuleVersion) -> Option<&Vendored> {
        self.modules.iter().find(|vendored| vendored.module == *module)
    }

    /// The version of the module `path` whose packages are here.
    fn vendored_version(&self, path: &str) -> Option<&ModuleVersion> {
        let with_packages = self.modules.iter().filter(|vendored| vendored.has_packages);
        with_packages.map(|vendored| &vendored.module).find(|module| module.path == path)
    }

    fn unmarked_requirements(&self, workspace: &Workspace, has_marks: bool) -> Vec<String> {
        let problem = |module: &ModuleVersion| {
            if self.listed(module).is_some_and(|vendored| vendored.is_explicit) {
                return None;
            }
            let contrast = match self.vendored_version(&module.path) {
                _ if has_marks => "not marked as explicit in vendor/modules.txt".to_string(),
                Some(other) if other != module => format!("vendor/modules.txt indicates {other}"),
                _ => return None,
            };
            Some(format!("{module}: is explicitly required in go.mod, but {contrast}"))
        };
        workspace.requirements().filter_map(problem).collect()
    }

    fn unmarked_replacements(&self, workspace: &Workspace, has_marks: bool) -> Result<Vec<String>, ReplaceError> {
        let (mut problems, mut seen) = (Vec::new(), Set::default());
        for old in workspace.replacements.replaced().filter(|&old| seen.insert(old)) {
            let Some(Replacement { module: new, .. }) = workspace.replacements.of(old)? else { continue };
            let place = if workspace.replacements.is_in_work_file(old) { "go.work" } else { "go.mod" };
            match self.listed(old).and_then(|vendored| vendored.replacement.as_ref()) {
                None if has_marks || self.vendored_version(&old.path) == Some(old) => {
                    problems.push(format!(
                        "{old}: is replaced in {place}, but not marked as replaced in vendor/modules.txt"
                    ));
                }
                Some(marked) if marked != new => problems.push(format!(
                    "{old}: is replaced by {new} in {place}, but marked as replaced by {marked} in vendor/modules.txt"
                )),
                _ => {}
            }
        }
        Ok(problems)
    }
}
