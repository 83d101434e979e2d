//! Finds the modules of a command, and loads the packages that it names.

use std::ffi::OsString;

use gantry_base::NeedsGo;
use gantry_load::{Context, Loader, Root};
use gantry_modules::{GoEnv, Modules, path};
use gantry_stdmod::absolute;

use crate::flags::Arguments;
use crate::{Outcome, environment, handover};

/// What a command does with its packages, as far as loading cares.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// `check` and `patch`, which `go` does not have.
    Examine,
    Build,
    /// `run` and `install`, which take `package@version` too.
    Use,
    Test,
}

/// Whether an operand is `package@version`.
pub fn is_versioned(pattern: &str) -> bool {
    pattern.contains('@') && !pattern.ends_with(".go") && !path::is_relative(pattern) && !pattern.starts_with('/')
}

pub fn load(
    context: &Context,
    arguments: &Arguments,
    env: &GoEnv,
    patterns: &[String],
    purpose: Purpose,
) -> Outcome<(Loader, Vec<Root>)> {
    let options = environment::module_options(arguments, &context.working_directory)?;
    let (loader, roots) = load_once(context, env, &options, patterns, purpose)?;
    let has_errors = || roots.iter().any(|root| !loader.graph.errors(&[root.id]).is_empty());
    if options.mode == Some(gantry_modules::Mode::Mod) && loader.graph.needs_go().is_none() && has_errors() {
        update_go_mod(arguments, env, patterns, purpose)?;
        return load_once(context, env, &options, patterns, purpose);
    }
    Ok((loader, roots))
}

fn load_once(
    context: &Context,
    env: &GoEnv,
    options: &gantry_modules::Options,
    patterns: &[String],
    purpose: Purpose,
) -> Outcome<(Loader, Vec<Root>)> {
    let mut patterns = patterns.to_vec();
    let versioned = patterns.iter().find(|pattern| is_versioned(pattern)).cloned();
    let modules = match versioned.as_deref().and_then(|pattern| pattern.split_once('@')) {
        Some((package, query)) if purpose == Purpose::Use => {
            for pattern in &mut patterns {
                let path = pattern.strip_suffix(&format!("@{query}")).filter(|path| !path::is_relative(path));
                *pattern = path
                    .ok_or(format!("{pattern}: all arguments must be import paths at version {query}"))?
                    .to_string();
            }
            Modules::download(&context.files, env, package, query, options)?
        }
        _ => local_modules(context, env, options, &patterns)?,
    };
    let mut loader = Loader::new(context.clone(), modules);
    if purpose == Purpose::Test && names_std(context, &patterns) {
        loader.test_goroot = gantry_load::installed_go(&context.files.std);
    }
    let roots = loader.load(&patterns)?;
    Ok((loader, roots))
}

/// The modules around the working directory, or that of Go's own commands if the patterns name one.
fn local_modules(
    context: &Context,
    env: &GoEnv,
    options: &gantry_modules::Options,
    patterns: &[String],
) -> Outcome<Modules> {
    let files = &context.files;
    let modules = Modules::find(files, env, &context.working_directory, options)?;
    let mode = env.get("GO111MODULE");
    if mode == "auto" && modules.mains.is_empty() {
        return Err(NeedsGo::Setting { name: "GO111MODULE", value: mode, why: environment::NO_GOPATH_MODE }.into());
    }
    let is_command = |pattern: &String| {
        path::below(pattern, "cmd").is_some() && !pattern.ends_with(".go") && !modules.may_provide(pattern)
    };
    if !patterns.iter().any(is_command) {
        return Ok(modules);
    }
    let goroot = gantry_load::installed_go(&files.std)
        .ok_or(format!("the packages under cmd come from an installed {}, and there is none", files.std.release))?;
    Ok(Modules::find(files, env, &goroot.join("src/cmd"), &Default::default())?)
}

/// Whether the patterns may name a package of std.
fn names_std(context: &Context, patterns: &[String]) -> bool {
    let is_in_std =
        |pattern: &str| context.files.std.import_path(&absolute(&context.working_directory, pattern)).is_some();
    is_in_std(".")
        || patterns
            .iter()
            .any(|pattern| if path::is_relative(pattern) { is_in_std(pattern) } else { path::looks_standard(pattern) })
}

/// `-mod=mod` allows `go.mod` and `go.sum` to be brought up to date, which is the `go` command's job.
fn update_go_mod(arguments: &Arguments, env: &GoEnv, patterns: &[String], purpose: Purpose) -> Outcome {
    let mut line = ["list", "-e", "-deps", "-mod=mod", "-f", "{{\"\"}}"].map(OsString::from).to_vec();
    if purpose == Purpose::Test {
        line.push("-test".into());
    }
    let passed = |name: &&str| Some(format!("-{name}={}", arguments.get(name)?).into());
    line.extend(["tags", "modfile", "overlay"].iter().filter_map(passed));
    line.extend(patterns.iter().map(OsString::from));
    let mut go = handover::go_for("-mod=mod", &line, env)?;
    // What it could not mend is reported by the next load.
    let status = go.command.env("GOFLAGS", "-mod=mod").env("CGO_ENABLED", "0").status();
    status.map(drop).map_err(|cause| go.failure(&cause))
}
