//! The syntax of `go.mod` and `go.work`.

use crate::path;
use crate::version::{GoVersion, ModuleVersion, Semver, compare};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Main,
    /// Only `module`, `go`, `require` and `retract` count, and unknown directives are passed over.
    Dependency,
    Work,
}

#[derive(Clone, Debug, Default)]
pub struct ModFile {
    pub module: String,
    pub go: Option<GoVersion>,
    pub godebug: Vec<(String, String)>,
    pub requires: Vec<ModuleVersion>,
    pub excludes: Vec<ModuleVersion>,
    /// An old side without a version stands for all versions.
    pub replaces: Vec<(ModuleVersion, ModuleVersion)>,
    /// The lowest and the highest version of each interval.
    retracts: Vec<(String, String)>,
    pub tools: Vec<String>,
    pub ignores: Vec<String>,
    pub uses: Vec<String>,
}

impl ModFile {
    pub fn parse(name: &str, text: &[u8], kind: Kind) -> Result<ModFile, String> {
        let (mut file, mut errors, mut block) = (ModFile::default(), Vec::new(), None::<String>);
        if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
            return Err(format!("{name}:1: the file is UTF-16; save it as UTF-8"));
        }
        if text.starts_with("\u{feff}".as_bytes()) {
            return Err(format!("{name}:1: the file starts with a byte-order mark; save it without one"));
        }
        let text = String::from_utf8_lossy(text);
        for (index, line) in text.lines().enumerate() {
            let outcome = words(line).and_then(|words| {
                let words: Vec<&str> = words.iter().map(String::as_str).collect();
                match (&block, words.as_slice()) {
                    (_, []) | (None, [_, "(", ")"]) => {}
                    (None, [verb, .., "("]) => block = Some(verb.to_string()),
                    (Some(_), [")"]) => block = None,
                    (Some(verb), arguments) => file.directive(verb, arguments, kind)?,
                    (None, [verb, arguments @ ..]) => file.directive(verb, arguments, kind)?,
                }
                Ok(())
            });
            errors.extend(outcome.err().map(|cause| format!("{name}:{}: {cause}", index + 1)));
        }
        errors.extend(block.map(|_| format!("{name}:{}: syntax error (unterminated block)", text.lines().count())));
        let base = if kind == Kind::Work { "go.work" } else { "go.mod" };
        if errors.is_empty() { Ok(file) } else { Err(format!("errors parsing {base}:\n{}", errors.join("\n"))) }
    }

    pub fn go_version(&self) -> GoVersion {
        self.go.unwrap_or(GoVersion::UNSTATED)
    }

    /// Whether the file lists every module that its packages need, so that the graph below it can be pruned.
    pub fn is_pruned(&self) -> bool {
        self.go_version().minor >= 17
    }

    pub fn retracts(&self, candidate: &str) -> bool {
        self.retracts.iter().any(|(low, high)| compare(low, candidate).is_le() && compare(candidate, high).is_le())
    }

    fn directive(&mut self, verb: &str, arguments: &[&str], kind: Kind) -> Result<(), String> {
        let known: &[&str] = match kind {
            Kind::Main => {
                &["module", "go", "toolchain", "godebug", "require", "exclude", "replace", "retract", "tool", "ignore"]
            }
            Kind::Dependency => &["module", "go", "require", "retract"],
            Kind::Work => &["go", "toolchain", "godebug", "use", "replace"],
        };
        match (verb, arguments) {
            _ if !known.contains(&verb) && kind == Kind::Dependency => {}
            _ if !known.contains(&verb) => return Err(format!("unknown directive: {verb}")),
            ("module", _) if !self.module.is_empty() => return Err("repeated module statement".to_string()),
            ("module", [module]) => self.module = module.to_string(),
            ("go", _) if self.go.is_some() => return Err("repeated go statement".to_string()),
            ("go", [version]) => {
                self.go = GoVersion::parse(version);
                if self.go.is_none() && kind != Kind::Dependency {
                    return Err(format!("invalid go version '{version}': must match format 1.23.0"));
                }
            }
            ("toolchain", [_]) => {}
            ("retract", _) => {
                let interval = arguments.concat();
                let interval = interval.trim_matches(['[', ']']);
                let (low, high) = interval.split_once(',').unwrap_or((interval, interval));
                self.retracts.push((low.to_string(), high.to_string()));
            }
            ("godebug", [setting]) => {
                let (key, value) = setting.split_once('=').ok_or("usage: godebug key=value")?;
                self.godebug.push((key.to_string(), value.to_string()));
            }
            ("require", [module, version]) => self.requires.push(versioned(verb, module, version)?),
            ("exclude", [module, version]) => self.excludes.push(versioned(verb, module, version)?),
            ("require" | "exclude", _) => return Err(format!("usage: {verb} module/path v1.2.3")),
            ("replace", _) => self.replaces.push(replacement(arguments)?),
            ("tool", [tool]) => self.tools.push(tool.to_string()),
            ("ignore", [directory]) => self.ignores.push(directory.to_string()),
            ("use", [directory]) => self.uses.push(directory.to_string()),
            _ => return Err(format!("{verb} directive expects exactly one argument")),
        }
        Ok(())
    }
}

