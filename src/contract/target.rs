//! The system and the processor that a build is for.

use crate::{Machine, amd64};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub system: System,
    pub architecture: Architecture,
    /// An index into [`Machine::levels`].
    pub level: u8,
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

    pub const fn machine(self) -> &'static Machine {
        match self {
            Architecture::Amd64 => &amd64::MACHINE,
        }
    }
}

impl Target {
    /// Where gantry itself runs.
    pub const HOST: Target = Target { system: System::Linux, architecture: Architecture::Amd64, level: 0 };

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
