//! Reads a [`Header`] from source text.

use std::borrow::Cow;

use crate::{Header, Located, constraint};

/// Reads the header of a Go file, or the constraint of an assembly file.
pub fn scan(source: &[u8]) -> Header<'_> {
    let offset = if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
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

/// The value of a Go string literal, which starts and ends with its quotes.
pub fn unquote(literal: &str) -> Option<Cow<'_, str>> {
    if let Some(raw) = literal.strip_prefix('`') {
        return raw.strip_suffix('`').map(Cow::Borrowed);
    }
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?;
    if !rest.contains('\\') {
        return Some(Cow::Borrowed(rest));
    }
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let number = |range: std::ops::Range<usize>, radix| u32::from_str_radix(escape.get(range)?, radix).ok();
        let length = match *escape.as_bytes().first()? {
            kind @ (b'u' | b'U') => {
                let length = if kind == b'u' { 5 } else { 9 };
                bytes.extend_from_slice(char::from_u32(number(1..length, 16)?)?.to_string().as_bytes());
                length
            }
            kind @ (b'x' | b'0'..=b'7') => {
                bytes.push(u8::try_from(if kind == b'x' { number(1..3, 16)? } else { number(0..3, 8)? }).ok()?);
                3
            }
            letter => {
                bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\\""[b"abfnrtv\\\"".iter().position(|&known| known == letter)?]);
                1
            }
        };
        rest = &escape[length..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    String::from_utf8(bytes).ok().map(Cow::Owned)
}

/// Splits text at spaces into words and Go string literals, each with its offset.
pub fn quoted_fields(text: &str) -> Option<Vec<(usize, Cow<'_, str>)>> {
    let mut fields = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        let length = if rest.starts_with(['"', '`']) {
            let length = literal_length(rest.as_bytes())?;
            fields.push((offset, unquote(&rest[..length])?));
            length
        } else {
            let length = rest.find(char::is_whitespace).unwrap_or(rest.len());
            fields.push((offset, Cow::Borrowed(&rest[..length])));
            length
        };
        rest = rest[length..].trim_start();
    }
    Some(fields)
}

/// The length of the string or rune literal that starts `text`.
pub fn literal_length(text: &[u8]) -> Option<usize> {
    let quote = text[0];
    let mut index = 1;
    loop {
        match *text.get(index)? {
            byte if byte == quote => return Some(index + 1),
            b'\n' if quote != b'`' => return None,
            b'\\' if quote != b'`' => index += 2,
            _ => index += 1,
        }
    }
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
        let rest = self.rest();
        match rest {
            [b'/', b'/', ..] => Some(rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())),
            [b'/', b'*', body @ ..] => {
                Some(body.windows(2).position(|end| end == b"*/").map_or(rest.len(), |at| at + 4))
            }
            _ => None,
        }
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
            for (offset, pattern) in directive(self.text(length), NAME).and_then(quoted_fields).unwrap_or_default() {
                let mut pattern = self.here(pattern);
                pattern.column += (NAME.len() + offset) as u32;
                self.header.embeds.push(pattern);
            }
        }
        self.advance(length);
    }

    fn word(&mut self) -> Cow<'a, str> {
        self.peek();
        let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
        let length = self.rest().iter().take_while(is_letter).count();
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
        while let Some(byte) = self.peek() {
            let is_literal = matches!(byte, b'"' | b'`' | b'\'');
            self.advance(if is_literal { literal_length(self.rest()).unwrap_or(1) } else { 1 });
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
