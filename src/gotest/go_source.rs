//! Reading and writing Go source.

use gantry_base::{Diagnostic, Position};
use gantry_contract::Release;
use gantry_stdmod::File;
use gantry_syntax::ast;

pub(crate) fn parse(file: File, release: Release) -> Result<ast::File, Diagnostic> {
    let contents = file.contents().map_err(|cause| Diagnostic::new(Position::default(), cause))?;
    let (mut tree, _) = gantry_syntax::parse_file(file.path(), contents.to_vec(), release);
    tree.syntax_error.take().map_or(Ok(tree), Err)
}

/// A Go string literal.
pub(crate) fn quote(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b'\n' => "\\n".to_string(),
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}
