//! The main modules: the one around the working directory, or those of a `go.work`.

use std::path::{Path, PathBuf};

use gantry_base::Map;
use gantry_contract::Release;
use gantry_stdmod::{FileSystem, absolute};

use crate::modfile::{Kind, ModFile};
use crate::replacements::Replacements;
use crate::{Error, GoEnv, GoVersion, Mode, ModuleVersion, Options, path, short_path, toolchain};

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
    pub replacements: Replacements,
}

impl ModFile {
    pub(crate) fn read(files: &FileSystem, path: &Path, kind: Kind, shown_from: &Path) -> Result<ModFile, String> {
        let file = files.file(path).ok_or_else(|| format!("open {}: no such file or directory", path.display()))?;
        ModFile::parse(&short_path(path, shown_from), file.contents()?, kind)
    }

    /// The `go.mod` among the unpacked files of a module, which need not have one.
    pub(crate) fn in_cache(files: &FileSystem, directory: &Path) -> Result<ModFile, String> {
        let path = directory.join("go.mod");
        if path.is_file() { ModFile::read(files, &path, Kind::Dependency, directory) } else { Ok(ModFile::default()) }
    }

    /// Reads a main module's `go.mod` or a `go.work`. One for a newer Go may have directives that we do not know.
    fn read_own(files: &FileSystem, path: &Path, kind: Kind, shown_from: &Path) -> Result<ModFile, Error> {
        let file = ModFile::read(files, path, kind, shown_from);
        let go = match &file {
            Ok(file) => file.go,
            Err(_) => ModFile::read(files, path, Kind::Dependency, shown_from).ok().and_then(|file| file.go),
        };
        toolchain::check_go_line(&short_path(path, shown_from), go, &files.std)?;
        Ok(file?)
    }
}

impl MainModule {
    fn read(files: &FileSystem, directory: &Path, file_path: PathBuf, shown_from: &Path) -> Result<Self, Error> {
        let file = ModFile::read_own(files, &file_path, Kind::Main, shown_from)?;
        let invalid = |cause: &str| format!("error reading {}: {cause}", short_path(&file_path, shown_from)).into();
        match file.module.as_str() {
            "" => {
                let advice = "To specify the module path:\n\tgo mod edit -module=example.com/mod";
                return Err(invalid(&format!("missing module declaration. {advice}")));
            }
            reserved @ ("go" | "toolchain") => return Err(invalid(&format!("invalid module path: {reserved:?}"))),
            path => path::check_main_module_path(path)?,
        }
        Ok(MainModule { directory: directory.to_path_buf(), file_path, file })
    }
}

impl Workspace {
    pub(crate) fn new(work: Option<(PathBuf, ModFile)>, mains: Vec<MainModule>) -> Workspace {
        Workspace { replacements: Replacements::new(work.as_ref(), &mains), work, mains }
    }

    pub fn find(files: &FileSystem, env: &GoEnv, start: &Path, options: &Options) -> Result<Workspace, Error> {
        if files.std.import_path(start).is_some_and(|path| !path.contains("testdata")) {
            return Ok(Workspace::default());
        }
        let nearest = |name| start.ancestors().map(|above| above.join(name)).find(|path| files.file(path).is_some());
        let work = match env.get("GOWORK").as_str() {
            "off" => None,
            "" | "auto" if start.starts_with(&files.std.root) => None,
            "" | "auto" => nearest("go.work"),
            path if path.starts_with('/') => Some(path.into()),
            _ => return Err("invalid GOWORK: not an absolute path".to_string().into()),
        };
        if let Some(work) = work {
            return match options.modfile {
                Some(_) => Err("-modfile cannot be used in workspace mode".to_string().into()),
                None => Workspace::of_work_file(files, work, start),
            };
        }
        let go_mod = nearest("go.mod");
        let directory = go_mod.as_deref().and_then(Path::parent);
        match (directory, &options.modfile) {
            (None, Some(_)) => Err("cannot find main module, but -modfile was set.\n\
                                    \t-modfile cannot be used to set the module root directory."
                .to_string()
                .into()),
            (_, Some(file)) if file.extension().is_none_or(|extension| extension != "mod") => {
                Err(format!("-modfile={}: file does not have .mod extension", short_path(file, start)).into())
            }
            (None, None) => Ok(Workspace::default()),
            // A go.mod in the temporary directory itself would capture every scratch directory.
            (Some(directory), _) if directory == std::env::temp_dir() => {
                gantry_base::say(format_args!("warning: ignoring go.mod in system temp root {}", directory.display()));
                Ok(Workspace::default())
            }
            (Some(directory), _) if directory == files.std.directory("") => Ok(Workspace::default()),
            (Some(directory), modfile) => {
                let file_path = modfile.clone().unwrap_or(directory.join("go.mod"));
                Ok(Workspace::new(None, vec![MainModule::read(files, directory, file_path, start)?]))
            }
        }
    }

