//! Comments that instruct the compiler: `//line`, `//go:` and `//gantry:`.

use gantry_base::{Position, Symbol, sym};
use gantry_contract::Release;
use gantry_header::lexical::{BOM, quoted_fields};

use crate::ast::{Linkname, Pos, Pragma};
use crate::errors::Errors;
use crate::source::LineDirective;

const MAX_LINE_OR_COLUMN: u32 = 1 << 30;

/// What follows a pragma.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Package,
    Func,
    Var,
    Other,
}

/// The directives of a file, as far as it has been scanned.
pub(crate) struct Directives {
    path: Symbol,
    pub release: Release,
    pub lines: Vec<LineDirective>,
    pub linknames: Vec<Linkname>,
    pub file_pragmas: Vec<Pragma>,
    pub gantry: Vec<Pragma>,
    misplaced: Vec<Pragma>,
    /// Those that no declaration has taken.
    unclaimed: Vec<Pragma>,
}

impl Directives {
    pub fn new(path: Symbol, release: Release) -> Self {
        Directives {
            path,
            release,
            lines: Vec::new(),
            linknames: Vec::new(),
            file_pragmas: Vec::new(),
            gantry: Vec::new(),
            misplaced: Vec::new(),
            unclaimed: Vec::new(),
        }
    }

    /// Looks at the comment `text[start..end]`, which ends before its newline.
    pub fn line_comment(&mut self, text: &str, start: usize, end: usize, errors: &mut Errors) {
        let comment = &text[start + 2..end];
        let comment = comment.strip_suffix('\r').unwrap_or(comment);
        let begins_line = |before: &str| before.is_empty() || before == BOM || before.ends_with('\n');
        if let Some(place) = comment.strip_prefix("line ") {
            if begins_line(&text[..start]) {
                self.line_directive(place, start + "//line ".len(), end + 1, errors);
            }
        } else if comment.starts_with("go:") || comment.starts_with("gantry:") {
            let (name, args) = comment.split_once([' ', '\t']).unwrap_or((comment, ""));
            let pragma = Pragma { pos: start as Pos + 2, name: name.into(), args: args.trim().into() };
            if name.starts_with("gantry:") {
                self.gantry.push(pragma.clone());
            }
            if begins_line(text[..start].trim_end_matches([' ', '\t', '\r'])) {
                self.record(pragma, errors);
            } else if name.starts_with("go:") {
                self.misplaced.push(pragma);
            }
        }
    }

    fn record(&mut self, pragma: Pragma, errors: &mut Errors) {
        let Pragma { pos, name: directive, .. } = pragma;
        let is_linkname = directive == "go:linkname" || directive == "go:linknamestd" && self.release >= Release::Go127;
        match directive.as_str() {
            _ if is_linkname => match pragma.args.split_whitespace().collect::<Vec<_>>()[..] {
                [local, ref target @ ..] if target.len() < 2 => {
                    let target = target.first().copied().map(Symbol::new);
                    self.linknames.push(Linkname { pos, directive, local: local.into(), target });
                }
                _ => errors.report(pos, format!("usage: //{directive} localname [linkname]")),
            },
            "go:embed" => match pragma.embed_patterns() {
                Ok(_) => self.unclaimed.push(pragma),
                Err(message) => errors.report(pos, message),
            },
            name => {
                if name.starts_with("go:cgo_") && name != "go:cgo_unsafe_args" || name == "go:debug" {
                    self.file_pragmas.push(pragma.clone());
                }
                self.unclaimed.push(pragma);
            }
        }
    }

