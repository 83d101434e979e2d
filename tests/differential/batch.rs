//! A batch: one module whose executable runs many independent cases, and prints a digest for each.

use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use gantry_contract::Release;

use crate::{generate, operands, packages};

/// Each with its path in the module.
pub type Files = Vec<(String, String)>;

/// What the cases of a batch are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Functions whose results the spec fixes.
    Functions,
    /// Statements with operands that a call changes.
    Operands,
    /// Graphs of packages with initialisers.
    Packages,
}

impl Family {
    pub fn named(name: &str) -> Option<Family> {
        match name {
            "functions" => Some(Family::Functions),
            "operands" => Some(Family::Operands),
            "packages" => Some(Family::Packages),
            _ => None,
        }
    }

    /// Writes the module that holds these cases of the batch `seed`, in the language of the release.
    pub fn write_batch(self, directory: &Path, release: Release, seed: u64, cases: Range<usize>) -> io::Result<()> {
        let mut go_mod = format!("module batch\n\ngo 1.{}\n", release.minor());
        let mut files = match self {
            Family::Functions => generate::files(release, seed, cases),
            Family::Operands => operands::files(seed, cases),
            Family::Packages => {
                go_mod += &packages::requirements();
                packages::files(seed, cases)
            }
        };
        files.push(("go.mod".into(), go_mod));
        files.push(("support/support.go".into(), include_str!("support/support.go").into()));
        for (name, text) in files {
            let path = directory.join(name);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(path, text)?;
        }
        Ok(())
    }
}

/// A case is the same whichever others are generated with it.
pub fn random_for(seed: u64, case: usize) -> fastrand::Rng {
    fastrand::Rng::with_seed(seed.rotate_left(32) ^ (case as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The function `main`. `support` is how the file qualifies that package's names.
pub fn case_list(support: &str, cases: Range<usize>) -> String {
    let list: String = cases.map(|case| format!("{{\"{case}\", case{case}}},\n")).collect();
    format!("func main() {{\n{support}Main([]{support}Pair[string, func()]{{\n{list}}})\n}}\n")
}
