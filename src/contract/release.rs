//! The release of Go whose language, library and runtime a build uses.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Release {
    Go126,
    Go127,
}

impl Release {
    /// Those that the compiler and its patches implement, the oldest first.
    pub const ALL: [Release; 2] = [Release::Go126, Release::Go127];
    pub const NEWEST: Release = Release::ALL[Release::ALL.len() - 1];

    pub fn with_minor(minor: u32) -> Option<Release> {
        Release::ALL.into_iter().find(|release| release.minor() == minor)
    }

    /// The release of a version such as `go1.26.3` or `go1.26rc1`.
    pub fn of_version(version: &str) -> Option<Release> {
        let digits = version.strip_prefix("go1.")?.split(|c: char| !c.is_ascii_digit()).next()?;
        Release::ALL.into_iter().find(|release| release.minor().to_string() == digits)
    }

    /// The `N` of `go1.N`.
    pub const fn minor(self) -> u32 {
        match self {
            Release::Go126 => 26,
            Release::Go127 => 27,
        }
    }

    /// The values of `GOEXPERIMENT` that are on by default.
    pub const fn experiments(self) -> &'static [&'static str] {
        match self {
            Release::Go126 => &["regabiwrappers", "regabiargs", "dwarf5", "greenteagc", "randomizedheapbase64"],
            Release::Go127 => &[
                "regabiwrappers",
                "regabiargs",
                "dwarf5",
                "greenteagc",
                "randomizedheapbase64",
                "jsonv2",
                "sizespecializedmalloc",
            ],
        }
    }

    /// Whether this build tag, such as `go1.21`, names the release or an earlier one.
    pub fn has_tag(self, tag: &str) -> bool {
        let Some(minor) = tag.strip_prefix("go1.") else { return false };
        !minor.starts_with(['0', '+']) && minor.parse::<u32>().is_ok_and(|minor| minor <= self.minor())
    }
}

impl Default for Release {
    fn default() -> Release {
        Release::NEWEST
    }
}

/// Such as `go1.26`.
impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "go1.{}", self.minor())
    }
}
