//! Build constraints and `//go:debug` lines that are malformed, or stand where they have no effect.

use std::ops::Range;

use gantry_base::{Diagnostic, Position, Symbol};
use gantry_header::constraint::{Constraint, from_plus_build};
use gantry_header::lexical;

/// Two constraints with more tags than this between them are not compared.
const MOST_TAGS: usize = 12;

struct Comments<'a> {
    name: Symbol,
    text: &'a str,
    /// Where the code starts.
    header_end: usize,
    found: &'a mut Vec<Diagnostic>,
}

pub fn check(name: Symbol, text: &str, found: &mut Vec<Diagnostic>) {
    if !["+build", "go:build", "//go:debug"].iter().any(|mark| text.contains(mark)) {
        return;
    }
    let comments: Vec<Range<usize>> = lexical::comments(text.as_bytes()).collect();
    let skip_space =
        |at: usize| text.len() - text[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len();
    let header_end =
        comments.iter().fold(skip_space(0), |end, it| if it.start == end { skip_space(it.end) } else { end });
    let mut checker = Comments { name, text, header_end, found };
    // Only Go can be told from its comments beyond the header.
    let in_header = comments.partition_point(|comment| comment.start < header_end);
    checker.constraints(if name.ends_with(".go") { &comments } else { &comments[..in_header] });
    checker.debug_lines(&comments);
}

fn directive<'t>(line: &'t str, verb: &str) -> Option<&'t str> {
    line.strip_prefix(verb).filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)).map(str::trim)
}

impl Comments<'_> {
    fn report(&mut self, at: usize, message: impl Into<String>) {
        let before = &self.text[..at];
        let line = before.matches('\n').count() as u32 + 1;
        let column = (at - before.rfind('\n').map_or(0, |newline| newline + 1)) as u32 + 1;
        self.found.push(Diagnostic::new(Position { file: self.name, line, column }, message));
    }

    /// `+build` counts only in the run of line comments that starts the file, and only before a blank line.
    fn end_of_old_header(&self, comments: &[Range<usize>]) -> usize {
        let first_block = comments.iter().find(|comment| self.text[comment.start..].starts_with("/*"));
        let end = first_block.map_or(self.header_end, |block| block.start.min(self.header_end));
        let mut line_start = 0;
        let mut last_blank = 0;
        for line in self.text[..self.header_end].split_inclusive('\n') {
            if line.trim().is_empty() && line.ends_with('\n') {
                last_blank = line_start;
            }
            line_start += line.len();
        }
        end.min(last_blank)
    }

    fn constraints(&mut self, comments: &[Range<usize>]) {
        let (text, before) = (self.text, self.found.len());
        let old_end = self.end_of_old_header(comments);
        let (mut new, mut old) = (None, Vec::new());
        for (at, comment) in comments.iter().map(|range| (range.start, &text[range.clone()])) {
            let Some(body) = comment.strip_prefix("//") else { continue };
            if let Some(expression) = directive(body, "go:build") {
                match new.replace(expression) {
                    _ if at > self.header_end => self.report(at, "misplaced //go:build comment"),
                    Some(_) => self.report(at, "unexpected extra //go:build line"),
                    None => self.versions_in(at, expression),
                }
            } else if let Some(options) = directive(body.trim_start(), "+build") {
                if at >= old_end {
                    self.report(at, "misplaced +build comment");
                }
                self.old_options(at, options);
                old.push((at, format!("({})", from_plus_build(options))));
            } else if body.contains("+build") && at < old_end {
                self.report(at, "possible malformed +build comment");
            }
        }
        let (Some(new), Some(&(at, _))) = (new.filter(|_| self.found.len() == before), old.first()) else { return };
        let old = old.into_iter().map(|(_, line)| line).collect::<Vec<_>>().join(" && ");
        if let (Ok(new), Ok(old)) = (Constraint::parse(new), Constraint::parse(&old))
            && differ(&new, &old)
        {
            self.report(at, "+build lines do not match //go:build condition");
        }
    }

    fn old_options(&mut self, at: usize, options: &str) {
        for option in options.split_whitespace() {
            for term in option.split(',') {
                if term.starts_with("!!") {
                    self.report(at, format!("invalid double negative in build constraint: {option}"));
                } else if !term
                    .strip_prefix('!')
                    .unwrap_or(term)
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_.".contains(c))
                {
                    self.report(at, format!("invalid non-alphanumeric build constraint: {option}"));
                }
            }
        }
        self.versions_in(at, &from_plus_build(options));
    }

    /// A tag such as `go1.20.1` or `go120` is never set.
    fn versions_in(&mut self, at: usize, expression: &str) {
        let mut tags = Vec::new();
        Constraint::parse(expression).iter().for_each(|constraint| collect_tags(constraint, &mut tags));
        for tag in tags {
            let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
            let is_meant =
                ["go1.", "go.", "g1.", "go"].iter().filter_map(|start| tag.strip_prefix(start)).any(|rest| {
                    rest.starts_with(|first: char| first.is_ascii_digit())
                        && (tag.starts_with("go1") || rest.split('.').all(is_number))
                });
            if is_meant && tag != "go1" && !tag.strip_prefix("go1.").is_some_and(is_number) {
                self.report(at, format!("invalid go version {tag:?} in build constraint"));
            }
        }
    }

    fn debug_lines(&mut self, comments: &[Range<usize>]) {
        let text = self.text;
        let is_main = text[self.header_end..].split_whitespace().take(2).eq(["package", "main"]);
        for (at, comment) in comments.iter().map(|range| (range.start, &text[range.clone()])) {
            let Some(rest) = comment.strip_prefix("//go:debug").filter(|_| directive(comment, "//go:debug").is_some())
            else {
                continue;
            };
            if let Some(space) = rest.chars().next().filter(|space| !" \t\r\n".contains(*space)) {
                self.report(at, format!("invalid space '\\u{:04x}' in //go:debug directive", u32::from(space)));
            }
            let place = match () {
                _ if !self.name.ends_with(".go") => "in Go source files",
                _ if !is_main && !self.name.ends_with("_test.go") => "in package main or test",
                _ if at > self.header_end => "before package declaration",
                _ => continue,
            };
            self.report(at, format!("//go:debug directive only valid {place}"));
        }
    }
}

fn collect_tags<'a>(constraint: &Constraint<'a>, tags: &mut Vec<&'a str>) {
    match constraint {
        Constraint::Tag(tag) if tags.contains(tag) => {}
        Constraint::Tag(tag) => tags.push(tag),
        Constraint::Not(inner) => collect_tags(inner, tags),
        Constraint::All(parts) | Constraint::Any(parts) => parts.iter().for_each(|part| collect_tags(part, tags)),
    }
}

/// Whether some set of tags satisfies only one of the two.
fn differ(a: &Constraint, b: &Constraint) -> bool {
    let mut tags = Vec::new();
    [a, b].into_iter().for_each(|constraint| collect_tags(constraint, &mut tags));
    tags.len() <= MOST_TAGS
        && (0..1u32 << tags.len()).any(|set| {
            let has = |tag: &str| tags.iter().position(|&known| known == tag).is_some_and(|bit| set >> bit & 1 != 0);
            a.holds_if(&has) != b.holds_if(&has)
        })
}
