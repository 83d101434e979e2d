//! Starts the real `go`. What is called so on PATH may lead back to gantry in ways that do not show beforehand.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::Digest;
use gantry_modules::GoEnv;
use gantry_stdmod::describe;

use crate::{Failure, Outcome};

/// Set for a `go` that may lead back to gantry: a digest of the request, then each `go` that it has been given to.
const TRAIL: &str = "GANTRY_HANDOVER_TRAIL";

pub struct Go {
    pub command: Command,
    /// Whether gantry has passed this request on before, and got it back.
    pub is_second_try: bool,
}

impl Go {
    pub fn find(arguments: &[OsString], env: &GoEnv) -> Option<Go> {
        let request = PathBuf::from(Digest::of(&(arguments, std::env::current_dir().ok())).to_string());
        let mut trail: Vec<PathBuf> = std::env::split_paths(&std::env::var_os(TRAIL).unwrap_or_default()).collect();
        let is_second_try = trail.first() == Some(&request);
        if !is_second_try {
            trail = vec![request];
        }
        let go = gantry_modules::go_commands().find(|go| !trail.contains(go))?;

        let mut command = Command::new(&go);
        command.args(arguments).env_remove(TRAIL).env_remove(crate::commands::watch::ROUND);
        if !is_in_distribution(&go) {
            trail.push(go);
            command.env(TRAIL, std::env::join_paths(trail).ok()?);
        }
        if let Some(goflags) = crate::flags::goflags_for_go(&env.get("GOFLAGS")) {
            command.env("GOFLAGS", goflags);
        }
        Some(Go { command, is_second_try })
    }

    /// Replaces this process, and returns only if that fails.
    pub fn take_over(mut self) -> Failure {
        let cause = self.command.exec();
        self.failure(&cause)
    }

    /// Waits for it. Its own messages are the report of a failure.
    pub fn run(mut self) -> Outcome {
        let status = self.command.status().map_err(|cause| self.failure(&cause))?;
        if status.success() { Ok(()) } else { Err(Failure::Reported) }
    }

    pub fn failure(&self, cause: &std::io::Error) -> Failure {
        format!("{}: {}", self.command.get_program().display(), describe(cause)).into()
    }
}

fn is_in_distribution(go: &Path) -> bool {
    go.canonicalize().is_ok_and(|go| go.ancestors().nth(2).is_some_and(|root| root.join("pkg/tool").is_dir()))
}
