//! `clean`.

use std::ffi::OsString;
use std::path::Path;

use super::Invocation;
use crate::environment::cache_directory;
use crate::go_command::Go;
use crate::{Outcome, handover};

pub fn clean(invocation: &Invocation) -> Outcome {
    let Invocation { arguments, env, .. } = invocation;
    let cache_flag = ["cache", "testcache", "modcache"].into_iter().find(|flag| arguments.is_on(flag));
    match cache_flag {
        Some(flag) if !arguments.operands.is_empty() => {
            return Err(format!("clean -{flag} cannot be used with package arguments").into());
        }
        Some(_) if !arguments.is_on("n") => {}
        _ => return invocation.forward("clean"),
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
    // What was handed over is cached by go.
    let mut of_go = vec!["fuzzcache", "i", "r"];
    if handover::is_allowed(env)? {
        of_go.extend(["cache", "testcache"]);
    }
    let flags = of_go.into_iter().filter(|flag| arguments.is_on(flag)).map(|flag| format!("-{flag}"));
    let line: Vec<OsString> = ["clean".to_string()].into_iter().chain(flags).map(OsString::from).collect();
    match Go::find(&line, env) {
        Some(go) if line.len() > 1 => go.run(),
        _ => Ok(()),
    }
}
