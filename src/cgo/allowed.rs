//! Refuses the flags that `go` refuses, since they could make a tool run a module's code.

use regex_lite::Regex;

/// Those of the std in use, in the form of [`gantry_stdmod::pack::ALLOWED_FLAGS`].
pub struct Lists(pub String);

#[derive(Clone, Copy)]
pub enum Tool {
    Compiler,
    Linker,
    PkgConfig,
}

/// `CGO_*_ALLOW` and `CGO_*_DISALLOW`.
#[derive(Default)]
pub struct Overrides {
    pub allow: Option<Regex>,
    pub disallow: Option<Regex>,
}

/// Whether no tool could take the word for a flag, or for a file of flags.
pub fn is_plain(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric() || "._/".contains(first) || !first.is_ascii())
}

fn covers(pattern: &Regex, flag: &str) -> bool {
    pattern.find(flag).is_some_and(|found| found.len() == flag.len())
}

impl Tool {
    /// The name of one of its lists.
    fn list(self, prefix: &str, suffix: &str) -> String {
        format!("{prefix}{}Flags{suffix} ", ["Compiler", "Linker", "PkgConfig"][self as usize])
    }
}

impl Lists {
    fn entries(&self, list: String) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(&list))
    }

    fn has(&self, list: String, flag: &str) -> bool {
        // Most patterns are ruled out by their first letters, which saves compiling them.
        let may_match = |pattern: &&str| {
            let literal = pattern.find(['(', '[', '\\', '.', '?']).unwrap_or(pattern.len());
            flag.starts_with(&pattern[..literal.saturating_sub(1)])
        };
        let matches = |pattern| Regex::new(pattern).is_ok_and(|pattern| covers(&pattern, flag));
        self.entries(list).filter(may_match).any(matches)
    }

    fn allow_alone(&self, tool: Tool, flag: &str) -> bool {
        match flag.strip_prefix("-Wl,--push-state,") {
            Some(rest) => ["--push-state"]
                .into_iter()
                .chain(rest.split(','))
                .all(|part| self.allow_alone(tool, &format!("-Wl,{part}"))),
            None => !self.has(tool.list("invalid", ""), flag) && self.has(tool.list("valid", ""), flag),
        }
    }

    /// `source` says where the flags come from.
    pub fn check(&self, tool: Tool, flags: &[String], source: &str, overrides: &Overrides) -> Result<(), String> {
        let refuse = |what: &str| Err(format!("invalid flag in {source}: {what} (see https://go.dev/s/invalidflag)"));
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            let is_named = |pattern: &Option<Regex>| pattern.as_ref().is_some_and(|pattern| covers(pattern, flag));
            if is_named(&overrides.disallow) {
                return refuse(flag);
            } else if is_named(&overrides.allow) || self.allow_alone(tool, flag) {
                continue;
            } else if self.entries(tool.list("valid", "WithNextArg")).all(|known| known != flag) {
                return refuse(flag);
            }
            match flags.next() {
                Some(value) if suits(flag, value) => {}
                Some(value) => return refuse(&format!("{flag} {value}")),
                None => return refuse(&format!("{flag} without argument")),
            }
        }
        Ok(())
    }
}

fn suits(flag: &str, value: &str) -> bool {
    let is_for_linker = |value: &str| flag.starts_with("-Wl,") && is_plain(value) && !value.contains(',');
    let is_in_sysroot =
        flag == "-I" && (value.strip_prefix('=').is_some_and(is_plain) || value.starts_with("$SYSROOT"));
    is_plain(value) || is_in_sysroot || value.strip_prefix("-Wl,").is_some_and(is_for_linker)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lists() -> Lists {
        let source = std::path::Path::new(gantry_stdmod::embedded::GOROOT).join(gantry_stdmod::pack::FLAG_LISTS);
        Lists(gantry_stdmod::pack::allowed_flags(&std::fs::read_to_string(source).unwrap()))
    }

    fn allows(tool: Tool, line: &str) -> bool {
        lists().check(tool, &Vec::from_iter(line.split(' ').map(String::from)), "", &Overrides::default()).is_ok()
    }

    #[test]
    fn every_pattern_is_valid() {
        for tool in [Tool::Compiler, Tool::Linker, Tool::PkgConfig] {
            let patterns = lists().entries(tool.list("valid", "")).map(Regex::new).collect::<Result<Vec<_>, _>>();
            assert!(patterns.unwrap().len() > 40);
        }
    }

    #[test]
    fn ordinary_flags_pass() {
        assert!(allows(Tool::Compiler, "-DX=1 -I /usr/include -I =x -std=c99 --std=c99 -Wall -O2 -fno-common"));
        assert!(allows(Tool::Linker, "-lm -L/lib x.a -static -Wl,-rpath -Wl,/lib -Wl,--push-state,--as-needed"));
        assert!(allows(Tool::PkgConfig, "--static"));
    }

    #[test]
    fn flags_that_could_run_code_do_not() {
        for line in ["-fplugin=x.so", "@file", "-B.", "-I @file", "-D", "-Wp,-MD,x", "-DX=@y", "-Wl,--push-state,-s"] {
            assert!(!allows(Tool::Compiler, line), "{line}");
        }
        for line in ["-lto_library", "-Wl,-plugin,x", "-Wl,--push-state,@x", "-Wl,-rpath -Wl,a,-plugin", "-x.o", "@x.o"]
        {
            assert!(!allows(Tool::Linker, line), "{line}");
        }
        assert!(!allows(Tool::PkgConfig, "--log-file=x"));
    }
}
