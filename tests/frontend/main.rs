//! Runs the parser and the type checker on the suites of the installed Go.

mod distribution;
mod goroot;
mod marks;
mod recipes;
mod tally;
mod typetests;

use std::process::ExitCode;

use gantry_contract::Release;
use goroot::Goroot;
use tally::Tally;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str = "usage: frontend distribution|types|errorcheck|valid [PART-OF-NAME]";

/// The checker recurses as deep as expressions nest.
const STACK_SIZE: usize = 1 << 30;

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let release = gantry_suite::go_release().expect("a supported Go is installed");
    let (run, patterns, expected): (fn(&'static Goroot, &mut Tally), &[&str], _) =
        match (args.next().as_deref(), release) {
            (Some("distribution"), _) => (distribution::run, &["std", "cmd"], ""),
            (Some("types"), Release::Go126) => (typetests::run, &["std"], include_str!("types-1.26.expected")),
            (Some("types"), Release::Go127) => (typetests::run, &["std"], include_str!("types-1.27.expected")),
            (Some("valid"), Release::Go126) => (recipes::run_valid, &["std"], include_str!("valid.expected")),
            (Some("errorcheck"), Release::Go126) => {
                (recipes::run_errorcheck, &["std"], include_str!("errorcheck.expected"))
            }
            (Some(suite @ ("valid" | "errorcheck")), Release::Go127) => {
                eprintln!("frontend: {suite} needs Go 1.26, since the toolchain of Go 1.27 comes without GOROOT/test");
                return ExitCode::from(2);
            }
            _ => {
                eprintln!("{USAGE}");
                return ExitCode::from(2);
            }
        };
    let mut tally = Tally::new(expected, args.next());
    let suite = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        run(Goroot::new(release, patterns), &mut tally);
        tally.report()
    });
    match suite.expect("a thread can be started").join() {
        Ok(true) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
