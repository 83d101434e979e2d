//! The patch trees of a build.

use std::path::{Path, PathBuf};

use gantry_load::{Tree, Trees};

include!(concat!(env!("OUT_DIR"), "/trees.rs"));

/// Where tracebacks and debuggers are told that the embedded trees are. Nothing is read from there.
/// Programs know the runtime's frames by `/src/runtime/`.
const EMBEDDED_ROOT: &str = "/gantry/src";

/// gantry's own trees, embedded or from the checkout that `GANTRY_RUNTIME` names, and then the user's.
pub fn trees(checkout: Option<&Path>, mut user_trees: Vec<PathBuf>) -> Result<Trees, String> {
    // GOFLAGS and the command line may name the same one.
    let mut seen = gantry_base::Set::default();
    user_trees.retain(|root| seen.insert(root.clone()));
    let own = |name, files| Tree {
        root: checkout.unwrap_or(Path::new(EMBEDDED_ROOT)).join(name),
        embedded: checkout.is_none().then_some(files),
    };
    let users = user_trees.into_iter().map(|root| Tree { root, embedded: None });
    let source = std::iter::once(own("patches", SOURCE_PATCHES)).chain(users).collect();
    let trees = Trees { source, alt: own("runtime", ALT_PATCHES) };
    let is_missing = |tree: &&Tree| tree.embedded.is_none() && !tree.root.is_dir();
    if let Some(missing) = trees.source.iter().chain([&trees.alt]).find(is_missing) {
        return Err(format!("the patch tree {} is not a directory", missing.root.display()));
    }
    Ok(trees)
}
