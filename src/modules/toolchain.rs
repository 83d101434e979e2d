//! Which Go toolchain a build asks for, and whether gantry compiles it.
//!
//! A `go` line is a lower bound. GOTOOLCHAIN names a toolchain, and may let the main module outbid it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use gantry_cache::Cache;
use gantry_contract::Release;
use gantry_stdmod::{Std, embedded};

use crate::{Distribution, Error, GoEnv, GoVersion, short_path};

pub(crate) fn own_version(std: &Std) -> GoVersion {
    GoVersion::of_toolchain(&std.go_version).unwrap_or(GoVersion::UNSTATED)
}

fn for_go(demand: impl Display, own_name: &str) -> Error {
    Error::NeedsGo(format!("{demand} (gantry compiles go {})", own_name.trim_start_matches("go")))
}

/// For a toolchain of a release that gantry does not implement.
fn unsupported(demand: impl Display) -> Error {
    let releases = Release::ALL.map(|release| format!("1.{}", release.minor()));
    for_go(demand, &releases.join(" and "))
}

/// Checks that the `go` line of `what` asks for no more than the std in use.
pub(crate) fn check_go_line(what: &dyn Display, go: Option<GoVersion>, std: &Std) -> Result<(), Error> {
    match go {
        Some(go) if go > own_version(std) => Err(for_go(format_args!("{what} requires go >= {go}"), &std.go_version)),
        _ => Ok(()),
    }
}

/// A toolchain that something asks for. The first of the newest wins.
struct Bid {
    /// Two toolchains of one version may differ in a suffix.
    name: String,
    version: GoVersion,
    /// Who asks for it, as a sentence.
    demand: String,
}

impl Bid {
    fn new(name: &str, bidder: impl Display) -> Option<Bid> {
        let demand = format!("{bidder} selects {name}");
        Some(Bid { name: name.to_string(), version: GoVersion::of_toolchain(name)?, demand })
    }

    fn against(self, later: Bid) -> Bid {
        if later.version > self.version { later } else { self }
    }
}

/// The `go` and `toolchain` lines of a `go.work` or `go.mod`. The rest may be in the syntax of a later Go.
#[derive(Default)]
struct Lines {
    file_name: String,
    go: Option<GoVersion>,
    toolchain: Option<String>,
}

impl Lines {
    fn scan(file_name: String, text: &str) -> Lines {
        let value = |verb: &str| {
            text.lines().find_map(|line| {
                let mut words = line.split("//").next()?.split_whitespace();
                (words.next()? == verb).then(|| words.next())?
            })
        };
        Lines { file_name, go: value("go").and_then(GoVersion::parse), toolchain: value("toolchain").map(String::from) }
    }

    /// Those that govern a command in `directory`.
    fn around(directory: &Path, env: &GoEnv) -> Option<Lines> {
        let nearest = |name| directory.ancestors().map(|above| above.join(name)).find(|path| path.is_file());
        let work = match env.get("GOWORK").as_str() {
            "off" => None,
            "" | "auto" => nearest("go.work"),
            path => Some(PathBuf::from(path)),
        };
        // A go.mod in the temporary directory itself is ignored.
        let path = work.or_else(|| nearest("go.mod").filter(|path| *path != std::env::temp_dir().join("go.mod")))?;
        Some(Lines::scan(short_path(&path, directory), &String::from_utf8_lossy(&std::fs::read(&path).ok()?)))
    }
}

/// The value of GOTOOLCHAIN.
struct Policy {
    opening: Bid,
    lets_module_bid: bool,
}

impl Policy {
    fn parse(setting: &str, own_name: &str) -> Result<Policy, String> {
        const SWITCHES: [&str; 2] = ["auto", "path"];
        let in_full = if SWITCHES.contains(&setting) { format!("local+{setting}") } else { setting.to_string() };
        let (name, switch) = in_full.split_once('+').unzip();
        if switch.is_some_and(|switch| !SWITCHES.contains(&switch)) {
            return Err(format!("invalid GOTOOLCHAIN {setting:?}: only version suffixes are +auto and +path"));
        }
        let name = match name.unwrap_or(setting) {
            "" | "local" => own_name,
            name => name,
        };
        let opening = Bid::new(name, format!("GOTOOLCHAIN={setting}"));
        let opening = opening.ok_or_else(|| format!("invalid GOTOOLCHAIN {setting:?}"))?;
        Ok(Policy { opening, lets_module_bid: switch.is_some() })
    }