    fn of_work_file(files: &FileSystem, path: PathBuf, start: &Path) -> Result<Workspace, Error> {
        let file = ModFile::read_own(files, &path, Kind::Work, start)?;
        let mut directories = Vec::new();
        for (used, line) in &file.uses {
            let directory = absolute(path.parent().unwrap_or(&path), used);
            if directories.contains(&directory) {
                let place = format!("error loading go.work:\n{}:{line}", short_path(&path, start));
                return Err(format!("{place}: path {} appears multiple times in workspace", directory.display()).into());
            }
            directories.push(directory);
        }
        let mut mains: Vec<MainModule> = Vec::new();
        for directory in directories {
            let shown = short_path(&directory, start);
            let main = match MainModule::read(files, &directory, directory.join("go.mod"), start) {
                Err(Error::Refused(cause)) => {
                    Err(format!("cannot load module {shown} listed in go.work file: {cause}"))?
                }
                main => main?,
            };
            if mains.iter().any(|other| other.file.module == main.file.module) {
                return Err(format!("module {} appears multiple times in workspace", main.file.module).into());
            }
            let wanted = main.file.go_version();
            if wanted.is_binding() && Some(wanted) > file.go {
                let listed = file.go.map_or("implicitly requires go 1.18".to_string(), |go| format!("lists go {go}"));
                let purpose = match files.std.release {
                    Release::Go126 => "update it".to_string(),
                    Release::Go127 => format!("download and use go {wanted}"),
                };
                return Err(Error::Refused(format!(
                    "module {shown} listed in go.work file requires go >= {wanted}, but go.work {listed}; \
                     to {purpose}:\n\tgo work use"
                )));
            }
            mains.push(main);
        }
        Ok(Workspace::new(Some((path, file)), mains))
    }

    /// Refuses what `go` refuses before it loads a package.
    pub(crate) fn check(&self, mode: Option<Mode>) -> Result<(), Error> {
        if self.work.is_some() && mode == Some(Mode::Mod) {
            return Err(Error::Refused(
                "-mod may only be set to readonly or vendor when in workspace mode, but it is set to \"mod\"\n\
                 \tRemove the -mod flag to use the default readonly value, \n\tor set GOWORK=off to disable workspace mode."
                    .to_string(),
            ));
        }
        self.replacements.check()?;
        match (&self.work, self.mains.first()) {
            (None, Some(main)) if self.would_be_rewritten(&main.file, mode) => Err(Error::untidy()),
            _ => Ok(()),
        }
    }

    /// Whether `go` would change a lone main module's `go.mod`, whatever it builds.
    fn would_be_rewritten(&self, file: &ModFile, mode: Option<Mode>) -> bool {
        let mut versions = Map::default();
        let has_two_versions = file.requires.iter().any(|required| {
            versions.insert(&required.path, &required.version).is_some_and(|other| *other != required.version)
        });
        let requires_excluded = self.not_excluded(file).count() < file.requires.len();
        let has_idle_toolchain = file.toolchain.as_ref().is_some_and(|name| {
            *name == format!("go{}", file.go_version())
                || !GoVersion::of_toolchain(name).is_some_and(GoVersion::is_binding)
        });
        let gets_go_line = file.go.is_none() && mode == Some(Mode::Mod);
        has_two_versions || requires_excluded || has_idle_toolchain || gets_go_line
    }

    /// The file whose `go` and `godebug` lines govern the build.
    pub fn governing_file(&self) -> Option<&ModFile> {
        self.work.as_ref().map(|(_, file)| file).or(self.mains.first().map(|main| &main.file))
    }

    /// The directory of `go.work` or of the one main module, where `vendor` is.
    pub fn root(&self) -> Option<&Path> {
        self.work.as_ref().and_then(|(path, _)| path.parent()).or(self.mains.first().map(|main| &*main.directory))
    }

    /// The modules that a directory on the command line may be in.
    pub fn describe_scope(&self) -> &'static str {
        match self.work {
            Some(_) => "modules listed in go.work or their selected dependencies",
            None => "main module or its selected dependencies",
        }
    }

    pub fn explain_no_mains(&self) -> &'static str {
        match self.work {
            Some(_) => "no modules were found in the current workspace; see 'go help work'",
            None => "go.mod file not found in current directory or any parent directory; see 'go help modules'",
        }
    }

    pub fn is_main(&self, path: &str) -> bool {
        self.mains.iter().any(|main| main.file.module == path)
    }

    /// Whether there is just one main module, and its `go.mod` must name every module that its packages need.
    pub(crate) fn lists_all_needs(&self) -> bool {
        self.work.is_none() && self.mains.iter().all(|main| main.file.is_pruned())
    }

    /// The requirements of `file` that no main module excludes.
    pub(crate) fn not_excluded<'a>(&'a self, file: &'a ModFile) -> impl Iterator<Item = &'a ModuleVersion> {
        file.requires.iter().filter(|module| self.mains.iter().all(|main| !main.file.excludes.contains(module)))
    }

    /// What the main modules require.
    pub fn requirements(&self) -> impl Iterator<Item = &ModuleVersion> {
        self.mains.iter().flat_map(|main| &main.file.requires)
    }
}
