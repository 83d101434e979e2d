//! Reads the `#cgo` lines in the comment above `import "C"`.

use std::ops::Range;
use std::path::Path;

use gantry_header::{Header, Tags, constraint, lexical};

/// The words of a package's lines, by their verb.
#[derive(Debug, Default, PartialEq)]
pub struct Directives {
    pub preprocessor: Vec<String>,
    pub c: Vec<String>,
    pub cxx: Vec<String>,
    pub fortran: Vec<String>,
    pub linker: Vec<String>,
    pub pkg_config: Vec<String>,
}

/// The comments that end on the line before `offset`, with no blank line or token among them.
fn comments_above<'a>(text: &str, comments: &'a [Range<usize>], offset: usize) -> &'a [Range<usize>] {
    let end = comments.partition_point(|comment| comment.end <= offset);
    let (mut start, mut next) = (end, offset);
    while let Some(comment) = comments[..start].last() {
        let gap = &text[comment.end..next];
        let line = text[..comment.start].rsplit('\n').next().unwrap_or_default().trim();
        let follows_token = !line.is_empty() && !line.ends_with("*/");
        if !gap.trim().is_empty() || gap.matches('\n').count() > 1 || follows_token {
            break;
        }
        (start, next) = (start - 1, comment.start);
    }
    &comments[start..end]
}

/// The texts of the comments that belong to each `import "C"`.
fn preambles<'a>(text: &'a str, header: &Header) -> Vec<&'a str> {
    let mut found = Vec::new();
    for import in header.imports.iter().filter(|import| import.text == "C") {
        let line_start: usize = text.split_inclusive('\n').take(import.line as usize - 1).map(str::len).sum();
        let offset = line_start + import.column as usize - 1;
        let comments: Vec<Range<usize>> = lexical::comments(&text.as_bytes()[..offset]).collect();
        let mut own = comments_above(text, &comments, offset);
        if own.is_empty() {
            let before = text[..offset].trim_end();
            let is_alone = text[offset + "\"C\"".len()..].trim_start().starts_with(')');
            let before = before.strip_suffix('(').filter(|_| is_alone).unwrap_or(before).trim_end();
            own = before.strip_suffix("import").map_or(own, |above| comments_above(text, &comments, above.len()));
        }
        let body = |comment: &'a str| comment.strip_prefix("//").unwrap_or_else(|| comment[2..].trim_end_matches("*/"));
        found.extend(own.iter().map(|comment| body(&text[comment.clone()])));
    }
    found
}

