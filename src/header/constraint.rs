//! Build constraints: `//go:build` expressions and the suffixes of file names.

use gantry_contract::{Experiments, Release, Target};

/// The build tags that hold.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    pub target: Target,
    pub release: Release,
    pub experiments: Experiments,
    /// `-race`.
    pub races: bool,
    /// Those of `-tags`.
    pub extra: Vec<String>,
}

impl Tags {
    pub fn has(&self, tag: &str) -> bool {
        let tag = if tag == "boringcrypto" { "goexperiment.boringcrypto" } else { tag };
        let is_implied = match tag.strip_prefix("goexperiment.") {
            Some(name) => self.experiments.is_on(name, self.release),
            None if tag == "race" => self.races,
            None => self.target.has_tag(tag) || self.release.has_tag(tag) || matches!(tag, "gc" | "gantry"),
        };
        is_implied || self.extra.iter().any(|extra| extra == tag)
    }

    /// Whether a name such as `poll_linux_amd64_test.go` belongs to the build.
    pub fn allows_file_name(&self, name: &str) -> bool {
        let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
        // The first word is the file's own name, whatever it spells.
        let Some((_, words)) = stem.strip_suffix("_test").unwrap_or(stem).split_once('_') else { return true };
        let mut words = words.rsplit('_');
        match (words.next(), words.next()) {
            (Some(last), Some(system)) if is_architecture(last) && is_system(system) => {
                self.has(last) && self.has(system)
            }
            (Some(last), _) if is_system(last) || is_architecture(last) => self.has(last),
            _ => true,
        }
    }
}

#[rustfmt::skip]
fn is_system(name: &str) -> bool {
    matches!(name, "aix" | "android" | "darwin" | "dragonfly" | "freebsd" | "hurd" | "illumos" | "ios" | "js" | "linux"
        | "nacl" | "netbsd" | "openbsd" | "plan9" | "solaris" | "wasip1" | "windows" | "zos")
}

#[rustfmt::skip]
fn is_architecture(name: &str) -> bool {
    matches!(name, "386" | "amd64" | "amd64p32" | "arm" | "armbe" | "arm64" | "arm64be" | "loong64" | "mips" | "mipsle"
        | "mips64" | "mips64le" | "mips64p32" | "mips64p32le" | "ppc" | "ppc64" | "ppc64le" | "riscv" | "riscv64"
        | "s390" | "s390x" | "sparc" | "sparc64" | "wasm")
}

