//! What the variables of the environment, and the flags that go with them, ask of a build.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gantry_base::NeedsGo;
use gantry_cache::Cache;
use gantry_header::{Tags, target};
use gantry_load::Context;
use gantry_modules::{GoEnv, on_path, std_module};
use gantry_stdmod::{FileSystem, Overlay, absolute, embedded, pack};

use crate::Outcome;
use crate::flags::{Arguments, split_quoted};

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

pub fn open_cache(env: &GoEnv) -> Result<Cache, String> {
    let program = split_quoted(&env.get("GOCACHEPROG")).map_err(|cause| format!("GOCACHEPROG: {cause}"))?;
    Ok(Cache::new(cache_directory(env)?).with_limit(cache_limit(env)?).with_program(program))
}

/// Finds a variable that asks for another kind of executable than gantry makes.
pub fn check_target(env: &GoEnv) -> Result<(), NeedsGo> {
    const ONE_TARGET: &str = "gantry builds only for linux/amd64";
    let is_on_anyway = |list: &str| list.split(',').all(|name| target::has_tag(&format!("goexperiment.{name}")));
    let check = |name, is_accepted: &dyn Fn(&str) -> bool, why| match env.get(name) {
        value if value.is_empty() || is_accepted(&value) => Ok(()),
        value => Err(NeedsGo::Setting { name, value, why }),
    };
    check("GOOS", &|value| value == target::GOOS, ONE_TARGET)?;
    check("GOARCH", &|value| value == target::GOARCH, ONE_TARGET)?;
    check(target::LEVEL.0, &|value| target::LEVELS.contains(&value), "the levels are v1 to v4")?;
    check("GOEXPERIMENT", &is_on_anyway, "gantry has only the experiments that are on by default")?;
    check("GOFIPS140", &|value| value == "off", NO_FIPS)?;
    check("GOROOT", &|root| !holds_other_go(Path::new(root)), "it does not hold the Go that gantry compiles")?;
    check("GO111MODULE", &|value| matches!(value, "on" | "auto"), NO_GOPATH_MODE)
}

/// Whether `go` would build with something else than a point release of our Go. gantry needs no GOROOT, so one that is
/// not there does not matter.
fn holds_other_go(root: &Path) -> bool {
    let version = || std::fs::read(root.join("VERSION")).unwrap_or_default();
    root != Path::new(embedded::GOROOT) && root.is_dir() && pack::supported_release(&version()).is_err()
}

pub const NO_FIPS: &str = "gantry's executables are not FIPS modules";
pub const NO_GOPATH_MODE: &str = "gantry has no GOPATH mode";

/// Whether `go` would enable cgo: by default it does if it may have a C compiler.
pub fn go_has_cgo(env: &GoEnv) -> bool {
    match env.get("CGO_ENABLED").as_str() {
        "0" => false,
        "1" => true,
        _ => has_c_compiler(),
    }
}

pub fn has_c_compiler() -> bool {
    std::env::var_os("CC").is_some_and(|name| !name.is_empty()) || on_path("gcc").next().is_some()
}

/// The value of `-tags`. Its older form, with spaces, still works.
pub fn user_tags(arguments: &Arguments) -> Result<Vec<String>, String> {
    let list = arguments.get("tags").unwrap_or_default();
    if !list.contains([' ', '\'']) {
        return Ok(list.split(',').filter(|tag| !tag.is_empty()).map(String::from).collect());
    }
    let tags = split_quoted(list).map_err(|cause| format!("-tags: {cause}"))?;
    if tags.iter().any(|tag| tag.contains(',')) {
        return Err("-tags space-separated list contains comma".to_string());
    }
    Ok(tags)
}

/// The index of GOAMD64 among the levels.
pub fn processor_level(env: &GoEnv) -> usize {
    target::LEVELS.iter().position(|&level| level == env.get(target::LEVEL.0)).unwrap_or(0)
}

pub fn module_options(arguments: &Arguments, directory: &Path) -> Outcome<gantry_modules::Options> {
    use gantry_modules::Mode::{Mod, Readonly, Vendor};
    Ok(gantry_modules::Options {
        mode: arguments.choice("mod", &[("readonly", Readonly), ("vendor", Vendor), ("mod", Mod)])?,
        modfile: arguments.get("modfile").map(|file| absolute(directory, file)),
        writable_cache: arguments.is_on("modcacherw"),
        ..Default::default()
    })
}

pub fn context(arguments: &Arguments, env: &GoEnv) -> Outcome<Context> {
    let directory = working_directory()?;
    let std = std_module::select(&env.get("GANTRY_STD"), env, &directory, &module_options(arguments, &directory)?)?;
    let overlay = arguments.get("overlay").map(|file| Overlay::read(Path::new(file), &directory)).transpose()?;
    let checkout =
        Some(env.get("GANTRY_RUNTIME")).filter(|path| !path.is_empty()).map(|path| absolute(&directory, path));
    let user_trees = arguments.all("patches").map(|tree| absolute(&directory, tree)).collect();
    let levels = target::LEVELS[1..=processor_level(env)].iter().map(|level| format!("{}.{level}", target::GOARCH));
    Ok(Context {
        files: Arc::new(FileSystem { std, overlay: overlay.unwrap_or_default() }),
        target: gantry_contract::Target { level: processor_level(env) as u8, ..Default::default() },
        release: gantry_contract::Release::NEWEST,
        tags: Tags(user_tags(arguments)?.into_iter().chain(levels).collect()),
        go_has_cgo: false,
        trees: crate::trees::trees(checkout.as_deref(), user_trees)?,
        working_directory: directory,
    })
}
