//! `clean`.

use std::ffi::OsString;
use std::path::Path;

use super::Invocation;
use crate::environment::cache_directory;
use crate::go_command::Go;
use crate::{Outcome, handover};

fn turned_on(switches: &[(bool, &'static str)]) -> impl Iterator<Item = &'static str> {
    switches.iter().filter(|(is_on, _)| *is_on).map(|&(_, spelling)| spelling)
}

pub fn clean(invocation: &Invocation) -> Outcome {
    let Invocation { arguments, env, .. } = invocation;
    let flags = &arguments.flags.clean;
    let own = [(flags.cache, "-cache"), (flags.test_cache, "-testcache"), (flags.module_cache, "-modcache")];
    match turned_on(&own).next() {
        Some(flag) if !arguments.operands.is_empty() => {
            return Err(format!("clean {flag} cannot be used with package arguments").into());
        }
        Some(_) if !flags.dry_run => {}
        _ => return invocation.forward("clean"),
    }
    let cache = cache_directory(env)?;
    let failure = |path: &Path, cause: std::io::Error| {
        format!("removing {}: {}", path.display(), gantry_stdmod::describe(&cause))
    };
    // GANTRY_CACHE may name a directory that holds other things too.
    for entry in std::fs::read_dir(&cache).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if flags.cache && gantry_cache::is_own(&name) {
            std::fs::remove_dir_all(entry.path()).map_err(|cause| failure(&entry.path(), cause))?;
        }
    }
    if flags.test_cache {
        gantry_gotest::results::expire(&cache).map_err(|cause| failure(&cache, cause))?;
    }
    let modules = env.get("GOMODCACHE");
    if flags.module_cache && modules.starts_with('/') && Path::new(&modules).exists() {
        gantry_modules::remove_tree(Path::new(&modules)).map_err(|cause| failure(Path::new(&modules), cause))?;
    }
    // What was handed over is cached by go.
    let mut of_go = vec![(flags.fuzz_cache, "-fuzzcache"), (flags.installed, "-i"), (flags.recursive, "-r")];
    if handover::is_allowed(env)? {
        of_go.extend([(flags.cache, "-cache"), (flags.test_cache, "-testcache")]);
    }
    let line: Vec<OsString> = std::iter::once("clean").chain(turned_on(&of_go)).map(OsString::from).collect();
    match Go::find(&line, env) {
        Some(go) if line.len() > 1 => go.run(),
        _ => Ok(()),
    }
}