fn versioned(verb: &str, module: &str, version: &str) -> Result<ModuleVersion, String> {
    let invalid = |cause: String| format!("{verb} {module}: version {version:?} invalid: {cause}");
    let major = Semver::parse(version).ok_or_else(|| invalid("must be of the form v1.2.3".to_string()))?.numbers[0];
    match path::major_version(module) {
        // Old pseudo-versions of gopkg.in's v1 paths start with v0.0.0.
        Some(1) if version.starts_with("v0.0.0-") => {}
        Some(promised) if promised != major => return Err(invalid(format!("should be v{promised}, not v{major}"))),
        None if major > 1 && !version.ends_with("+incompatible") => {
            return Err(invalid(format!("should be v0 or v1, not v{major}")));
        }
        _ => {}
    }
    Ok(ModuleVersion::new(module, version))
}

fn replacement(arguments: &[&str]) -> Result<(ModuleVersion, ModuleVersion), String> {
    const USAGE: &str = "usage: replace module/path [v1.2.3] => other/module v1.4\n\t \
                         or replace module/path [v1.2.3] => ../local/directory";
    let (old, new) = match arguments {
        [module, "=>", new @ ..] => (ModuleVersion::new(module, ""), new),
        [module, version, "=>", new @ ..] => (versioned("replace", module, version)?, new),
        _ => return Err(USAGE.to_string()),
    };
    let is_directory = |text: &str| path::is_relative(text) || text.starts_with('/');
    match new {
        [directory] if is_directory(directory) => Ok((old, ModuleVersion::new(directory, ""))),
        [_] => {
            Err("replacement module without version must be directory path (rooted or starting with . or ..)".into())
        }
        [module, _] if is_directory(module) => Err("replacement module directory path must not have version".into()),
        [module, version] if Semver::parse(version).is_some() => Ok((old, ModuleVersion::new(module, version))),
        [module, version] => Err(format!("replace {module}: version {version:?} invalid: must be of the form v1.2.3")),
        _ => Err(USAGE.to_string()),
    }
}

/// Splits a line into words, unquoted strings and parentheses, without its comment.
fn words(line: &str) -> Result<Vec<String>, String> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with("//") {
        let ends_word = |at: usize| rest[at..].starts_with([' ', '\t', '\r', '(', ')']) || rest[at..].starts_with("//");
        let length = match rest.as_bytes()[0] {
            b'"' | b'`' => gantry_header::literal_length(rest.as_bytes()).ok_or("unexpected newline in string")?,
            b'(' | b')' => 1,
            _ => rest.char_indices().map(|(at, _)| at).find(|&at| ends_word(at)).unwrap_or(rest.len()),
        };
        let word = &rest[..length];
        words.push(gantry_header::unquote(word).map_or(word.to_string(), String::from));
        rest = rest[length..].trim_start();
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_strings_and_comments() {
        let text = b"module \"a.b/c\" // name\ngo 1.21.0\nrequire(\n\tx.y/z v1.2.3// indirect\n)\nreplace x.y/z => \"../my z\"\n";
        let file = ModFile::parse("go.mod", text, Kind::Main).unwrap();
        assert_eq!((file.module.as_str(), file.go_version().minor), ("a.b/c", 21));
        assert_eq!(file.requires, [ModuleVersion::new("x.y/z", "v1.2.3")]);
        assert_eq!(file.replaces[0].1.path, "../my z");
    }

    #[test]
    fn only_a_dependency_may_have_unknown_directives() {
        let text = b"module m\nfuture x\n";
        assert!(ModFile::parse("go.mod", text, Kind::Dependency).is_ok());
        assert!(
            ModFile::parse("go.mod", text, Kind::Main).unwrap_err().ends_with("go.mod:2: unknown directive: future")
        );
    }
}
