//! Parses command lines as Go's tools do: one dash or two, and a value after `=` or a space.

use crate::commands::{COMMANDS, Command};
use crate::flag_table::{Flag, NATIVE_CPU, Role};
use crate::{Failure, Outcome};

#[derive(Default)]
pub struct Arguments {
    /// In the order given, after those of GOFLAGS.
    pub flags: Vec<(&'static Flag, String)>,
    pub operands: Vec<String>,
    /// What `test` does not know, and passes to the test binary.
    pub for_binary: Vec<String>,
    pub wants_help: bool,
}

/// The name and the attached value of an argument that is a flag.
fn split_flag(argument: &str) -> Option<(&str, Option<&str>)> {
    let text = argument.strip_prefix("--").or(argument.strip_prefix('-')).filter(|text| !text.is_empty())?;
    Some(text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value))))
}

/// Splits text at spaces, except within single or double quotes.
pub fn split_quoted(text: &str) -> Result<Vec<String>, String> {
    let (mut fields, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (field, after) = match first {
            '"' | '\'' => rest[1..].split_once(first).ok_or(format!("unterminated {first} string"))?,
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        fields.push(field.to_string());
        rest = after.trim_start();
    }
    Ok(fields)
}

impl Arguments {
    pub fn parse(command: &Command, goflags: &str, arguments: &[String]) -> Outcome<Arguments> {
        let mut parsed = Arguments::default();
        parsed.add_goflags(command, goflags).map_err(|cause| format!("parsing $GOFLAGS: {cause}"))?;
        parsed.add_command_line(command, arguments).map_err(|cause| {
            Failure::Usage(format!(
                "{cause}\nusage: {}\nRun 'gantry help {}' for details.",
                command.synopsis(),
                command.name
            ))
        })?;
        let is_refused = |flag: &Flag| flag.role == Role::Refused && parsed.get(flag.name) != Some("false");
        match parsed.flags.iter().find(|(flag, _)| is_refused(flag)) {
            Some((flag, _)) => Err(Failure::Usage(format!("-{} is not supported: {}", flag.name, flag.help))),
            None => Ok(parsed),
        }
    }

    fn add_goflags(&mut self, command: &Command, goflags: &str) -> Result<(), String> {
        // These belong to commands that are handed to go.
        const OF_GO: &[&str] = &["insecure", "u", "t", "f", "deps", "test", "retracted", "versions", "vettool"];
        for word in split_quoted(goflags)? {
            let (name, value) = split_flag(&word).ok_or(format!("non-flag {word:?}"))?;
            match command.flag(name) {
                Some(flag) if !flag.value.is_empty() && value.is_none() => return Err(format!("-{name} needs =value")),
                Some(flag) => self.add(flag, value.unwrap_or("true"))?,
                None if OF_GO.contains(&name) || COMMANDS.iter().any(|other| other.flag(name).is_some()) => {}
                None => return Err(format!("unknown flag -{name}")),
            }
        }
        Ok(())
    }

    fn add_command_line(&mut self, command: &Command, arguments: &[String]) -> Result<(), String> {
        let is_test = command.name == "test";
        // For `test`, flags may follow the packages, and an unknown flag ends them.
        let (mut packages_ended, mut after_unknown) = (false, false);
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let may_be_value = std::mem::take(&mut after_unknown);
            let Some((name, attached)) = split_flag(argument).filter(|_| argument != "--") else {
                let first = (is_test || argument != "--").then(|| argument.clone());
                match (is_test, packages_ended || argument == "--") {
                    (false, _) => self.operands.extend(first.into_iter().chain(rest.by_ref().cloned())),
                    (true, false) => self.operands.extend(first),
                    (true, true) if may_be_value => self.for_binary.extend(first),
                    (true, true) => self.for_binary.extend(first.into_iter().chain(rest.by_ref().cloned())),
                }
                continue;
            };
            packages_ended |= !self.operands.is_empty();
            match (command.flag(name), attached) {
                (Some(flag), Some(value)) => self.add(flag, value)?,
                (Some(flag), None) if flag.value.is_empty() => self.add(flag, "true")?,
                (Some(flag), None) => self.add(flag, rest.next().ok_or(format!("flag needs an argument: -{name}"))?)?,
                (None, _) if matches!(name, "h" | "help") => self.wants_help = true,
                (None, _) if is_test && name == "args" => self.for_binary.extend(rest.by_ref().cloned()),
                (None, _) if is_test => {
                    self.for_binary.push(argument.clone());
                    (packages_ended, after_unknown) = (true, attached.is_none());
                }
                (None, _) => return Err(format!("flag provided but not defined: -{name}")),
            }
        }
        Ok(())
    }

    fn add(&mut self, flag: &'static Flag, value: &str) -> Result<(), String> {
        let invalid = |expected: &str| Err(format!("invalid value {value:?} for flag -{}: {expected}", flag.name));
        let value = match (flag.value, value) {
            ("", "1" | "t" | "T" | "true" | "TRUE" | "True") => "true",
            ("", "0" | "f" | "F" | "false" | "FALSE" | "False") => "false",
            ("", "auto") if flag.name == "buildvcs" => value,
            ("", "test2json") if flag.role == Role::Test => value,
            ("", _) => return invalid("it must be true or false"),
            ("n", _) if value.parse::<i64>().is_err() => return invalid("it must be a number"),
            _ => value,
        };
        let flag = if (flag.name, value) == ("cpu", "native") { &NATIVE_CPU } else { flag };
        self.flags.push((flag, value.to_string()));
        Ok(())
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(flag, _)| flag.name == name).map(|(_, value)| value.as_str())
    }

    /// The last value of a flag.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    /// The meaning of a flag that has a few values.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Outcome<Option<T>> {
        let Some(value) = self.get(name).filter(|value| !value.is_empty()) else { return Ok(None) };
        let names = || choices.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        let found = choices.iter().find(|&&(name, _)| name == value).map(|&(_, meaning)| Some(meaning));
        found.ok_or_else(|| Failure::Usage(format!("-{name}={value} is not supported; the choices are {}", names())))
    }
}
