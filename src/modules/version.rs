//! Module versions and Go versions.

use std::cmp::Ordering;
use std::fmt;

/// A module at a version. A replacement by a directory has the directory as its path and no version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleVersion {
    pub path: String,
    pub version: String,
}

impl ModuleVersion {
    pub fn new(path: &str, version: &str) -> Self {
        ModuleVersion { path: path.to_string(), version: version.to_string() }
    }
}

impl fmt::Display for ModuleVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.path, if self.version.is_empty() { "" } else { "@" }, self.version)
    }
}

/// A complete semantic version, ordered by precedence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Semver<'a> {
    pub numbers: [u64; 3],
    pub is_release: bool,
    prerelease: Vec<Identifier<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    Number { digits: usize, text: &'a str },
    Word(&'a str),
}

fn number(text: &str) -> Option<u64> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit()) && (text == "0" || !text.starts_with('0'));
    text.parse().ok().filter(|_| is_plain)
}

impl<'a> Semver<'a> {
    pub fn parse(version: &'a str) -> Option<Self> {
        let version = version.strip_prefix('v')?;
        let version = version.strip_suffix("+incompatible").unwrap_or(version);
        let (core, prerelease) = version.split_once('-').map_or((version, None), |(core, rest)| (core, Some(rest)));
        let numbers = core.split('.').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let identifier = |text: &'a str| match text.bytes().all(|byte| byte.is_ascii_digit()) {
            true => (text == "0" || !text.is_empty() && !text.starts_with('0'))
                .then_some(Identifier::Number { digits: text.len(), text }),
            false => text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-').then_some(Identifier::Word(text)),
        };
        let identifiers = prerelease.into_iter().flat_map(|text| text.split('.')).map(identifier);
        Some(Semver { numbers, is_release: prerelease.is_none(), prerelease: identifiers.collect::<Option<_>>()? })
    }
}

/// Completes a short version such as `v1.2`, and drops build metadata other than `+incompatible`.
pub fn canonical(version: &str) -> Option<String> {
    let (bare, metadata) = version.split_once('+').map_or((version, None), |(bare, rest)| (bare, Some(rest)));
    let is_word = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let complete = match metadata {
        Some("incompatible") => version.to_string(),
        Some(metadata) if metadata.split('.').all(is_word) => bare.to_string(),
        Some(_) => return None,
        None if bare.contains('-') => bare.to_string(),
        None => bare.to_string() + &".0".repeat(2usize.saturating_sub(bare.matches('.').count())),
    };
    Semver::parse(&complete).is_some().then_some(complete)
}

/// Whether a version names a commit by its time and hash.
pub fn is_pseudo(version: &str) -> bool {
    let bare = version.split('+').next().unwrap_or(version);
    let Some((dated, _)) = bare.rsplit_once('-') else { return false };
    let Some((base, time)) = dated.split_at_checked(dated.len().saturating_sub(14)) else { return false };
    let is_base = base.ends_with(".0.0-") || base.contains('-') && (base.ends_with("-0.") || base.ends_with(".0."));
    is_base && time.bytes().all(|byte| byte.is_ascii_digit()) && Semver::parse(bare).is_some()
}

/// Orders module versions. What is not a version comes first.
pub fn compare(left: &str, right: &str) -> Ordering {
    Semver::parse(left).cmp(&Semver::parse(right))
}

/// A version in a `go` line: `1.21` < `1.21rc1` < `1.21.0` < `1.21.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoVersion {
    major: u64,
    pub minor: u32,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Language,
    Alpha(u64),
    Beta(u64),
    Candidate(u64),
    Patch(u64),
}

impl GoVersion {
    /// What a `go.mod` without a `go` line means.
    pub const UNSTATED: GoVersion = GoVersion { major: 1, minor: 16, stage: Stage::Language };

    pub fn parse(text: &str) -> Option<GoVersion> {
        let (major, rest) = text.split_once('.')?;
        let (minor, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let after = |prefix| number(rest.strip_prefix(prefix)?);
        let early = || after("beta").map(Stage::Beta).or(after("alpha").map(Stage::Alpha));
        let stage = match rest {
            "" => Stage::Language,
            _ => after(".").map(Stage::Patch).or(after("rc").map(Stage::Candidate)).or_else(early)?,
        };
        Some(GoVersion { major: number(major)?, minor: number(minor)?.try_into().ok()?, stage })
    }

    /// The version in a name such as `go1.26.3` or `go1.26.3-custom`.
    pub fn of_toolchain(name: &str) -> Option<GoVersion> {
        GoVersion::parse(name.strip_prefix("go")?.split([' ', '-']).next()?)
    }

    /// Whether a `go` line of this version is a requirement. Before 1.21 it was advice.
    pub fn is_binding(self) -> bool {
        (self.major, self.minor) >= (1, 21)
    }

    /// The first toolchain that has this version.
    pub fn first_release(self) -> GoVersion {
        if self.stage == Stage::Language && self.is_binding() {
            GoVersion { stage: Stage::Patch(0), ..self }
        } else {
            self
        }
    }
}

impl fmt::Display for GoVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        match self.stage {
            Stage::Language => Ok(()),
            Stage::Alpha(number) => write!(f, "alpha{number}"),
            Stage::Beta(number) => write!(f, "beta{number}"),
            Stage::Candidate(number) => write!(f, "rc{number}"),
            Stage::Patch(number) => write!(f, ".{number}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn module_versions_are_ordered() {
        let ascending = "junk v0.0.0-20190101000000-abcdefabcdef v0.9.0 v0.10.0 v1.0.0-2 v1.0.0-10 v1.0.0-rc \
                         v1.0.0-rc.1 v1.0.0 v2.0.0+incompatible";
        assert!(ascending.split(' ').is_sorted_by(|left, right| compare(left, right).is_lt()));
        assert!(["1.0.0", "v1.0", "v01.0.0", "v1.0.0-", "v1.0.0-a/b"].iter().all(|text| Semver::parse(text).is_none()));
    }

    #[test]
    fn canonical_and_pseudo_versions() {
        for (written, expected) in [
            ("v1", Some("v1.0.0")),
            ("v1.2", Some("v1.2.0")),
            ("v1.2.3-rc.1+build.5", Some("v1.2.3-rc.1")),
            ("v2.0.0+incompatible", Some("v2.0.0+incompatible")),
            ("v1.2+build", None),
            ("v1.2-rc", None),
            ("v1.2.3-01", None),
            ("main", None),
        ] {
            assert_eq!(canonical(written).as_deref(), expected, "{written}");
        }
        for base in ["v0.0.0-", "v1.2.4-0.", "v1.2.3-rc.0."] {
            assert!(is_pseudo(&format!("{base}20190101000000-abcdefabcdef")), "{base}");
        }
        assert!(!is_pseudo("v1.2.3-20190101000000-abcdefabcdef") && !is_pseudo("v1.0.0-rc-1"));
    }

    #[test]
    fn go_versions_are_ordered() {
        let texts = ["1.9", "1.21", "1.21beta1", "1.21rc2", "1.21.0", "1.21.10", "1.22"];
        let versions = texts.map(|text| GoVersion::parse(text).unwrap());
        assert!(versions.is_sorted_by(|left, right| left < right));
        assert_eq!(versions.map(|version| version.to_string()), texts);
    }
}