/// The expression of a `//go:build` line.
#[derive(Debug)]
pub enum Constraint<'a> {
    Tag(&'a str),
    Not(Box<Constraint<'a>>),
    All(Vec<Constraint<'a>>),
    Any(Vec<Constraint<'a>>),
}

impl<'a> Constraint<'a> {
    pub fn parse(expression: &'a str) -> Result<Self, String> {
        let mut parser = Parser { rest: expression, depth: 0 };
        let constraint = parser.disjunction()?;
        match parser.rest.split_whitespace().next() {
            None => Ok(constraint),
            Some(token) => Err(format!("unexpected token {token}")),
        }
    }

    pub fn holds(&self, tags: &Tags) -> bool {
        self.holds_if(&|tag| tags.has(tag))
    }

    pub fn holds_if(&self, has: &impl Fn(&str) -> bool) -> bool {
        match self {
            Constraint::Tag(tag) => has(tag),
            Constraint::Not(inner) => !inner.holds_if(has),
            Constraint::All(parts) => parts.iter().all(|part| part.holds_if(has)),
            Constraint::Any(parts) => parts.iter().any(|part| part.holds_if(has)),
        }
    }

    /// The `N` of the oldest `go1.N` for which it can hold, whatever other tags are set. `None` is older than any.
    pub fn oldest_go(&self) -> Option<u32> {
        self.oldest_go_for(true)
    }

    fn oldest_go_for(&self, outcome: bool) -> Option<u32> {
        match self {
            Constraint::Tag(_) if !outcome => None,
            Constraint::Tag("go1") => Some(0),
            Constraint::Tag(tag) => tag.strip_prefix("go1.")?.parse().ok(),
            Constraint::Not(inner) => inner.oldest_go_for(!outcome),
            Constraint::All(parts) | Constraint::Any(parts) => {
                let needs_every_part = matches!(self, Constraint::All(_)) == outcome;
                let versions = parts.iter().map(|part| part.oldest_go_for(outcome));
                if needs_every_part { versions.max()? } else { versions.min()? }
            }
        }
    }
}

/// Evaluates the expression of a `//go:build` line.
pub fn evaluate(expression: &str, tags: &Tags) -> Result<bool, String> {
    Ok(Constraint::parse(expression)?.holds(tags))
}

/// Rewrites the options of a `// +build` line as a `//go:build` expression.
pub fn from_plus_build(options: &str) -> String {
    fn literal(text: &str) -> &str {
        let tag = text.strip_prefix('!').unwrap_or(text);
        if !tag.is_empty() && tag.chars().all(is_tag_character) { text } else { "ignore" }
    }
    let option = |text: &str| text.split(',').map(literal).collect::<Vec<_>>().join(" && ");
    let options: Vec<String> = options.split_whitespace().map(option).collect();
    if options.is_empty() { "ignore".to_string() } else { format!("({})", options.join(" || ")) }
}

fn is_tag_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

struct Parser<'a> {
    rest: &'a str,
    depth: u32,
}

type Parsed<'a> = Result<Constraint<'a>, String>;

impl<'a> Parser<'a> {
    const MAX_DEPTH: u32 = 1000;

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn disjunction(&mut self) -> Parsed<'a> {
        self.series("||", Self::conjunction, Constraint::Any)
    }

    fn conjunction(&mut self) -> Parsed<'a> {
        self.series("&&", Self::negation, Constraint::All)
    }

    fn series(
        &mut self,
        operator: &str,
        part: fn(&mut Self) -> Parsed<'a>,
        join: fn(Vec<Constraint<'a>>) -> Constraint<'a>,
    ) -> Parsed<'a> {
        let first = part(self)?;
        if !self.take(operator) {
            return Ok(first);
        }
        let mut parts = vec![first, part(self)?];
        while self.take(operator) {
            parts.push(part(self)?);
        }
        Ok(join(parts))
    }

    fn negation(&mut self) -> Parsed<'a> {
        if !self.take("!") {
            return self.operand();
        }
        if self.take("!") {
            return Err("double negation not allowed".to_string());
        }
        Ok(Constraint::Not(Box::new(self.operand()?)))
    }

    fn operand(&mut self) -> Parsed<'a> {
        if self.take("(") {
            self.depth += 1;
            if self.depth > Self::MAX_DEPTH {
                return Err("build expression too large".to_string());
            }
            let inner = self.disjunction()?;
            self.depth -= 1;
            return if self.take(")") { Ok(inner) } else { Err("missing close paren".to_string()) };
        }
        let (tag, rest) = self.rest.split_at(self.rest.find(|c| !is_tag_character(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        match (tag, rest.chars().next()) {
            ("", None) => Err("unexpected end of expression".to_string()),
            ("", Some(c)) => Err(format!("invalid syntax at {c}")),
            _ => Ok(Constraint::Tag(tag)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions() {
        let tags = Tags { release: Release::Go126, extra: vec!["pro".to_string()], ..Tags::default() };
        for (expression, expected) in [
            ("linux && (arm64 || amd64)", Ok(true)),
            ("!cgo && pro && go1.26 && !go1.27", Ok(true)),
            ("windows || darwin && linux", Ok(false)),
            ("goexperiment.greenteagc && !goexperiment.jsonv2", Ok(true)),
            ("linux &&", Err("unexpected end of expression")),
            ("(linux", Err("missing close paren")),
            ("!!linux", Err("double negation not allowed")),
            ("linux amd64", Err("unexpected token amd64")),
        ] {
            assert_eq!(evaluate(expression, &tags), expected.map_err(String::from), "{expression}");
        }
    }

    #[test]
    fn file_names() {
        let allows = |name| Tags::default().allows_file_name(name);
        assert!(
            ["windows.go", "a_linux.go", "a_linux_amd64_test.go", "a_unix.go", "arm_test.go"].into_iter().all(allows)
        );
        assert!(!["a_windows.go", "a_linux_arm.s", "a_darwin_amd64.go", "a_js_test.go"].into_iter().any(allows));
    }
}
