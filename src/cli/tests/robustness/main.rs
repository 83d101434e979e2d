//! The promises of docs/robustness.md that need the whole command.

mod arm64;
mod differential;
mod faults;
mod guard;
mod limits;
mod project;
mod saved_files;
mod stacks;