/// Splits at spaces, apart from those within quotes or after a backslash.
fn words(text: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => word.get_or_insert_default().push(letters.next()?),
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() => (quote, word) = (Some(letter), word.or(Some(String::new()))),
            _ if quote.is_none() && letter.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

fn holds(condition: &str, tags: &Tags) -> bool {
    let is_expression = condition.contains(['&', '|', '(', ')']);
    let expression = if is_expression { condition.to_string() } else { constraint::from_plus_build(condition) };
    constraint::evaluate(&expression, tags) == Ok(true)
}

fn is_harmless(word: &str) -> bool {
    let is_allowed =
        |letter: char| !letter.is_ascii() || letter.is_alphanumeric() || "+-.,/=_:$@%! ~^".contains(letter);
    !word.is_empty() && word.chars().all(is_allowed)
}

/// Tools run in other directories than the package's.
fn anchor_paths(words: &mut [String], directory: &Path) {
    let anchored = |path: &str| match path.starts_with('/') {
        true => path.to_string(),
        false => gantry_stdmod::absolute(directory, path).display().to_string(),
    };
    let mut words = words.iter_mut();
    while let Some(word) = words.next() {
        if word == "-I" || word == "-L" {
            words.next().into_iter().for_each(|path| *path = anchored(path));
        } else if word.starts_with("-I") || word.starts_with("-L") {
            *word = format!("{}{}", &word[..2], anchored(&word[2..]));
        }
    }
}

impl Directives {
    /// Adds the lines of one file whose conditions hold.
    pub fn read(&mut self, text: &str, header: &Header, directory: &Path, tags: &Tags) -> Result<(), String> {
        preambles(text, header).into_iter().flat_map(str::lines).try_for_each(|line| self.add(line, directory, tags))
    }

    fn add(&mut self, line: &str, directory: &Path, tags: &Tags) -> Result<(), String> {
        let Some(rest) = line.trim().strip_prefix("#cgo").filter(|rest| rest.starts_with([' ', '\t'])) else {
            return Ok(());
        };
        if let ["noescape" | "nocallback", _] = rest.split_whitespace().collect::<Vec<_>>()[..] {
            return Ok(());
        }
        let invalid = |what: &str| format!("invalid #cgo {what}: {}", line.trim());
        let (head, values) = rest.split_once(':').ok_or_else(|| invalid("line"))?;
        let mut conditions: Vec<&str> = head.split_whitespace().collect();
        let verb = conditions.pop().ok_or_else(|| invalid("line"))?;
        if !conditions.is_empty() && !conditions.iter().any(|condition| holds(condition, tags)) {
            return Ok(());
        }
        let mut values = words(values).ok_or_else(|| invalid("line"))?;
        for value in &mut values {
            *value = value.replace("${SRCDIR}", &directory.to_string_lossy());
            if !is_harmless(value) {
                return Err(format!("malformed #cgo argument: {value}"));
            }
        }
        if verb != "pkg-config" {
            anchor_paths(&mut values, directory);
        }
        let list = match verb {
            "CPPFLAGS" => &mut self.preprocessor,
            "CFLAGS" => &mut self.c,
            "CXXFLAGS" => &mut self.cxx,
            "FFLAGS" => &mut self.fortran,
            "LDFLAGS" => &mut self.linker,
            "pkg-config" => &mut self.pkg_config,
            _ => return Err(invalid("verb")),
        };
        list.extend(values);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn c_flags(imports: &str) -> Result<String, String> {
        let (text, mut directives) = (format!("package p\n{imports}\n"), Directives::default());
        directives.read(&text, &gantry_header::scan(text.as_bytes()), Path::new("/p"), &Tags::default())?;
        Ok(directives.c.join("|"))
    }

    #[test]
    fn only_the_comment_of_the_import_counts() {
        for (imports, expected) in [
            ("// #cgo CFLAGS: -a\n/* #cgo CFLAGS: -b */\nimport \"C\"", "-a|-b"),
            ("// #cgo CFLAGS: -a\n\n// #cgo CFLAGS: -b\nimport \"C\"", "-b"),
            ("// #cgo CFLAGS: -a\n\nimport \"C\"", ""),
            ("import \"os\" // #cgo CFLAGS: -a\nimport \"C\"", ""),
            ("// #cgo CFLAGS: -a\nimport (\n\t\"C\"\n)", "-a"),
            ("// #cgo CFLAGS: -a\nimport (\n\t\"C\"\n\t\"os\"\n)", ""),
            ("import (\n\t\"os\"\n\t// #cgo CFLAGS: -a\n\t\"C\"\n)", "-a"),
        ] {
            assert_eq!(c_flags(imports).unwrap(), expected, "{imports}");
        }
    }

    #[test]
    fn lines() {
        let read = |line: &str| c_flags(&format!("// #cgo {line}\nimport \"C\""));
        assert_eq!(read("CFLAGS: -Ia -I ../b '-DX=a b' ${SRCDIR}/c").unwrap(), "-I/p/a|-I|/b|-DX=a b|/p/c");
        assert_eq!(read("windows linux,!386 CFLAGS: -a").unwrap(), "-a");
        assert_eq!(read("linux,386 CFLAGS: -a").unwrap(), "");
        assert_eq!(read("CFLAGS: a;b").unwrap_err(), "malformed #cgo argument: a;b");
        assert_eq!(read("FLAGS: -a").unwrap_err(), "invalid #cgo verb: #cgo FLAGS: -a");
    }
}
