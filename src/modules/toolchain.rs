//! Whether gantry is the Go toolchain that a build asks for.
//!
//! A `go` line is a lower bound. GOTOOLCHAIN names a toolchain, and may let the main module outbid it.

use std::fmt::Display;

use gantry_stdmod::Std;

use crate::modfile::ModFile;
use crate::{Error, GoEnv, GoVersion};

pub(crate) fn own_version(std: &Std) -> GoVersion {
    GoVersion::of_toolchain(&std.go_version).unwrap_or(GoVersion::UNSTATED)
}

fn for_go(demand: impl Display, std: &Std) -> Error {
    Error::NeedsGo(format!("{demand} (gantry compiles go {})", own_version(std)))
}

/// Checks that the `go` line of `what` asks for no more than the std in use.
pub(crate) fn check_go_line(what: &dyn Display, go: Option<GoVersion>, std: &Std) -> Result<(), Error> {
    match go {
        Some(go) if go > own_version(std) => Err(for_go(format_args!("{what} requires go >= {go}"), std)),
        _ => Ok(()),
    }
}

/// A toolchain that something asks for. The first of the newest wins.
struct Bid {
    /// Two toolchains of one version may differ in a suffix.
    name: String,
    version: GoVersion,
    /// What the user can change to avoid it.
    bidder: String,
}

impl Bid {
    fn new(name: &str, bidder: String) -> Option<Bid> {
        Some(Bid { name: name.to_string(), version: GoVersion::of_toolchain(name)?, bidder })
    }

    fn against(self, later: Bid) -> Bid {
        if later.version > self.version { later } else { self }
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

    fn winner(self, file: &ModFile) -> Result<Bid, String> {
        let named = match file.toolchain.as_deref() {
            _ if !self.lets_module_bid => return Ok(self.opening),
            Some("default") => return Ok(self.opening),
            Some(name) => {
                let bid = Bid::new(name, "the toolchain line".to_string());
                self.opening.against(bid.ok_or_else(|| format!("invalid toolchain {name:?}"))?)
            }
            None => self.opening,
        };
        let Some(version) = file.go else { return Ok(named) };
        // The std in use meets the `go` line, so that line wins only against a bidder that went too low.
        let least = Bid { name: format!("go{}", version.first_release()), version, bidder: named.bidder.clone() };
        Ok(named.against(least))
    }
}

/// Checks that a `go` of our version would not switch to another one, given GOTOOLCHAIN and the lines of `governing`.
pub(crate) fn check_no_switch(env: &GoEnv, governing: Option<&ModFile>, std: &Std) -> Result<(), Error> {
    let policy = Policy::parse(&env.get("GOTOOLCHAIN"), &std.go_version)?;
    let Bid { name, bidder, .. } = policy.winner(governing.unwrap_or(&ModFile::default()))?;
    if name == std.go_version { Ok(()) } else { Err(for_go(format_args!("{bidder} selects {name}"), std)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::modfile::Kind;

    #[test]
    fn the_newest_bid_wins_where_the_module_may_bid() {
        for (setting, lines, expected) in [
            ("", "toolchain go1.27.0", "go1.26.3"),
            ("local", "toolchain go1.27.0", "go1.26.3"),
            ("auto", "toolchain go1.27.0", "go1.27.0"),
            ("path", "toolchain go1.26.3-custom", "go1.26.3"),
            ("go1.22.0", "go 1.24", "go1.22.0"),
            ("go1.22.0+auto", "go 1.24", "go1.24.0"),
            ("go1.22.0+path", "go 1.24\ntoolchain go1.24.2", "go1.24.2"),
            ("go1.22.0+auto", "go 1.24\ntoolchain default", "go1.22.0"),
        ] {
            let file = ModFile::parse("go.mod", lines.as_bytes(), Kind::Main).unwrap();
            let winner = Policy::parse(setting, "go1.26.3").unwrap().winner(&file).unwrap();
            assert_eq!(winner.name, expected, "{setting} {lines}");
        }
        assert!(
            ["next", "local+always", "auto+auto"].iter().all(|setting| Policy::parse(setting, "go1.26.3").is_err())
        );
    }
}
