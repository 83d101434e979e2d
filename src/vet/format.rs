//! Reads a format of package fmt.

/// One `%` with all that belongs to it. Arguments are numbered from the first after the format.
pub struct Directive {
    /// Where it is in the format.
    pub start: usize,
    pub text: String,
    /// With `.` if there is a precision.
    pub flags: String,
    /// The arguments that give the width and the precision.
    pub stars: Vec<usize>,
    pub verb: char,
    pub argument: usize,
    pub has_index: bool,
}

struct Reader<'a> {
    format: &'a [u8],
    at: usize,
    next_argument: usize,
}

/// The error continues a sentence that starts with the name of the function.
pub fn directives(format: &[u8]) -> Result<Vec<Directive>, String> {
    let mut reader = Reader { format, at: 0, next_argument: 0 };
    let mut all = Vec::new();
    while let Some(distance) = format[reader.at..].iter().position(|&byte| byte == b'%') {
        reader.at += distance;
        all.push(reader.directive()?);
    }
    Ok(all)
}

impl Reader<'_> {
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.format.get(self.at).copied().filter(|&byte| wanted(byte))?;
        self.at += 1;
        Some(byte)
    }

    fn rest_from(&self, start: usize) -> String {
        String::from_utf8_lossy(&self.format[start..]).into_owned()
    }

    fn directive(&mut self) -> Result<Directive, String> {
        let start = self.at;
        self.at += 1;
        let mut directive = Directive {
            start,
            text: String::new(),
            flags: String::new(),
            stars: Vec::new(),
            verb: '%',
            argument: 0,
            has_index: false,
        };
        while let Some(flag) = self.take(|byte| b"#0+- ".contains(&byte)) {
            directive.flags.push(flag.into());
        }
        let mut is_index_unused = self.size(&mut directive)?;
        if self.take(|byte| byte == b'.').is_some() {
            directive.flags.push('.');
            is_index_unused |= self.size(&mut directive)?;
        }
        if !is_index_unused {
            self.index(&mut directive)?;
        }
        let rest = self.format[self.at..].utf8_chunks().next();
        let rest = rest.ok_or_else(|| format!("format {} is missing verb at end of string", self.rest_from(start)))?;
        let verb = rest.valid().chars().next();
        self.at += verb.map_or(1, char::len_utf8);
        (directive.verb, directive.argument) = (verb.unwrap_or(char::REPLACEMENT_CHARACTER), self.next_argument);
        self.next_argument += usize::from(directive.verb != '%');
        directive.text = String::from_utf8_lossy(&self.format[start..self.at]).into_owned();
        Ok(directive)
    }

    /// A width or a precision. Returns whether an index came before it that is left for the verb.
    fn size(&mut self, directive: &mut Directive) -> Result<bool, String> {
        let has_index = self.index(directive)?;
        if self.take(|byte| byte == b'*').is_some() {
            directive.stars.push(self.next_argument);
            self.next_argument += 1;
            return Ok(false);
        }
        while self.take(|byte| byte.is_ascii_digit()).is_some() {}
        Ok(has_index)
    }

    fn index(&mut self, directive: &mut Directive) -> Result<bool, String> {
        if self.take(|byte| byte == b'[').is_none() {
            return Ok(false);
        }
        let length = self.format[self.at..].iter().position(|&byte| byte == b']');
        let length =
            length.ok_or_else(|| format!("format {} is missing closing ]", self.rest_from(directive.start)))?;
        let digits = String::from_utf8_lossy(&self.format[self.at..][..length]);
        let index = digits.parse::<i32>().ok().filter(|&index| index > 0 && !digits.starts_with('+'));
        self.next_argument = index.ok_or_else(|| format!("format has invalid argument index [{digits}]"))? as usize - 1;
        self.at += length + 1;
        directive.has_index = true;
        Ok(true)
    }
}

/// The first thing in a text that is printed as it is, but looks like a directive.
pub fn stray_directive(text: &[u8]) -> Option<String> {
    let starts = text.iter().enumerate().filter(|(_, byte)| **byte == b'%');
    starts.into_iter().find_map(|(at, _)| {
        let directive = Reader { format: text, at, next_argument: 0 }.directive().ok()?;
        let is_url_escape = text[at + 1..].get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        let is_usual = "bcdefgopqstvxEFGTUX".contains(directive.verb) && !directive.flags.contains(' ');
        (is_usual && !(is_url_escape && directive.text.len() >= 3)).then_some(directive.text)
    })
}
