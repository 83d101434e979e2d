//! What the variables of the environment, and the flags that go with them, ask of a build.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gantry_cache::Cache;
use gantry_contract::{Experiments, Target};
use gantry_header::Tags;
use gantry_load::Context;
use gantry_modules::{GoEnv, on_path};
use gantry_stdmod::{FileSystem, Overlay, Std, absolute};

use crate::Outcome;
use crate::flags::{LoadFlags, split_quoted};
use crate::std_in_use::{self, Need};

/// The same for all the names of one file.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// The working directory, by the name in `$PWD` if that is right.
pub fn working_directory() -> Result<PathBuf, String> {
    let named = std::env::var_os("PWD").map(PathBuf::from).filter(|path| path.is_absolute());
    match named.map(|path| absolute(&path, "")).filter(|path| identity(path) == identity(Path::new("."))) {
        Some(path) => Ok(path),
        None => std::env::current_dir().map_err(|cause| format!("cannot find the working directory: {cause}")),
    }
}

pub fn cache_directory(env: &GoEnv) -> Result<PathBuf, String> {
    let (named, of_go) = (env.get("GANTRY_CACHE"), PathBuf::from(env.get("GOCACHE")));
    if !named.is_empty() {
        return Ok(absolute(&working_directory()?, named));
    }
    let default = gantry_modules::user_directory("XDG_CACHE_HOME", ".cache").map(|directory| directory.join("gantry"));
    // Sandboxed builds have no home that can be written, and give go another place.
    if of_go.is_absolute() && default.as_ref().is_none_or(|default| std::fs::create_dir_all(default).is_err()) {
        return Ok(of_go.join("gantry"));
    }
    default.ok_or("there is no cache directory: set GANTRY_CACHE or HOME".to_string())
}

/// In bytes.
fn cache_limit(env: &GoEnv) -> Result<u64, String> {
    match env.get("GANTRY_CACHE_LIMIT").as_str() {
        "" => Ok(gantry_cache::DEFAULT_LIMIT),
        text => text
            .parse::<u32>()
            .map(|megabytes| u64::from(megabytes) << 20)
            .map_err(|_| format!("GANTRY_CACHE_LIMIT={text} is not a number of megabytes")),
    }
}

pub fn local_cache(env: &GoEnv) -> Result<Cache, String> {
    Ok(Cache::new(cache_directory(env)?).with_limit(cache_limit(env)?))
}

pub fn open_cache(env: &GoEnv) -> Result<Cache, String> {
    let program = split_quoted(&env.get("GOCACHEPROG")).map_err(|cause| format!("GOCACHEPROG: {cause}"))?;
    Ok(local_cache(env)?.with_program(program))
}

/// As in `go`, the default is on if there may be a C compiler and the program is for this machine.
pub fn is_cgo_enabled(env: &GoEnv) -> bool {
    match env.get("CGO_ENABLED").as_str() {
        "0" => false,
        "1" => true,
        _ => has_cgo_by_default(env),
    }
}

pub fn has_cgo_by_default(env: &GoEnv) -> bool {
    let has_compiler =
        || std::env::var_os("CC").is_some_and(|name| !name.is_empty()) || on_path("gcc").next().is_some();
    !crate::target::is_cross(env) && has_compiler()
}

pub fn module_options(flags: &LoadFlags, directory: &Path) -> Outcome<gantry_modules::Options> {
    Ok(gantry_modules::Options {
        mode: flags.mode.get()?,
        modfile: flags.modfile.as_ref().map(|file| absolute(directory, file)),
        writable_cache: flags.writable_cache,
        ..Default::default()
    })
}

pub fn context(flags: &LoadFlags, env: &GoEnv, target: Target, std: Std) -> Outcome<Context> {
    let directory = working_directory()?;
    let release = std.release;
    let overlay = flags.overlay.as_ref().map(|file| Overlay::read(file, &directory)).transpose()?;
    let extra = flags.tags.clone().transpose()?.unwrap_or_default();
    let checkout =
        Some(env.get("GANTRY_RUNTIME")).filter(|path| !path.is_empty()).map(|path| absolute(&directory, path));
    let user_trees = flags.patches.iter().map(|tree| absolute(&directory, tree)).collect();
    Ok(Context {
        files: Arc::new(FileSystem { std, overlay: overlay.unwrap_or_default() }),
        target,
        release,
        tags: Tags { target, release, experiments: Experiments::default(), races: false, extra },
        cgo: false,
        programs_have_c: false,
        trees: crate::trees::trees(checkout.as_deref(), user_trees)?,
        working_directory: directory,
    })
}

/// For looking around without building, which works also where the environment asks for a target of `go`'s.
pub fn survey_context(flags: &LoadFlags, env: &GoEnv) -> Outcome<Context> {
    let std = match std_in_use::select(flags, env, Need::Reading) {
        Err(_) if env.get("GANTRY_STD").is_empty() => Std::embedded(),
        std => std?,
    };
    let mut context = context(flags, env, crate::target::read(env).unwrap_or(Target::HOST), std)?;
    context.tags.experiments = crate::target::experiments(env, context.release).unwrap_or_default();
    Ok(context)
}
