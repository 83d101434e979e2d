//! Decides which checkout, if any, a program is stamped from.
//!
//! The working directory picks the checkout. It can serve if it also holds the main package and its module, and if its
//! system is installed. `-buildvcs` says which obstacles are errors, and which only leave the program unstamped.

use std::path::{Path, PathBuf};

use gantry_contract::Release;
use gantry_modules::{is_debug_setting_on, on_path};

use crate::{Context, Package};

/// The value of `-buildvcs`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stamping {
    Never,
    #[default]
    Auto,
    Required,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum VcsError {
    #[error("error obtaining VCS status: {0}\n\tUse -buildvcs=false to disable VCS stamping.")]
    Obstacle(#[from] Obstacle),
    #[error("only go stamps a program from a checkout of {0}")]
    NotGit(&'static str),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("multiple VCS detected: {} in {:?}, and {} in {:?}", .inner.tool, .inner.root, .outer.tool, .outer.root)]
    Nested { inner: Checkout, outer: Checkout },
    #[error("{what} is in repository {root:?} but current directory is in repository {expected:?}")]
    Elsewhere { what: &'static str, root: PathBuf, expected: PathBuf },
    #[error("directory {0:?} is not using a known version control system")]
    Unversioned(PathBuf),
    #[error("exec: {0:?}: executable file not found in $PATH")]
    NotInstalled(&'static str),
    /// How `git` failed.
    #[error("{0}")]
    Git(String),
}

impl VcsError {
    /// A line to be said before the error.
    pub fn advice(&self) -> Option<String> {
        let VcsError::Obstacle(Obstacle::NotInstalled(tool)) = *self else { return None };
        let name = if tool == GIT { "Git" } else { tool };
        Some(format!("missing {name} command. See https://golang.org/s/gogetcmd"))
    }
}

const GIT: &str = "git";
const BAZAAR: &str = "bzr";

/// What the root of a checkout holds, and the system's tool. Only a directory has a name that ends in a slash.
const MARKS: [(&str, &str); 6] = [
    (".hg/", "hg"),
    (".git/", GIT),
    (".svn/", "svn"),
    (".bzr/", BAZAAR),
    (".fslckout", "fossil"),
    ("_FOSSIL_", "fossil"),
];

/// Go 1.27 has dropped Bazaar, and takes Git's worktrees and submodules for checkouts.
fn is_root(directory: &Path, mark: &str, tool: &str, release: Release) -> bool {
    let has_mark = directory.join(mark).metadata().is_ok_and(|found| found.is_dir() == mark.ends_with('/'));
    match tool {
        BAZAAR if release >= Release::Go127 => false,
        GIT if release >= Release::Go127 => has_mark || links_to_git_directory(directory),
        _ => has_mark,
    }
}

fn links_to_git_directory(directory: &Path) -> bool {
    let link = directory.join(".git");
    let text = if link.is_file() { std::fs::read_to_string(link).unwrap_or_default() } else { String::new() };
    let target = text.strip_prefix("gitdir:").unwrap_or_default().trim();
    !target.is_empty() && directory.join(target).is_dir()
}

#[derive(Clone, Debug)]
pub struct Checkout {
    tool: &'static str,
    root: PathBuf,
}

/// All the checkouts that a directory is in, from the inside out.
struct Nest(Vec<Checkout>);

impl Nest {
    fn around(directory: &Path, release: Release) -> Nest {
        let mut checkouts = Vec::new();
        for root in directory.ancestors() {
            for (mark, tool) in MARKS {
                if is_root(root, mark, tool, release) {
                    checkouts.push(Checkout { tool, root: root.into() });
                }
            }
        }
        Nest(checkouts)
    }

    /// The one that counts. A nest must be all Git's, lest a download pose as a checkout of another system.
    fn owner(&self) -> Result<Option<&Checkout>, Obstacle> {
        let Some((inner, outers)) = self.0.split_first() else { return Ok(None) };
        match outers.iter().find(|outer| inner.tool != GIT || outer.tool != GIT) {
            Some(outer) if !is_debug_setting_on("allowmultiplevcs") => {
                Err(Obstacle::Nested { inner: inner.clone(), outer: outer.clone() })
            }
            _ => Ok(Some(inner)),
        }
    }
}

impl Checkout {
    fn check_owns(&self, what: &'static str, directory: &Path, release: Release) -> Result<(), Obstacle> {
        match Nest::around(directory, release).owner()? {
            None => Err(Obstacle::Unversioned(directory.into())),
            Some(owner) if owner.root == self.root => Ok(()),
            Some(owner) => Err(Obstacle::Elsewhere { what, root: owner.root.clone(), expected: self.root.clone() }),
        }
    }

    fn check_installed(&self) -> Result<(), Obstacle> {
        on_path(self.tool).next().map(drop).ok_or(Obstacle::NotInstalled(self.tool))
    }
}

/// The root of the Git checkout that `program` is stamped from.
pub fn stamped_repository(
    program: &Package,
    context: &Context,
    stamping: Stamping,
) -> Result<Option<PathBuf>, VcsError> {
    let (working_directory, release) = (context.working_directory.as_path(), context.release);
    let Some(module) = &program.module else { return Ok(None) };
    let is_downloaded = !module.is_main || !module.version.is_empty();
    if stamping == Stamping::Never || is_downloaded {
        return Ok(None);
    }
    let nest = Nest::around(working_directory, release);
    let overlaps_module = |checkout: &&Checkout| {
        module.directory.starts_with(&checkout.root) || checkout.root.starts_with(&module.directory)
    };
    let Some(checkout) = nest.owner()?.filter(overlaps_module) else { return Ok(None) };

    let places = [("main package", &program.directory), ("main module", &module.directory)];
    let mut elsewhere = places.into_iter().filter(|(_, directory)| *directory != working_directory);
    let layout = elsewhere.try_for_each(|(what, directory)| checkout.check_owns(what, directory, release));
    match (stamping, layout, checkout.check_installed()) {
        (Stamping::Auto, Err(Obstacle::Elsewhere { .. }), _) | (Stamping::Auto, _, Err(_)) => Ok(None),
        (_, Err(obstacle), _) | (_, _, Err(obstacle)) => Err(obstacle.into()),
        _ if checkout.tool == GIT => Ok(Some(checkout.root.clone())),
        _ => Err(VcsError::NotGit(checkout.tool)),
    }
}
