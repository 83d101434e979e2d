//! What a link needs besides code: the build info, the values of string variables and the profile.

use std::path::{Path, PathBuf};

use gantry_base::NeedsGo;
use gantry_build::{Mode, Program};
use gantry_contract::Variable;
use gantry_load::{Loader, PackageId, Stamping, VcsError, VcsStamp};
use gantry_stdmod::{File, absolute};

use crate::Outcome;
use crate::flags::Pgo;
use crate::session::Session;
use crate::target::NO_FIPS;

impl Session<'_> {
    /// Finds a program that would start in FIPS mode, which only gc's executables have. `files` may hold `//go:debug`
    /// lines. The environment counts for a program that `is_run` here.
    pub fn check_fips(&self, files: &[File], is_run: bool) -> Result<(), NeedsGo> {
        let variable = if is_run { std::env::var("GODEBUG").unwrap_or_default() } else { String::new() };
        let of_variable = variable.rsplit(',').find_map(|setting| setting.strip_prefix("fips140="));
        match of_variable.or_else(|| self.loader.fips_mode(files)) {
            None | Some("off") => Ok(()),
            Some(mode) => Err(NeedsGo::Setting { name: "fips140", value: mode.to_string(), why: NO_FIPS }),
        }
    }

    fn stamped_repository(&self, main: PackageId, stamped: bool) -> Result<Option<PathBuf>, VcsError> {
        let Loader { graph, context, .. } = &self.loader;
        let stamping = self.flags.build.stamping;
        if !stamped && stamping != Stamping::Required || !graph[main].is_program() {
            return Ok(None);
        }
        gantry_load::stamped_repository(&graph[main], context, stamping)
    }

    /// Finds, before anything is built, a checkout that gantry cannot stamp a program from.
    pub fn check_stampable(&self, mut packages: impl Iterator<Item = PackageId>, stamped: bool) -> Outcome {
        Ok(packages.try_for_each(|id| self.stamped_repository(id, stamped).map(drop))?)
    }

    /// Asks version control once for each module.
    pub fn vcs_stamp(&self, main: PackageId, stamped: bool) -> Result<Option<VcsStamp>, VcsError> {
        let root = self.stamped_repository(main, stamped)?;
        let Some((root, module)) = root.zip(self.loader.graph[main].module.as_ref()) else { return Ok(None) };
        let ask = || gantry_load::stamp(&root, module).map(Some);
        self.vcs_stamps.lock().expect("no holder panics").entry(module.directory.clone()).or_insert_with(ask).clone()
    }

    /// What the linker needs besides code. `files` may hold `//go:debug` lines. Programs that are kept are `stamped`.
    pub fn program(&self, main: PackageId, files: &[File], stamped: bool) -> Result<Program, String> {
        let Loader { graph, context, .. } = &self.loader;
        let tools = &self.flags.tools;
        let target = context.target;
        let godebug = self.loader.default_godebug(files)?;
        let last = |values: &[String]| values.last().cloned().unwrap_or_default();
        let only_if = |holds: bool| if holds { "true".to_string() } else { String::new() };
        let profile = self.profile(main);
        let profile_name = profile.as_deref().and_then(|path| match self.options.trimpath {
            true => path.file_name(),
            false => Some(path.as_os_str()),
        });
        let level = target.machine().levels.variable;
        let mut settings = vec![
            ("-asmflags", last(&tools.assembler)),
            ("-buildmode", if target.movable { self.flags.build.mode.name() } else { "exe" }.to_string()),
            ("-compiler", "gantry".to_string()),
            ("-cover", only_if(self.flags.test.cover.is_on && graph[main].tests.is_none())),
            ("-gcflags", last(&tools.compiler)),
            // Linker flags may hold paths.
            ("-ldflags", if self.options.trimpath { String::new() } else { last(&tools.linker) }),
            ("-pgo", profile_name.unwrap_or_default().to_string_lossy().into_owned()),
            ("-race", only_if(self.options.races)),
            ("-release", only_if(self.flags.release.is_on)),
            ("-tags", context.tags.extra.join(",")),
            ("-trimpath", only_if(self.options.trimpath)),
            ("DefaultGODEBUG", godebug.clone()),
            ("CGO_ENABLED", u8::from(context.cgo).to_string()),
            ("GOARCH", target.machine().name.to_string()),
            ("GOEXPERIMENT", self.env.get("GOEXPERIMENT")),
            ("GOOS", target.system.name().to_string()),
            (level, Some(self.env.get(level)).filter(|value| !value.is_empty()).unwrap_or(target.level_name().into())),
        ];
        settings.retain(|(_, value)| !value.is_empty());
        if context.cgo && !self.options.trimpath {
            let place = settings.iter().take_while(|(name, _)| *name != "GOARCH").count();
            let names = ["CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS"];
            settings.splice(place..place, names.map(|name| (name, self.env.get(name))));
        }
        let stamp = self.vcs_stamp(main, stamped).map_err(|error| error.to_string())?;
        let goroot = if self.options.trimpath { Path::new("") } else { &context.files.std.root };
        let version = context.tags.experiments.runtime_version(&context.files.std.go_version, context.release);
        let mut strings = vec![
            (Variable::BuildVersion.symbol(), version.into_bytes()),
            (Variable::ModuleInfo.symbol(), gantry_load::build_info(graph, main, &settings, stamp.as_ref())),
            (Variable::DefaultGodebug.symbol(), godebug.into_bytes()),
            (Variable::DefaultGoroot.symbol(), goroot.as_os_str().as_encoded_bytes().to_vec()),
        ];
        if !self.options.unoptimized.is_empty() {
            strings.push((Variable::ForDebugger.symbol(), b"-N".into()));
        }
        let flags = self.tool_flags.of_link(&self.loader, main);
        for (name, value) in flags.iter().flat_map(|flags| &flags.strings) {
            strings.retain(|(other, _)| other != name);
            strings.push((*name, value.clone().into_bytes()));
        }
        let strip_symbols = flags.is_some_and(|flags| flags.strip_symbols);
        let strip_dwarf = flags.and_then(|flags| flags.strip_dwarf).unwrap_or(strip_symbols);
        Ok(Program { main, strings, profile, strip_symbols, strip_dwarf })
    }

    fn profile(&self, main: PackageId) -> Option<PathBuf> {
        match &self.flags.build.pgo {
            _ if self.options.mode != Mode::Release || self.options.release.keep_methods => None,
            Pgo::Off => None,
            Pgo::Auto => Some(self.loader.graph[main].directory.join("default.pgo")).filter(|path| path.is_file()),
            Pgo::File(file) => Some(absolute(&self.loader.context.working_directory, file)),
        }
    }
}
