//! The commands, as a user types them.

mod mock_proxy;
mod proxy;
mod sandbox;
mod selection;
mod stamps;
mod transcripts;
mod watch;
