//! `version`.

use gantry_contract::Target;
use gantry_modules::{Error, Modules};

use super::Invocation;
use crate::go_command::Go;
use crate::std_in_use::{self, Need};
use crate::{Failure, Outcome, environment, handover};

pub fn version(invocation: &Invocation) -> Outcome {
    let arguments = &invocation.arguments;
    if !arguments.operands.is_empty() || arguments.given.iter().any(|given| !given.flag.is_incidental) {
        return invocation.forward("version with files");
    }
    if needs_other_release(invocation)
        && let Some(go) = Go::find(&invocation.line_for_go()?, &invocation.env)
    {
        return Err(go.take_over());
    }
    // Scripts and tools take the words by their places, and some that call for `go` accept nothing after them.
    let name = crate::report::own_name();
    let own = if name == "go" { "" } else { concat!(" (gantry ", env!("CARGO_PKG_VERSION"), ")") };
    let context = environment::survey_context(&arguments.flags.load, &invocation.env)?;
    println!("{name} version {} {}{own}", context.files.std.go_version, Target::HOST);
    Ok(())
}

/// Whether builds here are handed to another release, which is then the one to report.
fn needs_other_release(Invocation { arguments, env, .. }: &Invocation) -> bool {
    if handover::is_allowed(env) != Ok(true) || !env.get("GANTRY_STD").is_empty() {
        return false;
    }
    if matches!(std_in_use::select(&arguments.flags.load, env, Need::Building), Err(Failure::NeedsGo(_))) {
        return true;
    }
    environment::survey_context(&arguments.flags.load, env).is_ok_and(|context| {
        let modules = Modules::find(&context.files, env, &context.working_directory, &Default::default());
        matches!(modules, Err(Error::NeedsGo(_)))
    })
}
