//! Whether gantry is the Go toolchain that a build asks for.

use gantry_stdmod::Std;

use crate::modfile::ModFile;
use crate::{Error, GoEnv, GoVersion};

pub(crate) fn own_version(std: &Std) -> GoVersion {
    GoVersion::of_toolchain(&std.release).unwrap_or(GoVersion::UNSTATED)
}

/// Checks that the `go` line of `what` asks for no more than the std in use.
pub(crate) fn check_go_line(what: &dyn std::fmt::Display, go: Option<GoVersion>, std: &Std) -> Result<(), Error> {
    let own = own_version(std);
    match go {
        Some(go) if go > own => Err(Error::NeedsGo(format!("{what} requires go >= {go} (gantry compiles go {own})"))),
        _ => Ok(()),
    }
}

/// Checks that a `go` of our release would not switch to another one, given GOTOOLCHAIN and the `toolchain` line of
/// `governing`.
pub(crate) fn check_no_switch(env: &GoEnv, governing: Option<&ModFile>, std: &Std) -> Result<(), Error> {
    let setting = env.get("GOTOOLCHAIN");
    let invalid = |detail: &str| Error::Refused(format!("invalid GOTOOLCHAIN {setting:?}{detail}"));
    let (default, may_upgrade) = match setting.split_once('+') {
        None if matches!(setting.as_str(), "auto" | "path") => ("local", true),
        None => (setting.as_str(), false),
        Some((default, "auto" | "path")) => (default, true),
        Some(_) => return Err(invalid(": only version suffixes are +auto and +path")),
    };
    let default = if matches!(default, "" | "local") { std.release.as_str() } else { default };
    let default_version = GoVersion::of_toolchain(default).ok_or_else(|| invalid(""))?;
    let (mut chosen, mut chooser) = (default.to_string(), format!("GOTOOLCHAIN={setting}"));
    if let Some(file) = governing
        && may_upgrade
        && file.toolchain.as_deref() != Some("default")
    {
        let mut chosen_version = default_version;
        if let Some(name) = &file.toolchain {
            let version = GoVersion::of_toolchain(name).ok_or_else(|| format!("invalid toolchain {name:?}"))?;
            if version > chosen_version {
                (chosen, chosen_version, chooser) = (name.clone(), version, "the toolchain line".to_string());
            }
        }
        if let Some(go) = file.go.filter(|&go| go > chosen_version) {
            chosen = format!("go{}", go.first_release());
        }
    }
    if chosen == std.release {
        return Ok(());
    }
    Err(Error::NeedsGo(format!("{chooser} selects {chosen} (gantry compiles go {})", own_version(std))))
}
