//! Finds the checkout that a program is stamped from.

use std::path::{Path, PathBuf};

use gantry_modules::{Error, is_debug_setting_on, on_path};

use crate::Package;

/// Each system's program, the name at the root of its checkouts, and whether that is a directory.
const MARKS: [(&str, &str, bool); 6] = [
    ("hg", ".hg", true),
    ("git", ".git", true),
    ("svn", ".svn", true),
    ("bzr", ".bzr", true),
    ("fossil", ".fslckout", false),
    ("fossil", "_FOSSIL_", false),
];

struct Checkout<'a> {
    program: &'static str,
    root: &'a Path,
}

pub(crate) fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Verbatim(format!("error obtaining VCS status: {cause}\n\tUse -buildvcs=false to disable VCS stamping."))
}

/// The innermost checkout around `directory`. Only Git's may be nested, lest one pose as another system's.
fn checkout_around(directory: &Path) -> Result<Option<Checkout<'_>>, Error> {
    let mut checkouts = directory.ancestors().flat_map(|root| {
        let is_marked = move |&&(_, name, is_directory): &&(&str, &str, bool)| {
            root.join(name).metadata().is_ok_and(|metadata| metadata.is_dir() == is_directory)
        };
        MARKS.iter().filter(is_marked).map(move |&(program, ..)| Checkout { program, root })
    });
    let Some(inner) = checkouts.next() else { return Ok(None) };
    match checkouts.find(|outer| (inner.program, outer.program) != ("git", "git")) {
        Some(outer) if !is_debug_setting_on("allowmultiplevcs") => Err(failure(format_args!(
            "multiple VCS detected: {} in {:?}, and {} in {:?}",
            inner.program, inner.root, outer.program, outer.root
        ))),
        _ => Ok(Some(inner)),
    }
}

/// The root of the Git checkout that a program is stamped from: the one that holds the program, its module and the
/// working directory. With `required`, as for `-buildvcs=true`, a checkout that cannot serve is an error.
pub fn stamped_repository(
    program: &Package,
    working_directory: &Path,
    required: bool,
) -> Result<Option<PathBuf>, Error> {
    let Some(module) = program.module.as_ref().filter(|module| module.is_main && module.version.is_empty()) else {
        return Ok(None);
    };
    let Some(checkout) = checkout_around(working_directory)? else { return Ok(None) };
    let is_related = module.directory.starts_with(checkout.root) || checkout.root.starts_with(&module.directory);
    let is_installed = on_path(checkout.program).next().is_some();
    if !is_related || !is_installed && !required {
        return Ok(None);
    }
    for (what, directory) in [("main package", &program.directory), ("main module", &module.directory)] {
        let problem = match checkout_around(directory)?.map(|own| own.root) {
            Some(root) if root == checkout.root => continue,
            Some(_) if !required => return Ok(None),
            Some(root) => {
                format!("{what} is in repository {root:?} but current directory is in repository {:?}", checkout.root)
            }
            None => format!("directory {directory:?} is not using a known version control system"),
        };
        return Err(failure(problem));
    }
    match checkout.program {
        missing if !is_installed => {
            let name = if missing == "git" { "Git" } else { missing };
            gantry_base::say(format_args!("missing {name} command. See https://golang.org/s/gogetcmd"));
            Err(failure(format_args!("exec: {missing:?}: executable file not found in $PATH")))
        }
        "git" => Ok(Some(checkout.root.to_path_buf())),
        other => Err(Error::NeedsGo(format!("only go stamps a program from a checkout of {other}"))),
    }
}
