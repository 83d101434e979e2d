//! Finds the modules of a command, and loads the packages that it names.

use gantry_base::NeedsGo;
use gantry_load::{Context, Loader, PackageId, Root};
use gantry_modules::{GoEnv, Installation, Modules, Options, path};
use gantry_stdmod::absolute;

use crate::flags::LoadFlags;
use crate::{Failure, Outcome, environment};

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

fn names_versions(patterns: &[String], purpose: Purpose) -> bool {
    purpose == Purpose::Use && patterns.iter().any(|pattern| is_versioned(pattern))
}

fn module_options(context: &Context, flags: &LoadFlags, patterns: &[String], purpose: Purpose) -> Outcome<Options> {
    let mut options = environment::module_options(flags, &context.working_directory)?;
    options.demand = gantry_modules::Demand {
        patterns: patterns.to_vec(),
        with_tests: purpose == Purpose::Test,
        tags: context.tags.extra.clone(),
        overlay: flags.overlay.as_ref().map(|file| absolute(&context.working_directory, file)),
    };
    Ok(options)
}

/// What `go` makes of operands of the form `package@version`. It comes before loading, since it may change the std.
pub fn plan_installation(
    context: &Context,
    flags: &LoadFlags,
    patterns: &[String],
    purpose: Purpose,
) -> Outcome<Option<Installation>> {
    if !names_versions(patterns, purpose) {
        return Ok(None);
    }
    Ok(Installation::plan(patterns, &module_options(context, flags, patterns, purpose)?)?)
}

pub fn load(
    context: &Context,
    flags: &LoadFlags,
    env: &GoEnv,
    patterns: &[String],
    purpose: Purpose,
    plan: Option<Installation>,
) -> Outcome<(Loader, Vec<Root>)> {
    let options = module_options(context, flags, patterns, purpose)?;
    if names_versions(patterns, purpose) {
        let (modules, programs) = Modules::download(&context.files, env, patterns, &options, plan)?;
        return load_from(context, modules, &programs, purpose);
    }
    let load = || load_from(context, local_modules(context, env, &options, patterns)?, patterns, purpose);
    if options.mode != Some(gantry_modules::Mode::Mod) || patterns.iter().any(|pattern| is_versioned(pattern)) {
        return load();
    }
    // `-mod=mod` allows `go.mod` and `go.sum` to be brought up to date, which is the `go` command's job.
    let is_outdated = match load() {
        Ok((loader, roots)) if purpose == Purpose::Test => fails_with_tests(loader, &roots),
        Ok((loader, roots)) if !fails(&loader, roots.iter().map(|root| root.id)) => return Ok((loader, roots)),
        Ok(_) | Err(Failure::Error(_)) => true,
        Err(other) => return Err(other),
    };
    if is_outdated {
        gantry_modules::update_go_mod(&context.working_directory, &options)?;
    }
    load()
}

fn fails(loader: &Loader, roots: impl Iterator<Item = PackageId>) -> bool {
    loader.graph.needs_go().is_none() && !loader.graph.errors(&roots.collect::<Vec<_>>()).is_empty()
}

fn fails_with_tests(mut loader: Loader, roots: &[Root]) -> bool {
    let mut packages: Vec<PackageId> = roots.iter().map(|root| root.id).collect();
    for tests in roots.iter().filter_map(|root| loader.test_packages(root.id, false)) {
        packages.extend(tests.external.into_iter().chain([tests.internal]));
    }
    fails(&loader, packages.into_iter())
}

fn load_from(
    context: &Context,
    modules: Modules,
    patterns: &[String],
    purpose: Purpose,
) -> Outcome<(Loader, Vec<Root>)> {
    let mut loader = Loader::new(context.clone(), modules);
    if purpose == Purpose::Test && names_std(context, patterns) {
        loader.test_goroot = gantry_load::installed_go(&context.files.std);
    }
    let roots = loader.load(patterns)?;
    Ok((loader, roots))
}

/// The modules around the working directory, or that of Go's own commands if the patterns name one.
fn local_modules(context: &Context, env: &GoEnv, options: &Options, patterns: &[String]) -> Outcome<Modules> {
    let files = &context.files;
    let modules = Modules::find(files, env, &context.working_directory, options)?;
    let mode = env.get("GO111MODULE");
    if mode == "auto" && modules.mains.is_empty() {
        return Err(NeedsGo::Setting { name: "GO111MODULE", value: mode, why: crate::target::NO_GOPATH_MODE }.into());
    }
    let is_command = |pattern: &String| {
        path::below(pattern, "cmd").is_some() && !pattern.ends_with(".go") && !modules.may_provide(pattern)
    };
    if !patterns.iter().any(is_command) {
        return Ok(modules);
    }
    let goroot = gantry_load::installed_go(&files.std)
        .ok_or(format!("the packages under cmd come from an installed {}, and there is none", files.std.go_version))?;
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
