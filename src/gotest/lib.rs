//! The parts of `gantry test`: finding tests, generating their program, coverage, running, and reporting results.

mod comments;
pub mod cover;
mod discover;
mod events;
mod go_source;
mod main_file;
pub mod process;
pub mod results;

pub use discover::Suite;
pub use events::{Events, Verdict, build_events, output_events};
pub use main_file::main_file;
