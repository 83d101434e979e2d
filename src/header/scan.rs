//! Reads a [`Header`] from source text.

use std::borrow::Cow;

use crate::lexical::{self, BOM, is_word_byte, literal_length, quoted_fields, unquote};
use crate::{Header, Located, constraint};

/// Reads the header of a Go file, or the constraint of an assembly file.
pub fn scan(source: &[u8]) -> Header<'_> {
    let offset = if source.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
    let mut scanner = Scanner { source, offset, line: 1, line_start: 0, header: Header::default() };
    scanner.leading_comments();
    if scanner.word() == "package" {
        scanner.header.package = scanner.word();
        while scanner.import_declaration().is_some() {}
        if scanner.header.imports_package("embed") {
            scanner.embed_directives();
        }
    }
    scanner.header
}

/// What follows `name` in a comment, if a space or nothing follows it.
fn directive<'a>(comment: &'a str, name: &str) -> Option<&'a str> {
    comment.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\r']))
}

struct Scanner<'a> {
    source: &'a [u8],
    offset: usize,
    line: u32,
    line_start: usize,
    header: Header<'a>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source[self.offset..]
    }

    fn advance(&mut self, length: usize) {
        for index in self.offset..self.offset + length {
            if self.source[index] == b'\n' {
                self.line += 1;
                self.line_start = index + 1;
            }
        }
        self.offset += length;
    }

    fn here(&self, text: Cow<'a, str>) -> Located<'a> {
        Located { text, line: self.line, column: (self.offset - self.line_start + 1) as u32 }
    }

    /// The length of the comment that starts here.
    fn comment_length(&self) -> Option<usize> {
        lexical::comment(self.rest()).map(|comment| comment.length)
    }

    fn text(&self, length: usize) -> &'a str {
        std::str::from_utf8(&self.rest()[..length]).unwrap_or_default()
    }

    fn leading_comments(&mut self) {
        let mut plus_build = Vec::new();
        // A `+build` line counts only if a blank line follows it, and only line comments precede it.
        let (mut counted, mut only_line_comments) = (0, true);
        loop {
            let line = self.line;
            self.advance(self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count());
            if only_line_comments && self.line > line + 1 {
                counted = plus_build.len();
            }
            let Some(length) = self.comment_length() else { break };
            let comment = self.text(length);
            if let Some(expression) = directive(comment, "//go:build") {
                if self.line > line || line == 1 && only_line_comments {
                    self.header.constraints.push(expression.trim().into());
                }
            } else if let Some(setting) = directive(comment, "//go:debug") {
                self.header.godebug.push(self.here(setting.trim().into()));
            } else if let Some(body) = comment.strip_prefix("//") {
                plus_build.extend(directive(body.trim_start(), "+build"));
            }
            only_line_comments &= self.rest()[1] == b'/';
            self.advance(length);
        }
        if self.header.constraints.is_empty() && counted > 0 {
            let lines: Vec<String> =
                plus_build[..counted].iter().map(|line| constraint::from_plus_build(line)).collect();
            self.header.constraints.push(lines.join(" && ").into());
        }
    }

    /// Skips spaces, semicolons and comments, and returns the next byte.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match (*self.rest().first()?, self.comment_length()) {
                (_, Some(length)) => self.skip_comment(length),
                (b' ' | b'\t' | b'\r' | b'\n' | b';', _) => self.advance(1),
                (byte, _) => return Some(byte),
            }
        }
    }

    fn skip_comment(&mut self, length: usize) {
        const NAME: &str = "//go:embed";
        if self.rest().starts_with(NAME.as_bytes()) && self.header.imports_package("embed") {
            let patterns = directive(self.text(length), NAME).unwrap_or_default();
            for (offset, pattern) in quoted_fields(patterns).unwrap_or_default() {
                let mut pattern = self.here(pattern);
                pattern.column += (NAME.len() + offset) as u32;
                self.header.embeds.push(pattern);
            }
        }
        self.advance(length);
    }

    fn word(&mut self) -> Cow<'a, str> {
        self.peek();
        let length = self.rest().iter().take_while(|&&byte| is_word_byte(byte)).count();
        let word = self.text(length);
        self.offset += length;
        word.into()
    }

    fn import_declaration(&mut self) -> Option<()> {
        (self.word() == "import").then_some(())?;
        if self.peek()? != b'(' {
            return self.import_spec();
        }
        self.advance(1);
        while self.peek()? != b')' {
            self.import_spec()?;
        }
        self.advance(1);
        Some(())
    }

    fn import_spec(&mut self) -> Option<()> {
        let first = self.peek()?;
        let mut import = self.here("".into());
        if first == b'.' {
            self.advance(1);
        } else {
            self.word();
        }
        matches!(self.peek()?, b'"' | b'`').then_some(())?;
        let length = literal_length(self.rest())?;
        import.text = unquote(self.text(length))?;
        self.header.imports.push(import);
        self.advance(length);
        Some(())
    }

    fn embed_directives(&mut self) {
        let start = self.offset;
        for comment in lexical::comments(self.rest()) {
            self.advance(start + comment.start - self.offset);
            self.skip_comment(comment.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places<'a>(list: &'a [Located]) -> Vec<(&'a str, u32, u32)> {
        list.iter().map(|item| (&*item.text, item.line, item.column)).collect()
    }

    #[test]
    fn imports_and_directives() {
        let header = scan(
            b"//go:build a\n//go:debug x=1\npackage p; import \"\\x6fs\"\nimport (\n\t_ `embed` // c\n\t. \"io\"\n)\n\
              //go:embed a \"b c\"\nvar s = `\n//go:embed no\n`\n",
        );
        assert_eq!((&*header.package, &header.constraints), ("p", &vec![Cow::from("a")]));
        assert_eq!(places(&header.imports), [("os", 3, 19), ("embed", 5, 2), ("io", 6, 2)]);
        assert_eq!(places(&header.embeds), [("a", 8, 12), ("b c", 8, 14)]);
        assert_eq!(places(&header.godebug), [("x=1", 2, 1)]);
    }

    #[test]
    fn old_constraints_need_a_blank_line() {
        assert_eq!(scan(b"// +build a,!b c\n// +build d\n\npackage p").constraints, ["(a && !b || c) && (d)"]);
        assert!(scan(b"// +build a\npackage p").constraints.is_empty());
        assert!(scan(b"/*\n//go:build a\n*/\npackage p\n//go:build b").constraints.is_empty());
    }

    #[test]
    fn every_prefix_of_a_file_can_be_scanned() {
        let source = b"/* c */ package p\nimport (e \"embed\"; \"a\\u00e9\")\n//go:embed `x`\nvar c = '\\''";
        let counts: Vec<usize> = (0..=source.len()).map(|end| scan(&source[..end]).imports.len()).collect();
        assert!(counts.is_sorted() && counts.last() == Some(&2));
    }
}
