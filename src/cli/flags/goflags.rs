//! GOFLAGS, as gantry reads it and as `go` is to see it.

use super::parse::split_flag;
use super::table::{ALL_ERRORS, NATIVE_CPU, OF_OTHER_COMMANDS};
use super::{Arguments, Flag, split_quoted};
use crate::commands::{COMMANDS, Command};

impl Arguments {
    pub(super) fn add_goflags(&mut self, command: &Command, goflags: &str) -> Result<(), String> {
        for word in split_quoted(goflags)? {
            let (name, value) = split_flag(&word).ok_or(format!("non-flag {word:?}"))?;
            match command.flag(name) {
                Some(flag) if !flag.is_switch() && value.is_none() => return Err(format!("-{name} needs =value")),
                Some(flag) => drop(self.add(flag, value.unwrap_or("true"))?),
                None if OF_OTHER_COMMANDS.split(' ').any(|other| other == name) => {}
                None if COMMANDS.iter().any(|other| other.flag(name).is_some()) => {}
                None => return Err(format!("unknown flag -{name}")),
            }
        }
        Ok(())
    }
}

/// GOFLAGS without the flags that only gantry has, if it has any.
pub fn goflags_for_go(goflags: &str) -> Option<String> {
    let is_own = |word: &String| {
        let Some((name, value)) = split_flag(word) else { return false };
        // Other commands of go have flags of the first two names.
        match name {
            _ if name == ALL_ERRORS.name => false,
            _ if name == NATIVE_CPU.name => value == Some(NATIVE_CPU.placeholder()),
            _ => COMMANDS.iter().filter_map(|command| command.flag(name)).any(Flag::is_unknown_to_go),
        }
    };
    let (own, kept): (Vec<String>, Vec<String>) = split_quoted(goflags).ok()?.into_iter().partition(is_own);
    let quote = |word: &String| match (word.contains(char::is_whitespace), word.contains('\'')) {
        (false, _) => format!("{word} "),
        (true, false) => format!("'{word}' "),
        (true, true) => format!("\"{word}\" "),
    };
    // The space keeps it from being empty, which would let go's environment file speak.
    (!own.is_empty()).then(|| format!(" {}", kept.iter().map(quote).collect::<String>()))
}
