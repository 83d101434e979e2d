//! Turns the bytes of a file into text that the scanner can trust.

use gantry_header::lexical::BOM;

use crate::ast::Pos;
use crate::errors::Errors;

pub(crate) fn decode(bytes: Vec<u8>, errors: &mut Errors) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if is_clean(&text) => text,
        Ok(text) => repair(text.as_bytes(), errors),
        Err(error) => repair(error.as_bytes(), errors),
    }
}

fn is_clean(text: &str) -> bool {
    let bytes = text.strip_prefix(BOM).unwrap_or(text).as_bytes();
    Pos::try_from(text.len() + 1).is_ok()
        && memchr::memchr2_iter(0, BOM.as_bytes()[0], bytes)
            .all(|at| bytes[at] != 0 && !bytes[at..].starts_with(BOM.as_bytes()))
}

/// Reports each byte that may not be in a source file and puts a space in its place, so that offsets hold.
/// Gives no text at all for a file that cannot be Go.
fn repair(bytes: &[u8], errors: &mut Errors) -> String {
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        errors.report(0, "invalid UTF-8 encoding (got UTF-16)");
        return String::new();
    }
    if Pos::try_from(bytes.len() + 1).is_err() {
        errors.report(0, "source file is larger than 4 GiB");
        return String::new();
    }
    let mut text = String::with_capacity(bytes.len());
    let mut blank_out = |text: &mut String, width: usize, message: &str| {
        errors.report(text.len() as Pos, message);
        text.extend(std::iter::repeat_n(' ', width));
    };
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\0' => blank_out(&mut text, 1, "invalid NUL character"),
                '\u{feff}' if !text.is_empty() => {
                    blank_out(&mut text, BOM.len(), "invalid BOM in the middle of the file");
                }
                _ => text.push(character),
            }
        }
        if !chunk.invalid().is_empty() {
            blank_out(&mut text, chunk.invalid().len(), "invalid UTF-8 encoding");
        }
    }
    text
}