    /// Reads `file:line` or `file:line:column`, found at `pos`, as the position of the byte at `offset`.
    pub fn line_directive(&mut self, place: &str, pos: usize, offset: usize, errors: &mut Errors) {
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let Some((head, last)) = place.rsplit_once(':') else { return };
        let (file, line, column) = match head.rsplit_once(':') {
            Some((file, line)) if is_number(line) && is_number(last) => (file, line, Some(last)),
            _ => (head, last, None),
        };
        let mut number = |text: &str, at: usize, what: &str| {
            let number =
                text.parse().ok().filter(|number| is_number(text) && (1..=MAX_LINE_OR_COLUMN).contains(number));
            if number.is_none() {
                errors.report((pos + at) as Pos, format!("invalid {what} number: {text}"));
            }
            number
        };
        let Some(column) = column.map_or(Some(0), |column| number(column, head.len() + 1, "column")) else { return };
        let Some(line) = number(line, file.len() + 1, "line") else { return };
        let file = match (file, column) {
            ("", 0) => sym!("??"),
            ("", _) => self.lines.last().map_or(self.path, |last| last.position.file),
            _ if self.release >= Release::Go127 => locate(file, &self.path).into(),
            _ => file.into(),
        };
        self.lines.push(LineDirective { offset: offset as Pos, position: Position { file, line, column } });
    }

    /// Hands the pragmas that stand after `from` to what comes next.
    pub fn claim(&mut self, from: Pos, subject: Subject) -> Vec<Pragma> {
        let first = self.unclaimed.partition_point(|pragma| pragma.pos < from);
        let mut claimed = self.unclaimed.drain(first..).collect::<Vec<_>>();
        self.misplaced.extend(claimed.extract_if(.., |pragma| pragma.subject().is_some_and(|own| own != subject)));
        claimed
    }

    /// At the end of the file, gives all the pragmas that found no subject.
    pub fn take_misplaced(&mut self) -> Vec<Pragma> {
        self.claim(0, Subject::Other);
        self.misplaced.sort_by_key(|pragma| pragma.pos);
        std::mem::take(&mut self.misplaced)
    }
}

/// The shortest path of the file that is called `name` in the directory of the file `beside`.
fn locate(name: &str, beside: &str) -> String {
    let directory = if name.starts_with('/') { "" } else { &beside[..beside.rfind('/').map_or(0, |slash| slash + 1)] };
    let path = [directory, name].concat();
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut elements = Vec::new();
    for element in path.split('/') {
        match (element, elements.last()) {
            ("" | ".", _) => {}
            ("..", None) if !root.is_empty() => {}
            ("..", Some(&last)) if last != ".." => _ = elements.pop(),
            _ => elements.push(element),
        }
    }
    if root.is_empty() && elements.is_empty() { ".".to_string() } else { format!("{root}{}", elements.join("/")) }
}

impl Pragma {
    /// The one thing that the pragma may precede. Unknown pragmas may stand anywhere.
    fn subject(&self) -> Option<Subject> {
        match self.name.strip_prefix("go:")? {
            "build" => Some(Subject::Package),
            "embed" => Some(Subject::Var),
            "cgo_unsafe_args" | "nocheckptr" | "noescape" | "noinline" | "nointerface" | "norace" | "nosplit"
            | "nowritebarrier" | "nowritebarrierrec" | "registerparams" | "systemstack" | "uintptrescapes"
            | "uintptrkeepalive" | "yeswritebarrierrec" => Some(Subject::Func),
            _ => None,
        }
    }

    /// The error for one of a file's [`misplaced_pragmas`](crate::ast::File::misplaced_pragmas).
    pub fn misplaced_message(&self) -> &'static str {
        if self.name == "go:embed" { "misplaced go:embed directive" } else { "misplaced compiler directive" }
    }

    /// The arguments of `//go:embed`, unquoted. The parser has reported the error, and dropped the pragma.
    pub fn embed_patterns(&self) -> Result<Vec<String>, String> {
        match quoted_fields(&self.args) {
            Err(offset) => Err(format!("invalid quoted string in //go:embed: {}", &self.args[offset..])),
            Ok(fields) if fields.is_empty() => Err("usage: //go:embed pattern...".into()),
            Ok(fields) => Ok(fields.into_iter().map(|(_, pattern)| pattern.into_owned()).collect()),
        }
    }
}
