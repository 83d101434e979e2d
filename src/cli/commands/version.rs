//! `version`.

use gantry_header::target;

use super::Invocation;
use crate::Outcome;

pub fn version(invocation: &Invocation) -> Outcome {
    let arguments = &invocation.arguments;
    if !arguments.operands.is_empty() || arguments.flags.iter().any(|(flag, _)| flag.name != "C") {
        return invocation.forward("version with files");
    }
    // Scripts and tools take the words by their places, and some that call for `go` accept nothing after them.
    let name = crate::report::own_name();
    let own = if name == "go" { "" } else { concat!(" (gantry ", env!("CARGO_PKG_VERSION"), ")") };
    println!("{name} version {} {}/{}{own}", gantry_stdmod::embedded::RELEASE, target::GOOS, target::GOARCH);
    Ok(())
}
