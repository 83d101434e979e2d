//! The main modules: the one around the working directory, or those of a `go.work`.

use std::path::{Path, PathBuf};

use gantry_stdmod::{FileSystem, absolute};

use crate::modfile::{Kind, ModFile};
use crate::version::GoVersion;
use crate::{GoEnv, ModuleVersion, Options};

pub struct MainModule {
    pub directory: PathBuf,
    /// Where its `go.mod` is, which `-modfile` can change.
    pub file_path: PathBuf,
    pub file: ModFile,
}

#[derive(Default)]
pub struct Workspace {
    /// The path and contents of `go.work`.
    pub work: Option<(PathBuf, ModFile)>,
    /// Empty outside any module.
    pub mains: Vec<MainModule>,
}

pub(crate) fn read(files: &FileSystem, path: &Path, kind: Kind, shown_from: &Path) -> Result<ModFile, String> {
    let name = crate::short_path(path, shown_from);
    let file = files.file(path).ok_or(format!("open {}: no such file or directory", path.display()))?;
    ModFile::parse(&name, file.contents()?, kind)
}

/// Refuses a `go` line that asks for more than the std in use.
pub(crate) fn check_go_version(name: &str, go: Option<GoVersion>, files: &FileSystem) -> Result<(), String> {
    let release = &files.std.release[2..];
    match (go, GoVersion::parse(release)) {
        (Some(go), Some(own)) if go > own => Err(format!("{name} requires go >= {go} (gantry compiles go {release})")),
        _ => Ok(()),
    }
}

impl MainModule {
    pub(crate) fn read(files: &FileSystem, directory: &Path, file_path: PathBuf, from: &Path) -> Result<Self, String> {
        let (file, name) = (read(files, &file_path, Kind::Main, from)?, crate::short_path(&file_path, from));
        if file.module.is_empty() {
            return Err(format!("error reading {name}: missing module declaration"));
        }
        check_go_version(&name, file.go, files)?;
        Ok(MainModule { directory: directory.to_path_buf(), file_path, file })
    }
}

impl Workspace {
    pub fn find(files: &FileSystem, env: &GoEnv, start: &Path, options: &Options) -> Result<Workspace, String> {
        if files.std.import_path(start).is_some_and(|path| !path.contains("testdata")) {
            return Ok(Workspace::default());
        }
        let nearest = |name| start.ancestors().map(|above| above.join(name)).find(|path| files.file(path).is_some());
        let work = match env.get("GOWORK").as_str() {
            "off" => None,
            "" | "auto" if start.starts_with(&files.std.root) => None,
            "" | "auto" => nearest("go.work"),
            path if path.starts_with('/') => Some(path.into()),
            _ => return Err("invalid GOWORK: not an absolute path".to_string()),
        };
        if let Some(work) = work {
            return match options.modfile {
                Some(_) => Err("-modfile cannot be used in workspace mode".to_string()),
                None => Workspace::of_work_file(files, work, start),
            };
        }
        // A go.mod in the temporary directory itself would capture every scratch directory.
        let go_mod = nearest("go.mod").filter(|path| path.parent() != Some(&std::env::temp_dir()));
        let Some(directory) = go_mod.as_deref().and_then(Path::parent) else { return Ok(Workspace::default()) };
        if directory == files.std.directory("") {
            return Ok(Workspace::default());
        }
        let file_path = options.modfile.clone().unwrap_or(directory.join("go.mod"));
        Ok(Workspace { work: None, mains: vec![MainModule::read(files, directory, file_path, start)?] })
    }

    fn of_work_file(files: &FileSystem, path: PathBuf, start: &Path) -> Result<Workspace, String> {
        let file = read(files, &path, Kind::Work, start)?;
        check_go_version(&crate::short_path(&path, start), file.go, files)?;
        let mut mains: Vec<MainModule> = Vec::new();
        for used in &file.uses {
            let directory = absolute(&path, Path::new("..").join(used));
            let main = MainModule::read(files, &directory, directory.join("go.mod"), start)
                .map_err(|cause| format!("cannot load module {used} listed in go.work file: {cause}"))?;
            if mains.iter().any(|other| other.file.module == main.file.module) {
                return Err(format!("module {} appears multiple times in workspace", main.file.module));
            }
            if let Some((wanted, listed)) = main.file.go.zip(file.go).filter(|(wanted, listed)| wanted > listed) {
                return Err(format!(
                    "module {used} listed in go.work file requires go >= {wanted}, but go.work lists go {listed}; \
                     to update it:\n\tgo work use"
                ));
            }
            mains.push(main);
        }
        Ok(Workspace { work: Some((path, file)), mains })
    }

    /// The file whose `go` and `godebug` lines govern the build.
    pub fn governing_file(&self) -> Option<&ModFile> {
        self.work.as_ref().map(|(_, file)| file).or(self.mains.first().map(|main| &main.file))
    }

    /// The directory of `go.work` or of the one main module, where `vendor` is.
    pub fn root(&self) -> Option<&Path> {
        self.work.as_ref().and_then(|(path, _)| path.parent()).or(self.mains.first().map(|main| &*main.directory))
    }

    pub fn is_main(&self, path: &str) -> bool {
        self.mains.iter().any(|main| main.file.module == path)
    }

    pub fn is_excluded(&self, module: &ModuleVersion) -> bool {
        self.mains.iter().any(|main| main.file.excludes.contains(module))
    }

    /// What the main modules require.
    pub fn requirements(&self) -> impl Iterator<Item = &ModuleVersion> {
        self.mains.iter().flat_map(|main| &main.file.requires)
    }

    /// What replaces `module` as it is written, and for a directory its absolute path.
    pub fn replacement(&self, module: &ModuleVersion) -> Result<Option<(&ModuleVersion, Option<PathBuf>)>, String> {
        fn find<'a>(
            file: &'a ModFile,
            base: &Path,
            module: &ModuleVersion,
        ) -> Option<(&'a ModuleVersion, Option<PathBuf>)> {
            let with =
                |version| file.replaces.iter().rfind(|(old, _)| old.path == module.path && old.version == version);
            let (_, new) = with(module.version.as_str()).or_else(|| with(""))?;
            Some((new, new.version.is_empty().then(|| absolute(base, &new.path))))
        }
        if let Some(found) = self.work.as_ref().and_then(|(path, file)| find(file, path.parent()?, module)) {
            return Ok(Some(found));
        }
        let mut found = self.mains.iter().filter_map(|main| find(&main.file, &main.directory, module));
        let Some(first) = found.next() else { return Ok(None) };
        match found.find(|other| other.1 != first.1 || other.1.is_none() && other.0 != first.0) {
            None => Ok(Some(first)),
            Some((other, _)) => Err(format!(
                "conflicting replacements for {module}:\n\t{}\n\t{other}\n\
                 use \"go work edit -replace {module}=[override]\" to resolve",
                first.0
            )),
        }
    }
}
