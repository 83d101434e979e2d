//! Running the programs of another processor, which `GOARCH` asks for.

use std::ffi::OsStr;
use std::process::Command;

use gantry_contract::{Architecture, Target};

/// What both compilers build for.
pub fn target() -> Target {
    let named = std::env::var("GOARCH").ok().and_then(|name| Architecture::named(&name));
    Target { architecture: named.unwrap_or(Target::HOST.architecture), ..Target::HOST }
}

/// What must come before its executable in a command, if anything.
pub fn emulator() -> Option<&'static str> {
    let architecture = target().architecture;
    let name = match architecture {
        Architecture::Amd64 => "qemu-x86_64",
        Architecture::Arm64 => "qemu-aarch64",
    };
    (architecture != Target::HOST.architecture).then_some(name)
}

/// The command that runs an executable for [`target`].
pub fn on_target(executable: impl AsRef<OsStr>) -> Command {
    let Some(emulator) = emulator() else { return Command::new(executable) };
    let mut command = Command::new(emulator);
    command.arg(executable);
    command
}
