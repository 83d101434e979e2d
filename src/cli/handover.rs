//! Gives a whole command line to `go`, when it asks for something that gantry cannot do.

use std::ffi::OsString;

use gantry_base::NeedsGo;
use gantry_modules::GoEnv;

use crate::flags::{Arguments, Refused, Role};
use crate::go_command::Go;
use crate::{Failure, Outcome};

pub fn is_allowed(env: &GoEnv) -> Result<bool, String> {
    match env.get("GANTRY_HANDOVER").as_str() {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        other => Err(format!("GANTRY_HANDOVER={other} must be on or off")),
    }
}

/// Finds a flag that only `go` can obey.
pub fn check_flags(arguments: &Arguments) -> Result<(), NeedsGo> {
    if let Some(flag) = arguments.not_text {
        return Err(NeedsGo::Flag { flag: format!("this value of -{}", flag.name), why: "it is not UTF-8" });
    }
    let mut flags = arguments.given.iter().map(|given| given.flag);
    if let Some(flag) = flags.find(|flag| flag.role == Role::OfGo && arguments.is_in_effect(flag)) {
        return Err(NeedsGo::Flag { flag: format!("-{}", flag.name), why: flag.help });
    }
    let Refused { build_mode, compiler, vet } = &arguments.flags.refused;
    [build_mode, compiler, vet].into_iter().find_map(Clone::clone).map_or(Ok(()), Err)
}

/// A flag or a variable that `go` would ignore, and without which the command means something else.
fn essential_setting(arguments: &Arguments, env: &GoEnv) -> Option<String> {
    let flag = arguments.given.iter().map(|given| given.flag).find(|flag| flag.role == Role::Essential);
    let variable = || ["GANTRY_STD", "GANTRY_RUNTIME"].into_iter().find(|name| !env.get(name).is_empty());
    flag.map(|flag| format!("-{}", flag.name)).or_else(|| variable().map(String::from))
}

pub fn refuse(reason: &NeedsGo, obstacle: &str) -> Failure {
    let message = format!("{reason}; not handed to go, because {obstacle}");
    match reason {
        NeedsGo::Command(_) | NeedsGo::Flag { .. } => Failure::Usage(message),
        _ => Failure::Error(message),
    }
}

/// Replaces this process by `go` with the command line `line`, or says why not.
pub fn hand_over(reason: &NeedsGo, line: &[OsString], arguments: &Arguments, env: &GoEnv) -> Outcome {
    if let Some(setting) = essential_setting(arguments, env) {
        return Err(refuse(reason, &format!("go would not obey {setting}")));
    }
    if !is_allowed(env)? {
        return Err(refuse(reason, "of GANTRY_HANDOVER=off"));
    }
    let go = Go::find(line, env).ok_or_else(|| refuse(reason, "go is not on PATH"))?;
    if !go.is_second_try {
        eprintln!("gantry: {}; handing over to go", reason.to_string().replace('\n', " "));
    }
    Err(go.take_over())
}

/// The `go` for a command that is always its job.
pub fn go_for(what: &str, line: &[OsString], env: &GoEnv) -> Result<Go, String> {
    Go::find(line, env).ok_or(format!("`{what}` is handed to the go command, which is not on PATH"))
}
