//! The system and the processor that a build is for.

use std::fmt;

use crate::{Machine, amd64, arm64};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub system: System,
    pub architecture: Architecture,
    /// An index into the names of [`Machine::levels`].
    pub level: u8,
    /// A bit for each of their options.
    pub options: u8,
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
    Arm64,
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
    pub const ALL: [Architecture; 2] = [Architecture::Amd64, Architecture::Arm64];

    pub fn named(name: &str) -> Option<Architecture> {
        Architecture::ALL.into_iter().find(|architecture| architecture.machine().name == name)
    }

    pub const fn machine(self) -> &'static Machine {
        match self {
            Architecture::Amd64 => &amd64::MACHINE,
            Architecture::Arm64 => &arm64::MACHINE,
        }
    }
}

impl Target {
    /// Where gantry itself runs.
    pub const HOST: Target = Target {
        system: System::Linux,
        architecture: if cfg!(target_arch = "aarch64") { Architecture::Arm64 } else { Architecture::Amd64 },
        level: 0,
        options: 0,
        movable: false,
    };

    /// Each system with each processor, at the default level.
    pub fn all() -> impl Iterator<Item = Target> {
        let on = |system| Architecture::ALL.map(|architecture| Target { system, architecture, ..Target::default() });
        System::ALL.into_iter().flat_map(on)
    }

    /// The same target at the level of this name, with the options that follow it.
    pub fn at_level(self, value: &str) -> Option<Target> {
        let (levels, mut words) = (&self.machine().levels, value.split(','));
        let name = words.next()?;
        let level = levels.names.iter().position(|&level| level == name)? as u8;
        let bit = |word: &str| levels.options.iter().position(|option| option.0 == word).map(|index| 1 << index);
        let implied = levels.options.iter().filter(|option| option.1.is_some_and(|first| first <= level));
        let options = words.chain(implied.map(|option| option.0)).try_fold(0, |all, word| Some(all | bit(word)?))?;
        Some(Target { level, options, ..self })
    }

    pub const fn machine(self) -> &'static Machine {
        self.architecture.machine()
    }

    pub const fn level_name(self) -> &'static str {
        self.machine().levels.names[self.level as usize]
    }

    /// Such as `lse`.
    pub fn option_names(self) -> impl Iterator<Item = &'static str> {
        let options = self.machine().levels.options.iter().enumerate();
        options.filter(move |(index, _)| self.options >> index & 1 != 0).map(|(_, option)| option.0)
    }

    pub fn has_option(self, name: &str) -> bool {
        self.option_names().any(|option| option == name)
    }

    /// Whether the target makes this build tag hold.
    pub fn has_tag(self, tag: &str) -> bool {
        let machine = self.machine();
        match tag.strip_prefix(machine.name) {
            Some("") => true,
            Some(rest) => (machine.levels.names.iter().position(|&name| Some(name) == rest.strip_prefix('.')))
                .is_some_and(|level| (machine.levels.includes)(self.level, level as u8)),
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
        let target = Target::default().at_level("v2").unwrap();
        assert!(["linux", "unix", "amd64", "amd64.v1", "amd64.v2"].iter().all(|tag| target.has_tag(tag)));
        assert!(!["amd64.v3", "amd64p32", "amd64.", "windows"].iter().any(|tag| target.has_tag(tag)));
    }

    #[test]
    fn arm64_has_two_lines_of_levels_and_options() {
        let at = |value| Target { architecture: Architecture::Arm64, ..Target::default() }.at_level(value);
        let target = at("v9.1").unwrap();
        assert!(["arm64.v8.0", "arm64.v8.6", "arm64.v9.0", "arm64.v9.1"].iter().all(|tag| target.has_tag(tag)));
        assert!(!["arm64.v8.7", "arm64.v9.2", "amd64"].iter().any(|tag| target.has_tag(tag)));
        let options = |value| at(value).map(|target| target.option_names().collect::<Vec<_>>().join(","));
        assert_eq!(options("v8.0").unwrap(), "");
        assert_eq!(options("v8.1").unwrap(), "lse");
        assert_eq!(options("v8.0,crypto,lse").unwrap(), "lse,crypto");
        assert_eq!([options("v8.0,"), options("v8.0,sve"), options("v7")], [None, None, None]);
    }
}
