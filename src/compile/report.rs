//! What one compilation has to say, besides errors.

use std::fmt;
use std::time::{Duration, Instant};

use gantry_base::{Diagnostic, Symbol};
use serde::{Deserialize, Serialize};

/// What an artifact holds for a reader other than the compiler and the link.
#[derive(Default, Serialize, Deserialize)]
pub struct Remarks {
    /// Of vet.
    pub findings: Vec<Diagnostic>,
    /// For `-gcflags=-m`.
    pub decisions: Vec<Diagnostic>,
    /// For the fuzzer's dictionary.
    pub words: Vec<u8>,
}

/// What became of the declared functions, given a previous artifact.
#[derive(Default)]
pub struct Rebuilt {
    pub functions: Vec<(Symbol, Cause)>,
    pub kept: usize,
    /// They were not even checked.
    pub keeps_declarations: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    New,
    Source,
    Outside,
    Shared,
    Callee(Symbol),
    Cycle,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::New => f.write_str("it is new"),
            Cause::Source => f.write_str("its text, or a declaration that it uses, changed"),
            Cause::Outside => {
                f.write_str("a summary in another package, or a type in which it found a method, changed")
            }
            Cause::Shared => f.write_str("the inlined body or the escape summary of an instance or a wrapper changed"),
            Cause::Callee(name) => write!(f, "the inlined body or the escape summary of {name} changed"),
            Cause::Cycle => f.write_str("it may be in a cycle of calls with a function that changed"),
        }
    }
}

#[derive(Default)]
pub struct Phases {
    latest_end: Option<Instant>,
    pub times: Vec<(&'static str, Duration)>,
}

impl Phases {
    pub(crate) fn start() -> Phases {
        Phases { latest_end: Some(Instant::now()), times: Vec::new() }
    }

    pub(crate) fn end(&mut self, phase: &'static str) {
        let now = Instant::now();
        self.times.extend(self.latest_end.replace(now).map(|start| (phase, now - start)));
    }
}
