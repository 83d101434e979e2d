//! The target that the environment asks for, and the variables that ask for what gantry cannot make.

use std::path::Path;

use gantry_base::NeedsGo;
use gantry_contract::{Architecture, Experiments, Levels, Release, System, Target};
use gantry_modules::GoEnv;
use gantry_stdmod::{embedded, pack};

use crate::Outcome;
use crate::flags::{BuildMode, Flags};

pub const NO_FIPS: &str = "gantry's executables are not FIPS modules";
const ONLY_AMD64: &str = "gantry has it only for amd64";
pub const NO_GOPATH_MODE: &str = "gantry has no GOPATH mode";

pub fn read(env: &GoEnv) -> Result<Target, NeedsGo> {
    let only_targets = || {
        let names: Vec<String> = Target::all().map(|target| target.to_string()).collect();
        format!("gantry builds only for {}", names.join(", "))
    };
    let system = meaning(env, "GOOS", System::named, only_targets)?.unwrap_or(Target::HOST.system);
    let architecture = meaning(env, "GOARCH", Architecture::named, only_targets)?.unwrap_or(Target::HOST.architecture);
    let plain = Target { system, architecture, ..Target::default() };
    let Levels { variable, names, .. } = plain.machine().levels;
    let only_levels = || format!("the levels are {} to {}", names[0], names[names.len() - 1]);
    Ok(meaning(env, variable, |name| plain.at_level(name), only_levels)?.unwrap_or(plain))
}

/// Whether the environment asks for another kind of machine than this one.
pub fn is_cross(env: &GoEnv) -> bool {
    let differs = |name, host: &str| ![host, ""].contains(&env.get(name).as_str());
    differs("GOOS", Target::HOST.system.name()) || differs("GOARCH", Target::HOST.machine().name)
}

pub fn for_build_mode(target: Target, flags: &Flags, env: &GoEnv) -> Outcome<Target> {
    let mode = flags.build.mode;
    let (flag, movable) = (format!("-buildmode={}", mode.name()), mode == BuildMode::Pie || mode.is_library());
    if movable && flags.build.races {
        return Err(NeedsGo::Flag { flag, why: "gantry's race detector needs a fixed address" }.into());
    }
    if !target.machine().links_c && (movable || flags.build.races) {
        let (flag, why) = if movable { (flag, ONLY_AMD64) } else { ("-race".to_string(), ONLY_AMD64) };
        return Err(NeedsGo::Flag { flag, why }.into());
    }
    if flags.release.native_cpu.is_given() && target.architecture != Target::HOST.architecture {
        return Err(crate::Failure::Usage(format!("-cpu=native cannot describe a processor for {target}")));
    }
    if mode.is_library() && !crate::environment::is_cgo_enabled(env) {
        return Err(crate::report::plain_error(format!(
            "{flag} requires external (cgo) linking, but cgo is not enabled"
        )));
    }
    Ok(Target { movable, ..target })
}

/// What a variable means, if it is set. `why` explains a value that has no meaning.
fn meaning<T>(
    env: &GoEnv,
    name: &'static str,
    parse: impl Fn(&str) -> Option<T>,
    why: impl Fn() -> String,
) -> Result<Option<T>, NeedsGo> {
    let value = env.get(name);
    if value.is_empty() {
        return Ok(None);
    }
    parse(&value).map(Some).ok_or_else(|| NeedsGo::Setting { name, value, why: why().leak() })
}

pub fn experiments(env: &GoEnv, release: Release) -> Outcome<Experiments> {
    let value = env.get("GOEXPERIMENT");
    let experiments = Experiments::parse(&value, release).map_err(|cause| crate::Failure::Usage(cause.to_string()))?;
    let Some(word) = experiments.unsupported(release) else { return Ok(experiments) };
    Err(NeedsGo::Setting { name: "GOEXPERIMENT", value, why: format!("{word} is more than a build tag").leak() }.into())
}

/// Finds a variable that asks for a kind of Go that gantry does not compile.
pub fn check_variant(env: &GoEnv) -> Result<(), NeedsGo> {
    let check = |name, is_accepted: &dyn Fn(&str) -> bool, why: &str| {
        meaning(env, name, |value| is_accepted(value).then_some(()), || why.to_string()).map(drop)
    };
    let suits = |root: &str| !env.get("GANTRY_STD").is_empty() || !holds_other_go(Path::new(root));
    check("GOFIPS140", &|value| value == "off", NO_FIPS)?;
    check("GOROOT", &suits, "it does not hold a Go that gantry compiles")?;
    check("GO111MODULE", &|value| matches!(value, "on" | "auto"), NO_GOPATH_MODE)
}

/// Whether `go` would build with a release that gantry does not implement. gantry needs no GOROOT, so one that
/// is not there does not matter.
fn holds_other_go(root: &Path) -> bool {
    if root == Path::new(embedded::GOROOT) || !root.is_dir() {
        return false;
    }
    let version_file = std::fs::read(root.join("VERSION")).unwrap_or_default();
    Release::of_version(pack::go_version(&version_file)).is_none()
}