    fn winner(self, file: &Lines) -> Result<Bid, String> {
        let named = match file.toolchain.as_deref() {
            _ if !self.lets_module_bid => return Ok(self.opening),
            Some("default") => return Ok(self.opening),
            Some(name) => {
                let bid = Bid::new(name, "the toolchain line");
                self.opening.against(bid.ok_or_else(|| format!("invalid toolchain {name:?} in {}", file.file_name))?)
            }
            None => self.opening,
        };
        let Some(version) = file.go else { return Ok(named) };
        let name = format!("go{}", version.first_release());
        let demand = match version.minor < Release::ALL[0].minor() {
            // Such a line wins only against a GOTOOLCHAIN that went lower still.
            true => format!("the go line selects {name}"),
            false => format!("{} requires go >= {version}", file.file_name),
        };
        Ok(named.against(Bid { name, version, demand }))
    }
}

/// Chooses a distribution as `go` does. `None` stands for the embedded std.
pub struct Selector<'a> {
    env: &'a GoEnv,
    directory: &'a Path,
    cache: &'a Cache,
    installed: Option<Distribution>,
}

impl<'a> Selector<'a> {
    pub fn new(env: &'a GoEnv, directory: &'a Path, cache: &'a Cache) -> Selector<'a> {
        // The embedded std stands in for a Go that is older than any that gantry compiles.
        let is_recent = |installed: &Distribution| {
            GoVersion::of_toolchain(&installed.name).is_some_and(|version| version.minor >= Release::ALL[0].minor())
        };
        Selector { env, directory, cache, installed: Distribution::installed(env, directory, cache).filter(is_recent) }
    }

    fn local_name(&self) -> &str {
        self.installed.as_ref().map_or(embedded::GO_VERSION, |installed| &installed.name)
    }

    /// That of `GOTOOLCHAIN=local`.
    pub fn local(&self) -> Result<Option<Distribution>, Error> {
        match self.local_name() {
            embedded::GO_VERSION => Ok(None),
            name if Release::of_version(name).is_some() => Ok(self.installed.clone()),
            name => Err(unsupported(format_args!("the installed Go is {name}"))),
        }
    }

    /// That which GOTOOLCHAIN and the lines of the main module select.
    pub fn selected(&self) -> Result<Option<Distribution>, Error> {
        let policy = Policy::parse(&self.env.get("GOTOOLCHAIN"), self.local_name())?;
        let lines = if policy.lets_module_bid { Lines::around(self.directory, self.env) } else { None };
        self.obtain(policy.winner(&lines.unwrap_or_default())?)
    }

    /// That of a toolchain which `go` has chosen.
    pub fn switched_to(&self, name: &str) -> Result<Option<Distribution>, Error> {
        self.obtain(Bid::new(name, "go").ok_or_else(|| format!("invalid toolchain {name:?}"))?)
    }

    fn obtain(&self, Bid { name, demand, .. }: Bid) -> Result<Option<Distribution>, Error> {
        if name == self.local_name() {
            return self.local();
        }
        if name == embedded::GO_VERSION {
            return Ok(None);
        }
        if Release::of_version(&name).is_none() {
            return Err(unsupported(demand));
        }
        let may_download = self.env.get("GOTOOLCHAIN").rsplit('+').next() != Some("path");
        let found = Distribution::named(&name, may_download, self.env, self.cache)?;
        found.map(Some).ok_or_else(|| for_go(demand, self.local_name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_bid_wins_where_the_module_may_bid() {
        for (setting, lines, expected) in [
            ("", "toolchain go1.27.0", "go1.26.3"),
            ("local", "toolchain go1.27.0", "go1.26.3"),
            ("auto", "toolchain go1.27.0", "go1.27.0"),
            ("path", "toolchain go1.26.3-custom", "go1.26.3"),
            ("auto", "// go 1.28\ngo 1.27 // why\nfuture directive", "go1.27.0"),
            ("auto", "go 1.27.2\ntoolchain go1.27.1", "go1.27.2"),
            ("go1.27.3+auto", "go 1.27", "go1.27.3"),
            ("go1.22.0", "go 1.24", "go1.22.0"),
            ("go1.22.0+auto", "go 1.24", "go1.24.0"),
            ("go1.22.0+path", "go 1.24\ntoolchain go1.24.2", "go1.24.2"),
            ("go1.22.0+auto", "go 1.24\ntoolchain default", "go1.22.0"),
        ] {
            let file = Lines::scan("go.mod".to_string(), lines);
            let winner = Policy::parse(setting, "go1.26.3").unwrap().winner(&file).unwrap();
            assert_eq!(winner.name, expected, "{setting} {lines}");
        }
        assert!(
            ["next", "local+always", "auto+auto"].iter().all(|setting| Policy::parse(setting, "go1.26.3").is_err())
        );
    }
}
