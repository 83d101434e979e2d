//! What the table says of one flag, and how a value gets from the command line into its field.

use std::path::PathBuf;
use std::time::Duration;

use gantry_base::NeedsGo;
use gantry_gotest::process::{format_duration, parse_duration};

use super::Flags;
use crate::{Failure, Outcome};

pub struct Flag {
    pub name: &'static str,
    pub takes: Takes,
    pub help: &'static str,
    pub role: Role,
    /// Whether `-test.<name>` means it too.
    pub has_test_prefix: bool,
    /// Whether it says only where to start, where to write or how to report, and nothing about what is built.
    pub is_incidental: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Means what it means to `go`.
    Shared,
    /// Passed to the test binary as `-test.<name>`. Unless it `is_cacheable`, no result comes from the cache.
    Test { is_cacheable: bool },
    /// Only `go` can do what it asks for, for the reason in `help`.
    OfGo,
    /// Only gantry has it, and the command means the same without it.
    Tuning,
    /// Only gantry has it, and it is part of what the command means.
    Essential,
}

/// The form of a flag's value, and what stores it. A string is what `help` calls the value.
pub enum Takes {
    Switch(fn(&mut Flags, bool)),
    /// A switch with further values. It gets `true`, `false` or whatever else was written, and may refuse that.
    SwitchOrWord(fn(&mut Flags, &str) -> Result<(), String>),
    Text(&'static str, fn(&mut Flags, Word)),
    /// Text that may be refused.
    Keyword(&'static str, fn(&mut Flags, &str) -> Result<(), String>),
    Integer(fn(&mut Flags, Word)),
    Time(fn(&mut Flags, Duration)),
}

pub const NOT_BOOLEAN: &str = "it must be true or false";

/// Two flags of one name are the same flag to the user, although each command has its own.
impl PartialEq for Flag {
    fn eq(&self, other: &Flag) -> bool {
        self.name == other.name
    }
}

impl Flag {
    pub const fn incidental(self) -> Flag {
        Flag { is_incidental: true, ..self }
    }

    pub const fn with_test_prefix(self) -> Flag {
        Flag { has_test_prefix: true, ..self }
    }

    pub fn is_unknown_to_go(&self) -> bool {
        matches!(self.role, Role::Tuning | Role::Essential)
    }

    pub fn is_for_binary(&self) -> bool {
        matches!(self.role, Role::Test { .. })
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.takes, Takes::Switch(_) | Takes::SwitchOrWord(_))
    }

    /// What the value is called. Empty for a switch.
    pub fn placeholder(&self) -> &'static str {
        match self.takes {
            Takes::Switch(_) | Takes::SwitchOrWord(_) => "",
            Takes::Text(placeholder, _) | Takes::Keyword(placeholder, _) => placeholder,
            Takes::Integer(_) => "n",
            Takes::Time(_) => "duration",
        }
    }

    /// Puts a value in its field. Returns it as it is passed on, or what is wrong with it.
    pub(super) fn store(&self, flags: &mut Flags, text: &str) -> Result<String, String> {
        let text = match text {
            "1" | "t" | "T" | "TRUE" | "True" if self.is_switch() => "true",
            "0" | "f" | "F" | "FALSE" | "False" if self.is_switch() => "false",
            _ => text,
        };
        match self.takes {
            Takes::Switch(store) => store(flags, text.parse().map_err(|_| NOT_BOOLEAN)?),
            Takes::SwitchOrWord(store) | Takes::Keyword(_, store) => store(flags, text)?,
            Takes::Integer(_) if text.parse::<i64>().is_err() => return Err("it must be a number".to_string()),
            Takes::Text(_, store) | Takes::Integer(store) => store(flags, Word { flag: self.name, text }),
            Takes::Time(store) => {
                let duration = parse_duration(text).ok_or("it must be a duration")?;
                store(flags, duration);
                return Ok(format_duration(duration));
            }
        }
        Ok(text.to_string())
    }
}

/// A value as it was written.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub flag: &'static str,
    pub text: &'a str,
}

impl<'a> Word<'a> {
    pub fn path(self) -> PathBuf {
        self.text.into()
    }

    /// An empty value takes back an earlier one.
    pub fn unless_empty<T: From<&'a str>>(self) -> Option<T> {
        (!self.text.is_empty()).then(|| self.text.into())
    }

    /// The meaning of a flag that has a few values.
    pub fn among<T: Copy>(self, choices: &[(&str, T)]) -> Deferred<T> {
        let Word { flag, text } = self;
        match choices.iter().find(|&&(name, _)| name == text) {
            Some(&(_, meaning)) => Deferred::Valid(meaning),
            None if text.is_empty() => Deferred::Empty,
            None => {
                let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
                Deferred::Invalid(format!("-{flag}={text} is not supported; the choices are {}", names.join(", ")))
            }
        }
    }

    /// The reason to hand over, unless the value is empty or `accepted`.
    pub fn for_go_unless(self, accepted: &[&str], why: &'static str) -> Option<NeedsGo> {
        let Word { flag, text } = self;
        (!text.is_empty() && !accepted.contains(&text)).then(|| NeedsGo::Flag { flag: format!("-{flag}={text}"), why })
    }
}

/// A value whose fault counts only if it is used: a later one may replace it, or the command may be handed over.
#[derive(Clone, Default)]
pub enum Deferred<T> {
    #[default]
    Absent,
    Empty,
    Valid(T),
    Invalid(String),
}

impl<T: Clone> Deferred<T> {
    pub fn is_given(&self) -> bool {
        !matches!(self, Deferred::Absent)
    }

    pub fn get(&self) -> Outcome<Option<T>> {
        match self {
            Deferred::Absent | Deferred::Empty => Ok(None),
            Deferred::Valid(value) => Ok(Some(value.clone())),
            Deferred::Invalid(message) => Err(Failure::Usage(message.clone())),
        }
    }
}
