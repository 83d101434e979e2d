//! The syntax of `go.mod` and `go.work`.

use crate::path;
use crate::version::{GoVersion, ModuleVersion, Semver, canonical, compare};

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
    pub toolchain: Option<String>,
    pub godebug: Vec<(String, String)>,
    pub requires: Vec<ModuleVersion>,
    pub excludes: Vec<ModuleVersion>,
    /// An old side without a version stands for all versions.
    pub replaces: Vec<(ModuleVersion, ModuleVersion)>,
    /// The lowest and the highest version of each interval.
    retracts: Vec<(String, String)>,
    pub tools: Vec<String>,
    pub ignores: Vec<String>,
    /// Each directory with the number of its line.
    pub uses: Vec<(String, usize)>,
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
                    (Some(verb), arguments) => file.directive(verb, arguments, kind, index + 1)?,
                    (None, [verb, arguments @ ..]) => file.directive(verb, arguments, kind, index + 1)?,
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

    fn directive(&mut self, verb: &str, arguments: &[&str], kind: Kind, line: usize) -> Result<(), String> {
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
                if self.go.is_none() && kind == Kind::Dependency {
                    self.go = leading_go_version(version);
                }
                if self.go.is_none() {
                    return Err(format!("invalid go version '{version}': must match format 1.23.0"));
                }
            }
            ("toolchain", _) if self.toolchain.is_some() => return Err("repeated toolchain statement".to_string()),
            ("toolchain", [name]) if matches!(*name, "default" | "go1") || name.starts_with("go1.") => {
                self.toolchain = Some(name.to_string());
            }
            ("toolchain", [name]) => {
                return Err(format!("invalid toolchain version '{name}': must match format go1.23.0 or default"));
            }
            ("retract", _) => match interval(&arguments.join(" ")) {
                Some(interval) => self.retracts.push(interval),
                None if kind == Kind::Dependency => {}
                None => return Err("usage: retract v1.2.3, or retract [v1.2.3, v1.2.4]".to_string()),
            },
            ("godebug", [setting]) => {
                let (key, value) = setting.split_once('=').ok_or("usage: godebug key=value")?;
                self.godebug.push((key.to_string(), value.to_string()));
            }
            ("require", [module, version]) => self.requires.push(versioned(verb, module, version, kind)?),
            ("exclude", [module, version]) => self.excludes.push(versioned(verb, module, version, kind)?),
            ("require" | "exclude", _) => return Err(format!("usage: {verb} module/path v1.2.3")),
            ("replace", _) => self.replaces.push(replacement(arguments, kind)?),
            ("tool", [tool]) => self.tools.push(tool.to_string()),
            ("ignore", [directory]) => self.ignores.push(directory.to_string()),
            ("use", [directory]) => self.uses.push((directory.to_string(), line)),
            _ => return Err(format!("{verb} directive expects exactly one argument")),
        }
        Ok(())
    }
}

/// The `1.2` of a `go` line such as `v1.2` or `1.2.x`, which dependencies are forgiven.
fn leading_go_version(text: &str) -> Option<GoVersion> {
    let (major, rest) = text.strip_prefix('v').unwrap_or(text).split_once('.')?;
    let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    GoVersion::parse(&format!("{major}.{minor}"))
}

/// The bounds in `v1.0.0` or in `[v1.0.0, v1.1.0]`.
fn interval(text: &str) -> Option<(String, String)> {
    let (low, high) = match text.strip_prefix('[') {
        Some(rest) => rest.strip_suffix(']')?.split_once(',')?,
        None => (text, text),
    };
    canonical(low.trim()).zip(canonical(high.trim()))
}

/// In a main module a short version is a query, which `go mod tidy` must resolve. Elsewhere it is completed.
fn complete_version(verb: &str, module: &str, version: &str, kind: Kind) -> Result<String, String> {
    let complete = canonical(version).filter(|complete| complete == version || kind != Kind::Main);
    complete.ok_or_else(|| format!("{verb} {module}: version {version:?} invalid: must be of the form v1.2.3"))
}

fn versioned(verb: &str, module: &str, version: &str, kind: Kind) -> Result<ModuleVersion, String> {
    let invalid = |cause: String| format!("{verb} {module}: version {version:?} invalid: {cause}");
    let version = complete_version(verb, module, version, kind)?;
    let major = Semver::parse(&version).map_or(0, |parsed| parsed.numbers[0]);
    match path::split_major(module).ok_or_else(|| invalid(format!("malformed module path {module:?}")))?.1 {
        promised if path::allows_major(promised, major) => {}
        // Old pseudo-versions of gopkg.in's v1 paths start with v0.0.0.
        Some(1) if version.starts_with("v0.0.0-") => {}
        Some(promised) => return Err(invalid(format!("should be v{promised}, not v{major}"))),
        None if version.ends_with("+incompatible") => {}
        None => return Err(invalid(format!("should be v0 or v1, not v{major}"))),
    }
    Ok(ModuleVersion { path: module.to_string(), version })
}

fn replacement(arguments: &[&str], kind: Kind) -> Result<(ModuleVersion, ModuleVersion), String> {
    const USAGE: &str = "usage: replace module/path [v1.2.3] => other/module v1.4\n\t \
                         or replace module/path [v1.2.3] => ../local/directory";
    let (old, new) = match arguments {
        [module, "=>", new @ ..] => (ModuleVersion::new(module, ""), new),
        [module, version, "=>", new @ ..] => (versioned("replace", module, version, kind)?, new),
        _ => return Err(USAGE.to_string()),
    };
    let is_directory = |text: &str| path::is_relative(text) || text.starts_with('/');
    match new {
        [directory] if is_directory(directory) => Ok((old, ModuleVersion::new(directory, ""))),
        [module] if module.contains('@') => {
            Err("replacement module must match format 'path version', not 'path@version'".into())
        }
        [_] => {
            Err("replacement module without version must be directory path (rooted or starting with . or ..)".into())
        }
        [module, _] if is_directory(module) => {
            Err(format!("replacement module directory path {module:?} cannot have version"))
        }
        [module, version] => {
            Ok((old, ModuleVersion::new(module, &complete_version("replace", module, version, kind)?)))
        }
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
