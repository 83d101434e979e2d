//! The system and the processor that a build is for.

use std::fmt;

use crate::{Machine, amd64};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub system: System,
    pub architecture: Architecture,
    /// An index into [`Machine::levels`].
    pub level: u8,
    /// Whether the code runs at any address, and with the runtime's thread words wherever a linker puts them.
    pub movable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum System {
    #[default]
    Linux,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Architecture {
    #[default]
    Amd64,
}

impl System {
    pub const ALL: [System; 1] = [System::Linux];

    pub fn named(name: &str) -> Option<System> {
        System::ALL.into_iter().find(|system| system.name() == name)
    }

    /// As `GOOS` has it.
    pub const fn name(self) -> &'static str {
        match self {
            System::Linux => "linux",
        }
    }

    const fn is_unix(self) -> bool {
        matches!(self, System::Linux)
    }
}

impl Architecture {
    pub const ALL: [Architecture; 1] = [Architecture::Amd64];

    pub fn named(name: &str) -> Option<Architecture> {
        Architecture::ALL.into_iter().find(|architecture| architecture.machine().name == name)
    }

    pub const fn machine(self) -> &'static Machine {
        match self {
            Architecture::Amd64 => &amd64::MACHINE,
        }
    }
}

impl Target {
    /// Where gantry itself runs.
    pub const HOST: Target =
        Target { system: System::Linux, architecture: Architecture::Amd64, level: 0, movable: false };

    /// Each system with each processor, at the default level.
    pub fn all() -> impl Iterator<Item = Target> {
        let on = |system| Architecture::ALL.map(|architecture| Target { system, architecture, ..Target::default() });
        System::ALL.into_iter().flat_map(on)
    }

    /// The same target at the level of this name.
    pub fn at_level(self, name: &str) -> Option<Target> {
        let level = self.machine().levels.iter().position(|&level| level == name)?;
        Some(Target { level: level as u8, ..self })
    }

    pub const fn machine(self) -> &'static Machine {
        self.architecture.machine()
    }

    /// The value of [`Machine::level_variable`].
    pub const fn level_name(self) -> &'static str {
        self.machine().levels[self.level as usize]
    }

    /// Whether the target makes this build tag hold.
    pub fn has_tag(self, tag: &str) -> bool {
        let machine = self.machine();
        match tag.strip_prefix(machine.name) {
            Some("") => true,
            Some(rest) => {
                rest.strip_prefix('.').is_some_and(|level| machine.levels[..=self.level.into()].contains(&level))
            }
            None => tag == self.system.name() || tag == "unix" && self.system.is_unix(),
        }
    }
}

/// Such as `linux/amd64`.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.system.name(), self.machine().name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_includes_those_below_it() {
        let target = Target::HOST.at_level("v2").unwrap();
        assert!(["linux", "unix", "amd64", "amd64.v1", "amd64.v2"].iter().all(|tag| target.has_tag(tag)));
        assert!(!["amd64.v3", "amd64p32", "amd64.", "windows"].iter().any(|tag| target.has_tag(tag)));
    }
}
