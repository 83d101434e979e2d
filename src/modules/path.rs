//! The rules for import paths, module paths and the names of files in modules.

use crate::quote;

/// Whether `path` is `prefix` or lies below it, with the rest.
pub fn below<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(prefix)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// `path` and then each of its ancestors.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

/// Whether the first element has no dot, which is how std's paths look.
pub fn looks_standard(path: &str) -> bool {
    !path.split('/').next().unwrap_or(path).contains('.')
}

pub fn is_relative(path: &str) -> bool {
    matches!(path, "." | "..") || path.starts_with("./") || path.starts_with("../")
}

/// Writes each capital as `!` and the small letter, as proxies and the module cache do.
pub fn escape(text: &str) -> String {
    let spell = |c: char| c.is_ascii_uppercase().then_some('!').into_iter().chain([c.to_ascii_lowercase()]);
    text.chars().flat_map(spell).collect()
}

fn check_elements(path: &str, allowed: impl Fn(char) -> bool) -> Result<(), String> {
    if let Some(c) = path.chars().find(|&c| c != '/' && !allowed(c)) {
        return Err(format!("invalid char {}", quote(&c.to_string(), '\'')));
    }
    for element in path.split('/') {
        match element {
            "" if path.is_empty() => return Err("empty string".to_string()),
            "" if path.ends_with('/') => return Err("trailing slash".to_string()),
            "" => return Err("empty path element".to_string()),
            _ if element.bytes().all(|byte| byte == b'.') => return Err(format!("invalid path element {element:?}")),
            _ if element.ends_with('.') => return Err("trailing dot in path element".to_string()),
            _ if is_windows_device(stem(element)) => {
                return Err(format!("{:?} disallowed as path element component on Windows", stem(element)));
            }
            _ => {}
        }
    }
    Ok(())
}

fn stem(element: &str) -> &str {
    element.split('.').next().unwrap_or(element)
}

fn is_windows_device(stem: &str) -> bool {
    let is_one_of = |names: &[&str], text: &[u8]| names.iter().any(|name| text.eq_ignore_ascii_case(name.as_bytes()));
    match stem.as_bytes() {
        [port @ .., b'1'..=b'9'] => is_one_of(&["com", "lpt"], port),
        name => is_one_of(&["con", "prn", "aux", "nul"], name),
    }
}

/// The rules that import paths and module paths share.
fn check_package_elements(path: &str, punctuation: &str) -> Result<(), String> {
    if path.starts_with('-') {
        return Err("leading dash".to_string());
    }
    check_elements(path, |c| c.is_ascii_alphanumeric() || punctuation.contains(c))?;
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if path.split('/').any(|element| stem(element).rsplit_once('~').is_some_and(|(_, end)| is_number(end))) {
        return Err("trailing tilde and digits in path element".to_string());
    }
    Ok(())
}

fn malformed(kind: &str, path: &str, cause: &str) -> String {
    format!("malformed {kind} path {}: {cause}", quote(path, '"'))
}

pub fn check_import_path(path: &str) -> Result<(), String> {
    check_package_elements(path, "-._~+").map_err(|cause| malformed("import", path, &cause))
}

/// Checks the path of a main module, which need not be one that can be downloaded.
pub fn check_main_module_path(path: &str) -> Result<(), String> {
    check_package_elements(path, "-._~+").map_err(|cause| malformed("module", path, &cause))
}

/// Checks the path of a module that is to be downloaded.
pub fn check_module_path(path: &str) -> Result<(), String> {
    let check = || {
        check_package_elements(path, "-._~")?;
        let mut host = path.chars().take_while(|&c| c != '/');
        if path.starts_with('.') || path.contains("/.") {
            Err("leading dot in path element".to_string())
        } else if looks_standard(path) {
            Err("missing dot in first path element".to_string())
        } else if let Some(c) = host.find(|c| !matches!(c, 'a'..='z' | '0'..='9' | '-' | '.')) {
            Err(format!("invalid char {c:?} in first path element"))
        } else {
            split_major(path).map(drop).ok_or_else(|| "invalid version".to_string())
        }
    };
    check().map_err(|cause: String| malformed("module", path, &cause))
}

/// Checks the path of a file in a module, or of an embedded one.
pub fn check_file_path(path: &str) -> Result<(), String> {
    use unicode_general_category::{GeneralCategory::*, get_general_category};
    let is_letter = |c: char| {
        matches!(
            get_general_category(c),
            UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
        )
    };
    let checked = check_elements(path, |c| c.is_ascii_digit() || is_letter(c) || "!#$%&()+,-.=@[]^_{}~ ".contains(c));
    checked.map_err(|cause| malformed("file", path, &cause))
}

