//! `install` and `run` of `package@query`: the module that holds the package stands in for a main module.

use std::sync::Arc;

use gantry_stdmod::{FileSystem, Std};

use crate::error::Fault;
use crate::go_command::{Go, Installation};
use crate::modfile::{Kind, ModFile};
use crate::proxy::{self, Failure, Proxy};
use crate::sums::Part;
use crate::supply::Supply;
use crate::{Error, GoEnv, ModuleVersion, Modules, Options, path, query, toolchain};

impl Installation {
    /// Lets `go`, if there is one, resolve arguments of the form `package@query`.
    pub fn plan(arguments: &[String], options: &Options) -> Result<Option<Installation>, Error> {
        split_arguments(arguments)?;
        Go::find().map(|go| go.plan_install(arguments, options)).transpose()
    }

    /// The toolchain that `go` switches to, if `std` is too old for the module.
    pub fn toolchain_in_place_of(&self, std: &Std) -> Option<&str> {
        let (required, name) = self.switch.as_ref()?;
        (*required > toolchain::own_version(std)).then_some(name)
    }
}

impl Modules {
    /// The modules for arguments of the form `package@query`, and the patterns of the packages to load from them.
    pub fn download(
        files: &Arc<FileSystem>,
        env: &GoEnv,
        arguments: &[String],
        options: &Options,
        plan: Option<Installation>,
    ) -> Result<(Modules, Vec<String>), Error> {
        let (patterns, query) = split_arguments(arguments)?;
        let mut supply = Supply::new(files, env, options);
        let Some(plan) = plan else {
            let (root, file) = find_root(&mut supply, env, &patterns[0], query)?;
            if let Some(other) = patterns.iter().find(|pattern| path::below(pattern, &root.path).is_none()) {
                return Err(format!("package {other} not provided by module {root}").into());
            }
            return Ok((Modules::of_download(files, supply, root, file, None)?, patterns));
        };
        if plan.programs.is_empty() {
            return Err(Error::NeedsGo(format!("{} names no program", arguments[0])));
        }
        for (module, hash) in &plan.hashes {
            supply.sums()?.record(module, Part::Zip, hash)?;
        }
        // `go` has just checked this file. The zip's own go.mod may differ or be missing, and does not count.
        let go_mod = supply.store.read(&plan.root, "mod");
        let go_mod = go_mod.ok_or_else(|| format!("{}: go.mod is not in the module cache", plan.root))?;
        let file = ModFile::parse("go.mod", &go_mod, Kind::Dependency)?;
        let others = plan.hashes.into_keys().filter(|module| *module != plan.root);
        let selection = others.map(|module| (module.path, module.version)).collect();
        Ok((Modules::of_download(files, supply, plan.root, file, Some(selection))?, plan.programs))
    }
}

/// The patterns, of which there is at least one, and the query that they share.
fn split_arguments(arguments: &[String]) -> Result<(Vec<String>, &str), String> {
    let first = arguments.iter().find_map(|argument| Some((argument, argument.split_once('@')?.1)));
    let (first, query) = first.ok_or("no argument is of the form package@version")?;
    if query.is_empty() {
        return Err(format!("{first}: version must not be empty"));
    }
    let pattern = |argument: &String| {
        let problem = match argument.strip_suffix(query).and_then(|rest| rest.strip_suffix('@')) {
            None => format!("all arguments must refer to packages in the same module at the same version (@{query})"),
            Some(pattern) if path::is_relative(pattern) => {
                "argument must be a package path, not a relative path".into()
            }
            Some(pattern) if pattern.starts_with('/') => "argument must be a package path, not an absolute path".into(),
            Some(pattern) => return Ok(pattern.to_string()),
        };
        Err(format!("{argument}: {problem}"))
    };
    Ok((arguments.iter().map(pattern).collect::<Result<_, _>>()?, query))
}

/// Finds, with our own client, the module that has `pattern`, and reads its `go.mod`.
fn find_root(supply: &mut Supply, env: &GoEnv, pattern: &str, query: &str) -> Result<(ModuleVersion, ModFile), Fault> {
    let argument = format!("{pattern}@{query}");
    let directory =
        pattern.split_once("...").map_or(pattern, |(head, _)| head.rsplit_once('/').map_or("", |(top, _)| top));
    path::check_import_path(directory).map_err(|cause| format!("{argument}: {cause}"))?;
    supply.check_exempt(directory)?;
    let paths: Vec<&str> = path::prefixes(directory).filter(|prefix| path::check_module_path(prefix).is_ok()).collect();
    let has_directory = |supply: &Supply, module: &ModuleVersion| {
        supply.store.directory(module).join(path::below(directory, &module.path).unwrap_or_default()).is_dir()
    };
    let mut exact = paths.iter().map(|path| ModuleVersion::new(path, query));
    let candidates = match exact.find(|module| supply.store.check(module).is_ok() && has_directory(supply, module)) {
        Some(cached) => vec![cached],
        None => proxy::first_answer(env, |proxy| offered(proxy, &paths, query))
            .map_err(|failure| failure.into_fault(&argument))?,
    };
    for module in &candidates {
        supply.fetch_files(module, pattern, Vec::new())?;
        if !has_directory(supply, module) {
            continue;
        }
        let mut file = ModFile::parse("go.mod", &supply.fetch_go_mod(module, pattern, Vec::new())?, Kind::Main)?;
        if file.module != module.path {
            return Err(format!("{argument}: {module}: module declares its path as: {}", file.module).into());
        }
        if !file.replaces.is_empty() || !file.excludes.is_empty() {
            let cause = "its go.mod has replace or exclude directives, which apply only to a main module";
            return Err(format!("{argument} (in {module}):\n\t{cause}").into());
        }
        // These too apply only to a main module.
        file.godebug.clear();
        return Ok((module.clone(), file));
    }
    Err(format!("{argument}: module {} found, but does not contain package {pattern}", candidates[0]).into())
}

/// Those of `paths` that one proxy has a version of, which is at least one. A later proxy hears of none of the paths
/// once an earlier one has any.
fn offered(proxy: &Proxy, paths: &[&str], query: &str) -> Result<Vec<ModuleVersion>, Failure> {
    let (mut found, mut absence) = (Vec::new(), None);
    for path in paths {
        match query::resolve(proxy, path, query) {
            Ok(version) => found.push(ModuleVersion::new(path, &version)),
            Err(failure @ Failure::Absent(_)) => absence = absence.or(Some(failure)),
            Err(failure) if found.is_empty() => return Err(failure),
            // A failure at a shorter path does not matter once a longer one is found.
            Err(_) => {}
        }
    }
    if found.is_empty() {
        return Err(absence.unwrap_or_else(|| "no part of it is a valid module path".to_string().into()));
    }
    Ok(found)
}
