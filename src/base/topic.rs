//! The targets of `tracing` events. A flag turns each on, and an event's message is a line for the user.

/// `-v`: the packages that are compiled.
pub const PACKAGES: &str = "packages";
/// `-x`: what is done, and with which files.
pub const STEPS: &str = "steps";
/// `-explain`: why it is done.
pub const REASONS: &str = "reasons";
/// `-timings`: how long it takes.
pub const TIMINGS: &str = "timings";

pub fn timing(elapsed: std::time::Duration, step: impl std::fmt::Display) {
    tracing::info!(target: TIMINGS, "{elapsed:10.1?}  {step}");
}
