//! `env`, `version` and `clean`.

use std::path::Path;

use gantry_header::target;
use gantry_modules::{GoEnv, Workspace};

use crate::flags::Arguments;
use crate::session::{self, cache_directory};
use crate::{Failure, Outcome};

pub fn version(arguments: &Arguments, _: &GoEnv) -> Outcome {
    if !arguments.operands.is_empty() || !arguments.flags.is_empty() {
        return super::hand_to_go("version with files");
    }
    let (own, go) = (env!("CARGO_PKG_VERSION"), gantry_stdmod::embedded::RELEASE);
    println!("gantry version {own} {go} {}/{}", target::GOOS, target::GOARCH);
    Ok(())
}

fn settings(arguments: &Arguments, env: &GoEnv) -> Outcome<Vec<(String, String)>> {
    let context = session::context(arguments, env)?;
    let workspace =
        Workspace::find(&context.files, env, &context.working_directory, &Default::default()).unwrap_or_default();
    let go_mod = context.working_directory.ancestors().map(|above| above.join("go.mod")).find(|path| path.is_file());
    let text = |path: &Path| path.display().to_string();
    let computed = [
        ("CGO_ENABLED", "0".to_string()),
        ("GANTRY_CACHE", text(&cache_directory(env)?)),
        ("GANTRY_STD", context.files.std.name.clone()),
        ("GOENV", GoEnv::user_file().as_deref().map_or("off".to_string(), text)),
        ("GOHOSTARCH", target::GOARCH.to_string()),
        ("GOHOSTOS", target::GOOS.to_string()),
        ("GOMOD", go_mod.as_deref().map_or("/dev/null".to_string(), text)),
        ("GOROOT", text(&context.files.std.root)),
        ("GOVERSION", context.files.std.release.clone()),
        ("GOWORK", workspace.work.map_or(env.get("GOWORK"), |(path, _)| text(&path))),
    ];
    let or_default = |(name, default): (&'static str, &str)| {
        (name, Some(env.get(name)).filter(|value| !value.is_empty()).unwrap_or(default.into()))
    };
    let defaulted = [("GOOS", target::GOOS), ("GOARCH", target::GOARCH), target::LEVEL].map(or_default);
    let plain =
        "GANTRY_RUNTIME GOBIN GOCACHEPROG GOFLAGS GOMODCACHE GONOPROXY GONOSUMDB GOPATH GOPRIVATE GOPROXY GOSUMDB";
    let plain = plain.split(' ').map(|name| (name, env.get(name)));
    let mut all: Vec<_> =
        computed.into_iter().chain(defaulted).chain(plain).map(|(name, value)| (name.to_string(), value)).collect();
    all.sort();
    Ok(all)
}

pub fn env(arguments: &Arguments, env: &GoEnv) -> Outcome {
    if arguments.is_on("w") || arguments.is_on("u") {
        return super::hand_to_go("env -w");
    }
    let mut shown = settings(arguments, env)?;
    if !arguments.operands.is_empty() {
        let find = |name: &String| {
            shown.iter().find(|(known, _)| known == name).cloned().unwrap_or((name.clone(), env.get(name)))
        };
        shown = arguments.operands.iter().map(find).collect();
    }
    if arguments.is_on("json") {
        println!("{:#}", shown.into_iter().collect::<serde_json::Value>());
    } else if arguments.operands.is_empty() {
        shown.iter().for_each(|(name, value)| println!("{name}='{}'", value.replace('\'', r"'\''")));
    } else {
        shown.iter().for_each(|(_, value)| println!("{value}"));
    }
    Ok(())
}

pub fn clean(arguments: &Arguments, env: &GoEnv) -> Outcome {
    if !arguments.operands.is_empty() || !["cache", "testcache", "modcache"].iter().any(|flag| arguments.is_on(flag)) {
        return Err(Failure::Usage("clean takes -cache, -testcache or -modcache, and no packages".to_string()));
    }
    let cache = cache_directory(env)?;
    let failure = |path: &Path, cause: std::io::Error| {
        format!("removing {}: {}", path.display(), gantry_stdmod::describe(&cause))
    };
    // GANTRY_CACHE may name a directory that holds other things too.
    for entry in std::fs::read_dir(&cache).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if arguments.is_on("cache") && gantry_cache::is_own(&name) {
            std::fs::remove_dir_all(entry.path()).map_err(|cause| failure(&entry.path(), cause))?;
        }
    }
    if arguments.is_on("testcache") {
        gantry_gotest::results::expire(&cache).map_err(|cause| failure(&cache, cause))?;
    }
    let modules = env.get("GOMODCACHE");
    if arguments.is_on("modcache") && modules.starts_with('/') && Path::new(&modules).exists() {
        gantry_modules::remove_tree(Path::new(&modules)).map_err(|cause| failure(Path::new(&modules), cause))?;
    }
    Ok(())
}
