//! Parses command lines as Go's tools do: one dash or two, and a value after `=` or a space.

use std::ffi::OsString;

use super::table::NATIVE_CPU;
use super::{Arguments, Flag, ForBinary, Given};
use crate::commands::Command;
use crate::{Failure, Outcome};

/// Says whether a flag that only gantry has is meant for a test binary. It gets the name, and whether the list of
/// packages is over.
pub type IsOfTests<'a> = &'a dyn Fn(&str, bool) -> bool;

/// The name and the attached value of an argument that is a flag.
pub(super) fn split_flag(argument: &str) -> Option<(&str, Option<&str>)> {
    let text = argument.strip_prefix("--").or(argument.strip_prefix('-')).filter(|text| !text.is_empty())?;
    Some(text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value))))
}

impl Arguments {
    pub fn parse(command: &Command, goflags: &str, arguments: &[OsString]) -> Outcome<Arguments> {
        Arguments::parse_sharing(command, goflags, arguments, &|_, _| false)
    }

    pub fn parse_sharing(
        command: &Command,
        goflags: &str,
        arguments: &[OsString],
        is_of_tests: IsOfTests,
    ) -> Outcome<Arguments> {
        let mut parsed = Arguments::default();
        parsed.add_goflags(command, goflags).map_err(|cause| format!("parsing $GOFLAGS: {cause}"))?;
        parsed.inherited = parsed.given.len();
        parsed.with_command_line(command, arguments, is_of_tests)
    }

    /// Goes on with more of the command line. Only the flags so far are kept.
    pub fn continued(&self, command: &Command, arguments: &[OsString]) -> Outcome<Arguments> {
        let parsed = Arguments { flags: self.flags.clone(), given: self.given.clone(), ..Arguments::default() };
        parsed.with_command_line(command, arguments, &|_, _| false)
    }

    fn with_command_line(mut self, command: &Command, arguments: &[OsString], is_of_tests: IsOfTests) -> Outcome<Self> {
        self.add_command_line(command, arguments, is_of_tests)
            .map_err(|cause| Failure::BadFlag(format!("{cause}\n{}", command.usage())))?;
        Ok(self)
    }

    fn add_command_line(
        &mut self,
        command: &Command,
        arguments: &[OsString],
        is_of_tests: IsOfTests,
    ) -> Result<(), String> {
        let is_test = command.name == "test";
        // For `test`, flags may follow the packages, and an unknown flag ends them.
        let (mut packages_ended, mut after_unknown) = (false, false);
        let mut rest = arguments;
        while let Some((first, after)) = rest.split_first() {
            let text = first.to_string_lossy();
            let may_be_value = std::mem::take(&mut after_unknown);
            let named = if text == "--" { None } else { split_flag(&text) };
            packages_ended |= named.is_some() && !self.operands.is_empty();
            let known = named.and_then(|(name, _)| command.flag(name));
            let is_theirs = |flag: &Flag| flag.is_unknown_to_go() && is_of_tests(flag.name, packages_ended);
            let mut is_for_go = true;
            let used = match (named, known.filter(|flag| !is_theirs(flag))) {
                (None, _) if !is_test => {
                    self.add_operands(if text == "--" { after } else { rest });
                    rest
                }
                (None, _) if !packages_ended && text != "--" => self.add_operands(&rest[..1]),
                (None, _) if may_be_value && text != "--" => self.pass_on(&rest[..1]),
                (None, _) => self.pass_on(rest),
                (Some((name, attached)), Some(flag)) => {
                    let takes_next = attached.is_none() && !flag.is_switch();
                    let used =
                        rest.get(..1 + usize::from(takes_next)).ok_or(format!("flag needs an argument: -{name}"))?;
                    let value = if takes_next { used[1].to_string_lossy() } else { attached.unwrap_or("true").into() };
                    let flag = self.add(flag, &value)?;
                    is_for_go = !flag.is_unknown_to_go();
                    if used.iter().any(|word| word.to_str().is_none()) {
                        self.not_text = Some(flag);
                    }
                    if flag.is_for_binary() {
                        self.for_binary.push(ForBinary::Flag(self.given.len() - 1));
                    }
                    used
                }
                (Some(("h" | "help", _)), None) => {
                    self.wants_help = true;
                    &rest[..1]
                }
                (Some(("args", None)), None) if is_test => {
                    self.pass_on(after);
                    rest
                }
                (Some((name, attached)), None) if is_test => {
                    self.unknown.push(name.to_string());
                    (packages_ended, after_unknown) = (true, attached.is_none());
                    self.pass_on(&rest[..1])
                }
                (Some((name, _)), None) => return Err(format!("flag provided but not defined: -{name}")),
            };
            if is_for_go {
                self.for_go.extend_from_slice(used);
            }
            rest = &rest[used.len()..];
        }
        Ok(())
    }

    fn add_operands<'a>(&mut self, words: &'a [OsString]) -> &'a [OsString] {
        self.operands.extend(words.iter().map(|word| word.to_string_lossy().into_owned()));
        self.raw_operands.extend_from_slice(words);
        words
    }

    fn pass_on<'a>(&mut self, words: &'a [OsString]) -> &'a [OsString] {
        self.for_binary.extend(words.iter().cloned().map(ForBinary::Other));
        words
    }

    /// Returns the flag that was meant.
    pub(super) fn add(&mut self, flag: &'static Flag, text: &str) -> Result<&'static Flag, String> {
        let flag = if *flag == NATIVE_CPU && text == NATIVE_CPU.placeholder() { &NATIVE_CPU } else { flag };
        let invalid = |cause| match flag.is_switch() {
            true => format!("invalid boolean value {text:?} for -{}: {cause}", flag.name),
            false => format!("invalid value {text:?} for flag -{}: {cause}", flag.name),
        };
        let value = flag.store(&mut self.flags, text).map_err(invalid)?;
        self.given.push(Given { flag, value });
        Ok(flag)
    }
}
