//! The commands, as a user types them.

mod proxy;
mod sandbox;
mod transcripts;
mod watch;
