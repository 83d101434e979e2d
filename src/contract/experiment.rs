//! The experiments of `GOEXPERIMENT`, which turn parts of Go's toolchain and library on and off.

use std::fmt;

use crate::Release;

/// Those of every release, in the order in which `runtime.Version` lists them.
const NAMES: [&str; 21] = [
    "fieldtrack",
    "preemptibleloops",
    "staticlockranking",
    "boringcrypto",
    "regabiwrappers",
    "regabiargs",
    "heapminimum512kib",
    "arenas",
    "cgocheck2",
    "loopvar",
    "newinliner",
    "dwarf5",
    "jsonv2",
    "greenteagc",
    "randomizedheapbase64",
    "runtimefreegc",
    "sizespecializedmalloc",
    "goroutineleakprofile",
    "simd",
    "runtimesecret",
    "mapsplitgroup",
];

/// These choose among files of std that suit the patches either way, or only tune gc. Without the linker's `-k`, all
/// that `fieldtrack` does is to make `//go:nointerface` count. Lowering obeys `cgocheck2`.
const SUPPORTED: [&str; 11] = [
    "cgocheck2",
    "fieldtrack",
    "greenteagc",
    "heapminimum512kib",
    "arenas",
    "newinliner",
    "dwarf5",
    "jsonv2",
    "randomizedheapbase64",
    "sizespecializedmalloc",
    "goroutineleakprofile",
];

/// `go` accepts these words, but its register convention cannot be turned off.
const FIXED: [&str; 3] = ["regabi", "regabiwrappers", "regabiargs"];

fn bit(name: &str) -> u32 {
    NAMES.iter().position(|known| *known == name).map_or(0, |place| 1 << place)
}

fn exists(name: &str, release: Release) -> bool {
    match name {
        "goroutineleakprofile" => release < Release::Go127,
        "mapsplitgroup" => release >= Release::Go127,
        _ => NAMES.contains(&name),
    }
}

/// The experiments that are not as the release has them by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Experiments {
    flipped: u32,
}

#[derive(Debug, PartialEq)]
pub struct UnknownExperiment(String);

impl fmt::Display for UnknownExperiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown GOEXPERIMENT {}", self.0)
    }
}

impl std::error::Error for UnknownExperiment {}

impl Experiments {
    /// Reads a value of `GOEXPERIMENT`, in which later words win.
    pub fn parse(setting: &str, release: Release) -> Result<Experiments, UnknownExperiment> {
        let defaults: u32 = release.experiments().iter().filter(|name| !FIXED.contains(name)).copied().map(bit).sum();
        let mut on = defaults;
        for word in setting.split(',').filter(|word| !word.is_empty()) {
            let name = word.strip_prefix("no").unwrap_or(word);
            on = match word {
                "none" => 0,
                _ if FIXED.contains(&name) => on,
                _ if !exists(name, release) => return Err(UnknownExperiment(name.to_string())),
                _ if name == word => on | bit(name),
                _ => on & !bit(name),
            };
        }
        Ok(Experiments { flipped: on ^ defaults })
    }

    pub fn is_on(self, name: &str, release: Release) -> bool {
        release.experiments().contains(&name) != (self.flipped & bit(name) != 0)
    }

    fn flipped_names(self) -> impl Iterator<Item = &'static str> {
        NAMES.into_iter().filter(move |name| self.flipped & bit(name) != 0)
    }

    fn word(self, name: &str, release: Release) -> String {
        if self.is_on(name, release) { name.to_string() } else { format!("no{name}") }
    }

    /// The first word, such as `simd`, that gantry cannot obey.
    pub fn unsupported(self, release: Release) -> Option<String> {
        self.flipped_names().find(|name| !SUPPORTED.contains(name)).map(|name| self.word(name, release))
    }

    /// What `runtime.Version` reports, such as `go1.26.3-X:jsonv2`.
    pub fn runtime_version(self, go_version: &str, release: Release) -> String {
        let words: Vec<String> = self.flipped_names().map(|name| self.word(name, release)).collect();
        if words.is_empty() {
            return go_version.to_string();
        }
        let separator = if go_version.contains('-') { ' ' } else { '-' };
        format!("{go_version}{separator}X:{}", words.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Release::{Go126, Go127};

    #[test]
    fn the_version_lists_what_differs_from_the_defaults() {
        for (setting, release, expected) in [
            ("jsonv2,,arenas", Go126, "go1-X:arenas,jsonv2"),
            ("jsonv2,noregabi", Go127, "go1"),
            ("jsonv2,nojsonv2", Go127, "go1-X:nojsonv2"),
            ("arenas,none,greenteagc", Go126, "go1-X:nodwarf5,norandomizedheapbase64"),
        ] {
            assert_eq!(Experiments::parse(setting, release).unwrap().runtime_version("go1", release), expected);
        }
        assert_eq!(Experiments::parse("arenas", Go126).unwrap().runtime_version("go1-a", Go126), "go1-a X:arenas");
    }

    #[test]
    fn each_release_has_its_own_names() {
        let unsupported = |setting, release| Experiments::parse(setting, release).map(|set| set.unsupported(release));
        let unknown = |name: &str| Err(UnknownExperiment(name.to_string()));
        assert_eq!(unsupported("goroutineleakprofile,nosimd", Go126), Ok(None));
        assert_eq!(unsupported("goroutineleakprofile", Go127), unknown("goroutineleakprofile"));
        assert_eq!(unsupported("nomapsplitgroup", Go126), unknown("mapsplitgroup"));
        assert_eq!(unsupported("mapsplitgroup", Go127), Ok(Some("mapsplitgroup".to_string())));
    }
}
