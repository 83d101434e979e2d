//! Parses command lines as Go's tools do: one dash or two, and a value after `=` or a space.

use std::ffi::OsString;

use gantry_gotest::process::{format_duration, parse_duration};

use crate::commands::{COMMANDS, Command};
use crate::flag_table::{Flag, NATIVE_CPU, OF_OTHER_COMMANDS, Role};
use crate::{Failure, Outcome};

#[derive(Default)]
pub struct Arguments {
    /// In the order given, after those of GOFLAGS.
    pub flags: Vec<(&'static Flag, String)>,
    /// How many of them come from GOFLAGS.
    pub inherited: usize,
    pub operands: Vec<String>,
    /// The operands as they came, for a program whose arguments need not be UTF-8.
    pub raw_operands: Vec<OsString>,
    /// What the command line of `test` has for the test binary, in order.
    pub for_binary: Vec<ForBinary>,
    /// The names of the flags that `test` does not know.
    pub unknown: Vec<String>,
    /// The arguments without the flags that only gantry has.
    pub for_go: Vec<OsString>,
    /// A flag whose value is not UTF-8.
    pub not_text: Option<&'static Flag>,
    pub wants_help: bool,
}

pub enum ForBinary {
    /// By its index in [`Arguments::flags`].
    Flag(usize),
    Other(OsString),
}

/// Says whether a flag that only gantry has is meant for a test binary. It gets the name, and whether the list of
/// packages is over.
pub type IsOfTests<'a> = &'a dyn Fn(&str, bool) -> bool;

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

/// GOFLAGS without the flags that only gantry has, if it has any.
pub fn goflags_for_go(goflags: &str) -> Option<String> {
    let is_own = |word: &String| {
        let Some((name, value)) = split_flag(word) else { return false };
        // Other commands of go have flags of the first two names.
        match name {
            "e" => false,
            "cpu" => value == Some("native"),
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

/// The value as it is kept, or what is wrong with it.
fn checked_value(flag: &Flag, value: &str) -> Result<String, String> {
    let is_number = value.parse::<i64>().is_ok();
    let cause = match (flag.value, flag.name, value) {
        ("", _, "1" | "t" | "T" | "true" | "TRUE" | "True") => return Ok("true".to_string()),
        ("", _, "0" | "f" | "F" | "false" | "FALSE" | "False") => return Ok("false".to_string()),
        ("", "buildvcs", "auto" | "") | ("", "v", "test2json") => return Ok(value.to_string()),
        ("", "buildvcs", _) => "value is neither 'auto' nor a valid bool".to_string(),
        ("", ..) => "it must be true or false".to_string(),
        ("n", ..) if !is_number => "it must be a number".to_string(),
        (_, "timeout", _) => return parse_duration(value).map(format_duration).ok_or("it must be a duration".into()),
        (_, "covermode", "" | "set" | "count" | "atomic") | (_, "shuffle", "on" | "off") => {
            return Ok(value.to_string());
        }
        (_, "covermode", _) => r#"valid modes are "set", "count", or "atomic""#.to_string(),
        (_, "shuffle", _) if !is_number => format!(
            r#"-shuffle argument must be "on", "off", or an int64: strconv.ParseInt: parsing {value:?}: invalid syntax"#
        ),
        _ => return Ok(value.to_string()),
    };
    Err(cause)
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
        parsed.inherited = parsed.flags.len();
        parsed
            .add_command_line(command, arguments, is_of_tests)
            .map_err(|cause| Failure::BadFlag(format!("{cause}\n{}", command.usage())))?;
        Ok(parsed)
    }

    fn add_goflags(&mut self, command: &Command, goflags: &str) -> Result<(), String> {
        for word in split_quoted(goflags)? {
            let (name, value) = split_flag(&word).ok_or(format!("non-flag {word:?}"))?;
            match command.flag(name) {
                Some(flag) if !flag.value.is_empty() && value.is_none() => return Err(format!("-{name} needs =value")),
                Some(flag) => drop(self.add(flag, value.unwrap_or("true"))?),
                None if OF_OTHER_COMMANDS.split(' ').any(|other| other == name) => {}
                None if COMMANDS.iter().any(|other| other.flag(name).is_some()) => {}
                None => return Err(format!("unknown flag -{name}")),
            }
        }
        Ok(())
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
            let (text, may_be_value) = (first.to_string_lossy(), std::mem::take(&mut after_unknown));
            let named = split_flag(&text).filter(|_| text != "--");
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
                    let takes_next = attached.is_none() && !flag.value.is_empty();
                    let used =
                        rest.get(..1 + usize::from(takes_next)).ok_or(format!("flag needs an argument: -{name}"))?;
                    let value = if takes_next { used[1].to_string_lossy() } else { attached.unwrap_or("true").into() };
                    let flag = self.add(flag, &value)?;
                    is_for_go = !flag.is_unknown_to_go();
                    if used.iter().any(|word| word.to_str().is_none()) {
                        self.not_text = Some(flag);
                    }
                    if flag.role == Role::Test {
                        self.for_binary.push(ForBinary::Flag(self.flags.len() - 1));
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
    fn add(&mut self, flag: &'static Flag, value: &str) -> Result<&'static Flag, String> {
        let invalid = |cause| match flag.value {
            "" => format!("invalid boolean value {value:?} for -{}: {cause}", flag.name),
            _ => format!("invalid value {value:?} for flag -{}: {cause}", flag.name),
        };
        let flag = if (flag.name, value) == ("cpu", "native") { &NATIVE_CPU } else { flag };
        self.flags.push((flag, checked_value(flag, value).map_err(invalid)?));
        Ok(flag)
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(flag, _)| flag.name == name).map(|(_, value)| value.as_str())
    }

    /// The last value of a flag.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    /// The last value of a flag, unless it is empty or false.
    pub fn given(&self, name: &str) -> Option<&str> {
        let (flag, value) = self.flags.iter().rfind(|(flag, _)| flag.name == name)?;
        let unset = if flag.value.is_empty() { "false" } else { "" };
        (value != unset).then_some(value)
    }

    /// The arguments for the test binary that are not flags of `test`.
    pub fn foreign_to_test(&self) -> impl Iterator<Item = &OsString> {
        self.for_binary.iter().filter_map(|argument| match argument {
            ForBinary::Other(word) => Some(word),
            ForBinary::Flag(_) => None,
        })
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    /// The meaning of a flag that has a few values.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Outcome<Option<T>> {
        let Some(value) = self.given(name) else { return Ok(None) };
        let names = || choices.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        let found = choices.iter().find(|&&(name, _)| name == value).map(|&(_, meaning)| Some(meaning));
        found.ok_or_else(|| Failure::Usage(format!("-{name}={value} is not supported; the choices are {}", names())))
    }
}
