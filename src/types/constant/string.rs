//! String constants, and Go's quoted form of a string.

use std::fmt::{self, Write};
use std::sync::{Arc, OnceLock};

use unicode_general_category::{GeneralCategory, get_general_category};

/// Any bytes. Concatenation is put off until they are read, so that a long chain of `+` takes linear time.
#[derive(Clone)]
pub struct Str(Arc<Rope>);

struct Rope {
    len: usize,
    bytes: OnceLock<Vec<u8>>,
    parts: Option<[Str; 2]>,
}

impl Str {
    pub fn new(bytes: Vec<u8>) -> Str {
        Str(Arc::new(Rope { len: bytes.len(), bytes: bytes.into(), parts: None }))
    }

    pub fn concat(&self, other: &Str) -> Str {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => {
                let len = self.len().saturating_add(other.len());
                Str(Arc::new(Rope { len, bytes: OnceLock::new(), parts: Some([self.clone(), other.clone()]) }))
            }
        }
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.bytes.get_or_init(|| self.prefix(self.len()))
    }

    /// The first `len` bytes, or all if there are fewer.
    pub(super) fn prefix(&self, len: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(len.min(self.len()));
        let mut pending = vec![self];
        while bytes.len() < len
            && let Some(next) = pending.pop()
        {
            match next.0.bytes.get() {
                Some(flat) => bytes.extend_from_slice(&flat[..flat.len().min(len - bytes.len())]),
                None => pending.extend(next.0.parts.iter().flatten().rev()),
            }
        }
        bytes
    }
}

/// A long chain would overflow the stack if it were dropped by recursion.
impl Drop for Rope {
    fn drop(&mut self) {
        let mut pending: Vec<Str> = self.parts.take().into_iter().flatten().collect();
        while let Some(next) = pending.pop() {
            pending.extend(Arc::into_inner(next.0).and_then(|mut rope| rope.parts.take()).into_iter().flatten());
        }
    }
}

impl PartialEq for Str {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.as_bytes() == other.as_bytes()
    }
}

impl Eq for Str {}

impl std::hash::Hash for Str {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote(self.as_bytes()))
    }
}

fn is_printable(character: char) -> bool {
    use GeneralCategory::*;
    character == ' '
        || !matches!(
            get_general_category(character),
            Control
                | Format
                | Surrogate
                | PrivateUse
                | Unassigned
                | SpaceSeparator
                | LineSeparator
                | ParagraphSeparator
        )
}

/// The Go literal for these bytes, as `strconv.Quote` writes it.
pub fn quote(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let code = character as u32;
            let written = match character {
                '"' | '\\' => write!(out, "\\{character}"),
                '\x07'..='\r' => write!(out, "\\{}", b"abtnvfr"[code as usize - 7] as char),
                _ if is_printable(character) => out.write_char(character),
                '\0'..='\x7f' => write!(out, "\\x{code:02x}"),
                '\u{80}'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
                _ => write!(out, "\\U{code:08x}"),
            };
            written.expect("writing to a string cannot fail");
        }
        out.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    out + "\""
}