/// Splits a module path from the major version that it promises by ending in `/v2`, or in `.v2` on gopkg.in.
/// An ending such as `/v1` or `/v2.1` is malformed, and gives `None`.
pub fn split_major(path: &str) -> Option<(&str, Option<u64>)> {
    let number = |digits: &str| digits.parse().ok().filter(|major: &u64| major.to_string() == digits);
    if path.starts_with("gopkg.in/") {
        let (rest, digits) = path.strip_suffix("-unstable").unwrap_or(path).rsplit_once(".v")?;
        return Some((rest, Some(number(digits)?)));
    }
    let looks_numeric = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || c == '.');
    match path.rsplit_once("/v") {
        Some((rest, digits)) if looks_numeric(digits) => {
            Some((rest, Some(number(digits).filter(|&major| major >= 2)?)))
        }
        _ => Some((path, None)),
    }
}

pub fn major_version(path: &str) -> Option<u64> {
    split_major(path)?.1
}

/// Whether a path that promises the major version `promised` can have one of `actual`, without `+incompatible`.
pub fn allows_major(promised: Option<u64>, actual: u64) -> bool {
    promised.map_or(actual < 2, |promised| promised == actual)
}

/// Whether a list of patterns such as GOPRIVATE matches `path` or one of its ancestors.
pub fn matches_list(patterns: &str, path: &str) -> bool {
    let matches =
        |pattern: &str| prefixes(path).any(|prefix| glob(pattern.trim_end_matches('/'), prefix) == Some(true));
    patterns.split(',').filter(|pattern| !pattern.is_empty()).any(matches)
}

/// Matches as Go's `path.Match` does. A malformed pattern gives `None`.
pub fn glob(pattern: &str, name: &str) -> Option<bool> {
    let (terms, name) = (parse_glob(pattern)?, name.chars().collect::<Vec<_>>());
    // `matched[n]` says whether the terms so far match the first n characters.
    let mut matched: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for term in terms {
        match term {
            Term::Star => (0..name.len()).for_each(|at| matched[at + 1] |= matched[at] && name[at] != '/'),
            Term::Class { negated, ranges } => {
                let accepts = |c: char| ranges.iter().any(|range| range.contains(&c)) != negated;
                (0..name.len()).rev().for_each(|at| matched[at + 1] = matched[at] && accepts(name[at]));
                matched[0] = false;
            }
        }
    }
    matched.pop()
}

enum Term {
    Star,
    Class { negated: bool, ranges: Vec<std::ops::RangeInclusive<char>> },
}

fn parse_glob(pattern: &str) -> Option<Vec<Term>> {
    type Characters<'a> = std::iter::Peekable<std::str::Chars<'a>>;
    fn bound(characters: &mut Characters) -> Option<char> {
        match characters.next()? {
            '-' | ']' => None,
            '\\' => characters.next(),
            c => Some(c),
        }
    }
    let (mut characters, mut terms) = (pattern.chars().peekable(), Vec::new());
    while let Some(first) = characters.next() {
        let one = |negated, c| Term::Class { negated, ranges: vec![c..=c] };
        terms.push(match first {
            '*' => Term::Star,
            '?' => one(true, '/'),
            '\\' => one(false, characters.next()?),
            '[' => {
                let (negated, mut ranges) = (characters.next_if_eq(&'^').is_some(), Vec::new());
                while ranges.is_empty() || characters.next_if_eq(&']').is_none() {
                    let low = bound(&mut characters)?;
                    ranges
                        .push(low..=if characters.next_if_eq(&'-').is_some() { bound(&mut characters)? } else { low });
                }
                Term::Class { negated, ranges }
            }
            c => one(false, c),
        });
    }
    Some(terms)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs() {
        for (pattern, name, expected) in [
            ("*.txt", "a.txt", Some(true)),
            ("*.txt", "d/a.txt", Some(false)),
            ("a?[b-d][^x]", "a.cy", Some(true)),
            ("a\\*", "ab", Some(false)),
            ("[", "a", None),
            ("[]a]", "a", None),
        ] {
            assert_eq!(glob(pattern, name), expected, "{pattern} {name}");
        }
        assert!(matches_list("other.org,*.corp.example", "git.corp.example/team/x"));
        assert!(!matches_list("corp.example/a", "corp.example/ab"));
    }

    #[test]
    fn paths() {
        assert_eq!(escape("github.com/BurntSushi/toml"), "github.com/!burnt!sushi/toml");
        assert_eq!(["a.b/v2", "a.b/v1", "gopkg.in/yaml.v3"].map(major_version), [Some(2), None, Some(3)]);
        assert!(
            ["../x", "a//b", "/a", "a\\b", "a/./b", "Aux.txt", "d/com1", "x²"]
                .iter()
                .all(|path| check_file_path(path).is_err())
        );
    }
}
