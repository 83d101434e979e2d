//! What gantry calls itself in messages.

use std::path::Path;

/// `go` if gantry was started through a link of that name, since whoever did so reads go's messages.
pub fn own_name() -> &'static str {
    let is_go = std::env::args_os().next().is_some_and(|path| Path::new(&path).file_name() == Some("go".as_ref()));
    if is_go { "go" } else { "gantry" }
}

pub fn say(message: impl std::fmt::Display) {
    eprintln!("{}: {message}", own_name());
}
