//! The flags within `-gcflags` and `-ldflags`.

use gantry_load::{Loader, PackageId, matches_pattern};
use gantry_modules::path;

use crate::flags::{Arguments, split_quoted};
use crate::{Failure, Outcome};

/// One `[pattern=]flags` value.
#[derive(Default)]
pub struct ToolFlags {
    /// Without a pattern, the flags apply to the packages on the command line.
    pattern: Option<String>,
    pub without_inlining: bool,
    pub unoptimized: bool,
    pub all_errors: bool,
    pub strip_symbols: bool,
    pub strip_dwarf: bool,
    /// `-X`: symbols and their values.
    pub strings: Vec<(String, String)>,
}

/// All values of `-gcflags` or of `-ldflags`.
pub fn parse(arguments: &Arguments, tool: &str) -> Outcome<Vec<ToolFlags>> {
    let one = |value| parse_one(tool, value).map_err(|cause| Failure::Usage(format!("-{tool}: {cause}")));
    arguments.all(tool).map(one).collect()
}

fn parse_one(tool: &str, value: &str) -> Result<ToolFlags, String> {
    let mut flags = ToolFlags::default();
    let mut value = value.trim();
    if !value.is_empty() && !value.starts_with('-') {
        let (pattern, rest) = value.split_once('=').ok_or("the value must be flags, or pattern=flags")?;
        (flags.pattern, value) = (Some(pattern.trim().to_string()), rest);
    }
    let mut words = split_quoted(value)?.into_iter();
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        let (name, attached) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.to_string())));
        let is_on = !matches!(attached.as_deref(), Some("0" | "false"));
        let value = || attached.or_else(|| words.next()).ok_or(format!("{word} needs a value"));
        match (tool, name) {
            ("gcflags", "l") => flags.without_inlining = is_on,
            ("gcflags", "e") => flags.all_errors = is_on,
            ("gcflags", "N") => flags.unoptimized = is_on,
            ("ldflags", "s") => flags.strip_symbols = is_on,
            ("ldflags", "w") => flags.strip_dwarf = is_on,
            ("ldflags", "X") => {
                let definition = value()?;
                let (symbol, text) = definition
                    .split_once('=')
                    .filter(|(symbol, _)| symbol.contains('.'))
                    .ok_or("-X needs importpath.name=value")?;
                flags.strings.push((symbol.to_string(), text.to_string()));
            }
            // These ask for what holds anyway: no check of linknames, no Go build id, no external linker.
            ("ldflags", "checklinkname") if !is_on => {}
            ("ldflags", "extldflags") => drop(value()?),
            ("ldflags", "buildid" | "linkmode") => {
                let value = value()?;
                if !matches!((name, value.as_str()), ("buildid", "") | ("linkmode", "internal" | "auto")) {
                    return Err(format!("-{name}={value} is not supported"));
                }
            }
            _ => return Err(format!("{word} is not supported")),
        }
    }
    Ok(flags)
}

/// The last value that applies to a package.
pub fn applying<'a>(values: &'a [ToolFlags], loader: &Loader, id: PackageId, is_named: bool) -> Option<&'a ToolFlags> {
    values.iter().rfind(|flags| flags.pattern.as_ref().map_or(is_named, |pattern| matches_package(pattern, loader, id)))
}

/// Whether a pattern names a package that is already loaded.
pub fn matches_package(pattern: &str, loader: &Loader, id: PackageId) -> bool {
    let package = &loader.graph[id];
    match pattern {
        "all" => true,
        "std" => package.standard,
        "work" => package.module.as_ref().is_some_and(|module| module.is_main),
        _ if path::is_relative(pattern) => {
            let pattern = gantry_stdmod::absolute(&loader.context.working_directory, pattern);
            matches_pattern(&pattern.to_string_lossy(), &package.directory.to_string_lossy())
        }
        _ => matches_pattern(pattern, &package.path),
    }
}
