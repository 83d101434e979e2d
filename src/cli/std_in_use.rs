//! The std of a command, which decides the release: the one that `GANTRY_STD` names, or else the one that `go` would use.

use std::path::PathBuf;

use gantry_base::{Digest, NeedsGo};
use gantry_cache::Cache;
use gantry_modules::{Distribution, GoEnv, Selector, std_module};
use gantry_stdmod::{Snapshot, Std, stamps};

use crate::environment::{local_cache, module_options, working_directory};
use crate::flags::LoadFlags;
use crate::{Outcome, patch_record};

#[derive(Clone, Copy, PartialEq)]
pub enum Need<'a> {
    /// For a command that makes no program: any std will do where `go`'s cannot be had, whatever the patches say.
    Reading,
    Building,
    /// The toolchain that `go` switches to for `package@version`.
    Toolchain(&'a str),
}

pub fn select(flags: &LoadFlags, env: &GoEnv, need: Need) -> Outcome<Std> {
    let directory = working_directory()?;
    let named = env.get("GANTRY_STD");
    if !named.is_empty() {
        return Ok(std_module::select(&named, env, &directory, &module_options(flags, &directory)?)?);
    }
    let cache = local_cache(env)?;
    let selector = Selector::new(env, &directory, &cache);
    let distribution = match need {
        Need::Reading => selector.selected().or_else(|_| selector.local()).unwrap_or_default(),
        Need::Building => selector.selected()?,
        Need::Toolchain(name) => selector.switched_to(name)?,
    };
    let Some(distribution) = distribution else { return Ok(Std::embedded()) };
    let Indexed { std, objection } = match Indexed::recall(&distribution, &cache) {
        Some(known) => known,
        None => Indexed::make(&distribution, env, &cache)?,
    };
    // The verdict is on the embedded patches, which a checkout replaces.
    let is_binding = need != Need::Reading && env.get("GANTRY_RUNTIME").is_empty();
    match objection {
        Some(objection) if is_binding => {
            Err(NeedsGo::OfModules(format!("gantry's patches may not suit {}: {objection}", distribution.name)).into())
        }
        _ => Ok(std),
    }
}

/// A distribution as the cache has it.
struct Indexed {
    std: Std,
    objection: Option<String>,
}

/// The paths whose change makes an entry stale, their stamps, the objection, and the snapshot's digest, index and data.
type Entry = [&'static [u8]; 6];

impl Indexed {
    fn key(distribution: &Distribution) -> Digest {
        Digest::of(&("std", gantry_cache::compiler_identity(), &distribution.root, &distribution.name))
    }

    fn recall(distribution: &Distribution, cache: &Cache) -> Option<Indexed> {
        let [watched, stamps, objection, digest, index, data]: Entry = cache.get(Indexed::key(distribution))?;
        if stamps::of_paths(str::from_utf8(watched).ok()?.lines().map(PathBuf::from)).0 != stamps {
            return None;
        }
        let (snapshot, digest) = (Snapshot { index, data }, Digest(digest.try_into().ok()?));
        let std = Std::of_snapshot(distribution.root.clone(), &distribution.name, snapshot, digest).ok()?;
        Some(Indexed { std, objection: (!objection.is_empty()).then(|| String::from_utf8_lossy(objection).into()) })
    }

    fn make(distribution: &Distribution, env: &GoEnv, cache: &Cache) -> Outcome<Indexed> {
        let Distribution { root, name } = distribution;
        let unreadable = |cause| NeedsGo::OfModules(format!("the std of {name} cannot be read: {cause}"));
        let snapshot = Snapshot::take(root).map_err(unreadable)?;
        let digest = Digest::of(&(Digest::of_bytes(snapshot.index), Digest::of_bytes(snapshot.data)));
        let std = Std::of_snapshot(root.clone(), name, snapshot, digest)?;
        let verdict = gantry_base::parallel::on_large_stack(|| patch_record::judge(std.clone()))?;

        let mut watched = vec![root.join("VERSION")];
        // Every build looks at these, and what is in the module cache never changes.
        let module_cache = env.get("GOMODCACHE");
        if module_cache.is_empty() || !root.starts_with(module_cache) {
            watched.extend(verdict.examined);
        }
        let lines: String = watched.iter().map(|path| format!("{}\n", path.display())).collect();
        let stamps = stamps::of_paths(watched);
        let objection = verdict.objection.as_deref().unwrap_or_default().as_bytes();
        let entry = [lines.as_bytes(), &stamps.0, objection, &digest.0, snapshot.index, snapshot.data];
        // Without the entry the next command only does this again.
        let _ = cache.put(Indexed::key(distribution), entry);
        Ok(Indexed { std, objection: verdict.objection })
    }
}
